"""The network's input, the same in training and in use."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import FIRST_BIN, FRAME_S, STOP_BIN

BINS = STOP_BIN - FIRST_BIN
CELL_FRAMES, CELL_BINS = 4, 8
"""The network says where the fundamental is in cells of this size."""

FRONT_END = {
    "frame_s": FRAME_S,
    "hop_s": FRAME_S / 2,
    "bins": [FIRST_BIN, STOP_BIN],
    "value": "log(1 + power / noise floor)",
}


def features(
    power: Floats, floor: Floats, frames: Ints, before: int = 0, length: int | None = None
) -> Floats:
    """The chosen frames as `length` × BINS, from row `before` on. Other rows, and bins past Nyquist, are 0."""
    values = np.ones((length or before + len(frames), BINS), np.float32)
    _add_ratios(power, 1 / floor, frames, values[before:])
    return np.log(values, out=values)


@compiled
def _add_ratios(power: Floats, inverse_floor: Floats, frames: Ints, values: Floats) -> None:
    for row in range(len(frames)):
        source, target = power[frames[row]], values[row]
        for i in range(len(source)):
            target[i] += source[i] * inverse_floor[i]
