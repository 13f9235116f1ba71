"""Simulated calls and false detections, with the boxes that detectors give them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from squeakscope.classification.definitions import type_chances
from squeakscope.classification.rules import RulesSettings
from squeakscope.classification.shape import Shapes
from squeakscope.classification.shape.line import traced_shapes
from squeakscope.core.recording import ArrayRecording
from squeakscope.core.schemes import FALSE_POSITIVE, SPECIES_TYPES, Species
from squeakscope.detection import DETECTORS
from squeakscope.dsp.block import Block
from squeakscope.evaluation.overlap import Overlaps
from squeakscope.pipeline.recipe import DEFAULT_METHODS
from squeakscope.simulation.draws import by_share
from squeakscope.simulation.scene import Scene, SceneSettings, simulate_scene

_TIMES = ["start_s", "end_s"]
_SCENE_S = 2.0
_SAMPLE_RATES = {250_000: 0.82, 192_000: 0.1, 300_000: 0.06, 96_000: 0.02}
_CONDITIONS = {"clean": 0.13, "typical": 0.65, "harsh": 0.22}
_FREE_FORM = 0.65
_NOISE_SCENES, _ALARM_SCENES = 0.13, 0.07
_MARKED_CALLS, _CLIPPED_CALLS = 0.15, 0.08
# A detection that holds less of its call than this may not show the call's type.
_LEAST_COVER = 0.75
_ECHO_S = 0.15
_NOISES_A_SCENE = 12


@dataclass(frozen=True)
class Cuts:
    """Rows of `start_s`, `end_s` and `label` in one block."""

    block: Block
    rows: pd.DataFrame


def draw_cuts(species: Species, rng: Generator) -> Iterator[Cuts]:
    """The examples of one random scene.

    Most have the default detector's box. Some have a looser one, as from a person or another tool, and
    some are clips that the call fills.
    """
    scene = simulate_scene(_scene_settings(species, rng), rng)
    block = Block.read(scene.recording)
    if scene.calls.empty:
        noises = false_detections(scene, block, rng)
        yield Cuts(block, noises.iloc[rng.permutation(len(noises))[:_NOISES_A_SCENE]])
        return
    rows = detected_calls(scene, block)
    kind = rng.random(len(rows))
    marked = (kind < _MARKED_CALLS) & (rows["label"] != FALSE_POSITIVE)
    rows.loc[marked, "start_s"] -= rng.uniform(-0.001, 0.006, marked.sum())
    rows.loc[marked, "end_s"] += rng.uniform(0, 0.018, marked.sum())
    clipped = (kind > 1 - _CLIPPED_CALLS) & (rows["label"] != FALSE_POSITIVE)
    yield Cuts(block, rows[~clipped])
    for row in np.flatnonzero(clipped):
        start_s, end_s = rows[_TIMES].to_numpy()[row] + rng.uniform(0, 0.004, 2) * (-1, 1)
        clip = Block.read(ArrayRecording(scene.recording.read_span(start_s, end_s), block.sample_rate))
        yield Cuts(clip, rows.iloc[[row]].assign(start_s=0.0, end_s=clip.end_s))


def detected_calls(scene: Scene, block: Block) -> pd.DataFrame:
    """The default detector's boxes that hold most of one call, with its type, and its false ones as `FP`."""
    found = _detect(block, DEFAULT_METHODS["detector"])
    pairs = Overlaps.of(scene.calls[_TIMES], found)
    calls, boxes = scene.calls[_TIMES].to_numpy()[pairs.truth_rows], found.to_numpy()[pairs.found_rows]
    shared_s = np.minimum(calls[:, 1], boxes[:, 1]) - np.maximum(calls[:, 0], boxes[:, 0])
    alone = np.bincount(pairs.found_rows, minlength=1)[pairs.found_rows] == 1
    whole = alone & (shared_s >= _LEAST_COVER * (calls[:, 1] - calls[:, 0]) - 0.002)
    labels = true_types(scene)[pairs.truth_rows[whole]]
    typed = found.iloc[pairs.found_rows[whole]].assign(label=labels)
    return pd.concat([typed, _away_from_calls(found, scene)], ignore_index=True)


def true_types(scene: Scene) -> NDArray[np.object_]:
    """Each call's type. That of a free-form call is what the definitions say of its noiseless contour."""
    calls, rules = scene.calls, RulesSettings()
    labels = calls["label"].to_numpy(object, copy=True)
    for row in np.flatnonzero(labels == ""):
        shape = traced_shapes([scene.contours[row]]) | Shapes.around({"harsh_fraction": np.zeros(1)})
        types, chances = type_chances(shape, calls["scheme"].iat[row], rules.limits)
        labels[row] = types[chances.argmax()]
    return labels


def false_detections(scene: Scene, block: Block, rng: Generator) -> pd.DataFrame:
    """What eager detectors take for calls. At its usual threshold the default one errs too seldom to learn from."""
    on_db = rng.uniform(8.5, 12)
    found = [
        _detect(block, DEFAULT_METHODS["detector"], threshold=0.1),
        _detect(block, "threshold", on_db=on_db, off_db=on_db - 2, min_duration_s=0.003),
        scene.noises[_TIMES].astype(float),
    ]
    return _away_from_calls(pd.concat(found, ignore_index=True), scene)


def _detect(block: Block, method: str, **values: float) -> pd.DataFrame:
    boxes = DETECTORS[method].run(block, DETECTORS.choose(method, values=values).settings)
    return pd.DataFrame({"start_s": boxes.start_s, "end_s": boxes.end_s})


def _away_from_calls(found: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    with_echo = scene.calls[_TIMES].assign(end_s=scene.calls["end_s"] + _ECHO_S)
    return found.drop(index=Overlaps.of(with_echo, found).found_rows).assign(label=FALSE_POSITIVE)


def _scene_settings(species: Species, rng: Generator) -> SceneSettings:
    least_db = 8 + 36 * rng.random() ** 1.5
    settings = SceneSettings(
        duration_s=_SCENE_S,
        sample_rate=by_share(rng, _SAMPLE_RATES),
        voice="rat" if species == "rat" else by_share(rng, {"mouse": 0.85, "pup": 0.15}),
        calls_per_s=20,
        snr_db=(least_db, least_db + rng.uniform(6, 22)),
        labels=tuple(label for label in SPECIES_TYPES[species] if label != "22khz"),
        free_form=_FREE_FORM,
        conditions=by_share(rng, _CONDITIONS),
    )
    kind = rng.random()
    if kind < _NOISE_SCENES:
        return settings.updated({"calls_per_s": 0, "conditions": "harsh"})
    # Alarm calls are long and easy, so they get a few scenes of their own and do not fill the others.
    if species == "rat" and kind > 1 - _ALARM_SCENES:
        return settings.updated({"labels": ("22khz",), "duration_s": 2 * _SCENE_S})
    return settings
