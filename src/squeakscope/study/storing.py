"""Writing a recording's result, so that call ids and review edits carry over from its previous one."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from squeakscope.core.arrays import Columns, Ints
from squeakscope.core.calls import KEPT
from squeakscope.core.errors import StudyError
from squeakscope.pipeline.runner import RecordingResult
from squeakscope.study.columns import join, pack_columns, pack_contour, take, to_columns
from squeakscope.study.database import Transaction, storable
from squeakscope.study.identity import Identity
from squeakscope.study.overlay import (
    IDS_A_RECORDING,
    LATEST_EDITS,
    blank_detections,
    id_range,
    read_detections,
)
from squeakscope.study.rematching import rematch

# The study works these out whenever calls are read.
_DERIVED = ("recording", "interval_s", "reviewed", "relabelled")
_BOX = ("channel", "start_s", "end_s", "low_hz", "high_hz")


def allocate_ids(db: Transaction, recording_id: int, count: int) -> Ints:
    query = "SELECT recording, last_number FROM recordings WHERE recording_id = ?"
    name, last = db.execute(query, (recording_id,)).fetchone()
    if last + count >= IDS_A_RECORDING:
        raise StudyError(
            f"{name}: a recording may have {IDS_A_RECORDING - 1:,} calls at most. Split the file."
        )
    db.execute("UPDATE recordings SET last_number = ? WHERE recording_id = ?", (last + count, recording_id))
    return id_range(recording_id)[0] + np.arange(last + 1, last + count + 1, dtype=np.int64)


def store_result(
    db: Transaction, name: str, result: RecordingResult, identity: Identity, run_id: int | None, job: str
) -> None:
    """A failed result hides the recording's earlier calls and edits until it next succeeds."""
    db.execute("INSERT OR IGNORE INTO recordings (recording) VALUES (?)", (name,))
    recording_id = db.recording_id(name)
    values = asdict(identity) | {
        "status": "failed" if result.error else "ok",
        "error": storable(result.error),
        "run_id": run_id,
        "job": job,
        "notes": "",
        "channel_groups": json.dumps(result.source.channel_groups),
        **{
            key: getattr(result, key)
            for key in ("duration_s", "sample_rate", "channels", "low_hz", "high_hz")
        },
        "flags": ";".join(result.flags),
        "checks": json.dumps([_without_nan(asdict(check)) for check in result.checks]),
        "calls": None if result.error else _store_calls(db, recording_id, result),
    }
    assignments = ", ".join(f"{key} = ?" for key in values)
    db.execute(
        f"UPDATE recordings SET {assignments} WHERE recording_id = ?", (*values.values(), recording_id)
    )


def _without_nan(values: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, which is the noise level of a dead channel, and SQLite's JSON functions refuse it."""
    return {name: None if value != value else value for name, value in values.items()}


def _store_calls(db: Transaction, recording_id: int, result: RecordingResult) -> int:
    """Replace a recording's detections, and count those that are kept before any review."""
    span = id_range(recording_id)
    old = read_detections(db, recording_id)
    new = {name: column for name, column in to_columns(result.calls).items() if name not in _DERIVED}
    edits = db.execute(LATEST_EDITS, (*span, db.setting("step", 0))).fetchall()
    statuses = {call_id: status for call_id, status, *_ in edits if status}
    match = rematch(_known_boxes(db, span, old), new, statuses, result.source.channel_groups)
    ids = match.call_ids
    ids[ids == 0] = allocate_ids(db, recording_id, int((ids == 0).sum()))
    new |= {"call_id": ids, "_retired": np.zeros(len(ids), bool), "_part_of": match.part_of}

    # Reviewed calls that were not found again stay, even if their edits are undone: those may be redone.
    query = "SELECT call_id FROM edits WHERE call_id BETWEEN ? AND ? AND status IS NOT NULL"
    reviewed = [*(one for (one,) in db.execute(query, span)), *match.held.tolist()]
    stays = np.isin(old["call_id"], reviewed) & ~np.isin(old["call_id"], ids)
    old["_retired"] |= ~np.isin(old["call_id"], match.held)
    gone = old["call_id"][~stays]
    db.execute("UPDATE edits SET guess = NULL WHERE call_id BETWEEN ? AND ? AND box_id IS NULL", span)
    db.executemany("DELETE FROM contours WHERE call_id = ?", gone[:, None].tolist())
    db.executemany("DELETE FROM clusters WHERE call_id = ?", np.setdiff1d(gone, ids)[:, None].tolist())
    contours = zip(ids.tolist(), result.contours, strict=False)
    db.executemany(
        "INSERT OR REPLACE INTO contours VALUES (?, ?)",
        ((call_id, pack_contour(contour)) for call_id, contour in contours if call_id > 0 and len(contour)),
    )
    calls = take(new, ids > 0)
    if stays.any():
        calls = join([calls, take({name: old[name] for name in old if name not in _DERIVED}, stays)])
    db.execute("INSERT OR REPLACE INTO detections VALUES (?, ?)", (recording_id, pack_columns(calls)))
    if len(old["call_id"]) or edits:
        db.set_setting("revision", db.setting("revision", 0) + 1)
    return int(((calls["status"] == KEPT) & ~calls["_retired"]).sum())


def _known_boxes(db: Transaction, span: tuple[int, int], old: Columns) -> Columns:
    """The box of each detection, and then the latest that the user gave to each call."""
    query = (
        "SELECT call_id, columns, max(step) FROM edits JOIN boxes USING (box_id) "
        "WHERE call_id BETWEEN ? AND ? GROUP BY call_id"
    )
    boxes = {call_id: json.loads(text) for call_id, text, _ in db.execute(query, span)}
    drawn = blank_detections(np.array(list(boxes), np.int64))
    for name in _BOX:
        drawn[name][:] = [box[name] for box in boxes.values()]
    known = join([{name: part[name] for name in ("call_id", "_part_of", *_BOX)} for part in (old, drawn)])
    return known | {"_drawn": np.arange(len(known["call_id"])) >= len(old["call_id"])}
