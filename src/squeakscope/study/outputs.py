"""The files that are written from a study, and whether they are up to date."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from squeakscope.core.version import VERSION
from squeakscope.io.tables import write_table
from squeakscope.study.study import Study

CALLS, RECORDINGS = "calls.csv", "recordings.csv"


def refresh(study: Study, names: Sequence[str], write: Callable[[], Any], inputs: Any = None) -> Any:
    """Call `write`, unless the named files are as it left them and the study has not changed since.

    `inputs` is whatever else they depend on. Returns what `write` returned, now or then. Both are JSON.
    """
    key, source = f"written {names[0]}", [VERSION, study.stamp, inputs]
    written = study.setting(key, {})
    if written.get("source") == source and written["files"] == _fingerprints(study, names):
        return written["result"]
    result = write()
    with study.database.write(restamp=False) as db:
        db.set_setting(key, {"source": source, "files": _fingerprints(study, names), "result": result})
    return result


def write_tables(study: Study) -> None:
    """Bring calls.csv and recordings.csv up to date."""

    def write() -> None:
        write_table(study.recordings(), study.folder / RECORDINGS)
        write_table(study.calls(), study.folder / CALLS)

    refresh(study, (CALLS, RECORDINGS), write)


def _fingerprints(study: Study, names: Sequence[str]) -> list[list[int]]:
    fingerprints = []
    for name in names:
        with suppress(OSError):
            status = (study.folder / name).stat()
            fingerprints.append([status.st_size, status.st_mtime_ns])
    return fingerprints
