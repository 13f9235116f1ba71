"""The studies last opened, kept in the user's configuration folder."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import typer
from pydantic import BaseModel, ValidationError

from squeakscope.core.errors import OutputError
from squeakscope.io.atomic import atomic_path
from squeakscope.study import Study

_KEPT = 8


class RecentStudy(BaseModel):
    name: str
    path: str
    opened: datetime | None = None


class _Stored(BaseModel):
    version: Literal[1] = 1
    studies: list[RecentStudy]


def recent_studies() -> list[RecentStudy]:
    """Latest first. The list is only a convenience, so one that cannot be read is an empty one."""
    try:
        return _Stored.model_validate_json(_path().read_bytes()).studies
    except OSError, ValidationError:
        return []


def remember_study(study: Study) -> None:
    latest = RecentStudy(name=study.info.name, path=str(study.folder), opened=datetime.now(UTC))
    with suppress(OutputError):
        _write([latest, *_without(latest.path)][:_KEPT])


def forget_study(path: str) -> None:
    _write(_without(path))


def _without(path: str) -> list[RecentStudy]:
    return [other for other in recent_studies() if other.path != path]


def _write(studies: list[RecentStudy]) -> None:
    with atomic_path(_path()) as scratch:
        scratch.write_text(_Stored(studies=studies).model_dump_json(), encoding="utf-8")


def _path() -> Path:
    return Path(typer.get_app_dir("squeakscope")) / "recent.json"
