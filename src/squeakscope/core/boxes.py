"""What a detector returns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from squeakscope.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Boxes:
    """Boxes in seconds from the start of the recording and in hertz. NaN marks what a detector lacks."""

    start_s: Floats
    end_s: Floats
    low_hz: Floats
    high_hz: Floats
    score: Floats
    label: NDArray[np.object_]
    """The type, from a detector that gives one; otherwise None."""
    track: NDArray[np.object_]
    """The `Track`, from a detector that draws one; otherwise None."""

    @classmethod
    def of(
        cls,
        start_s: ArrayLike,
        end_s: ArrayLike,
        low_hz: ArrayLike = np.nan,
        high_hz: ArrayLike = np.nan,
        score: ArrayLike = np.nan,
        label: Any = None,
        track: Any = None,
    ) -> Self:
        """Boxes from sequences; a single value stands for every box."""
        count = np.size(start_s)
        start, end, low, high, confidence = (
            np.full(count, column, np.float64) for column in (start_s, end_s, low_hz, high_hz, score)
        )
        return cls(
            start, end, low, high, confidence, np.full(count, label, object), np.full(count, track, object)
        )

    @classmethod
    def join(cls, parts: Sequence[Boxes]) -> Self:
        """One or more sets of boxes as one, in order of their starts."""
        joined = cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )
        return joined[np.argsort(joined.start_s, kind="stable")]

    @property
    def duration_s(self) -> Floats:
        return self.end_s - self.start_s

    def overlaps_in_time(self, others: Boxes) -> Bools:
        """For each box, whether any of a few others shares some of its time."""
        return np.logical_or.reduce(
            (self.start_s[:, None] < others.end_s) & (self.end_s[:, None] > others.start_s), axis=1
        )

    def __len__(self) -> int:
        return len(self.start_s)

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))
