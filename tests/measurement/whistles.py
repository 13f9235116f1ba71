"""Calls written down as formulas, so that the tests owe nothing to the simulator."""

import numpy as np

from squeakscope.core.boxes import Boxes
from squeakscope.core.recording import ArrayRecording
from squeakscope.dsp.block import Block
from squeakscope.pipeline.blocks import measure_batch

START_S = 0.4
NOISE = 0.001


def through(*points):
    """A course in hertz against seconds, through (ms, kHz) points. Its `length_s` is the last point's time."""
    ms, khz = np.transpose(points)

    def course(time_s):
        return 1000 * np.interp(time_s * 1000, ms, khz)

    course.length_s = ms[-1] / 1000
    return course


def trill(ms, khz=65, depth_khz=6, period_ms=10, lead_ms=0):
    times = np.arange(0, ms + 0.01, 0.05)
    return through(
        *zip(
            times,
            khz + depth_khz * np.sin(2 * np.pi * np.maximum(times - lead_ms, 0) / period_ms),
            strict=True,
        )
    )


def amplitude_at(snr_db):
    """Of a sine so far above the noise in 1 kHz. The noise has the same density at every sample rate."""
    return NOISE * np.sqrt(2 * 1000 / 125_000) * 10 ** (snr_db / 20)


def whistle(course, snr_db=30, rate=250_000, partials_db=(0,), start_s=START_S, total_s=1.0):
    time_s = np.arange(round(total_s * rate)) / rate - start_s
    hz = course(time_s)
    phase = 2 * np.pi * np.cumsum(hz) / rate
    envelope = np.clip(np.minimum(time_s, course.length_s - time_s) / 0.0005, 0, 1)
    partials = (
        10 ** (db / 20) * np.sin(n * phase) * (n * hz < rate / 2) for n, db in enumerate(partials_db, 1)
    )
    return amplitude_at(snr_db) * envelope * sum(partials)


def noise(rate=250_000, total_s=1.0, seed=0):
    return np.random.default_rng(seed).normal(0, NOISE * np.sqrt(rate / 250_000), round(total_s * rate))


def measure(samples, start_s, end_s, low_hz=np.nan, high_hz=np.nan, rate=250_000, species="mouse"):
    """The batch of one box."""
    block = Block.read(ArrayRecording(samples, rate))
    return measure_batch(block, Boxes.of([start_s], [end_s], low_hz, high_hz), species)


def measure_course(course, snr_db=30, rate=250_000, partials_db=(0,), extra=0, pad_s=0, seed=0, **box):
    total_s = course.length_s + 0.9 if course.length_s > 0.5 else 1.0
    samples = whistle(course, snr_db, rate, partials_db, total_s=total_s) + noise(rate, total_s, seed) + extra
    return measure(samples, START_S - pad_s, START_S + course.length_s + pad_s, rate=rate, **box)


def errors_hz(batch, course):
    (contour,) = batch.contours
    return np.abs(contour.frequency_hz - course(contour.time_s - START_S))


def row(batch):
    return {name: column[0] for name, column in batch.columns.items()}
