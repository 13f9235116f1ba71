"""What a real call adds to its whistle: bands of noise, second modes, and harmonics of any strength."""

import numpy as np
import scipy.fft
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.simulation.draws import gain, log_uniform, patch, stretch, wander, white
from squeakscope.simulation.shapes import STEP_S
from squeakscope.simulation.voice import Whistle

# Below this a call that is all noise could not be told from a sniff, so some of its line is left.
_ALL_NOISE_HZ = 56_000
# A call with more jumps than this is a trill that changes mode at each crest.
_MOST_JUMPS = 4


def sine(hz: Floats, sample_rate: int, start: float = 0) -> Floats:
    """A sine that follows a frequency given for each sample. Above half the sample rate it folds back."""
    cycles = np.cumsum(hz, dtype=np.float64) / sample_rate + start
    return np.sin((cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi))


def harsh_stretch(rng: Generator, whistle: Whistle) -> Floats:
    """For each step of a call, how far its line has broken up: throughout, at one end, or in the middle."""
    steps = len(whistle.hz)
    position = np.linspace(0, 1, steps)
    may_be_whole = np.median(whistle.hz) > _ALL_NOISE_HZ and whistle.duration_s > 0.02
    kind = rng.choice(4, p=[0.35, 0.35, 0.1, 0.2] if may_be_whole else [0, 0.35, 0.25, 0.4])
    share, softness = rng.uniform(0.3, 0.85 if may_be_whole else 0.65), rng.uniform(0.03, 0.2)
    inside = (np.ones(steps), share - position, position - 1 + share, share / 2 - np.abs(position - 0.5))[
        kind
    ]
    return np.clip(0.5 + inside / softness, 0, 1)


def noise_band(rng: Generator, hz: Floats, half_width_hz: float, sample_rate: int, count: int) -> Floats:
    """Noise with the power of a unit sine, in a lumpy band that loosely follows a course."""
    size = scipy.fft.next_fast_len(count + 256, real=True)
    top_hz = min(3 * half_width_hz, sample_rate / 4)
    bins = int(top_hz / sample_rate * size) + 2
    offset = np.linspace(0, top_hz, bins) / half_width_hz
    smoothing = max(min(round(log_uniform(rng, 0.003, 0.04) / STEP_S), len(hz)), 1)
    loose = np.convolve(np.pad(hz, smoothing // 2, "edge"), np.ones(smoothing) / smoothing, "valid")
    centre_hz = stretch(loose, count)
    carriers = [sine(centre_hz, sample_rate, start) for start in (0, 0.25)]
    sound = np.zeros(count, np.float32)
    steepness, lumps_db = rng.uniform(1.3, 4), rng.uniform(0, 7)
    # The two sides of the band are drawn apart, each as a single side band.
    for side in (1, -1):
        level_db = -6 * (offset * rng.uniform(0.8, 1.25)) ** steepness + lumps_db * wander(
            rng, bins, top_hz / 4000
        )
        spectrum = white(rng, 2 * bins).view(np.complex64) * gain(level_db).astype(np.float32)
        inphase, quadrature = (scipy.fft.irfft(spectrum * turn, size)[:count] for turn in (1, 1j))
        sound += inphase * carriers[0] + side * quadrature * carriers[1]
    return sound / (np.sqrt(2) * sound.std() + 1e-20)


def sound_varied(
    rng: Generator, whistle: Whistle, sample_rate: int, snr_db: float, harsh: Floats | None, is_plain: bool
) -> Floats:
    """The samples of a call. `harsh` is from `harsh_stretch`; a plain call has harmonics at most."""
    count, steps = round(whistle.duration_s * sample_rate), len(whistle.hz)
    hz, pitch_hz = stretch(whistle.hz, count), float(np.median(whistle.hz))
    folds = rng.random() < 0.2

    def partial(ratio: float | Floats) -> Floats:
        wave = sine(hz * ratio, sample_rate, rng.random())
        return wave * np.where(hz * ratio < sample_rate / 2, np.float32(1), np.float32(0.2 * folds))

    def somewhere(least: float, level_db: float) -> Floats:
        return stretch(patch(rng, steps, least) * gain(level_db + 4 * wander(rng, steps, 4)), count)

    sound = partial(1)
    if rng.random() < (0.7 if pitch_hz < 48_000 else 0.3):
        # The microphone may favour a low call's harmonic over its fundamental.
        level_db = rng.uniform(-35, 3) if pitch_hz > 56_000 or rng.random() < 0.62 else rng.uniform(0, 22)
        for number in range(2, min(int(sample_rate / 2 / hz.min()) + folds, 6) + 1):
            sound += (float(gain(level_db)) if is_plain else somewhere(0.5, level_db)) * partial(number)
            level_db += rng.uniform(-18, 5)
    if is_plain:
        return sound * stretch(whistle.amplitude, count)

    is_loud = snr_db > 26
    if harsh is not None:
        half_width_hz = log_uniform(rng, 2500, float(np.clip((pitch_hz - 38_000) / 1.8, 13_000, 23_000)))
        # The band is spread thin, so it is made loud enough to be seen.
        band_db = max(rng.uniform(-2, 6), 10 * np.log10(half_width_hz / 500) + rng.uniform(2.5, 10) - snr_db)
        band = noise_band(rng, whistle.hz, half_width_hz, sample_rate, count) * float(gain(band_db))
        for _ in range(
            rng.choice(3, p=[0.55, 0.3, 0.15])
        ):  # The band may have further lobes, which come and go.
            lobe_hz = np.maximum(whistle.hz + rng.uniform(-22_000, 32_000), 46_000)
            lobe = noise_band(rng, lobe_hz, log_uniform(rng, 1500, 11_000), sample_rate, count)
            band += somewhere(0.25, band_db + rng.uniform(-12, -1)) * lobe
        left = gain(rng.uniform(-30, -6) + 10 * wander(rng, steps, steps / 50))
        sound = sound * stretch(1 - harsh + harsh * left, count) + band * stretch(harsh, count)
    if rng.random() < (0.3 if is_loud else 0.04):  # A wide skirt of noise.
        skirt = noise_band(rng, whistle.hz, log_uniform(rng, 5000, 45_000), sample_rate, count)
        sound += somewhere(0.15, rng.uniform(-26, -4)) * skirt
    if rng.random() < (0.15 if is_loud else 0.04):  # Side bands.
        beat = sine(np.full(count, log_uniform(rng, 800, 8000)), sample_rate)
        sound *= 1 + somewhere(0.2, rng.uniform(-20, -3)) * beat
    if rng.random() < (0.2 if is_loud else 0.05):  # Subharmonics.
        where = somewhere(0.2, rng.uniform(-32, -10))
        sound += where * partial(0.5) + where * float(gain(rng.uniform(-8, 4))) * partial(1.5)
    if rng.random() < (0.25 if is_loud else 0.16) and whistle.duration_s > 0.02 and pitch_hz > 38_000:
        # Other modes of the same whistle come and go inside the call, and move much as it does.
        for _ in range(rng.integers(1, 4)):
            ratio = rng.uniform(1.15, 1.6) if rng.random() < 0.6 else rng.uniform(0.5, 0.85)
            course = stretch(ratio + rng.uniform(0, 0.07) * wander(rng, steps, steps / 60), count)
            middle, reach = rng.uniform(0.15, 0.85), rng.uniform(0.07, 0.3)
            window = np.clip((reach - np.abs(np.linspace(0, 1, steps) - middle)) / 0.04, 0, 1)
            sound += stretch(window * gain(rng.uniform(-26, 0) / (1 if is_loud else 2)), count) * partial(
                course
            )
    sound *= stretch(whistle.amplitude, count)
    if rng.random() < 0.45:
        _overlap_at_jumps(rng, whistle, sound, sample_rate)
    return sound


def _overlap_at_jumps(rng: Generator, whistle: Whistle, sound: Floats, sample_rate: int) -> None:
    """At a jump both modes of the whistle may sound for a moment: the old one lingers, or the new one is early."""
    jumps, near = np.flatnonzero(np.abs(np.diff(whistle.hz)) > 7000), round(0.002 / STEP_S)
    for jump in jumps.tolist() if len(jumps) <= _MOST_JUMPS else ():
        onwards = rng.choice([1, -1], p=[0.65, 0.35])
        edge = jump if onwards > 0 else jump + 1
        inner = int(np.clip(edge - onwards * near, 0, len(whistle.hz) - 1))
        steps = np.arange(round(log_uniform(rng, 0.002, 0.013) / STEP_S))
        drift_hz = np.clip(whistle.hz[edge] - whistle.hz[inner], -3000, 3000) * rng.random() / near
        level = whistle.amplitude[inner] * gain(rng.uniform(-8, 2) - rng.uniform(0, 16) * steps / len(steps))
        ramps = np.minimum(np.minimum(steps, steps[::-1]) * STEP_S / 0.0005, 1)
        target = sound[round((jump + 1) * STEP_S * sample_rate) :: onwards]
        count = round(len(steps) * STEP_S * sample_rate)
        line = sine(stretch(whistle.hz[edge] + drift_hz * steps, count), sample_rate)
        target[:count] += (line * stretch(level * ramps, count))[: len(target)]
