"""MoUSE's metrics (Kania et al. 2024), which count hits without matching one to one.

Areas are in seconds × hertz, where MoUSE counts pixels, so they do not depend on a spectrogram.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.evaluation.counts import Counts
from squeakscope.evaluation.overlap import By, Overlaps, Rectangles

Mode = Literal["max", "union"]

IOU_THRESHOLDS = (0.1, 0.3, 0.5, 0.8, 0.9)
"""Those of the paper's appendix B. Its main tables use the first."""


@dataclass(frozen=True)
class Coverage:
    """How the area under all marked calls compares with the area under all found ones."""

    of_truth: float
    """The share of the marked area that was found."""
    of_found: float
    iou: float


@dataclass(frozen=True, eq=False)
class BoxScores:
    """Each call's IoU with the other table, which decides whether it is hit."""

    truth: Floats
    found: Floats

    def counts(self, min_iou: float) -> Counts:
        """Marked calls that are hit, and found calls that are not. A duplicate detection costs nothing."""
        truth_hits, found_hits = (
            int(((iou >= min_iou) & (iou > 0)).sum()) for iou in (self.truth, self.found)
        )
        return Counts(truth_hits, len(self.found) - found_hits, len(self.truth) - truth_hits)


def score_hits(
    truth: pd.DataFrame, found: pd.DataFrame, *, min_iou: float = 0.1, mode: Mode = "max", by: By = "box"
) -> Counts:
    """MoUSE's precision, recall and F scores at one IoU threshold."""
    return score_boxes(Overlaps.of(truth, found, by), mode).counts(min_iou)


def score_boxes(overlaps: Overlaps, mode: Mode = "max") -> BoxScores:
    """In "max" mode a call's IoU is its best with one call; in "union" mode, with all that touch it."""
    sides = (
        (overlaps.truth, overlaps.truth_rows, overlaps.found, overlaps.found_rows),
        (overlaps.found, overlaps.found_rows, overlaps.truth, overlaps.truth_rows),
    )
    scores = []
    for own, own_rows, other, other_rows in sides:
        iou = np.zeros(len(own))
        if mode == "max":
            np.maximum.at(iou, own_rows, overlaps.iou)
        else:
            touching = Rectangles(own_rows, other.edges[other_rows])
            itself = Rectangles(np.arange(len(own)), own.edges)
            union = _areas_by_track(len(own), touching, itself)
            shared = own.areas + _areas_by_track(len(own), touching) - union
            iou[own_rows] = (shared / union)[own_rows]
        scores.append(iou)
    return BoxScores(*scores)


def score_coverage(truth: pd.DataFrame, found: pd.DataFrame, *, by: By = "box") -> Coverage:
    """MoUSE's global coverage in both directions, and its global IoU. An empty denominator gives 0."""
    overlaps = Overlaps.of(truth, found, by)
    tracks = 1 + max(overlaps.truth.track.max(initial=0), overlaps.found.track.max(initial=0))
    marked, detected, union = (
        float(_areas_by_track(int(tracks), *parts).sum())
        for parts in ([overlaps.truth], [overlaps.found], [overlaps.truth, overlaps.found])
    )
    shared = marked + detected - union if len(overlaps.iou) else 0.0
    return Coverage(*(shared / area if area else 0.0 for area in (marked, detected, union)))


def _areas_by_track(tracks: int, *parts: Rectangles) -> Floats:
    track = np.concatenate([part.track for part in parts])
    edges = np.concatenate([part.edges for part in parts])
    order = np.lexsort((edges[:, 0], track))
    return _sweep(track[order], edges[order], tracks)


@compiled
def _sweep(track: Ints, edges: Floats, tracks: int) -> Floats:
    """The area of each track's union, by moving through time with the open rectangles sorted by low edge."""
    areas = np.zeros(tracks)
    open_rows = np.empty(len(track), np.int64)
    count, row, current, now = 0, 0, 0, 0.0
    while row < len(track) or count:
        if not count:
            current, now = track[row], edges[row, 0]
        while row < len(track) and track[row] == current and edges[row, 0] <= now:
            place = count
            while place and edges[open_rows[place - 1], 2] > edges[row, 2]:
                open_rows[place] = open_rows[place - 1]
                place -= 1
            open_rows[place] = row
            count, row = count + 1, row + 1
        until = edges[row, 0] if row < len(track) and track[row] == current else np.inf
        height, top = 0.0, -np.inf
        for other in open_rows[:count]:
            until = min(until, edges[other, 1])
            height += max(edges[other, 3] - max(edges[other, 2], top), 0.0)
            top = max(top, edges[other, 3])
        areas[current] += height * (until - now)
        now, still_open = until, 0
        for other in open_rows[:count]:
            open_rows[still_open] = other
            still_open += edges[other, 1] > now
        count = still_open
    return areas
