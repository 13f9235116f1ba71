"""Squeaknet's training loop: in rounds, each on fresh frames."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from squeakscope.core.progress import Progress
from squeakscope.core.runs import Runs
from squeakscope.dsp.drawing import ALARM, CELL_BINS, CELLS, TWO_VOICES
from squeakscope.training import torch_tools
from squeakscope.training.squeaknet.frames import Frames, Marked
from squeakscope.training.squeaknet.network import Squeaknet

_BATCH, _CROP_FRAMES = 12, 320
# Each frame that is prepared is trained on about this often: preparing costs more than a pass.
_PASSES = 12
# Frames stay in the pool for up to this many rounds, so that those passes lie far apart.
_POOL_ROUNDS = 40
# In the order of the network's outputs.
_OUTPUT_WEIGHTS, _MAP_WEIGHT = (1.0, 0.7, 0.1, 0.1, 0.15), 0.35
_WEIGHT_DECAY, _MOMENTUM = 0.04, 0.95
# The rate is held, and falls to nothing over this last share of the steps.
_COOLING = 0.6
# Two voices at once and the ends of alarm calls are rare and hard. While the rate falls, a crop of each batch is
# laid over the end of each of these.
_RARE = (TWO_VOICES, TWO_VOICES, TWO_VOICES, ALARM)


class _Muon(torch.optim.AdamW):
    """AdamW for biases and output layers. Other layers step along their orthogonalised momentum (Muon).

    PyTorch's own Muon takes no convolutions.
    """

    def __init__(self, network: Squeaknet) -> None:
        heads = {id(layer.weight) for layer in (network.cells, network.frames)}
        kernels = [p for p in network.parameters() if p.ndim > 1 and id(p) not in heads]
        others = [p for p in network.parameters() if p.ndim == 1 or id(p) in heads]
        super().__init__([{"params": others}, {"params": kernels}], weight_decay=0, fused=True)

    @torch.no_grad()
    def advance(self, rate: float) -> None:
        for kernel in self.param_groups[1]["params"]:
            gradient, kernel.grad = kernel.grad, None
            state = self.state[kernel]
            if not state:
                state |= {"momentum": torch.zeros_like(kernel), "step": torch.zeros(())}
            state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
            direction = _orthogonalised(gradient.lerp_(state["momentum"], _MOMENTUM).flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5
            kernel.mul_(1 - rate * _WEIGHT_DECAY).add_(direction.reshape(kernel.shape), alpha=-rate * size)
        self.param_groups[0]["lr"] = rate
        self.step()
        self.zero_grad()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1 by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix


def fit(
    network: Squeaknet,
    sources: Callable[[Generator, bool], Iterable[Iterator[Marked]]],
    *,
    rounds: int,
    steps: int,
    peak_rate: float,
    seed: int,
    checkpoint: torch_tools.Checkpoint,
    progress: Progress,
) -> None:
    """Train in place. Each of a round's `sources` gives an equal share of its frames.

    They are told whether it is late in training.
    """
    device = torch_tools.choose_device()
    network.to(device, memory_format=torch.channels_last).train()
    optimizer = _Muon(network)
    total = rounds * steps
    pool: dict[int, list[Frames]] = {}
    for number in range(checkpoint.restore(network, optimizer), rounds):
        progress("Training squeaknet", number * steps, total)
        pool.pop(number - _POOL_ROUNDS - 1, None)
        for drawn in range(max(number - _POOL_ROUNDS, -min(rounds // 8, 8) - 1), number + 1):
            if drawn not in pool:
                is_late = drawn >= (1 - _COOLING) * rounds - _POOL_ROUNDS / 4
                given = list(sources(np.random.default_rng([seed, 0, drawn + _POOL_ROUNDS]), is_late))
                wanted = max(steps * _BATCH * _CROP_FRAMES // _PASSES // len(given), 2 * _CROP_FRAMES)
                pool[drawn] = [gather(source, wanted) for source in given]
        frames = [part for parts in pool.values() for part in parts if len(part)]
        rng = np.random.default_rng([seed, 1, number])
        for step in range(number * steps, (number + 1) * steps):
            progress("Training squeaknet", step, total)
            warmth = (1 - step / total) / _COOLING
            batch = _batch(rng, frames, _RARE if warmth < 1 else ())
            _loss(network, *(torch.from_numpy(part).to(device) for part in batch)).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.advance(peak_rate * min((step + 1) / min(0.05 * total, 200), 1, warmth))
        checkpoint.save(number + 1, network, optimizer)


def gather(source: Iterator[Marked], wanted: int) -> Frames:
    """About so many frames."""
    parts = []
    while wanted > 0:
        parts.append(Frames.of(next(source)))
        # A block in which the gate stays shut still counts, so that silent recordings cannot stall training.
        wanted -= max(len(parts[-1]), 32)
    return Frames.join(parts)


def _batch(rng: Generator, pool: list[Frames], rare: tuple[int, ...]) -> tuple[Any, ...]:
    """Random crops: features, the targets for frames and for the map, and their weights."""
    parts = [pool[index] for index in rng.integers(len(pool), size=_BATCH)]
    firsts = [rng.integers(len(part)) for part in parts]
    for crop, output in enumerate(rare):
        if len(ends := Runs.where(parts[crop].targets[:, output] > 0.5).stop):
            firsts[crop] = rng.choice(ends) - rng.integers(_CROP_FRAMES // 5, _CROP_FRAMES * 4 // 5)
    crops = zip(parts, firsts, strict=True)
    frames = Frames.join([part[(first + np.arange(_CROP_FRAMES)) % len(part)] for part, first in crops])
    position = (frames.fundamental_bins + 0.5) / CELL_BINS - 0.5
    frame, voice = np.nonzero(np.isfinite(position))
    lower, share = np.divmod(position[frame, voice].clip(0, CELLS - 1.001), 1)
    cells = np.zeros((len(frames), CELLS), np.float32)
    np.add.at(cells, (frame, lower.astype(int)), 1 - share)
    np.add.at(cells, (frame, lower.astype(int) + 1), share)
    columns = frames.inputs(), frames.targets, np.minimum(cells, 1), frames.weights
    return tuple(column.reshape(_BATCH, _CROP_FRAMES, *column.shape[1:]) for column in columns)


def _loss(network: Squeaknet, features: Tensor, targets: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    with torch_tools.autocast(features.device):
        outputs, drawn = network(features)
    frame_weights = weights[..., :-1] * weights.new_tensor(_OUTPUT_WEIGHTS)
    of_frames = cross_entropy(outputs.float(), targets, frame_weights, reduction="sum")
    of_map = cross_entropy(drawn.float(), cells, weights[..., -1:], reduction="sum")
    return (of_frames + _MAP_WEIGHT * of_map) / (_BATCH * _CROP_FRAMES)
