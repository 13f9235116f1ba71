"""Take recordings through the pipeline, in parallel across files and within each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count, groupby
from pathlib import Path

import numpy as np
import pandas as pd

from squeakscope.core.calls import calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.errors import AudioError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.recording import Recording
from squeakscope.detection import DETECTORS
from squeakscope.io.audio import open_recording
from squeakscope.measurement.checks import BlockCheck, ChannelCheck, check_block, check_channel
from squeakscope.pipeline.blocks import (
    Span,
    describe_boxes,
    detect_in_span,
    plan_spans,
    read_blocks,
    with_denoiser,
)
from squeakscope.pipeline.executors import Workers
from squeakscope.pipeline.found import Found
from squeakscope.pipeline.recipe import Recipe
from squeakscope.pipeline.stitching import merge_channels, stitch_blocks
from squeakscope.pipeline.streaming import CallStream

MIN_SAMPLE_RATE, MAX_SAMPLE_RATE = 96_000, 1_000_000
# A stream is fast, and each task of one pays to start and to run on past its end.
_BLOCKS_A_TASK, _BLOCKS_A_STREAM = 3, 6
# Neighbouring tasks both answer for a call that starts this near to their border.
_BORDER_S = 0.02
_RUN_ON_S = 0.5


@dataclass(frozen=True)
class Source:
    """A recording to analyse."""

    audio: Path | Recording
    channel_groups: tuple[tuple[int, ...], ...] | None = None
    """The channels to analyse; only those in one group can share a call. By default, one group of all."""


@dataclass(frozen=True)
class RecordingResult:
    """What came of one source. A failed one has an `error` and no calls, which is not the same as zero."""

    source: Source
    error: str = ""
    calls: pd.DataFrame = field(default_factory=calls_table)
    """In order of time, noise rows included; `recording`, `call_id` and `interval_s` are the caller's."""
    contours: Sequence[Contour] = ()
    duration_s: float = np.nan
    sample_rate: int | None = None
    channels: int | None = None
    low_hz: float = np.nan
    high_hz: float = np.nan
    """The band that was searched."""
    flags: tuple[str, ...] = ()
    checks: tuple[ChannelCheck, ...] = ()


@dataclass(frozen=True)
class _Task:
    """A few blocks of the source with this index, or the reason why it has none."""

    index: int
    recording: Recording | str
    channels: tuple[int, ...] = ()
    spans: Sequence[Span] = ()


@dataclass
class _Findings:
    """What came of one channel."""

    found: list[Found] = field(default_factory=list)
    """In order. Neighbours may share a call."""
    checks: list[BlockCheck] = field(default_factory=list)


def analyse_recordings(
    sources: Sequence[Source], recipe: Recipe, workers: Workers, progress: Progress = no_progress
) -> Iterator[RecordingResult]:
    """Yield each source's result, in order, as soon as it is complete. Bad audio fails only its own source."""
    outcomes = workers.map(partial(_run_task, recipe=recipe), _plan_tasks(sources, recipe))
    for index, group in groupby(outcomes, key=lambda outcome: outcome[0].index):
        findings: dict[int, _Findings] = defaultdict(_Findings)
        error = ""
        for task, outcome in group:
            if isinstance(outcome, str):
                error = error or outcome
            elif isinstance(task.recording, Recording):
                for channel, more in zip(task.channels, outcome, strict=True):
                    findings[channel].found += more.found
                    findings[channel].checks += more.checks
                done = index + task.spans[-1].end_s / task.recording.duration_s
                progress(f"Analysing {Path(task.recording.name).name}", done, len(sources))
        if error or isinstance(task.recording, str):
            yield RecordingResult(sources[index], error)
        else:
            yield _assemble(sources[index], task.recording, recipe, findings)


def _channel_groups(source: Source, recording: Recording, recipe: Recipe) -> tuple[tuple[int, ...], ...]:
    every = tuple(range(1, recording.channels + 1))
    return source.channel_groups or (((recipe.channel,) if recipe.channel else every),)


def open_source(source: Source, recipe: Recipe) -> Recording:
    """The source's recording, if ultrasound can be searched for in it."""
    audio = source.audio
    recording = audio if isinstance(audio, Recording) else open_recording(audio, recipe.sample_rate)
    if not MIN_SAMPLE_RATE <= recording.sample_rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"{recording.name}: its sample rate is {recording.sample_rate} Hz, but finding ultrasound needs "
            f"{MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz. If it is time-expanded or its header is wrong, "
            "give the true rate with --sample-rate."
        )
    if not recording.length_samples:
        raise AudioError(f"{recording.name}: holds no sound. Check the recorder, or leave the file out.")
    return recording


def _plan_tasks(sources: Sequence[Source], recipe: Recipe) -> Iterator[_Task]:
    detector = DETECTORS[recipe.detector.method]
    blocks = _BLOCKS_A_STREAM if detector.stream else _BLOCKS_A_TASK
    for index, source in enumerate(sources):
        try:
            recording = open_source(source, recipe)
        except AudioError as error:
            yield _Task(index, str(error))
            continue
        channels = sum(_channel_groups(source, recording, recipe), ())
        spans = plan_spans(recording.duration_s, detector.block_s)
        for first in range(0, len(spans), blocks):
            yield _Task(index, recording, channels, spans[first : first + blocks])


def _run_task(task: _Task, recipe: Recipe) -> tuple[_Task, list[_Findings] | str]:
    if isinstance(task.recording, str):
        return task, task.recording
    search = _search_as_stream if DETECTORS[recipe.detector.method].stream else _search_by_block
    try:
        return task, search(task.recording, task, recipe)
    except AudioError as error:
        return task, str(error)


def _search_by_block(recording: Recording, task: _Task, recipe: Recipe) -> list[_Findings]:
    margin_s = DETECTORS[recipe.detector.method].margin_s
    findings = [_Findings() for _ in task.channels]
    for span in task.spans:
        blocks = read_blocks(recording, span.start_s - margin_s, span.end_s + margin_s, task.channels)
        for own in findings:
            block, boxes = detect_in_span(blocks.pop(0), span, recipe)
            own.found.append(describe_boxes(block, boxes, recipe))
            own.checks.append(check_block(block))
    return findings


def _search_as_stream(recording: Recording, task: _Task, recipe: Recipe) -> list[_Findings]:
    """The calls that start in the task's spans. It runs on past their end until those calls are over."""
    margin_s = DETECTORS[recipe.detector.method].margin_s
    findings, streams = [_Findings() for _ in task.channels], [CallStream(recipe) for _ in task.channels]
    start_s, end_s = task.spans[0].start_s - _BORDER_S, task.spans[-1].end_s + _BORDER_S
    for span in chain(
        task.spans, (Span(at_s, at_s + _RUN_ON_S) for at_s in count(task.spans[-1].end_s, _RUN_ON_S))
    ):
        blocks = read_blocks(recording, span.start_s - margin_s, span.end_s + margin_s, task.channels)
        is_last = span.end_s + margin_s >= recording.duration_s
        for own, stream in zip(findings, streams, strict=True):
            block = with_denoiser(blocks.pop(0), recipe)
            own.found.append(stream.feed(block, math.inf if is_last else span.end_s + 0.75 * margin_s))
            own.checks += [check_block(block)] if span in task.spans else []
            # Or it would still be held while the next is read.
            del block
        if is_last or min(stream.detector.settled_s for stream in streams) >= end_s:
            break
    for own in findings:
        found = Found.join(own.found)
        starts_s = found.columns.get("start_s", np.empty(0))
        own.found = [found.take(np.flatnonzero((starts_s >= start_s) & (starts_s < end_s)))]
    return findings


def _assemble(
    source: Source, recording: Recording, recipe: Recipe, findings: dict[int, _Findings]
) -> RecordingResult:
    groups = _channel_groups(source, recording, recipe)
    stitched = {channel: stitch_blocks(own.found) for channel, own in findings.items()}
    checks = tuple(
        check_channel(channel, own.checks, stitched[channel].columns.get("snr_db"), recording.flags)
        for channel, own in findings.items()
    )
    if all("no_ultrasound" in check.flags for check in checks):
        return RecordingResult(
            source,
            f"{recording.name}: holds no sound above about 24 kHz, although it is sampled at "
            f"{recording.sample_rate} Hz. Check that an ultrasonic microphone and mode were used.",
        )
    found = Found.join([merge_channels([stitched[channel] for channel in group]) for group in groups])
    if len(found):
        found = found.take(np.argsort(found.columns["start_s"], kind="stable"))
    low_hz, wanted_hz = DETECTORS[recipe.detector.method].band_hz(recipe.detector.settings)
    high_hz = min(wanted_hz, recording.sample_rate / 2)
    if high_hz <= low_hz:
        return RecordingResult(
            source,
            f"{recording.name}: at {recording.sample_rate} Hz it cannot hold the band searched, which starts at "
            f"{low_hz:.0f} Hz. Lower the detector's band, or give the true rate with --sample-rate.",
        )
    flags = [*recording.flags, *(flag for check in checks for flag in check.flags)]
    flags += ["band_limited"] if high_hz < wanted_hz else []
    return RecordingResult(
        source,
        calls=calls_table(found.columns),
        contours=found.contours,
        duration_s=recording.duration_s,
        sample_rate=recording.sample_rate,
        channels=recording.channels,
        low_hz=low_hz,
        high_hz=high_hz,
        flags=tuple(dict.fromkeys(flags)),
        checks=checks,
    )
