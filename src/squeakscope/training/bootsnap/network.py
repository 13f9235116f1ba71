"""BootSnap's network, with time as its first axis and its first two blocks run on a strip."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from squeakscope.classification.bootsnap.strips import pack_strip
from squeakscope.dsp.sigmoid_bank import FILTERS
from squeakscope.training.torch_tools import Arrays, export_onnx, load_arrays

_WIDTHS = (32, 32, 32, 48, 48)
_STRIP_BLOCKS = 2
_KERAS_EPSILON = 1e-3


class Network(nn.Module):
    """Five convolutions and three dense layers: 110,860 parameters for 12 types."""

    def __init__(self, type_count: int) -> None:
        super().__init__()
        later = (nn.Conv2d(before, after, 3, padding=1) for before, after in pairwise(_WIDTHS))
        self.convolutions = nn.ModuleList([nn.Conv2d(1, _WIDTHS[0], (18, 3), stride=2), *later])
        self.norms = nn.ModuleList(nn.BatchNorm2d(width, _KERAS_EPSILON) for width in _WIDTHS)
        self.dense = nn.Sequential(
            *(nn.Linear(6 * _WIDTHS[-1], 128), nn.BatchNorm1d(128, _KERAS_EPSILON), nn.ELU()),
            *(nn.Linear(128, 128), nn.BatchNorm1d(128, _KERAS_EPSILON), nn.ELU(), nn.Dropout(0.5)),
        )
        self.output = nn.Linear(128, type_count)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)
        nn.init.kaiming_normal_(self.convolutions[0].weight)
        nn.init.xavier_uniform_(self.output.weight)

    def forward(self, strip: Tensor, cells: Tensor) -> Tensor:
        """Logits for the images of `pack_strip`."""
        values = functional.pad(strip, (0, 1, 8, 8))
        # PyTorch's own layers are slow to train on a processor, so there they give way to equal ones.
        tuned = self.training and strip.device.type == "cpu"
        for block, (convolution, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            if block == _STRIP_BLOCKS:
                values = functional.embedding(cells, values.permute(0, 2, 3, 1).reshape(-1, 8 * _WIDTHS[1]))
                values = values.reshape(-1, cells.shape[1], 8, _WIDTHS[1]).permute(0, 3, 1, 2)
            if block == 0:
                values = _convolve_patches(values, convolution) if tuned else convolution(values[None, None])
            else:
                values = convolution(values)
            # ELU only rises, so pooling first gives the same result for a quarter of the work.
            values = (
                _Elu.apply(_pool(norm(values)))
                if tuned
                else functional.elu(functional.max_pool2d(norm(values), 2))
            )
        return self.output(self.dense(values.flatten(1)))


def _convolve_patches(padded: Tensor, layer: nn.Conv2d) -> Tensor:
    """The first convolution, with each patch of 2 frames × 3 filters as six channels."""
    patches = padded.unflatten(0, (-1, 2)).unfold(2, 3, 2).transpose(1, 2).flatten(2)
    kernels = layer.weight.reshape(-1, 9, 1, 6).permute(0, 3, 1, 2)
    return functional.conv2d(patches[None].permute(0, 3, 1, 2), kernels, layer.bias)


def _pool(values: Tensor) -> Tensor:
    if values.shape[2] % 2:
        return functional.max_pool2d(values, 2)
    return _Halve.apply(_Halve.apply(values.permute(0, 2, 3, 1), 1), 2).permute(0, 3, 1, 2)


class _Halve(torch.autograd.Function):
    """The greater of each pair along an axis."""

    @staticmethod
    def forward(context: Any, values: Tensor, axis: int) -> Tensor:
        one, other = values.unflatten(axis, (-1, 2)).unbind(axis + 1)
        greater = torch.maximum(one, other)
        context.axis = axis
        context.save_for_backward(torch.ge(one, other, out=torch.empty_like(greater)))
        return greater

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        axis, (is_first,) = context.axis, context.saved_tensors
        pairs = gradient.new_empty((*gradient.shape[: axis + 1], 2, *gradient.shape[axis + 1 :]))
        one, other = pairs.unbind(axis + 1)
        torch.mul(gradient, is_first, out=one)
        torch.sub(gradient, one, out=other)
        return pairs.flatten(axis, axis + 1), None


class _Elu(torch.autograd.Function):
    """ELU from exp, which is also its slope."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        slope = values.clamp(max=0).exp_()
        context.save_for_backward(slope)
        return torch.maximum(values, slope - 1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return gradient * context.saved_tensors[0]


class _WithSoftmax(Network):
    def forward(self, strip: Tensor, cells: Tensor) -> Tensor:
        return super().forward(strip, cells).softmax(1)


def export_snapshot(weights: Arrays) -> bytes:
    """An ONNX network from `strip` and `cells` to the probability of each type."""
    with torch.random.fork_rng(devices=[]):
        network = _WithSoftmax(len(weights["output.bias"]))
    load_arrays(network, weights)
    strip, cells = pack_strip([np.zeros((1, FILTERS), np.uint8)] * 2)
    axes = {"strip": {0: "frames"}, "cells": {0: "images"}, "chances": {0: "images"}}
    example = torch.from_numpy(strip), torch.from_numpy(cells)
    return export_onnx(network, example, ["strip", "cells"], ["chances"], axes)
