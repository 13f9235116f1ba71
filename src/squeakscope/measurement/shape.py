"""The shape of a contour: its jumps and its turns."""

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.dsp.compiled import compiled

JUMP_HZ = 10_000.0


@compiled
def count_jumps(frequency_hz: Floats, jump_hz: float) -> int:
    jumps = 0
    for i in range(1, len(frequency_hz)):
        jumps += abs(frequency_hz[i] - frequency_hz[i - 1]) >= jump_hz
    return jumps


@compiled
def count_turns(frequency_hz: Floats, swing_hz: float) -> tuple[int, int]:
    """The number of reversals between swings of more than `swing_hz`, and the first swing's sign."""
    low = high = frequency_hz[0]
    turns = direction = first = 0
    for hz in frequency_hz:
        low, high = min(low, hz), max(high, hz)
        now = 1 if hz - low > swing_hz else -1 if high - hz > swing_hz else direction
        if now != direction:
            turns += direction != 0
            first = first or now
            direction = now
        if direction > 0 and hz >= high:
            low = hz
        if direction < 0 and hz <= low:
            high = hz
    return turns, int(np.sign(first))
