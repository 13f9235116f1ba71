"""The unbroken pieces of line in a drawing."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from squeakscope.core.arrays import Ints
from squeakscope.dsp.drawing import TWO_VOICES, Drawing
from squeakscope.measurement.paths import Peaks, Points

_SECOND_VOICE_LOGIT, _SURE_OF_SECOND = -2.0, 0.15
# Lines this near may have changed places.
_MEETING_CELLS = 3.0


@dataclass(frozen=True)
class Pieces:
    """Pieces of the likeliest path and of the next best, end to end in that order."""

    points: Points
    first: Ints
    """Each piece's first point."""
    likeliest: int
    """The number of points on the likeliest path."""
    stretch_of_row: Ints
    """For each row of the drawing, the number of its stretch of calling."""

    @classmethod
    def of(cls, drawing: Drawing, peaks: Peaks, stretch_of_row: Ints) -> Self:
        """A path may pass from one voice to another where they meet, so it is cut there, as at any jump."""
        path = Points.on(peaks, peaks.best_path(drawing.frames))
        rest = replace(peaks, shares=peaks.shares * (np.abs(peaks.cells - path.cells[:, None]) > 1))
        second = Points.on(rest, rest.best_path(drawing.frames))
        second = second[drawing.outputs[:, TWO_VOICES] > _SECOND_VOICE_LOGIT].sure(drawing, _SURE_OF_SECOND)
        meets = np.zeros(len(drawing), bool)
        meets[second.rows] = np.abs(second.cells - path.cells[second.rows]) < _MEETING_CELLS
        path, places = path.sure(drawing), 2 * stretch_of_row + meets
        cuts = [
            points.starts_piece(drawing) | (np.diff(places[points.rows], prepend=0) != 0)
            for points in (path, second)
        ]
        return cls(
            Points.join([path, second]), np.flatnonzero(np.concatenate(cuts)), len(path), stretch_of_row
        )

    def __len__(self) -> int:
        return len(self.first)

    @property
    def counts(self) -> Ints:
        return np.diff(self.first, append=len(self.points))

    @property
    def last(self) -> Ints:
        return self.first + self.counts - 1

    @property
    def stretches(self) -> Ints:
        return self.stretch_of_row[self.points.rows[self.first]]
