"""Denoisers: each cleans the spectrogram that a detector searches. Measurements never see the result."""

from collections.abc import Callable
from typing import Any

from squeakscope.core.methods import Method, MethodTable
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block, Transform

# run(block, transform, settings) returns `block.shared(transform)` cleaned, with the same axes and scale.
Denoiser = Method[Callable[[Block, Transform, Any], Spectrogram]]

DENOISERS: MethodTable[Denoiser] = MethodTable(
    "denoiser", {name: f"{__name__}.{name}" for name in ("bilateral", "sdts", "gate")}
)
