"""The default path on real audio. benchmarks/accuracy.py reports the figures; these guard against a collapse."""

import pytest

from benchmarks.accuracy import rat_marks
from benchmarks.hard_calls import real_pairs
from squeakscope import detect
from squeakscope.evaluation.detection import score_detection
from squeakscope.io.tables import load_calls


def test_mouse_calls_agree_with_peoples_marks_better_than_usvseg(data):
    truth = load_calls(data / "mouse-labelled" / "truth.csv")
    peer = load_calls(data / "mouse-labelled" / "other-tools" / "usvseg.csv", audio=data / "mouse-labelled")
    found = detect(data / "mouse-labelled")
    for least in (0, 0.5):
        assert (
            score_detection(truth, found, min_iou=least).f1 > score_detection(truth, peer, min_iou=least).f1
        )


def test_a_rat_clip_gives_one_call(data):
    found = detect(sorted((data / "rat-clips").glob("rat_*[13579].wav")), sample_rate=250_000, species="rat")
    assert (found["recording"].value_counts() == 1).sum() >= 65
    assert set(found["band"]) == {"high"}


def test_overloaded_calls_are_counted_once_and_measured_on_their_fundamental(data):
    found = detect(data / "ultrasonic" / "flat_43khz_distorted.wav")
    assert list(found["mean_hz"]) == pytest.approx([43_000] * 7, abs=2000)


@pytest.mark.usefixtures("data")
def test_real_rat_calls_give_a_row_each_and_cage_noises_seldom_any():
    marks = rat_marks({})
    assert (marks.loc[marks["is_call"], "rows"] == 1).mean() >= 0.99
    assert (marks.loc[~marks["is_call"], "rows"] > 0).mean() <= 0.04


def test_a_knock_that_overloads_the_recorder_does_not_draw_a_calls_contour_down(data):
    clipped = detect(data / "mouse-labelled").query("flags.str.contains('clipped')")
    assert len(clipped) >= 10
    assert clipped["min_hz"].min() > 18_000
    assert clipped["jumps"].max() <= 5


@pytest.mark.usefixtures("data")
def test_real_calls_laid_over_each_other_are_often_parted_and_seldom_cut_up():
    rows = real_pairs({})
    assert (rows == 2).mean() >= 0.4
    assert (rows > 2).mean() <= 0.1
