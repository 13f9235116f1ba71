"""How a sheet or some tables would be read, shown before anything is stored."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import APIRouter, Body

from squeakscope.app.routes.common import Choices, Text
from squeakscope.core.errors import SqueakscopeError, TableError
from squeakscope.core.wording import listed
from squeakscope.io.audio import find_recordings
from squeakscope.io.reading import Reading, merged
from squeakscope.io.sheet import SHEET_HEADINGS, SHEET_ROLES, match_sheet, read_sheet
from squeakscope.io.tables import read_calls
from squeakscope.io.tables.collecting import AUTOMATIC, read_cells
from squeakscope.io.tables.formats.columns import KNOWN_HEADINGS
from squeakscope.io.tables.formats.locating import AudioPlaces
from squeakscope.io.tables.paths import find_tables, path_from
from squeakscope.io.tables.rows import ascii_start, is_audacity

router = APIRouter()
MOST_TABLES, SHOWN_ROWS = 20, 6
_OFFERED = {
    "sheet": SHEET_ROLES,
    "table": (
        "recording",
        "label",
        "start_s",
        "end_s",
        "duration_s",
        "low_hz",
        "high_hz",
        "channel",
        "status",
    ),
}


@router.get("/reading/roles")
def offered_roles(kind: Literal["sheet", "table"]) -> tuple[str, ...]:
    """Those for which the preview lets a column be chosen."""
    return _OFFERED[kind]


@router.post("/reading")
def try_reading(
    kind: Annotated[Literal["sheet", "table"], Body()],
    paths: Annotated[list[str], Body(min_length=1)],
    audio: Text = "",
    study_audio: Text = "",
    columns: Choices = None,
) -> dict[str, Any]:
    """A doubt is an answer too: it comes as `problem`, with the first rows of the file that raised it."""
    choices = {name: heading for name, heading in (columns or {}).items() if heading != AUTOMATIC}
    files = find_tables(list(map(Path, paths))) if kind == "table" else [Path(paths[0])]
    readings, notes, problem, shown, calls = list[Reading](), [], "", files[0], None
    try:
        if kind == "sheet":
            notes = _try_sheet(shown, choices, audio, readings)
        else:
            places = AudioPlaces(audio or None, also=Path(study_audio) if study_audio else None)
            for shown in files[:MOST_TABLES][::-1]:
                found = read_calls(shown, columns=choices, audio=places)
                readings, calls = [found.reading, *readings], found.calls
                notes += [name for name in found.recordings["recording"] if not Path(name).is_file()]
            notes = [f"Audio not found: {listed((Path(name).name for name in notes), 3)}."] * bool(notes)
            notes += [f"This shows {MOST_TABLES} of {len(files)} tables."] * (len(files) > MOST_TABLES)
    except SqueakscopeError as error:
        problem, calls = str(error).replace(str(shown), shown.name), None
    readings = merged(readings) if kind == "sheet" or not problem else []
    return {
        "problem": problem,
        "file": shown.name,
        "lines": [line for reading in readings for line in reading.lines()],
        "notes": notes,
        "roles": readings[0].columns if readings else {},
        "counted": sorted({name for one in readings for name in one.labels} - {"unlabelled"}),
        "left_out": sorted({name for one in readings for name in one.left_out} - {"rejected"}),
        **_first_rows(shown, kind, choices, calls),
    }


def recording_names(folder: str | Path | None) -> list[str]:
    """The audio by which a sheet's column of recordings is found, before a study has any."""
    with suppress(SqueakscopeError):
        return [path_from(path, folder) for path in find_recordings(folder)] if folder else []
    return []


def _try_sheet(path: Path, choices: dict[str, str], audio: str, readings: list[Reading]) -> list[str]:
    """Add the sheet's reading, and say how its rows pair with the audio."""
    recordings = recording_names(audio)
    sheet = read_sheet(path, choices, recordings)
    readings += filter(None, [Reading.of(sheet)])
    if not recordings:
        return []
    if (match := match_sheet(sheet, recordings, path.name)).doubt:
        raise TableError(match.doubt)
    return match.notes()


def _first_rows(path: Path, kind: str, choices: dict[str, str], calls: pd.DataFrame | None) -> dict[str, Any]:
    """The file's own cells, among which columns can be chosen; or, for a file that is no table, its calls."""
    with suppress(SqueakscopeError):
        start = ascii_start(path)
        if not (is_audacity(path, start) or start.startswith(("MATLAB ", "File type"))):
            known, every = (KNOWN_HEADINGS if kind == "table" else SHEET_HEADINGS), {"worksheet": "all"}
            cells = read_cells(path, known, remembered=every, header_optional=kind == "table")
            worksheets = cells.reading.worksheets
            if "worksheet" in choices:
                cells = read_cells(path, known, remembered=choices, header_optional=kind == "table")
            texts = [cells.text(heading)[:SHOWN_ROWS] for heading in cells.columns]
            rows = list(zip(*texts, strict=True))
            return {
                "headings": list(cells.columns),
                "rows": rows,
                "worksheets": worksheets,
                "can_choose": True,
            }
    boxes = (
        pd.DataFrame()
        if calls is None
        else calls[["start_s", "end_s", "low_hz", "high_hz", "label", "status"]]
    )
    rows = boxes[:SHOWN_ROWS].round(4).astype(object).fillna("").astype(str).to_numpy().tolist()
    return {"headings": list(boxes), "rows": rows, "worksheets": [], "can_choose": False}
