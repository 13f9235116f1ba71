"""Find the audio that a table means: by its exact name, never by a similar one."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from squeakscope.core.errors import AudioError, TableError
from squeakscope.io.audio_files import find_recordings, is_audio_name
from squeakscope.io.tables_cells import listed
from squeakscope.io.tables_text import fold

# What Raven, USVSEG, DAS, DeepSqueak and people add to a recording's name to name its table.
_TABLE_ENDING = re.compile(
    r"(\.Table\.\d+)?\.selections$|_dat$|_annotations$|[._]labels$"
    r"|( \d{4}-\d\d-\d\d +\d\d?_\d\d( [AP]M)?)?(_Stats)?$",
    re.IGNORECASE,
)


class AudioFinder:
    """Looks beside the table, one folder up, and in `Audio` folders there; or only in or at `audio`."""

    def __init__(self, table: Path, audio: str | Path | None = None) -> None:
        self.table = table
        self.folder = table.absolute().parent
        self.file: Path | None = None
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self.is_directed = audio is not None
        if audio is None:
            near = (self.folder, self.folder.parent)
            self.folders = [folder / name for folder in near for name in ("", "Audio", "audio")]
        elif Path(audio).is_file():
            self.file, self.folders = Path(audio).absolute(), []
        elif Path(audio).is_dir():
            self.folders = [Path(audio).absolute()]
            self.folders += dict.fromkeys(path.parent for path in find_recordings(self.folders))
        else:
            raise AudioError(f"{audio}: does not exist. Give a recording, or the folder of the recordings.")

    def locate(self, names: Iterable[str]) -> dict[str, str]:
        """A path for each name, where "" is the audio that the table is named after.

        Audio that is not found gets a path that does not exist. Different names share a path only if they
        lead there as written, so `day1/T0001.wav` and `day2/T0001.wav` never become one recording.
        """
        names = list(dict.fromkeys(names))
        if self.file:
            if len(names) > 1:
                raise TableError(f"{self.table}: covers {listed(names, 3)}. Give their folder, not one file.")
            return dict.fromkeys(names, str(self.file))
        written = {name: self._as_written(name) for name in names}
        found = {name: self._search(name, written[name]) or written[name] for name in names}
        claims = Counter(found[name] for name in names if _folders(name))
        return {
            name: written[name] if _folders(name) and claims[path] > 1 else path
            for name, path in found.items()
        }

    def _as_written(self, name: str) -> str:
        if not name or name.lower().endswith(".mat"):
            return str(self.folder / f"{self._stems(name)[-1]}.wav")
        if os.name != "nt" and PureWindowsPath(name).drive:
            return name.replace("\\", "/")
        path = self.folder / name.replace("\\", "/")
        with suppress(OSError, ValueError, RuntimeError):
            if ".." in path.parts:
                return str(path.parent.resolve() / path.name)
        return str(path)

    def _stems(self, name: str) -> list[str]:
        stem = PureWindowsPath(name).stem if name else self.table.stem
        return [stem, _TABLE_ENDING.sub("", stem, count=1) or stem]

    def _search(self, name: str, written: str) -> str | None:
        if not name or name.lower().endswith(".mat"):
            tails = [[stem] for stem in self._stems(name)]
        elif not self.is_directed and os.path.isfile(written):  # noqa: PTH113 - it never raises
            return written
        else:
            parts = [*_folders(name), PureWindowsPath(name).name]
            # The folders of a path from elsewhere may be gone; those of a local one tell recordings apart.
            is_foreign = self.is_directed or "\\" in name or bool(PureWindowsPath(name).anchor)
            tails = [parts[first:] for first in range(len(parts) if is_foreign else 1)]
        for *folders, file in tails:
            places = dict.fromkeys(folder.joinpath(*folders) for folder in self.folders)
            found = [paths for place in places if (paths := self._named(place, file))]
            paths = [path for paths in (found if self.is_directed else found[:1]) for path in paths]
            if len(paths) > 1:
                raise TableError(
                    f"{self.table}: its recording could be any of {listed(paths, 3)}. Say which with --audio."
                )
            if paths:
                return str(paths[0])
        return None

    def _named(self, folder: Path, name: str) -> list[Path]:
        """The recordings in a folder with this name, or with this name and a suffix, in any letter case."""
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for file in filter(is_audio_name, sorted(path.name for path in folder.iterdir())):
                    for key in (file, file.rpartition(".")[0]):
                        listing.setdefault(fold(key), []).append(file)
        files = self._listings[folder].get(fold(name), [])
        return [folder / file for file in ([name] if name in files else files)]


def _folders(name: str) -> list[str]:
    path = PureWindowsPath(name)
    return [part for part in path.parts[bool(path.anchor) : -1] if part != ".."]
