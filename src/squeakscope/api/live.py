"""`live`: follow the calls of a recording while it is made."""

import inspect
import math
import os
import sys
import weakref
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import IO, Self, Unpack

from squeakscope.core.errors import AudioError, OutputError, SettingsError, StudyError
from squeakscope.detection import DETECTORS
from squeakscope.io.audio.files import is_audio_name
from squeakscope.pipeline.recipe import Recipe, RecipeOptions, build_recipe
from squeakscope.pipeline.runner import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from squeakscope.realtime.joining import is_inside, new_path, recordings_folder, study_recipe
from squeakscope.realtime.listening import Listening
from squeakscope.realtime.microphone import Microphone, find_device, list_devices
from squeakscope.realtime.saving import Saved
from squeakscope.realtime.sources import Event, GrowingFile, Pipe, Source, warning
from squeakscope.study import Study

type Given = str | int | Path | IO[bytes]


class Live:
    """What `live` returns: an iterator of events. Leaving a `with` block, or dropping it, ends the recording."""

    def __init__(self, listening: Listening) -> None:
        self._listening, self._events = listening, _events(listening)
        weakref.finalize(self, _close_if_idle, self._events)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        return next(self._events)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    @property
    def path(self) -> Path | None:
        """The recording's file, if it has one."""
        return self._listening.path

    def mark(self, event: str = "event") -> float:
        """Note an event, such as a stimulus, in a table beside the recording. Returns its time in seconds."""
        return self._listening.mark(event)

    def stop(self) -> None:
        """From any thread: take no more sound. The last events still come."""
        self._listening.stop()

    def close(self) -> None:
        """End at once. The file is finished and joins the study."""
        self._events.close()


def _close_if_idle(events: Generator[Event]) -> None:
    if inspect.getgeneratorstate(events) != inspect.GEN_RUNNING:
        events.close()


def _events(listening: Listening) -> Generator[Event]:
    with closing(listening.steps()) as steps:
        for events in steps:
            yield from events
    for note in listening.notes:
        yield warning("study", listening.ring.duration_s, note)


def live(
    source: Given,
    output: str | Path | None = None,
    *,
    duration: float | None = None,
    animal: str = "",
    save: str | Path | None = None,
    **options: Unpack[RecipeOptions],
) -> Live:
    """Listen to a microphone, a file that is being recorded, or a pipe, and yield each call as it happens.

    Listening begins when the first event is asked for. A microphone's sound is always saved, and goes on being
    saved while your own code is busy.

    Parameters
    ----------
    source : str, int, path or binary stream
        A microphone's number or a part of its name; a WAV file that another recorder is writing; or 16-bit
        little-endian mono samples, from a stream or from "-" for standard input. These need `sample_rate`.
    output : path or Study, optional
        The study that the recording joins when it ends. It is made if need be.
    duration : float, optional
        End after this many seconds of sound.
    animal : str
        The animal's name, with which the name of the saved file begins.
    save : path, optional
        The WAV file to save. By default a new one in the study's folder of recordings or, for a microphone
        without a study, in the current folder.
    **options
        Those of `detect`, except `denoise` and detectors other than the default.

    Returns
    -------
    iterator of dict
        Each has `event` and `start_s`, in seconds from the first sample. An "onset" comes as a call begins. A
        "call" comes once it is over, with the calls table's columns. A "warning" has a `kind` and a `message`.
        The iterator also has `mark(name)`, `stop()`, `close()` and `path`, and suits a `with` block.

    Examples
    --------
    >>> for event in squeakscope.live("UltraMic", "study", duration=180):  # doctest: +SKIP
    ...     if event["event"] == "onset":
    ...         give_stimulus()
    >>> events = squeakscope.live("mouse.wav", duration=1.5)
    >>> sorted({event["event"] for event in events})
    ['call', 'onset']
    """
    return Live(prepare(source, output, duration=duration, animal=animal, save=save, **options))


def prepare(
    given: Given,
    output: str | Path | None = None,
    *,
    duration: float | None = None,
    animal: str = "",
    save: str | Path | None = None,
    **options: Unpack[RecipeOptions],
) -> Listening:
    """As `live`. Whatever can be refused is refused here, before the animal's time is spent."""
    if duration is not None and not 0 < duration < math.inf:
        raise SettingsError(f"The duration is {duration:g}. Give it in seconds, above 0, such as 180.")
    study = None if output is None else Study(output)
    # These two describe the source. What is saved has one channel and a true header.
    rate, channel = options.pop("sample_rate", None), options.pop("channel", None)
    recipe = study_recipe(study, options) if study else build_recipe(**options)
    asked = build_recipe(sample_rate=rate or recipe.sample_rate, channel=channel or recipe.channel)
    heard = _for_listening(recipe, is_chosen=study is None)
    source = _open(given, asked.sample_rate, asked.channel)
    if heard is not recipe:
        message = (
            "Listening uses the default detector. The study's own will analyse the recording when it ends."
        )
        source.warnings.append(warning("study", 0.0, message))

    folder = recordings_folder(study) if study else Path.cwd()
    path = source.path.absolute() if isinstance(source, GrowingFile) else None
    is_saved = (
        bool(save) or isinstance(source, Microphone) or bool(study and not (path and is_inside(path, folder)))
    )
    most_samples = sys.maxsize if duration is None else max(round(duration * source.sample_rate), 1)
    if is_saved:
        path = (
            _checked(Path(save).absolute(), folder if study else None) if save else new_path(folder, animal)
        )
        source = Saved(source, path, animal, most_samples)
    if study:
        stored = (
            (source.sample_rate, 1) if is_saved else (rate or recipe.sample_rate, channel or recipe.channel)
        )
        _ready_study(study, recipe, folder, *stored, is_saved)
    return Listening(source, heard, path, study, most_samples, 1 if is_saved else asked.channel or 1)


def _for_listening(recipe: Recipe, is_chosen: bool) -> Recipe:
    if DETECTORS[recipe.detector.method].stream and not recipe.denoiser:
        return recipe
    if is_chosen:
        raise SettingsError(
            "Only the default detector, without a denoiser, can listen live. Use the others on the saved file."
        )
    return replace(recipe, detector=build_recipe().detector, denoiser=None)


def _open(given: Given, sample_rate: int | None, channel: int | None) -> Source:
    source: Source
    if given == "-" or not isinstance(given, str | int | os.PathLike):
        if sample_rate is None:
            raise SettingsError(
                "Bare samples do not tell their rate. Give it in hertz, as in --sample-rate 250000."
            )
        if channel not in (None, 1):
            raise SettingsError(
                f"Bare samples have one channel, so there is no channel {channel}. Leave it out."
            )
        if isinstance(given, str):
            # Python cannot exit while a thread waits on the buffered stream.
            source = Pipe(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer), "standard input", sample_rate)
        else:
            source = Pipe(given, "the stream", sample_rate)
    elif isinstance(given, os.PathLike) or is_audio_name(str(given)) or os.path.isfile(str(given)):  # noqa: PTH113
        source = GrowingFile(Path(str(given)), sample_rate, channel)
    else:
        source = Microphone(find_device(str(given), list_devices()), sample_rate, channel)
    if not MIN_SAMPLE_RATE <= source.sample_rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"{source.name}: its sample rate is {source.sample_rate} Hz, but finding ultrasound needs "
            f"{MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz. Record faster, or give the true rate with --sample-rate."
        )
    return source


def _checked(path: Path, study_folder: Path | None) -> Path:
    if path.suffix.lower() != ".wav" or path.exists():
        raise OutputError(
            f"{path}: is taken, or is not a WAV file's name. Give a new name that ends in .wav."
        )
    if study_folder and not is_inside(path, study_folder):
        raise OutputError(f"{path}: could not join the study from there. Save it in {study_folder}.")
    return path


def _ready_study(
    study: Study, recipe: Recipe, folder: Path, sample_rate: int | None, channel: int | None, is_saved: bool
) -> None:
    """Make the study now, so that after a crash its next run finds the recording."""
    for name, own, needed in (
        ("sample rate", recipe.sample_rate, sample_rate),
        ("channel", recipe.channel, channel),
    ):
        if own != needed and (own or not is_saved):
            raise StudyError(
                f"{study.folder}: reads its recordings with another {name} than this one needs ({needed}). "
                "Choose another study."
            )
    Study.create(study.folder, exist_ok=True)
    study.set_recipe(recipe)
    if study.audio_folder is None:
        folder.mkdir(exist_ok=True)
        study.set_audio_folder(folder)
