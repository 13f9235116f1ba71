"""Images set end to end, so that the network's costly first layers skip their padding.

After two blocks the network has one cell for every 8 frames, and a cell sees 12 frames to either side of
its own. Cells that see only padding are all alike, so one blank cell stands in for them.
"""

from collections.abc import Sequence

import numpy as np

from squeakscope.classification.bootsnap.images import FRAMES, STEPS_A_NEPER, Image
from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.sigmoid_bank import FILTERS

CELL_FRAMES = 8
CELLS = FRAMES // CELL_FRAMES

_REACH_CELLS = 2
_BLANK_CELL = 1


def pack_strip(images: Sequence[Image], shifts: Ints | None = None, multiple: int = 1) -> tuple[Floats, Ints]:
    """The strip, frames × filters, and for each image the strip's 50 cells that make it up.

    Images are centred in their 401 frames, then moved by `shifts` (images × 2: frames, filters) with the
    edge filters repeated. The strip's length in cells is a multiple of `multiple`.
    """
    cells = np.full((len(images), CELLS), _BLANK_CELL, np.int64)
    used, placed = _BLANK_CELL + 1, []
    for row, image in enumerate(images):
        first = (FRAMES - len(image)) // 2
        if shifts is not None:
            first += int(shifts[row, 0])
            image = image[:, np.clip(np.arange(FILTERS) - shifts[row, 1], 0, FILTERS - 1)]
        image, first = image[max(-first, 0) : FRAMES - first], max(first, 0)
        low = first // CELL_FRAMES - _REACH_CELLS
        high = -(-(first + len(image)) // CELL_FRAMES) + _REACH_CELLS
        inside = np.arange(max(low, 0), min(high, CELLS))
        cells[row, inside] = inside + used - low
        placed.append((first + (used - low) * CELL_FRAMES, image))
        used += high - low
    strip = np.zeros((-(-(used + 1) // multiple) * multiple * CELL_FRAMES, FILTERS), np.float32)
    for first, image in placed:
        strip[first : first + len(image)] = image
    strip *= 1 / STEPS_A_NEPER
    return strip, cells
