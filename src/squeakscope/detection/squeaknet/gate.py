"""A cheap first look that passes over stretches in which no call can be, so that the network sees few frames."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.drawing import STEP_FRAMES
from squeakscope.dsp.running_floor import Floor

MARGIN_STEPS = 4
"""Kept around any track: context for the network, and room for a call's faint ends."""
# Bins at 17 and 36 kHz. Footfalls are loud between them, so only a clear or lasting track counts there.
_FIRST_BIN, _QUIET_BIN = 18, 56


class Gate:
    """Follows tracks at two widths: 1 kHz cells for whistles, 4 kHz cells for fast sweeps and smeared calls."""

    def __init__(self, bins: int) -> None:
        # Each row of cells is mirrored for 8 at either end, and scores have 2 spare, so that loops need no edge cases.
        self._cells = tuple(np.ones(bins // width + 16, np.float32) for width in (2, 8))
        self._scores = tuple(np.zeros((2, bins // width + 4), np.float32) for width in (2, 8))
        narrow, wide = np.full(bins // 2, 3.3, np.float32), np.full(bins // 8, 1.6, np.float32)
        narrow[: _QUIET_BIN // 2], wide[: _QUIET_BIN // 8] = 7, 6
        narrow[: _FIRST_BIN // 2] = wide[: _FIRST_BIN // 8 + 1] = 0
        self._limits = (narrow, wide)
        self._steps = 0

    def find_tracks(self, power: Floats, floor: Floor) -> Bools:
        """For each next step of STEP_FRAMES, whether a track stands above both the floor and its neighbours."""
        has_track = np.zeros(-(-len(power) // STEP_FRAMES), bool)
        total = np.empty(power.shape[1], np.float32)
        state: tuple[Floats, ...] = (*self._cells, *self._scores, *self._limits)
        _follow_tracks(power, floor.inverse, floor.rows, self._steps, has_track, total, *state)
        self._steps += len(has_track)
        return has_track


def near(has_track: Bools) -> Bools:
    """The frames within the margin of a step that has a track."""
    counts = np.convolve(np.append(has_track, False), np.ones(2 * MARGIN_STEPS + 1, np.float32))
    return np.repeat(counts[MARGIN_STEPS : MARGIN_STEPS + len(has_track)] > 0, STEP_FRAMES)


@compiled
def _follow_tracks(
    power: Floats,
    inverse_levels: Floats,
    rows: Ints,
    steps_before: int,
    has_track: Bools,
    total: Floats,
    narrow: Floats,
    wide: Floats,
    narrow_scores: Floats,
    wide_scores: Floats,
    narrow_limit: Floats,
    wide_limit: Floats,
) -> None:
    frames, bins = power.shape
    for step in range(len(has_track)):
        first = step * STEP_FRAMES
        inverse_floor = inverse_levels[rows[first]]
        a, b = power[first], power[min(first + 1, frames - 1)]
        c, d = power[min(first + 2, frames - 1)], power[min(first + 3, frames - 1)]
        for i in range(bins):
            total[i] = (a[i] + b[i] + c[i] + d[i]) * inverse_floor[i]
        for i in range(bins // 2):
            narrow[8 + i] = (total[2 * i] + total[2 * i + 1]) * np.float32(1 / 8)
        for i in range(bins // 8):
            wide[8 + i] = (
                narrow[8 + 4 * i] + narrow[9 + 4 * i] + narrow[10 + 4 * i] + narrow[11 + 4 * i]
            ) / 4
        for i in range(8):
            narrow[7 - i], narrow[-8 + i] = narrow[8 + i], narrow[-9 - i]
            wide[7 - i], wide[-8 + i] = wide[8 + i], wide[-9 - i]
        now = (steps_before + step) % 2
        before = 1 - now
        found = _advance(narrow, narrow_scores[before], narrow_scores[now], narrow_limit, np.float32(2.0))
        found += _advance(wide, wide_scores[before], wide_scores[now], wide_limit, np.float32(1.5))
        has_track[step] = found > 0


@compiled
def _advance(cells: Floats, before: Floats, now: Floats, limit: Floats, drift: np.float32) -> int:
    """One step of a cumulative-sum test along the best track into each cell. Counts the cells that pass.

    A cell whose limit is 0 is not searched.
    """
    one, zero = np.float32(1), np.float32(0)
    passed = np.int32(0)
    for i in range(len(limit)):
        below = cells[i + 2] + cells[i + 3] + cells[i + 4] + cells[i + 5]
        above = cells[i + 11] + cells[i + 12] + cells[i + 13] + cells[i + 14]
        # A burst of noise is more uneven than the floor, so its excess counts double.
        around = max((below + above) * np.float32(2 / 8) - np.float32(1.25), one)
        best = max(max(max(before[i], before[i + 1]), max(before[i + 2], before[i + 3])), before[i + 4])
        score = best + cells[i + 8] / around - drift
        passed = np.int32(passed + ((score > limit[i]) & (limit[i] > zero)))
        now[i + 2] = min(max(score, zero), limit[i], np.float32(6))
    return int(passed)
