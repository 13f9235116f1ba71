"""What the animal sheet means for a run."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from squeakscope.core.errors import TableError
from squeakscope.io.sheet import match_sheet, read_sheet
from squeakscope.study.record import Record

type Sheet = str | Path | pd.DataFrame
ChannelGroups = tuple[tuple[int, ...], ...]


def sheet_file(study: Record, given: Sheet | None) -> Path | None:
    """The sheet's file: the one given, or else the study's if it is still there."""
    if given is None and study.database.exists():
        return study.sheet_file
    return Path(given) if isinstance(given, str | Path) else None


def current_sheet(
    study: Record,
    given: Sheet | None,
    columns: Mapping[str, str] | None = None,
    recordings: Collection[str] = (),
) -> tuple[Path | None, pd.DataFrame | None]:
    """The sheet's file and rows: the one given, else the study's read again, else the study's copy alone."""
    if isinstance(given, pd.DataFrame):
        return None, read_sheet(given, columns, recordings)
    if path := sheet_file(study, given):
        return path, study.read_sheet(path, columns, recordings)
    if columns:
        raise TableError(
            f"--column {next(iter(columns))} is about the animal sheet. Give its file with --sheet."
        )
    return None, study.sheet() if study.database.exists() else None


def assign_animals(
    sheet: pd.DataFrame | None, recordings: Sequence[str], source: Path | None = None, *, strict: bool = True
) -> dict[str, ChannelGroups]:
    """For each recording whose rows name channels, the sets of channels that hear the same animal.

    If `strict`, a sheet that matches few of the recordings, and they few of its rows, is refused.
    """
    if sheet is None or not recordings:
        return {}
    name = str(source or "The sheet")
    match = match_sheet(sheet, recordings, name)
    if strict and match.doubt:
        raise TableError(f"{source}: {match.doubt}" if source else match.doubt)
    return _channel_groups(match.rows)


def _channel_groups(rows: pd.DataFrame) -> dict[str, ChannelGroups]:
    """Channels go together only if all their rows name the same animals in the same windows."""
    rows = rows.reindex(columns=["recording", "channel", "animal", "start_s", "end_s"]).dropna(
        subset="channel"
    )
    heard: dict[str, dict[int, set[str]]] = {}
    for row, recording, channel, animal, *window in rows.itertuples(name=None):
        who = repr((animal, window) if isinstance(animal, str) and animal else row)
        heard.setdefault(recording, {}).setdefault(int(channel), set()).add(who)
    return {
        recording: tuple(
            sorted(
                {tuple(sorted(one for one in channels if channels[one] == who)) for who in channels.values()}
            )
        )
        for recording, channels in heard.items()
    }
