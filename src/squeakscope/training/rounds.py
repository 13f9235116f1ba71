"""The training loop of the networks that learn from excerpts: in rounds, each on fresh sound."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field

from squeakscope.core.errors import SettingsError
from squeakscope.core.settings import Settings
from squeakscope.io.models import Model
from squeakscope.training import TrainingJob
from squeakscope.training.excerpts import ExcerptSource
from squeakscope.training.torch_tools import Checkpoint, autocast, choose_device, seeded

# Gives the loss of the step with this number.
StepLoss = Callable[[int], torch.Tensor]

_FINE_TUNING_RATE = 0.15
# In the last part of training, and in fine-tuning, batch norm keeps its running statistics, as it will in use.
_FROZEN_NORM_SHARE = 0.25


class RoundSettings(Settings):
    SCRATCH_STEPS: ClassVar[int]
    FINE_TUNING_STEPS: ClassVar[int]
    ROUND_STEPS: ClassVar[int]
    """A checkpoint is saved after each round."""

    steps: int | None = Field(
        None, ge=1, le=10_000_000, description="Batches to train on. The default is lower for fine-tuning."
    )
    learning_rate: float = Field(0.002, gt=0, le=0.1, description="AdamW's peak rate; fine-tuning uses 15 %.")
    weight_decay: float = Field(5e-4, ge=0, le=1, description="AdamW's weight decay.")
    warmup_steps: int = Field(
        150, ge=0, description="The rate rises for this long, then falls linearly to 0."
    )
    start_from: Path | None = Field(
        None, description="A model to fine-tune. With a table, the shipped one by default."
    )
    from_scratch: bool = Field(False, description="Start from random weights even with a table.")

    def fine_tunes(self, job: TrainingJob) -> bool:
        return not self.from_scratch and (job.calls is not None or self.start_from is not None)


@dataclass(frozen=True)
class Rounds:
    job: TrainingJob
    settings: RoundSettings
    parent: Model | None
    """The model that is being fine-tuned."""

    @property
    def steps(self) -> int:
        return self.settings.steps or (
            self.settings.FINE_TUNING_STEPS if self.parent else self.settings.SCRATCH_STEPS
        )

    def train(
        self, network: torch.nn.Module, task: str, start_round: Callable[[Generator, int], StepLoss]
    ) -> None:
        """Train in place, resuming if possible. `start_round(rng, steps)` prepares a round of so many steps."""
        device = choose_device()
        network.to(device, memory_format=torch.channels_last)
        optimizer = self._optimizer(network, device)
        checkpoint = Checkpoint.of(self.job, self.settings)
        firsts = range(checkpoint.restore(network, optimizer), self.steps, self.settings.ROUND_STEPS)
        for first, stop in pairwise([*firsts, self.steps]):
            with seeded(self.job.seed, first) as rng:
                step_loss = start_round(rng, stop - first)
                for step in range(first, stop):
                    self.job.progress(task, step, self.steps)
                    network.train(not self.parent and step < self.steps * (1 - _FROZEN_NORM_SHARE))
                    for group in optimizer.param_groups:
                        group["lr"] = self._rate(step) * group["scale"]
                    with autocast(device):
                        loss = step_loss(step)
                    if not loss.isfinite():
                        raise SettingsError(
                            f"Training diverged at step {step}. "
                            f"Lower learning_rate, which is {self.settings.learning_rate}."
                        )
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()
            checkpoint.save(stop, network, optimizer)

    def about(self, source: ExcerptSource) -> dict[str, Any]:
        """The `training` and `summary` of the model's record."""
        training = {
            "settings": self.settings.model_dump(mode="json") | {"steps": self.steps},
            "seed": self.job.seed,
            **source.describe(),
            "parent": self.parent.about.get("training") if self.parent else None,
        }
        summary = (
            f"{'Fine-tuned' if self.parent else 'Trained'} for {self.steps} steps on {training['data']}."
        )
        return {"training": training, "summary": summary}

    def _optimizer(self, network: torch.nn.Module, device: torch.device) -> torch.optim.AdamW:
        """Adam moves every weight equally far, so the layers with thousands of inputs get a lower rate."""
        groups = [
            {"params": [weights], "scale": min(1.0, 1024 / np.prod(weights.shape[1:]).item())}
            for weights in network.parameters()
        ]
        decay = self.settings.weight_decay
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=decay, fused=device.type != "mps")

    def _rate(self, step: int) -> float:
        warmup = min(self.settings.warmup_steps, self.steps // 10)
        share = min((step + 1) / (warmup + 1), (self.steps - step) / (self.steps - warmup))
        return self.settings.learning_rate * share * (_FINE_TUNING_RATE if self.parent else 1)
