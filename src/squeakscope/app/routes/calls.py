"""One recording's calls, and the edits of a review."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from squeakscope.app.routes.common import TheStudy, answer
from squeakscope.app.session import Opened
from squeakscope.core.calls import BOX_COLUMNS
from squeakscope.study import Change, Edit
from squeakscope.study.edits import CallId

router = APIRouter()

SHOWN_COLUMNS = [
    *("recording", "channel", "call_id", "status", "reviewed", "label", "label_score", "score", *BOX_COLUMNS),
    *("mean_hz", "peak_hz", "bandwidth_hz", "slope_hz_per_s", "harmonic_fraction", "snr_db", "flags"),
]
Revision = Annotated[int | None, Body(embed=True)]
"""The one that the tab last saw; None once the user has chosen to save over another tab's changes."""
CallIds = Annotated[list[CallId], Body(embed=True, max_length=1000)]


@router.get("/calls")
def calls(opened: TheStudy, recording: str) -> Response:
    return answer(calls=opened.study.calls(recording, all_rows=True, columns=SHOWN_COLUMNS))


@router.post("/calls")
def calls_by_id(opened: TheStudy, call_ids: CallIds) -> Response:
    return answer(calls=opened.study.calls_by_id(call_ids)[SHOWN_COLUMNS])


@router.post("/contours")
def contours(opened: TheStudy, call_ids: CallIds) -> Response:
    return answer(
        contours=[
            {
                "time_s": contour.time_s.round(5).tolist(),
                "frequency_hz": contour.frequency_hz.round().tolist(),
            }
            for contour in opened.study.contours(call_ids)
        ]
    )


@router.post("/edit")
def edit(opened: TheStudy, edits: list[Edit], revision: Revision = None) -> Response:
    return _answer_change(opened, opened.study.edit(edits, revision=revision))


@router.post("/undo")
def undo(opened: TheStudy, revision: Revision = None) -> Response:
    return _answer_change(opened, opened.study.undo(revision=revision))


@router.post("/redo")
def redo(opened: TheStudy, revision: Revision = None) -> Response:
    return _answer_change(opened, opened.study.redo(revision=revision))


def _answer_change(opened: Opened, change: Change) -> Response:
    opened.edited = True
    can_undo, can_redo = opened.study.history()
    # After a large change the page loads what it shows again, in place of being sent every call.
    reload = change.renamed or len(change.calls) > 5000
    parts: dict[str, Any] = {"calls": change.calls[SHOWN_COLUMNS].head(0 if reload else None)}
    parts |= {"removed": change.removed, "reload": reload, "summary": change.summary}
    return answer(**parts, revision=change.revision, undo=can_undo, redo=can_redo)
