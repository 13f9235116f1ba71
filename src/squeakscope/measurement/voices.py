"""Parting the calls of animals that call at once."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.drawing import ALARM, TWO_VOICES, Drawing
from squeakscope.measurement.pairs import JUMP_FRAMES, Pairs, on_partial
from squeakscope.measurement.paths import CELLS_BELOW, Peaks, Points
from squeakscope.measurement.pieces import Pieces

# A real call's own second line often passes for another voice, but seldom so surely. A clear line on the map adds
# its weight to the logit of two voices.
_PARTING_LOGIT, _LINE_WEIGHT, _PARTING_FRAMES = 5.0, 3.0, 3
_UNTRACED_LOGIT, _UNTRACED_LINE, _UNTRACED_FRAMES = 2.0, 0.65, 10
# The harmonics that an overloaded recorder adds.
_OVERLOAD = (3, 5)
# The network may take a mouse's low call for the start of an alarm call, but not for this long.
_ALARM_FRAMES = 150
_LEAST_POINTS, _CERTAIN = 5, 10.0
# Added to the linker's log odds of one call: for pieces that follow each other, and for those that sound at once.
# So doubt mostly goes the way of the plain rule, that a voice may jump but makes one line at a time. Alarm
# calls do not jump, and their harmonics often make lines.
_FOLLOWING_LOG_ODDS, _AT_ONCE_LOG_ODDS = 1.5, -0.7


@dataclass(frozen=True)
class Linker:
    """A small dense network that gives the log odds that two pieces of line belong to one call."""

    layers: tuple[Floats, ...]
    """Each has its bias as a last row."""

    @classmethod
    def of(cls, arrays: Mapping[str, Floats]) -> Self:
        """From a detector's model file."""
        return cls(tuple(arrays[name] for name in sorted(arrays) if name.startswith("linker_")))

    def arrays(self) -> dict[str, Floats]:
        return {f"linker_{number}": layer for number, layer in enumerate(self.layers)}

    def log_odds(self, evidence: Floats) -> Floats:
        for layer in self.layers[:-1]:
            evidence = np.maximum(evidence @ layer[:-1] + layer[-1], 0)
        return evidence @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]


class Parting(NamedTuple):
    """What voices are told apart by, besides the drawing."""

    linker: Linker
    min_gap_frames: float
    sample_rate: int


def may_hold_several(drawing: Drawing, peaks: Peaks) -> Floats:
    """For each row of a drawing, how much it adds to a case for parting. A stretch needs 1."""
    is_two = drawing.outputs[:, TWO_VOICES] + _LINE_WEIGHT * peaks.second > _PARTING_LOGIT
    return is_two / (_PARTING_FRAMES - 0.5) + (drawing.outputs[:, ALARM] > 0) / 50


def hears_two(drawing: Drawing, peaks: Peaks, sample_rate: int) -> Floats:
    """For each row, how much it adds to the case that a call overlaps another which cannot be traced. That needs 1."""
    is_two = drawing.outputs[:, TWO_VOICES] > _UNTRACED_LOGIT
    rows = np.flatnonzero(peaks.second > _UNTRACED_LINE)
    one, other = peaks.cells[rows, :2].T + CELLS_BELOW
    folded = on_partial(one, other, _OVERLOAD, sample_rate) + on_partial(other, one, _OVERLOAD, sample_rate)
    is_two[rows[folded == 0]] = True
    # The network also suspects a second voice in a loud alarm call, whose line is wide.
    return (is_two & (drawing.outputs[:, ALARM] < 0)) / (_UNTRACED_FRAMES - 0.5)


def part_voices(drawing: Drawing, peaks: Peaks, stretch_of_row: Ints, parting: Parting) -> list[Points]:
    """The points of each call in some stretches of calling, in order of their starts."""
    pieces = Pieces.of(drawing, peaks, stretch_of_row)
    if not len(pieces):
        return []
    pairs = Pairs.of(pieces, drawing, parting.sample_rate)
    call_of_piece = _gathered(len(pieces), pairs.earlier, pairs.later, _support(pairs, parting))
    # Where a call has two lines at once, the likelier path stands for it.
    places, kept = np.unique(
        np.repeat(call_of_piece, pieces.counts) * len(drawing) + pieces.points.rows, return_index=True
    )
    calls = np.split(kept, np.flatnonzero(np.diff(places // len(drawing))) + 1)
    voices = [pieces.points[own] for own in calls if len(own) >= _LEAST_POINTS]
    return sorted(voices, key=lambda voice: voice.rows[0])


def _support(pairs: Pairs, parting: Parting) -> Floats:
    """How much each pair speaks for being in one call. Minus infinity forbids it."""
    lean = np.where(pairs.at_once, _AT_ONCE_LOG_ODDS, _FOLLOWING_LOG_ODDS) * ~pairs.has_alarm
    log_odds = parting.linker.log_odds(pairs.evidence) + lean
    log_odds[pairs.are_partials] = _CERTAIN
    log_odds[pairs.at_once & (log_odds < 0)] = -np.inf
    # An alarm call lasts for as long as a breath does, whatever else sounds meanwhile.
    log_odds[pairs.breath_frames < parting.min_gap_frames] = _CERTAIN
    log_odds[pairs.breath_frames >= parting.min_gap_frames] = -np.inf
    # Squared, so that one clear pair outweighs many doubtful ones.
    return log_odds * np.abs(log_odds)


def are_several(voices: Sequence[Points], drawing: Drawing) -> bool:
    """Whether the calls of one stretch show a second animal. Calls that only follow each other do not,
    unless one is an alarm call.
    """
    return any(
        min(later.rows[0] + JUMP_FRAMES - 1, later.rows[-1]) <= earlier.rows[-1]
        or (drawing.outputs[earlier.rows[0] : later.rows[-1], ALARM] > 0).sum() >= _ALARM_FRAMES
        for earlier, later in pairwise(voices)
    )


def _gathered(count: int, earlier: Ints, later: Ints, support: Floats) -> Ints:
    """A number for each piece's call. The two groups with most support in sum are joined, while it is positive."""
    pairs = list(zip((-support).tolist(), earlier.tolist(), later.tolist(), strict=True))
    costs: list[dict[int, float]] = [{} for _ in range(count)]
    for cost, one, other in pairs:
        costs[one][other] = costs[other][one] = cost
    queue, joins = [pair for pair in pairs if pair[0] < 0], []
    heapq.heapify(queue)
    while queue:
        cost, kept, joined = heapq.heappop(queue)
        if costs[kept].get(joined) != cost:
            continue
        joins.append((kept, joined))
        for other, more in costs[joined].items():
            del costs[other][joined]
            if other != kept:
                total = costs[kept][other] = costs[other][kept] = costs[kept].get(other, 0) + more
                if total < 0:
                    heapq.heappush(queue, (total, kept, other))
        costs[joined] = {}
    call_of_piece = np.arange(count)
    for kept, joined in reversed(joins):
        call_of_piece[joined] = call_of_piece[kept]
    return call_of_piece
