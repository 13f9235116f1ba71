"""The detectors that decide frame by frame: `threshold`, `usvseg` and `mupet`."""

import numpy as np
import pandas as pd
import pytest

import squeakscope
from squeakscope.core.errors import IncompleteError, SettingsError
from squeakscope.core.recording import ArrayRecording
from squeakscope.detection import DETECTORS
from squeakscope.detection.runs import Runs
from squeakscope.dsp.block import Block
from squeakscope.evaluation.detection import score_detection
from tests.detection.sounds import RATE, add_whistle, find, noise, spans, whistles


def against_stored(data, name):
    stored = pd.read_csv(data / "mouse-labelled" / "other-tools" / f"{name}.csv")
    found = squeakscope.detect(sorted((data / "mouse-labelled").glob("*.wav")), method=name, jobs=1)
    return stored, found.assign(recording=found["recording"].str.extract(r"(\w+\.wav)$")[0])


def test_usvseg_equals_the_python_port(data):
    score = score_detection(*against_stored(data, "usvseg"), min_iou=0.8)
    assert score.f1 >= 0.98
    assert score.median_onset_error_s < 1e-4 and score.median_offset_error_s < 1e-4


def test_mupet_agrees_with_the_original(data):
    assert score_detection(*against_stored(data, "mupet"), min_iou=0.5).f1 >= 0.9


def test_runs_are_joined_and_then_limited():
    runs = Runs.where(np.array([1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, 1], bool))
    assert (runs.first.tolist(), runs.stop.tolist()) == ([0, 3, 7, 10], [2, 4, 8, 13])
    assert runs.joined(2).frames.tolist() == [4, 1, 3]
    assert runs.joined(2).lasting(0.009 / 0.003, 3).first.tolist() == [10]
    assert runs.total(np.arange(13.0)).tolist() == [1, 3, 7, 33]
    assert len(Runs.where(np.zeros(0, bool)).joined(3).lasting(1).maximum(np.zeros(0))) == 0


def test_hysteresis_keeps_the_soft_ends_of_loud_sounds_only():
    runs = Runs.hysteresis(np.array([0, 2, 2, 0, 2, 5, 2, 2, 0.0]), on=4, off=1)
    assert (runs.first.tolist(), runs.stop.tolist()) == ([4], [8])


@pytest.mark.parametrize("name", ["threshold", "usvseg", "mupet", "gac"])
def test_calls_follow_the_gap_setting(name):
    samples = whistles([(0.2, 0.25), (0.28, 0.33)], 1)
    assert [len(find(name, samples, min_gap_s=gap_s)) for gap_s in (0.01, 0.04)] == [2, 1]


@pytest.mark.parametrize("name", ["threshold", "usvseg", "mupet", "gac"])
def test_only_the_band_is_searched(name):
    samples = whistles([(0.2, 0.25)], 1, first_hz=50_000)
    add_whistle(samples, 0.6, 0.65, 90_000)
    np.testing.assert_allclose(spans(find(name, samples, low_hz=70_000)), [(0.6, 0.65)], atol=0.01)
    with pytest.raises(IncompleteError, match="cannot hold the band"):
        squeakscope.detect(ArrayRecording(noise(0.2, 96_000), 96_000), method=name, values={"low_hz": 70_000})
    with pytest.raises(SettingsError, match="must be below high_hz"):
        find(name, samples, low_hz=80_000, high_hz=40_000)


@pytest.mark.parametrize("name", ["threshold", "usvseg", "gac"])
def test_a_steady_tone_and_bursts_of_noise_are_not_calls(name):
    samples = whistles([(0.6, 0.65)], 1.5, first_hz=50_000, last_hz=70_000)
    add_whistle(samples, 0, 1.5, 60_000, amplitude=0.005)
    samples[50_000:55_000] += 10 * noise(0.02, seed=1)
    np.testing.assert_allclose(spans(find(name, samples)), [(0.6, 0.65)], atol=0.005)


@pytest.mark.parametrize(("name", "preset"), [("threshold", None), ("gac", None), ("usvseg", "rat-22khz")])
def test_a_long_alarm_call_across_blocks_is_one_call(name, preset):
    recording = ArrayRecording(whistles([(7, 10)], 16, 96_000, first_hz=22_000), 96_000)
    calls = squeakscope.detect(recording, method=name, preset=preset, jobs=1)
    np.testing.assert_allclose(calls[["start_s", "end_s"]], [(7, 10)], atol=0.01)


@pytest.mark.parametrize("name", ["usvseg", "mupet"])
def test_the_end_of_an_overlong_sound_is_no_call(name):
    recording = ArrayRecording(whistles([(0.1, 0.6)], 2), RATE)
    for start_s in (0, 0.5):
        assert len(DETECTORS[name].run(Block.read(recording, start_s), DETECTORS.choose(name).settings)) == 0


def test_threshold_times_calls_closely_at_any_gain():
    samples = whistles([(0.2, 0.21), (0.5, 0.6)], 1, amplitude=0.002)
    for gain in (1e-3, 1, 100):
        np.testing.assert_allclose(
            spans(find("threshold", gain * samples)), [(0.2, 0.21), (0.5, 0.6)], atol=0.002
        )
