from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from squeakscope.classification.contour import most_instructive, predict_types, with_commonness
from squeakscope.core.contour import Contour
from squeakscope.core.errors import ModelError
from squeakscope.io.models import read_model
from squeakscope.training.contour import ContourTraining, fit_contour_classifier
from tests.classification.repertoire import SHAPES, contours_of, write_cohort

QUICK = ContourTraining(trees=30)


@pytest.fixture(scope="module")
def model():
    return fit_contour_classifier(*contours_of(20), QUICK)


def test_new_calls_get_the_taught_types(model):
    calls, contours = contours_of(150, seed=1)
    labels = predict_types(model, calls, contours)
    assert np.mean(labels.label == calls["label"]) > 0.98
    assert np.median(labels.score) > 0.9
    assert "1.00 in 5-fold cross-validation by recording" in model.about["summary"]


def test_an_untaught_shape_and_an_empty_contour_are_unsure(model):
    calls, contours = contours_of(20, shapes={"trill": lambda x: 8 * np.sin(35 * x)})
    assert set(predict_types(model, calls, [*contours[1:], Contour.empty()]).label) == {"unsure"}


def test_labels_that_mean_nothing_score_at_chance_and_are_unsure():
    calls, contours = contours_of(30)
    calls["label"] = np.random.default_rng(0).permutation(calls["label"].to_numpy())
    model = fit_contour_classifier(calls, contours, QUICK)
    assert model.about["training"]["macro_f1"] < 0.45
    assert predict_types(model, *contours_of(30, seed=1)).label.count("unsure") > 90


def test_copies_in_one_group_do_not_inflate_the_score():
    calls, contours = contours_of(15, shapes=dict.fromkeys("ab", SHAPES["ramp"]))
    copies = pd.concat([calls.assign(group=calls.index, recording=copy) for copy in range(3)])
    assert fit_contour_classifier(copies, contours * 3, QUICK).about["training"]["macro_f1"] < 0.75


def test_one_recording_is_scored_with_a_warning():
    calls, contours = contours_of(6)
    assert "flatters" in fit_contour_classifier(calls.assign(recording="a"), contours, QUICK).about["summary"]


@pytest.mark.parametrize("name", ["children", "feature", "shares", "examples", "roots"])
def test_a_damaged_model_is_refused(model, name):
    array = model.arrays[name]
    damaged = array + 10_000 if name == "roots" else array[::-1] if name == "children" else array[..., :-1]
    with pytest.raises(ModelError, match="Train it again"):
        predict_types(replace(model, arrays=model.arrays | {name: damaged}), *contours_of(1))


def test_train_then_classify_another_cohort(cli, tmp_path):
    taught, later = write_cohort(tmp_path / "taught", 3), write_cohort(tmp_path / "later", 1, seed=1)
    status, printed = cli("train", "classifier", taught, "-o", tmp_path / "own.sqm", "--set", "trees=30")
    assert status == 0 and "Learnt 4 types from 36 calls" in printed
    assert cli("classify", later, "-o", tmp_path / "calls.csv", "--classifier", tmp_path / "own.sqm")[0] == 0
    assert list(pd.read_csv(tmp_path / "calls.csv")["label"]) == list(SHAPES) * 3
    status, printed = cli("classify", later, "-o", tmp_path / "calls.csv", "--classifier", "contour")
    assert status == 1 and "train classifier" in printed


def test_audible_recordings_are_sent_to_other_methods(cli, tmp_path):
    table = write_cohort(tmp_path, 2)
    status, printed = cli("train", "classifier", table, "-o", tmp_path / "own.sqm", "--sample-rate", 44_100)
    assert status == 1 and "--method bootsnap" in printed


def test_the_calls_offered_next_are_those_between_the_taught_types():
    def ramp(khz):
        return lambda x: khz * x

    model = fit_contour_classifier(*contours_of(15, shapes={"gentle": ramp(3), "steep": ramp(20)}), QUICK)
    calls, contours = contours_of(30, 1, {"gentle": ramp(3), "between": ramp(9), "steep": ramp(20)})
    rows = most_instructive(model, calls, [*contours[:-1], Contour.empty()], 10)
    assert len(set(rows)) == 10 and (calls["label"][rows] == "between").sum() >= 8
    assert len(most_instructive(model, calls[:3], contours[:3], 10)) == 3


def test_a_rare_type_taught_as_often_as_a_common_one_is_overcounted_less():
    def cohort(rare, common, seed):
        rng = np.random.default_rng(seed)
        calls, contours = contours_of(rare + common, seed, {"common": lambda x: 0 * x})
        calls.loc[: rare - 1, "label"] = "rare"
        rises_hz = rng.normal(np.where(calls["label"] == "rare", 10_000, 6000), 2000)
        return calls, [
            replace(one, frequency_hz=one.frequency_hz + np.linspace(0, hz, len(one)))
            for one, hz in zip(contours, rises_hz, strict=True)
        ]

    even = fit_contour_classifier(*cohort(20, 20, 0), QUICK)
    leaning = with_commonness(even, *cohort(20, 280, 1))
    calls, contours = cohort(40, 560, 2)
    before, after = (np.array(predict_types(one, calls, contours).label) for one in (even, leaning))
    assert (before == "rare").sum() > 100
    assert 40 < (after == "rare").sum() < 0.8 * (before == "rare").sum()
    assert (after[:40] == "rare").mean() > 0.6
    assert with_commonness(even, *cohort(2, 20, 1)) is even
    uneven = fit_contour_classifier(*cohort(10, 40, 0), QUICK)
    assert with_commonness(uneven, *cohort(20, 280, 1)) is uneven


def test_train_writes_the_table_led_by_the_calls_to_label_next(cli, tmp_path):
    table = write_cohort(tmp_path, 3)
    calls = pd.read_csv(table)
    calls.loc[26:, "label"] = ""
    calls.to_csv(table, index=False)
    arguments = ("train", "classifier", table, "-o", tmp_path / "own.sqm", "--set", "trees=10", "--next")
    assert cli(*arguments, tmp_path / "next.csv")[0] == 0
    written = pd.read_csv(tmp_path / "next.csv")
    assert written["label_next"][:10].tolist() == list(range(1, 11))
    assert written["label"].isna().tolist() == [True] * 10 + [False] * 26
    assert cli(*arguments, tmp_path / "next.csv")[0] == 1


def test_a_classifier_from_the_first_version_gives_the_same_types():
    """The file is what version 0.1.0 made of `contours_of(8)` with 10 trees, and the scores are what it gave."""
    old = read_model(Path(__file__).with_name("contour_0_1_0.sqm"), "classifier")
    shapes = {"lean": lambda x: 9 * x + 7 * np.sin(np.pi * x), "hat": SHAPES["hat"]}
    labels = predict_types(old, *contours_of(3, 1, shapes))
    assert labels.label == ["ramp", "hat"] * 3
    assert labels.score == pytest.approx([0.999317, 1] * 3, abs=1e-6)
