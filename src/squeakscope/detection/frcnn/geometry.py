"""Faster R-CNN's arithmetic on boxes, shared by detection and training. Boxes are as in `LevelImage`."""

from functools import lru_cache

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.levels import ROWS

STRIDE = 8
"""Pixels for each cell of the feature map."""
ANCHOR_SIZES = (32, 64, 128, 256)
ANCHOR_RATIOS = (0.0078125, 0.015625, 0.25, 0.5, 1.0, 2.0, 6.0)
"""Height over width."""
ANCHORS = len(ANCHOR_SIZES) * len(ANCHOR_RATIOS)
ROI_SIZE, ROI_SAMPLES = 7, 2
PLACE_FEATURES = 4
BOX_MARGIN = np.array([-1.0, -2.0, 1.0, 2.0])
"""The network's boxes are this much larger than the calls, since a flat call is under a pixel high."""

_CANDIDATES = 200
_PROPOSAL_IOU = 0.6
_MAX_LOG_SCALE = 4.0


@lru_cache(maxsize=16)
def anchor_grid(rows: int, columns: int) -> Floats:
    """The anchors of a feature map, as cells (row by row) × 28 × 4. Do not modify the result."""
    sizes, ratios = (grid.ravel() for grid in np.meshgrid(ANCHOR_SIZES, ANCHOR_RATIOS))
    half = np.column_stack([sizes / np.sqrt(ratios), sizes * np.sqrt(ratios)]) / 2
    centres = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1).reshape(-1, 1, 2) * STRIDE + 0.5
    return np.concatenate([centres - half, centres + half], -1).astype(np.float32)


def box_sizes(boxes: Floats) -> Floats:
    """Width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def box_centres(boxes: Floats) -> Floats:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def shared_areas(one: Floats, other: Floats) -> Floats:
    """The area that each box of one set shares with each box of the other."""
    sides = np.minimum(one[:, None, 2:], other[:, 2:]) - np.maximum(one[:, None, :2], other[:, :2])
    return np.maximum(sides, 0).prod(-1)


def box_iou(one: Floats, other: Floats) -> Floats:
    shared = shared_areas(one, other)
    return shared / (box_sizes(one).prod(-1)[:, None] + box_sizes(other).prod(-1) - shared)


def encode(boxes: Floats, references: Floats) -> Floats:
    """The shifts and log scales that turn each reference into its box."""
    sizes = box_sizes(references)
    return np.hstack(
        [(box_centres(boxes) - box_centres(references)) / sizes, np.log(box_sizes(boxes) / sizes)]
    )


def decode(deltas: Floats, references: Floats, width: int, height: int) -> Floats:
    """The inverse of `encode`, cut to the picture and at least one pixel each way."""
    sizes = box_sizes(references)
    centres = box_centres(references) + deltas[:, :2] * sizes
    half = sizes * np.exp(np.minimum(deltas[:, 2:], _MAX_LOG_SCALE)) / 2
    limits = np.array([width, height], np.float32)
    first = np.clip(centres - half, 0, limits - 1)
    return np.hstack([first, np.clip(centres + half, first + 1, limits)])


def propose(anchor_outputs: Floats, count: int, min_logit: float = -np.inf) -> Floats:
    """Up to `count` distinct regions, best first, from outputs of rows × columns × 28 × (logit, 4 deltas)."""
    rows, columns = anchor_outputs.shape[:2]
    outputs = anchor_outputs.reshape(rows * columns, ANCHORS, 5)
    logits = outputs[..., 0].max(axis=1)
    cells = np.argsort(-logits, kind="stable")[:_CANDIDATES]
    cells = cells[logits[cells] > min_logit]
    anchors = outputs[cells, :, 0].argmax(axis=1)
    references = anchor_grid(rows, columns)[cells, anchors]
    boxes = decode(outputs[cells, anchors, 1:], references, columns * STRIDE, rows * STRIDE)
    return boxes[np.unique(suppress(box_iou(boxes, boxes) > _PROPOSAL_IOU))[:count]]


@compiled
def suppress(same: Bools) -> Ints:
    """Non-maximum suppression of boxes sorted best first: for each, the kept box that stands for it."""
    keeper = np.arange(len(same))
    for row in range(len(same)):
        for better in range(row):
            if keeper[better] == better and same[better, row]:
                keeper[row] = better
                break
    return keeper


def pooling_weights(regions: Floats, rows: int, columns: int) -> tuple[Floats, Floats]:
    """RoIAlign as two matrices a region, 7 × rows and 7 × columns, with which it is two fast products."""
    fractions = (np.arange(ROI_SIZE * ROI_SAMPLES, dtype=np.float32) + 0.5) / (ROI_SIZE * ROI_SAMPLES)
    weights = []
    for axis, cells in ((1, rows), (0, columns)):
        pixels = regions[:, axis, None] + fractions * box_sizes(regions)[:, axis, None]
        places = np.clip((pixels - 0.5) / STRIDE, 0, cells - 1)
        bilinear = np.maximum(1 - np.abs(places[..., None] - np.arange(cells)), 0)
        weights.append(bilinear.reshape(-1, ROI_SIZE, ROI_SAMPLES, cells).mean(axis=2, dtype=np.float32))
    return weights[0], weights[1]


def place_features(regions: Floats, bottom_row: int = 0) -> Floats:
    """What pooling hides from the head: each region's size, and its edges in the whole band."""
    edges = (regions[:, 1::2] + bottom_row) * (6 / ROWS) - 2
    return np.hstack([np.log(box_sizes(regions) / 16), edges]).astype(np.float32)
