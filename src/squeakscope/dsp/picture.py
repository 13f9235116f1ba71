"""Spectrograms for the eye: one byte a pixel, in decibels above the background."""

import numpy as np
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats
from squeakscope.core.recording import Recording
from squeakscope.dsp.block import Block
from squeakscope.dsp.stft import Stft
from squeakscope.dsp.ultrasound import FRAME_S

Pixels = NDArray[np.uint8]
"""Columns × rows: time first, and the lowest frequency first."""

LOWEST_DB, STEPS_PER_DB = -10, 3
"""A pixel's value is (dB above the background − LOWEST_DB) × STEPS_PER_DB."""

THUMBNAIL_COLUMNS, THUMBNAIL_ROWS = 112, 88

# The background follows the microphone's response but not a machine's tone, which must stay visible.
_SMOOTHING_PARTS = 16
_DYNAMIC_RANGE = 1e-7
# Small calls are all drawn to one scale, so that their slopes can be compared by eye.
_THUMBNAIL_S, _THUMBNAIL_HZ = 0.11, 50_000.0


def window_samples(sample_rate: int) -> int:
    """The frame that measurements use, lengthened at audible rates to keep the rows apart."""
    return max(2 * round(sample_rate * FRAME_S / 2), 256)


def background(power: Floats) -> Floats:
    """The mean noise power of frames × bins, as a smooth curve over the bins."""
    sounding = power[power[:, power.shape[1] // 2] > 0]
    if not len(sounding):
        return np.full(power.shape[1], 1e-12, np.float32)
    # Noise power is exponentially distributed, so its lower quartile is ln(4/3) of its mean.
    level = np.sort(sounding, axis=0)[len(sounding) // 4] / np.float32(np.log(4 / 3))
    half = len(level) // _SMOOTHING_PARTS
    around = np.lib.stride_tricks.sliding_window_view(np.pad(level, half, mode="edge"), 2 * half + 1)
    level = np.sort(around, axis=1)[:, half]
    return np.maximum(level, max(level.max() * _DYNAMIC_RANGE, 1e-20))


def to_pixels(power: Floats, floor: Floats) -> Pixels:
    """Power as bytes, against each bin's background."""
    steps = np.log10(np.maximum(power / floor, np.float32(1e-3)))
    steps *= 10 * STEPS_PER_DB
    steps += 0.5 - LOWEST_DB * STEPS_PER_DB
    return np.clip(steps, 0, 255, out=steps).astype(np.uint8)


def without_pooling_gain(pixels: Pixels, pooled: int) -> Pixels:
    """Darken pixels that are each the brightest of `pooled`, so that noise looks alike at every zoom."""
    # The largest of n exponential variables has mean ln n + Euler's constant + 1/2n, closely.
    gain = np.log(pooled) + np.euler_gamma + 0.5 / pooled if pooled > 1 else 1
    steps = np.uint8(round(10 * np.log10(gain) * STEPS_PER_DB))
    return np.maximum(pixels, steps) - steps


def thumbnail(
    recording: Recording, channel: int, start_s: float, end_s: float, low_hz: float, high_hz: float
) -> Pixels:
    """A small picture centred on a call. A box without frequencies is shown over the whole band."""
    rate, nyquist_hz = recording.sample_rate, recording.sample_rate / 2
    span_s = max(1.25 * (end_s - start_s), _THUMBNAIL_S)
    window = window_samples(rate)
    pooled = max(round(span_s * rate / THUMBNAIL_COLUMNS / window), 1)
    hop = max(round(span_s * rate / THUMBNAIL_COLUMNS / pooled), 1)
    length = THUMBNAIL_COLUMNS * pooled * hop
    first = round((start_s + end_s) / 2 * rate) - length // 2
    power = frame_power(recording, channel, first, THUMBNAIL_COLUMNS * pooled, Stft(window, hop))
    floor = background(power[:: 2 * pooled])

    if np.isnan(low_hz + high_hz):
        low_hz, high_hz = 0, nyquist_hz
    high_hz = min(high_hz, nyquist_hz)
    span_hz = min(max(1.3 * (high_hz - low_hz), _THUMBNAIL_HZ), nyquist_hz)
    bottom_hz = np.clip((low_hz + high_hz - span_hz) / 2, 0, nyquist_hz - span_hz)
    edges = (np.linspace(bottom_hz, bottom_hz + span_hz, THUMBNAIL_ROWS + 1) * window / rate).astype(int)
    shown = slice(edges[0], edges[-1] + 1)
    loudest = power[:, shown].reshape(THUMBNAIL_COLUMNS, pooled, -1).max(axis=1)
    pixels = np.maximum.reduceat(to_pixels(loudest, floor[shown]), edges[:-1] - edges[0], axis=1)
    return without_pooling_gain(pixels, pooled * max((edges[-1] - edges[0]) // THUMBNAIL_ROWS, 1))


def frame_power(recording: Recording, channel: int, first_sample: int, frames: int, stft: Stft) -> Floats:
    """Frames × bins, each frame centred on one hop from `first_sample` on. Beyond the ends is silence."""
    half, hop = stft.window_samples // 2, stft.hop_samples
    start = first_sample + hop // 2 - half
    samples = np.zeros((frames - 1) * hop + stft.window_samples, np.float32)
    rate = recording.sample_rate
    block = Block.read(recording, start / rate, (start + len(samples)) / rate, channel)
    offset = max(block.start_sample - start, 0)
    samples[offset : offset + len(block.samples)] = block.samples
    return stft.power(samples, half)[:frames]
