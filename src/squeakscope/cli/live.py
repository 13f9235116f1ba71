"""`squeakscope live`."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from squeakscope.cli import options

if TYPE_CHECKING:
    from squeakscope.realtime.listening import Listening

_METER_CELLS = 16
# Output that goes to a file gets a line for so many seconds of sound.
_LOGGED_EVERY_S = 5.0


def command(
    source: Annotated[
        str | None,
        typer.Argument(
            help="A microphone's number or name, a WAV file that is being recorded, or - for 16-bit "
            "little-endian mono samples on standard input."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="STUDY", help="The study that the recording joins."),
    ] = None,
    show_list: Annotated[
        bool, typer.Option("--list", help="Only name the microphones and their rates.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each onset and call.")
    ] = False,
    duration: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="End after this much sound.")
    ] = None,
    animal: Annotated[str, typer.Option(metavar="NAME", help="Begins the name of the saved file.")] = "",
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.wav", help="Save the sound here (default: named after the time)."),
    ] = None,
    sample_rate: Annotated[
        int | None,
        typer.Option(metavar="HZ", min=1, help="The rate of standard input, or that at which to record."),
    ] = None,
    channel: options.Channel = None,
    model: options.Model = None,
    values: options.Values = None,
    filter: options.Filter = None,
    classifier: options.Classifier = None,
    species: options.Species = None,
    scheme: options.Scheme = None,
    settings: options.SettingsFile = None,
) -> None:
    """Listen while the animal is recorded: see, count and save its calls.

    Ctrl+C ends the recording.
    """
    if show_list:
        return _print_devices()
    if source is None:
        raise typer.BadParameter("Give a microphone, a WAV file or -. --list names the microphones.")
    from squeakscope.api.live import prepare

    listening = prepare(
        source,
        output,
        duration=duration,
        animal=animal,
        save=save,
        sample_rate=sample_rate,
        channel=channel,
        model=model,
        values=options.parse_values(values),
        filter=filter,
        classifier=classifier,
        species=species,
        scheme=scheme,
        settings=settings,
    )
    _follow(listening, as_json)
    return _print_summary(listening, as_json)


def _follow(listening: Listening, as_json: bool) -> None:
    source = listening.source
    with _stopping_on_signals(listening.stop), closing(listening.steps()) as steps, ExitStack() as showing:
        saving = f", and saving it as {listening.path}" if listening.is_saving else ""
        typer.echo(
            f"Listening to {source.name} at {source.sample_rate} Hz{saving}. Ctrl+C ends it.", err=True
        )
        show = (lambda: None) if as_json else showing.enter_context(_status_line(listening))
        for events in steps:
            for event in events:
                if as_json:
                    _print_json(event, listening.stop)
                if event["event"] == "warning":
                    sys.stderr.write(f"{event['message']}\n")
            show()


def _print_json(event: dict[str, object], stop: Callable[[], None]) -> None:
    try:
        sys.stdout.write(f"{json.dumps(event)}\n")
        sys.stdout.flush()
    except OSError:
        # The program that read the lines has ended.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        stop()


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl+C ends the recording in good order, and a second one interrupts."""
    names = ("SIGINT", "SIGTERM", "SIGBREAK") if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.getsignal(number) for name in names if (number := getattr(signal, name, None))}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def on_signal(*received: object) -> None:
        stop()
        restore()

    for number in before:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        restore()


@contextmanager
def _status_line(listening: Listening) -> Iterator[Callable[[], None]]:
    """Yields what to call after each piece of sound. In a terminal the line redraws itself."""
    if sys.stdout.isatty():
        from rich.live import Live
        from rich.text import Text

        with Live(get_renderable=lambda: Text(_status(listening)), refresh_per_second=8):
            yield lambda: None
        return
    due_s = 1.0

    def log() -> None:
        nonlocal due_s
        if listening.ring.duration_s >= due_s:
            due_s = listening.ring.duration_s + _LOGGED_EVERY_S
            typer.echo(_status(listening))

    yield log


def _status(listening: Listening) -> str:
    from squeakscope.realtime.health import QUIETEST_DB

    minutes, seconds = divmod(int(listening.ring.duration_s), 60)
    level_db = listening.health.level_db
    meter = "#" * min(round(_METER_CELLS * (1 - level_db / QUIETEST_DB)), _METER_CELLS)
    return (
        f"{minutes}:{seconds:02}  Level [{meter:<{_METER_CELLS}}] {level_db:3.0f} dB  Calls {listening.count}  "
        f"Rate {listening.calls_per_min:.0f}/min{'  CLIPPING' if listening.health.is_clipping else ''}"
    )


def _print_summary(listening: Listening, to_stderr: bool) -> None:
    duration_s = listening.ring.duration_s
    lines = [f"Calls: {listening.count} in {duration_s:.1f} s ({60 * listening.count / duration_s:.0f}/min)"]
    if listening.is_saving:
        lines.append(f"Saved: {listening.path}")
    if listening.study and not listening.notes:
        lines.append(f"It is in the study {listening.study.folder}. `squeakscope run` updates the report.")
    typer.echo("\n".join([*lines, *listening.notes]), err=to_stderr)


def _print_devices() -> None:
    from squeakscope.pipeline.runner import MIN_SAMPLE_RATE
    from squeakscope.realtime.microphone import list_devices

    devices = list_devices()
    for device in devices:
        rates = device.rates()
        facts = f"{', '.join(map(str, rates))} Hz; set to {device.own_rate} Hz" if rates else "busy"
        facts += "; cannot hold ultrasound" if rates and rates[-1] < MIN_SAMPLE_RATE else ""
        usual = ", the default" if device.is_default else ""
        typer.echo(f"{device.number:>3}  {device.name} ({device.system}{usual}): {facts}")
    if not devices:
        typer.echo("No microphone was found. Plug one in, and try again.")
