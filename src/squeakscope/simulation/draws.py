"""Random numbers and random curves."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from squeakscope.core.arrays import Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def one_of[Option](
    rng: Generator, options: Sequence[Option], shares: Sequence[float] | None = None
) -> Option:
    return options[rng.choice(len(options), p=shares)]


def by_share[Option](rng: Generator, shares: Mapping[Option, float]) -> Option:
    return one_of(rng, list(shares), list(shares.values()))


def gain(db: float | Floats) -> Floats:
    """Decibels as a factor of amplitude."""
    return np.exp(db * (math.log(10) / 20))


def wander(rng: Generator, points: int, turns: float) -> Floats:
    """A smooth curve within ±1 that passes through about `turns` random values."""
    knots = rng.uniform(-1, 1, int(turns) + 3)
    position = np.linspace(0, turns, points) + rng.random()
    index = position.astype(int)
    between = position - index
    return knots[index] + (knots[index + 1] - knots[index]) * between * between * (3 - 2 * between)


def stretch(curve: Floats, points: int) -> Floats:
    """A curve resampled to so many float32 points."""
    return np.interp(np.linspace(0, len(curve) - 1, points), np.arange(len(curve)), curve).astype(np.float32)


def patch(rng: Generator, points: int, least: float = 0.2) -> Floats:
    """A soft-edged window of ones over a random stretch that covers at least the fraction `least`."""
    width = min(rng.uniform(least, 1.3), 1.0)
    start = rng.uniform(0, 1 - width)
    position = np.linspace(0, 1, points)
    softness = rng.uniform(0.01, 0.15)
    return np.clip(1 + np.minimum(position - start, start + width - position) / softness, 0, 1)


def white(rng: Generator, samples: int) -> Floats:
    return rng.standard_normal(samples, np.float32)
