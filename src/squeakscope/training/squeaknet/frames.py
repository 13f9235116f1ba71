"""Marked audio as the frames that the network would be shown, with its targets."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Contour
from squeakscope.detection.squeaknet import EDGE_FRAMES
from squeakscope.detection.squeaknet.front_end import features
from squeakscope.detection.squeaknet.gate import open_frames
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power

LEVELS_A_UNIT = 14
"""Features are stored as bytes, in steps of 0.3 dB."""


@dataclass(frozen=True)
class Marked:
    """A block and all the calls in it."""

    block: Block
    start_s: Floats
    end_s: Floats
    contours: Sequence[Contour]


@dataclass(frozen=True)
class Frames:
    features: NDArray[np.uint8]
    heard: Floats
    """The part of each frame that lies in a call."""
    fundamental_bin: Floats
    """NaN where there is none."""
    weight: Floats

    def __len__(self) -> int:
        return len(self.heard)

    @classmethod
    def join(cls, parts: Sequence["Frames"]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )

    @classmethod
    def of(cls, marked: Marked) -> Self:
        """The frames that pass the gate, as in detection, and the rest of any call that partly does."""
        power, floor = marked.block.shared(ultrasound_power), marked.block.shared(block_floor)
        count = len(power.values)
        shown = open_frames(power.values, floor)
        heard, weight = np.zeros(count, np.float32), np.ones(count, np.float32)
        edges = (np.array([marked.start_s, marked.end_s]).T - power.start_s) / power.hop_s
        index = np.arange(count)
        for start, end in edges:
            covered = np.clip(np.minimum(index + 0.5, end) - np.maximum(index - 0.5, start), 0, 1)
            heard = np.maximum(heard, covered, dtype=np.float32)
            if shown[covered > 0].any():
                shown |= covered > 0
            # Every call should count alike, whatever its length, and its edges most.
            weight[covered > 0] = np.clip(60 / max(end - start, 1), 0.3, 1)
            weight[(np.abs(index - start) < 5) | (np.abs(index - end) < 5)] = 2
        fundamental_bin = np.full(count, np.nan, np.float32)
        for contour in marked.contours:
            frame = np.round((contour.time_s - power.start_s) / power.hop_s).astype(int)
            inside = (frame >= 0) & (frame < count)
            fundamental_bin[frame[inside]] = (contour.frequency_hz[inside] - power.low_hz) / power.bin_hz
        frames = np.flatnonzero(shown)
        edge = EDGE_FRAMES if len(frames) else 0
        values = features(power.values, floor, frames, edge, len(frames) + 2 * edge)
        return cls(
            np.minimum(values * LEVELS_A_UNIT + 0.5, 255).astype(np.uint8),
            np.pad(heard[frames], edge),
            np.pad(fundamental_bin[frames], edge, constant_values=np.nan),
            np.pad(weight[frames], edge, constant_values=1),
        )
