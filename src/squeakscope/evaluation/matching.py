"""One-to-one matching of found calls to marked calls."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import SettingsError, TableError
from squeakscope.evaluation.overlap import By, Overlaps

MAX_GROUP_CALLS = 5000
# Small groups are solved several at a time, which spreads the cost of calling the solver.
_BATCH_PAIRS = 64


def match_calls(
    truth: pd.DataFrame, found: pd.DataFrame, *, min_iou: float = 0.0, by: By = "time"
) -> tuple[Ints, Ints]:
    """The positions of the matched rows in each table, in the order of the truth.

    A pair can match if it is in one recording and its intersection over union, in time or as boxes, is above
    `min_iou`. As many pairs as possible are made, and among such matchings the one with the most overlap.
    Channels must agree only in recordings where the truth marks more than one.
    """
    return match_overlaps(Overlaps.of(truth, found, by), min_iou)


def match_overlaps(overlaps: Overlaps, min_iou: float = 0.0) -> tuple[Ints, Ints]:
    """As `match_calls`, for overlaps that are already known."""
    if not 0 <= min_iou < 1:
        raise SettingsError(f"min_iou = {min_iou}: must be at least 0 and below 1.")
    allowed = overlaps.iou > min_iou
    truth, found, iou = overlaps.truth_rows[allowed], overlaps.found_rows[allowed], overlaps.iou[allowed]
    size = len(overlaps.truth) + len(overlaps.found)
    graph = coo_array((iou, (truth, found + len(overlaps.truth))), shape=(size, size))
    group = connected_components(graph, directed=False)[1][truth]
    chosen = np.bincount(group)[group] == 1
    contested = np.flatnonzero(~chosen)
    contested = contested[np.argsort(group[contested], kind="stable")]
    group_starts = np.flatnonzero(np.diff(group[contested], prepend=-1))
    batch_starts = group_starts[np.unique(group_starts // _BATCH_PAIRS, return_index=True)[1]]
    for pairs in np.split(contested, batch_starts)[1:]:
        chosen[pairs[_best_pairs(truth[pairs], found[pairs], iou[pairs])]] = True
    order = np.argsort(truth[chosen])
    return truth[chosen][order], found[chosen][order]


def _best_pairs(truth: Ints, found: Ints, iou: Floats) -> Ints:
    rows, columns = (np.unique(calls, return_inverse=True)[1] for calls in (truth, found))
    shape = (int(rows.max()) + 1, int(columns.max()) + 1)
    if shape[0] * shape[1] > MAX_GROUP_CALLS**2:
        raise TableError(
            f"Over {MAX_GROUP_CALLS} calls overlap one another in an unbroken chain, which is too many to "
            "match. Check that the tables' times are in seconds."
        )
    # One more pair is worth more than all the overlap that the others could gain.
    gain = np.zeros(shape)
    gain[rows, columns] = min(shape) + iou
    partner = np.full(shape[0], -1)
    assigned_rows, assigned_columns = linear_sum_assignment(gain, maximize=True)
    partner[assigned_rows] = assigned_columns
    return np.flatnonzero(partner[rows] == columns)
