"""From a decision for each frame to calls: find the runs, join the gaps, limit the durations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.spectrogram import Spectrogram

# Keeps a limit that is a whole number of frames from tipping either way by rounding.
_SLACK_FRAMES = 1e-6


@dataclass(frozen=True)
class Runs:
    """Stretches of frames, in order. Only `joined` needs them apart. Limits are in frames: pass `seconds / hop_s`."""

    first: Ints
    stop: Ints
    """One past the last frame."""

    @classmethod
    def where(cls, on: Bools) -> Self:
        """Each stretch of frames that are on."""
        edges = np.flatnonzero(np.append(on, False) != np.append(False, on))
        return cls(edges[::2], edges[1::2])

    @classmethod
    def hysteresis(cls, level: Floats, on: float, off: float) -> Self:
        """Each stretch at or above `off` that somewhere reaches `on`."""
        runs = cls.where(level >= min(on, off))
        return runs[runs.maximum(level) >= on]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return type(self)(self.first[rows], self.stop[rows])

    @property
    def frames(self) -> Ints:
        return self.stop - self.first

    @property
    def members(self) -> Ints:
        """Every frame of every run."""
        counts = self.frames
        return np.arange(counts.sum()) + (self.stop - counts.cumsum()).repeat(counts)

    def joined(self, min_gap_frames: float) -> Self:
        """With every gap shorter than this closed."""
        apart = np.flatnonzero(self.first[1:] - self.stop[:-1] >= min_gap_frames - _SLACK_FRAMES)
        first = np.concatenate([self.first[:1], self.first[apart + 1]])
        return type(self)(first, np.concatenate([self.stop[apart], self.stop[-1:]]))

    def lasting(self, min_frames: float, max_frames: float = np.inf) -> Self:
        """Those within the limits, both included. Longer runs are dropped, not split."""
        return self[(self.frames >= min_frames - _SLACK_FRAMES) & (self.frames <= max_frames + _SLACK_FRAMES)]

    def maximum(self, values: Floats) -> Floats:
        """The largest of each run's values, given one a frame."""
        return self._reduce(np.maximum, values)

    def minimum(self, values: Floats) -> Floats:
        return self._reduce(np.minimum, values)

    def total(self, values: Floats) -> Floats:
        return self._reduce(np.add, values)

    def times_s(self, spectrogram: Spectrogram) -> tuple[Floats, Floats]:
        """Starts and ends, taking each frame to last one hop about its centre."""
        origin_s = spectrogram.start_s - spectrogram.hop_s / 2
        return np.maximum(
            origin_s + self.first * spectrogram.hop_s, 0
        ), origin_s + self.stop * spectrogram.hop_s

    def _reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        edges = np.array([self.first, self.stop]).ravel("F")
        return operation.reduceat(np.concatenate([values, [0]]), edges)[::2]
