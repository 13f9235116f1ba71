"""MoUSE's call-or-noise network (Kania et al. 2024), run by ONNX Runtime."""

from pathlib import Path

import numpy as np
from pydantic import Field
from scipy.special import expit

from squeakscope.classification import CallBatch, Filter
from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.errors import ModelError
from squeakscope.core.settings import Settings
from squeakscope.dsp.block import Block
from squeakscope.dsp.levels import ROWS, LevelImage, block_levels
from squeakscope.dsp.network import onnx_session
from squeakscope.io.models import Model, read_model, shipped_model

CANVAS_ROWS, CANVAS_COLUMNS = 48, 40
"""Each pixel of the canvas is the mean of 2 × 2 in the `LevelImage`: 1 kHz by 2 ms."""
EDGE_FEATURES = 4

_PIECE = 2 * np.array([CANVAS_COLUMNS, CANVAS_ROWS])
_MARGIN = np.array([16, 20])
# Unpadded convolutions barely see a canvas's rim, so the pieces' middles must cover the box.
_PIECE_STEP = _PIECE * 0.7
_PIECES_AT_ONCE = 4


class NetworkFilterSettings(Settings):
    model: Path | None = Field(
        None, description="A file made by `train noise-filter`; by default the shipped one."
    )
    threshold: float = Field(
        0.2, gt=0, lt=1, description="A detection less likely than this to be a call is marked as noise."
    )


def read_noise_filter(path: Path | None) -> Model:
    """A trained noise filter: the one in this file, or the shipped one."""
    model = read_model(path or shipped_model("noise-filter"), "noise-filter", "network")
    if "network" not in model.networks:
        raise ModelError(f"{path}: its network is missing. Copy it again or train it again.")
    return model


def mark_noise(batch: CallBatch, settings: NetworkFilterSettings) -> Bools:
    """A box is a call if any piece of it is. Audio that holds no ultrasound cannot be judged, and is kept."""
    session = onnx_session(read_noise_filter(settings.model).networks["network"])
    is_noise = np.full(len(batch), batch.block.sample_rate > 48_000)
    boxes = pixel_boxes(
        batch.block, *(batch.columns[name] for name in ("start_s", "end_s", "low_hz", "high_hz"))
    )
    for row in np.flatnonzero(is_noise):
        canvases, edges = cut_pieces(batch.block.shared(block_levels), boxes[row])
        for first in range(0, len(canvases), _PIECES_AT_ONCE):
            some = slice(first, first + _PIECES_AT_ONCE)
            (logits,) = session.run(None, {"canvases": canvases[some], "edges": edges[some]})
            if expit(logits.max()) >= settings.threshold:
                is_noise[row] = False
                break
    return is_noise


def pixel_boxes(block: Block, start_s: Floats, end_s: Floats, low_hz: Floats, high_hz: Floats) -> Floats:
    """Boxes inside the block's `LevelImage`. One without frequencies spans the whole band."""
    image = block.shared(block_levels)
    boxes = image.to_pixels(start_s, end_s, np.nan_to_num(low_hz), np.nan_to_num(high_hz, nan=1e6))
    return np.clip(boxes, 0, np.tile(image.pixels.shape[::-1], 2))


def cut_pieces(image: LevelImage, box: Floats) -> tuple[Floats, Floats]:
    """The network's inputs for one box: pieces × 1 × 48 × 40, and pieces × 4 for the box's place in the band.

    Each canvas shows part of the box and its margin, and is blank beyond the margin.
    """
    size = np.maximum(box[2:] - box[:2], 0)
    counts = np.maximum(np.ceil(size / _PIECE_STEP), 1).astype(int)
    columns, rows = (box[axis] + (np.arange(n) + 0.5) * size[axis] / n for axis, n in enumerate(counts))
    canvases = []
    for centre in np.stack(np.meshgrid(columns, rows), -1).reshape(-1, 2):
        corner = np.round(centre - _PIECE / 2).astype(int)
        first, stop = (
            np.clip(edge - corner, 0, _PIECE).astype(int) for edge in (box[:2] - _MARGIN, box[2:] + _MARGIN)
        )
        piece = np.zeros(_PIECE[::-1], np.float32)
        piece[first[1] : stop[1], first[0] : stop[0]] = image.crop(*(corner + first), *(stop - first))
        canvases.append(piece[::2, ::2] + piece[1::2, ::2] + piece[::2, 1::2] + piece[1::2, 1::2])
    angles = np.pi / 2 * box[1::2] / ROWS
    edges = np.tile(np.concatenate([np.cos(angles), np.sin(angles)]), (len(canvases), 1))
    return np.stack(canvases)[:, None] / 4, edges.astype(np.float32)


METHOD = Filter(
    run=mark_noise,
    settings=NetworkFilterSettings,
    summary="A convolutional network marked false detections as noise, after MoUSE (Kania et al. 2024).",
)
