"""Which of a new run's calls are the calls known before it, judged by overlap in time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Columns, Floats, Ints
from squeakscope.core.calls import KEPT, NOISE, REJECTED

# The share of the shorter call that two must have in common to be one call, and that makes one a part.
_SAME, _PART = 0.25, 0.5


@dataclass(frozen=True)
class Rematch:
    """The first two have an entry for each new call."""

    call_ids: Ints
    """Its id of before, 0 if it is new, or -1 if it runs together calls that the user accepted apart."""
    part_of: Ints
    """The reviewed call that it is a further piece of, or 0."""
    held: Ints
    """The ids of those accepted calls, which stay as they were."""


def rematch(
    known: Columns, new: Columns, statuses: Mapping[int, str], groups: Sequence[Sequence[int]] | None
) -> Rematch:
    """Pair the calls one to one, the closest first.

    `known` has a row for each detection and for each box that the user drew, marked `_drawn`.
    `statuses` holds the reviewed calls. Calls match only within a group of channels, and only if their
    frequencies overlap too, so that rejecting a rumble does not reject the whistle above it.
    """
    ids, part_of = np.zeros((2, len(new["start_s"])), np.int64)
    if not len(ids) or not len(known["call_id"]):
        return Rematch(ids, part_of, np.empty(0, np.int64))
    old_rows, new_rows, iou, of_old, of_new = _overlaps(known, new, groups)
    old_ids = known["call_id"][old_rows]
    status = np.array([statuses.get(one, "") for one in old_ids.tolist()], object)
    confirmed = (status == KEPT) & (of_old >= _PART)
    # A rejected click must not take with it a long call that is now found around it.
    share = np.where((status == REJECTED) | (status == NOISE), of_new, np.maximum(of_old, of_new))
    used = set()
    for pair in np.argsort(-(iou + confirmed * (1 - iou) / 2), kind="stable").tolist():
        row = new_rows[pair]
        if share[pair] >= _SAME and not ids[row] and old_ids[pair] not in used:
            ids[row], part_of[row] = old_ids[pair], known["_part_of"][old_rows[pair]]
            used.add(old_ids[pair])

    pieces = (ids[new_rows] == 0) & (status != "") & (of_new >= _PART)
    part_of[new_rows[pieces]] = old_ids[pieces]
    drawn = known["call_id"][known["_drawn"]]
    swallowed = confirmed & ~np.isin(old_ids, ids) & ~np.isin(ids[new_rows], drawn) & (ids[new_rows] > 0)
    held = np.union1d(old_ids[swallowed], ids[new_rows[swallowed]])
    ids[new_rows[swallowed]] = -1
    return Rematch(ids, part_of, held)


def _overlaps(
    known: Columns, new: Columns, groups: Sequence[Sequence[int]] | None
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    """The rows of each overlapping pair; their shared time over their union, the old call and the new."""
    from squeakscope.evaluation.overlap import Overlaps

    group_of = {channel: index for index, group in enumerate(groups or ()) for channel in group}
    tables = (
        pd.DataFrame(
            {name: calls[name] for name in ("start_s", "end_s")}
            | {"recording": [group_of.get(channel, -1) for channel in calls["channel"].tolist()]}
        )
        for calls in (known, new)
    )
    found = Overlaps.of(*tables)
    old_rows, new_rows = found.truth_rows, found.found_rows
    apart = known["low_hz"][old_rows] > new["high_hz"][new_rows]
    apart |= known["high_hz"][old_rows] < new["low_hz"][new_rows]
    old_rows, new_rows, iou = old_rows[~apart], new_rows[~apart], found.iou[~apart]
    old_s, new_s = found.truth.areas[old_rows], found.found.areas[new_rows]
    shared_s = iou * (old_s + new_s) / (1 + iou)
    return old_rows, new_rows, iou, shared_s / old_s, shared_s / new_s
