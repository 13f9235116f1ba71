"""Options that several commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option, echo

from squeakscope.core.errors import TableError

if TYPE_CHECKING:
    from squeakscope.io.reading import Reading

_MOST_SHOWN_APART = 4
Method = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Detector: squeaknet (default), gac, frcnn, usvseg, mupet, threshold, deepsqueak.",
    ),
]
Preset = Annotated[str | None, Option(metavar="NAME", help="A named set of the method's settings.")]
Model = Annotated[
    Path | None, Option(metavar="FILE", help="The detector's weights, if not the shipped ones.")
]
Denoise = Annotated[
    str | None, Option(metavar="NAME", help="Denoise before detection: bilateral, sdts, gate.")
]
Filter = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE", help="Mark false detections as noise: frequency, network, or a trained file."
    ),
]
Classifier = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="Call types: rules (default), frequency, bootsnap, or a trained file."),
]
Species = Annotated[
    str | None,
    Option(metavar="mouse|rat", help="The species, which sets the default types (default: mouse)."),
]
Scheme = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="Which types: mouse, scattoni, vocalmat, holy or bootsnap for mice; rat or wright for rats.",
    ),
]
Channel = Annotated[int | None, Option(metavar="N", min=1, help="Use only this channel, counted from 1.")]
SampleRate = Annotated[
    int | None, Option(metavar="HZ", min=1, help="The true sample rate, where the files' headers are wrong.")
]
SettingsFile = Annotated[Path | None, Option("--settings", metavar="FILE.toml", help="A settings file.")]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use (default: all, up to 8).")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
AllRows = Annotated[bool, Option("--all", help="Also write the rows that are noise or rejected.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=COLUMN",
        help='Settle which column plays a role, by heading or position, as in animal="Ear tag", label=Tipo, '
        "start_ms=2 or litter=none; repeatable. The other roles are recognised.",
    ),
]
Values = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change one of the method's settings; repeatable."),
]


def parse_values(pairs: list[str] | None) -> dict[str, Any]:
    """`--set` pairs as a mapping. The settings class converts the text; commas separate a list's items."""
    values: dict[str, Any] = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        if not equals:
            raise BadParameter(f"'{pair}' should be NAME=VALUE.", param_hint="--set")
        values[name.strip()] = [item for item in text.split(",") if item] if "," in text else text
    return values


def parse_columns(pairs: list[str] | None) -> dict[str, str]:
    columns = {}
    for pair in pairs or []:
        name, _, heading = (part.strip() for part in pair.partition("="))
        if not heading:
            raise BadParameter(f"'{pair}' should be ROLE=COLUMN.", param_hint="--column")
        columns[name] = heading
    return columns


def print_readings(readings: Iterable[Reading]) -> None:
    for reading in readings:
        echo("\n".join(reading.lines()))


@contextmanager
def readings_shown(*, has_option: bool = False) -> Iterator[None]:
    """Print how the tables that a command reads were understood. `has_option` if it takes `--column`."""
    from squeakscope.io.reading import merged, watching

    with watching() as readings:
        try:
            yield
        except TableError as error:
            if has_option or "--column" not in str(error):
                raise
            raise TableError(f"{error} That option is `convert`'s: convert the table first.") from error
    print_readings(merged(readings) if len(readings) > _MOST_SHOWN_APART else readings)
