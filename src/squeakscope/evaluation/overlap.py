"""Which calls of two tables overlap, and by how much."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import SettingsError, TableError

By = Literal["time", "box"]

MAX_PAIRS = 20_000_000
# A row without times stands for its whole file, and a point mark for an instant.
_WHOLE_FILE_S, _INSTANT_S = 1e6, 1e-6


@dataclass(frozen=True)
class Rectangles:
    """A table's calls as rectangles, on tracks. Only calls on one track can overlap."""

    track: Ints
    edges: Floats
    """Calls × (start, end, low, high). When compared by time, every call runs from 0 to 1 in frequency."""

    def __len__(self) -> int:
        return len(self.track)

    @property
    def areas(self) -> Floats:
        return (self.edges[:, 1] - self.edges[:, 0]) * (self.edges[:, 3] - self.edges[:, 2])

    def position(self, edge: int) -> NDArray[np.complex128]:
        """Track and time in one sortable number: NumPy orders complex numbers by their real part first."""
        return self.track + 1j * self.edges[:, edge]


@dataclass(frozen=True)
class Overlaps:
    """Every pair of a marked and a found call that overlap. Rows are positions in the tables."""

    truth: Rectangles
    found: Rectangles
    truth_rows: Ints
    found_rows: Ints
    iou: Floats
    """Intersection over union."""

    @classmethod
    def of(cls, truth: pd.DataFrame, found: pd.DataFrame, by: By = "time") -> Self:
        if by not in ("time", "box"):
            raise SettingsError(f"Calls cannot be matched by {by!r}. Choose from: time, box.")
        tracks = _tracks(truth, found)
        marked = Rectangles(tracks[: len(truth)], _edges(truth, by))
        detected = Rectangles(tracks[len(truth) :], _edges(found, by))
        early_truth, late_found = _starting_inside(marked, detected, "left")
        early_found, late_truth = _starting_inside(detected, marked, "right")
        truth_rows = np.concatenate([early_truth, late_truth])
        found_rows = np.concatenate([late_found, early_found])
        one, other = marked.edges[truth_rows], detected.edges[found_rows]
        sides = np.minimum(one[:, 1::2], other[:, 1::2]) - np.maximum(one[:, ::2], other[:, ::2])
        shared = np.maximum(sides, 0).prod(axis=1)
        iou = shared / (marked.areas[truth_rows] + detected.areas[found_rows] - shared)
        return cls(marked, detected, truth_rows[iou > 0], found_rows[iou > 0], iou[iou > 0])


def has_boxes(calls: pd.DataFrame) -> bool:
    """Whether every call has its frequency bounds."""
    return bool(calls.reindex(columns=["low_hz", "high_hz"]).notna().all(axis=None))


def _tracks(truth: pd.DataFrame, found: pd.DataFrame) -> Ints:
    """A number for each row of both tables: its recording, and its channel if the truth marks several."""
    both = pd.concat([table.reindex(columns=["recording", "channel"]) for table in (truth, found)])
    recording = pd.factorize(both["recording"], use_na_sentinel=False)[0]
    channel = both["channel"].fillna(1).to_numpy(np.int64)
    marked_channels = pd.Series(channel[: len(truth)]).groupby(recording[: len(truth)]).nunique()
    apart = np.isin(recording, marked_channels.index[marked_channels > 1])
    return recording * (channel.max(initial=0) + 1) + channel * apart


def _edges(calls: pd.DataFrame, by: By) -> Floats:
    if by == "box" and not has_boxes(calls):
        raise TableError("Matching by box needs low_hz and high_hz for every call. Match by time instead.")
    columns = calls.reindex(columns=["start_s", "end_s", "low_hz", "high_hz"])
    start, end, low, high = columns.to_numpy(np.float64).T
    if by == "time":
        low, high = np.zeros(len(calls)), np.ones(len(calls))
    start, end = np.nan_to_num(start, nan=0), np.nan_to_num(end, nan=_WHOLE_FILE_S)
    return np.column_stack([start, np.maximum(end, start + _INSTANT_S), low, np.maximum(high, low + 1)])


def _starting_inside(
    outer: Rectangles, inner: Rectangles, side: Literal["left", "right"]
) -> tuple[Ints, Ints]:
    """Pairs in which the inner call starts during the outer one; with "right", not at the same moment."""
    starts = inner.position(0)
    order = np.argsort(starts, kind="stable")
    first = np.searchsorted(starts[order], outer.position(0), side)
    counts = np.searchsorted(starts[order], outer.position(1)) - first
    if counts.sum() > MAX_PAIRS:
        raise TableError(
            f"The tables hold over {MAX_PAIRS:,} pairs of overlapping calls. "
            "Check that each row has its own recording, start_s and end_s."
        )
    rows = np.repeat(np.arange(len(outer)), counts)
    return rows, order[np.arange(len(rows)) + (first - np.cumsum(counts) + counts)[rows]]
