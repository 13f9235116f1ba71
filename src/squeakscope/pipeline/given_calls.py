"""Measure and type calls that a table gives, on the same blocks as detection uses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from squeakscope.classification import CallBatch
from squeakscope.core.arrays import Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import KEPT, MEASURE_COLUMNS, calls_table, with_intervals
from squeakscope.core.contour import Contour
from squeakscope.core.errors import AudioError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.recording import Recording
from squeakscope.core.schemes import Species
from squeakscope.detection import Detector
from squeakscope.io.audio import open_recording
from squeakscope.pipeline.blocks import measure_batch, plan_spans, read_blocks, type_batch
from squeakscope.pipeline.executors import Workers, local_workers
from squeakscope.pipeline.found import Found
from squeakscope.pipeline.recipe import Recipe, build_recipe

MAX_CALL_S = 60.0


@dataclass(frozen=True)
class Outcome[T]:
    """What came of some rows of the table, given by position: a value, or an error from their audio."""

    rows: Ints
    value: T | None = None
    error: str = ""


@dataclass(frozen=True)
class Described:
    calls: pd.DataFrame
    """The rows given, in their order. Those whose audio failed are as they were, flagged `no_audio`."""
    contours: list[Contour]
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Task:
    rows: Ints
    recording: Recording | str
    channel: int
    start_s: float
    end_s: float
    boxes: Boxes


def map_batches[T](
    function: Callable[[CallBatch], T],
    calls: pd.DataFrame,
    workers: Workers,
    *,
    species: Species = "mouse",
    sample_rate: int | None = None,
    audio: Recording | None = None,
    progress: Progress = no_progress,
) -> Iterator[Outcome[T]]:
    """Measure the calls block by block and apply `function` to each batch.

    `calls` is a calls table whose `recording` paths can be opened. A row without times is its whole file.
    """
    done = 0
    for outcome in workers.map(partial(_run_task, function, species), _plan_tasks(calls, sample_rate, audio)):
        done += len(outcome.rows)
        progress("Measuring calls", done, len(calls))
        yield outcome


def describe_calls(
    calls: pd.DataFrame,
    recipe: Recipe,
    workers: Workers,
    *,
    retype: bool = True,
    audio: Recording | None = None,
    progress: Progress = no_progress,
) -> Described:
    """Measure the calls again and type them. With `retype` off, rows that have a label keep it."""
    outcomes = list(
        map_batches(
            partial(type_batch, recipe=recipe),
            calls,
            workers,
            species=recipe.species,
            sample_rate=recipe.sample_rate,
            audio=audio,
            progress=progress,
        )
    )
    table = calls_table(calls)
    contours = [Contour.empty()] * len(table)
    if good := [(outcome.rows, outcome.value) for outcome in outcomes if outcome.value is not None]:
        rows = np.concatenate([rows for rows, _ in good])
        found = Found.join([found for _, found in good])
        for row, contour in zip(rows, found.contours, strict=True):
            contours[row] = contour
        for name in (
            "start_s",
            "end_s",
            "duration_s",
            "low_hz",
            "high_hz",
            "band",
            *MEASURE_COLUMNS,
            "flags",
        ):
            table.loc[rows, name] = found.columns[name]
        typed = (table["label"].to_numpy()[rows] == "") | retype
        for name in ("label", "label_score", "scheme"):
            table.loc[rows[typed], name] = found.columns[name][typed]
        undecided = typed & (table["status"].to_numpy()[rows] == KEPT)
        table.loc[rows[undecided], "status"] = found.columns["status"][undecided]
    failed = [outcome for outcome in outcomes if outcome.error]
    if failed:
        table.loc[np.concatenate([outcome.rows for outcome in failed]), "flags"] = "no_audio"
    return Described(
        with_intervals(table), contours, list(dict.fromkeys(outcome.error for outcome in failed))
    )


def trace_calls(
    calls: pd.DataFrame,
    *,
    audio: Recording | None = None,
    sample_rate: int | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Described:
    """Measure the calls for their contours: in `audio` if it is given, or else in the files that they name."""
    recipe = build_recipe(sample_rate=sample_rate)
    with local_workers(jobs) as workers:
        return describe_calls(calls, recipe, workers, retype=False, audio=audio, progress=progress)


def _plan_tasks(calls: pd.DataFrame, sample_rate: int | None, audio: Recording | None) -> Iterator[_Task]:
    calls = calls_table(calls)
    every = Boxes.of(*(calls[name].to_numpy() for name in ("start_s", "end_s", "low_hz", "high_hz", "score")))
    for (path, channel), rows in calls.groupby(["recording", "channel"], sort=False).indices.items():
        boxes = every[rows]
        try:
            recording = audio or open_recording(path, sample_rate)
        except AudioError as error:
            yield _Task(rows, str(error), channel, 0, 0, boxes)
            continue
        np.nan_to_num(boxes.start_s, copy=False, nan=0)
        np.nan_to_num(boxes.end_s, copy=False, nan=recording.duration_s)
        too_long = boxes.duration_s > MAX_CALL_S
        if too_long.any():
            reason = (
                f"{path}: a call may last {MAX_CALL_S:.0f} s at most. Give each call's start_s and end_s."
            )
            yield _Task(rows[too_long], reason, channel, 0, 0, boxes[too_long])
            rows, boxes = rows[~too_long], boxes[~too_long]
        spans = plan_spans(recording.duration_s, Detector.block_s)
        span_of_call = np.searchsorted([span.start_s for span in spans[1:]], boxes.start_s, "right")
        for index, inside in pd.Series(span_of_call).groupby(span_of_call).indices.items():
            start_s = spans[index].start_s - Detector.margin_s
            end_s = max(spans[index].end_s, boxes.end_s[inside].max()) + Detector.margin_s
            yield _Task(rows[inside], recording, int(channel), start_s, end_s, boxes[inside])


def _run_task[T](function: Callable[[CallBatch], T], species: Species, task: _Task) -> Outcome[T]:
    if isinstance(task.recording, str):
        return Outcome(task.rows, error=task.recording)
    try:
        (block,) = read_blocks(task.recording, task.start_s, task.end_s, [task.channel])
        return Outcome(task.rows, function(measure_batch(block, task.boxes, species)))
    except AudioError as error:
        return Outcome(task.rows, error=str(error))
