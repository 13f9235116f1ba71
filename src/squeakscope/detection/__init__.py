"""Detectors: each finds the calls in one block of one channel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from squeakscope.core.boxes import Boxes
from squeakscope.core.methods import Method, MethodTable
from squeakscope.dsp.block import Block


@dataclass(frozen=True, kw_only=True)
class Detector(Method[Callable[[Block, Any], Boxes]]):
    """`run(block, settings)` returns every box in the block, margins included, for a block of any length.

    It searches `block.denoised(transform)`. The runner does the rest: it lengthens a block that a call
    runs out of, and removes the doubles that neighbouring blocks and channels give.
    """

    band_hz: Callable[[Any], tuple[float, float]]
    """The band that these settings search, if the sample rate allows."""
    block_s: float = 10.0
    margin_s: float = 0.2
    """Audio added on each side of a block."""
    rough_band: bool = False
    """Its boxes' frequencies only guide the contour, and the box is then drawn around that."""
    scheme: str = ""
    """The scheme of the labels, for a detector that gives any."""


DETECTORS: MethodTable[Detector] = MethodTable(
    "detector",
    {
        name: f"{__name__}.{name}"
        for name in ("squeaknet", "gac", "frcnn", "usvseg", "mupet", "threshold", "deepsqueak")
    },
)
