"""`squeakscope simulate`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import squeakscope
from squeakscope.cli import options
from squeakscope.cli.progress import progress_bar


def command(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    recordings: Annotated[int, Option(metavar="N", help="How many recordings.")] = 3,
    duration: Annotated[float | None, Option(metavar="S", help="Seconds in each (default: 10).")] = None,
    voice: Annotated[
        str | None, Option(metavar="mouse|pup|rat|any", help="Who calls (default: mouse).")
    ] = None,
    conditions: Annotated[
        str | None, Option(metavar="clean|typical|harsh", help="Echo and cage noise (default: typical).")
    ] = None,
    sample_rate: Annotated[
        int | None, Option(metavar="HZ", help="Samples a second (default: 250000).")
    ] = None,
    values: options.Values = None,
    seed: options.Seed = 0,
) -> None:
    """Make recordings with known calls."""
    named = {"duration_s": duration, "voice": voice, "conditions": conditions, "sample_rate": sample_rate}
    scene = {name: value for name, value in named.items() if value is not None} | options.parse_values(values)
    with progress_bar() as progress:
        calls = squeakscope.simulate(output, recordings=recordings, seed=seed, progress=progress, **scene)
    typer.echo(f"{len(calls)} calls in {recordings} recordings: {output / 'truth.csv'}")
