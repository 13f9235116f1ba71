"""`squeakscope run`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import squeakscope
from squeakscope.cli import options
from squeakscope.cli.progress import progress_bar
from squeakscope.core.errors import IncompleteError

if TYPE_CHECKING:
    from squeakscope.api.run import StudyResult

Output = Annotated[Path, typer.Option("--output", "-o", metavar="STUDY", help="The study's folder.")]
Sheet = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The animal sheet: CSV or Excel, one row a recording.")
]
Compare = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The sheet's column that holds the groups to compare.")
]


def command(
    output: Output,
    folder: Annotated[
        Path | None, typer.Argument(help="The folder of recordings (default: the one that the study has).")
    ] = None,
    sheet: Sheet = None,
    compare: Compare = None,
    columns: options.Columns = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")
    ] = None,
    method: options.Method = None,
    preset: options.Preset = None,
    model: options.Model = None,
    values: options.Values = None,
    denoise: options.Denoise = None,
    filter: options.Filter = None,
    classifier: options.Classifier = None,
    species: options.Species = None,
    scheme: options.Scheme = None,
    channel: options.Channel = None,
    sample_rate: options.SampleRate = None,
    settings: options.SettingsFile = None,
    jobs: options.Jobs = None,
) -> None:
    """Analyse a folder of recordings as a study, and compare its groups.

    Repeated, it does only what is new or changed, and keeps the study's settings unless you give others.
    """
    with summary_on_failure(), progress_bar() as progress:
        result = squeakscope.run(
            folder,
            output,
            sheet=sheet,
            compare=compare,
            columns=options.parse_columns(columns),
            scheduler=scheduler,
            jobs=jobs,
            progress=progress,
            values=options.parse_values(values),
            method=method,
            model=model,
            preset=preset,
            species=species,
            scheme=scheme,
            classifier=classifier,
            filter=filter,
            denoise=denoise,
            settings=settings,
            sample_rate=sample_rate,
            channel=channel,
        )
    print_summary(result)


@contextmanager
def summary_on_failure() -> Iterator[None]:
    """When only some inputs fail, say what came of the others."""
    try:
        yield
    except IncompleteError as error:
        if error.result is not None:
            print_summary(error.result)
        raise


def print_summary(result: StudyResult) -> None:
    options.print_readings(result.study.readings())
    recordings = result.recordings
    failed = int((recordings["status"] != "ok").sum())
    counts = {"unchanged": len(recordings) - result.done, "failed": failed}
    details = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    typer.echo(f"Recordings: {len(recordings)}" + (f" ({details})" if details else ""))
    for flag, count in recordings["flags"].str.split(";").explode().value_counts().items():
        if flag:
            typer.echo(f"{count} flagged {flag}: see recordings.csv")
    for line in result.headline:
        typer.echo(line)
    typer.echo(f"Report: {result.report}")
    for note in result.notes:
        typer.echo(note, err=True)
