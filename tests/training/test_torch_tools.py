import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from squeakscope.core.errors import ModelError
from squeakscope.core.settings import Settings
from squeakscope.dsp.network import onnx_session
from squeakscope.training import TrainingJob
from squeakscope.training.torch_tools import (
    Checkpoint,
    autocast,
    export_onnx,
    load_arrays,
    seeded,
    state_to_arrays,
)


def small_network():
    with seeded(0):
        layers = torch.nn.Conv2d(2, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.Dropout()
        return torch.nn.Sequential(*layers).to(memory_format=torch.channels_last)


def train(checkpoint, steps):
    network = small_network()
    optimizer = torch.optim.AdamW(network.parameters(), 0.01, fused=True)
    for step in range(checkpoint.restore(network, optimizer), steps):
        with seeded(1, step), autocast(torch.device("cpu")):
            loss = (network(torch.randn(3, 2, 8, 8)).float() - 1).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        checkpoint.save(step + 1, network, optimizer)
    return state_to_arrays(network)


def test_resumed_training_equals_unbroken_training(tmp_path):
    checkpoint = Checkpoint.of(TrainingJob(None, checkpoints=tmp_path / "kept"), Settings())
    train(checkpoint, 3)
    assert checkpoint.load_arrays()["done"] == 3
    np.testing.assert_equal(train(checkpoint, 6), train(Checkpoint.of(TrainingJob(None), Settings()), 6))


def test_a_checkpoint_of_other_training_or_a_damaged_one_is_passed_over(tmp_path):
    checkpoint = Checkpoint.of(TrainingJob(None, checkpoints=tmp_path), Settings())
    train(checkpoint, 1)
    assert Checkpoint.of(TrainingJob(None, seed=1, checkpoints=tmp_path), Settings()).load_arrays() is None
    checkpoint.path.write_bytes(checkpoint.path.read_bytes()[:200])
    assert checkpoint.load_arrays() is None


def test_the_exported_network_gives_the_same_output_for_any_batch():
    network, images = small_network(), torch.rand(5, 2, 8, 8)
    exported = export_onnx(network, images[:1], ["images"], ["maps"], {"images": {0: "batch"}})
    (maps,) = onnx_session(exported).run(None, {"images": images.numpy()})
    np.testing.assert_allclose(maps, network(images).detach(), atol=1e-5)


def test_weights_of_another_network_are_refused():
    with pytest.raises(ModelError, match="do not fit"):
        load_arrays(torch.nn.Linear(2, 2), state_to_arrays(small_network()))
