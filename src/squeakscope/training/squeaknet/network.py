"""The layers of squeaknet."""

import torch
from torch import Tensor, nn

_CHANNELS, _CONTEXT_CHANNELS = 32, 48
_AUDIBLE_CELLS = 2

# Time, then frequency.
Pair = tuple[int, int]


def _layer(
    inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1), spacing: Pair = (1, 1)
) -> nn.Sequential:
    padding = tuple(
        (gap * (size - 1) + 2 - step) // 2 for size, step, gap in zip(kernel, stride, spacing, strict=True)
    )
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, spacing, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Squeaknet(nn.Module):
    """Two-dimensional layers find ridges; their maxima over frequency feed layers that look along time.

    Takes batch × 1 × frames × 240 features, with frames a multiple of 4. Returns logits: a call in each
    frame (batch × frames), and its fundamental in each cell (batch × frames/4 × 30). Widths are multiples
    of 16, the block in which ONNX Runtime vectorises.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            _layer(1, _CHANNELS, (4, 8), (2, 4)),
            _layer(_CHANNELS, 16, (1, 1)),
            _layer(16, _CHANNELS, (3, 4), (1, 2)),
        )
        self.coarse = _layer(_CHANNELS, _CHANNELS, (3, 4), (2, 2))
        self.wide = _layer(_CHANNELS, _CHANNELS, (3, 3), spacing=(2, 1))
        self.cells = nn.Conv2d(_CHANNELS, 2, 1)
        self.merge = _layer(4 * _CHANNELS, _CONTEXT_CHANNELS, (1, 1))
        self.context = nn.ModuleList(
            _layer(_CONTEXT_CHANNELS, _CONTEXT_CHANNELS, (1, 3), spacing=(1, gap))
            for gap in (1, 2, 4, 8, 16, 1)
        )
        self.frames = nn.Conv2d(_CONTEXT_CHANNELS, 2, (1, 3), padding=(0, 1))
        nn.init.constant_(self.cells.bias, -4)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(features)
        coarse = self.coarse(fine)
        coarse = coarse + self.wide(coarse)
        across = (1, 15)
        summary = [
            nn.functional.max_pool2d(coarse, across),
            nn.functional.avg_pool2d(coarse, across),
            nn.functional.avg_pool2d(coarse, (1, _AUDIBLE_CELLS), across),
        ]
        doubled = nn.functional.interpolate(torch.cat(summary, 1), scale_factor=(2.0, 1.0))
        along = self.merge(torch.cat([nn.functional.max_pool2d(fine, (1, 30)), doubled], 1).transpose(2, 3))
        for layer in self.context:
            along = along + layer(along)
        # Each step of the last layers speaks for two frames, and each position for two cells.
        frames, cells = self.frames(along).permute(0, 2, 3, 1), self.cells(coarse).permute(0, 2, 3, 1)
        return frames.flatten(1), cells.flatten(2)


class Probabilities(nn.Module):
    """The network as it is exported."""

    def __init__(self, network: Squeaknet) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        frames, cells = self.network(features)
        return frames.sigmoid(), cells.sigmoid()
