"""A cheap first look that passes over stretches in which no call can be, so that the network sees few frames."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats
from squeakscope.dsp.compiled import compiled

STEP_FRAMES = 4
# Kept around anything that stirs the gate: context for the network, and room for a call's faint ends.
_MARGIN_STEPS = 5
# Bins at 17 and 36 kHz. Footfalls are loud between them, so only a clear or lasting track counts there.
_FIRST_BIN, _QUIET_BIN = 18, 56


def open_frames(power: Floats, floor: Floats) -> Bools:
    """The frames near any track that stands above both the noise floor and its neighbours in frequency."""
    if not len(power):
        return np.zeros(0, bool)
    stirred = _stirred_steps(power, 1 / floor)
    near = np.convolve(stirred, np.ones(2 * _MARGIN_STEPS + 1, np.float32))[_MARGIN_STEPS:] > 0
    return np.repeat(near, STEP_FRAMES)[: len(power)]


@compiled
def _stirred_steps(power: Floats, inverse_floor: Floats) -> Floats:
    """Follow tracks at two widths: 1 kHz cells for whistles, 4 kHz cells for fast sweeps and smeared calls."""
    frames, bins = power.shape
    steps = (frames + STEP_FRAMES - 1) // STEP_FRAMES
    stirred = np.zeros(steps, np.float32)
    total = np.empty(bins, np.float32)
    # Each row of cells is mirrored for 8 at either end, and scores have 2 spare, so that loops need no edge cases.
    narrow, wide = np.ones(bins // 2 + 16, np.float32), np.ones(bins // 8 + 16, np.float32)
    narrow_scores, wide_scores = (
        np.zeros((2, bins // 2 + 4), np.float32),
        np.zeros((2, bins // 8 + 4), np.float32),
    )
    narrow_alarm, wide_alarm = np.full(bins // 2, 3.3, np.float32), np.full(bins // 8, 1.6, np.float32)
    narrow_alarm[: _QUIET_BIN // 2], wide_alarm[: _QUIET_BIN // 8] = 7, 6
    narrow_alarm[: _FIRST_BIN // 2] = wide_alarm[: _FIRST_BIN // 8 + 1] = 0
    for step in range(steps):
        first = step * STEP_FRAMES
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
        now, before = step % 2, 1 - step % 2
        found = _advance(narrow, narrow_scores[before], narrow_scores[now], narrow_alarm, np.float32(2.0))
        found += _advance(wide, wide_scores[before], wide_scores[now], wide_alarm, np.float32(1.5))
        stirred[step] = found > 0
    return stirred


@compiled
def _advance(cells: Floats, before: Floats, now: Floats, alarm: Floats, drift: np.float32) -> int:
    """One step of a cumulative-sum test along the best track into each cell. Counts the cells that pass.

    A cell whose alarm level is 0 is not searched.
    """
    one, zero = np.float32(1), np.float32(0)
    passed = np.int32(0)
    for i in range(len(alarm)):
        below = cells[i + 2] + cells[i + 3] + cells[i + 4] + cells[i + 5]
        above = cells[i + 11] + cells[i + 12] + cells[i + 13] + cells[i + 14]
        # A burst of noise is more uneven than the floor, so its excess counts double.
        around = max((below + above) * np.float32(2 / 8) - np.float32(1.25), one)
        best = max(max(max(before[i], before[i + 1]), max(before[i + 2], before[i + 3])), before[i + 4])
        score = best + cells[i + 8] / around - drift
        passed = np.int32(passed + ((score > alarm[i]) & (alarm[i] > zero)))
        now[i + 2] = min(max(score, zero), alarm[i], np.float32(6))
    return int(passed)
