"""Linear filters over frames × bins, in float32."""

from typing import Literal

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.dsp.compiled import compiled

# What lies beyond the array: zeros, its last value, or its mirror image about that value.
Border = Literal["constant", "edge", "reflect"]

# Outputs summed together: few enough to stay in the processor's fastest cache.
_TILE = 1024


def padded(values: Floats | Bools, frames: int, bins: int, border: Border) -> Floats:
    """A contiguous copy with so many more frames and bins on each side."""
    return np.pad(np.ascontiguousarray(values, np.float32), ((frames, frames), (bins, bins)), border)


def correlate(values: Floats, kernel: Floats, border: Border) -> Floats:
    """Each value's neighbourhood weighted by a kernel of odd sides, as `scipy.ndimage.correlate` gives."""
    source = padded(values, kernel.shape[0] // 2, kernel.shape[1] // 2, border)
    return _inside(source, kernel)


def correlate_separable(
    values: Floats | Bools, along_time: Floats, along_frequency: Floats, border: Border
) -> Floats:
    """As `correlate`, for the kernel that is the outer product of two sets of taps."""
    source = padded(values, len(along_time) // 2, len(along_frequency) // 2, border)
    return _inside(_inside(source, along_time[:, None]), along_frequency[None, :])


def _inside(source: Floats, kernel: Floats) -> Floats:
    """The correlation wherever the kernel fits. With the array as one long row, each tap is an offset."""
    width = source.shape[1]
    frames, bins = np.indices(kernel.shape).reshape(2, -1)
    spare = -kernel.size % 4
    offsets = np.pad(frames * width + bins, (0, spare))
    weights = np.pad(kernel.ravel().astype(np.float32), (0, spare))
    result = np.empty((len(source) - kernel.shape[0] + 1, width), np.float32)
    _weighted_sums(source.ravel(), offsets, weights, result.ravel()[: source.size - offsets.max()])
    return result[:, : width - kernel.shape[1] + 1]


@compiled
def _weighted_sums(source: Floats, offsets: Ints, weights: Floats, sums: Floats) -> None:
    for first in range(0, len(sums), _TILE):
        out = sums[first : first + _TILE]
        out[:] = 0
        for tap in range(0, len(offsets), 4):
            a, b = source[first + offsets[tap] :], source[first + offsets[tap + 1] :]
            c, d = source[first + offsets[tap + 2] :], source[first + offsets[tap + 3] :]
            wa, wb, wc, wd = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
            for i in range(len(out)):
                out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
