"""From MATLAB's layers to an ONNX graph."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from squeakscope.core.errors import ModelError

Layer = Mapping[str, Any]
"""A layer's stored fields. Files give every layer the same class name, so the fields must tell them apart."""

_OPSET, _IR_VERSION = 17, 8


def build_graph(layers: Sequence[Layer], connections: Sequence[tuple[str, str]]) -> bytes:
    """A network from `image` (1 × 1 × height × width) to the raw input of the YOLO transform layer."""
    by_name = {layer["Name"].item(): layer for layer in layers}
    sources: dict[str, list[str]] = {name: [] for name in by_name}
    for source, destination in connections:
        # An addition's inputs are named like block_2_add/in1.
        sources[destination if destination in by_name else destination.rpartition("/")[0]].append(source)
    graph = _Graph()
    for name in TopologicalSorter(sources).static_order():
        if "NumAnchorBoxes" in by_name[name]:
            return graph.finish(*sources[name])
        graph.add_layer(name, by_name[name], sources[name])
    raise ModelError("the network has no YOLO v2 transform layer")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.image_size: list[int] = []

    def add_layer(self, name: str, layer: Layer, inputs: list[str]) -> None:
        fields = set(layer) - {"Version", "Name"}
        if {"InputSize", "Normalization"} <= fields:
            self._add_input(name, layer)
        elif {"Weights", "FilterSize", "PaddingSize"} <= fields:
            self._add_convolution(name, layer, inputs)
        elif "TrainedMean" in fields:
            learnt = (_learnt(layer["Scale"]), _learnt(layer["Offset"]))
            statistics = [
                array.ravel() for array in (*learnt, layer["TrainedMean"], layer["TrainedVariance"])
            ]
            self._add("BatchNormalization", name, inputs, statistics, epsilon=float(layer["Epsilon"].item()))
        elif fields == {"Ceiling"}:
            self._add("Clip", name, inputs, [0, layer["Ceiling"].item()])
        # Other layers store the same fields as these two do, so their names must agree as well.
        elif not fields and "relu" in name.lower():
            self._add("Relu", name, inputs)
        elif fields == {"NumInputs"} and "add" in name.lower():
            self._add("Add" if len(inputs) == 2 else "Sum", name, inputs)
        else:
            raise ModelError(
                f"its layer '{name}' is not supported; only convolution, batch normalisation, ReLU, "
                "clipped ReLU and addition are"
            )

    def finish(self, output: str) -> bytes:
        image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 1, *self.image_size])
        grid = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "deepsqueak", [image], [grid], self.constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()

    def _add_input(self, name: str, layer: Layer) -> None:
        *self.image_size, channels = _whole(layer["InputSize"])
        normalisation = layer["Normalization"][0, 0]
        kind = normalisation["Type"].item()
        if kind not in ("zerocenter", "none"):
            raise ModelError(f"the '{kind}' normalisation of its layer '{name}' is not supported")
        mean = np.atleast_3d(normalisation["AverageImage"] if kind == "zerocenter" else 0)
        # Subtracting a mean for each channel also repeats the grey image for a network that takes colour.
        self._add("Sub", name, ["image"], [(mean + np.zeros(channels)).transpose(2, 0, 1)])

    def _add_convolution(self, name: str, layer: Layer, inputs: list[str]) -> None:
        if not np.array_equal(np.ravel(layer.get("PaddingValue", 0)), [0]):
            raise ModelError(
                f"its layer '{name}' pads with something other than zeros, which is not supported"
            )
        groups = _whole(layer.get("NumGroups", 1))[0]
        bias, size = _learnt(layer["Bias"]).ravel(), _whole(layer["FilterSize"])
        # Height × width × in × out × groups, less the trailing axes of length 1 that MATLAB drops.
        weights = _learnt(layer["Weights"]).reshape((*size, -1, len(bias)), order="F")
        top, bottom, left, right = _whole(layer["PaddingSize"])
        self._add(
            "Conv",
            name,
            inputs,
            [weights.transpose(3, 2, 0, 1), _learnt(layer["Bias"]).ravel(order="F")],
            group=groups,
            strides=_whole(layer["Stride"]),
            dilations=_whole(layer.get("DilationFactor", [1, 1])),
            pads=[top, left, bottom, right],
        )

    def _add(
        self, operation: str, name: str, inputs: list[str], constants: Sequence[Any] = (), **attributes: Any
    ) -> None:
        names = [f"{name}:{index}" for index in range(len(constants))]
        for constant_name, values in zip(names, constants, strict=True):
            self.constants.append(numpy_helper.from_array(np.asarray(values, np.float32), constant_name))
        self.nodes.append(helper.make_node(operation, [*inputs, *names], [name], **attributes))


def _learnt(parameter: Any) -> Any:
    return parameter[0, 0]["Value"]


def _whole(numbers: Any) -> list[int]:
    return [int(number) for number in np.ravel(numbers)]
