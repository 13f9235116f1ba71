"""Lining up the recordings of a truth table with those of the tables that are scored against it."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from squeakscope.core.calls import calls_table
from squeakscope.core.errors import TableError
from squeakscope.core.wording import counted, joined
from squeakscope.io.sheet_names import match_names
from squeakscope.io.tables import path_from, read_calls, recordings_path
from squeakscope.io.tables.formats.labels import PUBLISHED, label_spellings
from squeakscope.io.tables.paths import find_tables

type Table = str | Path | pd.DataFrame


@dataclass(frozen=True)
class LoadedTable:
    source: str
    """What messages call it."""
    folder: Path
    calls: pd.DataFrame
    succeeded: Mapping[str, bool]
    """For each recording that it covers, whether the analysis succeeded."""
    lists_recordings: bool
    """Whether it is known to name every recording that was analysed, silent ones included."""

    @classmethod
    def of(
        cls, table: Table, name: str, sample_rate: int | None = None, columns: Mapping[str, str] | None = None
    ) -> Self:
        if not isinstance(table, pd.DataFrame) and Path(table).is_dir():
            return cls._of_folder(Path(table).absolute(), sample_rate, columns)
        file = read_calls(table, sample_rate=sample_rate, remembered=columns)
        succeeded = dict(zip(file.recordings["recording"], file.recordings["status"] == "ok", strict=True))
        if isinstance(table, pd.DataFrame):
            return cls(name, Path.cwd(), file.calls, succeeded, False)
        listed = recordings_path(table).is_file() or bool(file.recordings["duration_s"].notna().any())
        return cls(str(table), Path(table).absolute().parent, file.calls, succeeded, listed)

    @classmethod
    def _of_folder(cls, folder: Path, sample_rate: int | None, columns: Mapping[str, str] | None) -> Self:
        """A study's table, or all the tables in a folder. A recording without one was not marked."""
        paths = [folder / "calls.csv"] if (folder / "study.sqlite").is_file() else find_tables([folder])
        parts = [cls.of(path, "", sample_rate, columns) for path in paths]
        succeeded: dict[str, bool] = {}
        for part in parts:
            for name in succeeded.keys() & part.succeeded.keys():
                raise TableError(
                    f"{part.source}: marks {Path(name).name}, as another table there does. Keep one."
                )
            succeeded |= part.succeeded
        calls = calls_table(pd.concat([part.calls.drop(columns="call_id") for part in parts]))
        return cls(str(folder), folder, calls, succeeded, True)

    @property
    def recordings(self) -> list[str]:
        return list(self.succeeded)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With these recordings renamed."""
        every = {name: names.get(name, name) for name in self.recordings}
        calls = self.calls.assign(recording=self.calls["recording"].map(every).astype(str))
        return replace(self, calls=calls, succeeded={every[name]: ok for name, ok in self.succeeded.items()})

    def shown(self, recording: str) -> str:
        """A recording as this table would write it."""
        return path_from(recording, self.folder)


@dataclass(frozen=True)
class Lineup:
    """The tables, cut to the recordings that are scored and all naming them and the types alike."""

    truth: pd.DataFrame
    found: dict[str, pd.DataFrame]
    recordings: list[str]
    notes: list[str]
    errors: list[str]
    """The marked recordings that could not be scored."""


def line_up(truth: LoadedTable, found: Mapping[str, LoadedTable], all_recordings: bool) -> Lineup:
    """Score the recordings that the truth names, less those that any table's analysis failed on or left out."""
    marked, tables = truth.recordings, {}
    for key, table in found.items():
        same = same_recordings(marked, truth.folder, table.recordings, table.folder, table.source)
        if truth.recordings and table.recordings and not same and not all_recordings:
            raise TableError(
                f"{table.source}: has none of the recordings of {truth.source}. It names "
                f"{joined(map(table.shown, table.recordings), 3)}, and the truth names "
                f"{joined(map(truth.shown, marked), 3)}. Correct the `recording` column."
            )
        tables[key] = table.renamed(same)
        if all_recordings:
            marked = list(dict.fromkeys([*marked, *tables[key].recordings]))
    errors = {
        name: f"{table.source}: {truth.shown(name)} {'failed' if name in table.succeeded else 'was not analysed'}, "
        "so it is not scored. Detect or mark its calls again."
        for table in (truth, *tables.values())
        for name in marked
        if not table.succeeded.get(name, table is truth or not table.lists_recordings)
    }
    if not (scored := [name for name in marked if name not in errors]):
        empty = f"{truth.source}: names no recordings. To score against silence, add --all-recordings."
        raise TableError("\n".join(errors.values()) or empty)
    notes = [note for table in tables.values() for note in _notes(truth, table, marked)]
    labels = pd.concat([table.calls["label"] for table in (truth, *tables.values())])
    spelt = label_spellings(labels.tolist(), {*PUBLISHED, "uc"})

    def cut(table: LoadedTable) -> pd.DataFrame:
        calls = table.calls[table.calls["recording"].isin(scored)]
        return calls.assign(label=calls["label"].map(spelt).astype(str))

    return Lineup(
        cut(truth), {key: cut(one) for key, one in tables.items()}, scored, notes, [*errors.values()]
    )


def _notes(truth: LoadedTable, table: LoadedTable, marked: list[str]) -> Iterator[str]:
    if not table.lists_recordings and (silent := sorted(set(truth.recordings) - set(table.recordings))):
        yield f"{table.source} has no rows for {joined(map(truth.shown, silent), 5)}: scored as none found."
    if unmarked := sorted(set(table.recordings) - set(marked)):
        yield (
            f"{table.source} has {counted(len(unmarked), 'recording')} that the truth does not name, not "
            f"scored: {joined(map(table.shown, unmarked), 3)}. If they hold no calls, add --all-recordings."
        )


def same_recordings(
    ours: Collection[str], our_folder: Path, theirs: Collection[str], their_folder: Path, source: str
) -> dict[str, str]:
    """For each of their recordings that is one of ours, our name for it.

    Files that exist are the same if they are one file, or copies with one name. A name that leads to no file
    is compared as it was written, and must agree with the other in as many folders as both give.
    """
    mine, other = (
        {name: _identity(name, folder) for name in names}
        for names, folder in ((ours, our_folder), (theirs, their_folder))
    )
    by_place = {_place(name): name for name in ours}
    same = {name: by_place[place] for name in theirs if (place := _place(name)) in by_place}
    taken = set(same.values())
    mine = {name: identity for name, identity in mine.items() if name not in taken}
    other = {name: identity for name, identity in other.items() if name not in same}
    their_names = {identity: name for name, identity in other.items()}
    matches = match_names(mine.values(), their_names, source)
    by_file_name = defaultdict(list)
    for name in filter(_is_file, other):
        by_file_name[Path(name).name].append(name)
    for name, identity in mine.items():
        partner = their_names[matches[identity]] if identity in matches else None
        if _is_file(name) and (partner is None or _is_file(partner)):
            copies = (
                copy
                for copy in by_file_name[Path(name).name]
                if copy not in same and filecmp.cmp(name, copy, shallow=False)
            )
            partner = next(copies, None)
        if partner in same:
            raise TableError(
                f"{source}: '{other[partner]}' could mean {mine[same[partner]]} or {identity}. Write its folder too."
            )
        if partner is not None:
            same[partner] = name
    return same


def _identity(name: str, folder: Path) -> str:
    return _place(name) if _is_file(name) else path_from(name, folder)


def _place(name: str) -> str:
    return name and os.path.normcase(os.path.realpath(name))


def _is_file(name: str) -> bool:
    """Unlike `Path.is_file`, false for a name that the system refuses."""
    return os.path.isfile(name)  # noqa: PTH113
