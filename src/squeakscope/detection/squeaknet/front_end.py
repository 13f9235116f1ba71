"""The network's input, the same in training and in use."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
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
    values = np.zeros((length or before + len(frames), BINS), np.float32)
    np.multiply(power[frames], 1 / floor, out=values[before : before + len(frames), : power.shape[1]])
    values += 1
    return np.log(values, out=values)
