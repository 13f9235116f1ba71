"""The cage noises that are most easily taken for calls."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.simulation import noises
from squeakscope.simulation.draws import gain, log_uniform, stretch, wander, white
from squeakscope.simulation.noises import Noise, normalised, time_axis
from squeakscope.simulation.textures import sine

_POINTS = 512


def _shaped(samples: Floats, level_db: Floats) -> Floats:
    """Filtered by a response given at even steps up to half the sample rate."""
    size = scipy.fft.next_fast_len(len(samples) + 512, real=True)
    spectrum = scipy.fft.rfft(np.pad(samples, (128, 0)), size) * stretch(gain(level_db), size // 2 + 1)
    return normalised(scipy.fft.irfft(spectrum, size)[: len(samples) + 512])


def _khz(sample_rate: int) -> Floats:
    return np.linspace(0, sample_rate / 2000, _POINTS)


def _resonances(rng: Generator, most_db: float) -> Floats:
    return rng.uniform(0, most_db) * wander(rng, _POINTS, rng.uniform(15, 130))


def _high_passed(make: Noise) -> Noise:
    """As heard by a recorder that passes only ultrasound, which hides that a noise comes from below."""

    def filtered(rng: Generator, sample_rate: int) -> Floats:
        below = np.maximum(rng.uniform(16, 30) - _khz(sample_rate), 0)
        return _shaped(make(rng, sample_rate), -np.minimum(log_uniform(rng, 2, 40) * below, 70))

    return filtered


def _reaching_down(make: Noise) -> Noise:
    """Without the draws that lie wholly in a high band: a lasting sound there is a harsh call."""

    def drawn(rng: Generator, sample_rate: int) -> Floats:
        while True:
            sound = make(rng, sample_rate)
            power = np.abs(scipy.fft.rfft(sound, scipy.fft.next_fast_len(len(sound), real=True))) ** 2
            if power[: round(len(power) * 80_000 / sample_rate)].sum() > 0.12 * power.sum():
                return sound

    return drawn


def tick(rng: Generator, sample_rate: int) -> Floats:
    """A claw on a chip of bedding: one to four brief bumps, in any band."""
    time_s = time_axis(0.03, sample_rate)
    envelope = np.zeros_like(time_s)
    for number in range(rng.choice([1, 1, 2, 3, 4])):
        since_s = time_s - number * rng.uniform(0.001, 0.006)
        envelope += (
            rng.uniform(0.3, 1) * (since_s >= 0) * np.exp(-np.abs(since_s) / log_uniform(rng, 1e-4, 3e-3))
        )
    distance = (_khz(sample_rate) - log_uniform(rng, 22, 100)) / log_uniform(rng, 3, 25)
    return _shaped(white(rng, len(time_s)) * envelope, -12 * np.log10(1 + distance**4) + _resonances(rng, 8))


def sniff(rng: Generator, sample_rate: int) -> Floats:
    """A smooth puff of noise. It lies lower than a harsh call, or reaches much further down."""
    count = int(log_uniform(rng, 0.01, 0.15) * sample_rate)
    centre = rng.uniform(22, 75)
    half_width = centre - rng.uniform(8, 36) if centre > 45 else log_uniform(rng, 3, 25)
    level_db = -6 * np.abs((_khz(sample_rate) - centre) / half_width) ** rng.uniform(1.5, 3)
    envelope = stretch(np.hanning(64) ** rng.uniform(0.2, 2) * gain(5 * wander(rng, 64, 6)), count)
    return _shaped(white(rng, count) * envelope, np.maximum(level_db, -70) + _resonances(rng, 4))


def murmur(rng: Generator, sample_rate: int) -> Floats:
    """A band of the background that swells by a few decibels, as when an animal moves past the microphone."""
    count = int(log_uniform(rng, 0.03, 0.4) * sample_rate)
    half_width = log_uniform(rng, 3, 14)
    level_db = -6 * ((_khz(sample_rate) - rng.uniform(20, 105)) / half_width) ** 2
    sound = _shaped(white(rng, count) * stretch(np.hanning(32) ** 0.5, count), np.maximum(level_db, -70))
    # Scaled so that its level is that of its density over the background's.
    return sound * float(np.sqrt(3000 * half_width / sample_rate) / (sound.std() + 1e-9))


def clang(rng: Generator, sample_rate: int) -> Floats:
    """The lid or the spout: level partials that start at once and die away, the low ones loudest."""
    decay_s = log_uniform(rng, 0.003, 0.04)
    time_s = time_axis(6 * decay_s, sample_rate)
    sound = (
        white(rng, len(time_s)) * np.exp(-time_s / log_uniform(rng, 0.0003, 0.01)) * log_uniform(rng, 0.2, 3)
    )
    step_khz, fall_db = log_uniform(rng, 1.5, 9), rng.uniform(0.1, 1.2)
    for khz in rng.uniform(10, 32) + np.cumsum(step_khz * rng.uniform(0.5, 1.5, rng.integers(3, 16))):
        if khz < sample_rate / 2000:
            level = float(gain(rng.uniform(-12, 0) - fall_db * abs(khz - 30)))
            fading = np.exp(-time_s / (decay_s * rng.uniform(0.4, 1)))
            sound += level * np.sin(np.float32(2000 * np.pi * khz) * time_s) * fading
    return normalised(sound)


def formant_squeak(rng: Generator, sample_rate: int) -> Floats:
    """An audible squeak of which a few ultrasonic harmonics stand out."""
    duration_s = log_uniform(rng, 0.015, 0.3)
    count = int(duration_s * sample_rate)
    bend = log_uniform(rng, 0.003, 0.2) * wander(rng, 100, rng.uniform(0.5, 5))
    hz = stretch(log_uniform(rng, 2200, 7500) * np.exp(bend), count)
    harmonics = int(0.48 * sample_rate / hz.max())
    below = sine(hz / 2, sample_rate)
    pulses = sine(hz * (harmonics + 0.5), sample_rate) * below / (below**2 + np.float32(1e-6)) - 1
    khz = _khz(sample_rate)
    level_db = -rng.uniform(0.1, 0.9) * np.abs(khz - rng.uniform(0, 50)) + 7 * wander(rng, _POINTS, 12)
    envelope = stretch(np.hanning(100) ** rng.uniform(0.05, 0.8) * gain(6 * wander(rng, 100, 4)), count)
    return _shaped(pulses * envelope, level_db)


def shriek(rng: Generator, sample_rate: int) -> Floats:
    """Squeaks run together, as in a fight."""
    return normalised(np.concatenate([noises.squeak(rng, sample_rate) for _ in range(2)]))


SQUEAKS = ("squeak", "squeal", "formant squeak", "thin squeak", "shriek")
"""The kinds of noise, held-out ones included, that are an animal's audible cry."""

NOISES: dict[str, tuple[Noise, float, tuple[float, float]]] = noises.NOISES | {
    "knock": (_reaching_down(noises.knock), 1.5, (-3, 40)),
    "rustle": (_reaching_down(noises.rustle), 0.6, (-8, 22)),
    "scratch": (_reaching_down(noises.scratch), 1.6, (-6, 35)),
    "squeak": (_reaching_down(noises.squeak), 0.6, (5, 60)),
    "tick": (tick, 5, (-9, 22)),
    "sniff": (sniff, 3, (-12, 14)),
    "murmur": (murmur, 2, (-7, 1)),
    "clang": (clang, 1.5, (-10, 25)),
    "formant squeak": (formant_squeak, 1, (-7, 30)),
    "shriek": (shriek, 0.2, (25, 65)),
    "thin squeak": (_high_passed(_reaching_down(noises.squeak)), 0.4, (-5, 35)),
    "thin knock": (_high_passed(_reaching_down(noises.knock)), 1.5, (-8, 30)),
    "thin click": (_high_passed(noises.click), 1.5, (-5, 30)),
    "thin patter": (_high_passed(noises.patter), 1.2, (-12, 12)),
    "thin clang": (_high_passed(clang), 0.8, (-10, 22)),
}
