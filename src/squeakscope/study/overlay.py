"""Reading a recording's calls: its detections, with the review laid over them."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Columns, Floats, Ints
from squeakscope.core.calls import KEPT
from squeakscope.core.contour import Contour
from squeakscope.study.columns import blank_calls, join, take, unpack_columns, unpack_contour
from squeakscope.study.database import Transaction

IDS_A_RECORDING = 10_000_000
MERGED = "merged"

# With max(), SQLite takes the other columns from the row that holds the maximum.
LATEST_EDITS = (
    "SELECT call_id, status, label, box_id, guess, guess_score, guess_scheme, max(step) FROM edits "
    "WHERE call_id BETWEEN ? AND ? AND step <= ? GROUP BY call_id"
)


def id_range(recording_id: int) -> tuple[int, int]:
    return recording_id * IDS_A_RECORDING, (recording_id + 1) * IDS_A_RECORDING - 1


def type_names(db: Transaction) -> dict[str, str]:
    """What the review calls each of the classifiers' types that it renamed."""
    row = db.execute("SELECT type_names FROM steps WHERE step = ?", (db.setting("step", 0),)).fetchone()
    return json.loads(row[0]) if row else {}


def blank_detections(call_ids: Ints) -> Columns:
    """Rows as they are stored, with two columns of the study's own.

    `_retired` marks a call that the latest run did not find, which shows only while it has an edit.
    `_part_of` is the id of the edited call inside which this one was found, or 0.
    """
    count = len(call_ids)
    return blank_calls(call_ids) | {"_retired": np.ones(count, bool), "_part_of": np.zeros(count, np.int64)}


def read_detections(db: Transaction, recording_id: int) -> Columns:
    row = db.execute("SELECT packed FROM detections WHERE recording_id = ?", (recording_id,)).fetchone()
    stored = unpack_columns(row[0]) if row else {"call_id": np.empty(0, np.int64)}
    return blank_detections(stored["call_id"]) | stored


def read_calls(db: Transaction, recording_id: int) -> Columns:
    """A recording's calls as the user sees them, in order of time. A failed recording has none."""
    query = "SELECT recording, status, channel_groups FROM recordings WHERE recording_id = ?"
    name, status, groups = db.execute(query, (recording_id,)).fetchone() or ("", "", "null")
    if status != "ok":
        recording_id = 0
    calls = _apply_edits(db, recording_id, read_detections(db, recording_id))
    calls["recording"] = np.full(len(calls["call_id"]), name, object)
    calls["interval_s"] = _intervals_s(calls, json.loads(groups))
    if db.execute("SELECT 1 FROM clusters LIMIT 1").fetchone():
        query = "SELECT call_id, cluster FROM clusters WHERE call_id BETWEEN ? AND ?"
        ids, clusters = np.array(db.execute(query, id_range(recording_id)).fetchall()).reshape(-1, 2).T
        calls["cluster"] = np.append(clusters, np.nan)[pd.Index(ids).get_indexer(calls["call_id"])]
    return calls


def read_contours(db: Transaction, call_ids: Iterable[int]) -> list[Contour]:
    query = (
        "SELECT coalesce((SELECT contour FROM boxes WHERE box_id = (SELECT box_id FROM edits "
        "WHERE call_id = ?1 AND step <= ?2 ORDER BY step DESC LIMIT 1)), "
        "(SELECT packed FROM contours WHERE call_id = ?1), x'')"
    )
    step = db.setting("step", 0)
    return [unpack_contour(db.execute(query, (int(one), step)).fetchone()[0]) for one in call_ids]


def _apply_edits(db: Transaction, recording_id: int, calls: Columns) -> Columns:
    rows = db.execute(LATEST_EDITS, (*id_range(recording_id), db.setting("step", 0))).fetchall()
    # The last row is blank, for the calls whose position among the edits is -1.
    edits = np.array([*rows, (-1, *[None] * 7)], object)
    ids = edits[:, 0].astype(np.int64)
    own = edit = np.full(len(calls["call_id"]), -1)
    if rows:
        if len(drawn := np.setdiff1d(ids[pd.notna(edits[:, 3])], calls["call_id"])):
            calls = join([calls, blank_detections(drawn)])
        index = pd.Index(ids)
        own = index.get_indexer(calls["call_id"])
    reviewed = pd.notna(edits[:, 1])[own]
    if rows:
        edit = np.where(reviewed, own, index.get_indexer(calls["_part_of"]))
    status, label, box_id = edits[edit, 1:4].T
    decided, relabelled, boxed = pd.notna(edits[:, 1:4])[edit].T
    _apply_boxes(db, calls, np.flatnonzero(boxed & reviewed), box_id[boxed & reviewed])
    if names := type_names(db):
        codes, types = pd.factorize(calls["label"])
        calls["label"] = np.array([names.get(name, name) for name in types], object)[codes]
    guessed = pd.notna(edits[:, 4])[own]
    for name, column in zip(("label", "label_score", "scheme"), edits[own[guessed], 4:7].T, strict=True):
        calls[name][guessed] = column
    calls["status"][decided] = status[decided]
    calls["label"][relabelled], calls["label_score"][relabelled] = label[relabelled], np.nan
    calls["reviewed"], calls["relabelled"] = decided, relabelled.copy()

    hidden = (status == MERGED) | (~reviewed & (calls.pop("_retired") | boxed))
    del calls["_part_of"]
    order = np.lexsort((calls["call_id"], calls["start_s"]))
    order = order[~hidden[order]]
    return calls if np.array_equal(order, np.arange(len(hidden))) else take(calls, order)


def _apply_boxes(db: Transaction, calls: Columns, rows: Ints, box_ids: Ints) -> None:
    query = "SELECT columns FROM json_each(?) JOIN boxes ON box_id = value ORDER BY json_each.key"
    texts = [text for (text,) in db.execute(query, (json.dumps(box_ids.tolist()),))] if len(rows) else []
    boxes = json.loads(f"[{','.join(texts)}]")
    for name in boxes[0] if boxes else ():
        calls[name][rows] = [box[name] for box in boxes]


def _intervals_s(calls: Columns, channel_groups: list[list[int]] | None) -> Floats:
    """The silence before each kept call. Channels of different animals are timed apart."""
    intervals_s = np.full(len(calls["call_id"]), np.nan)
    kept = calls["status"] == KEPT
    for group in channel_groups or [None]:
        rows = np.flatnonzero(kept if group is None else kept & np.isin(calls["channel"], group))
        intervals_s[rows[1:]] = calls["start_s"][rows[1:]] - calls["end_s"][rows[:-1]]
    return intervals_s
