"""Detectors: each finds the calls in one block of one channel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from squeakscope.core.boxes import Boxes
from squeakscope.core.methods import Method, MethodTable
from squeakscope.dsp.block import Block


class Stream(Protocol):
    """A detector at work on one channel, which it is given block by block. Blocks may be of any length."""

    def feed(self, block: Block, until_s: float) -> Boxes:
        """Go on to `until_s`, and return the calls that are now complete. Infinity ends the stream.

        The block reaches to `until_s`, from at least 8 ms before the last one, or from the audio's start.
        """

    def unfinished(self, after_s: float) -> Boxes:
        """The calls that have begun after a time, as they seem so far."""

    def is_still_hearing(self, begun_by_s: float) -> bool:
        """Whether a sound that had begun by a time goes on in the latest audio."""

    @property
    def settled_s(self) -> float:
        """Every call that starts before this time has been returned."""


@dataclass(frozen=True, kw_only=True)
class Detector(Method[Callable[[Block, Any], Boxes]]):
    """`run(block, settings)` returns every box in the block, margins included, for a block of any length.

    It searches `block.denoised(transform)`. The runner does the rest: it lengthens a block that a call
    runs out of, and removes the doubles that neighbouring blocks and channels give.
    """

    band_hz: Callable[[Any], tuple[float, float]]
    """The band that these settings search, if the sample rate allows."""
    stream: Callable[[Any], Stream] | None = None
    """Makes a stream from the settings. The runner prefers it to `run`, and never has to read a block again."""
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
