"""What the trainers of networks share: device, seeding, precision, export and checkpoints."""

import hashlib
import io
import json
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from squeakscope.core.errors import ModelError
from squeakscope.core.settings import Settings
from squeakscope.io.atomic import atomic_path
from squeakscope.training import TrainingJob

Arrays = dict[str, NDArray[Any]]

_CHECKPOINT_VERSION = 1
_OPSET = 17


def choose_device() -> torch.device:
    """A GPU where there is one, or else the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


@contextmanager
def seeded(*seed: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch from these numbers and yield a NumPy generator; the caller's CPU state returns afterwards.

    Seed each step or epoch, as in `seeded(job.seed, step)`, and resumed training equals unbroken training.
    """
    generator = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(generator.integers(2**62)))
        yield generator


def autocast(device: torch.device) -> torch.autocast:
    """A context in which layers run in bfloat16 if the device has instructions for it, or else in float32."""
    if device.type == "cuda":
        return torch.autocast("cuda", torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast(
        "cpu", torch.bfloat16, device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    )


def export_onnx(
    network: torch.nn.Module,
    example: torch.Tensor | tuple[torch.Tensor, ...],
    inputs: Sequence[str],
    outputs: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
    *,
    fold_constants: bool = True,
) -> bytes:
    """The network as ONNX; it is left on the CPU, in inference mode.

    `dynamic_axes` names the axes whose length may vary, as in `{"images": {0: "batch"}}`. Without
    `fold_constants`, weights keep their values and the names that they have in the state dict.
    """
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter announces its deprecation, but its successor cannot export Faster R-CNN.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.cpu().eval(),
            example,
            buffer,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=dynamic_axes,
            do_constant_folding=fold_constants,
            opset_version=_OPSET,
            dynamo=False,
        )
    return buffer.getvalue()


def state_to_arrays(network: torch.nn.Module) -> Arrays:
    """Copies of the network's weights and buffers, by name."""
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: torch.nn.Module, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Set every weight and buffer of the network from `state_to_arrays`."""
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ModelError("The model's weights do not fit this network. Train it afresh.") from error


@dataclass(frozen=True)
class Checkpoint:
    """One file of arrays from which training resumes. A file left by different training is passed over."""

    path: Path | None
    """None if the job keeps no checkpoints; saving then does nothing."""
    fingerprint: str

    @classmethod
    def of(cls, job: TrainingJob, settings: Settings, name: str = "training") -> Self:
        """The job's checkpoint of this name, valid for the same settings, seed and calls."""
        digest = hashlib.sha256(
            json.dumps([_CHECKPOINT_VERSION, settings.model_dump_json(), job.seed, job.sample_rate]).encode()
        )
        if job.calls is not None:
            digest.update(pd.util.hash_pandas_object(job.calls, index=False).to_numpy().tobytes())
        return cls(job.checkpoints and job.checkpoints / f"{name}.npz", digest.hexdigest())

    def save_arrays(self, arrays: Mapping[str, Any]) -> None:
        if self.path:
            with atomic_path(self.path) as scratch:
                np.savez(scratch, fingerprint=self.fingerprint, **arrays)

    def load_arrays(self) -> Arrays | None:
        """What was saved, or None if there is nothing sound to resume from."""
        if self.path is None:
            return None
        try:
            with self.path.open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
        except OSError, EOFError, ValueError, zipfile.BadZipFile:
            return None
        return arrays if str(arrays.pop("fingerprint", "")) == self.fingerprint else None

    def save(self, done: int, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Keep the state after `done` steps or epochs. Set the learning rate from that count on resuming."""
        arrays = {f"network/{name}": array for name, array in state_to_arrays(network).items()}
        for index, state in optimizer.state_dict()["state"].items():
            arrays |= {f"optimizer/{index}/{name}": value.cpu().numpy() for name, value in state.items()}
        self.save_arrays({"done": done, **arrays})

    def restore(self, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
        """Load the saved state and return its count; with none, change nothing and return 0."""
        if (arrays := self.load_arrays()) is None:
            return 0
        weights: Arrays = {}
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            if part == "network":
                weights[name] = array
            elif part == "optimizer":
                index, name = name.split("/")
                # Fused optimizers need each moment laid out in memory as its parameter is.
                parameter = [p for group in optimizer.param_groups for p in group["params"]][int(index)]
                value = torch.tensor(array)
                if value.shape == parameter.shape:
                    value = torch.empty_like(parameter).copy_(value)
                moments.setdefault(int(index), {})[name] = value
        load_arrays(network, weights)
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
        return int(arrays["done"])
