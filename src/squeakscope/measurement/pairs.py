"""The evidence on whether two pieces of line belong to one call. The linker must be fitted again if it changes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.runs import Runs
from squeakscope.dsp.drawing import ALARM, CELL_BINS, CELLS, HARSH, HEARD, TWO_VOICES, Drawing, probability
from squeakscope.dsp.ultrasound import FRAME_S
from squeakscope.measurement.paths import CELLS_BELOW
from squeakscope.measurement.pieces import Pieces

HIDDEN_FRAMES = 300
"""An alarm call may vanish under a noise or another voice for this long."""

JUMP_FRAMES = 9
"""The two sides of one voice's jump overlap for less than this."""

_REACH_FRAMES = 50
_CELL_HZ = CELL_BINS / FRAME_S
# The pitch of 36 kHz, below which alarm calls lie.
_ALARM_CELL = 13.5
_END_POINTS = 4
_AROUND_ROWS = np.array([-60, -28, -6, 0, 6, 28, 60])

# The columns of `_described` that two pieces are compared in.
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
    at_once: Bools
    """They share more time than the two sides of one voice's jump do."""
    are_partials: Bools
    """One keeps to a harmonic of the other, or to where the recorder folds that back."""
    breath_frames: Floats
    """Between two pieces of alarm call, the frames in which none sounds. NaN for any other pair."""
    has_alarm: Bools
    evidence: Floats

    @classmethod
    def of(cls, pieces: Pieces, drawing: Drawing, sample_rate: int) -> Self:
        points, first, last = pieces.points, pieces.first, pieces.last
        frames, own = drawing.frames[points.rows], _described(pieces, drawing)
        order, may_be_alarm = frames[first].argsort(kind="stable"), own[:, _IS_ALARM] > 0.3
        reach = frames[last] + np.where(may_be_alarm, HIDDEN_FRAMES, _REACH_FRAMES)
        followers = Runs(
            np.arange(1, len(pieces) + 1), frames[first[order]].searchsorted(reach[order], "right")
        )
        a, b = order.repeat(followers.frames), order[followers.members]
        gap = frames[first[b]] - frames[last[a]] - 1
        is_near = (gap < _REACH_FRAMES) | may_be_alarm[b]
        is_near &= pieces.stretches[a] == pieces.stretches[b]
        a, b, gap = a[is_near], b[is_near], gap[is_near]

        step = points.cells[first[b]] - points.cells[last[a]]
        ahead = np.clip(gap + 1, -6, 6)
        # A piece has one continuation at most, so it matters whether another would suit it better.
        awkwardness = np.abs(gap) / 3 + np.minimum(np.abs(step), 6)
        least = np.full((2, len(pieces)), 20.0)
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
        between, pitches = Runs(np.minimum(*ends), np.maximum(*ends)), _pitches(pieces, drawing)
        meanwhile = _meanwhile(pitches, drawing, between.first, between.stop)
        is_jump = (gap > -JUMP_FRAMES) & (np.minimum(unlike[1], unlike[2]) >= JUMP_FRAMES)
        is_partial = on_partial(pitches.min(axis=0), pitches.max(axis=0), (2, 3), sample_rate)
        are_partials = (gap < -1) & (between.total(is_partial) > 0.6 * between.frames)
        alarming = np.append(0, np.cumsum(drawing.outputs[:, ALARM] > 0))
        are_alarms = (np.minimum(own[a, _IS_ALARM], own[b, _IS_ALARM]) > 0.5) & (gap >= 0)
        breath = np.where(are_alarms, gap - alarming[ends[1]] + alarming[ends[0]], np.nan)
        has_alarm = may_be_alarm[a] | may_be_alarm[b]
        evidence = np.hstack([own[a], own[b], np.arcsinh(unlike).T, meanwhile], dtype=np.float32)
        return cls(a, b, gap, (gap < -1) & ~is_jump, are_partials, breath, has_alarm, evidence)


def _described(pieces: Pieces, drawing: Drawing) -> Floats:
    """A row for each piece."""
    points, counts, first, last = pieces.points, pieces.counts, pieces.first, pieces.last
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
        first < pieces.likeliest,
    ]
    # An animal draws breath between calls, so just before or after an overlap a new call is unlikely.
    two = np.append(0, np.cumsum(probability(drawing.outputs[:, TWO_VOICES])))
    ends, stretch = points.rows[[first, last]], pieces.stretches
    limits = pieces.stretch_of_row.searchsorted([stretch, stretch + 1])
    around = np.diff(two[np.clip(ends + _AROUND_ROWS[:, None, None], *limits)], axis=0).reshape(
        -1, len(pieces)
    )
    return np.vstack([means, at_ends, np.log1p(around), np.log1p(np.abs(ends - limits))]).T


def _pitches(pieces: Pieces, drawing: Drawing) -> Floats:
    """For either path and each row, the frequency in cells from 0 Hz, or 0 where the path has no point."""
    pitches = np.zeros((2, len(drawing)))
    is_second = np.arange(len(pieces.points)) >= pieces.likeliest
    pitches[is_second.astype(np.intp), pieces.points.rows] = pieces.points.cells + CELLS_BELOW
    return pitches


def on_partial(pitch: Floats, other: Floats, multiples: tuple[int, ...], sample_rate: int) -> Floats:
    """1 where the other line lies on one of these harmonics of a pitch, or where the recorder folds them back."""
    factors, rate = np.array(multiples)[:, None], sample_rate / _CELL_HZ
    heard = np.abs((factors * pitch + rate / 2) % rate - rate / 2)
    return (np.abs(heard - other) < 0.3 * factors).max(axis=0) * (pitch > 0) * 1.0


def _meanwhile(pitches: Floats, drawing: Drawing, first: Ints, stop: Ints) -> Floats:
    """What the network says in the rows that two pieces share or that lie between them, and how the lines move.

    Another mode of the same whistle keeps its ratio to the fundamental while both rise and fall.
    """
    pitch = np.log(np.maximum(pitches, 1))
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
