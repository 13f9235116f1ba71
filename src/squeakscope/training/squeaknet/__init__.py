"""Training squeaknet: afresh on simulated scenes, or fine-tuned on a laboratory's marked recordings."""

import glob
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from squeakscope.core.calls import kept_calls
from squeakscope.core.errors import SettingsError, TableError
from squeakscope.core.settings import Settings
from squeakscope.detection.squeaknet import load_model
from squeakscope.detection.squeaknet.front_end import BINS, CELL_BINS, CELL_FRAMES, FRONT_END
from squeakscope.io.models import Model, audio_record
from squeakscope.training import Trainer, TrainingJob, torch_tools
from squeakscope.training.squeaknet.frames import LEVELS_A_UNIT, Frames, Marked
from squeakscope.training.squeaknet.material import Clip, marked_recordings, simulated
from squeakscope.training.squeaknet.network import Probabilities, Squeaknet

_BATCH, _CROP_FRAMES = 16, 256
# Each frame that is prepared is trained on about this often: preparing costs more than a pass.
_PASSES = 4
# The first and last frames of a crop lack context, and are not scored.
_UNSCORED_FRAMES = 12


class SqueaknetTraining(Settings):
    rounds: int | None = Field(
        None, ge=1, le=10_000, description="Each has new material. By default 80 afresh, and 4 to fine-tune."
    )
    steps: int = Field(200, ge=1, le=1000, description="Steps in a round.")
    learning_rate: float | None = Field(
        None, gt=0, le=1, description="The peak. By default 0.006 afresh, and 0.0007 to fine-tune."
    )
    start_from: Path | None = Field(None, description="A model to go on from; with a table, the shipped one.")
    clips: str | None = Field(
        None, description="A pattern naming tightly cut real calls to set into the scenes."
    )
    clips_source: str = Field(
        "", description="Where those clips come from, and their licence, for the record."
    )


def train(job: TrainingJob, settings: SqueaknetTraining) -> Model:
    if job.calls is not None and kept_calls(job.calls).empty:
        raise TableError(
            "The table has no calls to learn from. Mark every call in the recordings that it names."
        )
    paths = sorted(map(Path, glob.glob(settings.clips))) if settings.clips else []  # noqa: PTH207
    if settings.clips and not paths:
        raise SettingsError(f"clips = {settings.clips!r}: no file matches. Check the pattern.")
    clips = [Clip.read(path, job.sample_rate) for path in paths]
    afresh = job.calls is None and settings.start_from is None
    rounds = settings.rounds or (80 if afresh else 4)
    peak_rate = settings.learning_rate or (0.006 if afresh else 0.0007)

    device = torch_tools.choose_device()
    with torch_tools.seeded(job.seed):
        network = Squeaknet()
    earlier = None if afresh else load_model(settings.start_from)
    if earlier:
        torch_tools.load_arrays(network, earlier.arrays)
    network.to(device, memory_format=torch.channels_last).train()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    checkpoint = torch_tools.Checkpoint.of(job, settings)
    total = rounds * settings.steps
    numbers = range(checkpoint.restore(network, optimizer), rounds)
    for number, frames in zip(numbers, _ahead(partial(_prepare, job, settings, clips), numbers), strict=True):
        rng = np.random.default_rng([job.seed, number, 1])
        for step in range(number * settings.steps, (number + 1) * settings.steps):
            job.progress("Training squeaknet", step, total)
            warm = min((step + 1) / (0.02 * total + 1), 1)
            optimizer.param_groups[0]["lr"] = peak_rate * warm * (1 + math.cos(math.pi * step / total)) / 2
            optimizer.zero_grad()
            _loss(network, *(tensor.to(device) for tensor in _batch(rng, frames))).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        checkpoint.save(number + 1, network, optimizer)

    marked = [] if job.calls is None else [Path(name) for name in job.calls["recording"].unique()]
    training = {
        "seed": job.seed,
        "steps": total,
        "learning_rate": peak_rate,
        "real_audio": [audio_record(path) for path in (*paths, *marked)],
        "clips_source": settings.clips_source,
        "started_from": earlier.about["training"] if earlier else None,
    }
    return export_model(network, {"front_end": FRONT_END, "training": training})


def export_model(network: Squeaknet, about: dict[str, object]) -> Model:
    onnx = torch_tools.export_onnx(
        Probabilities(network),
        torch.zeros(1, 1, _CROP_FRAMES, BINS),
        ["features"],
        ["frames", "cells"],
        {"features": {2: "frames"}},
    )
    return Model("detector", "squeaknet", about, {"network": onnx}, torch_tools.state_to_arrays(network))


def _prepare(job: TrainingJob, settings: SqueaknetTraining, clips: list[Clip], number: int) -> Frames:
    """A round's material: simulated, and with a table as much again of its recordings."""
    rng = np.random.default_rng([job.seed, number, 0])
    sources = [simulated(rng, clips)]
    if job.calls is not None:
        sources.append(marked_recordings(rng, job.calls, job.sample_rate))
    wanted = max(settings.steps * _BATCH * _CROP_FRAMES // _PASSES // len(sources), 2 * _CROP_FRAMES)
    return Frames.join([part for source in sources for part in _gather(source, wanted)])


def _ahead(prepare: Callable[[int], Frames], numbers: range) -> Iterator[Frames]:
    """Prepare each round on another core while the one before is trained on."""
    with ThreadPoolExecutor(1) as executor:
        pending = [executor.submit(prepare, number) for number in numbers[:1]]
        for number in numbers:
            frames = pending.pop().result()
            if number + 1 in numbers:
                pending.append(executor.submit(prepare, number + 1))
            yield frames


def _gather(source: Iterator[Marked], wanted: int) -> Iterator[Frames]:
    while wanted > 0:
        frames = Frames.of(next(source))
        # A block in which the gate stays shut still counts, so that silent recordings cannot stall training.
        wanted -= max(len(frames), 32)
        yield frames


def _batch(rng: Generator, frames: Frames) -> tuple[Tensor, ...]:
    """Random crops, each moved a little in frequency: features, and the targets and weights for them."""
    rows = (rng.integers(len(frames), size=(_BATCH, 1)) + np.arange(_CROP_FRAMES)) % len(frames)
    shifts = rng.integers(-4, 5, _BATCH)
    padded = np.pad(frames.features[rows], ((0, 0), (0, 0), (4, 4)), mode="reflect")
    features = np.stack([crop[:, 4 - shift :][:, :BINS] for crop, shift in zip(padded, shifts, strict=True)])
    position = (frames.fundamental_bin[rows] + shifts[:, None] + 0.5) / CELL_BINS - 0.5
    nearness = np.nan_to_num(
        np.clip(1.5 - 2 * np.abs(position[..., None] - np.arange(BINS // CELL_BINS)), 0, 1)
    )
    cells = nearness.reshape(_BATCH, -1, CELL_FRAMES, BINS // CELL_BINS).max(axis=2).astype(np.float32)
    weight = frames.weight[rows]
    weight[:, :_UNSCORED_FRAMES] = weight[:, -_UNSCORED_FRAMES:] = 0
    inputs = torch.from_numpy(features)[:, None] / LEVELS_A_UNIT
    return inputs, torch.from_numpy(frames.heard[rows]), torch.from_numpy(cells), torch.from_numpy(weight)


def _loss(network: Squeaknet, features: Tensor, heard: Tensor, cells: Tensor, weight: Tensor) -> Tensor:
    with torch_tools.autocast(features.device):
        in_frames, in_cells = network(features.contiguous(memory_format=torch.channels_last))
    return cross_entropy(in_frames.float(), heard, weight) + 4 * cross_entropy(in_cells.float(), cells)


METHOD = Trainer(
    run=train,
    settings=SqueaknetTraining,
    summary="Trains squeaknet on simulated scenes, or fine-tunes it on marked recordings mixed with them.",
)
