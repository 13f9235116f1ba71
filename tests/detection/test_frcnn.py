import numpy as np
import pandas as pd
import pytest

import squeakscope
from squeakscope.core.boxes import Boxes
from squeakscope.core.contour import Contour
from squeakscope.core.errors import ModelError
from squeakscope.core.recording import ArrayRecording
from squeakscope.detection.frcnn import geometry
from squeakscope.detection.frcnn.merging import (
    Candidates,
    are_harmonics,
    bridge_long_calls,
    join_steps,
    merge_windows,
)
from squeakscope.io.models import Model, shipped_model, write_model
from tests.conftest import needs
from tests.detection.sounds import RATE, add_whistle, find, spans, whistles


def random_boxes(count, seed=0):
    rng = np.random.default_rng(seed)
    first = rng.uniform(1, 30, (count, 2))
    return np.hstack([first, first + rng.uniform(2, 25, (count, 2))]).astype(np.float32)


def test_anchors_are_torchvisions():
    anchors = needs("torchvision.models.detection.anchor_utils")
    expected = anchors.AnchorGenerator((geometry.ANCHOR_SIZES,), (geometry.ANCHOR_RATIOS,)).cell_anchors[0]
    np.testing.assert_allclose(geometry.anchor_grid(2, 3)[0] - 0.5, expected, atol=0.501)


def test_pooling_is_torchvisions_roi_align():
    torch, ops = needs("torch"), needs("torchvision.ops")
    align_regions = needs("squeakscope.training.frcnn.network").align_regions
    features, regions = torch.rand(1, 8, 9, 5, generator=torch.Generator().manual_seed(0)), random_boxes(6)
    rows, columns = (torch.tensor(weights)[None] for weights in geometry.pooling_weights(regions, 8, 9))
    # Cell k is centred on pixel 8k, where torchvision takes it to cover pixels 8k to 8k + 8.
    expected = ops.roi_align(
        features.permute(0, 3, 1, 2), [torch.tensor(regions) + 3.5], 7, 1 / 8, 2, aligned=True
    )
    np.testing.assert_allclose(
        align_regions(features, rows, columns)[0].permute(0, 3, 1, 2), expected, atol=1e-5
    )


def test_suppression_is_torchvisions_and_decoding_undoes_encoding():
    torch, ops = needs("torch"), needs("torchvision.ops")
    boxes, others = random_boxes(60), random_boxes(60, 1)
    kept = np.unique(geometry.suppress(geometry.box_iou(boxes, boxes) > 0.3))
    assert kept.tolist() == ops.nms(torch.tensor(boxes), -torch.arange(60.0), 0.3).tolist()
    np.testing.assert_allclose(
        geometry.decode(geometry.encode(boxes, others), others, 99, 99), boxes, atol=1e-3
    )


def test_a_call_given_two_types_in_two_windows_is_one_call_with_the_better_supported_type():
    boxes = np.array(
        [[200, 50, 256, 60], [240, 52, 262, 64], [290, 50, 300, 60], [200, 150, 256, 160]], float
    )
    merged = merge_windows(Candidates(boxes, np.array([0.8, 0.9, 0.7, 0.6]), np.eye(4)), 10)
    assert merged.boxes.tolist() == [[200, 50, 262, 64], *boxes[2:].tolist()]
    assert merged.scores.tolist() == [0.9, 0.7, 0.6] and merged.votes.argmax(axis=1).tolist() == [0, 2, 3]


def test_long_boxes_are_bridged_only_where_the_line_runs_on():
    pixels = np.zeros((30, 900))
    pixels[12, :500] = pixels[12, 560:] = 4
    boxes = np.array([[0, 10, 200, 15], [260, 10, 500, 15], [560, 10, 900, 15]], float)
    bridged = bridge_long_calls(Candidates(boxes, np.ones(3), np.eye(3)), pixels)
    assert bridged.boxes.tolist() == [[0, 10, 500, 15], [560, 10, 900, 15]]


def test_steps_are_joined_but_not_simultaneous_calls_nor_what_follows_an_alarm_call():
    steps, together = [[0, 50, 30, 55], [32, 90, 60, 95]], [[100, 50, 150, 55], [105, 70, 145, 75]]
    alarm = [[200, 10, 900, 14], [902, 70, 930, 80]]
    joined = join_steps(Candidates(np.array([*steps, *together, *alarm], float), np.ones(6), np.eye(6)), 10)
    assert joined.boxes.tolist() == [[0, 50, 60, 95], *together, *alarm]


def test_only_simultaneous_multiples_are_harmonics():
    alarm, second, third, flat_call, later = (
        [0, 1, 22, 28],
        [0, 1, 44, 56],
        [0, 1, 66, 84],
        [0.1, 0.2, 54, 54],
        [2, 3, 44, 56],
    )
    edges = np.array([alarm, second, third, flat_call, later], float)
    contours = [Contour(np.linspace(*row[:2], 9), np.linspace(*row[2:], 9), np.zeros(9)) for row in edges]
    contours[2] = Contour.empty()
    assert are_harmonics(Boxes.of(*edges.T), contours).tolist() == [False, True, True, False, False]


def test_gain_does_not_matter_and_the_last_window_is_searched():
    samples = whistles([(0.1, 0.15), (0.53, 0.58)], 0.6, first_hz=55_000, last_hz=70_000)
    loud, quiet = find("frcnn", samples * 20), find("frcnn", samples / 100)
    np.testing.assert_allclose(spans(loud), [(0.1, 0.15), (0.53, 0.58)], atol=0.006)
    np.testing.assert_allclose(spans(loud), spans(quiet), atol=1e-4)
    np.testing.assert_allclose([loud.low_hz, loud.high_hz], [[55_000] * 2, [70_000] * 2], atol=2500)


def test_an_alarm_call_across_many_windows_is_one_typed_call():
    samples = whistles([(0.15, 1.35)], 1.7, first_hz=24_000, last_hz=22_500)
    add_whistle(samples, 0.15, 1.35, 48_000, 45_000, amplitude=0.005)
    add_whistle(samples, 1.5, 1.55, 52_000, 52_500)
    calls = squeakscope.detect(ArrayRecording(samples, RATE), method="frcnn", species="rat", jobs=1)
    pd.testing.assert_frame_equal(
        calls[["start_s", "end_s"]], pd.DataFrame({"start_s": [0.15, 1.5], "end_s": [1.35, 1.55]}), atol=0.03
    )
    assert calls["label"].tolist() == ["22khz", "fl"]


def test_the_shipped_weights_are_small_and_a_hollow_model_is_refused(tmp_path):
    assert shipped_model("frcnn").stat().st_size < 20e6
    write_model(Model("detector", "frcnn", {}), tmp_path / "hollow.sqm")
    with pytest.raises(ModelError, match=r"hollow\.sqm"):
        find("frcnn", np.zeros(1000), model=tmp_path / "hollow.sqm")
