"""From the network's map of fundamentals to a path through it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.contour import Track
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.drawing import CELL_BINS, CELLS, HARSH, TWO_VOICES, Drawing, probability
from squeakscope.dsp.ultrasound import FIRST_BIN

SURE = 0.3
"""A point belongs to a track if the fundamental is at least this likely to lie within 3 kHz of it."""
JUMP_CELLS = 4.0
_PEAKS, _LEAST_LOGIT = 3, -5.5
CELLS_BELOW = (FIRST_BIN - 0.5) / CELL_BINS + 0.5
# What a path pays for moving: so much a cell, and no more than for a jump.
_CELL_COST, _JUMP_COST = 0.45, 2.5
# A jump of just an octave is more often a slip to a harmonic.
_OCTAVE_CELLS, _OCTAVE_COST, _LOWER_POWER = 0.9, 9.0, 0.3
# A piece between jumps or silences is a slip of the network's unless its points are this likely in sum.
_LEAST_PIECE = 1.6


@dataclass(frozen=True)
class Peaks:
    """The likeliest places of a fundamental in each row of a drawing, as rows × peaks."""

    cells: Floats
    shares: Floats
    second: Floats
    """For each row, how surely the map shows a second line."""

    @classmethod
    def of(cls, drawing: Drawing, allowed: Bools | None = None) -> Self:
        """`allowed` names the cells that may hold one."""
        logits = drawing.cells if allowed is None else np.where(allowed, drawing.cells, np.float32(-30))
        cells, shares = np.zeros((2, len(drawing), _PEAKS), np.float32)
        _find_peaks(logits, np.empty(CELLS, np.int32), cells, shares)
        second = np.minimum(np.minimum(shares[:, 0], shares[:, 1]), 1)
        # Torn between a line and the one at twice its frequency, the network draws both. Either then stands for
        # most of the two, and the lower for more, so that a path can keep to one throughout.
        pitch = cells[:, :2] + CELLS_BELOW
        is_torn = np.abs(np.maximum(*pitch.T) - 2 * np.minimum(*pitch.T)) < _OCTAVE_CELLS
        rows = np.flatnonzero(is_torn & (shares[:, 1] > 0) & (drawing.outputs[:, TWO_VOICES] < 1))
        total = shares[rows, :2].sum(axis=1, keepdims=True)
        powers = np.where(pitch[rows] < pitch[rows, ::-1], _LOWER_POWER, 2 * _LOWER_POWER)
        shares[rows, :2], second[rows] = total * (shares[rows, :2] / total) ** powers, 0
        return cls(cells, shares, second)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.cells[rows], self.shares[rows], self.second[rows])

    def best_path(self, frames: Ints) -> Ints:
        """The peak taken in each row. It may start afresh wherever frames are missing."""
        path, came_from = np.zeros(len(frames), np.int64), np.zeros(self.cells.shape, np.int64)
        _find_path(self.cells, np.log(self.shares + np.float32(0.02)), frames, came_from, path)
        return path


@dataclass(frozen=True)
class Points:
    """Some rows of a drawing, with the fundamental's place and likelihood in each."""

    rows: Ints
    cells: Floats
    shares: Floats

    @classmethod
    def on(cls, peaks: Peaks, path: Ints) -> Self:
        rows = np.arange(len(path))
        return cls(rows, peaks.cells[rows, path], peaks.shares[rows, path])

    @classmethod
    def join(cls, parts: Sequence[Points]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Bools | Ints | slice) -> Self:
        return type(self)(self.rows[chosen], self.cells[chosen], self.shares[chosen])

    def starts_piece(self, drawing: Drawing) -> Bools:
        """True at the first point, and after each jump or silence."""
        starts = np.ones(len(self), bool)
        frames = drawing.frames[self.rows]
        starts[1:] = (frames[1:] - frames[:-1] > 3) | (np.abs(self.cells[1:] - self.cells[:-1]) > JUMP_CELLS)
        return starts

    def sure(self, drawing: Drawing, least: float = SURE) -> Self:
        """Without the points at which the network is only guessing. A band of noise has no sharper place."""
        is_harsh = drawing.outputs[self.rows, HARSH] > 0
        points = self[self.shares >= np.where(is_harsh, least / 3, least)]
        piece = np.cumsum(points.starts_piece(drawing))
        return points[np.bincount(piece, points.shares)[piece] >= _LEAST_PIECE * least / SURE]

    def tracks(
        self, drawing: Drawing, axes: Spectrogram, first: Ints, stop: Ints, overlaps: list[bool]
    ) -> list[Track]:
        """A track for each range of points. Frame 0 is the first of `axes`."""
        time_s = axes.start_s + axes.hop_s * drawing.frames[self.rows]
        hz = cell_hz(self.cells, axes)
        harshness = probability(drawing.outputs[self.rows, HARSH])
        return [
            Track(time_s[a:b], hz[a:b], harshness[a:b], flag)
            for a, b, flag in zip(first.tolist(), stop.tolist(), overlaps, strict=True)
        ]


def cell_hz(cells: Floats, axes: Spectrogram) -> Floats:
    return axes.low_hz + axes.bin_hz * (CELL_BINS * (cells + 0.5) - 0.5)


@compiled
def _find_peaks(logits: Floats, keys: Ints, cells: Floats, totals: Floats) -> None:
    """Each peak takes the shares of three cells. A key is a logit and a place in one, so the search vectorises."""
    for row in range(len(logits)):
        logit = logits[row]
        for i in range(CELLS):
            keys[i] = (
                np.int32(max(logit[i] - np.float32(_LEAST_LOGIT), np.float32(0)) * np.float32(64)) << 6 | i
            )
        for peak in range(cells.shape[1]):
            best = np.int32(0)
            for i in range(CELLS):
                best = max(best, keys[i])
            if best < 64:
                break
            total = moment = np.float32(0)
            for i in range(max(int(best & 63) - 1, 0), min(int(best & 63) + 2, CELLS)):
                share = np.float32((keys[i] >= 64) / (1 + np.exp(-logit[i])))
                total, moment, keys[i] = total + share, moment + share * np.float32(i), 0
            cells[row, peak], totals[row, peak] = moment / total, total


@compiled
def _find_path(cells: Floats, gains: Floats, frames: Ints, came_from: Ints, path: Ints) -> None:
    """Viterbi's search. `gains` become the best totals."""
    count, peaks = cells.shape
    for row in range(1, count):
        is_next = frames[row] == frames[row - 1] + 1
        for peak in range(peaks):
            best = -1e30
            for earlier in range(peaks):
                step = abs(cells[row, peak] - cells[row - 1, earlier])
                lower = min(cells[row, peak], cells[row - 1, earlier]) + CELLS_BELOW
                is_octave = abs(step - lower) < _OCTAVE_CELLS
                cost = _OCTAVE_COST if is_octave else min(_CELL_COST * step, _JUMP_COST)
                total = gains[row - 1, earlier] - gains[row - 1, 0] - cost * is_next
                if total > best:
                    best, came_from[row, peak] = total, earlier
            gains[row, peak] += best
    for peak in range(peaks if count else 0):
        if gains[count - 1, peak] > gains[count - 1, path[count - 1]]:
            path[count - 1] = peak
    for row in range(count - 1, 0, -1):
        path[row - 1] = came_from[row, path[row]]
