"""What a detector needs to turn frames into calls: their runs, and the margin of audio around its block."""

from squeakscope.core.arrays import Bools
from squeakscope.core.boxes import Boxes
from squeakscope.core.runs import Runs
from squeakscope.dsp.block import Block

__all__ = ["MARGIN_S", "MAX_GAP_S", "Runs", "begun_earlier"]

# The runner lengthens a block when a call ends within half a margin of its end, so with this margin a
# detector sees across any gap up to the largest that may be joined.
MARGIN_S = 0.2
MAX_GAP_S = MARGIN_S / 2

# Smoothing may hide a sound for this long at a block's edge.
_EDGE_S = 0.01


def begun_earlier(boxes: Boxes, block: Block, min_gap_s: float) -> Bools:
    """Boxes that may be only the end of a sound, and so slip under a duration limit that all of it exceeds.

    The previous block sees that sound whole and answers for it.
    """
    return (boxes.start_s < block.start_s + min_gap_s + _EDGE_S) & (block.start_sample > 0)
