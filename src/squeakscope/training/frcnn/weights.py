"""The Faster R-CNN to and from its model file, which holds each weight once, in eight bits."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from squeakscope.detection.frcnn import WINDOW_COLUMNS
from squeakscope.detection.frcnn.geometry import PLACE_FEATURES, ROI_SIZE, STRIDE
from squeakscope.dsp.levels import ROWS
from squeakscope.io.models import Model
from squeakscope.training.frcnn.network import CHANNELS, FasterRcnn
from squeakscope.training.torch_tools import export_onnx, load_arrays, state_to_arrays

# Smaller tensors, such as the first and last layers, cost little and stay exact.
_PACKED_FROM = 10_000


def export_networks(network: FasterRcnn) -> dict[str, bytes]:
    """The `networks` of a model."""
    rows, columns = ROWS // STRIDE, WINDOW_COLUMNS // STRIDE
    window = torch.zeros(1, 1, ROWS, WINDOW_COLUMNS)
    proposer = export_onnx(
        network.proposer, window, ["images"], ["features", "anchors"], fold_constants=False
    )
    shapes = {"rows": (ROI_SIZE, rows), "columns": (ROI_SIZE, columns), "places": (PLACE_FEATURES,)}
    head = export_onnx(
        network.head,
        (torch.zeros(1, rows, columns, CHANNELS), *(torch.zeros(1, 2, *shape) for shape in shapes.values())),
        ["features", *shapes],
        ["outputs"],
        {name: {1: "regions"} for name in (*shapes, "outputs")},
        fold_constants=False,
    )
    return {"proposer": _pack(proposer), "head": _pack(head)}


def import_networks(network: FasterRcnn, model: Model) -> None:
    """Set the network's weights to a model's."""
    arrays = {name: array for name, array in state_to_arrays(network).items() if array.ndim == 0}
    for part, content in model.networks.items():
        graph = onnx.load_from_string(content).graph
        stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        # The exporter stores equal tensors once, and names the copies in Identity nodes.
        copies = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "Identity"}
        for name in getattr(network, part).state_dict():
            source = copies.get(name, name)
            if f"{source}:steps" in stored:
                arrays[f"{part}.{name}"] = stored[f"{source}:steps"] * stored[f"{source}:step"]
            elif source in stored:
                arrays[f"{part}.{name}"] = stored[source]
    load_arrays(network, arrays)


def _pack(content: bytes) -> bytes:
    """Store large tensors as whole steps of a size for each output channel. Loading turns them back."""
    model = onnx.load_from_string(content)
    graph = model.graph
    for tensor in list(graph.initializer):
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.size < _PACKED_FROM:
            continue
        largest = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
        step = np.maximum(largest, 1e-20) / 127
        tensor.CopyFrom(numpy_helper.from_array(np.round(weights / step).astype(np.int8), f"{name}:steps"))
        graph.initializer.append(numpy_helper.from_array(step, f"{name}:step"))
        graph.node.insert(0, helper.make_node("Mul", [f"{name}:float", f"{name}:step"], [name]))
        graph.node.insert(
            0, helper.make_node("Cast", [f"{name}:steps"], [f"{name}:float"], to=onnx.TensorProto.FLOAT)
        )
    return model.SerializeToString()
