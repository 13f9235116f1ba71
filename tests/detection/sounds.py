"""Plain test sounds, and a way to run a detector on them."""

import numpy as np

from squeakscope.core.recording import ArrayRecording
from squeakscope.detection import DETECTORS
from squeakscope.dsp.block import Block

RATE = 250_000


def noise(duration_s, rate=RATE, seed=0):
    """White noise with the same density at every rate."""
    return np.random.default_rng(seed).normal(0, 1e-3 * np.sqrt(rate / RATE), round(duration_s * rate))


def add_whistle(samples, start_s, end_s, first_hz=60_000, last_hz=None, amplitude=0.02, rate=RATE):
    """Add a linear sweep with 1 ms ramps."""
    time_s = np.arange(round((end_s - start_s) * rate)) / rate
    slope = ((last_hz or first_hz) - first_hz) / (end_s - start_s)
    envelope = amplitude * np.clip(np.minimum(time_s, time_s[::-1]) / 0.001, 0, 1)
    first = round(start_s * rate)
    samples[first : first + len(time_s)] += envelope * np.sin(
        2 * np.pi * (first_hz + slope * time_s / 2) * time_s
    )


def whistles(spans_s, duration_s, rate=RATE, **shape):
    samples = noise(duration_s, rate)
    for start_s, end_s in spans_s:
        add_whistle(samples, start_s, end_s, rate=rate, **shape)
    return samples


def block_of(samples, rate=RATE):
    return Block.read(ArrayRecording(samples, rate))


def find(name, samples, preset=None, **values):
    return DETECTORS[name].run(block_of(samples), DETECTORS.choose(name, preset, values).settings)


def spans(boxes):
    return np.column_stack([boxes.start_s, boxes.end_s])
