"""Reading the network files of DeepSqueak 3, in the older layout and in that of 2025."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import ModelError

_VARIABLES = ["detector", "wind", "noverlap", "nfft", "imLength", "imScale"]
# Workers that start together would otherwise each convert the file.
_READING = threading.Lock()


@dataclass(frozen=True, eq=False)
class YoloNetwork:
    """A YOLO v2 detector with the spectrogram settings that it was trained on."""

    onnx: bytes
    anchors: Floats
    """Anchors × (height, width), in pixels of the image."""
    image_size: tuple[int, int]
    """Height and width."""
    classes: tuple[str, ...]
    image_s: float
    window_s: float
    overlap_s: float
    fft_s: float
    equalised: bool
    """Whether it expects adaptive histogram equalisation, as older networks do, or a fixed stretch."""


def read_network(path: Path) -> YoloNetwork:
    """Load and convert a network. Loads are cached."""
    try:
        status = path.stat()
    except OSError as error:
        raise ModelError(
            f"{path}: the network cannot be opened ({error.strerror}). Check the path."
        ) from error
    with _READING:
        return _read(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=4)
def _read(path: Path, modified_ns: int, size: int) -> YoloNetwork:
    import matio

    try:
        variables = matio.load_from_mat(str(path), variable_names=_VARIABLES)
    except Exception as error:  # The reader's errors share no narrower base.
        raise ModelError(f"{path}: not a MATLAB file, or damaged ({error}). Copy it again.") from error
    try:
        return convert_network(variables)
    except ModelError as error:
        raise ModelError(
            f"{path}: {error}. Use another network, or train one with `squeakscope train detector`."
        ) from error
    except (KeyError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise ModelError(
            f"{path}: holds no DeepSqueak 3 network that can be read. Choose a file from DeepSqueak's Networks "
            "folder; for a file of detected calls, use `squeakscope convert`."
        ) from error


def convert_network(variables: dict[str, Any]) -> YoloNetwork:
    """From the variables of a network file, as mat-io gives them."""
    from squeakscope.detection.deepsqueak.graph import build_graph

    if (kind := variables["detector"].classname) != "yolov2ObjectDetector":
        raise ModelError(
            f"its detector is a {kind}, but only the YOLO v2 networks of DeepSqueak 3 are supported"
        )
    detector = _fields(variables["detector"])
    network = _fields(detector["Network"])
    graph = _fields(network["LayerGraph"]) if "LayerGraph" in network else network
    layers = [_fields(layer) for layer in graph["Layers"].flat]
    connections = [
        (source.item(), destination.item()) for source, destination in graph["Connections"].to_numpy()
    ]
    height, width = detector["TrainingImageSize"].ravel()[:2].astype(int).tolist()
    image_s, window_s, overlap_s, fft_s = (
        float(variables[name].item()) for name in ("imLength", "wind", "noverlap", "nfft")
    )
    if not (0 <= overlap_s < window_s < image_s / 4 and fft_s > 0):
        raise ModelError("its spectrogram settings contradict one another")
    return YoloNetwork(
        build_graph(layers, connections),
        detector["AnchorBoxes"],
        (height, width),
        tuple(map(str, np.ravel(detector["ClassNames"]))),
        image_s,
        window_s,
        overlap_s,
        fft_s,
        equalised="imScale" not in variables,
    )


def _fields(matlab_object: Any) -> dict[str, Any]:
    saved = matlab_object.properties["any"][0, 0]
    return {name: saved[name] for name in saved.dtype.names}
