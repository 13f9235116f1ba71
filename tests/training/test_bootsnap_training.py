from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import squeakscope
from squeakscope.classification.bootsnap.ensemble import combine_snapshots
from squeakscope.classification.bootsnap.images import FRAMES, STEPS_A_NEPER
from squeakscope.classification.bootsnap.strips import pack_strip
from squeakscope.core.errors import CancelledError, SettingsError, TableError
from squeakscope.dsp.network import onnx_session
from squeakscope.io.audio import write_audio
from squeakscope.io.tables import load_calls
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.training import TRAINERS, TrainingJob
from tests.conftest import needs

RATE = 22_050
SHAPES_HZ = {"rise": (1500, 3000), "fall": (3000, 1500), "level": (2200, 2200)}
QUICK = {"folds": 1, "epochs": 2, "batch": 16, "length_s": 0.8}


@pytest.fixture(scope="module")
def parts():
    torch = needs("torch")
    names = ("boosting", "fitting", "material", "network", "resampling")
    modules = {name: needs(f"squeakscope.training.bootsnap.{name}") for name in names}
    return SimpleNamespace(torch=torch, trainer=needs("squeakscope.training.bootsnap"), **modules)


@pytest.fixture(scope="module")
def whistles(tmp_path_factory, parts):
    """Audible whistles of three types: four of each from each of six animals."""
    folder, rng, rows = tmp_path_factory.mktemp("whistles"), np.random.default_rng(0), []
    for animal in range(6):
        samples = rng.normal(0, 0.002, 7 * RATE)
        for place, label in enumerate(list(SHAPES_HZ) * 4):
            start_s, length_s = 0.5 + place / 2, rng.uniform(0.1, 0.16)
            hz = np.linspace(*SHAPES_HZ[label], int(length_s * RATE)) * rng.uniform(0.9, 1.1)
            sound = 0.05 * np.sin(2 * np.pi * np.cumsum(hz) / RATE) * np.hanning(len(hz)) ** 0.3
            samples[int(start_s * RATE) :][: len(hz)] += sound
            rows.append(
                (str(folder / f"{animal}.wav"), start_s, start_s + length_s, label, f"pair{animal // 2}")
            )
        write_audio(folder / f"{animal}.wav", samples, RATE)
    return pd.DataFrame(rows, columns=["recording", "start_s", "end_s", "label", "group"])


def train(table, path, progress=lambda *_: None, **values):
    return squeakscope.train(
        "classifier", table, path, method="bootsnap", values=QUICK | values, progress=progress
    )


def random_images(lengths):
    rng = np.random.default_rng(0)
    return [rng.integers(0, 100, (length, 64), np.uint8) for length in lengths]


def test_the_network_has_the_published_size(parts):
    assert sum(weights.numel() for weights in parts.network.Network(12).parameters()) == 110_860


def test_a_strip_gives_what_the_published_layers_give_on_padded_images(parts):
    torch, functional = parts.torch, parts.torch.nn.functional
    torch.manual_seed(0)
    network = parts.network.Network(5).eval()
    for norm in network.norms:
        torch.nn.init.normal_(norm.bias)
    images, shifts = (
        random_images([1, 30, 117, 401, 380]),
        np.array([[0, 0], [7, 0], [-33, 0], [0, 0], [40, 0]]),
    )
    # Sixteen blank frames lie beyond each end, which is two cells.
    canvas = np.zeros((len(images), 1, FRAMES + 200, 64), np.float32)
    for padded, image, (shift, _) in zip(canvas, images, shifts, strict=True):
        padded[0, 100 + (FRAMES - len(image)) // 2 + shift :][: len(image)] = image / STEPS_A_NEPER
    values = functional.pad(torch.from_numpy(canvas[:, :, 100:-100]), (0, 1, 8 + 16, 9 + 16))
    for block, (convolution, norm) in enumerate(zip(network.convolutions, network.norms, strict=True)):
        values = functional.max_pool2d(functional.elu(norm(convolution(values))), 2)
        values = values[:, :, 2:-2] if block == 1 else values
    expected = network.output(network.dense(values.flatten(1))).softmax(1).detach().numpy()

    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    session = onnx_session(parts.network.export_snapshot(weights))
    strip, cells = pack_strip(images, shifts)
    assert session.run(None, {"strip": strip, "cells": cells})[0] == pytest.approx(expected, abs=1e-4)


def test_the_tuned_layers_have_the_gradients_of_pytorchs_own(parts):
    torch = parts.torch
    torch.manual_seed(0)
    network, gradients = parts.network.Network(3).eval(), []
    for tuned in (False, True):
        network.training = tuned
        network.zero_grad()
        network(*map(torch.from_numpy, pack_strip(random_images([20, 90])))).square().sum().backward()
        gradients.append(torch.cat([weights.grad.flatten() for weights in network.parameters()]))
    assert (gradients[0] - gradients[1]).norm() < 1e-4 * gradients[0].norm()


def test_a_frequency_shift_repeats_the_edge_filter():
    strip, _ = pack_strip([np.arange(1, 65, dtype=np.uint8)[None]], np.array([[0, 3]]))
    assert (strip.sum(axis=0) * STEPS_A_NEPER)[:6].tolist() == [1, 1, 1, 1, 2, 3]


def test_the_paper_preset_has_the_published_schedule(parts):
    settings = TRAINERS["classifier"].choose("bootsnap", "paper").settings
    assert (settings.folds * settings.replicates, settings.cycles * settings.epochs) == (80, 200)
    rates = [
        parts.fitting.cosine_rate(settings.learning_rate, epoch, settings.epochs) for epoch in range(200)
    ]
    assert rates == pytest.approx(0.005 * (1 + np.cos(np.pi * (np.arange(200) % 40) / 40)))


def test_the_bootstrap_gives_the_published_counts_and_weights(parts):
    targets = np.repeat(np.arange(12), [4849, 4343, *[300] * 9, 69])
    sample = parts.resampling.resample(
        range(len(targets)), targets, 12, "bootstrap", 1000, np.random.default_rng(0)
    )
    assert np.bincount(sample.targets).tolist() == [4000, 4000, *[1000] * 10]
    assert sample.class_weights.tolist() == [0.375, 0.375, *[1.5] * 10]
    assert len(set(sample.images)) == 8000 + 9 * 300 + 69


@pytest.mark.parametrize(
    ("how", "counts"), [("none", [5, 8, 20, 40, 60]), ("under-sampling", [5, 8, 8, 8, 8])]
)
def test_other_resamplings_repeat_no_call(parts, how, counts):
    targets = np.repeat(np.arange(5), [5, 8, 20, 40, 60])
    sample = parts.resampling.resample(range(133), targets, 5, how, None, np.random.default_rng(0))
    assert np.bincount(sample.targets).tolist() == counts
    assert len(set(sample.images)) == sum(counts)
    assert np.ptp(sample.class_weights * counts) == pytest.approx(0)


def test_smoteenn_blends_the_rare_type_and_drops_a_mislabelled_call(parts):
    levels = [*range(10, 30), 105, *range(100, 150, 10)]
    images, targets = [np.full((9, 64), level, np.uint8) for level in levels], np.repeat([0, 1], [21, 5])
    sample = parts.resampling.resample(images, targets, 2, "smoteenn", None, np.random.default_rng(0))
    common, rare = (
        {image.max() for image, t in zip(sample.images, sample.targets, strict=True) if t == k}
        for k in (0, 1)
    )
    assert common == set(range(10, 30))
    assert len(rare) > 8 and min(rare) >= 100 and max(rare) <= 140
    assert {image.shape for image in sample.images} == {(9, 64)}


@pytest.mark.parametrize("type_count", [2, 4])
def test_stored_trees_predict_as_xgboost_does(parts, type_count):
    xgboost, rng = needs("xgboost"), np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(type_count), (200, 3)).astype(np.float32)
    booster = parts.boosting.fit_trees(chances, (chances[:, 0] + chances[:, 2] ** 2).argmax(axis=1))
    stored = combine_snapshots(chances, onnx_session(parts.boosting.export_trees(booster)))
    assert stored == pytest.approx(booster.predict(xgboost.DMatrix(chances.reshape(200, -1))), abs=1e-5)


def test_calibration_undoes_overconfidence(parts):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(3), 4000)
    targets = (rng.random((4000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    assert parts.trainer.fit_sharpness(chances**2, targets) == pytest.approx(0.5, rel=0.1)


def test_the_view_comes_from_the_calls_unless_set_and_folds_keep_groups_together(parts, whistles):
    job, settings = TrainingJob(load_calls(whistles)), parts.trainer.BootsnapTraining
    material = parts.material.table_material(job, settings())
    assert 900 < material.view.low_hz < 1500 and 3000 < material.view.high_hz < 4200
    assert material.view.midpoint_hz == pytest.approx(2200, rel=0.1)
    assert material.view.length_s == pytest.approx(0.17, rel=0.1)
    assert len(material.folds) == 3
    for rows in material.folds:
        assert set(whistles["group"][rows[0]]).isdisjoint(whistles["group"][rows[1]])
    assert parts.material.table_material(job, settings(high_hz=9000)).view == material.view.updated(
        {"high_hz": 9000}
    )


def test_it_learns_audible_types_and_types_another_animal(whistles, tmp_path):
    seen = whistles["group"] != "pair2"
    model = train(whistles[seen], tmp_path / "model.sqm", folds=2, replicates=2, epochs=15, batch=8)
    assert len(model.networks) == 4 and model.about["training"]["macro_f1"] > 0.9
    assert len(model.about["training"]["audio"]) == 4
    typed = squeakscope.classify(whistles[~seen], classifier=tmp_path / "model.sqm")
    assert (typed["label"].to_numpy() == whistles["label"][~seen]).mean() > 0.9
    assert set(typed["scheme"]) == {"own"}

    tuned = train(
        whistles, tmp_path / "tuned.sqm", start_from=tmp_path / "model.sqm", learning_rate=1e-9, epochs=1
    )
    assert tuned.arrays["output.weight"] == pytest.approx(model.arrays["output.weight"], abs=1e-6)


@pytest.mark.parametrize(("ensemble", "graphs"), [("mean3", 3), ("xgb3", 4)])
def test_ensembles_keep_their_snapshots_and_run(whistles, tmp_path, ensemble, graphs):
    needs("xgboost")
    model = train(whistles, tmp_path / "model.sqm", ensemble=ensemble, snapshots=4, epochs=3, batch=8)
    assert len(set(model.networks.values())) == graphs and "fold1-replicate1-snapshot4" in model.networks
    typed = squeakscope.classify(whistles, classifier=tmp_path / "model.sqm")
    assert (typed["label"] == whistles["label"]).mean() > 0.8


def test_resumed_training_gives_the_same_model(whistles, tmp_path):
    shares = []

    def stop(task, done, total):
        if task.startswith("Training") and done / total > 0.8:
            raise CancelledError

    values = {"replicates": 2, "snapshots": 2, "epochs": 1}
    with pytest.raises(CancelledError):
        train(whistles, tmp_path / "resumed.sqm", stop, **values)
    train(
        whistles,
        tmp_path / "resumed.sqm",
        lambda task, done, total: shares.append((task, done / total)),
        **values,
    )
    train(whistles, tmp_path / "unbroken.sqm", **values)
    assert min(share for task, share in shares if task.startswith("Training")) == 0.75
    assert (tmp_path / "resumed.sqm").read_bytes() == (tmp_path / "unbroken.sqm").read_bytes()


@pytest.mark.parametrize(("noises", "learnt"), [(4, False), (6, True)])
def test_enough_rejected_rows_become_the_type_fp(parts, whistles, noises, learnt):
    marked = whistles.iloc[::12][:noises].assign(start_s=0.1, end_s=0.2, label="", status="rejected")
    marked.iloc[0, marked.columns.get_indexer(["label", "status"])] = ["Noise", "kept"]
    job = TrainingJob(load_calls(pd.concat([whistles.assign(status="kept"), marked])))
    types = parts.material.table_material(job, parts.trainer.BootsnapTraining()).types
    assert set(types) - set(SHAPES_HZ) == ({"FP"} if learnt else set())


def test_without_a_table_it_learns_the_species_scheme(parts, tmp_path):
    model = train(None, tmp_path / "rat.sqm", species="rat", simulated_calls=10, epochs=1)
    assert model.about["scheme"] == "rat" and {"fl", "mc", "tr", "trc"} < set(model.about["labels"])


@pytest.mark.parametrize(
    ("change", "values", "error", "words"),
    [
        ({"label": "rise"}, {}, TableError, "only one type"),
        ({}, {"ensemble": "xgb5", "snapshots": 3}, SettingsError, "needs 5 snapshots"),
        ({}, {"low_hz": 8000, "high_hz": 4000}, SettingsError, "must rise in that order"),
        ({}, {"low_hz": 30e3, "midpoint_hz": 60e3, "high_hz": 90e3}, TableError, "no sound from 30000"),
    ],
)
def test_what_cannot_be_learnt_is_refused_before_training(whistles, tmp_path, change, values, error, words):
    with pytest.raises(error, match=words):
        train(whistles.assign(**change), tmp_path / "model.sqm", **values)
    assert not list(tmp_path.iterdir())


def test_free_form_calls_are_typed_by_the_definitions_on_their_true_contours():
    needs("torch")
    from squeakscope.training.bootsnap.simulated import true_types

    scene = simulate_scene(SceneSettings(duration_s=8, calls_per_s=8, labels=("f", "s"), free_form=1), 0)
    calls = scene.calls.assign(
        label=true_types(scene), range_hz=scene.calls["high_hz"] - scene.calls["low_hz"]
    )
    calls = calls[(calls["duration_s"] - 0.01).abs() > 0.001]  # A contour has a point a millisecond.
    assert calls["label"].isin(["s", "us"]).equals(calls["duration_s"] < 0.01)
    assert set(calls.query("duration_s >= 0.01 and range_hz < 5000")["label"]) == {"f"}
    # The rules smooth the contour, which may take a steep hook off its range.
    assert (calls.query("range_hz > 6000")["label"] != "f").mean() > 0.8
