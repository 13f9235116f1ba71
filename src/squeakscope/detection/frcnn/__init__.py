"""MoUSE's Faster R-CNN (Kania et al. 2024), run by ONNX Runtime."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import Field
from scipy.special import expit, softmax

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import ModelError
from squeakscope.core.schemes import RAT_TYPES
from squeakscope.core.settings import Settings
from squeakscope.detection import Detector
from squeakscope.detection.frcnn.geometry import (
    BOX_MARGIN,
    STRIDE,
    box_centres,
    box_sizes,
    decode,
    place_features,
    pooling_weights,
    propose,
)
from squeakscope.detection.frcnn.merging import (
    LONG_COLUMNS,
    Candidates,
    are_harmonics,
    bridge_long_calls,
    distinct,
    join_steps,
    merge_windows,
)
from squeakscope.dsp.block import Block
from squeakscope.dsp.levels import ROWS, LevelImage
from squeakscope.dsp.network import onnx_session
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power
from squeakscope.io.models import Model, read_model, shipped_model
from squeakscope.measurement.measure import measure_calls

TYPES = tuple(RAT_TYPES)
"""In the order of the type head's outputs."""
WINDOW_COLUMNS = 256

_BAND_HZ = (18_000.0, 125_000.0)
_FLAT_HZ = 4000.0
_PROPOSALS = 48
# Regions less likely than about 5 % are not worth the head's time.
_MIN_PROPOSAL_LOGIT = -3.0


class FrcnnSettings(Settings):
    model: Path | None = Field(
        None, description="A file made by `train detector`; by default the shipped one."
    )
    threshold: float = Field(
        0.65,
        gt=0,
        lt=1,
        description="Boxes with a lower score are dropped.",
        json_schema_extra={"search": [0.1, 0.95]},
    )
    overlap_s: float = Field(0.064, ge=0, le=0.2, description="How far the 0.256 s windows overlap.")
    min_gap_s: float = Field(
        0.01,
        ge=0,
        le=0.05,
        description="Boxes with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.0, 0.04]},
    )
    refine: bool = Field(
        True, description="Drop harmonics, join frequency steps, and fit flat calls' boxes to their contours."
    )


def read_frcnn(path: Path | None) -> Model:
    """A trained Faster R-CNN: the one in this file, or the shipped one."""
    model = read_model(path or shipped_model("frcnn"), "detector", "frcnn")
    if set(model.networks) != {"proposer", "head"}:
        raise ModelError(f"{path}: its networks are missing. Copy it again or train it again.")
    return model


def find_calls(block: Block, settings: FrcnnSettings) -> Boxes:
    model = read_frcnn(settings.model)
    image = LevelImage.of(block.denoised(ultrasound_power), block.shared(block_floor))
    columns, column_s = image.pixels.shape[1], image.step[0]
    overlap = round(settings.overlap_s / column_s / STRIDE) * STRIDE
    lefts = range(0, max(columns - overlap, 1), WINDOW_COLUMNS - overlap)
    # Each window answers for half of each overlap. A sliver of a call beyond that is seen better by its neighbour.
    borders = [-np.inf, *(left + overlap / 2 for left in lefts[1:]), np.inf]
    windows = []
    for left, (first, last) in zip(lefts, pairwise(borders), strict=True):
        if found := _search_window(
            image.crop(left, 0, WINDOW_COLUMNS, ROWS), left, model, settings.threshold
        ):
            windows.append(found[(found.boxes[:, 2] > first) & (found.boxes[:, 0] < last)])
    if not windows:
        return Boxes.of([], [])
    max_gap_columns = settings.min_gap_s / column_s - (BOX_MARGIN[2] - BOX_MARGIN[0])
    calls = bridge_long_calls(merge_windows(Candidates.join(windows), max_gap_columns), image.pixels)
    calls = calls[calls.scores > settings.threshold]
    boxes = _boxes(calls, image, block)
    calls = calls[(boxes.end_s > boxes.start_s) & (boxes.high_hz > np.maximum(boxes.low_hz, _BAND_HZ[0]))]
    if settings.refine:
        boxes = _boxes(calls, image, block)
        calls = join_steps(calls[~are_harmonics(boxes, measure_calls(block, boxes)[1])], max_gap_columns)
    boxes = _boxes(calls[np.argsort(calls.boxes[:, 0], kind="stable")], image, block)
    if not model.about.get("types"):
        boxes.label[:] = None
    return _fit_flat_calls(boxes, block) if settings.refine else boxes


def _boxes(calls: Candidates, image: LevelImage, block: Block) -> Boxes:
    centres, half = box_centres(calls.boxes), np.maximum(box_sizes(calls.boxes - BOX_MARGIN), 1) / 2
    start_s, end_s, low_hz, high_hz = image.from_pixels(np.hstack([centres - half, centres + half]))
    start_s, end_s = (np.clip(times_s, block.start_s, block.end_s) for times_s in (start_s, end_s))
    labels = np.array(TYPES, object)[calls.votes.argmax(axis=1)]
    return Boxes.of(start_s, end_s, low_hz, np.minimum(high_hz, block.sample_rate / 2), calls.scores, labels)


def _fit_flat_calls(boxes: Boxes, block: Block) -> Boxes:
    """Give a flat call its contour's range: the network places an edge no better than such a call is high."""
    low_hz, high_hz = boxes.low_hz.copy(), boxes.high_hz.copy()
    flat = np.flatnonzero(high_hz - low_hz < _FLAT_HZ)
    traced = measure_calls(block, boxes[flat])[0]
    least_hz, most_hz = traced["min_hz"], traced["max_hz"]
    agrees = (
        (least_hz > low_hz[flat] - _FLAT_HZ / 2)
        & (most_hz < high_hz[flat] + _FLAT_HZ / 2)
        & (most_hz > least_hz)
    )
    low_hz[flat[agrees]], high_hz[flat[agrees]] = least_hz[agrees], most_hz[agrees]
    return replace(boxes, low_hz=low_hz, high_hz=high_hz)


def _search_window(pixels: Floats, left: int, model: Model, threshold: float) -> Candidates | None:
    proposer = onnx_session(model.networks["proposer"])
    features, anchor_outputs = proposer.run(None, {"images": pixels[None, None]})
    regions = propose(anchor_outputs[0], _PROPOSALS, _MIN_PROPOSAL_LOGIT)
    if not len(regions):
        return None
    rows, columns = pooling_weights(regions, *features.shape[1:3])
    inputs = {"rows": rows[None], "columns": columns[None], "places": place_features(regions)[None]}
    outputs = onnx_session(model.networks["head"]).run(None, {"features": features, **inputs})[0][0]
    scores = expit(outputs[:, 0])
    boxes = decode(outputs[:, 1:5], regions, WINDOW_COLUMNS, ROWS) + np.array([left, 0, left, 0])
    # The middle of a long call shows neither of its ends and scores lower, but must still link the other parts.
    sure = scores > np.where(box_sizes(boxes)[:, 0] > LONG_COLUMNS, threshold / 2, threshold)
    return distinct(Candidates(boxes, scores, softmax(outputs[:, 5:], axis=1))[sure]) if sure.any() else None


METHOD = Detector(
    run=find_calls,
    settings=FrcnnSettings,
    summary="A Faster R-CNN with a ResNet-50/2 backbone, after MoUSE (Kania et al. 2024).",
    presets={"paper": {"threshold": 0.5, "overlap_s": 0.128, "refine": False}},
    band_hz=lambda settings: _BAND_HZ,
    block_s=5.0,
    scheme="rat",
)
