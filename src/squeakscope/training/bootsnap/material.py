"""The images to learn from: of a table's calls, or of simulated ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.classification import CallBatch
from squeakscope.classification.bootsnap.images import Image, View, call_images
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.calls import KEPT, NOISE, calls_table
from squeakscope.core.errors import AudioError, TableError
from squeakscope.core.schemes import FALSE_POSITIVE, SPECIES_TYPES, Species, pool_labels
from squeakscope.io.models import audio_record
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import map_batches
from squeakscope.training import TrainingJob
from squeakscope.training.bootsnap import survey
from squeakscope.training.bootsnap.settings import BootsnapTraining
from squeakscope.training.bootsnap.simulated import draw_cuts
from squeakscope.training.examples import MIN_EXAMPLES, Fold, check_examples, plan_folds, scheme_of
from squeakscope.training.torch_tools import Checkpoint

MAX_CALLS, MAX_TYPES = 200_000, 100
SIMULATED_VIEWS = {
    "mouse": View(low_hz=20_000, midpoint_hz=68_000, high_hz=122_000),
    "rat": View(low_hz=18_000, midpoint_hz=56_000, high_hz=105_000),
}

_TABLE_FOLDS = 5
# With one fold, one of this many parts of the calls is held back to calibrate and score.
_TABLE_PARTS, _SIMULATED_PARTS = 5, 16
_SURVEYED_CALLS = 400


@dataclass(frozen=True)
class Material:
    images: list[Image]
    targets: Ints
    types: tuple[str, ...]
    scheme: str
    view: View
    folds: list[Fold]
    split: str
    """How the folds were drawn, as in "by group"."""
    source: dict[str, Any]
    """What the model file records of these calls."""


def table_material(job: TrainingJob, settings: BootsnapTraining, view: View | None = None) -> Material:
    """Rows that are not kept, or are labelled as noise, become examples of `FP` if there are enough of them."""
    table = calls_table(job.calls)
    table.loc[np.array(pool_labels(table["label"], 12), object) == FALSE_POSITIVE, "status"] = NOISE
    noises = int((table["status"] != KEPT).sum())
    examples = check_examples(table, job.sample_rate, noise_as_type=noises >= MIN_EXAMPLES)
    calls = examples.calls
    if len(calls) > MAX_CALLS or len(examples.types) > MAX_TYPES:
        raise TableError(
            f"The table has {len(calls)} examples of {len(examples.types)} types, but BootSnap learns from "
            f"{MAX_CALLS} of {MAX_TYPES} at most. Leave some out."
        )
    view = view.updated(settings.view_values) if view else _surveyed_view(job, calls, settings.view_values)
    images: list[Any] = [None] * len(calls)
    for rows, made in _over_calls(partial(_batch_images, view), calls, job):
        for row, image in zip(rows, made, strict=True):
            images[row] = image
    if not any(image.any() for image in images):
        raise TableError(
            f"The calls have no sound from {view.low_hz:g} to {view.high_hz:g} Hz. "
            "Set low_hz, midpoint_hz and high_hz, or give --sample-rate if the files' headers are wrong."
        )
    wanted = settings.folds or _TABLE_FOLDS
    folds, split = plan_folds(calls, examples.targets, wanted if wanted > 1 else _TABLE_PARTS, job.seed)
    scheme = scheme_of(examples.types)
    source = {
        "data": f"{len(calls)} calls",
        "audio": [audio_record(Path(path)) for path in calls["recording"].unique()],
    }
    return Material(images, examples.targets, examples.types, scheme, view, folds[:wanted], split, source)


def simulated_material(job: TrainingJob, settings: BootsnapTraining, view: View | None = None) -> Material:
    view = (view or SIMULATED_VIEWS[settings.species]).updated(settings.view_values)
    checkpoint = Checkpoint.of(job, settings, "images")
    if (made := checkpoint.load_arrays()) is None:
        made = _simulate(job, settings, view)
        checkpoint.save_arrays(made)
    targets, types = pd.factorize(made["labels"], sort=True)
    wanted = settings.folds or 1
    # Scenes are drawn alike, so dealing them out in turn spreads the types well enough.
    parts = pd.factorize(made["scenes"])[0] % (wanted if wanted > 1 else _SIMULATED_PARTS)
    folds: list[Fold] = [
        (np.flatnonzero(parts != part), np.flatnonzero(parts == part)) for part in np.unique(parts)
    ]
    images = np.split(made["frames"], np.cumsum(made["lengths"])[:-1])
    source = {"data": f"{len(images)} simulated calls"}
    return Material(
        images, targets, tuple(types.tolist()), settings.species, view, folds[:wanted], "by scene", source
    )


def _simulate(job: TrainingJob, settings: BootsnapTraining, view: View) -> dict[str, Any]:
    images: list[Image] = []
    labels: list[str] = []
    scenes: list[int] = []
    wanted = settings.simulated_calls * (len(SPECIES_TYPES[settings.species]) + 1)
    with local_workers() as workers:
        drawn = workers.map(partial(_scene_examples, settings.species, view, job.seed), range(wanted))
        for scene, examples in enumerate(drawn):
            job.progress("Simulating calls", len(images), wanted)
            for image, label in examples:
                images.append(image)
                labels.append(label)
                scenes.append(scene)
            if len(images) >= wanted:
                break
    lengths = np.array([len(image) for image in images])
    return {
        "frames": np.concatenate(images),
        "lengths": lengths,
        "labels": np.array(labels),
        "scenes": np.array(scenes),
    }


def _scene_examples(species: Species, view: View, seed: int, scene: int) -> list[tuple[Image, str]]:
    examples: list[tuple[Image, str]] = []
    for cuts in draw_cuts(species, np.random.default_rng([seed, scene])):
        images = call_images(cuts.block, cuts.rows["start_s"].to_numpy(), cuts.rows["end_s"].to_numpy(), view)
        examples += zip(images, cuts.rows["label"], strict=True)
    return examples


def _surveyed_view(job: TrainingJob, calls: pd.DataFrame, given: dict[str, float]) -> View:
    if len(given) == len(View.model_fields):
        return View.parse(given)
    calls = calls[calls["label"] != FALSE_POSITIVE]
    some = calls.sample(min(len(calls), _SURVEYED_CALLS), random_state=0)
    shares, durations_s = zip(*(found for _, found in _over_calls(_survey_batch, some, job)), strict=True)
    if not (band := survey.band_of_calls(shares)):
        raise TableError("No sound rises above the background in the table's calls. Check their times.")
    values = band | {"length_s": survey.length_of_calls(np.concatenate(durations_s))} | given
    if "midpoint_hz" not in given and not values["low_hz"] < values["midpoint_hz"] < values["high_hz"]:
        values["midpoint_hz"] = (values["low_hz"] + values["high_hz"]) / 2
    return View.parse(values)


def _survey_batch(batch: CallBatch) -> tuple[Floats, Floats]:
    return survey.sound_shares(batch), batch.columns["duration_s"]


def _batch_images(view: View, batch: CallBatch) -> list[Image]:
    return call_images(batch.block, batch.columns["start_s"], batch.columns["end_s"], view)


def _over_calls[T](
    function: Callable[[CallBatch], T], calls: pd.DataFrame, job: TrainingJob
) -> list[tuple[Ints, T]]:
    results = []
    with local_workers() as workers:
        for outcome in map_batches(
            function, calls, workers, sample_rate=job.sample_rate, progress=job.progress
        ):
            if outcome.value is None:
                raise AudioError(outcome.error)
            results.append((outcome.rows, outcome.value))
    return results
