"""Squeaknet's training loop: in rounds, each of which adds fresh frames."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from squeakscope.pipeline.executors import Workers
from squeakscope.training import TrainingJob, torch_tools
from squeakscope.training.squeaknet.frames import Marked
from squeakscope.training.squeaknet.muon import Muon
from squeakscope.training.squeaknet.network import Squeaknet
from squeakscope.training.squeaknet.pool import CROP_FRAMES, Pool, Shard

Source = Callable[[Generator, bool], Iterator[Marked]]
"""Marked audio without end. It is told whether it is late in training."""

# Frames stay in the pool for this many rounds, so that the passes over each lie far apart.
_POOL_ROUNDS, _ROUNDS_BEFOREHAND = 40, 1
_SHARD_FRAMES = 32_000
# In the order of the network's outputs, and then for the map.
_LOSS_WEIGHTS = (1.0, 0.7, 0.1, 0.1, 0.15, 0.35)
# The rate is held, and falls to nothing over this last share of the steps. Rare cases are favoured meanwhile.
_COOLING = 0.6


@dataclass(frozen=True)
class Plan:
    rounds: int
    steps: int
    batch: int
    passes: int
    peak_rate: float

    def rate(self, step: int) -> float:
        total = self.rounds * self.steps
        return self.peak_rate * min((step + 1) / min(0.05 * total, 200), 1, (1 - step / total) / _COOLING)

    def cools_in(self, rounds: float) -> bool:
        return rounds > (1 - _COOLING) * self.rounds

    def shards(self, sources: int) -> tuple[int, int]:
        """How many a round adds, and their length. Each source gives as many as the others."""
        frames = self.steps * self.batch * CROP_FRAMES / self.passes
        count = sources * math.ceil(frames / sources / _SHARD_FRAMES)
        return count, max(int(frames / count), 2 * CROP_FRAMES)


def fit(
    network: Squeaknet,
    sources: Sequence[Source],
    plan: Plan,
    job: TrainingJob,
    checkpoint: torch_tools.Checkpoint,
    workers: Workers,
) -> None:
    """Train in place, while the workers prepare the next frames."""
    device = torch_tools.choose_device()
    network.to(device, memory_format=torch.channels_last).train()
    optimizer = Muon(network, heads=(network.cells, network.frames))
    done, (count, length) = checkpoint.restore(network, optimizer), plan.shards(len(sources))
    pool = Pool(count * min(plan.rounds + _ROUNDS_BEFOREHAND, _POOL_ROUNDS), length, device)
    held = count * max(done + 1 + _ROUNDS_BEFOREHAND - _POOL_ROUNDS, 0)
    numbers = range(held, count * (plan.rounds + _ROUNDS_BEFOREHAND))
    shards = workers.map(partial(_shard, sources, plan, job.seed), numbers)
    loss_weights = torch.tensor(_LOSS_WEIGHTS, device=device)

    @torch_tools.replayed
    def learn(crops: Tensor, rate: Tensor) -> None:
        features, targets, cells, weights = pool.batch(crops)
        _loss(network, features, targets, cells, weights * loss_weights).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.advance(rate)

    for number in range(done, plan.rounds):
        steps = range(number * plan.steps, (number + 1) * plan.steps)
        progress = partial(job.progress, "Training squeaknet")
        for shard in islice(shards, count * (number + 1 + _ROUNDS_BEFOREHAND) - held):
            progress(steps.start, plan.rounds * plan.steps)
            pool.add(held, shard)
            held += 1
        rng = np.random.default_rng([job.seed, 1, number])
        batches = pool.choose_crops(rng, plan.steps, plan.batch, favour_rare=plan.cools_in(number + 1))
        rates = torch.tensor([plan.rate(step) for step in steps], device=device)
        for step, crops, rate in zip(steps, batches, rates, strict=True):
            progress(step, plan.rounds * plan.steps)
            learn(crops, rate)
        checkpoint.save(number + 1, network, optimizer)


def _shard(sources: Sequence[Source], plan: Plan, seed: int, number: int) -> Shard:
    rng, (count, length) = np.random.default_rng([seed, 0, number]), plan.shards(len(sources))
    is_late = plan.cools_in(number // count + _POOL_ROUNDS / 4)
    return Shard.of(sources[number % len(sources)](rng, is_late), length, rng)


def _loss(network: Squeaknet, features: Tensor, targets: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    with torch_tools.autocast(features.device):
        outputs, drawn = network(features)
    of_frames = cross_entropy(outputs.float(), targets, weights[..., :-1], reduction="sum")
    of_map = cross_entropy(drawn.float(), cells, weights[..., -1:], reduction="sum")
    return (of_frames + of_map) / (len(features) * CROP_FRAMES)
