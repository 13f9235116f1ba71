"""Train the network that reads shapes from contours, on simulated calls alone."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field

from squeakscope.classification.shape import LIMITS, TRACED
from squeakscope.classification.shape.network import Strip
from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Contour
from squeakscope.core.errors import SettingsError
from squeakscope.core.settings import Settings
from squeakscope.io.models import Model
from squeakscope.pipeline.executors import local_workers
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.shape.material import Example, scene_examples
from squeakscope.training.shape.network import ShapeNetwork
from squeakscope.training.torch_tools import seeded

_BATCH = 64
# The share of examples that are turned upside down.
_FLIPPED = 0.2
_IN_HZ = np.array(["_hz" in name for name in TRACED])
_WEIGHTS = {"trill_hz": 4.0, "step_hz": 2.0, "second_step_hz": 2.0, "body_hz": 2.0}
# These mean nothing unless another quantity is over a limit.
_NEEDS = {"steps_up": ("step_hz", 0), "ends_higher": ("net_hz", 1000), "beside_trill_s": ("trill_hz", 1000)}
# The truth is blurred by this share, which keeps the network from flickering at a limit.
_BLUR = 0.04
# The cost of reading two recordings of one call differently, beside that of reading them wrongly.
_STEADINESS = 3.0


class ShapeTraining(Settings):
    scenes: int = Field(4000, ge=4, description="Simulated scenes, of about 12 calls each.")
    steps: int = Field(12_000, ge=10, description="Batches of 64 calls, each traced twice, to learn from.")
    learning_rate: float = Field(0.004, gt=0, description="At its peak.")


def train_shape(job: TrainingJob, settings: ShapeTraining) -> Model:
    if job.calls is not None:
        raise SettingsError("The shape network learns only from simulated calls. Leave the table out.")
    examples: list[Example] = []
    with local_workers() as workers:
        for done, found in enumerate(workers.map(partial(scene_examples, job.seed), range(settings.scenes))):
            job.progress("Simulating calls", done, settings.scenes)
            examples += found
    return fit_shape_network(examples, job, settings)


def fit_shape_network(examples: Sequence[Example], job: TrainingJob, settings: ShapeTraining) -> Model:
    with seeded(job.seed) as rng:
        network = ShapeNetwork()
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    for step in range(settings.steps):
        job.progress("Learning shapes", step, settings.steps)
        done = (step + 1) / settings.steps
        optimizer.param_groups[0]["lr"] = settings.learning_rate * min(done / 0.03, 1, (1.005 - done) / 0.6)
        strip, truth = _varied([examples[row] for row in rng.integers(len(examples), size=_BATCH)], rng)
        optimizer.zero_grad()
        _loss(network(strip), truth).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
    about = {
        "quantities": {name: quantity.limits for name, quantity in TRACED.items()},
        "summary": f"Learnt shapes from {len(examples)} simulated calls.",
        "training": {**settings.model_dump(), "seed": job.seed, "calls": len(examples)},
    }
    return Model("classifier", "shape", about, networks=network.export())


def _varied(examples: Sequence[Example], rng: Generator) -> tuple[Strip, Floats]:
    """Both views of each example, a little deeper or shallower and louder or fainter, with the truth to match."""
    views = [view for example in examples for view in example.views]
    depths = np.exp(rng.uniform(-0.25, 0.25, len(examples))).repeat(2)
    is_flipped = (rng.random(len(examples)) < _FLIPPED).repeat(2)
    contours = [
        Contour(contour.time_s, contour.frequency_hz * factor, contour.level_db)
        for (contour, _), factor in zip(views, np.where(is_flipped, -depths, depths), strict=True)
    ]
    noise_db = np.array([view.noise_db for view in views]) + rng.normal(0, 2, len(views))
    truth = np.repeat([example.truth for example in examples], 2, axis=0) * np.where(
        _IN_HZ, depths[:, None], 1
    )
    truth[is_flipped] = _upside_down(truth[is_flipped])
    return Strip.of(contours, noise_db), truth


def _upside_down(truth: Floats) -> Floats:
    """NaN where it cannot be told."""
    values = dict(zip(TRACED, truth.T, strict=True))
    changed = {name: 1 - values[name] for name in ("steps_up", "ends_higher")}
    for one, other in (("rise_hz", "fall_hz"), ("arch_hz", "dip_hz")):
        changed |= {one: values[other], other: values[one]}
    changed["split_hz"] = np.where(values["second_step_hz"] > 0, np.nan, 0)
    return np.column_stack(list((values | changed).values()))


def _loss(log_odds: torch.Tensor, truth: Floats) -> torch.Tensor:
    values = dict(zip(TRACED, truth.T, strict=True))
    weights = np.isfinite(truth) * [_WEIGHTS.get(name, 1) for name in TRACED]
    for name, (other, limit) in _NEEDS.items():
        weights[:, list(TRACED).index(name)] *= values[other] > limit
    targets = torch.tensor(np.log(np.fmax(truth, 1e-9)[..., None] / LIMITS) / _BLUR).float().sigmoid()
    weight, chances = torch.tensor(weights[..., None]).float(), log_odds.sigmoid()
    disagreement = (weight[::2] * (chances[::2] - chances[1::2]) ** 2).mean()
    return (
        torch.nn.functional.binary_cross_entropy_with_logits(log_odds, targets, weight)
        + _STEADINESS * disagreement
    )


METHOD = Trainer(
    run=train_shape,
    settings=ShapeTraining,
    summary="A small convolutional network that estimates a call's shape from its traced contour.",
)
