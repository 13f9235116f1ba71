"""Calls as NumPy columns, which is how a study holds them, and as the bytes that it stores."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from squeakscope.core.arrays import Bools, Columns, Ints
from squeakscope.core.calls import calls_table
from squeakscope.core.contour import Contour

_POINT = np.dtype([("time_s", "<f8"), ("frequency_hz", "<f4"), ("level_db", "<f4")])
_LENGTH_BYTES = 4


def to_columns(table: pd.DataFrame) -> Columns:
    """Numbers stay numbers; all else becomes Python objects."""
    return {
        str(name): column.to_numpy(None if _is_plain(column.dtype) else object)
        for name, column in table.items()
    }


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiub"


_STANDARD = to_columns(calls_table({"call_id": [0]}))


def blank_calls(call_ids: Ints) -> Columns:
    """The standard columns, holding nothing but these ids."""
    return {name: np.repeat(column, len(call_ids)) for name, column in _STANDARD.items()} | {
        "call_id": np.asarray(call_ids, np.int64)
    }


def take(columns: Columns, rows: Bools | Ints) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def join(parts: Sequence[Columns]) -> Columns:
    """Rows of one or more parts in order, with blanks where a part lacks a column. Empties the parts."""
    lengths = [len(part["call_id"]) for part in parts]
    examples = {name: column[:0].copy() for part in parts for name, column in part.items()}
    return {
        name: np.concatenate(
            [
                part.pop(name) if name in part else _blank(example, length)
                for part, length in zip(parts, lengths, strict=True)
            ]
        )
        for name, example in examples.items()
    }


def _blank(example: NDArray[Any], length: int) -> NDArray[Any]:
    if not length:
        return example
    return np.full(length, np.nan) if example.dtype.kind in "fiu" else np.full(length, None, object)


def to_table(columns: Columns) -> pd.DataFrame:
    """A table that takes over the arrays, without copying them."""
    text = {name for name, column in _STANDARD.items() if column.dtype == object}
    return pd.DataFrame(
        {name: pd.Series(column, dtype=str) if name in text else column for name, column in columns.items()},
        copy=False,
    )


def pack_columns(columns: Columns) -> bytes:
    """The length of a JSON header, the header, then each column. Text is stored as codes into a list."""
    header, arrays = [], []
    for name, column in columns.items():
        values = None
        if column.dtype == object:
            codes, unique = pd.factorize(column)
            column, values = codes.astype(np.int32), unique.tolist()
        arrays.append(column)
        header.append({"name": name, "dtype": column.dtype.str, "rows": len(column), "values": values})
    text = json.dumps(header, default=str).encode()
    return b"".join([len(text).to_bytes(_LENGTH_BYTES, "little"), text, *map(np.ndarray.tobytes, arrays)])


def unpack_columns(packed: bytes, call_ids: Ints | None = None) -> Columns:
    """All rows, or only those of some calls."""
    offset = _LENGTH_BYTES + int.from_bytes(packed[:_LENGTH_BYTES], "little")
    stored, texts = {}, {}
    for entry in json.loads(packed[_LENGTH_BYTES:offset]):
        stored[entry["name"]] = np.frombuffer(packed, entry["dtype"], entry["rows"], offset)
        offset += stored[entry["name"]].nbytes
        if entry["values"] is not None:
            # A blank has the code -1.
            texts[entry["name"]] = np.array([*entry["values"], None], object)
    if call_ids is not None:
        stored = take(stored, np.flatnonzero(np.isin(stored["call_id"], call_ids)))
    return {name: texts[name][column] if name in texts else column.copy() for name, column in stored.items()}


def pack_contour(contour: Contour) -> bytes:
    points = np.empty(len(contour), _POINT)
    points["time_s"], points["frequency_hz"] = contour.time_s, contour.frequency_hz
    points["level_db"] = contour.level_db
    return points.tobytes()


def unpack_contour(packed: bytes) -> Contour:
    points = np.frombuffer(packed, _POINT)
    return Contour(points["time_s"].copy(), points["frequency_hz"].copy(), points["level_db"].copy())
