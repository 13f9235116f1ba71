"""Contours for the cases that the schemes tell apart, but that the simulator's repertoires seldom hold."""

import numpy as np
from numpy.random import Generator

from squeakscope.simulation.draws import log_uniform, wander
from squeakscope.simulation.shapes import Part, points


def draw_drill(rng: Generator) -> list[Part]:
    kinds = (_staircase, _paused, _broken_sweep, _rippled_ramp)
    return kinds[rng.choice(len(kinds), p=[0.3, 0.1, 0.05, 0.55])](rng)


def _line(rng: Generator, length_ms: float) -> Part:
    return Part(np.linspace(0, rng.normal(0, 0.15) * length_ms * rng.integers(2), points(length_ms)))


def _staircase(rng: Generator) -> list[Part]:
    parts = [_line(rng, log_uniform(rng, 5, 40))]
    for _ in range(rng.integers(1, 5)):
        height = parts[-1].khz[-1]
        direction = -np.sign(height) if abs(height) > 22 else rng.choice([-1, 1])
        gap_ms = rng.uniform(0, 8) * (rng.random() < 0.3)
        parts.append(
            _line(rng, log_uniform(rng, 5, 40)).shifted(height + direction * rng.uniform(4, 26), gap_ms)
        )
    return parts


def _paused(rng: Generator) -> list[Part]:
    first = _line(rng, log_uniform(rng, 8, 40))
    return [
        first,
        _line(rng, log_uniform(rng, 8, 40)).shifted(first.khz[-1] + rng.normal(0, 1.5), rng.uniform(2, 14)),
    ]


def _broken_sweep(rng: Generator) -> list[Part]:
    """A steep sweep that is silent for a moment, and so seems to jump."""
    length_ms = rng.uniform(20, 45)
    khz = np.linspace(0, rng.choice([-1, 1]) * rng.uniform(20, 50), points(length_ms))
    start_ms, gap_ms = length_ms * rng.uniform(0.25, 0.45), rng.uniform(3, 9)
    return [Part(khz[: points(start_ms)]), Part(khz[points(start_ms + gap_ms) :], gap_ms)]


def _rippled_ramp(rng: Generator) -> list[Part]:
    """From no trill to a clear one, along the whole of a rat's slow rise or only its end, which may plunge."""
    length_ms = log_uniform(rng, 16, 90)
    period_ms = rng.uniform(7, 12) if rng.random() < 0.6 else log_uniform(rng, 5, 22)
    position, cycles = np.linspace(0, 1, count := points(length_ms)), length_ms / period_ms
    phase = np.cumsum(np.exp(0.2 * wander(rng, count, cycles))) / points(period_ms) + rng.random()
    onset = rng.uniform(0.2, 0.6) * (rng.random() < 0.25)
    depth = log_uniform(rng, 0.15, 7) * np.clip((position - onset) * 20 + (onset == 0), 0, 1)
    depth *= np.exp(0.4 * wander(rng, count, cycles) + rng.uniform(0, 1) * (position - 0.5))
    khz = rng.uniform(-2, 10) * (1 - (1 - position) ** rng.uniform(1, 3))
    khz += rng.uniform(0, 1) * wander(rng, count, length_ms / 25) + depth / 2 * np.sin(2 * np.pi * phase)
    fall = np.linspace(0, 1, points(rng.uniform(2, 6)) * (rng.random() < 0.5)) ** rng.uniform(1, 2)
    fade_db = np.r_[rng.uniform(0, 10) * (position - 1), -rng.uniform(3, 20) * fall]
    return [Part(np.r_[khz, khz[-1] - rng.uniform(3, 20) * fall], fade_db=fade_db)]
