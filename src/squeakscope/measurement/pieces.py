"""The unbroken pieces of line in a drawing, and the evidence on whether two of them belong to one call."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.runs import Runs
from squeakscope.dsp.drawing import ALARM, CELL_BINS, CELLS, HARSH, HEARD, TWO_VOICES, Drawing, probability
from squeakscope.measurement.paths import CELLS_BELOW, Peaks, Points

HIDDEN_FRAMES = 300
"""An alarm call may vanish under a noise or another voice for this long."""

_REACH_FRAMES = 50
_SECOND_VOICE_LOGIT, _SURE_OF_SECOND = -2.0, 0.15
# Lines this near may have changed places.
_MEETING_CELLS = 3.0
# The pitch of 36 kHz, below which alarm calls lie.
_ALARM_CELL = 13.5
_END_POINTS = 4
_AROUND_ROWS = np.array([-60, -28, -6, 0, 6, 28, 60])

# The columns of `Pieces._described` that two pieces are compared in.
_IS_ALARM, _LEVEL, _PITCH = range(3)
_START_LEVEL, _END_LEVEL, _START_SLOPE, _END_SLOPE = range(8, 12)


@dataclass(frozen=True)
class Pairs:
    """Pieces that lie near each other in one stretch of calling."""

    earlier: Ints
    later: Ints
    """By their starts."""
    gap_frames: Ints
    """Negative where they sound at once."""
    breath_frames: Floats
    """Between two pieces of alarm call, the frames in which none sounds. NaN for any other pair."""
    has_alarm: Bools
    evidence: Floats


@dataclass(frozen=True)
class Pieces:
    """Pieces of the likeliest path and of the next best, end to end in that order."""

    points: Points
    first: Ints
    """Each piece's first point."""
    likeliest: int
    """The number of points on the likeliest path."""

    @classmethod
    def of(cls, drawing: Drawing, peaks: Peaks) -> Self:
        """A path may pass from one voice to another where they meet, so it is cut there, as at any jump."""
        path = Points.on(peaks, peaks.best_path(drawing.frames))
        rest = Peaks(peaks.cells, peaks.shares * (np.abs(peaks.cells - path.cells[:, None]) > 1))
        second = Points.on(rest, rest.best_path(drawing.frames))
        second = second[drawing.outputs[:, TWO_VOICES] > _SECOND_VOICE_LOGIT].sure(drawing, _SURE_OF_SECOND)
        meets = np.zeros(len(drawing), bool)
        meets[second.rows] = np.abs(second.cells - path.cells[second.rows]) < _MEETING_CELLS
        path = path.sure(drawing)
        cuts = [
            points.starts_piece(drawing) | np.diff(meets[points.rows], prepend=False)
            for points in (path, second)
        ]
        return cls(Points.join([path, second]), np.flatnonzero(np.concatenate(cuts)), len(path))

    def __len__(self) -> int:
        return len(self.first)

    @property
    def counts(self) -> Ints:
        return np.diff(self.first, append=len(self.points))

    @property
    def last(self) -> Ints:
        return self.first + self.counts - 1

    def pairs(self, drawing: Drawing, stretch_of_row: Ints) -> Pairs:
        points, first, last = self.points, self.first, self.last
        frames, own = drawing.frames[points.rows], self._described(drawing, stretch_of_row)
        order, may_be_alarm = frames[first].argsort(kind="stable"), own[:, _IS_ALARM] > 0.3
        reach = frames[last] + np.where(may_be_alarm, HIDDEN_FRAMES, _REACH_FRAMES)
        followers = Runs(
            np.arange(1, len(self) + 1), frames[first[order]].searchsorted(reach[order], "right")
        )
        a, b = order.repeat(followers.frames), order[followers.members]
        gap = frames[first[b]] - frames[last[a]] - 1
        is_near = (gap < _REACH_FRAMES) | may_be_alarm[b]
        is_near &= stretch_of_row[points.rows[first[a]]] == stretch_of_row[points.rows[first[b]]]
        a, b, gap = a[is_near], b[is_near], gap[is_near]

        step = points.cells[first[b]] - points.cells[last[a]]
        ahead = np.clip(gap + 1, -6, 6)
        # A piece has one continuation at most, so it matters whether another would suit it better.
        awkwardness = np.abs(gap) / 3 + np.minimum(np.abs(step), 6)
        least = np.full((2, len(self)), 20.0)
        np.minimum.at(least[0], a, awkwardness)
        np.minimum.at(least[1], b, awkwardness)
        ends = np.minimum(points.rows[last[a]], points.rows[last[b]]) + 1, points.rows[first[b]]
        unlike = [
            gap,
            frames[first[b]] - frames[first[a]],
            frames[last[b]] - frames[last[a]],
            2 * step,
            2 * np.abs(step),
            2 * np.abs(step - ahead * own[a, _END_SLOPE]),
            2 * np.abs(step - ahead * own[b, _START_SLOPE]),
            4 * np.abs(own[a, _END_SLOPE] - own[b, _START_SLOPE]),
            10 * np.abs(own[a, _END_LEVEL] - own[b, _START_LEVEL]),
            10 * np.abs(own[a, _LEVEL] - own[b, _LEVEL]),
            30 * np.abs(own[a, _PITCH] - own[b, _PITCH]),
            awkwardness - least[0, a],
            awkwardness - least[1, b],
            least[0, a],
            least[1, b],
        ]
        meanwhile = self._meanwhile(drawing, np.minimum(*ends), np.maximum(*ends))
        alarming = np.append(0, np.cumsum(drawing.outputs[:, ALARM] > 0))
        are_alarms = (np.minimum(own[a, _IS_ALARM], own[b, _IS_ALARM]) > 0.5) & (gap >= 0)
        breath = np.where(are_alarms, gap - alarming[ends[1]] + alarming[ends[0]], np.nan)
        has_alarm = may_be_alarm[a] | may_be_alarm[b]
        return Pairs(
            a,
            b,
            gap,
            breath,
            has_alarm,
            np.hstack([own[a], own[b], np.arcsinh(unlike).T, meanwhile], dtype=np.float32),
        )

    def _described(self, drawing: Drawing, stretch_of_row: Ints) -> Floats:
        """A row for each piece."""
        points, counts, first, last = self.points, self.counts, self.first, self.last
        inwards = np.minimum(counts - 1, _END_POINTS - 1)
        lowest = (CELL_BINS * points.cells).astype(np.intp).clip(0, CELL_BINS * (CELLS - 1))
        level = drawing.features[points.rows, lowest + np.arange(CELL_BINS)[:, None]].max(axis=0) / 50
        outputs, change = drawing.outputs[points.rows], np.abs(np.diff(points.cells, prepend=0))
        change[first] = 0
        along = [
            (outputs[:, ALARM] > 0) & (points.cells < _ALARM_CELL),
            level,
            np.log(points.cells + CELLS_BELOW),
            np.sqrt(change),
            points.shares,
            outputs[:, TWO_VOICES],
            probability(outputs[:, HARSH]),
            np.minimum(outputs[:, HEARD], 6),
        ]
        means = np.add.reduceat(along, first, axis=1) / counts
        at_ends = [
            (level[first + inwards // 2] + level[first + inwards]) / 2,
            (level[last - inwards // 2] + level[last - inwards]) / 2,
            (points.cells[first + inwards] - points.cells[first]) / np.maximum(inwards, 1),
            (points.cells[last] - points.cells[last - inwards]) / np.maximum(inwards, 1),
            outputs[first, TWO_VOICES],
            outputs[last, TWO_VOICES],
            np.log(counts),
            first < self.likeliest,
        ]
        # An animal draws breath between calls, so just before or after an overlap a new call is unlikely.
        two = np.append(0, np.cumsum(probability(drawing.outputs[:, TWO_VOICES])))
        ends, stretch = points.rows[[first, last]], stretch_of_row[points.rows[first]]
        limits = stretch_of_row.searchsorted([stretch, stretch + 1])
        around = np.diff(two[np.clip(ends + _AROUND_ROWS[:, None, None], *limits)], axis=0).reshape(
            -1, len(self)
        )
        return np.vstack([means, at_ends, np.log1p(around), np.log1p(np.abs(ends - limits))]).T

    def _meanwhile(self, drawing: Drawing, first: Ints, stop: Ints) -> Floats:
        """What the network says in the rows that two pieces share or that lie between them, and how the lines move.

        Another mode of the same whistle keeps its ratio to the fundamental while both rise and fall.
        """
        pitch = np.zeros((2, len(drawing)))
        is_second = np.arange(len(self.points)) >= self.likeliest
        pitch[is_second.astype(np.intp), self.points.rows] = np.log(self.points.cells + CELLS_BELOW)
        both = pitch.all(axis=0)
        lines = np.array([pitch.min(axis=0), pitch.max(axis=0), np.abs(pitch[0] - pitch[1])]) * both
        said = drawing.outputs[:, [TWO_VOICES, HEARD, ALARM]].T
        along = np.vstack([both, lines, lines**2, probability(said), said[0], said[0] > 2, pitch[0] > 0])
        totals = np.zeros((len(along), len(drawing) + 1))
        np.cumsum(along, axis=1, out=totals[:, 1:])
        totals = totals[:, stop] - totals[:, first]
        means, squares = np.split(totals[1:7] / np.maximum(totals[0], 1), 2)
        spreads = np.arcsinh(100 * np.sqrt(np.maximum(squares - means**2, 0)))
        from_partial = np.abs(means[2] - np.log([1.5, 2, 3])[:, None]).min(axis=0)
        shares = totals[7:] / np.maximum(stop - first, 1)
        return np.vstack([spreads, means[2], np.arcsinh(100 * from_partial), shares, np.log1p(totals[7])]).T
