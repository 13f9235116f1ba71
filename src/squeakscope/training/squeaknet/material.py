"""The simulated scenes that squeaknet learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.core.recording import ArrayRecording
from squeakscope.dsp.block import Block
from squeakscope.simulation import room, varied_noises
from squeakscope.simulation.draws import by_share, gain, log_uniform, one_of
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.simulation.shapes import Part
from squeakscope.training.squeaknet.frames import Marked, MarkedCall

RealShapes = Sequence[Sequence[Part]]

_RATES = {
    250_000: 0.66,
    192_000: 0.12,
    300_000: 0.06,
    384_000: 0.04,
    96_000: 0.04,
    200_000: 0.04,
    256_000: 0.04,
}
# How often each kind of scene is drawn: at first; late in training, when the rare and hard ones gain most; and for
# the linker, which wants calls with two lines, whether from two animals or from one.
EARLY, LATE, CROWDED = range(3)
_KINDS = {
    "calls": (0.3, 0.22, 0.3),
    "noise": (0.19, 0.15, 0),
    "pair": (0.17, 0.21, 0.4),
    "alarms": (0.05, 0.08, 0.14),
    "masked": (0.07, 0.06, 0.04),
    "overloaded": (0.07, 0.08, 0.08),
    "clean": (0.07, 0.08, 0.04),
    "cut": (0.05, 0.06, 0),
    "gated": (0.03, 0.02, 0),
    "breaths": (0, 0.04, 0),
}
_ALARMS_AND_OTHERS = ("22khz", "fl", "fl", "oc", "oc", "mc", "tr", "sh")


def simulated(rng: Generator, real_shapes: RealShapes = (), mix: int = LATE) -> Iterator[Marked]:
    """Scenes without end, of every voice, rate and condition."""

    def scene(least_db: float | None = None, **settings: Any) -> Marked:
        least_db = least_db or 4 + 40 * rng.random() ** 1.7
        usual = {
            "duration_s": 2,
            "sample_rate": by_share(rng, _RATES),
            "voice": rng.choice(["mouse", "pup", "rat"], p=[0.48, 0.12, 0.4]),
            "calls_per_s": 10,
            "snr_db": (least_db, least_db + rng.uniform(5, 26)),
            "conditions": rng.choice(["typical", "harsh"], p=[0.55, 0.45]),
            "harsh_share": rng.choice([0.03, 0.15, 0.6], p=[0.45, 0.35, 0.2]),
            "varied": rng.random() < 0.9,
        }
        return _marked_scene(SceneSettings.parse(usual | settings), rng, real_shapes)

    while True:
        match rng.choice(list(_KINDS), p=[shares[mix] for shares in _KINDS.values()]):
            case "noise":
                yield scene(calls_per_s=0, conditions="harsh", duration_s=3)
            case "pair":
                conditions = rng.choice(["clean", "typical", "harsh"], p=[0.25, 0.55, 0.2])
                yield scene(rng.uniform(10, 35), animals=2, conditions=conditions)
            case "alarms":
                animals = int(rng.choice([1, 2], p=[0.15, 0.85]))
                labels = _ALARMS_AND_OTHERS if animals > 1 else ("22khz",)
                conditions = rng.choice(["clean", "typical", "harsh"], p=[0.2, 0.5, 0.3])
                bout = scene(
                    rng.uniform(5, 48),
                    voice="rat",
                    labels=labels,
                    animals=animals,
                    duration_s=3,
                    conditions=conditions,
                )
                spoil = rng.random()
                yield _overloaded(rng, bout) if spoil < 0.15 else _masked(rng, bout) if spoil < 0.3 else bout
            case "breaths":
                conditions = rng.choice(["typical", "harsh"], p=[0.4, 0.6])
                brief = {"voice": "rat", "labels": ("22khz",), "longest_s": 0.55, "duration_s": 2.5}
                yield scene(rng.uniform(15, 55), conditions=conditions, **brief)
            case "masked":
                yield _masked(rng, scene(rng.uniform(25, 50)))
            case "overloaded":
                yield _overloaded(
                    rng, scene(rng.uniform(32, 58), conditions=rng.choice(["clean", "typical"]))
                )
            case "clean":
                low = {"voice": "mouse", "labels": ("h",)} if rng.random() < 0.25 else {}
                yield scene(rng.uniform(6, 50), conditions="clean", **low)
            case "cut":
                yield from _cut(rng, scene(conditions="clean"))
            case "gated":
                yield _gated(rng, scene(rng.uniform(20, 66), conditions="clean"))
            case _:
                yield scene()


def everyday_scenes(rng: Generator, count: int) -> Iterator[Marked]:
    """Scenes in the proportions of an experiment, in which cage noises far outnumber faint calls."""
    for _ in range(count):
        settings = SceneSettings(
            duration_s=3,
            voice="any",
            calls_per_s=6 * (rng.random() < 0.15),
            snr_db=(5, 40),
            conditions="harsh" if rng.random() < 0.7 else "typical",
            harsh_share=0.1,
            animals=int(rng.choice([1, 2], p=[0.75, 0.25])),
            varied=True,
        )
        yield _marked_scene(settings, rng, ())


def busy_scenes(rng: Generator) -> Iterator[Marked]:
    """A bout of alarm calls, with or without another rat's calls, and two animals of any kind."""
    usual = {"duration_s": 3, "calls_per_s": 6, "snr_db": (12, 50), "harsh_share": 0.1, "varied": True}
    alarms = {"labels": ("22khz",)} if rng.random() < 0.5 else {"labels": _ALARMS_AND_OTHERS, "animals": 2}
    for kind in (alarms | {"voice": "rat"}, {"voice": "any", "animals": 2}):
        conditions = {"conditions": one_of(rng, ["typical", "harsh"])}
        yield _marked_scene(SceneSettings.parse(usual | kind | conditions), rng, ())


def _marked_scene(settings: SceneSettings, rng: Generator, real_shapes: RealShapes) -> Marked:
    scene = simulate_scene(settings, rng, real_shapes)
    spans = scene.calls[["start_s", "end_s"]].to_numpy().tolist()
    calls = [
        MarkedCall(*span, *traced)
        for span, *traced in zip(spans, scene.contours, scene.harshness, strict=True)
    ]
    squeaks = [
        (start_s, end_s)
        for start_s, end_s, _, _, label in scene.noises.to_numpy().tolist()
        if label in varied_noises.SQUEAKS
    ]
    return Marked(Block.read(scene.recording), calls, squeaks)


def _with_samples(scene: Marked, samples: Floats) -> Marked:
    return replace(scene, block=Block.read(ArrayRecording(samples, scene.block.sample_rate)))


def _masked(rng: Generator, scene: Marked) -> Marked:
    """Squeaks and scuffles on top of the calls, about as loud as they are, as when animals meet."""
    samples, rate, squeaks = scene.block.samples.copy(), scene.block.sample_rate, list(scene.squeaks or ())
    for call in scene.calls:
        if rng.random() < 0.35 + call.end_s - call.start_s:
            name = one_of(
                rng, ["squeak", "shriek", "formant squeak", "scratch", "knock"], [0.4, 0.05, 0.1, 0.25, 0.2]
            )
            make = varied_noises.NOISES[name][0]
            sound, start_s = make(rng, rate), max(rng.uniform(call.start_s - 0.1, call.end_s), 0)
            squeaks += [(start_s, start_s + len(sound) / rate)] if name in varied_noises.SQUEAKS else []
            sound = room.convolve(sound, room.diffuse_echo(rng, rate, rng.uniform(0.03, 0.2), 3))
            level = scene.block.recording.read_span(call.start_s, call.end_s).std() * gain(
                rng.uniform(-5, 30)
            )
            target = samples[round(start_s * rate) :][: len(sound)]
            target += level * sound[: len(target)]
    ceiling = np.abs(samples).max() * min(float(gain(rng.uniform(-15, 10))), 1)
    return _with_samples(replace(scene, squeaks=squeaks), np.clip(samples, -ceiling, ceiling))


def _overloaded(rng: Generator, scene: Marked) -> Marked:
    """Through an amplifier driven too hard, whose harmonics fold back across the band."""
    samples = scene.block.samples / np.abs(scene.block.samples).max() * float(gain(rng.uniform(0, 16)))
    samples = samples + rng.uniform(-0.3, 0.3) * (rng.random() < 0.5)
    return _with_samples(scene, np.clip(samples, -1, 1) if rng.random() < 0.65 else np.tanh(samples))


def _gated(rng: Generator, scene: Marked) -> Marked:
    """Digital silence between the calls, as synthetic tests and recorders with a noise gate leave."""
    rate, slack_s = scene.block.sample_rate, rng.choice([0, 0.003, 0.03])
    samples = np.zeros_like(scene.block.samples)
    for call in scene.calls:
        kept = slice(max(round((call.start_s - slack_s) * rate), 0), round((call.end_s + slack_s) * rate))
        samples[kept] = scene.block.samples[kept]
    return replace(_with_samples(scene, samples), lines_are_tones=False)


def _cut(rng: Generator, scene: Marked) -> Iterator[Marked]:
    """Each call as a file of its own, which it may fill, and a piece from anywhere."""
    spans = [
        (call.start_s - rng.choice([0, 0.002, 0.01]), call.end_s + rng.choice([0, 0.002, 0.01]))
        for call in scene.calls
        if call.end_s - call.start_s < 0.7
    ]
    anywhere = rng.uniform(0, 1)
    for start_s, end_s in [*spans, (anywhere, anywhere + log_uniform(rng, 0.02, 0.5))]:
        start_s = max(start_s, 0)
        calls = [
            MarkedCall(
                call.start_s - start_s,
                call.end_s - start_s,
                replace(call.contour, time_s=call.contour.time_s - start_s),
                call.harshness,
            )
            for call in scene.calls
            if call.start_s < end_s and call.end_s > start_s
        ]
        clip = _with_samples(scene, scene.block.recording.read_span(start_s, end_s))
        yield replace(clip, calls=calls, lines_are_tones=False)
