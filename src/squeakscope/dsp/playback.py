"""Two ways to make ultrasound audible."""

import numpy as np
import scipy.fft
import soxr

from squeakscope.core.arrays import Floats

PLAYBACK_RATE = 48_000
HETERODYNE_BAND_HZ = 16_000
"""How far from its tuning the heterodyne hears."""

_PEAK = 0.7
_FADE_S = 0.005


def slowed(samples: Floats, sample_rate: int, factor: float, low_hz: float = 0) -> Floats:
    """The sound `factor` times longer and lower, at PLAYBACK_RATE, without what lay below `low_hz`."""
    band = _band(samples, sample_rate, low_hz, sample_rate / 2)
    return _finish(soxr.resample(band, sample_rate / factor, PLAYBACK_RATE))


def heterodyne(samples: Floats, sample_rate: int, tuning_hz: float) -> Floats:
    """What a bat detector gives, in real time: each frequency becomes its distance from `tuning_hz`."""
    band = _band(samples, sample_rate, tuning_hz - HETERODYNE_BAND_HZ, tuning_hz + HETERODYNE_BAND_HZ)
    oscillator = np.cos(2 * np.pi * tuning_hz / sample_rate * np.arange(len(band))).astype(np.float32)
    return _finish(soxr.resample(band * oscillator, sample_rate, PLAYBACK_RATE))


def _band(samples: Floats, sample_rate: int, low_hz: float, high_hz: float) -> Floats:
    length = scipy.fft.next_fast_len(max(len(samples), 2), real=True)
    spectrum = scipy.fft.rfft(samples, length)
    frequency_hz = scipy.fft.rfftfreq(length, 1 / sample_rate)
    spectrum[(frequency_hz < low_hz) | (frequency_hz > high_hz)] = 0
    return scipy.fft.irfft(spectrum, length)[: len(samples)]


def _finish(samples: Floats) -> Floats:
    """The same loudness for every call, and no click at either end."""
    position = np.arange(len(samples))
    faded = samples * np.minimum(np.minimum(position, position[::-1]) / (_FADE_S * PLAYBACK_RATE), 1)
    return (faded * (_PEAK / max(np.abs(faded).max(initial=0), 1e-9))).astype(np.float32)
