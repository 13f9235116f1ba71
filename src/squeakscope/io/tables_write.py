"""Write tables as CSV, TSV or Excel: atomically, quickly, and so that spreadsheets show text as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.calls import KEPT, NUMBER_COLUMNS
from squeakscope.core.errors import OutputError
from squeakscope.io.atomic import atomic_path
from squeakscope.io.tables_paths import check_suffix, paths_from
from squeakscope.io.tables_text import guard_formula

MAX_EXCEL_ROWS = 1_048_575
_ROWS_A_PIECE = 10_000
_SEPARATORS = {".tsv": "\t", ".txt": "\t", ".xlsx": ""}
_DECIMALS = {"_hz": 0, "_hz_per_s": 0, "_s": 6, "_db": 2, "": 4}
_CONTROL_CHARACTERS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_calls(calls: pd.DataFrame, path: str | Path, *, all_rows: bool = False) -> None:
    """Write the kept calls, or all rows, rounded, with each `recording` relative to the table's folder."""
    write_table(calls_as_written(calls, Path(path).parent, all_rows=all_rows), path)


def calls_as_written(calls: pd.DataFrame, folder: Path, *, all_rows: bool = False) -> pd.DataFrame:
    """The rows and values that `write_calls` puts in a table in `folder`."""
    if not all_rows and "status" in calls and not (kept := calls["status"] == KEPT).all():
        calls = calls[kept]
    columns = {
        name: rounded(name, values) if name in NUMBER_COLUMNS else values for name, values in calls.items()
    }
    if "recording" in calls:
        columns["recording"] = paths_from(calls["recording"], folder)
    return pd.DataFrame(columns, index=calls.index, copy=False)


def rounded(name: str, values: Any) -> Any:
    """Values rounded by the unit that ends their column's name: to 1 µs, 1 Hz, 0.01 dB, or 4 decimals."""
    decimals = next(decimals for unit, decimals in _DECIMALS.items() if name.endswith(unit))
    return np.asarray(values, np.float64).round(decimals)


def write_table(
    frame: pd.DataFrame, path: str | Path, *, separator: str | None = None, preamble: Sequence[str] = ()
) -> None:
    """Write Excel for `.xlsx`, tab-separated text for `.tsv` and `.txt`, and otherwise CSV, in UTF-8.

    `separator` overrides the suffix; an empty one means Excel. `preamble` lines go above a text header.
    """
    path = Path(path)
    check_suffix(path)
    if separator is None:
        separator = _SEPARATORS.get(path.suffix.lower(), ",")
    if not separator and len(frame) > MAX_EXCEL_ROWS:
        raise OutputError(f"{path}: Excel holds {MAX_EXCEL_ROWS:,} rows, not {len(frame):,}. Use CSV.")
    with atomic_path(path) as scratch:
        if not separator:
            _write_workbook(frame, scratch)
            return
        with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(f"{line}\n" for line in preamble)
            file.writelines(_text_pieces(frame, separator))


def _text_pieces(frame: pd.DataFrame, separator: str) -> Iterator[str]:
    """Each piece is formatted column by column, which is several times faster than `DataFrame.to_csv`."""
    needs_quotes = re.compile(f'[{separator}"\r\n]').search

    def cell(value: Any) -> str:
        text = guard_formula(value.replace("\0", "")) if isinstance(value, str) else str(value)
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    yield separator.join(cell(str(name)) for name in frame.columns) + "\n"
    for first in range(0, len(frame), _ROWS_A_PIECE):
        piece = frame.iloc[first : first + _ROWS_A_PIECE]
        columns = [_column_texts(values, cell) for _, values in piece.items()]
        yield "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def _column_texts(column: pd.Series, cell: Callable[[Any], str]) -> list[str]:
    if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"):
        codes, distinct = pd.factorize(column)
        return np.array([*map(cell, distinct.tolist()), ""], object)[codes].tolist()
    codes, numbers = pd.factorize(column.to_numpy())
    if numbers.dtype.kind == "f" and ((np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))).all():
        numbers = numbers.astype(np.int64)
    texts = map(str, numbers) if numbers.dtype == np.float32 else map(repr, numbers.tolist())
    return np.array([*texts, ""], object)[codes].tolist()


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        if isinstance(value, int | float | np.number | np.bool_) and abs(value) != np.inf:
            return value
        text = _CONTROL_CHARACTERS.sub(" ", str(value))
        written = WriteOnlyCell(sheet, guard_formula(text) if text[:1] == "'" else text)
        written.data_type = "s"  # Otherwise openpyxl stores text that begins with = as a formula.
        return written if text else None

    with path.open("wb") as file:
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet("Table")
        sheet.freeze_panes = "A2"
        sheet.append([cell(str(name)) for name in frame.columns])
        for row in frame.itertuples(index=False, name=None):
            sheet.append([cell(value) for value in row])
        workbook.save(file)
