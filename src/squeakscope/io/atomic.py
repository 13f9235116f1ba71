"""Writes that either complete or leave the old file as it was, and patience with files that are locked."""

import glob
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path

from squeakscope.core.errors import OutputError

# Virus scanners, indexers and OneDrive hold a file for a moment after it changes. These add up to 4 s.
_WAITS_S = (0.02, 0.08, 0.2, 0.2, 0.5, 0.5, 0.5, 1.0, 1.0)


class LockedError(OutputError):
    """Another program, such as Excel, keeps a file open, so it cannot be replaced."""


def patiently[T](action: Callable[[], T], path: Path, access: int = os.R_OK) -> T:
    """Repeat an action for as long as a brief lock may last.

    Windows reports a lock as a lack of permission. Where `access` to the path is really lacking, it fails at once.
    """
    for wait_s in _WAITS_S:
        try:
            return action()
        except PermissionError:
            if not os.access(path, access):
                raise
        time.sleep(wait_s)
    return action()


def open_patiently(path: Path) -> BufferedReader:
    return patiently(lambda: path.open("rb"), path)


def remove_scraps(folder: Path, name: str | None = None) -> None:
    """Delete what a killed program left of writing the file with this name, or any in and below the folder."""
    stem, suffix = ("*", "*") if name is None else map(glob.escape, (Path(name).stem, Path(name).suffix))
    pattern = f".{stem}.{'[0-9a-f]' * 8}.partial{suffix}"
    for scrap in folder.glob(pattern) if name else folder.rglob(pattern):
        with suppress(OSError):
            scrap.unlink()


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, and move it over `path` if the body succeeds."""
    path = Path(path)
    scratch = path.with_name(f".{path.stem}.{uuid.uuid4().hex[:8]}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with patiently(lambda: scratch.open("rb+"), scratch) as written:
            os.fsync(written.fileno())
        try:
            patiently(lambda: scratch.replace(path), scratch)
        except PermissionError as error:
            raise LockedError(
                f"{path}: cannot be replaced ({error.strerror}). Close it in other programs, such as Excel."
            ) from error
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Close it in other programs, free some space, or choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()
