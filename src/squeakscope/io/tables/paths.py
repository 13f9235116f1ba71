"""Where tables may be written, and how they name recordings."""

import os
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from squeakscope.core.errors import OutputError, TableError
from squeakscope.core.wording import listed
from squeakscope.io.atomic import patiently, remove_scraps
from squeakscope.io.audio.files import find_files, is_audio_name
from squeakscope.io.tables.replacing import CALLS, check_kind

_SUFFIXES = (".mat", ".xlsx", ".csv", ".tsv", ".txt", ".textgrid")
# Nothing that passes these checks is ever written in such a format, so the name must be a slip.
_NEVER_WRITTEN = {".mat": "MATLAB", ".sqlite": "database", ".xls": "legacy Excel"}


def path_from(path: str | Path, folder: str | Path) -> str:
    """`path` relative to `folder`, with forward slashes. One on another drive or machine stays whole."""
    if not str(path) or (os.name != "nt" and PureWindowsPath(path).drive):
        return str(path)
    try:
        relative = os.path.relpath(path, folder)
        if relative.startswith(os.pardir):
            # ".." leads out of a linked folder's real place, not out of the place of the link.
            relative = os.path.relpath(Path(path).parent.resolve() / Path(path).name, Path(folder).resolve())
    except ValueError:
        return Path(path).absolute().as_posix()
    return Path(relative).as_posix()


def paths_from(paths: pd.Series, folder: str | Path) -> NDArray[np.object_]:
    """`path_from` for a column, which repeats a few paths many times."""
    codes, distinct = pd.factorize(paths)
    return np.array([*(path_from(path, folder) for path in distinct), ""], object)[codes]


def recordings_path(table: str | Path) -> Path:
    """Where the recordings table of a calls table is written."""
    return Path(table).with_suffix(".recordings.csv")


def find_tables(given: list[Path], is_wanted: Callable[[Path], bool] = bool) -> list[Path]:
    """The tables named and those in the folders named, without the lists of recordings beside them."""
    paths = find_files(given, _is_table_name)
    lists = set(map(recordings_path, paths))
    if not (paths := [path for path in paths if path not in lists and is_wanted(path)]):
        raise TableError(
            f"{listed(given, 3)}: holds no tables. Give files ({', '.join(_SUFFIXES)}) or a folder of them."
        )
    return paths


def _is_table_name(name: str) -> bool:
    """Excel keeps a `~$` file beside an open workbook, and VocalMat's `_DL` file has no times."""
    return name.lower().endswith(_SUFFIXES) and not (name.startswith("~$") or name.endswith("_DL.xlsx"))


def check_suffix(path: Path) -> None:
    if is_audio_name(path.name) or path.suffix.lower() in (".mp3", ".ogg"):
        raise OutputError(f"{path}: is the name of an audio file. Choose another, such as calls.csv.")
    if kind := _NEVER_WRITTEN.get(path.suffix.lower()):
        raise OutputError(f"{path}: Squeakscope does not export {kind} files. Choose another name.")


def check_picture(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".svg", ".pdf", ".png"):
        raise OutputError(f"{path}: is to be a picture. End its name with .svg, .pdf or .png.")


def is_same_file(one: object, other: str | Path) -> bool:
    """Whether `one` is a path, and leads to the same existing file or folder as `other`."""
    try:
        return isinstance(one, str | os.PathLike) and Path(one).samefile(other)
    except OSError, ValueError:
        return False


def check_output(path: str | Path, inputs: Iterable[object] = (), kind: str | None = None) -> None:
    """Refuse, before any work is done, a file that cannot be written, is an input, or is of another `kind`."""
    path = Path(path)
    check_suffix(path)
    if any(is_same_file(given, path) for given in inputs):
        raise OutputError(f"{path}: is also the input, which would be lost. Choose another name.")
    try:
        if path.is_dir():
            raise OutputError(f"{path}: is a folder. Give the name of a file, such as {path / 'calls.csv'}.")
        if path.is_file():
            patiently(lambda: path.open("rb+"), path, os.W_OK).close()
        elif path.exists():
            raise OutputError(f"{path}: is not an ordinary file. Give the name of one, such as calls.csv.")
        folder = next((parent for parent in path.absolute().parents if parent.exists()), path.parent)
        probe = folder / f".{uuid.uuid4().hex[:8]}.partial"
        probe.touch()
        patiently(probe.unlink, probe)
        remove_scraps(folder, path.name)
    except OSError as error:
        raise OutputError(
            f"{path}: cannot be written ({error.strerror}). "
            "Close it in other programs, or choose another place."
        ) from error
    if kind:
        check_kind(path, kind)
    if kind == CALLS:
        check_kind(recordings_path(path), "recordings")
