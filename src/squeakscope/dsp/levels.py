"""The picture that the box detector and the noise filter look at: level above the noise, at a fixed scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import FIRST_BIN, block_floor, ultrasound_power

DESCRIPTION = "ln(1 + power / noise floor), from 16 to 128 kHz, in pixels of 500 Hz by 1 ms"
ROWS = 224
"""With 500 Hz bins: from 16 to 128 kHz."""
_FIRST_ROW_BIN = 32
# The mean of ln(1 + power / floor) in Gaussian noise.
_NOISE_LEVEL = 0.596


@dataclass(frozen=True)
class LevelImage:
    """Rows are frequencies, the lowest first, and columns are frames. Noise averages 0, as padding does.

    Boxes in pixels are rows of (left, bottom, right, top), where pixel i lies between i and i + 1.
    """

    pixels: Floats
    origin: Floats
    """Seconds and hertz at the edges of the first pixel."""
    step: Floats
    """Seconds and hertz a pixel."""

    @classmethod
    def of(cls, power: Spectrogram, floor: Floats) -> Self:
        """From `ultrasound_power` and its noise floor. It depends on neither gain nor sample rate."""
        skipped = _FIRST_ROW_BIN - FIRST_BIN
        ratio = power.values[:, skipped:] / floor[skipped:]
        pixels = np.zeros((ROWS, len(ratio)), np.float32)
        pixels[: ratio.shape[1]] = (np.log1p(ratio) - _NOISE_LEVEL).T
        step = np.array([power.hop_s, power.bin_hz])
        return cls(pixels, np.array([power.start_s, power.low_hz + skipped * power.bin_hz]) - step / 2, step)

    def to_pixels(self, start_s: Floats, end_s: Floats, low_hz: Floats, high_hz: Floats) -> Floats:
        corners = np.column_stack([start_s, low_hz, end_s, high_hz])
        return (corners - np.tile(self.origin, 2)) / np.tile(self.step, 2)

    def from_pixels(self, boxes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Start and end in seconds, and low and high in hertz."""
        start_s, low_hz, end_s, high_hz = (boxes * np.tile(self.step, 2) + np.tile(self.origin, 2)).T
        return start_s, end_s, low_hz, high_hz

    def crop(self, left: int, bottom: int, width: int, height: int) -> Floats:
        """A copy of part of the picture, padded with zeros where it lies outside."""
        part = np.zeros((height, width), np.float32)
        inside = self.pixels[max(bottom, 0) : max(bottom + height, 0), max(left, 0) : max(left + width, 0)]
        row, column = max(-bottom, 0), max(-left, 0)
        part[row : row + inside.shape[0], column : column + inside.shape[1]] = inside
        return part


def block_levels(block: Block) -> LevelImage:
    """The picture of a block, not denoised. Ask for it through `block.shared`."""
    return LevelImage.of(block.shared(ultrasound_power), block.shared(block_floor))
