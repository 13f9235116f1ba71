"""From the overlapping boxes of overlapping windows to one box a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from squeakscope.core.arrays import Bools, Floats
from squeakscope.detection.frcnn.geometry import box_iou, box_sizes, shared_areas, suppress

# A box that has this much of itself, or of a better box, in common with that box is the same call.
_SAME_SHARE = 0.5
_VOTING_IOU = 0.5


@dataclass(frozen=True)
class Candidates:
    boxes: Floats
    scores: Floats
    votes: Floats
    """Boxes × types: the evidence for each type."""

    @classmethod
    def join(cls, parts: Sequence["Candidates"]) -> Self:
        names = ("boxes", "scores", "votes")
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def distinct(found: Candidates) -> Candidates:
    """One window's boxes without doubles, each averaged by score with those that nearly coincide with it."""
    order = np.argsort(-found.scores, kind="stable")
    boxes, scores = found.boxes[order], found.scores[order]
    areas = box_sizes(boxes).prod(axis=1)
    kept = np.unique(suppress(shared_areas(boxes, boxes) > _SAME_SHARE * np.minimum(areas[:, None], areas)))
    weights = (box_iou(boxes[kept], boxes) > _VOTING_IOU) * scores
    weights /= weights.sum(axis=1, keepdims=True)
    return Candidates(weights @ boxes, scores[kept], weights @ found.votes[order])


def merge_windows(found: Candidates, max_gap_columns: float) -> Candidates:
    """Join boxes whose frequency ranges touch and whose gap is short, whatever their types.

    Each group becomes its enclosing box with its best score. Its members vote on the type by score and length.
    """
    left, bottom, right, top = found.boxes.T
    near = (left[:, None] <= right + max_gap_columns) & (bottom[:, None] <= top)
    count, group = connected_components(near & near.T, directed=False)
    first, last = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    scores, votes = np.zeros(count), np.zeros((count, found.votes.shape[1]))
    np.minimum.at(first, group, found.boxes[:, :2])
    np.maximum.at(last, group, found.boxes[:, 2:])
    np.maximum.at(scores, group, found.scores)
    np.add.at(votes, group, found.votes * (found.scores * (right - left))[:, None])
    return Candidates(np.hstack([first, last]), scores, votes)


def are_harmonics(start_s: Floats, end_s: Floats, low_hz: Floats, high_hz: Floats) -> Bools:
    """Which boxes lie at twice or three times the frequencies of another, for most of their length.

    The network sees about 25 kHz up and down, so it cannot tell a harmonic from a call.
    """
    shared_s = np.minimum(end_s[:, None], end_s) - np.maximum(start_s[:, None], start_s)
    middle_hz = ((low_hz + high_hz) / 2)[:, None]
    multiple = [(order * low_hz <= middle_hz) & (middle_hz <= order * high_hz) for order in (2, 3)]
    during = shared_s > 0.5 * (end_s - start_s)[:, None]
    return (during & np.any(multiple, axis=0) & (middle_hz > high_hz)).any(axis=1)
