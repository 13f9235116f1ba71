"""Read a table of animals' Go/No-go trials, and the results of a simulated listener to set beside them."""

from pathlib import Path

import numpy as np
import pandas as pd

from squeakscope.core.errors import TableError
from squeakscope.experiments.design import NATURAL
from squeakscope.io.tables import read_table
from squeakscope.io.tables_cells import listed
from squeakscope.stats.go_no_go import RATIOS, numbers
from squeakscope.stats.learning import TRAINING
from squeakscope.stats.signal_detection import GO, NO_GO

MAX_ANIMALS, MAX_MANIPULATIONS, MAX_VALUES = 1000, 50, 200
_NEEDED = ("animal", "stimulus", "response")
_ANSWERS = dict.fromkeys(("go", "1", "yes", "true"), GO) | dict.fromkeys(("nogo", "0", "no", "false"), NO_GO)
_SPELLINGS = {"": TRAINING, "generalization": "generalisation", "lowpass": "low-pass", "low_pass": "low-pass"}
# What unchanged calls are called, in experiments that give them a number.
_UNCHANGED = {"snr": np.inf, **dict.fromkeys(RATIOS, 1.0)}


def read_trials(table: str | Path | pd.DataFrame) -> pd.DataFrame:
    """The trials in the order they were run.

    The columns are `animal`, `day`, `session`, `manipulation`, `value`, `stimulus` and `response`. Days and
    sessions are numbers. Without days each session is a day, and without sessions each day is one.
    """
    name, given = _open(table, _NEEDED)
    if "animal" not in given:
        given = given.rename(columns={"instantiation": "animal"})
    _require(given, _NEEDED, name)
    if given.empty:
        raise TableError(f"{name}: has no trials. Give one row for each.")
    trials = pd.DataFrame({"animal": _text(given["animal"])})
    _refuse(trials["animal"] == "", given["animal"], name, "Name the animal in every row.")
    for column in ("day", "session", "trial"):
        trials[column] = _order(given[column], trials["animal"], name) if column in given else 1
    trials[["manipulation", "value"]] = _conditions(given, name)
    if "day" not in given:
        trials["day"] = trials["session"]
    # Numbers that start again within a session cannot order it, so the rows' order stands.
    if trials.duplicated(["animal", "day", "session", "manipulation", "trial"]).any():
        trials["trial"] = 1
    for column in ("stimulus", "response"):
        trials[column] = _text(given[column]).str.lower().str.replace(r"[-_ ]", "", regex=True).map(_ANSWERS)
        _refuse(trials[column].isna(), given[column], name, "Write go or no-go, or 1 or 0.")
    sizes = {
        "animals": (trials["animal"].nunique(), MAX_ANIMALS),
        "manipulations": (trials["manipulation"].nunique(), MAX_MANIPULATIONS),
        "values of one manipulation": (trials.groupby("manipulation")["value"].nunique().max(), MAX_VALUES),
    }
    for what, (count, most) in sizes.items():
        if count > most:
            raise TableError(f"{name}: has {count} {what}, but {most} is the limit. Check that column.")
    return trials.sort_values(["day", "session", "trial"], kind="stable", ignore_index=True).drop(
        columns="trial"
    )


def read_model_results(folder: str | Path) -> pd.DataFrame:
    """The table of d′ in a folder written by `experiment`."""
    path = Path(folder) / "dprime.csv"
    if not path.is_file():
        raise TableError(f"{folder}: has no dprime.csv. Give the folder that `squeakscope experiment` wrote.")
    needed = ("manipulation", "value", "instantiation", "dprime")
    name, given = _open(path, needed)
    _require(given, needed, name)
    results = _conditions(given, name).assign(
        instantiation=given["instantiation"], dprime=numbers(given["dprime"])
    )
    _refuse(results["dprime"].isna(), given["dprime"], name, "Run the experiment again.")
    return results


def _open(table: str | Path | pd.DataFrame, expected: tuple[str, ...]) -> tuple[str, pd.DataFrame]:
    if isinstance(table, pd.DataFrame):
        return "The table", table.reset_index(drop=True)
    return str(table), read_table(table, expected).reset_index(drop=True)


def _require(given: pd.DataFrame, columns: tuple[str, ...], name: str) -> None:
    if missing := [column for column in columns if column not in given]:
        raise TableError(
            f"{name}: has no column '{missing[0]}'. It needs {', '.join(columns)}, and has {listed(given.columns)}."
        )


def _refuse(wrong: pd.Series, column: pd.Series, name: str, remedy: str) -> None:
    if wrong.any():
        row = int(np.argmax(wrong))
        text = _text(column).iloc[row]
        raise TableError(
            f"{name}: {column.name} is {repr(text[:40]) if text else 'blank'} in data row {row + 1}. {remedy}"
        )


def _text(column: pd.Series) -> pd.Series:
    text = column.astype(object).where(column.notna(), "").astype(str).str.strip()
    return text.str.removesuffix(".0") if column.dtype.kind == "f" else text


def _order(column: pd.Series, animals: pd.Series, name: str) -> pd.Series:
    """Numbers as they are. A date is counted among that animal's days, from 1."""
    values = pd.to_numeric(_text(column), errors="coerce")
    if column.name == "day" and values.isna().all():
        dates = pd.to_datetime(_text(column), format="ISO8601", errors="coerce", utc=True).dt.normalize()
        values = dates.groupby(animals).rank(method="dense")
    remedy = (
        "Give a number" + (", or a date as 2025-03-31," if column.name == "day" else "") + " in every row."
    )
    _refuse(~np.isfinite(values), column, name, remedy)
    return values


def _conditions(given: pd.DataFrame, name: str) -> pd.DataFrame:
    """`manipulation` in lower case, and `value` as a float, or else as text in lower case."""
    given = given.reindex(columns=["manipulation", "value"])
    manipulation = _text(given["manipulation"]).str.lower().replace(_SPELLINGS)
    text = _text(given["value"]).str.lower().str.replace("−", "-").replace(["", "clean"], NATURAL)
    number = pd.Series(numbers(text)).fillna(
        manipulation.map(_UNCHANGED).where(text == NATURAL).astype(float)
    )
    ratio_remedy = "Give tempo and f0 as ratios to the natural call: 0.5 is half, and 1 is unchanged."
    _refuse(manipulation.isin(RATIOS) & ~number.between(0.01, 16), given["value"], name, ratio_remedy)
    _refuse(
        (manipulation == "snr") & number.isna(), given["value"], name, "Give decibels as a number, or clean."
    )
    value = number.astype(object).where(number.notna(), text.astype(object))
    return pd.DataFrame({"manipulation": manipulation, "value": value})
