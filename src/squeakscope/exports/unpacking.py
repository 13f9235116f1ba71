"""Make a study of an archive again."""

import json
import sqlite3
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.calls import calls_table
from squeakscope.core.errors import StudyError, TableError
from squeakscope.core.progress import Progress
from squeakscope.exports.archive import (
    CALLS,
    CONTOURS,
    EVENTS,
    EXCLUDED,
    FORMAT_VERSION,
    MODELS,
    PACKAGE,
    STUDY,
)
from squeakscope.exports.private import is_plain_name
from squeakscope.io.atomic import atomic_path
from squeakscope.io.tables.contours import contours_of
from squeakscope.io.text import unguard_formula
from squeakscope.pipeline.recipe import STAGES
from squeakscope.reporting.study.timing import FIRST_READING, TRIGGER
from squeakscope.study import Study
from squeakscope.study.identity import identify
from squeakscope.study.snapshot import restore_snapshot

MAX_UNPACKED_BYTES = 4 << 30
"""About two million calls with their contours."""
_MAX_JSON_BYTES = 256 << 20
# From version 3.1, pandas always reads floats exactly, and is retiring the option.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
_DTYPES = {"number": float, "integer": "Int64", "boolean": "boolean", "string": object}
_POINTS = {"call_id": np.int64, "time_s": float, "frequency_hz": np.float32, "level_db": np.float32}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    sqlite3.Error,
    EOFError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    RuntimeError,
)


def unpack_archive(path: Path, folder: str | Path, progress: Progress) -> Study:
    """A new study in `folder`. If the archive is damaged, none is left there."""
    if Study(folder).database.exists():
        raise StudyError(
            f"{folder}: there is already a study here, and an archive is a whole study. Choose a new folder."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            snapshot = _snapshot(archive, path)
            progress("Reading the calls", 0, 3)
            calls = pd.concat([_read_calls(archive, name) for name in (CALLS, EXCLUDED)], ignore_index=True)
            progress("Reading the contours", 1, 3)
            points = pd.read_csv(archive.open(CONTOURS), dtype=_POINTS)
            progress("Making the study", 2, 3)
            study = Study.create(folder)
            try:
                restore_snapshot(study, snapshot, calls_table(calls), lambda rows: contours_of(rows, points))
                _restore_files(study, archive, snapshot)
            except BaseException:
                with suppress(OSError):
                    study.database.path.unlink()
                raise
    except OSError as error:
        raise TableError(f"{path}: cannot be opened ({error.strerror or error}). Check the path.") from error
    except _DAMAGE as error:
        raise TableError(
            f"{path}: is damaged, or was changed after it was exported ({error}). Download it again."
        ) from error
    return study


def _snapshot(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    if not {PACKAGE, STUDY} <= sizes.keys():
        raise TableError(
            f"{path}: is not an archive from Squeakscope. If it holds tables, unpack it and import those."
        )
    if sum(sizes.values()) > MAX_UNPACKED_BYTES or max(sizes[PACKAGE], sizes[STUDY]) > _MAX_JSON_BYTES:
        raise TableError(
            f"{path}: unpacks to over {MAX_UNPACKED_BYTES >> 30} GB, which is more than a study holds."
        )
    snapshot = json.loads(archive.read(STUDY))
    if snapshot["version"] > FORMAT_VERSION:
        raise TableError(f"{path}: was written by a newer Squeakscope. Upgrade Squeakscope to import it.")
    if not all(map(is_plain_name, snapshot["files"]["recording"])):
        raise ValueError("a recording lies outside the audio folder")
    return snapshot


def _read_calls(archive: zipfile.ZipFile, name: str) -> pd.DataFrame:
    (resource,) = (one for one in json.loads(archive.read(PACKAGE))["resources"] if one["path"] == name)
    dtypes = {one["name"]: _DTYPES[one["type"]] for one in resource["schema"]["fields"]}
    options = {"keep_default_na": False, "na_values": [""]} | _EXACT_FLOATS
    table = pd.read_csv(archive.open(name), header=0, names=list(dtypes), dtype=dtypes, **options)
    for heading, column in table.items():
        if column.dtype == object:
            table[heading] = column.map(
                {text: unguard_formula(text) for text in column.dropna().unique()}
            ).astype(object)
        elif column.notna().all() and hasattr(column.dtype, "numpy_dtype"):
            table[heading] = column.astype(column.dtype.numpy_dtype)
    return table


def _restore_files(study: Study, archive: zipfile.ZipFile, snapshot: dict[str, Any]) -> None:
    """Only files whose names are made here are written, whatever else the archive holds."""

    def extract(name: str, target: str) -> Path:
        with atomic_path(study.folder / target) as scratch:
            scratch.write_bytes(archive.read(name))
        return study.folder / target

    if isinstance(snapshot["events"], dict):
        free = next(
            name for name in (EVENTS, f"events {study.stamp[:8]}.csv") if not (study.folder / name).exists()
        )
        study.set_setting("events", study.places(path := extract(EVENTS, free)))
        study.remember(FIRST_READING, {identify(path).checksum: snapshot["events"]})
    elif snapshot["events"] == TRIGGER:
        study.set_setting("events", TRIGGER)
    recipe = study.setting("recipe", {})
    for stage in STAGES:
        for name in (f"{MODELS}/{stage}.sqm", f"{MODELS}/{stage}.mat"):
            if recipe.get(stage, {}).get("model") == name:
                recipe[stage]["model"] = str(extract(name, name))
                study.set_setting("recipe", recipe)
                study.set_setting("model_copies", study.setting("model_copies", {}) | {stage: name})
