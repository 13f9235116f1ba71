"""The training of one network, with a snapshot at the end of each cosine cycle (Huang et al. 2017)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator

from squeakscope.classification.bootsnap.images import FRAMES
from squeakscope.classification.bootsnap.strips import pack_strip
from squeakscope.core.arrays import Ints
from squeakscope.core.errors import SettingsError
from squeakscope.dsp.sigmoid_bank import FILTERS
from squeakscope.training.bootsnap.network import Network
from squeakscope.training.bootsnap.resampling import Sample
from squeakscope.training.bootsnap.settings import BootsnapTraining
from squeakscope.training.torch_tools import (
    Arrays,
    Checkpoint,
    autocast,
    choose_device,
    load_arrays,
    seeded,
    state_to_arrays,
)

_DEFAULT_EPOCHS, _FEWEST_DEFAULT_STEPS = 10, 500
_STEPS_A_CHECKPOINT = 100
# PyTorch prepares its kernels anew for each length of strip, so the lengths are kept few.
_STRIP_MULTIPLE = 32


@dataclass(frozen=True)
class Run:
    """What sets one network's training apart from another's."""

    seed: tuple[int, ...]
    checkpoint: Callable[[str], Checkpoint]
    """The checkpoint for a part of this run."""
    progress: Callable[[float], None]
    """Called with the share that is done."""
    start: Arrays
    """Weights that replace the random ones of the same name."""


def fit_snapshots(sample: Sample, settings: BootsnapTraining, run: Run) -> list[Arrays]:
    """The weights after each cycle. Work that the run's checkpoints hold is not repeated."""
    with seeded(*run.seed):
        network = Network(len(sample.class_weights))
    load_arrays(network, state_to_arrays(network) | run.start)
    network.to(choose_device(), memory_format=torch.channels_last)
    optimizer = _optimizer(network, settings)
    batches = max(round(len(sample.targets) / settings.batch), 1)
    epochs = settings.epochs or math.ceil(
        max(_DEFAULT_EPOCHS, _FEWEST_DEFAULT_STEPS / batches) / settings.cycles
    )

    snapshots: list[Arrays] = []
    while len(snapshots) < settings.cycles and (saved := run.checkpoint(str(len(snapshots))).load_arrays()):
        snapshots.append(saved)
    state = run.checkpoint("state")
    # A state that lies beyond a lost snapshot is of no use.
    resumes = (saved := state.load_arrays()) is not None and saved["done"] // epochs <= len(snapshots)
    for epoch in range(state.restore(network, optimizer) if resumes else 0, epochs * settings.cycles):
        with seeded(*run.seed, epoch + 1) as rng:
            order = rng.permutation(len(sample.targets))
            for step, rows in enumerate(np.array_split(order, batches), epoch * batches):
                run.progress(step / (batches * epochs * settings.cycles))
                _set_rates(
                    network, optimizer, cosine_rate(settings.learning_rate, step, epochs * batches), step
                )
                loss = _loss(network, sample, rows, settings, rng)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        if not loss.isfinite():
            raise SettingsError(f"Training diverged. Lower learning_rate, which is {settings.learning_rate}.")
        cycle, rest = divmod(epoch + 1, epochs)
        if not rest:
            snapshots[cycle - 1 :] = [state_to_arrays(network)]
            run.checkpoint(str(cycle - 1)).save_arrays(snapshots[-1])
        if not rest or (epoch + 1) % math.ceil(_STEPS_A_CHECKPOINT / batches) == 0:
            state.save(epoch + 1, network, optimizer)
    return snapshots


def cosine_rate(peak: float, step: int, cycle_steps: int) -> float:
    return peak * (1 + math.cos(math.pi * (step % cycle_steps) / cycle_steps)) / 2


def _optimizer(network: Network, settings: BootsnapTraining) -> torch.optim.Optimizer:
    """Only kernels decay: not biases, and not the scales of batch norm."""
    groups = [
        {"params": [weights for weights in network.parameters() if (weights.ndim > 1) == is_kernel]}
        | {"weight_decay": settings.weight_decay * is_kernel}
        for is_kernel in (True, False)
    ]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(groups, settings.learning_rate, momentum=0.9)
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=choose_device().type != "mps")


def _set_rates(network: Network, optimizer: torch.optim.Optimizer, rate: float, step: int) -> None:
    for group in optimizer.param_groups:
        group["lr"] = rate
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
            # Keras's 0.01 would leave the running statistics far behind in a short training.
            layer.momentum = max(0.01, 15 / (step + 15))


def _loss(
    network: Network, sample: Sample, rows: Ints, settings: BootsnapTraining, rng: Generator
) -> torch.Tensor:
    reach = np.array([settings.time_shift * FRAMES, settings.frequency_shift * FILTERS])
    shifts = (rng.uniform(-1, 1, (len(rows), 2)) * reach).round().astype(int)
    strip, cells = pack_strip([sample.images[row] for row in rows], shifts, _STRIP_MULTIPLE)
    targets, device = sample.targets[rows].astype(np.int64), network.output.weight.device
    weights = sample.class_weights[targets].astype(np.float32)
    tensors = [torch.from_numpy(array).to(device) for array in (strip, cells, targets, weights)]
    with autocast(device):
        logits = network(*tensors[:2])
    return (
        torch.nn.functional.cross_entropy(logits.float(), tensors[2], reduction="none") * tensors[3]
    ).mean()
