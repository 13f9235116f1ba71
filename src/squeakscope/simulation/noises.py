"""Sounds that are not calls. Each generator returns samples whose loud part has about unit power."""

from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.simulation.draws import gain, log_uniform, patch, stretch, wander, white

Noise = Callable[[Generator, int], Floats]


def time_axis(duration_s: float, sample_rate: int) -> Floats:
    return np.arange(int(duration_s * sample_rate) + 8, dtype=np.float32) / sample_rate


def normalised(samples: Floats) -> Floats:
    """Scaled so that the loudest 256 samples have unit power."""
    padded = np.pad(samples, (0, -len(samples) % 256))
    return samples / np.sqrt(np.square(padded).reshape(-1, 256).mean(axis=1).max() + np.float32(1e-20))


def tinted(rng: Generator, samples: Floats, sample_rate: int, resonance_db: float = 10) -> Floats:
    """Give a sound a random spectrum: falling or humped, with the broad and fine resonances of a struck thing."""
    size = scipy.fft.next_fast_len(len(samples) + 256, real=True)
    khz = np.linspace(0, sample_rate / 2000, 512)
    if rng.random() < 0.6:
        level_db = -log_uniform(rng, 0.05, 1.2) * khz
    else:
        distance = (khz - rng.uniform(10, 110)) / log_uniform(rng, 5, 50)
        level_db = -15 * np.log10(1 + distance**4)
    level_db += rng.uniform(0, 8) * wander(rng, 512, rng.uniform(3, 15))
    level_db += rng.uniform(0, resonance_db) * wander(rng, 512, rng.uniform(20, 150))
    spectrum = scipy.fft.rfft(np.pad(samples, (128, 0)), size) * stretch(gain(level_db), size // 2 + 1)
    return normalised(scipy.fft.irfft(spectrum, size)[: len(samples) + 256])


def click(rng: Generator, sample_rate: int) -> Floats:
    decay_s = log_uniform(rng, 0.00003, 0.002)
    time_s = time_axis(6 * decay_s, sample_rate)
    return tinted(rng, white(rng, len(time_s)) * np.exp(-time_s / decay_s), sample_rate)


def knock(rng: Generator, sample_rate: int) -> Floats:
    decay_s = log_uniform(rng, 0.002, 0.03)
    time_s = time_axis(7 * decay_s, sample_rate)
    envelope = np.exp(-time_s / decay_s) * np.minimum(time_s / log_uniform(rng, 0.0001, 0.01), 1)
    return tinted(rng, white(rng, len(time_s)) * envelope, sample_rate)


def patter(rng: Generator, sample_rate: int) -> Floats:
    """Footfalls: a few soft knocks, each of which rings the floor's low resonances in its own proportions."""
    sound = np.zeros(int(0.4 * sample_rate), np.float32)
    khz = np.linspace(0, sample_rate / 2000, 512)
    floor_db = -rng.uniform(0.15, 0.8) * np.abs(khz - rng.uniform(5, 28)) + rng.uniform(2, 9) * wander(
        rng, 512, 60
    )
    size = scipy.fft.next_fast_len(int(0.04 * sample_rate), real=True)
    time_s = np.arange(size, dtype=np.float32) / sample_rate
    for _ in range(rng.integers(2, 9)):
        colour = stretch(gain(floor_db + 6 * wander(rng, 512, 40) - rng.uniform(0, 14)), size // 2 + 1)
        step = scipy.fft.irfft(scipy.fft.rfft(white(rng, size)) * colour, size)
        start = rng.integers(len(sound) - size)
        envelope = np.minimum(time_s / 0.0005, 1) * np.exp(-time_s / log_uniform(rng, 0.002, 0.01))
        sound[start : start + size] += step * envelope
    return normalised(sound)


def ring(rng: Generator, sample_rate: int) -> Floats:
    """Struck metal or glass: a click, then several unrelated partials that die away."""
    decay_s = log_uniform(rng, 0.003, 0.05)
    time_s = time_axis(6 * decay_s, sample_rate)
    sound = white(rng, len(time_s)) * np.exp(-time_s / log_uniform(rng, 0.0003, 0.004)) * rng.uniform(0.7, 4)
    for _ in range(rng.integers(3, 14)):
        hz = min(log_uniform(rng, 5000, 110_000), 0.49 * sample_rate)
        level = float(gain(rng.uniform(-22, 0)))
        sound += level * np.sin(2 * np.pi * hz * time_s) * np.exp(-time_s / (decay_s * rng.uniform(0.3, 1)))
    return normalised(sound)


def scratch(rng: Generator, sample_rate: int) -> Floats:
    """Claws in bedding: a run of grains of very different strength."""
    duration_s = log_uniform(rng, 0.02, 0.5)
    count = int(duration_s * sample_rate)
    grains = np.exp(rng.uniform(0.5, 2) * white(rng, int(duration_s * log_uniform(rng, 150, 4000)) + 2))
    envelope = gain(10 * wander(rng, 200, duration_s * rng.uniform(5, 40))) * np.hanning(200) ** 0.3
    return tinted(rng, white(rng, count) * stretch(grains, count) * stretch(envelope, count), sample_rate)


def rustle(rng: Generator, sample_rate: int) -> Floats:
    """A sniff or a brush: smooth noise that swells and fades."""
    count = int(log_uniform(rng, 0.008, 0.4) * sample_rate)
    return tinted(
        rng, white(rng, count) * stretch(np.hanning(64) ** rng.uniform(0.1, 2), count), sample_rate, 6
    )


def squeak(rng: Generator, sample_rate: int) -> Floats:
    """An audible squeak, whose stack of harmonics reaches far into the ultrasound."""
    duration_s = log_uniform(rng, 0.03, 0.4)
    count = int(duration_s * sample_rate)
    bend = rng.uniform(0.01, 0.2) * wander(rng, 200, rng.uniform(1, 5)) + rng.uniform(0, 0.2) * np.hanning(
        200
    )
    hz = stretch(log_uniform(rng, 1500, 6500) * np.exp(bend), count)
    hz *= 1 + log_uniform(rng, 0.001, 0.04) * stretch(white(rng, int(duration_s * 1500) + 2), count)
    # A band-limited pulse train: equal harmonics up to the Nyquist frequency.
    half_phase = np.pi * (np.cumsum(hz, dtype=np.float64) / sample_rate % 1).astype(np.float32) + 1e-4
    harmonics = int(0.5 * sample_rate / hz.max())
    pulses = np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - 1
    chaos = stretch(patch(rng, 100), count) * float(gain(rng.uniform(-30, 3))) * white(rng, count)
    envelope = gain(6 * wander(rng, 200, 4)) * np.hanning(200) ** rng.uniform(0.05, 0.6)
    falling = scipy.fft.rfft((pulses / pulses.std() + chaos) * stretch(envelope, count))
    falling *= gain(
        -rng.uniform(0.1, 0.6) * np.linspace(0, sample_rate / 2000, len(falling), dtype=np.float32)
    )
    return tinted(rng, scipy.fft.irfft(falling), sample_rate, 5)


def machine_tones(rng: Generator, count: int, sample_rate: int) -> Floats:
    """A monitor, lamp or power supply: one or more lines that last throughout, of about unit amplitude."""
    duration_s = count / sample_rate
    drift_hz = rng.choice([0, 0, 20, 80]) * wander(rng, int(duration_s * 50) + 2, duration_s * 2)
    hz = rng.uniform(15_000, 0.48 * min(sample_rate, 250_000)) + stretch(drift_hz, count)
    cycles = np.cumsum(hz, dtype=np.float64) / sample_rate
    phase = (cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi)
    sound = np.zeros(count, np.float32)
    for number in range(1, rng.choice([2, 2, 4])):
        if number * hz[0] < sample_rate / 2:
            sound += np.sin(number * phase) / number
    flutter_db = rng.choice([0, 1, 3]) * wander(
        rng, int(duration_s * 500) + 2, duration_s * log_uniform(rng, 1, 120)
    )
    return sound * stretch(gain(flutter_db), count)


# Each with how often it is drawn, and its range of levels above the background.
NOISES: dict[str, tuple[Noise, float, tuple[float, float]]] = {
    "click": (click, 3, (0, 35)),
    "knock": (knock, 2.5, (-3, 40)),
    "patter": (patter, 2.5, (-8, 16)),
    "ring": (ring, 0.7, (0, 35)),
    "scratch": (scratch, 2, (-3, 35)),
    "rustle": (rustle, 1.5, (-8, 22)),
    "squeak": (squeak, 1, (5, 55)),
}
