"""The rows of a CSV, TSV or Excel file as text, and which of them is the header."""

import csv
import locale
import math
import re
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path

from squeakscope.core.errors import TableError
from squeakscope.io.atomic import open_patiently
from squeakscope.io.tables.workbook import SAVE_AGAIN, Merge, open_worksheets
from squeakscope.io.text import column_key

MAX_FILE_BYTES = 2 << 30
MAX_COLUMNS = 1000
NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]+)?|[-+]?inf", re.IGNORECASE)
_HEAD_ROWS = 200
_MAX_LINE_CHARACTERS = 1 << 20
# Excel's plain CSV is in the computer's own code page. Among all code pages, one accent cannot decide.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", locale.getencoding()]
_MOST_CHAOS = 0.2
_LETTER = re.compile(r"[^\W\d_]")
_NOTE = re.compile(r"# (?:[^,;\t]*:|[^,;\t]*$)")
_SPACED_NUMBERS = re.compile(r" *[-+.\de]+( +[-+.\de]+)+( +\w+)?\s*")
_AUDACITY_LINE = re.compile(r"\s*[-0-9][-+0-9.,eE]* *\t *[-0-9][-+0-9.,eE]* *(\t[^\t\r\n]*)?\t*([\r\n]|$)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Rows:
    """One worksheet, or a text file. Its header is the row with most `known` headings, then most words."""

    def __init__(
        self,
        rows: Iterator[list[str]],
        known: Collection[str],
        *,
        separator: str = "",
        notes: Sequence[str] = (),
        title: str = "",
        merges: Sequence[Merge] = (),
    ) -> None:
        self.head, self.rest = list(islice(rows, _HEAD_ROWS)), rows
        self.separator, self.notes, self.title, self.merges = separator, notes, title, merges
        self.header, self.score, self.known = 0, (0, 0), set[str]()
        for place, row in enumerate(self.head):
            words = [cell for cell in row[:MAX_COLUMNS] if _LETTER.search(cell)]
            hits = {key for key in map(column_key, words) if key in known}
            if (len(hits), len(words)) > self.score:
                self.header, self.score, self.known = place, (len(hits), len(words)), hits
            if len(hits) >= 3:
                break
        self.first = next((row for row in self.head if any(map(str.strip, row))), [])
        self.is_headless = len(self.known) < 2 and any(NUMBER.fullmatch(cell.strip()) for cell in self.first)

    def is_like(self, other: Rows) -> bool:
        """Whether this worksheet may continue the other's table."""
        if other.is_headless:
            return self.is_headless
        if not other.known:
            return bool(self.first) and self.score == other.score
        return 5 * len(self.known & other.known) >= 3 * len(other.known)


@contextmanager
def open_rows(path: Path, known: Collection[str]) -> Iterator[list[Rows]]:
    """The visible worksheets, or the text as split by the separator that shows most `known` headings."""
    start = file_start(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise TableError(f"{path}: is an old (.xls) or password-protected workbook. {SAVE_AGAIN}")
    try:
        if start.startswith(b"PK\3\4"):
            with open_worksheets(path, MAX_FILE_BYTES) as sheets:
                yield [Rows(rows, known, title=title, merges=merges) for title, rows, merges in sheets]
        else:
            with text_lines(path) as lines:
                yield [_text_rows(lines, known)]
    except csv.Error as error:
        raise TableError(f"{path}: cannot be split into cells ({error}). Look for a stray quote.") from error


def file_start(path: Path) -> bytes:
    """The first bytes of a table, which show its kind."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            example = f", such as {path / 'calls.csv'}" if (path / "calls.csv").is_file() else ""
            raise TableError(f"{path}: is not a file. Give a table{example}.")
        if status.st_size > MAX_FILE_BYTES:
            raise TableError(f"{path}: a table may hold {MAX_FILE_BYTES >> 30} GiB at most. Split it.")
        with open_patiently(path) as file:
            return file.read(256)
    except OSError as error:
        raise TableError(
            f"{path}: cannot be opened ({error.strerror or error}). "
            "Check the path, and close it in other programs."
        ) from error


def ascii_start(path: Path) -> str:
    """The same start as text, as far as it is ASCII in any encoding."""
    return file_start(path).replace(b"\0", b"").decode("ascii", "ignore")


def is_audacity(path: Path, start: str) -> bool:
    """Whether a file that starts so holds Audacity's labels. A track without any gives an empty file."""
    return bool(_AUDACITY_LINE.match(start)) or (not start.strip() and path.suffix.lower() == ".txt")


@contextmanager
def text_lines(path: Path) -> Iterator[Iterator[str]]:
    """The lines of a text file, with their endings."""
    from charset_normalizer import from_path

    def checked(line: str) -> str:
        if "\0" in line or len(line) == _MAX_LINE_CHARACTERS:
            raise not_text
        return line.lstrip("\ufeff")

    not_text = TableError(f"{path}: is not a table of text, or is in an unknown encoding. {SAVE_AGAIN}")
    # Valid UTF-8 is UTF-8, however odd its symbols look. The library's own ranking may prefer a code page.
    fitting = from_path(path, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(fitting, key=lambda match: (match.encoding != "utf_8", match.chaos), default=None)
    if best is None or (best.chaos > _MOST_CHAOS and not best.encoding.startswith("utf")):
        raise not_text
    encoding = best.encoding
    del fitting, best  # Each holds the whole file.
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield map(checked, iter(partial(file.readline, _MAX_LINE_CHARACTERS), ""))
    except (UnicodeError, OSError) as error:
        raise not_text from error


def _text_rows(lines: Iterator[str], known: Collection[str]) -> Rows:
    def split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
        if separator == "\t" and is_raven:
            # Raven quotes nothing, so a quotation mark is text. Excel may have quoted whole cells since.
            return ([_unquoted(cell) for cell in line.rstrip("\r\n").split("\t")] for line in lines)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def fitness(separator: str) -> tuple[int, int, int]:
        try:
            rows = Rows(split(head, separator), known)
        except csv.Error:
            return -1, 0, 0
        divided = sum(len(row) > 1 for row in rows.head)
        return (*rows.score, divided) if rows.known else (0, divided, 0)

    head = list(islice(lines, _HEAD_ROWS))
    notes = list(takewhile(_NOTE.match, head))
    head[: len(notes)] = ["\n"] * len(notes)
    is_raven = any("Begin Time (s)\t" in line for line in head[:20])
    last = next((line for line in reversed(head) if line.strip()), "")
    separator = " " if _SPACED_NUMBERS.fullmatch(last[:1000]) else max("\t;,|", key=fitness)
    return Rows(split(chain(head, lines), separator, strict=True), known, separator=separator, notes=notes)


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if cell[:1] == '"' and (quoted := _QUOTED.fullmatch(cell)) else cell
