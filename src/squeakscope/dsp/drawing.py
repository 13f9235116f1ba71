"""What the squeaknet network is shown, and what it draws: the same in training, detection and measuring."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.network import onnx_session
from squeakscope.dsp.running_floor import Floor
from squeakscope.dsp.ultrasound import FIRST_BIN, FRAME_S, STOP_BIN

BINS = STOP_BIN - FIRST_BIN
CELL_BINS = 4
CELLS = BINS // CELL_BINS
CHANNELS = CELL_BINS + 4
HEARD, TWO_VOICES, HARSH, ALARM, SQUEAK = range(FRAME_OUTPUTS := 5)
"""What the network says of each frame: a call sounds; two do; its line has broken into noise; it is a rat's
alarm call; an audible squeak sounds."""

FRONT_END = {
    "frame_s": FRAME_S,
    "hop_s": FRAME_S / 2,
    "bins": [FIRST_BIN, STOP_BIN],
    "value": "log(1 + power / noise floor)",
}
LEVELS_A_UNIT = 14
"""Features are that value in bytes, in steps of 0.3 dB."""
Levels = NDArray[np.uint8]
STEP_FRAMES = 4
"""The network takes a multiple of this many frames."""
PAST_FRAMES, AHEAD_FRAMES = 96, 40
"""Nearly all that the network says of a frame comes from this many before and after it."""
_PIECE_FRAMES = 2560
# For each bin and partial, the lower of the two bins around it. Those outside the band point past its end.
_PARTIAL_BINS = np.floor(
    np.outer(np.arange(FIRST_BIN, STOP_BIN), [1 / 2, 2 / 3, 3 / 2, 2]) - FIRST_BIN - 0.01
)
_PARTIAL_BINS = (
    np.where((_PARTIAL_BINS >= 0) & (_PARTIAL_BINS < BINS), _PARTIAL_BINS, BINS).astype(np.uint8).ravel()
)


@dataclass(frozen=True)
class Drawing:
    """The network's answer for some frames, which need not be neighbours, in logits."""

    frames: Ints
    features: Levels
    """What it was shown."""
    outputs: Floats
    """Frames × FRAME_OUTPUTS."""
    cells: Floats
    """Frames × CELLS: a fundamental's share in each cell of 2 kHz. Its shares add up to 1."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.frames[rows], self.features[rows], self.outputs[rows], self.cells[rows])

    @classmethod
    def empty(cls) -> Self:
        outputs, cells = (np.empty((0, width), np.float32) for width in (FRAME_OUTPUTS, CELLS))
        return cls(np.empty(0, np.int64), np.empty((0, BINS), np.uint8), outputs, cells)

    @classmethod
    def join(cls, parts: Sequence[Drawing]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )


def features(power: Floats, floor: Floor, frames: Ints) -> Levels:
    """The chosen frames as the network sees them. Bins past the Nyquist frequency are 0."""
    values = np.zeros((len(frames), BINS), np.uint8)
    _fill_levels(power, floor.inverse, floor.rows, frames, values)
    return values


def with_partials(values: Levels) -> Levels:
    """Features as the network's input, rows × CELLS × CHANNELS.

    Each cell has its own bins, and what lies at 1/2, 2/3, 3/2 and 2 times the frequency of its strongest. That
    tells a harmonic from a fundamental and from another voice, which no small window on the spectrum can.
    """
    cells = np.empty((len(values), CELLS, CHANNELS), np.uint8)
    words, spare = cells.reshape(-1, CELLS * CHANNELS).view(np.uint32), np.zeros(BINS + 1, np.uint8)
    _fill_cells(values, values.view(np.uint32), _PARTIAL_BINS, spare, np.empty(CELLS, np.uint32), words)
    return cells


def draw(network: bytes, frames: Ints, values: Levels, first: int = 0) -> Drawing:
    """Of the frames whose features are the rows of `values` from `first` on. The rows before are context."""
    session = onnx_session(network)
    outputs, cells = (np.empty((len(frames), width), np.float32) for width in (FRAME_OUTPUTS, CELLS))
    # Pieces are small enough for the processor's cache.
    for start in range(first, len(values), _PIECE_FRAMES):
        before, count = min(start, PAST_FRAMES), min(_PIECE_FRAMES, len(values) - start)
        piece = values[start - before : start + count + AHEAD_FRAMES]
        if short := max(-len(piece) % STEP_FRAMES, 2 * STEP_FRAMES - len(piece)):
            piece = np.concatenate([piece, np.zeros((short, BINS), np.uint8)])
        drawn = session.run(None, {"features": with_partials(piece)[None]})
        for whole, part in zip((outputs, cells), drawn, strict=True):
            whole[start - first : start - first + count] = part[0, before : before + count]
    return Drawing(frames, values[first:], outputs, cells)


def probability(logits: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.maximum(logits, -30)))


@compiled
def _fill_levels(power: Floats, inverse_levels: Floats, rows: Ints, frames: Ints, values: Levels) -> None:
    """A float's bits are nearly its logarithm. One parabola brings that within a tenth of a level, and vectorises."""
    one, step = np.float32(1), np.float32(2**-23)
    for row in range(len(frames)):
        source, inverse, target = power[frames[row]], inverse_levels[rows[frames[row]]], values[row]
        for i in range(len(source)):
            bits = np.float32(one + source[i] * inverse[i]).view(np.int32)
            part = np.float32(np.int32(bits & 0x7FFFFF)) * step
            octaves = np.float32(bits) * step - np.float32(127) + np.float32(0.346) * part * (one - part)
            level = octaves * np.float32(LEVELS_A_UNIT * np.log(2)) + np.float32(0.5)
            target[i] = np.int32(min(level, np.float32(255)))


@compiled
def _fill_cells(
    values: Levels, own: Ints, partial_bins: Levels, pairs: Levels, strongest: Ints, cells: Ints
) -> None:
    """`own` is `values` with a cell's four bins in a word. `cells` gets that word, and one of its partials."""
    for row in range(len(values)):
        source, words, target = values[row], own[row], cells[row]
        for i in range(BINS - 1):
            pairs[i] = max(source[i], source[i + 1])
        for cell in range(CELLS):
            word = words[cell]
            a, b, c, d = word & 255, word >> 8 & 255, word >> 16 & 255, word >> 24
            strongest[cell] = 16 * cell + 4 * (2 + (d > c) if max(c, d) > max(a, b) else 0 + (b > a))
        for cell in range(CELLS):
            at, partials = strongest[cell], np.int64(0)
            for i in range(4):
                partials |= np.int64(pairs[partial_bins[np.uint32(at + i)]]) << 8 * i
            target[2 * cell], target[2 * cell + 1] = words[cell], partials
