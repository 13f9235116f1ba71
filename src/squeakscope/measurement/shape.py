"""The shape of a contour: its jumps, its turns and its smoothed course."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.dsp.compiled import compiled

JUMP_HZ, SWING_HZ = 10_000.0, 5000.0
"""The least jump, and the least rise or fall, in the definitions of Abbasi et al. 2022."""
_SLOPE_POINTS = 3


@compiled
def find_jumps(time_s: Floats, hz: Floats, jump_hz: float) -> Bools:
    """True at each point that is reached by a jump.

    A step is no jump if the sweep on either side of it, carried on, would cover most of it.
    """
    jumps = np.zeros(len(hz), np.bool_)
    for i in range(1, len(hz)):
        step, gap_s = hz[i] - hz[i - 1], time_s[i] - time_s[i - 1]
        if abs(step) < jump_hz:
            continue
        explained = 0.0
        for near, away in ((i - 1, -1), (i, 1)):
            far = near
            while abs(far - near) < _SLOPE_POINTS and 0 <= far + away < len(hz):
                if abs(hz[far + away] - hz[far]) >= jump_hz:
                    break
                far += away
            if far != near:
                slope = (hz[far] - hz[near]) / (time_s[far] - time_s[near])
                explained = max(explained, slope * gap_s / step)
        jumps[i] = explained < 0.5
    return jumps


@compiled
def smooth_between(hz: Floats, breaks: Bools, reach: int) -> Floats:
    """A running median of up to `reach` points on each side, which never looks across a break."""
    smooth = hz.copy()
    for i in range(len(hz)):
        side = 0
        while (
            side < reach and side < i < len(hz) - side - 1 and not (breaks[i - side] or breaks[i + side + 1])
        ):
            side += 1
        for candidate in range(i - side, i + side + 1):
            below = above = 0
            for other in range(i - side, i + side + 1):
                below += hz[other] < hz[candidate]
                above += hz[other] > hz[candidate]
            if below <= side and above <= side:
                smooth[i] = hz[candidate]
                break
    return smooth


@compiled
def find_extremes(hz: Floats, swing_hz: float) -> Ints:
    """The points, alternately low and high, between which a contour swings by more than `swing_hz`.

    There are none for a flat contour, two for a plain sweep, and one more for each turn.
    """
    extremes = np.empty(len(hz) + 1, np.int64)
    count = direction = low = high = 0
    for i in range(len(hz)):
        low = i if hz[i] < hz[low] else low
        high = i if hz[i] > hz[high] else high
        if direction <= 0 and hz[i] - hz[low] > swing_hz:
            extremes[count], direction, high = low, 1, i
            count += 1
        elif direction >= 0 and hz[high] - hz[i] > swing_hz:
            extremes[count], direction, low = high, -1, i
            count += 1
    extremes[count] = high if direction > 0 else low
    return extremes[: count + (direction != 0)]
