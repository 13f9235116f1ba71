"""`squeakscope demo`."""

from pathlib import Path
from typing import Annotated

import typer

from squeakscope.cli.progress import progress_bar
from squeakscope.cli.run import print_summary


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A new or empty folder (default: squeakscope-demo)."),
    ] = None,
) -> None:
    """Simulate a small study, analyse it, and say where the results are."""
    from squeakscope.api.demo import DEFAULT_FOLDER, PICTURE, demo

    folder = folder or Path(DEFAULT_FOLDER)
    with progress_bar() as progress:
        result = demo(folder, progress=progress)
    typer.echo("Simulated: 16 pups from four litters, whose knockouts (KO) were made to call less.")
    print_summary(result)
    typer.echo(f"Picture: {result.study.folder / PICTURE}")
    typer.echo(f'To see, hear and review the calls: squeakscope app "{folder}"')
