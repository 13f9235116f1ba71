"""Names and cell text, as they are compared, written and read back."""

import re
import unicodedata

# A spreadsheet would run these as formulas. Plain numbers and genotypes such as +/- are harmless.
_FORMULA = re.compile(r"'*\s*(?![-+/ ]+$|[-+]\d+\.?\d*$)[-+=@]")


def fold(text: object) -> str:
    """Text without the differences that people do not mean: letter case, spacing and accent encoding."""
    return " ".join(unicodedata.normalize("NFC", str(text)).casefold().split())


def column_key(name: object) -> str:
    """A heading as it is compared: `Start (s)`, `start s` and `START_S` all give `start_s`."""
    return "_".join(re.findall(r"[^\W_]+", fold(name))) or fold(name)


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text
