"""Run a DeepSqueak 3 network (Coffey et al. 2019) without MATLAB."""

from pathlib import Path

import numpy as np
from pydantic import Field
from scipy.special import expit, softmax

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import SettingsError
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings
from squeakscope.detection.deepsqueak.image import prepare_image, resize
from squeakscope.detection.deepsqueak.network_file import YoloNetwork, read_network
from squeakscope.dsp.block import Block
from squeakscope.dsp.network import onnx_session
from squeakscope.dsp.stft import Stft

_IMAGE_OVERLAP = 0.25


class DeepSqueakSettings(BandSettings):
    model: Path | None = Field(None, description="A DeepSqueak 3 network file (.mat). None is shipped.")
    threshold: float = Field(
        0.5,
        gt=0,
        lt=1,
        description="Boxes with a lower score are dropped.",
        json_schema_extra={"search": [0.1, 0.9]},
    )


def find_calls(block: Block, settings: DeepSqueakSettings) -> Boxes:
    if settings.model is None:
        raise SettingsError(
            "The detector 'deepsqueak' needs one of your networks. Give it with --model FILE.mat."
        )
    network = read_network(settings.model)
    power = block.denoised(_transform(network, block.sample_rate, settings))
    if not power.values.any():
        return Boxes.of([], [])
    # DeepSqueak takes only the frames that lie wholly inside an image's stretch of sound.
    width = int((network.image_s - network.overlap_s) / power.hop_s)
    step = round(network.image_s * (1 - _IMAGE_OVERLAP) / power.hop_s)
    last = max(len(power.values) - width, 0)
    found = []
    for first in [*range(1, last, step), last]:
        left, top, right, bottom, score = _search_image(
            power.values[first : first + width], width, network, settings.threshold
        )
        times_s = power.start_s + (first - 0.5 + np.array([left, right]) * width) * power.hop_s
        bins = (1 - np.array([bottom, top])) * power.values.shape[1] - 0.5
        found.append(
            np.vstack(
                [np.clip(times_s, block.start_s, block.end_s), power.low_hz + bins * power.bin_hz, score]
            )
        )
    boxes = Boxes.of(*np.hstack(found))
    return merge_in_time(boxes[boxes.end_s > boxes.start_s])


def merge_in_time(boxes: Boxes) -> Boxes:
    """Boxes that overlap in time, whatever their frequencies, become their enclosing box with the mean score."""
    if not len(boxes):
        return boxes
    boxes = boxes[np.argsort(boxes.start_s)]
    firsts = np.flatnonzero(np.append(True, boxes.start_s[1:] >= np.maximum.accumulate(boxes.end_s)[:-1]))
    return Boxes.of(
        boxes.start_s[firsts],
        np.maximum.reduceat(boxes.end_s, firsts),
        np.minimum.reduceat(boxes.low_hz, firsts),
        np.maximum.reduceat(boxes.high_hz, firsts),
        np.add.reduceat(boxes.score, firsts) / np.diff(firsts, append=len(boxes)),
    )


def _transform(network: YoloNetwork, sample_rate: int, band: BandSettings) -> Stft:
    window, overlap, fft = (
        round(seconds * sample_rate) for seconds in (network.window_s, network.overlap_s, network.fft_s)
    )
    fft = max(fft, window)
    first, last = (int(np.ceil(edge_hz * fft / sample_rate)) for edge_hz in band.band_hz())
    return Stft(window, max(window - overlap, 1), fft, "hamming", first, last + 1)


def _search_image(power: Floats, width: int, network: YoloNetwork, threshold: float) -> Floats:
    """Left, top, right and bottom as shares of the image, and the score, for each box."""
    least = power.min()
    if least == 0:
        if not power.any():
            return np.empty((5, 0))
        # DeepSqueak paints digital silence as the loudest thing in the image, which hides the calls beside it.
        least = power[power > 0].min()
    image = prepare_image(np.log(np.maximum(power.T[::-1], least, order="C")), network.equalised)
    if len(power) < width:
        image = np.pad(image, ((0, 0), (0, width - len(power))), constant_values=np.median(image))
    pixels = np.ascontiguousarray(resize(image, network.image_size))
    (grid,) = onnx_session(network.onnx).run(None, {"image": pixels[None, None]})
    return _decode(grid[0], network, threshold)


def _decode(grid: Floats, network: YoloNetwork, threshold: float) -> Floats:
    """The channels are field by field (objectness, x, y, width, height, classes), each for every anchor."""
    fields = grid.reshape(-1, len(network.anchors), *grid.shape[1:])
    anchor, row, column = np.nonzero(expit(fields[0]) > threshold)
    objectness, x, y, log_width, log_height, *class_logits = fields[:, anchor, row, column]
    classes = softmax(class_logits, axis=0)
    score = expit(objectness) * classes.max(axis=0)
    centre = np.array([(column + expit(x)) / grid.shape[2], (row + expit(y)) / grid.shape[1]])
    half = np.exp([log_width, log_height]) * (network.anchors[anchor] / network.image_size).T[::-1] / 2
    is_call = np.array([name.lower() != "noise" for name in network.classes])[classes.argmax(axis=0)]
    boxes = np.vstack([np.clip(np.vstack([centre - half, centre + half]), 0, 1), score])
    return boxes[:, is_call & (score > threshold)]


METHOD = Detector(
    run=find_calls,
    settings=DeepSqueakSettings,
    summary="A DeepSqueak 3 YOLO v2 network (Coffey et al. 2019), converted to run without MATLAB.",
    band_hz=BandSettings.band_hz,
)
