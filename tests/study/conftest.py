import numpy as np
import pytest

import squeakscope
from squeakscope.io.audio import write_audio

RATE = 250_000


def _write_whistles(path, *channels, seed=0, duration_s=1.5):
    """Each channel is a list of start times, at which a 40 ms whistle rises from 60 to 70 kHz."""
    samples = np.random.default_rng(seed).normal(0, 0.003, (len(channels), round(duration_s * RATE)))
    time_s = np.arange(round(0.04 * RATE)) / RATE
    fade = np.minimum(1, np.minimum(time_s, time_s[::-1]) / 0.001)
    whistle = 0.1 * fade * np.sin(2 * np.pi * (60_000 * time_s + 125_000 * time_s**2))
    for channel, starts_s in zip(samples, channels, strict=True):
        for start_s in starts_s:
            channel[round(start_s * RATE) :][: len(whistle)] += whistle
    write_audio(path, samples, RATE)


@pytest.fixture
def whistles():
    return _write_whistles


@pytest.fixture
def audio(tmp_path):
    """Recordings with 4, 2 and no calls."""
    folder = tmp_path / "audio"
    for seed, (name, starts_s) in enumerate({"a": [0.2, 0.5, 0.8, 1.1], "b": [0.3, 0.9], "c": []}.items()):
        _write_whistles(folder / f"{name}.wav", starts_s, seed=seed)
    return folder


@pytest.fixture
def no_report(monkeypatch):
    """Leave out the report, whose figures take longer than all the rest of a small run."""
    monkeypatch.setattr("squeakscope.api.run.refresh", lambda *arguments: {"headline": [], "warnings": []})


@pytest.fixture
def study(audio, tmp_path, no_report):
    return squeakscope.run(audio, tmp_path / "study", method="threshold").study
