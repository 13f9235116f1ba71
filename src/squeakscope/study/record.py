"""A study's record: where it is, its settings, its runs and its recordings."""

import datetime
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from squeakscope.core.errors import AudioError, StudyError, TableError
from squeakscope.core.recording import Recording
from squeakscope.core.version import VERSION
from squeakscope.io.atomic import remove_scraps
from squeakscope.io.audio import open_recording
from squeakscope.io.audio.files import natural_path_key
from squeakscope.io.reading import Reading, merged
from squeakscope.io.sheet import read_sheet
from squeakscope.io.tables import path_from
from squeakscope.pipeline.recipe import Recipe, build_recipe
from squeakscope.study import whereabouts
from squeakscope.study.database import FILE_NAME, Database, Transaction, now
from squeakscope.study.identity import Identity, holds, identify, size_and_time
from squeakscope.study.info import Info
from squeakscope.study.recipes import keep_models

OUTPUTS = ("calls.csv", "recordings.csv", "animals.csv", "comparisons.csv", "report.html")
SHEET_READING, TABLE_READINGS = "sheet reading", "table readings"
_SUBFOLDERS = ("tables", "figures", "models", "exports")
UPGRADED_RUN = "upgraded run"
_SHEET_SEEN = "sheet seen"
_RECORDINGS = (
    "SELECT recording_id, recording, status, calls, duration_s, sample_rate, channels, low_hz, high_hz, "
    "trim(flags || ';' || notes, ';') AS flags, error, coalesce(kind, 'run') AS origin, run_id, checksum "
    "FROM recordings LEFT JOIN runs USING (run_id)"
)


def recipe_used(db: Transaction, recording_id: int) -> dict[str, Any]:
    query = "SELECT recipe FROM results JOIN runs USING (run_id) WHERE recording_id = ?"
    row = db.execute(query, (recording_id,)).fetchone()
    return json.loads(row[0]) if row else db.setting("recipe", {})


class Record:
    """The part of `Study` that does not concern single calls."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(os.path.abspath(folder))  # noqa: PTH100 (resolve() would expand mapped drives)
        self.database = Database(self.folder / FILE_NAME)

    def __fspath__(self) -> str:
        """A study may be given wherever its folder may."""
        return str(self.folder)

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Open a study by its folder, or by the path of its `study.sqlite`."""
        study = cls(Path(folder).parent if Path(folder).name == FILE_NAME else folder)
        if not study.database.exists():
            raise StudyError(
                f"{folder}: there is no study here. Give the folder that holds {FILE_NAME}, "
                "or make one with `squeakscope run`."
            )
        return study

    @classmethod
    def create(
        cls,
        folder: str | Path,
        *,
        name: str | None = None,
        audio_folder: str | Path | None = None,
        exist_ok: bool = False,
    ) -> Self:
        """Make an empty study. With `exist_ok`, one that is already there is opened as it is."""
        study = cls(folder)
        if study.database.exists():
            if exist_ok:
                return study
            raise StudyError(f"{folder}: there is already a study here. Open it, or choose another folder.")
        if taken := [output for output in OUTPUTS if (study.folder / output).exists()]:
            raise StudyError(
                f"{folder}: holds {taken[0]}, which a study would overwrite. Give it a folder of its own."
            )
        info = Info.parse({"name": name or study.folder.name or "Study", "date": datetime.date.today()})
        try:
            study.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StudyError(
                f"{folder}: cannot be made into a study's folder ({error.strerror}). Choose another place."
            ) from error
        with study.exclusive():
            if not study.database.exists():
                study.database.create({"info": info.model_dump(mode="json")})
        if audio_folder is not None:
            study.set_audio_folder(audio_folder)
        return study

    @contextmanager
    def exclusive(self, wait_s: float = 0) -> Iterator[None]:
        """Held by a run or an import, so that a second one is refused. Reading and reviewing go on."""
        lock = FileLock(self.folder / ".study.lock")
        try:
            lock.acquire(timeout=wait_s)
        except Timeout as error:
            raise StudyError(
                f"{self.folder}: another run or import is writing this study. Wait for it, or stop it."
            ) from error
        except OSError as error:
            raise StudyError(
                f"{self.folder}: cannot be changed ({error.strerror}). Copy it to a folder of your own."
            ) from error
        try:
            self._remove_scraps()
            yield
        finally:
            lock.release()

    def setting(self, name: str, default: Any = None) -> Any:
        """A JSON value that the study remembers, such as `compare` or `events`."""
        with self.database.read() as db:
            return db.setting(name, default)

    def set_setting(self, name: str, value: Any) -> None:
        if self.setting(name) != value:
            with self.database.write() as db:
                db.set_setting(name, value)

    def remember(self, topic: str, value: Any, version: int = 1) -> None:
        """Store a JSON value with the version of its layout, such as how the sheet was read."""
        self.set_setting(f"remembered {topic}", {"version": version, "value": value})

    def recall(self, topic: str, default: Any = None, version: int = 1) -> Any:
        """What `remember` stored. A layout later than `version` raises StudyError."""
        stored = self.setting(f"remembered {topic}")
        if stored is None:
            return default
        if stored["version"] > version:
            raise StudyError(
                f"{self.folder}: a newer Squeakscope saved its {topic}. Upgrade Squeakscope to use them."
            )
        return stored["value"]

    @property
    def stamp(self) -> str:
        """Differs after any change at all, so what was made from an equal stamp is up to date."""
        return self.setting("stamp")

    @property
    def info(self) -> Info:
        return Info.parse(self.setting("info"))

    def set_info(self, info: Info) -> None:
        self.set_setting("info", info.model_dump(mode="json"))

    @property
    def recipe(self) -> Recipe:
        """The recipe that the next run uses unless it is given options. `runs()` has those used so far."""
        return build_recipe(settings=self.recipe_settings())

    def recipe_settings(self) -> dict[str, Any]:
        """The recipe as stored. A model file that is no longer there is replaced by the study's copy."""
        with self.database.read() as db:
            settings, copies = db.setting("recipe", {}), db.setting("model_copies", {})
        for stage, copy in copies.items():
            if "model" in settings.get(stage, {}) and not Path(settings[stage]["model"]).is_file():
                settings[stage]["model"] = str(self.folder / copy)
        return settings

    def set_recipe(self, recipe: Recipe) -> None:
        """Change the settings of the next run. The edit `SetRecipe` does so in a step that can be undone."""
        settings = self.kept_recipe(recipe)
        with self.database.write() as db:
            for name, value in settings.items():
                db.set_setting(name, value)

    def kept_recipe(self, recipe: Recipe) -> dict[str, Any]:
        """The study's settings for a recipe, once its models have been copied in."""
        return {"recipe": recipe.to_dict(), "model_copies": keep_models(recipe, self.folder)}

    @property
    def audio_folder(self) -> Path | None:
        """Where the audio is: where it lay relative to the study if any is there, or else where it last was."""
        with self.database.read() as db:
            return whereabouts.audio_folder(db, self.folder)

    def audio_places(self) -> list[Path]:
        """Both of the places that `audio_folder` chooses from."""
        with self.database.read() as db:
            return whereabouts.stored_places(db, self.folder, "audio_folder")

    def set_audio_folder(self, folder: str | Path) -> None:
        """Say where the next run looks. To find a study's lost audio there, use `study.files.relink`."""
        if not Path(folder).is_dir():
            raise StudyError(f"{folder}: there is no such folder. Give the folder that holds the recordings.")
        self.set_setting("audio_folder", self.places(folder))

    def places(self, path: str | Path) -> list[str]:
        """How a path is remembered: relative to the study, if they share a drive, and in full."""
        return [path_from(path, self.folder), os.path.abspath(path)]  # noqa: PTH100

    def owns(self, path: str | Path) -> bool:
        """Whether a path is that of the study's record, its sheet, or a file that is written from it."""
        names = (FILE_NAME, *OUTPUTS, *(self.setting("sheet_file") or ()))
        return Path(path).resolve() in [(self.folder / name).resolve() for name in names]

    def audio_path(self, recording: str) -> Path:
        """The path of one of the study's recordings. Any other name raises StudyError."""
        with self.database.read() as db:
            db.recording_id(recording)
        return (self.audio_folder or self.folder) / recording

    def open_recording(self, recording: str) -> Recording:
        """A recording's audio, at the sample rate at which its calls were found.

        Raises AudioError if the file is gone, or if another has taken its name.
        """
        with self.database.read() as db:
            return self.open_audio(db, db.recording_id(recording))

    def open_audio(self, db: Transaction, recording_id: int) -> Recording:
        """`open_recording`, within a transaction."""
        query = "SELECT recording, size, modified_ns, checksum, samples FROM files WHERE recording_id = ?"
        name, *stored = db.execute(query, (recording_id,)).fetchone()
        path, known = (whereabouts.audio_folder(db, self.folder) or self.folder) / name, Identity(*stored)
        if known.checksum and ((found := size_and_time(path)).size is None or not holds(path, found, known)):
            cause = "is missing" if found.size is None else "is not the file that was analysed"
            raise AudioError(
                f"{path}: {cause}. Relink the audio, or run the study on the folder that holds it."
            )
        return open_recording(path, recipe_used(db, recording_id).get("sample_rate"))

    def settings_used(self, recording: str) -> dict[str, Any]:
        """The recipe that gave a recording's calls, as `Recipe.to_dict` gives it."""
        with self.database.read() as db:
            row = db.execute("SELECT recording_id FROM files WHERE recording = ?", (recording,)).fetchone()
            return recipe_used(db, row[0] if row else 0)

    @property
    def sheet_file(self) -> Path | None:
        """The sheet's file: where it lay relative to the study, or else where it last was. None if it is gone."""
        with self.database.read() as db:
            found = list(filter(Path.is_file, whereabouts.stored_places(db, self.folder, "sheet_file")))
        return found[-1] if len(found) > 1 and not self._is_own_sheet(found[0]) else next(iter(found), None)

    def sheet(self) -> pd.DataFrame | None:
        """The animal sheet as its file now has it, or as it last did if that is gone. None if there is none.

        Raises TableError if the file has become unreadable.
        """
        path = self.sheet_file
        if path is None or self.setting(_SHEET_SEEN) == [self.places(path), identify(path).checksum]:
            return self._copy_of_sheet()
        with suppress(StudyError):
            self.set_sheet(path)
            return self._copy_of_sheet()
        return self.read_sheet(
            path, None, self._recordings()["recording"].tolist()
        )  # The study is read-only.

    def _is_own_sheet(self, path: Path) -> bool:
        """A study that was moved alone may land beside another experiment's sheet of the same name."""
        before = self._copy_of_sheet()
        if before is None or identify(path).checksum in self.setting(_SHEET_SEEN, ()):
            return True
        try:
            now = self.read_sheet(path, None, self._recordings()["recording"].tolist())
        except TableError:
            return True
        return bool(before["recording"].isin(now["recording"]).mean() >= 0.5)

    def _copy_of_sheet(self) -> pd.DataFrame | None:
        stored = self.setting("sheet")
        if stored is None:
            return None
        sheet = pd.DataFrame(
            {name: pd.Series(values, stored["index"], dtype) for name, dtype, values in stored["columns"]}
        )
        sheet.attrs["reading"] = self.recall(SHEET_READING)
        return sheet

    def readings(self) -> list[Reading]:
        """How the sheet was read, and the tables of the imports that still stand."""
        with self.database.read() as db:
            query = "SELECT inputs FROM runs WHERE run_id IN (SELECT run_id FROM recordings)"
            in_use = {table for (inputs,) in db.execute(query) for table in json.loads(inputs)}
        tables = self.recall(TABLE_READINGS, {})
        stored = [*(tables[table] for table in tables if table in in_use), self.recall(SHEET_READING)]
        return merged(Reading(**one) for one in stored if one)

    def read_sheet(
        self, path: str | Path, columns: Mapping[str, str] | None = None, recordings: Collection[str] = ()
    ) -> pd.DataFrame:
        """A sheet as this study would read it: with what the user has settled for a file of that name."""
        before = self.recall(SHEET_READING) if self.database.exists() else None
        is_same = before and PureWindowsPath(before["files"][0]).name == Path(path).name
        return read_sheet(path, columns, recordings, before["chosen"] if before and is_same else None)

    def set_sheet(
        self, sheet: str | Path | pd.DataFrame | None, columns: Mapping[str, str] | None = None
    ) -> None:
        """Copy in a sheet from a file, which is then followed, or from a table as `read_sheet` gives."""
        stored = places = seen = None
        if isinstance(sheet, str | Path):
            if Path(sheet).resolve() in [(self.folder / name).resolve() for name in OUTPUTS]:
                raise StudyError(
                    f"{sheet}: the study writes this file itself. Keep the sheet somewhere else."
                )
            seen = [places := self.places(sheet), identify(Path(sheet)).checksum]
            sheet = self.read_sheet(sheet, columns, self._recordings()["recording"].tolist())
        if isinstance(sheet, pd.DataFrame):
            cells = [
                [name, str(column.dtype), column.astype(object).where(column.notna(), None).tolist()]
                for name, column in sheet.items()
            ]
            stored = json.loads(json.dumps({"index": sheet.index.tolist(), "columns": cells}, default=str))
        with self.database.write() as db:
            db.set_setting("sheet", stored)
            db.set_setting("sheet_file", places)
            db.set_setting(_SHEET_SEEN, seen)
        reading = sheet.attrs.get("reading") if isinstance(sheet, pd.DataFrame) else None
        # Without its folder, so that the same sheet is no change however its path was spelt.
        names = [PureWindowsPath(path).name for path in reading["files"]] if reading else []
        self.remember(SHEET_READING, reading and reading | {"files": names})

    def begin_run(self, kind: str, recipe: Recipe, inputs: Mapping[str, str] | None = None) -> int:
        """Record a `run` or an `import`, with the checksums of its models or tables, and return its id."""
        row = (kind, now(), VERSION, json.dumps(recipe.to_dict()), json.dumps(dict(inputs or {})))
        with self.database.write() as db:
            return db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def runs(self) -> list[dict[str, Any]]:
        """Oldest first: `run_id`, `kind` (run or import), `started`, `version`, `recipe` and `inputs`."""
        with self.database.read() as db:
            rows = db.execute("SELECT * FROM runs ORDER BY run_id").fetchall()
        names = ("run_id", "kind", "started", "version", "recipe", "inputs")
        return [dict(zip(names, (*row[:4], *map(json.loads, row[4:])), strict=True)) for row in rows]

    def last_run_settings(self) -> dict[str, Any] | None:
        """The recipe of the latest analysis, if any, to be compared with `recipe_settings`."""
        last = next((run for run in reversed(self.runs()) if run["kind"] == "run"), None)
        return last and self.setting(UPGRADED_RUN, {}).get(str(last["run_id"]), last["recipe"])

    def checks(self) -> pd.DataFrame:
        """One row a channel: `recording`, and the fields of `ChannelCheck` with `flags` joined by ";"."""
        with self.database.read() as db:
            query = "SELECT recording, checks FROM recordings WHERE status = 'ok' ORDER BY recording"
            rows = [
                {"recording": name, **check, "flags": ";".join(check["flags"])}
                for name, checks in db.execute(query)
                for check in json.loads(checks)
            ]
        names = ["recording", "channel", "noise_db", "clipped_fraction", "tones_hz", "flags"]
        return pd.DataFrame(rows, columns=names).astype({"noise_db": float})

    def tidy(self) -> None:
        """Delete what a killed program was writing, unless another is at work here."""
        with suppress(StudyError), self.exclusive():
            pass

    def _remove_scraps(self) -> None:
        for name in (FILE_NAME, *OUTPUTS):
            remove_scraps(self.folder, name)
        for name in _SUBFOLDERS:
            remove_scraps(self.folder / name)

    def _recordings(self) -> pd.DataFrame:
        with self.database.read() as db:
            cursor = db.execute(_RECORDINGS)
            rows = sorted(cursor, key=lambda row: natural_path_key(row[1]))
            table = pd.DataFrame(rows, columns=[column[0] for column in cursor.description])
        whole = dict.fromkeys(("calls", "sample_rate", "channels", "run_id"), "Int64")
        text = dict.fromkeys(("recording", "status", "flags", "error", "origin", "checksum"), str)
        return table.astype(whole | text | dict.fromkeys(("duration_s", "low_hz", "high_hz"), float))
