"""Read and write tables: CSV, TSV and Excel as people save them, and the calls tables of other tools."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from squeakscope.core.errors import TableError
from squeakscope.io.formats.reading import CallsFile, read_calls
from squeakscope.io.tables_cells import IDENTIFIERS, listed, read_cells
from squeakscope.io.tables_paths import check_output, path_from, recordings_path
from squeakscope.io.tables_text import column_key
from squeakscope.io.tables_write import write_calls, write_recordings, write_table

__all__ = [
    "CallsFile",
    "check_output",
    "find_column",
    "load_calls",
    "path_from",
    "read_calls",
    "read_table",
    "recordings_path",
    "write_calls",
    "write_recordings",
    "write_table",
]


def read_table(path: str | Path, expected: Iterable[str] = ()) -> pd.DataFrame:
    """Any CSV, TSV or Excel table, with headings in lower case and joined by `_`: `Time (s)` is `time_s`.

    A column of numbers is numeric, with NaN for blanks; any other is text, with "" for blanks. Codes such
    as 007, and the columns in `IDENTIFIERS`, stay text. `expected` headings help to skip title rows.
    """
    cells = read_cells(path, {*IDENTIFIERS, *map(column_key, expected)})
    if not cells.columns:
        raise TableError(f"{path}: is empty. A table needs a row of headings.")
    columns = {}
    for heading in cells.columns:
        if (key := column_key(heading)) in columns:
            raise TableError(f"{path}: has two columns named '{key}'. Remove or rename one.")
        columns[key] = cells.typed(heading)
    return pd.DataFrame(columns)


def find_column(frame: pd.DataFrame, name: str, source: str | Path = "The table") -> str:
    """The column that a user means by `name`, in any letter case and spacing."""
    for column in sorted(frame.columns, key=lambda column: column != name):
        if column_key(column) == column_key(name):
            return column
    raise TableError(f"{source}: has no column '{name}'. Choose from: {listed(frame.columns, 30)}.")


def load_calls(
    table: str | Path | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    audio: str | Path | None = None,
    sample_rate: int | None = None,
) -> pd.DataFrame:
    """The calls of a table in any known format, rejected and noise rows included. See `read_calls`."""
    return read_calls(table, columns=columns, audio=audio, sample_rate=sample_rate).calls
