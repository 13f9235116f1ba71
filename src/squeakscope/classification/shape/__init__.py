"""One description of a call's shape, with its uncertainty. Every scheme is a table over it.

A quantity is not given as one number, but as the chance that it exceeds each of a row of limits. So a faint call
can have either no step or a large one, which a mean and a spread could not say.
"""

import math
from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats

_HZ = tuple(1000 * khz for khz in (0.7, 1, 1.5, 2.2, 3, 4, 5, 6.25, 8, 10, 12.5, 17, 25, 40))
_RIPPLES = tuple(1000 * khz for khz in (0.35, 0.5, 0.7, 1, 1.25, 1.5, 2.2, 3, 4, 5, 7, 10, 15, 25))
_SECONDS = tuple(ms / 1000 for ms in (2, 3, 4, 5, 6.5, 8, 10, 12, 15, 20, 30, 50, 100, 200))
_SLOPES = tuple(40 * hz for hz in _HZ)
_SHARES = (0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9)


class Quantity(NamedTuple):
    limits: tuple[float, ...]
    family: int
    """Quantities of one family are high or low together; the families are taken to be independent."""


TRACED = {
    "length_s": Quantity(_SECONDS, 0),
    # The three largest steps between elements, and the lesser of a step down and a later step up.
    "step_hz": Quantity(_HZ, 1),
    "second_step_hz": Quantity(_HZ, 1),
    "third_step_hz": Quantity(_HZ, 1),
    "split_hz": Quantity(_HZ, 1),
    # 1 if the largest step is upwards, else 0.
    "steps_up": Quantity(_SHARES, 2),
    # The longest silence between elements.
    "pause_s": Quantity(_SECONDS, 3),
    # The largest swings. Of a rise and fall (arch), a fall and rise (dip), or three swings (zigzag), the least.
    "rise_hz": Quantity(_HZ, 4),
    "fall_hz": Quantity(_HZ, 4),
    "arch_hz": Quantity(_HZ, 4),
    "dip_hz": Quantity(_HZ, 4),
    "zigzag_hz": Quantity(_HZ, 4),
    # The largest arch or dip once the steps are taken out.
    "bend_hz": Quantity(_HZ, 4),
    # The range without the hooks at either end.
    "body_hz": Quantity(_HZ, 4),
    # From start to end, whichever way; and 1 if that is upwards.
    "net_hz": Quantity(_HZ, 5),
    "slope_hz_per_s": Quantity(_SLOPES, 5),
    "ends_higher": Quantity(_SHARES, 6),
    # The least of five fast swings in a row, and the longest stretch before or after such swings.
    "trill_hz": Quantity(_RIPPLES, 7),
    "beside_trill_s": Quantity(_SECONDS, 8),
}
"""What is estimated from the contour."""
MEASURED = {
    "harsh_fraction": Quantity(_SHARES, 9),
    "harmonic_fraction": Quantity(_SHARES, 10),
    "overlaps": Quantity(_SHARES, 11),
}
"""What is taken from the columns of those names."""
QUANTITIES = TRACED | MEASURED
LIMITS = np.array([quantity.limits for quantity in TRACED.values()])

# A value that was measured directly is trusted to about this share of itself.
_SPREAD = 0.1
# The readings of a call lie on a lattice, which covers the families' joint chances evenly and is never random.
_READINGS = 251
_CHANCES = (
    np.outer([pow(71, family, _READINGS) for family in range(12)], np.arange(_READINGS)) % _READINGS + 0.5
) / _READINGS
_ODDS = np.log(_CHANCES / (1 - _CHANCES)).astype(np.float32)


@dataclass(frozen=True)
class Shapes:
    """The shapes of several calls."""

    log_odds: Mapping[str, Floats]
    """For each quantity, calls × limits: the log odds that it exceeds the limit."""

    @classmethod
    def around(cls, values: Mapping[str, Floats]) -> Self:
        """From one value a call for each quantity. NaN counts as 0."""
        return cls(
            {
                name: np.log(np.fmax(np.asarray(column, np.float64), 1e-9)[:, None] / QUANTITIES[name].limits)
                / _SPREAD
                for name, column in values.items()
            }
        )

    def __or__(self, other: Self) -> Self:
        return type(self)({**self.log_odds, **other.log_odds})

    def over(self, name: str, limit: float = 0.5) -> Bools:
        """Calls × equally likely readings of each call: whether the quantity exceeds the limit in that reading."""
        limits, family = QUANTITIES[name]
        upper = min(max(bisect(limits, limit), 1), len(limits) - 1)
        share = math.log(limit / limits[upper - 1]) / math.log(limits[upper] / limits[upper - 1])
        log_odds = self.log_odds[name]
        between = (1 - share) * log_odds[:, upper - 1] + share * log_odds[:, upper]
        return between.astype(np.float32)[:, None] > _ODDS[family]

    def under(self, name: str, limit: float = 0.5) -> Bools:
        return ~self.over(name, limit)
