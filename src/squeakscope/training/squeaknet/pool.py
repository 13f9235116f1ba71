"""The frames that training crops its batches from, kept on the device that trains."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.runs import Runs
from squeakscope.dsp.drawing import ALARM, CELL_BINS, CELLS, LEVELS_A_UNIT, TWO_VOICES, Levels, with_partials
from squeakscope.training.squeaknet.frames import Frames, Marked, gather

CROP_FRAMES = 320
# Two voices at once and the ends of alarm calls are rare and hard. These shares of crops may be laid over such ends.
_RARE = {TWO_VOICES: 1 / 4, ALARM: 1 / 12}
_ENDS = 256


class Shard(NamedTuple):
    """A set number of frames, ready for the pool."""

    columns: tuple[Levels, Floats, Floats, Floats]
    """The network's input, its targets, their weights, and the cell of each voice's fundamental."""
    ends: Ints
    """For each rare output, _ENDS frames at which it ends; or any frames, if it never does."""

    @classmethod
    def of(cls, source: Iterator[Marked], length: int, rng: Generator) -> Self:
        frames = gather(source, length)
        frames = frames[np.arange(length) % len(frames)] if len(frames) else Frames.blank(length)
        places = ((frames.fundamental_bins + 0.5) / CELL_BINS - 0.5).clip(0, CELLS - 1)
        stops = (Runs.where(frames.targets[:, output] > 0.5).stop for output in _RARE)
        return cls(
            (with_partials(frames.features), frames.targets, frames.weights, np.nan_to_num(places, nan=-1)),
            np.array([rng.choice(stop if len(stop) else length, _ENDS) for stop in stops]),
        )


class Pool:
    """The latest shards. A new one takes the place of the oldest."""

    def __init__(self, places: int, length: int, device: torch.device) -> None:
        self._length, self._device = length, device
        self._columns: list[Tensor] = []
        self._ends, self._is_held = np.zeros((places, len(_RARE), _ENDS), np.int64), np.zeros(places, bool)

    def add(self, number: int, shard: Shard) -> None:
        place, columns = number % len(self._ends), [torch.from_numpy(column) for column in shard.columns]
        self._columns = self._columns or [
            column.new_empty((len(self._ends), *column.shape), device=self._device) for column in columns
        ]
        for whole, column in zip(self._columns, columns, strict=True):
            whole[place] = column
        self._ends[place], self._is_held[place] = shard.ends, True

    def choose_crops(self, rng: Generator, steps: int, batch: int, favour_rare: bool) -> Tensor:
        """Steps × batch × 2: each crop's shard and its first frame."""
        size = (steps, batch)
        places, firsts = (
            rng.choice(np.flatnonzero(self._is_held), size),
            rng.integers(self._length, size=size),
        )
        if favour_rare:
            kinds = np.cumsum(list(_RARE.values())).searchsorted((np.arange(batch) + 0.5) / batch)
            ends = self._ends[places, kinds % len(_RARE), rng.integers(_ENDS, size=size)]
            before = rng.integers(CROP_FRAMES // 5, CROP_FRAMES * 4 // 5, size)
            firsts = np.where(kinds < len(_RARE), ends - before, firsts)
        return torch.from_numpy(np.stack([places, firsts], axis=-1)).to(self._device)

    def batch(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The input, the targets for frames and for the map, and their weights."""
        rows = (crops[:, 1:] + torch.arange(CROP_FRAMES, device=self._device)) % self._length
        levels, targets, weights, places = (column[crops[:, :1], rows] for column in self._columns)
        shares = (1 - (places[..., None] - torch.arange(CELLS, device=self._device)).abs()).relu_()
        return levels / LEVELS_A_UNIT, targets, shares.sum(-2).clamp_(max=1), weights
