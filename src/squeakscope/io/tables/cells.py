"""A table as its cells, and which column plays which role."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.errors import TableError
from squeakscope.core.wording import listed
from squeakscope.io.reading import Reading
from squeakscope.io.tables.numbers import find_decimal_marks, parse_number
from squeakscope.io.text import column_key, spelling_key, spellings

IDENTIFIERS = ("recording", "animal", "litter", "group", "label", "event")
"""Columns that name things, and so are text even when they hold only digits."""
WORKSHEET, NOISE_LABELS, NONE = "worksheet", "noise", "none"

# In Aa or Ob/ob, letter case tells two alleles apart.
_ALLELE_PAIR = re.compile(r"([^\W\d_])\1|(\w+)/\2")
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}|[0-9]+[eE][0-9]+|(?i:none)")
_UNIT = re.compile(r"_(s|ms|min|k?hz)(?=$|_per_s)")


def role_and_unit(name: str) -> tuple[str, str]:
    """`low_khz` is the role `low_hz`, read in kHz."""
    unit = found[1] if (found := _UNIT.search(name)) else ""
    return _UNIT.sub("_hz" if unit.endswith("hz") else "_s", name, count=1), unit


@dataclass(frozen=True)
class Cells:
    reading: Reading
    """It grows as columns are taken."""
    columns: dict[str, NDArray[Any]]
    """By heading as typed: strings, or numbers where they are already known to be numbers."""
    rows: Ints
    """Each row's number as a spreadsheet shows it."""
    notes: Sequence[str] = ()
    """The leading lines that begin with `# `."""
    decimal_marks: str = "."
    """The decimal marks that the table shows beyond doubt."""
    headings: dict[str, str] = field(init=False, default_factory=dict)
    """The heading as typed, by its `column_key`."""

    def __post_init__(self) -> None:
        for heading in self.columns:
            key = column_key(heading)
            if key == heading or key not in self.headings:
                self.headings[key] = heading

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def source(self) -> str:
        return self.reading.files[0]

    def find(self, *names: str) -> str | None:
        """The heading of the first of these columns that the table has, in any letter case and spacing."""
        return next(self._found(names), None)

    def _found(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if heading := name if name in self.columns else self.headings.get(column_key(name)):
                yield heading

    def require(self, *names: str) -> str:
        if (heading := self.find(*names)) is None:
            raise self.lacks(names[0], "Add it, or correct its heading.")
        return heading

    def lacks(self, name: str, remedy: str = "") -> TableError:
        remedy = remedy or f"Say which it is with --column {name}=HEADING."
        return TableError(
            f"{self.source}: has no column '{name}' (its columns are: {listed(self.columns)}). {remedy}"
        )

    def choose(self, choices: Mapping[str, str], *, required: Collection[str] = ()) -> dict[str, str]:
        """Fill open roles from headings, positions from 1, `A+B` or `none`. Returns the choices that fit."""
        positions = {str(place): heading for place, heading in enumerate(self.columns, 1)}
        fitting = {}
        for name, wanted in choices.items():
            role, unit = role_and_unit(name)
            if role in self.reading.columns:
                continue
            parts = [wanted] if self.find(wanted) else map(str.strip, wanted.split("+"))
            headings = [self.find(part) or positions.get(part, "") for part in parts]
            if all(headings) and headings[1:]:
                joint = "/" if role == "recording" else " "
                rows = zip(*map(self.text, headings), strict=True)
                self.columns["+".join(headings)] = np.array(
                    [joint.join(row) * all(row) for row in rows], object
                )
            if all(headings) or wanted.lower() == NONE:
                self.reading.columns[role], self.reading.units[role] = "+".join(headings), unit
                fitting[name] = wanted
            elif role in required and len(self):
                raise self.lacks(wanted, f"Correct --column {name}.")
        return fitting

    def unused(self) -> list[str]:
        """The headings that have no role yet."""
        return [heading for heading in self.columns if heading not in self.reading.columns.values()]

    def take(self, role: str, *names: str) -> str | None:
        """The role's column: the one that it has already, or the first of these that has no other role."""
        free = (heading for heading in self._found(names) if heading not in self.reading.columns.values())
        if role not in self.reading.columns and (heading := next(free, None)):
            self.reading.columns[role] = heading
        return self.reading.columns.get(role) or None

    def settle(self, role: str, headings: Iterable[str]) -> str | None:
        """Give an open role to the first of these columns, unless they would sort the rows differently."""
        if role not in self.reading.columns and (headings := list(headings)):
            if len({pd.factorize(self.text(heading))[0].tobytes() for heading in headings}) > 1:
                raise TableError(
                    f"{self.source}: the {role} could be in any of the columns {listed(headings)}. "
                    f'Say which, as in --column {role}="{headings[0]}".'
                )
            self.reading.columns[role] = headings[0]
        return self.take(role)

    def select(self, keep: Bools) -> Cells:
        columns = {heading: values[keep] for heading, values in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[keep])

    def with_column(self, heading: str, values: NDArray[Any]) -> Cells:
        return replace(self, columns=self.columns | {heading: values})

    def refuse(self, bad: Bools, problem: str, heading: str | None = None) -> None:
        """Raise an error that names the first bad row, and its value under `heading`, if there is one."""
        if bad.any():
            place = int(bad.argmax())
            value = f"{heading} is {str(self.columns[heading][place])[:60]!r}, " if heading else ""
            sheet = f"worksheet {self.columns[WORKSHEET][place]}, " if self.reading.worksheets[1:] else ""
            raise TableError(f"{self.source}: {sheet}row {self.rows[place]}: {value}{problem}")

    def text(self, heading: str) -> NDArray[np.object_]:
        values = self.columns[heading]
        if values.dtype == object:
            return values
        return np.array(["" if x != x else str(x).removesuffix(".0") for x in values.tolist()], object)

    def distinct(self, heading: str) -> list[str]:
        """The column's different texts, without the blank."""
        return [text for text in pd.unique(self.text(heading)) if text]

    def numbers(self, heading: str) -> Floats:
        """The column as floats, with NaN for blanks and for the likes of NA."""
        values = self.columns[heading]
        if values.dtype != object:
            return values.astype(np.float64)
        codes, texts = pd.factorize(values)
        if "," not in self.decimal_marks and "_" not in "".join(texts):
            with suppress(ValueError):
                return np.where(texts == "", np.nan, texts).astype(np.float64)[codes]
        marks = find_decimal_marks(texts) or self.decimal_marks
        in_hz = column_key(heading).endswith("_hz")
        numbers = np.empty(len(texts))
        for code, text in enumerate(texts):
            try:
                numbers[code] = parse_number(text, marks, in_hz)
            except ValueError as error:
                self.refuse(codes == code, str(error), heading)
        return numbers[codes]

    def channels(self, heading: str) -> Floats:
        """The column as channel numbers, with NaN for blanks."""
        numbers = self.numbers(heading)
        bad = (numbers < 1) | (numbers > 0xFFFF) | (np.floor(numbers) < numbers)
        self.refuse(bad, "but channels are whole numbers from 1. Correct it.", heading)
        return numbers

    def names(self, heading: str, missing: Collection[str] = ("n/a", "#n/a")) -> NDArray[np.object_]:
        """The column as text, with one spelling for each name, and blanks for the `missing` words."""
        texts = [" ".join(text.split()) for text in self.text(heading)]
        spelt = spellings(texts)
        for text, usual in spelt.items():
            if text != usual and text.isascii() and _ALLELE_PAIR.fullmatch(spelling_key(text)):
                raise TableError(
                    f"{self.source}: '{heading}' holds {usual}, {text}, which differ only in letter case. "
                    "Spell them alike if they are the same, or else give them names that differ in more."
                )
        if blanks := [text for text in spelt if text.lower() in missing]:
            self.reading.notes.append(f'Under "{heading}", {listed(blanks)} was taken as a blank.')
        spelt |= dict.fromkeys(blanks, "")
        return np.array([spelt[text] for text in texts], object)

    def typed(self, heading: str) -> Any:
        """The column as numbers if it holds nothing else and names nothing; otherwise as text."""
        values = self.columns[heading]
        if values.dtype != object:
            return values
        if column_key(heading) not in IDENTIFIERS and not any(map(_CODE.fullmatch, pd.unique(values))):
            with suppress(TableError):
                numbers = self.numbers(heading)
                if not np.isnan(numbers).all():
                    whole = (np.abs(numbers) < 2**53) & (numbers == np.rint(numbers))
                    return numbers.astype(np.int64) if whole.all() else numbers
        return pd.array(values, dtype=str)
