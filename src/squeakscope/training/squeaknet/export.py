"""A trained network as ONNX, in eight bits."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from squeakscope.dsp.drawing import CELLS, CHANNELS, LEVELS_A_UNIT
from squeakscope.training import torch_tools
from squeakscope.training.squeaknet.frames import Frames
from squeakscope.training.squeaknet.network import Squeaknet

_PIECE_FRAMES = 512


def to_onnx(network: Squeaknet, typical: Frames) -> bytes:
    """The layers run in eight bits, which is twice as fast. `typical` frames set their ranges."""
    example = torch.zeros(1, _PIECE_FRAMES, CELLS, CHANNELS)
    exact = torch_tools.export_onnx(
        network, example, ["features"], ["outputs", "cells"], {"features": {1: "frames"}}
    )

    class Pieces(quantization.CalibrationDataReader):
        def __init__(self, frames: Frames) -> None:
            firsts = range(0, len(frames) - _PIECE_FRAMES, _PIECE_FRAMES)
            self.pieces = (
                {"features": frames[first : first + _PIECE_FRAMES].inputs()[None]} for first in firsts
            )

        def get_next(self) -> dict[str, Any] | None:
            return next(self.pieces, None)

    shown = next(node for node in onnx.load_from_string(exact).graph.node if node.op_type == "Conv").input[0]
    as_stored = {"scale": np.array(1 / LEVELS_A_UNIT, np.float32), "zero_point": np.array(0, np.uint8)}
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "exact.onnx"), Path(folder, "quantised.onnx")
        source.write_bytes(exact)
        logging.disable(logging.WARNING)
        try:
            quantization.quant_pre_process(source, target, skip_symbolic_shape=True)
            quantization.quantize_static(
                target,
                target,
                Pieces(typical),
                quant_format=quantization.QuantFormat.QOperator,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                # Weights of seven bits cannot overflow on processors without VNNI instructions.
                reduce_range=True,
                extra_options={"CalibMovingAverage": True, "TensorQuantOverrides": {shown: [as_stored]}},
            )
        finally:
            logging.disable(logging.NOTSET)
        return _taking_bytes(target.read_bytes(), shown)


def _taking_bytes(network: bytes, shown: str) -> bytes:
    """Without the first step, which would only turn the features back into the bytes that they are kept in."""
    model = onnx.load_from_string(network)
    (first,) = (node for node in model.graph.node if shown in node.input)
    first.CopyFrom(onnx.helper.make_node("Identity", [shown], first.output))
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    del model.graph.value_info[:]
    return bytes(model.SerializeToString())
