"""Calls on their way through the pipeline, before they become a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from squeakscope.core.arrays import Columns, Ints
from squeakscope.core.contour import Contour


@dataclass(frozen=True)
class Found:
    """Columns of the calls table and a contour for each row. Without calls it has no columns."""

    columns: Columns = field(default_factory=dict)
    contours: Sequence[Contour] = ()

    def __len__(self) -> int:
        return len(self.contours)

    def take(self, rows: Ints) -> Self:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return type(self)(columns, [self.contours[row] for row in rows])

    @classmethod
    def join(cls, parts: Sequence[Found]) -> Self:
        parts = [part for part in parts if len(part)]
        names = parts[0].columns if parts else ()
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in names}
        return cls(columns, [contour for part in parts for contour in part.contours])
