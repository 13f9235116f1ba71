"""`import`: make a study of calls that Squeakscope or another tool has already marked."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from squeakscope.api.report_inputs import check_compare
from squeakscope.api.run import StudyResult, finish, remember
from squeakscope.core.errors import TableError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.io.tables import read_calls
from squeakscope.pipeline.executors import local_workers
from squeakscope.study import Study
from squeakscope.study.animals import assign_animals, current_sheet
from squeakscope.study.importing import Marked, audio_root, import_recordings, recording_name
from squeakscope.study.recipes import changed_recipe


def import_tables(
    tables: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    sheet: str | Path | None = None,
    compare: str | None = None,
    audio: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    species: str | None = None,
    sample_rate: int | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> StudyResult:
    """Add tables of any known format to the study in the folder `output`, and write its tables and report.

    Calls keep their times, labels and status. They are measured again where the audio is found: where the
    table says, beside it, or in `audio`. `columns` maps the columns of a table whose format is unknown.
    If any table fails, the others are still imported, and then IncompleteError is raised.
    """
    study = Study(output)
    exists = study.database.exists()
    stored = study.recipe_settings() if exists else {}
    recipe = changed_recipe(stored, {"species": species, "sample_rate": sample_rate})
    sheet, rows = current_sheet(study, sheet)
    check_compare(rows, compare)

    given = [tables] if isinstance(tables, str | os.PathLike) else tables
    paths = list(dict.fromkeys(Path(os.path.abspath(table)) for table in given))  # noqa: PTH100
    by_path: dict[str, Marked] = {}
    errors = []
    for number, path in enumerate(paths):
        progress(f"Reading {path.name}", number, len(paths))
        try:
            by_path |= _read(path, by_path, columns, audio, recipe.sample_rate)
        except TableError as error:
            errors.append(str(error))
    if not by_path:
        raise TableError("\n".join(errors) or "The tables name no recording. Give a table of calls.")

    folder = audio_root(study, list(by_path.values()))
    marked = {recording_name(path, folder): item for path, item in by_path.items()}
    earlier = study.recordings()["recording"].tolist() if exists else []
    groups = assign_animals(rows, [*marked, *earlier], sheet)
    with local_workers(jobs) as workers:
        study = Study.create(output, exist_ok=True)
        with study.exclusive():
            remember(study, sheet, compare)
            work = import_recordings(study, folder, marked, recipe, groups, workers, progress)
            return finish(study, replace(work, errors=errors), progress)


def _read(
    table: Path,
    earlier: Mapping[str, Marked],
    columns: Mapping[str, str] | None,
    audio: str | Path | None,
    sample_rate: int | None,
) -> dict[str, Marked]:
    """One table's recordings. It may add other channels to an earlier table's, but never the same ones."""
    found = read_calls(table, columns=columns, audio=audio, sample_rate=sample_rate)
    rows_of = found.calls.groupby("recording", sort=False).indices
    marked = {}
    for row in found.recordings.itertuples():
        calls = found.calls.iloc[rows_of.get(row.recording, [])]
        rate = None if pd.isna(row.sample_rate) else int(row.sample_rate)
        error = row.error or f"{row.recording}: {table.name} lists it as failed. Analyse it again."
        flags = tuple(filter(None, row.flags.split(";")))
        item = Marked(
            row.recording, (table,), calls, error * (row.status != "ok"), row.duration_s, rate, flags
        )
        if before := earlier.get(row.recording):
            if set(before.calls["channel"]) & set(calls["channel"]):
                raise TableError(
                    f"{table}: marks {Path(row.recording).name}, as {before.tables[0].name} does, so its "
                    "calls would count twice. It was left out; import only one of the two."
                )
            calls = pd.concat([before.calls, calls], ignore_index=True)
            item = replace(item if before.error else before, tables=(*before.tables, table), calls=calls)
        marked[row.recording] = item
    return marked
