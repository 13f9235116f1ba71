"""Plain synthetic sounds, made without the simulator, so that tests know their answers independently."""

import numpy as np

from squeakscope.core.recording import ArrayRecording

RATE = 250_000


def noise(duration_s, rate=RATE, seed=0, level=0.002):
    return level * np.random.default_rng(seed).standard_normal(round(duration_s * rate)).astype(np.float32)


def add_sweep(samples, start_s, duration_s, start_hz, end_hz=None, amplitude=0.02, rate=RATE):
    """Add a linear sweep with half-millisecond ramps."""
    time_s = np.arange(round(duration_s * rate)) / rate
    slope = ((end_hz or start_hz) - start_hz) / duration_s
    ramp = np.clip(np.minimum(time_s, duration_s - time_s) / 0.0005, 0, 1)
    first = round(start_s * rate)
    samples[first : first + len(time_s)] += (
        amplitude * ramp * np.sin(2 * np.pi * (start_hz * time_s + slope * time_s**2 / 2))
    )
    return samples


def recording(*channels, rate=RATE):
    return ArrayRecording(np.array(channels), rate)
