"""Simulated calls as the detector traces them, each with the shape that it truly has."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from squeakscope.classification.shape import TRACED
from squeakscope.classification.shape.line import line_shape
from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Contour
from squeakscope.core.recording import ArrayRecording
from squeakscope.detection import DETECTORS
from squeakscope.dsp.block import Block
from squeakscope.pipeline.blocks import describe_boxes
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.simulation.draws import by_share, gain, log_uniform, white
from squeakscope.simulation.room import convolve, diffuse_echo
from squeakscope.simulation.scene import Scene, SceneSettings, simulate_scene
from squeakscope.training.shape.drills import draw_drill

_SCENE_S = 2.0
# A part of a call counts towards its shape if it is near the call's loudest, or else
# clear of the noise and not too far down.
_NEAR_DB, _CLEAR_DB, _FAR_DB = 15.0, 6.0, 35.0
_RAT_LABELS = ("sh", *("fl", "oc") * 4, *("mc", "tr", "trc") * 2)
_MOUSE_LABELS = ("us", "s", "s", "f", "up", "up", "d", "u", "ui", "c", "c2", "c2", "c3", "c3", "c4", "h")


class View(NamedTuple):
    contour: Contour
    noise_db: float


class Example(NamedTuple):
    views: tuple[View, View]
    """The call as it was traced in its scene, and as another recorder had it."""
    truth: Floats
    """The quantities of `TRACED`."""


def true_shape(contour: Contour, snr_db: float) -> dict[str, float]:
    fade_db = contour.level_db.max() - contour.level_db
    loudest_db = snr_db - 10 * np.log10(np.mean(10 ** (-fade_db / 10)))
    heard = fade_db < np.clip(loudest_db - _CLEAR_DB, _NEAR_DB, _FAR_DB)
    return line_shape(contour.time_s[heard], contour.frequency_hz[heard])


def scene_examples(seed: int, number: int, *, held_out: bool = False) -> list[Example]:
    """An example for each call of one scene that the detector finds apart from the others."""
    rng = np.random.default_rng([seed, number])
    scene = simulate_scene(_scene_settings(rng, held_out), rng, [draw_drill(rng) for _ in range(8)])
    if not scene.contours:
        return []
    samples, rate = Block.read(scene.recording).samples, scene.recording.sample_rate
    first, second = (
        _views(sound, rate, scene) for sound in (samples, _recorded_otherwise(samples, rate, rng))
    )
    examples = []
    for call, view in first.items():
        truth = true_shape(scene.contours[call], scene.calls["snr_db"].iat[call])
        examples.append(Example((view, second.get(call, view)), np.array([truth[name] for name in TRACED])))
    return examples


def _recorded_otherwise(samples: Floats, sample_rate: int, rng: Generator) -> Floats:
    """Started part of a frame later, and often with more echo or more noise."""
    samples = samples[round(rng.uniform(0.0002, 0.0008) * sample_rate) :]
    if rng.random() < 0.4:
        samples = convolve(
            samples, diffuse_echo(rng, sample_rate, log_uniform(rng, 0.02, 0.12), rng.uniform(-16, -2))
        )
    if rng.random() < 0.5:
        background = np.quantile(samples[: len(samples) // 512 * 512].reshape(-1, 512).std(axis=1), 0.1)
        samples = samples + white(rng, len(samples)) * background * gain(rng.uniform(-3, 10))
    return samples.astype(np.float32)


def _views(samples: Floats, sample_rate: int, scene: Scene) -> dict[int, View]:
    """For each true call, the detection that covers most of it, unless that touches another call."""
    block, recipe = (
        Block.read(ArrayRecording(samples, sample_rate, "simulated")),
        build_recipe(classifier="frequency"),
    )
    found = describe_boxes(
        block, DETECTORS[recipe.detector.method].run(block, recipe.detector.settings), recipe
    )
    if not found.contours:
        return {}
    rows, calls = found.columns, scene.calls
    starts_s = np.maximum(rows["start_s"][:, None], calls["start_s"].to_numpy())
    shared_s = np.minimum(rows["end_s"][:, None], calls["end_s"].to_numpy()) - starts_s
    return {
        call: View(found.contours[row], rows["level_db"][row] - rows["snr_db"][row])
        for call, row in enumerate(shared_s.argmax(axis=0))
        if shared_s[row, call] > 0
        and (shared_s[row] > 0).sum() == 1
        and len(found.contours[row])
        and len(scene.contours[call])
    }


def _scene_settings(rng: Generator, held_out: bool) -> SceneSettings:
    voice, least_db = by_share(rng, {"rat": 0.5, "mouse": 0.4, "pup": 0.1}), 8 + 28 * rng.random() ** 1.3
    return SceneSettings(
        duration_s=_SCENE_S,
        sample_rate=by_share(rng, {192_000: 0.25, 250_000: 0.65, 300_000: 0.1}),
        voice=voice,
        calls_per_s=20,
        snr_db=(least_db, least_db + rng.uniform(6, 22)),
        labels=_RAT_LABELS if voice == "rat" else _MOUSE_LABELS,
        free_form=0.7,
        conditions=by_share(rng, {"clean": 0.12, "typical": 0.58, "harsh": 0.3}),
        harsh_share=0.03,
        varied=rng.random() < (0.75 if voice == "rat" else 0.5),
        held_out=held_out,
    )
