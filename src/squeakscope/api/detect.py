"""`detect`: find, measure and type the calls in recordings."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from squeakscope.core.calls import KEPT, SQUEAK_LABEL, kept_calls, with_intervals, with_type_names
from squeakscope.core.errors import IncompleteError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.recording import Recording
from squeakscope.core.results import described
from squeakscope.io.audio import Sound, find_recordings, open_recording
from squeakscope.io.audio.memory import is_in_memory
from squeakscope.io.tables import check_output, find_column, write_calls, write_recordings
from squeakscope.io.tables.frames import full_path, remembering_audio, true_rate, with_full_paths
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.recipe import RecipeOptions, build_recipe
from squeakscope.pipeline.runner import RecordingResult, Source, analyse_recordings

type Audio = Sound | Iterable[Sound]


@dataclass(frozen=True)
class Detection:
    calls: pd.DataFrame
    recordings: pd.DataFrame
    """One row a file: `status` is ok or failed, and `calls` is blank for a failed one."""

    @property
    def errors(self) -> list[str]:
        return [error for error in self.recordings["error"] if error]

    def __repr__(self) -> str:
        return described(self, *self.errors)


def detect(
    audio: Audio,
    output: str | Path | None = None,
    *,
    all_rows: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Unpack[RecipeOptions],
) -> pd.DataFrame:
    """Find, measure and type the calls in recordings.

    Parameters
    ----------
    audio : path, array, Recording, or a list of them
        Files, folders, or sound in memory. An array needs `sample_rate`; see `open_recording`.
    output : path, optional
        Also write the table there, with a list of the recordings beside it.
    all_rows : bool
        Also keep the rows that are noise or rejected.
    jobs : int, optional
        Threads to use. By default, one for each core that this program may use, up to 8.
    progress : callable, optional
        Called with the task, the amount done and the total. It may raise `CancelledError` to stop the work.
    **options
        The command's options: `method`, `preset`, `model`, `values` (single settings of the detector),
        `denoise`, `filter`, `classifier`, `species`, `scheme`, `channel`, `sample_rate` and `settings` (a file).

    Returns
    -------
    DataFrame
        A row for each call, in seconds and hertz. `recording` is the full path of its file.

    Raises
    ------
    IncompleteError
        If a file failed. The others are still done and written, and are in the error's `result`.

    Examples
    --------
    >>> calls = squeakscope.detect("recordings")
    >>> calls["recording"].nunique()
    4
    >>> import soundfile
    >>> samples, rate = soundfile.read("mouse.wav")
    >>> long_calls = squeakscope.detect(samples, sample_rate=rate).query("duration_s > 0.02")
    """
    detection = detect_recordings(audio, output, all_rows=all_rows, jobs=jobs, progress=progress, **options)
    if detection.errors:
        raise IncompleteError(detection.errors, detection)
    return detection.calls


def detect_recordings(
    audio: Audio,
    output: str | Path | None = None,
    *,
    all_rows: bool = False,
    jobs: int | None = None,
    progress: Progress = no_progress,
    **options: Unpack[RecipeOptions],
) -> Detection:
    """As `detect`, but returns the recordings table too, and reports failed files only there."""
    options["sample_rate"] = true_rate(options.get("sample_rate"), [audio])
    recipe = build_recipe(**options)
    if output is not None:
        check_output(output, kind="calls")
    found = _sounds(audio, recipe.sample_rate)
    names = [full_path(item.name if isinstance(item, Recording) else str(item)) for item in found]
    tables, rows = [], []
    with local_workers(jobs) as workers:
        results = analyse_recordings([Source(item) for item in found], recipe, workers, progress)
        for name, result in zip(names, results, strict=True):
            tables.append(result.calls.assign(recording=name))
            rows.append({"recording": name, **_summarise(result)})
    calls = with_type_names(with_intervals(pd.concat(tables, ignore_index=True)))
    calls["call_id"] = np.arange(1, len(calls) + 1)
    # A recording that the user opened at another rate than its header's must be read at that rate again.
    rates = {
        item.sample_rate for item in found if isinstance(item, Recording) and not is_in_memory(item.name)
    }
    calls = remembering_audio(
        calls, recipe.sample_rate or (rates.pop() if len(rates) == len(found) == 1 else None)
    )
    recordings = pd.DataFrame(rows).astype(
        dict.fromkeys(("calls", "squeaks", "sample_rate", "channels"), "Int64")
    )
    # A mistyped path must not replace an earlier table with an empty one.
    if output is not None and ((recordings["status"] == "ok").any() or not Path(output).exists()):
        write_calls(calls, output, all_rows=all_rows)
        write_recordings(recordings, output)
    return Detection(calls if all_rows else kept_calls(calls), recordings)


def _sounds(audio: Audio, sample_rate: int | None) -> list[Path | Recording]:
    """The files named and those in the folders named, then the sounds that are in memory or already open."""
    if isinstance(audio, pd.DataFrame):
        audio = with_full_paths(audio)[find_column(audio, "recording")].unique().tolist()
    is_samples = isinstance(audio, np.ndarray) and audio.dtype.kind not in "OU"
    given: list[Any] = (
        [audio] if is_samples or isinstance(audio, str) or not isinstance(audio, Iterable) else list(audio)
    )
    is_path = [isinstance(item, str | os.PathLike) and not is_in_memory(item) for item in given]
    opened = [
        open_recording(item, sample_rate) for item, path in zip(given, is_path, strict=True) if not path
    ]
    paths = list(compress(given, is_path))
    return [*(find_recordings(paths) if paths or not opened else ()), *opened]


def _summarise(result: RecordingResult) -> dict[str, Any]:
    return {
        "status": "failed" if result.error else "ok",
        "calls": None if result.error else int((result.calls["status"] == KEPT).sum()),
        "squeaks": None if result.error else int((result.calls["label"] == SQUEAK_LABEL).sum()),
        "duration_s": result.duration_s,
        "sample_rate": result.sample_rate,
        "channels": result.channels,
        "low_hz": result.low_hz,
        "high_hz": result.high_hz,
        "flags": ";".join(result.flags),
        "error": result.error,
    }
