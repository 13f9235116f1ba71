import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torchvision")

import torch

import squeakscope
from squeakscope.core.errors import AudioError, TableError
from squeakscope.detection.frcnn import read_frcnn
from squeakscope.dsp.network import onnx_session
from squeakscope.io.audio import write_audio
from squeakscope.training.frcnn.crops import Crop, slide_boxes
from squeakscope.training.frcnn.loss import assign_anchors
from squeakscope.training.frcnn.network import FasterRcnn
from squeakscope.training.frcnn.weights import import_networks
from tests.detection.sounds import RATE, add_whistle, find, whistles


@pytest.fixture(scope="module")
def network():
    network = FasterRcnn().eval()
    import_networks(network, read_frcnn(None))
    return network


def test_the_network_is_the_papers_size(network):
    convolutions = [
        layer for layer in network.proposer.backbone.modules() if isinstance(layer, torch.nn.Conv2d)
    ]
    # The paper counts 21 convolutions in the two stacks; the stem and two shortcuts come on top.
    assert len(convolutions) == 24
    assert 1e7 < sum(weights.numel() for weights in network.parameters()) < 1.1e7


@torch.no_grad()
def test_weights_read_back_from_the_model_give_the_same_proposals_densely_and_sparsely(network):
    images = torch.randn(1, 1, 224, 256, generator=torch.Generator().manual_seed(0))
    features, outputs = network.proposer(images)
    shipped = onnx_session(read_frcnn(None).networks["proposer"]).run(None, {"images": images.numpy()})[1]
    np.testing.assert_allclose(outputs, shipped, atol=2e-3)
    cells = torch.tensor([0, 31, 400, 895])
    np.testing.assert_allclose(
        network.proposer.score_cells(features, cells), outputs.flatten(0, 2)[cells], atol=2e-3
    )


def test_boxes_slide_with_their_sound_and_never_collide():
    starts = set()
    for seed in range(50):
        boxes = np.array([[20.0, 5, 40, 9], [100, 2, 130, 6], [190, 3, 200, 4]])
        pixels = np.zeros((10, 200))
        for number, (left, bottom, right, top) in enumerate(boxes.astype(int), 1):
            pixels[bottom:top, left:right] = number
        slide_boxes(pixels, boxes, 1.0, np.random.default_rng(seed))
        for number, (left, bottom, right, top) in enumerate(boxes.astype(int), 1):
            assert (pixels[bottom:top, left:right] == number).sum() == (pixels == number).sum() > 0
        assert (boxes[1:, 0] >= boxes[:-1, 2]).all()
        starts.add(boxes[1, 0])
    assert len(starts) > 20


@pytest.mark.parametrize("box", [[43, 43, 47, 47], [0, 20, 128, 25], [30, 5, 60, 90]])
def test_every_call_gets_anchors_however_small_or_long(box):
    crop = Crop(np.zeros((96, 128)), 0, np.array([box], float), np.array([0]), np.array([False]))
    labels, targets = assign_anchors(crop, np.random.default_rng(0))
    assert 1 <= (labels == 1).sum() <= 6 and (targets[labels == 1] == box).all()


def test_fine_tuning_teaches_it_to_leave_a_laboratorys_own_noise_alone(tmp_path):
    def cage(seed):
        rng = np.random.default_rng(seed)
        samples = whistles([(0.05, 0.1), (0.35, 0.4)], 0.6, first_hz=rng.uniform(45e3, 55e3), last_hz=70_000)
        for start_s in (0.2, 0.5):
            add_whistle(samples, start_s, start_s + 0.04, 100_000, 92_000)
        return samples

    write_audio(tmp_path / "cage.wav", cage(0), RATE)
    start_s = np.array([0.05, 0.35, 0.2, 0.5])
    table = pd.DataFrame(
        {"recording": str(tmp_path / "cage.wav"), "start_s": start_s, "end_s": start_s + 0.05}
    )
    table["status"] = ["kept", "kept", "noise", "noise"]
    model = squeakscope.train("detector", table, tmp_path / "lab.sqm", method="frcnn", values={"steps": 20})
    assert len(find("frcnn", cage(1))) == 4
    tuned = find("frcnn", cage(1), model=tmp_path / "lab.sqm")
    np.testing.assert_allclose(tuned.start_s, [0.05, 0.35], atol=0.015)
    assert tuned.label.tolist() == [None, None]
    assert model.about["training"]["audio"][0]["name"] == "cage.wav"


def test_unusable_tables_are_refused_before_training(tmp_path):
    write_audio(tmp_path / "slow.wav", np.zeros(44_100), 44_100)
    table = pd.DataFrame({"recording": [str(tmp_path / "slow.wav")], "start_s": 0.01, "end_s": 0.02})
    for rows, rate, error, message in (
        (table, None, AudioError, "--sample-rate"),
        (table.assign(recording="absent.wav"), None, AudioError, "absent.wav"),
        (table.assign(status="noise"), RATE, TableError, "no calls"),
        (table[:0], None, TableError, "no calls"),
    ):
        with pytest.raises(error, match=message):
            squeakscope.train("detector", rows, tmp_path / "model.sqm", method="frcnn", sample_rate=rate)
