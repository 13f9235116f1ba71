"""The blind accuracy check. Its windows reach the page without their recording, group or detections."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from squeakscope.api.accuracy import accuracy
from squeakscope.app.routes.common import TheStudy, answer, check_unchanged
from squeakscope.study import Box, Study
from squeakscope.study.edits import CallId

router = APIRouter()


@router.get("/accuracy")
def windows(opened: TheStudy) -> Response:
    """The scores come only once every window is done, so that they cannot sway the marking."""
    study = opened.study
    table, marks = study.accuracy.windows(), _marks(study)
    listed = [
        {"window": one.window_id, "start_s": one.start_s, "end_s": one.end_s, "done": one.done}
        | {"marks": marks.get(one.window_id, [])}
        for one in table.itertuples()
    ]
    return answer(windows=listed, scores=accuracy(study) if len(table) and table["done"].all() else None)


@router.post("/accuracy/windows")
def add_windows(opened: TheStudy, count: Annotated[int, Body()], duration_s: Annotated[float, Body()]) -> int:
    """Returns how many were added."""
    before = len(opened.study.accuracy.windows())
    return len(opened.study.accuracy.add_windows(count, duration_s)) - before


@router.post("/accuracy/marks")
def mark(
    opened: TheStudy, window: Annotated[CallId, Body()], value: list[Box], seen: list[Box] | None = None
) -> list[Box]:
    stored = [Box(**box) for box in _marks(opened.study).get(window, [])]
    check_unchanged(seen, stored, "This window's marks")
    opened.study.accuracy.mark(window, value)
    return value


@router.post("/accuracy/clear")
def clear(opened: TheStudy) -> None:
    opened.study.accuracy.clear()
    opened.pictures.clear()


def _marks(study: Study) -> dict[Any, list[dict[str, Any]]]:
    table = study.accuracy.marks().set_index("window_id")[list(Box.model_fields)]
    table = table.astype(object).where(table.notna(), None)
    return {window: own.to_dict("records") for window, own in table.groupby(level=0)}
