"""Training of the call-or-noise network, on simulated scenes or on a reviewed table."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from numpy.random import Generator
from torch import Tensor, nn

from squeakscope.classification.network_filter import (
    CANVAS_COLUMNS,
    CANVAS_ROWS,
    EDGE_FEATURES,
    cut_pieces,
    pixel_boxes,
    read_noise_filter,
)
from squeakscope.core.arrays import Floats
from squeakscope.core.errors import TableError
from squeakscope.detection import DETECTORS
from squeakscope.dsp.levels import DESCRIPTION, LevelImage, block_levels
from squeakscope.evaluation.overlap import Overlaps
from squeakscope.io.models import Model
from squeakscope.measurement.measure import measure_calls
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.examples import MIN_EXAMPLES
from squeakscope.training.excerpts import BOX_EDGES, Excerpt, TableSource, boxes_of, excerpt_source
from squeakscope.training.rounds import Rounds, RoundSettings, StepLoss
from squeakscope.training.torch_tools import export_onnx, load_arrays, seeded, state_to_arrays

_HALF_BATCH = 16
_ROUND_EXCERPTS = 16
# Detectors draw a call's box a little differently from one another, by about this many pixels.
_JITTER = np.array([3.0, 2.0, 3.0, 2.0])

_Example = tuple[LevelImage, Floats]


class NoiseFilterTraining(RoundSettings):
    SCRATCH_STEPS, FINE_TUNING_STEPS, ROUND_STEPS = 1100, 300, 25


class NoiseNetwork(nn.Module):
    """Eight unpadded convolutions, their global average with the box's edges, and two dense layers."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in pairwise((1, 16, 16, 32, 32, 64, 64, 128, 128)):
            layers += [
                nn.Conv2d(before, after, 5 if after == 16 else 3),
                nn.LeakyReLU(),
                nn.BatchNorm2d(after),
            ]
        self.convolutions = nn.Sequential(*layers)
        self.dense = nn.Sequential(nn.Linear(128 + EDGE_FEATURES, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, canvases: Tensor, edges: Tensor) -> Tensor:
        """The log odds that each piece is of a call."""
        return self.dense(torch.cat([self.convolutions(canvases).mean((2, 3)), edges], 1))[:, 0]


def train_noise_filter(job: TrainingJob, settings: NoiseFilterTraining) -> Model:
    source = excerpt_source(job)
    if isinstance(source, TableSource) and min(source.counts) < MIN_EXAMPLES:
        raise TableError(
            f"The table has {source.counts[0]} calls and {source.counts[1]} noises, but a noise filter needs "
            f"{MIN_EXAMPLES} of each. Give noises the status noise or rejected, or the label noise."
        )
    with seeded(job.seed):
        network = NoiseNetwork()
    parent = read_noise_filter(settings.start_from) if settings.fine_tunes(job) else None
    if parent:
        load_arrays(network, parent.arrays)

    def start_round(rng: Generator, steps: int) -> StepLoss:
        calls: list[_Example] = []
        noises: list[_Example] = []
        for drawn in range(1, 20 * _ROUND_EXCERPTS):
            excerpt = source.draw(rng)
            if job.calls is None:
                excerpt = _with_detections(excerpt, rng)
            for examples, rows in ((calls, excerpt.calls), (noises, excerpt.noises)):
                boxes = pixel_boxes(excerpt.block, *rows[BOX_EDGES].to_numpy(np.float64).T)
                examples += [(excerpt.block.shared(block_levels), box) for box in boxes]
            if calls and noises and drawn >= min(_ROUND_EXCERPTS, steps):
                return lambda step: _batch_loss(network, calls, noises, rng)
        raise TableError("No sound can be traced in the table's calls. Check their times and --sample-rate.")

    rounds = Rounds(job, settings, parent)
    rounds.train(network, "Training the noise filter", start_round)
    example = (torch.zeros(1, 1, CANVAS_ROWS, CANVAS_COLUMNS), torch.zeros(1, EDGE_FEATURES))
    axes = {name: {0: "pieces"} for name in ("canvases", "edges", "logits")}
    networks = {"network": export_onnx(network, example, ["canvases", "edges"], ["logits"], axes)}
    about = {"front_end": DESCRIPTION, **rounds.about(source)}
    return Model("noise-filter", "network", about, networks, state_to_arrays(network))


def _with_detections(excerpt: Excerpt, rng: Generator) -> Excerpt:
    """A simulated scene with boxes as a filter meets them: traced in noises, or from an eager detector."""
    on_db = rng.uniform(8.5, 12)
    choice = DETECTORS.choose(
        "threshold", values={"on_db": on_db, "off_db": on_db - 2, "min_duration_s": 0.003}
    )
    detected = DETECTORS[choice.method].run(excerpt.block, choice.settings)
    times = pd.DataFrame({"start_s": detected.start_s, "end_s": detected.end_s})
    rows = pd.concat([times, excerpt.noises[["start_s", "end_s"]]], ignore_index=True)
    measured = measure_calls(excerpt.block, boxes_of(rows.reindex(columns=BOX_EDGES)))[0]
    rows = rows.assign(low_hz=measured["low_hz"], high_hz=measured["high_hz"])
    calls, traced = excerpt.calls[BOX_EDGES], rows.dropna()
    overlaps = Overlaps.of(calls, traced, "box")
    on_calls = traced.iloc[np.unique(overlaps.found_rows[overlaps.iou > 0.1])]
    noises = rows.drop(index=Overlaps.of(calls, rows).found_rows)
    return replace(excerpt, calls=pd.concat([calls, on_calls]), noises=noises)


def _batch_loss(
    network: NoiseNetwork, calls: list[_Example], noises: list[_Example], rng: Generator
) -> Tensor:
    """Half the batch is calls, so that the output is a probability at even odds."""
    chosen = [pool[row] for pool in (calls, noises) for row in rng.integers(len(pool), size=_HALF_BATCH)]
    canvases, edges = zip(*(_draw_piece(image, box, rng) for image, box in chosen), strict=True)
    device = next(network.parameters()).device
    logits = network(*(torch.from_numpy(np.stack(part)).to(device) for part in (canvases, edges)))
    is_call = torch.arange(len(chosen), device=device) < _HALF_BATCH
    return nn.functional.binary_cross_entropy_with_logits(logits.float(), is_call.float())


def _draw_piece(image: LevelImage, box: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """One piece of a jittered box, most likely a loud one: a corner of a tall call's box may be empty."""
    canvases, edges = cut_pieces(image, box + _JITTER * rng.normal(size=4))
    loudness = np.square(canvases, dtype=np.float64).sum(axis=(1, 2, 3)) ** 2 + 1e-9
    piece = rng.choice(len(canvases), p=loudness / loudness.sum())
    return canvases[piece], edges[piece]


METHOD = Trainer(
    run=train_noise_filter,
    settings=NoiseFilterTraining,
    summary="A convolutional network that tells calls from noises, after MoUSE (Kania et al. 2024).",
)
