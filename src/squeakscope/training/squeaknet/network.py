"""The layers of squeaknet."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d, relu, relu_

from squeakscope.dsp.drawing import CELL_BINS, CELLS, CHANNELS, FRAME_OUTPUTS

_WIDE, _NARROW, _CONTEXT = 32, 16, 64
_COARSE_CELLS, _FINE_CELLS = 15, 30
_ABREAST = 4

# Time, then frequency.
Pair = tuple[int, int]


def _conv(inputs: int, outputs: int, kernel: Pair, stride: Pair = (1, 1), gap: int = 1) -> nn.Conv2d:
    """A convolution that looks equally far each way. `gap` spreads its taps in time."""
    padding = ((gap * (kernel[0] - 1) + 2 - stride[0]) // 2, (kernel[1] + 1 - stride[1]) // 2)
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, (gap, 1))
    nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    nn.init.zeros_(layer.bias)
    return layer


def _along(gap: int, ahead: bool = True) -> nn.Conv2d:
    """A layer along time. One that looks back only lengthens the context and not the delay."""
    return nn.Conv2d(_CONTEXT, _CONTEXT, (3, 1), padding=(gap if ahead else 2 * gap, 0), dilation=(gap, 1))


class Squeaknet(nn.Module):
    """A small U-net. At its foot, layers along time see the whole spectrum, which tells a harmonic from a voice.

    Takes batch × frames × CELLS × CHANNELS, with frames a multiple of 4. Returns logits: batch × frames ×
    FRAME_OUTPUTS, and the map of fundamentals, batch × frames × CELLS. Widths are multiples of 16 and channels
    lie last in memory, as ONNX Runtime's fast 8-bit convolutions need.
    """

    def __init__(self) -> None:
        super().__init__()
        self.ridges = _conv(CHANNELS, _WIDE, (4, 3), (2, 1))
        self.squeeze = _conv(_WIDE, _NARROW, (1, 1))
        self.fine = _conv(_NARROW, _WIDE, (3, 4), (1, 2))
        self.coarse = _conv(_WIDE, _WIDE, (3, 4), (2, 2))
        self.wide = _conv(_WIDE, _WIDE, (3, 3), gap=2)
        self.spectrum = nn.Conv2d(_WIDE * _COARSE_CELLS, _CONTEXT, 1)
        self.strongest = nn.Conv2d(_WIDE, _CONTEXT, 1)
        self.ahead = nn.ModuleList(_along(gap) for gap in (1, 3))
        self.past = nn.ModuleList(_along(gap, ahead=False) for gap in (3, 8))
        self.spread = nn.Conv2d(_CONTEXT, _WIDE * _COARSE_CELLS, 1)
        self.informed = _conv(_WIDE, _WIDE, (3, 3))
        self.rising = _conv(_WIDE, _NARROW, (1, 1))
        self.across = _conv(_WIDE, _NARROW, (1, 1))
        self.drawing = _conv(_NARROW, _NARROW, (3, 3))
        self.cells = nn.Conv2d(_NARROW, 4, 1)
        self.summary = nn.Conv2d(_CONTEXT + _WIDE + 2 * _NARROW, _CONTEXT, 1)
        self.edges = nn.ModuleList(_along(gap) for gap in (1, 3))
        self.frames = nn.Conv2d(_CONTEXT, 2 * FRAME_OUTPUTS, 1)
        # In eight bits a convolution takes a mean several times faster than pooling does.
        mean = torch.eye(_NARROW)[:, :, None, None].repeat(1, 1, 1, _FINE_CELLS) / _FINE_CELLS
        self.register_buffer("mean", mean, persistent=False)
        with torch.no_grad():
            self.ridges.weight[:, CELL_BINS:] *= 0.3
            self.ridges.weight -= self.ridges.weight.mean((1, 2, 3), keepdim=True)
            for layer in (self.wide, self.informed, self.rising, self.across):
                layer.weight *= 0.5
            self.cells.bias.fill_(-4)
            self.frames.bias.fill_(-1.5)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        batch = features.shape[0]
        cells = features.permute(0, 3, 1, 2)
        fine = relu_(self.fine(relu_(self.squeeze(relu_(self.ridges(cells))))))
        coarse = relu_(self.coarse(fine))
        coarse = relu_(coarse + self.wide(coarse))

        spectra = coarse.permute(0, 2, 3, 1).reshape(batch, -1, 1, _WIDE * _COARSE_CELLS).permute(0, 3, 1, 2)
        along = relu(self.spectrum(spectra) + self.strongest(max_pool2d(coarse, (1, _COARSE_CELLS))))
        for layer in self.ahead:
            along = along + relu(layer(along))
        for layer in self.past:
            along = along + relu(layer(along))[:, :, : -layer.padding[0]]
        spread = self.spread(along).permute(0, 2, 3, 1).reshape(batch, -1, _COARSE_CELLS, _WIDE)
        coarse = relu_(coarse + spread.permute(0, 3, 1, 2))
        coarse = relu_(coarse + self.informed(coarse))

        drawn = self._joined(coarse, fine)
        drawn = relu_(drawn + self.drawing(drawn))

        slow = torch.cat([along, max_pool2d(coarse, (1, _COARSE_CELLS))], 1).permute(0, 2, 3, 1)
        slow = torch.cat([slow, slow], 3).reshape(batch, -1, 1, _CONTEXT + _WIDE).permute(0, 3, 1, 2)
        mean = drawn.mean(3, keepdim=True) if self.training else conv2d(drawn, self.mean)
        quick = [max_pool2d(drawn, (1, _FINE_CELLS)), mean]
        along = relu(self.summary(torch.cat([slow, *quick], 1)))
        for layer in self.edges:
            along = along + relu(layer(along))

        # Each step of the last layers speaks for two frames, and each position for two cells.
        frames = self.frames(along).permute(0, 2, 3, 1).reshape(batch, -1, FRAME_OUTPUTS)
        pairs = self._cells(drawn).permute(0, 2, 3, 1).reshape(batch, -1, _FINE_CELLS, 2, 2)
        return frames, pairs.transpose(2, 3).reshape(batch, -1, CELLS)

    def _cells(self, drawn: Tensor) -> Tensor:
        """In eight bits a layer with four outputs is slow, so it is run on several positions side by side."""
        if self.training:
            return self.cells.forward(drawn)
        rows = (
            drawn.permute(0, 2, 3, 1).reshape(drawn.shape[0], -1, 1, _ABREAST * _NARROW).permute(0, 3, 1, 2)
        )
        weight = torch.eye(_ABREAST)[:, None, :, None] * self.cells.weight[None, :, None, :, 0, 0]
        return conv2d(rows, weight.reshape(-1, _ABREAST * _NARROW, 1, 1), self.cells.bias.repeat(_ABREAST))

    def _joined(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """The coarse layer, doubled both ways, added to the fine one. Resizing would cost a tenth of all."""
        batch, width = coarse.shape[0], _FINE_CELLS * _NARROW
        doubled = conv2d(coarse, self.rising.weight.repeat(2, 1, 1, 1), self.rising.bias.repeat(2))
        above = doubled.permute(0, 2, 3, 1).reshape(batch, -1, 1, width)
        beside = self.across(fine).permute(0, 2, 3, 1).reshape(batch, -1, 2, width)
        return relu_(above + beside).reshape(batch, -1, _FINE_CELLS, _NARROW).permute(0, 3, 1, 2)
