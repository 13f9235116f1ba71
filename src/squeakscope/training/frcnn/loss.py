"""The Faster R-CNN's training targets and loss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from squeakscope.core.arrays import Floats
from squeakscope.detection.frcnn.geometry import (
    ANCHORS,
    STRIDE,
    anchor_grid,
    box_centres,
    box_iou,
    box_sizes,
    decode,
    encode,
    place_features,
    pooling_weights,
    propose,
    shared_areas,
)
from squeakscope.training.frcnn.crops import NO_TYPE, Crop
from squeakscope.training.frcnn.network import FasterRcnn

# Fixed counts keep the tensors' shapes the same from step to step, which spares planning each product anew.
_CELLS, _MAX_CALL_CELLS, _HARD_CELLS = 192, 96, 72
_REGIONS = 96
_CELLS_A_CALL = 6
# A region is background up to the first IoU with a call, and fully a call from the second.
_BACKGROUND_IOU, _CALL_IOU = 0.1, 0.5
_FITTED_IOU, _TYPED_IOU = 0.2, 0.4
_SMALLEST_SCALE = 6.0


def batch_loss(network: FasterRcnn, crops: Sequence[Crop], rng: np.random.Generator) -> Tensor:
    """The sum of the proposal network's and the head's losses, on crops of one size."""
    device = next(network.parameters()).device
    images = torch.from_numpy(np.stack([crop.pixels for crop in crops])[..., None]).permute(0, 3, 1, 2)
    features = network.proposer.backbone(images.to(device)).permute(0, 2, 3, 1)
    with torch.no_grad():
        outputs = network.proposer.score_all(features).float().cpu().numpy()
    return _proposal_loss(network, features, outputs, crops, rng) + _head_loss(
        network, features, outputs, crops, rng
    )


def assign_anchors(crop: Crop, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """For each cell and anchor: 1 (a call), 0 (background) or NaN (not judged), and the box to predict.

    Most calls are far smaller than every anchor, so an IoU limit would choose none. A call goes instead to
    the anchor nearest in shape, at a few cells around its centre.
    """
    anchors = anchor_grid(*(length // STRIDE for length in crop.pixels.shape))
    centres, shapes = box_centres(anchors[:, 0]), box_sizes(anchors[0])
    labels, targets = np.zeros(anchors.shape[:2], np.float32), anchors.copy()
    chosen = []
    for box, doubtful in zip(crop.boxes, crop.doubtful, strict=True):
        size, distance = box_sizes(box), np.abs(centres - box_centres(box))
        if doubtful:
            labels[(distance <= size / 2 + STRIDE).all(axis=1)] = np.nan
            continue
        misfit = np.abs(np.log(shapes / size)).sum(axis=1)
        around = (distance <= np.maximum(size / 2, STRIDE)).all(axis=1)
        labels[np.ix_(around, misfit < misfit.min() + 0.5)] = np.nan
        central = np.flatnonzero((distance <= np.maximum(size / 4, 0.75 * STRIDE)).all(axis=1))
        chosen.append((rng.permutation(central)[:_CELLS_A_CALL], misfit.argmin(), box))
    for cells, anchor, box in chosen:
        labels[cells, anchor], targets[cells, anchor] = 1, box
    return labels, targets


def _proposal_loss(
    network: FasterRcnn, features: Tensor, outputs: Floats, crops: Sequence[Crop], rng: np.random.Generator
) -> Tensor:
    assigned = [assign_anchors(crop, rng) for crop in crops]
    labels, targets = (np.concatenate(parts) for parts in zip(*assigned, strict=True))
    # The cells that hold calls come first, then the worst false alarms, then any.
    priority = rng.random(len(labels))
    alarm = np.where(labels == 0, outputs[..., 0].reshape(-1, ANCHORS), -np.inf).max(axis=1)
    priority[np.argsort(-alarm)[:_HARD_CELLS]] += 1
    priority[rng.permutation(np.flatnonzero((labels == 1).any(axis=1)))[:_MAX_CALL_CELLS]] += 2
    cells = np.argsort(-priority)[:_CELLS]
    labels, targets = labels[cells], targets[cells]
    predicted = network.proposer.score_cells(features, _on(features, cells)).float()
    judged, is_call = ~np.isnan(labels), labels == 1
    objectness = functional.binary_cross_entropy_with_logits(
        predicted[..., 0], _on(features, is_call).float(), _on(features, judged).float(), reduction="sum"
    )
    grid = anchor_grid(*features.shape[1:3])
    anchors = grid[cells % len(grid)][is_call]
    fit = _box_loss(predicted[_on(features, is_call)][:, 1:], targets[is_call], anchors)
    return (0.5 * objectness + fit) / max(is_call.sum(), _MAX_CALL_CELLS / 3)


def _head_loss(
    network: FasterRcnn, features: Tensor, outputs: Floats, crops: Sequence[Crop], rng: np.random.Generator
) -> Tensor:
    count = _REGIONS // len(crops)
    regions = [_sample_regions(crop, own, count, rng) for crop, own in zip(crops, outputs, strict=True)]
    weights = zip(*(pooling_weights(own, *features.shape[1:3]) for own in regions), strict=True)
    places = [place_features(own, crop.bottom_row) for crop, own in zip(crops, regions, strict=True)]
    inputs = (_on(features, np.stack(part)) for part in (*weights, places))
    predicted = network.head(features, *inputs).float().flatten(0, 1)
    matches = zip(*(_match_regions(crop, own) for crop, own in zip(crops, regions, strict=True)), strict=True)
    iou, boxes, types, judged = (np.concatenate(part) for part in matches)
    callness = np.clip((iou - _BACKGROUND_IOU) / (_CALL_IOU - _BACKGROUND_IOU), 0, 1)
    is_call = functional.binary_cross_entropy_with_logits(
        predicted[:, 0], _on(features, callness).float(), _on(features, judged).float()
    )
    fitted = iou > _FITTED_IOU
    fit = _box_loss(predicted[_on(features, fitted), 1:5], boxes[fitted], np.concatenate(regions)[fitted])
    types = np.where(iou > _TYPED_IOU, types, NO_TYPE)
    typing = functional.cross_entropy(
        predicted[:, 5:], _on(features, types), ignore_index=NO_TYPE, reduction="sum"
    )
    return 2 * is_call + (fit + typing) / (_REGIONS / 2)


def _sample_regions(crop: Crop, outputs: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Jittered true boxes, which teach the head before proposals are any good, and the best proposals."""
    true = rng.permutation(crop.boxes[~crop.doubtful])[: count // 4]
    jittered = decode(rng.normal(0, [0.1, 0.12, 0.2, 0.25], true.shape), true, *crop.pixels.shape[::-1])
    return np.resize(np.vstack([jittered, propose(outputs, count)]), (count, 4)).astype(np.float32)


def _match_regions(crop: Crop, regions: Floats) -> tuple[NDArray[Any], ...]:
    """For each region: its best IoU with a call, that call's box and type, and whether it can be judged."""
    sure = ~crop.doubtful
    boxes = np.vstack([[-2, -2, -1, -1], crop.boxes[sure]])
    iou = box_iou(regions, boxes)
    best = iou.argmax(axis=1)
    judged = (shared_areas(regions, crop.boxes[crop.doubtful]).sum(axis=1) == 0) | (
        iou.max(axis=1) > _CALL_IOU
    )
    return iou.max(axis=1), boxes[best], np.append(NO_TYPE, crop.types[sure])[best], judged


def _box_loss(deltas: Tensor, boxes: Floats, references: Floats) -> Tensor:
    """Errors of place count against the call's size rather than the reference's, as they do in IoU."""
    scales = np.hstack(
        [2 * box_sizes(references) / np.maximum(box_sizes(boxes), _SMALLEST_SCALE), np.ones((len(boxes), 2))]
    )
    errors = (deltas - _on(deltas, encode(boxes, references).astype(np.float32))) * _on(
        deltas, scales.astype(np.float32)
    )
    return functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="sum", beta=0.05)


def _on(example: Tensor, array: NDArray[Any]) -> Tensor:
    return torch.from_numpy(array).to(example.device)
