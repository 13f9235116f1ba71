"""The winner-take-all layer, which turns evidence into Go and No-go responses."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats

LAPSE_RATE = 0.1
# Equal shares of weight may differ by this much in rounding.
_TIE = 1e-9


def go_probability(evidence: Floats, lapse_rate: float = LAPSE_RATE) -> Floats:
    """From the Go type's strength less the No-go type's. A tie, as when nothing is detected, is a guess."""
    return np.select([evidence > _TIE, evidence < -_TIE], [1 - lapse_rate, lapse_rate], 0.5)


def decide(probability: Floats, rng: np.random.Generator) -> Bools:
    """One independent trial for each probability: True for Go."""
    return rng.random(np.shape(probability)) < probability
