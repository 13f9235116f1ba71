"""From the overlapping boxes of overlapping windows to one box a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.contour import Contour
from squeakscope.detection.frcnn.geometry import box_iou, box_sizes, shared_areas, suppress

LONG_COLUMNS = 100

_MAX_BRIDGE_COLUMNS = 128
# About 8.5 dB above the noise, in a `LevelImage`.
_LINE_LEVEL = 1.5
# A box that has this much of itself, or of a better box, in common with that box is the same call.
_SAME_SHARE = 0.5
_VOTING_IOU = 0.5
# Anything longer is an alarm call, which has no steps: what follows it at another frequency is another call.
_LONGEST_STEP_COLUMNS = 300
_HARMONICS = np.arange(2, 6)
_HARMONIC_TOLERANCE = 0.03


@dataclass(frozen=True)
class Candidates:
    boxes: Floats
    scores: Floats
    votes: Floats
    """Boxes × types: the evidence for each type."""

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows], self.votes[rows])

    @classmethod
    def join(cls, parts: Sequence[Candidates]) -> Self:
        names = ("boxes", "scores", "votes")
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def distinct(found: Candidates) -> Candidates:
    """One window's boxes without doubles, each averaged by score with those that nearly coincide with it."""
    found = found[np.argsort(-found.scores, kind="stable")]
    boxes, areas = found.boxes, box_sizes(found.boxes).prod(axis=1)
    kept = np.unique(suppress(shared_areas(boxes, boxes) > _SAME_SHARE * np.minimum(areas[:, None], areas)))
    weights = (box_iou(boxes[kept], boxes) > _VOTING_IOU) * found.scores
    weights /= weights.sum(axis=1, keepdims=True)
    return Candidates(weights @ boxes, found.scores[kept], weights @ found.votes)


def merge_windows(found: Candidates, max_gap_columns: float) -> Candidates:
    """Join boxes whose frequency ranges touch and whose gap is short, whatever their types."""
    left, bottom, right, top = found.boxes.T
    near = (left[:, None] <= right + max_gap_columns) & (bottom[:, None] <= top)
    weighted = found.votes * (found.scores * (right - left))[:, None]
    return _enclose(Candidates(found.boxes, found.scores, weighted), near & near.T)


def bridge_long_calls(found: Candidates, pixels: Floats) -> Candidates:
    """Join long boxes at one frequency if the line runs on between them, where no window drew a box."""
    left, bottom, right, top = found.boxes.T
    is_long, gap = right - left > LONG_COLUMNS, left - right[:, None]
    touching = (bottom[:, None] <= top) & (top[:, None] >= bottom)
    linked = is_long & is_long[:, None] & touching & (gap >= 1) & (gap <= _MAX_BRIDGE_COLUMNS)
    for one, other in np.argwhere(linked):
        rows = slice(int(max(bottom[one], bottom[other])), int(min(top[one], top[other])) + 1)
        between = pixels[rows, int(right[one]) : int(left[other])]
        linked[one, other] = between.size and np.quantile(between.max(axis=0), 0.1) > _LINE_LEVEL
    return _enclose(found, linked)


def join_steps(found: Candidates, max_gap_columns: float) -> Candidates:
    """Join boxes that follow one another closely at any frequency. Simultaneous ones stay apart."""
    left, right = found.boxes[:, 0], found.boxes[:, 2]
    shared, length = np.minimum(right[:, None], right) - np.maximum(left[:, None], left), right - left
    follows = (shared >= -max_gap_columns) & (shared <= np.minimum(length[:, None], length) / 2)
    return _enclose(found, follows & (np.maximum(length[:, None], length) <= _LONGEST_STEP_COLUMNS))


def are_harmonics(boxes: Boxes, contours: Sequence[Contour]) -> Bools:
    """Which boxes lie at a multiple of another's frequency for most of their length.

    The network sees about 25 kHz up and down, so it cannot tell a harmonic from a call.
    """
    start_s, end_s = boxes.start_s, boxes.end_s
    shared_s = np.minimum(end_s[:, None], end_s) - np.maximum(start_s[:, None], start_s)
    middle_hz = (boxes.low_hz + boxes.high_hz) / 2
    above = (shared_s > (end_s - start_s)[:, None] / 2) & (middle_hz[:, None] > boxes.high_hz)
    is_harmonic = np.zeros(len(boxes), bool)
    for upper, lower in np.argwhere(above):
        if len(contours[upper]) and len(contours[lower]):
            beneath_hz = np.interp(
                contours[upper].time_s, contours[lower].time_s, contours[lower].frequency_hz
            )
            # A contour follows the fundamental if it can, so a harmonic's may be the lower call's own.
            ratios = contours[upper].frequency_hz[:, None] / beneath_hz[:, None] / np.append(1, _HARMONICS)
            is_harmonic[upper] |= (np.abs(ratios - 1) < _HARMONIC_TOLERANCE).any(axis=1).mean() > 0.5
        else:
            multiples_hz = middle_hz[upper] / _HARMONICS
            is_harmonic[upper] |= (
                (boxes.low_hz[lower] <= multiples_hz) & (multiples_hz <= boxes.high_hz[lower])
            ).any()
    return is_harmonic


def _enclose(found: Candidates, linked: Bools) -> Candidates:
    """Each linked group as its enclosing box, with its best score and all its votes."""
    count, group = connected_components(linked, directed=False)
    first, last = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    scores, votes = np.zeros(count), np.zeros((count, found.votes.shape[1]))
    np.minimum.at(first, group, found.boxes[:, :2])
    np.maximum.at(last, group, found.boxes[:, 2:])
    np.maximum.at(scores, group, found.scores)
    np.add.at(votes, group, found.votes)
    return Candidates(np.hstack([first, last]), scores, votes)
