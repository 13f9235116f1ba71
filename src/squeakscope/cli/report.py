"""`squeakscope report`."""

from pathlib import Path
from typing import Annotated

import typer

from squeakscope.cli.progress import progress_bar


def command(
    study: Annotated[Path, typer.Argument(help="The study's folder.")],
    compare: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The sheet's column of groups; A,B crosses two columns."),
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="GROUP", help="The group that the others are compared with.")
    ] = None,
    events: Annotated[
        str | None,
        typer.Option(metavar="FILE|trigger", help="A table of event times, or the Avisoft trigger."),
    ] = None,
    bin_s: Annotated[
        float | None, typer.Option("--bin", metavar="SECONDS", help="Width of a time bin.")
    ] = None,
    bout_gap_s: Annotated[
        float | None, typer.Option("--bout-gap", metavar="SECONDS", help="The longest silence inside a bout.")
    ] = None,
    event_window_s: Annotated[
        float | None,
        typer.Option("--event-window", metavar="SECONDS", help="Time counted before and after each event."),
    ] = None,
) -> None:
    """Write a study's tables, statistics, figures and report.html.

    The study remembers these options. Give "none" to forget the column, reference or events.
    """
    from squeakscope.api.report import report

    with progress_bar() as progress:
        result = report(
            study,
            compare=compare,
            reference=reference,
            events=events,
            bin_s=bin_s,
            bout_gap_s=bout_gap_s,
            event_window_s=event_window_s,
            progress=progress,
        )
    typer.echo("\n".join([*result.headline, f"Report: {result.path}"]))
    for warning in result.warnings:
        typer.echo(warning, err=True)
