"""What squeaknet learns from: simulated scenes, real clips set into them, and a laboratory's marked recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import soxr
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import KEPT
from squeakscope.core.contour import Contour
from squeakscope.core.recording import ArrayRecording
from squeakscope.dsp.block import Block
from squeakscope.io.audio import open_recording
from squeakscope.measurement.measure import measure_calls
from squeakscope.pipeline.blocks import plan_spans
from squeakscope.simulation import noises, room
from squeakscope.simulation.draws import gain, log_uniform
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.training.squeaknet.frames import Marked

_RATES = {
    250_000: 0.64,
    192_000: 0.1,
    300_000: 0.08,
    384_000: 0.06,
    96_000: 0.04,
    200_000: 0.04,
    256_000: 0.04,
}
_KINDS = {"calls": 0.46, "noise": 0.22, "masked": 0.1, "pair": 0.04, "cut": 0.05, "real": 0.1, "gated": 0.03}


@dataclass(frozen=True)
class Clip:
    """A real call, cut tightly."""

    samples: Floats
    sample_rate: int
    contour: Contour

    @classmethod
    def read(cls, path: Path, sample_rate: int | None) -> "Clip":
        recording = open_recording(path, sample_rate)
        samples = recording.read_span(0, recording.duration_s)
        loud = np.flatnonzero(np.abs(samples) >= 0.03 * np.abs(samples).max())
        block = Block.read(ArrayRecording(samples[loud[0] : loud[-1] + 1], recording.sample_rate))
        (contour,) = measure_calls(block, Boxes.of([0], [block.end_s]))[1]
        return cls(block.samples / (block.samples.std() + 1e-12), recording.sample_rate, contour)


def simulated(rng: Generator, clips: Sequence[Clip]) -> Iterator[Marked]:
    """Scenes without end, of every voice, rate and condition; some with two animals, some cut into clips."""
    while True:
        rate = int(rng.choice(list(_RATES), p=list(_RATES.values())))
        kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
        if kind == "noise":
            yield _scene(rng, rate, 2, calls=False, conditions="harsh")
        elif kind == "real" and clips and rate >= 192_000:
            yield _with_clips(rng, _scene(rng, rate, 1.5, calls=False), clips)
            clip = clips[int(rng.integers(len(clips)))]
            block = _block(clip.samples, clip.sample_rate)
            yield Marked(block, np.zeros(1), np.full(1, block.end_s), [clip.contour])
        elif kind == "masked":
            yield _masked(rng, _scene(rng, rate, 1.5, least_db=rng.uniform(25, 50)))
        elif kind == "gated":
            yield _gated(rng, _scene(rng, rate, 1.5, conditions="clean"))
        elif kind == "pair":
            yield _mixed(_scene(rng, rate, 1.5), _scene(rng, rate, 1.5))
        elif kind == "cut":
            yield from _cut(rng, _scene(rng, rate, 1.5))
        else:
            yield _scene(rng, rate, rng.choice([1.5, 4], p=[0.9, 0.1]))


def marked_recordings(rng: Generator, calls: pd.DataFrame, sample_rate: int | None) -> Iterator[Marked]:
    """Blocks of a table's recordings without end, in random order. What it does not keep is not a call."""
    places = []
    for (path, channel), rows in calls.groupby(["recording", "channel"]):
        recording = open_recording(path, sample_rate)
        kept = rows[rows["status"] == KEPT].fillna({"start_s": 0, "end_s": recording.duration_s})
        boxes = Boxes.of(*(kept[name].to_numpy() for name in ("start_s", "end_s", "low_hz", "high_hz")))
        places += [(recording, channel, boxes, span) for span in plan_spans(recording.duration_s, 10)]
    while True:
        for index in rng.permutation(len(places)):
            recording, channel, boxes, span = places[index]
            block = Block.read(recording, span.start_s, span.end_s, channel)
            inside = boxes[(boxes.start_s < span.end_s) & (boxes.end_s > span.start_s)]
            yield Marked(
                block, inside.start_s, inside.end_s, measure_calls(block, inside)[1] if len(inside) else []
            )


def _scene(
    rng: Generator,
    rate: int,
    duration_s: float,
    calls: bool = True,
    conditions: str | None = None,
    least_db: float | None = None,
) -> Marked:
    least_db = least_db or 3 + 42 * rng.random() ** 1.7
    settings = {
        "duration_s": duration_s,
        "sample_rate": rate,
        "voice": "any",
        "calls_per_s": rng.choice([3, 10], p=[0.25, 0.75]) * calls,
        "snr_db": (least_db, least_db + rng.uniform(5, 28)),
        "conditions": conditions or rng.choice(["clean", "typical", "harsh"], p=[0.12, 0.42, 0.46]),
    }
    scene = simulate_scene(SceneSettings.parse(settings), rng)
    start_s, end_s = (scene.calls[name].to_numpy() for name in ("start_s", "end_s"))
    return Marked(Block.read(scene.recording), start_s, end_s, scene.contours)


def _block(samples: Floats, rate: int) -> Block:
    return Block.read(ArrayRecording(samples, rate))


def _mixed(one: Marked, other: Marked) -> Marked:
    scale = np.median(np.abs(one.block.samples[::16])) / np.median(np.abs(other.block.samples[::16]))
    return Marked(
        _block(one.block.samples + scale * other.block.samples, one.block.sample_rate),
        np.concatenate([one.start_s, other.start_s]),
        np.concatenate([one.end_s, other.end_s]),
        [*one.contours, *other.contours],
    )


def _masked(rng: Generator, scene: Marked) -> Marked:
    """Squeaks and scuffles on top of the calls, about as loud as they are, as when animals meet."""
    samples, rate = scene.block.samples.copy(), scene.block.sample_rate
    for start_s, end_s in zip(scene.start_s, scene.end_s, strict=True):
        if rng.random() < 0.4:
            make = (noises.squeak, noises.squeak, noises.scratch, noises.knock)[rng.integers(4)]
            sound = room.convolve(make(rng, rate), room.diffuse_echo(rng, rate, rng.uniform(0.03, 0.2), 3))
            level = scene.block.recording.read_span(start_s, end_s).std() * gain(rng.uniform(-5, 30))
            target = samples[round(max(rng.uniform(start_s - 0.1, end_s), 0) * rate) :][: len(sound)]
            target += level * sound[: len(target)]
    ceiling = np.abs(samples).max() * min(float(gain(rng.uniform(-15, 10))), 1)
    return replace(scene, block=_block(np.clip(samples, -ceiling, ceiling), rate))


def _gated(rng: Generator, scene: Marked) -> Marked:
    """Digital silence between the calls, as synthetic tests and recorders with a noise gate leave."""
    rate, slack_s = scene.block.sample_rate, rng.choice([0, 0.003, 0.03])
    samples = np.zeros_like(scene.block.samples)
    for start_s, end_s in zip(scene.start_s, scene.end_s, strict=True):
        kept = slice(max(round((start_s - slack_s) * rate), 0), round((end_s + slack_s) * rate))
        samples[kept] = scene.block.samples[kept]
    return replace(scene, block=_block(samples, rate))


def _cut(rng: Generator, scene: Marked) -> Iterator[Marked]:
    """Each call as a file of its own, which it may fill, and a piece from anywhere."""
    spans = [
        (start - rng.choice([0, 0.002, 0.01]), end + rng.choice([0, 0.002, 0.01]))
        for start, end in zip(scene.start_s, scene.end_s, strict=True)
    ]
    anywhere = rng.uniform(0, 1)
    for start_s, end_s in [*spans, (anywhere, anywhere + log_uniform(rng, 0.02, 0.5))]:
        start_s = max(start_s, 0)
        samples = scene.block.recording.read_span(start_s, end_s)
        contours = [replace(contour, time_s=contour.time_s - start_s) for contour in scene.contours]
        yield Marked(
            _block(samples, scene.block.sample_rate), scene.start_s - start_s, scene.end_s - start_s, contours
        )


def _with_clips(rng: Generator, scene: Marked, clips: Sequence[Clip]) -> Marked:
    """Real calls at other speeds and levels, in a scene that has none."""
    samples, rate = scene.block.samples.copy(), scene.block.sample_rate
    background = 1.48 * np.median(np.abs(samples[::16]))
    starts: list[float] = []
    ends: list[float] = []
    contours: list[Contour] = []
    time_s = 0.0
    while True:
        clip, speed = clips[int(rng.integers(len(clips)))], log_uniform(rng, 0.8, 1.3)
        sound = soxr.resample(clip.samples, clip.sample_rate * speed, rate)
        first = round((time_s + rng.uniform(0.035, 0.15)) * rate)
        if first + len(sound) > len(samples):
            return Marked(_block(samples, rate), np.array(starts), np.array(ends), contours)
        samples[first : first + len(sound)] += sound * background * gain(rng.uniform(-11, 14))
        time_s = (first + len(sound)) / rate
        starts.append(first / rate)
        ends.append(time_s)
        contour = clip.contour
        contours.append(
            Contour(first / rate + contour.time_s / speed, contour.frequency_hz * speed, contour.level_db)
        )
