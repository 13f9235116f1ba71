from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import scipy.signal

from squeakscope.core.errors import SettingsError
from squeakscope.perception import hair_cell
from squeakscope.perception.cochleagram import FrontEnd, cochleagram
from squeakscope.perception.gammatone import gammatone_power
from squeakscope.perception.sounds import Sound
from tests.conftest import unavailable


def sine(hz, rate=44_100, duration_s=0.2):
    return Sound(np.sin(2 * np.pi * hz * np.arange(round(duration_s * rate)) / rate).astype(np.float32), rate)


@pytest.mark.parametrize(
    ("rate", "front_end"), [(44_100, FrontEnd()), (384_000, FrontEnd(low_hz=15_000, high_hz=120_000))]
)
@pytest.mark.parametrize("channel", [0, 33, 66])
def test_a_tone_peaks_in_its_own_channel(rate, front_end, channel):
    heard = cochleagram(sine(front_end.centres_hz[channel], rate), front_end)
    assert heard.shape == (67, 200)
    assert heard[:, 100].argmax() == channel


def test_the_filters_agree_with_scipy():
    noise = Sound(np.random.default_rng(0).normal(size=32_000).astype(np.float32), 32_000)
    centres_hz = FrontEnd().centres_hz
    power = gammatone_power(noise, centres_hz, 1000)
    for channel in (10, 30, 45):
        taps, _ = scipy.signal.gammatone(centres_hz[channel], "fir", numtaps=3200, fs=32_000)
        expected = scipy.signal.fftconvolve(noise.samples, taps)[:32_000].var() / 2
        assert power[channel].mean() == pytest.approx(expected, rel=0.03)


def test_gain_offset_and_sample_rate_do_not_matter():
    sound = sine(1000)
    heard = cochleagram(sound, FrontEnd())
    assert cochleagram(sound.with_samples(sound.samples / 100 + 0.2), FrontEnd()) == pytest.approx(
        heard, abs=1e-3
    )
    assert cochleagram(sine(1000, 250_000), FrontEnd()) == pytest.approx(heard, abs=0.05)


@pytest.mark.parametrize("length", [0, 3, 500])
def test_silence_is_zero(length):
    heard = cochleagram(Sound(np.zeros(length, np.float32), 44_100), FrontEnd())
    assert heard.size and not heard.any()


def test_the_hair_cell_refuses_ultrasound():
    with pytest.raises(SettingsError, match="125 to 40000 Hz"):
        FrontEnd.parse({"ear": "hair-cell", "high_hz": 100_000})


@pytest.fixture
def cache(tmp_path, monkeypatch):
    try:
        import pyzbc2014  # noqa: F401
    except ImportError:
        unavailable("the hair-cell extra is not installed")
    monkeypatch.setenv("SQUEAKSCOPE_CACHE", str(tmp_path))
    return hair_cell.cache_folder()


def test_the_hair_cell_gives_the_known_potential_from_several_threads(cache):
    tones = [sine(2000, 100_000, duration_s).at_level(0.0632456) for duration_s in (1, 0.9)]
    with ThreadPoolExecutor(2) as threads:
        both = threads.map(
            lambda tone: hair_cell.hair_cell_potential(tone, np.array([2e3, 2e4]), 1000), tones
        )
        first, second = both
    assert first[0].mean() == pytest.approx(0.015319, rel=2e-3)
    assert first[:, :800] == pytest.approx(second[:, :800])


def test_the_cache_follows_the_content_and_survives_damage(cache, monkeypatch):
    runs, simulate = [], hair_cell._simulate
    monkeypatch.setattr(hair_cell, "_simulate", lambda *given: runs.append(1) or simulate(*given))

    def hear(hz, **values):
        with joblib.parallel_config("sequential"):
            return cochleagram(sine(hz, duration_s=0.01), FrontEnd(ear="hair-cell", **values))

    first = hear(4000)
    (path,) = cache.iterdir()
    assert np.array_equal(hear(4000), first) and len(runs) == 1
    assert not np.array_equal(hear(5000), first)
    other = next(file for file in cache.iterdir() if file != path)
    assert not np.array_equal(hear(4000, level_db=40), first)
    for content in (path.read_bytes()[:900], b"", other.read_bytes()):
        path.write_bytes(content)
        assert np.array_equal(hear(4000), first)
    assert len(runs) == 6
