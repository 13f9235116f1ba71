"""The main scores of an evaluation as plain text, in ASCII so that any console can show it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from squeakscope.evaluation.tables import ScoreTables

# A heading and what makes its cell from a row of scores.
_Columns = Mapping[str, Callable[[Any], object]]


def summarise(tables: ScoreTables, notes: Sequence[str] = (), observers: bool = False) -> str:
    sections = [*_detection_sections(tables), *(_agreement if observers else _type_sections)(tables)]
    sections.append(
        _section(
            "Data sets",
            tables.by_set,
            {"set": lambda row: row["set"]}
            | _intervals(tables.by_set, "precision", "recall", "f1", "macro_f1"),
        )
    )
    if not any(sections):
        sections.append(
            "Nothing can be scored: the truth has no times, and the tables do not both have types."
        )
    return "\n\n".join(text for text in (*sections, "\n".join(notes)) if text)


def _detection_sections(tables: ScoreTables) -> list[str]:
    if tables.detection.empty:
        return []
    sections = []
    for (by, min_iou), rows in tables.detection.groupby(["by", "min_iou"]):
        rule = f"IoU > {min_iou:g}" if min_iou else "any overlap"
        title = f"Detection of {rows['marked'].iloc[0]} marked calls, one to one by {by}, at {rule} (95 % intervals)"
        sections.append(
            _section(title, rows, _plain("found") | _intervals(rows, "precision", "recall", "f1"))
        )
    edges: _Columns = {
        f"{edge} {kind}": lambda row, name=f"{edge}_{kind}_s": _number(1000 * row[name], 1)  # type: ignore[misc]
        for kind in ("error", "bias")
        for edge in ("onset", "offset")
    }
    title = "Edges of matched calls, in ms: median size of the error, and median of found minus marked"
    sections.append(
        _section(title, tables.detection.drop_duplicates("table").dropna(subset="onset_error_s"), edges)
    )
    if len(tables.durations):
        durations: _Columns = {
            "R2": lambda row: _number(row["r_squared"]),
            "RMSE": lambda row: _number(1000 * row["rmse_s"], 1),
            "bias": lambda row: _interval(
                *(1000 * row[f"bias{limit}_s"] for limit in ("", "_low", "_high")), digits=1
            ),
        }
        sections.append(
            _section(
                "Durations of matched calls, in ms", tables.durations.drop_duplicates("table"), durations
            )
        )
    return sections


def _type_sections(tables: ScoreTables) -> list[str]:
    columns = _plain("classes", "calls", "unsure") | _intervals(tables.types, "macro_f1", "accuracy", "kappa")
    sections = [_section("Types of matched calls", tables.types, columns)]
    if len(tables.per_class):
        scores: _Columns = {
            name: lambda row, name=name: _number(row[name]) for name in ("precision", "recall", "f1")
        }  # type: ignore[misc]
        sections.append(
            _section("Each type", finest(tables.per_class), _plain("label", "marked", "predicted") | scores)
        )
    title = "Marked types that the found table's scheme lacks, left out of the scores of types"
    return [*sections, _section(title, tables.unknown_types, _plain("true", "predicted", "calls"))]


def _agreement(tables: ScoreTables) -> list[str]:
    choices: _Columns = {
        "missed calls": lambda row: "counted" if row["with_missed"] else "left out",
        "short calls": lambda row: "counted" if row["with_short"] else "left out",
    }
    columns = (
        _plain("classes") | choices | _plain("calls") | _intervals(tables.agreement, "agreement", "kappa")
    )
    return [_section("Agreement between observers", tables.agreement, columns)]


def finest(rows: pd.DataFrame) -> pd.DataFrame:
    """Each found table's rows at its finest pooling."""
    classes = rows["classes"].fillna(0)
    return rows[classes == classes.groupby(rows["table"]).transform("max")]


def _plain(*names: str) -> dict[str, Callable[[Any], object]]:
    return {name: lambda row, name=name: "" if pd.isna(row[name]) else row[name] for name in names}  # type: ignore[misc]


def _intervals(rows: pd.DataFrame, *names: str) -> dict[str, Callable[[Any], object]]:
    return {
        name.replace("_", " ").replace("f1", "F1"): lambda row, name=name: _interval(
            row[name], row[f"{name}_low"], row[f"{name}_high"]
        )  # type: ignore[misc]
        for name in names
        if name in rows
    }


def _number(value: float, digits: int = 3) -> str:
    return "-" if pd.isna(value) else f"{value:z.{digits}f}"


def _interval(value: float, low: float, high: float, digits: int = 3) -> str:
    limits = "" if pd.isna(low) else f" ({_number(low, digits)} to {_number(high, digits)})"
    return _number(value, digits) + limits


def _section(title: str, rows: pd.DataFrame, columns: _Columns) -> str:
    if rows.empty:
        return ""
    cells = {
        heading: [str(cell(row)) for row in rows.to_dict("records")]
        for heading, cell in (_plain("table") | columns).items()
    }
    shown = [[heading, *texts] for heading, texts in cells.items() if any(texts)]
    padded = ([text.ljust(max(map(len, column))) for text in column] for column in shown)
    return "\n".join([title, *("  " + "  ".join(line).rstrip() for line in zip(*padded, strict=True))])
