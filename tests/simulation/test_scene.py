import numpy as np
import pandas as pd
import pytest
import scipy.signal

from squeakscope.core.schemes import MOUSE_TYPES, RAT_TYPES
from squeakscope.simulation.scene import SceneSettings, simulate_scene


def scene_of(label, **settings):
    voice = "rat" if label in RAT_TYPES else "mouse"
    return simulate_scene(
        SceneSettings(duration_s=4, voice=voice, calls_per_s=8, labels=(label,), **settings), 1
    )


def test_a_seed_repeats_the_scene():
    one, again, other = (simulate_scene(SceneSettings(duration_s=1), seed) for seed in (1, 1, 2))
    assert np.array_equal(one.recording.samples, again.recording.samples)
    assert not np.array_equal(one.recording.samples, other.recording.samples)


@pytest.mark.parametrize("label", [*MOUSE_TYPES, *RAT_TYPES])
@pytest.mark.parametrize("rate", [96_000, 250_000])
def test_every_type_fits_every_rate(label, rate):
    calls = scene_of(label, sample_rate=rate, conditions="clean").calls
    assert set(calls["label"]) == {label}
    assert calls["low_hz"].min() > 18_000
    assert calls["high_hz"].max() < rate / 2


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize(
    ("label", "holds"),
    [
        ("up", lambda hz, s: hz[-1] - hz[0] > 5000),
        ("d", lambda hz, s: hz[0] - hz[-1] > 5000),
        ("f", lambda hz, s: np.ptp(hz) < 5000 and s > 0.01),
        ("s", lambda hz, s: 0.005 < s < 0.01),
        ("us", lambda hz, s: s < 0.005),
        ("ui", lambda hz, s: hz.max() - max(hz[0], hz[-1]) > 5000),
        ("u", lambda hz, s: min(hz[0], hz[-1]) - hz.min() > 5000),
        ("c2", lambda hz, s: (np.abs(np.diff(hz)) >= 10_000).sum() == 1),
        ("c3", lambda hz, s: (np.abs(np.diff(hz)) >= 10_000).sum() == 2),
        ("sh", lambda hz, s: s < 0.012),
        ("22khz", lambda hz, s: np.median(hz) < 30_000 and s > 0.1),
    ],
)
def test_true_contours_meet_the_published_definitions(label, holds, held_out):
    scene = scene_of(label, conditions="clean", held_out=held_out)
    met = [holds(c.frequency_hz, s) for c, s in zip(scene.contours, scene.calls["duration_s"], strict=True)]
    assert np.mean(met) >= 0.9


def test_the_sound_lies_on_the_true_contour_at_the_stated_level():
    scene = scene_of("f", conditions="clean", snr_db=(20, 20))
    hz, time_s, density = scipy.signal.spectrogram(scene.recording.samples[0], 250_000, "hann", 500, 250)
    errors_hz, levels_db = [], []
    for contour in scene.contours:
        frames = density[:, np.searchsorted(time_s, contour.time_s[1:-1])]
        errors_hz.append(np.median(np.abs(hz[frames.argmax(axis=0)] - contour.frequency_hz[1:-1])))
        near = np.abs(hz - contour.frequency_hz.mean()) < 5000
        background = np.quantile(density[near], 0.5) / np.log(2)
        levels_db.append(10 * np.log10(frames[near].sum(axis=0).mean() * 500 / (background * 1000)))
    assert max(errors_hz) < 400
    assert np.median(levels_db) == pytest.approx(20, abs=1.5)


def test_the_command_writes_audio_and_truth(cli, tmp_path):
    status, _ = cli("simulate", "-o", tmp_path, "--recordings", 2, "--duration", 2, "--voice", "rat")
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert status == 0
    assert set(truth["recording"]) == {path.name for path in tmp_path.glob("*.wav")}
    assert set(pd.read_csv(tmp_path / "truth.contours.csv")["call_id"]) == set(truth["call_id"])
    assert "no type 'tr'" in cli("simulate", "-o", tmp_path, "--set", "labels=tr,")[1]


@pytest.mark.parametrize("label", ["f", "fl"])
def test_free_form_calls_lie_on_both_sides_of_a_border_and_claim_no_type(label):
    calls = scene_of(label, free_form=1, conditions="clean").calls
    range_hz = calls["high_hz"] - calls["low_hz"]
    assert range_hz.between(3500, 5000).any() and range_hz.between(5000, 6500).any()
    assert set(calls["label"]) == {""}
