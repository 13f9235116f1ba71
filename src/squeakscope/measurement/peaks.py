"""The narrow peaks of each frame of a spectrogram: the points that a contour can pass through."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled

# What is held about a peak:
PITCH = 0
"""Its frequency in bins counted from 0 Hz, so that harmonics are multiples."""
POWER, WIDTH = 1, 2
"""Its power above the floor, and the standard deviation of that power in bins."""
HEIGHT, CONTRAST = 3, 4
"""The natural logs of its height over the floor and over the bins around it."""
FADED = 5
"""The log of how much louder its bins were lately: above zero for an echo, below for a fresh sound."""
STARTS = 6
"""1 where a track begins a new piece."""
FIELDS = 7
MAX_PEAKS = 8

_LEAST_RATIO = 2.2
_DYNAMIC_RANGE = 1e-5
# The smoothing weights of the bins one, two and three away.
_NEAR = 0.85
_MIDDLE = 0.6
_FAR = 0.3
# A peak is compared with these bins on each side, which lie beyond the smear of a fast trill.
_FLANK_FROM, _FLANK_TO = 8, 24
_QUIETER_FLANK = 2.0
# Columns below this lie on the slope of audible noise, where the louder flank is no echo.
_SLOPE_COLUMNS = 36
# A peak ends at a valley, at this share of its height, or near the floor. Its base is left out of its centroid.
_REACH_BINS = 8
_SKIRT = 0.2
_EDGE_RATIO = 2.5
_BASE = 0.1
# What a bin held lately is forgotten at this rate a frame: more slowly than a cage's echo dies away.
_MEMORY = 0.95
_MEMORABLE_CONTRAST = 1.3
_CHUNK_FRAMES, _CHUNKS_A_SIDE = 10, 8


@compiled
def nearby_floor(power: Floats, floor: Floats, first: int, stop: int) -> Floats:
    """The floor, raised by whatever sounds without a break on both sides of some frames.

    That takes in a machine which is switched on for only part of the block.
    """
    reach = _CHUNK_FRAMES * _CHUNKS_A_SIDE
    raised = floor.copy()
    if first < reach or stop + reach > len(power):
        return raised
    least, total = np.full(len(floor), np.inf, np.float32), np.empty(len(floor), np.float32)
    for side in (first - reach, stop):
        for start in range(side, side + reach, _CHUNK_FRAMES):
            total[:] = 0
            for frame in range(start, start + _CHUNK_FRAMES, 2):
                row = power[frame]
                for i in range(len(row)):
                    total[i] += row[i]
            for i in range(len(total)):
                least[i] = total[i] if total[i] < least[i] else least[i]
    for i in range(len(floor)):
        steady = least[i] * 2 / _CHUNK_FRAMES
        if steady > floor[i]:
            raised[i] = 1.5 * steady
    return raised


@compiled
def local_background(ratio: Floats, centre: int) -> float:
    """How far a click or a scratch raises the bins around a peak above the floor; at least 1."""
    below = ratio[max(centre - _FLANK_TO, 0) : max(centre - _FLANK_FROM, 0)]
    above = ratio[centre + _FLANK_FROM + 1 : centre + _FLANK_TO + 1]
    lower = upper = np.float32(0)
    for i in range(len(below)):
        lower += below[i]
    for i in range(len(above)):
        upper += above[i]
    one, other = float(lower), float(upper)
    if len(below) < 4 or len(above) < 4:
        return max((one + other) / max(len(below) + len(above), 1), 1.0)
    one, other = one / len(below), other / len(above)
    if centre < _SLOPE_COLUMNS:
        return max(0.5 * (one + other), 1.0)
    # The louder side may hold the call's own echo, so it counts for little.
    return max(min(0.5 * (one + other), _QUIETER_FLANK * min(one, other)), 1.0)


@compiled
def find_peaks(ratio: Floats, floor: Floats, first_bin: int, lowest: float) -> tuple[Floats, Ints]:
    """The clearest peaks from pitch `lowest` up, as frames × peaks × fields, and their number a frame.

    `ratio` is the power divided by `floor`.
    """
    frames, bins = ratio.shape
    peaks, counts = np.zeros((frames, MAX_PEAKS, FIELDS), np.float32), np.zeros(frames, np.int64)
    smooth, lately = np.zeros(bins, np.float32), np.zeros(bins, np.float32)
    is_top = np.zeros(bins, np.int64)
    for frame in range(frames):
        row, here = ratio[frame], peaks[frame]
        least = np.float32(max(_LEAST_RATIO, _smooth(row, smooth) * _DYNAMIC_RANGE))
        for i in range(bins - 4):
            height = smooth[i + 2]
            rises = (height > least) & (height > smooth[i]) & (height > smooth[i + 1])
            is_top[i + 2] = rises & (height >= smooth[i + 3]) & (height >= smooth[i + 4])
        for i in range(max(int(lowest) - first_bin, 0), bins):
            if not is_top[i]:
                continue
            contrast = smooth[i] / local_background(row, i)
            if not contrast > _LEAST_RATIO:
                continue
            contrast, faded = np.log(contrast), np.log(max(lately[i], 1) / smooth[i])
            slot, use = counts[frame], contrast - max(faded, 0)
            if slot == MAX_PEAKS:
                for k in range(MAX_PEAKS):
                    if here[k, CONTRAST] - max(here[k, FADED], 0) < use:
                        slot, use = k, here[k, CONTRAST] - max(here[k, FADED], 0)
                if slot == MAX_PEAKS:
                    continue
            counts[frame] = max(counts[frame], slot + 1)
            centroid, here[slot, POWER], here[slot, WIDTH] = _describe_peak(row, smooth, floor, i)
            here[slot, PITCH], here[slot, HEIGHT] = first_bin + centroid, np.log(smooth[i])
            here[slot, CONTRAST], here[slot, FADED] = contrast, faded
        for i in range(bins):
            lately[i] *= np.float32(_MEMORY)
        # Only clear peaks are remembered, or a call would seem to be the echo of any click before it.
        for k in range(counts[frame]):
            if here[k, CONTRAST] > _MEMORABLE_CONTRAST:
                centre = int(here[k, PITCH]) - first_bin
                for i in range(max(centre - _REACH_BINS, 0), min(centre + _REACH_BINS + 2, bins)):
                    lately[i] = max(lately[i], smooth[i])
    return peaks, counts


@compiled
def _smooth(row: Floats, smooth: Floats) -> float:
    """Average over seven bins, which gathers a fast sweep and evens out an echo's speckle. Returns the sum."""
    near, middle, far = np.float32(_NEAR), np.float32(_MIDDLE), np.float32(_FAR)
    scale, total = np.float32(1 / (1 + 2 * (near + middle + far))), np.float32(0)
    for i in range(len(row) - 6):
        sides = (
            near * (row[i + 2] + row[i + 4])
            + middle * (row[i + 1] + row[i + 5])
            + far * (row[i] + row[i + 6])
        )
        smooth[i + 3] = scale * (row[i + 3] + sides)
        total += row[i + 3]
    return float(total)


@compiled
def _describe_peak(ratio: Floats, smooth: Floats, floor: Floats, centre: int) -> tuple[float, float, float]:
    """The centroid in bins, the power above the floor, and the width in bins of the peak at `centre`.

    The centroid of a frame's power is its mean instantaneous frequency, however fast the call sweeps.
    """
    first, last = centre - 2, centre + 2
    edge = max(_SKIRT * smooth[centre], _EDGE_RATIO)
    while first > max(centre - _REACH_BINS, 0) and edge < smooth[first - 1] < smooth[first]:
        first -= 1
    while last < min(centre + _REACH_BINS, len(ratio) - 1) and edge < smooth[last + 1] < smooth[last]:
        last += 1
    base = max(_BASE * smooth[centre], 1.0)
    power = total = moment = spread = 0.0
    for at in range(first, last + 1):
        # Beside a machine tone, a little over the floor is a lot of power but none of it is the call's.
        scale = min(floor[at], 2 * floor[centre])
        power += (ratio[at] - 1) * scale
        weight = max(ratio[at] - base, 1e-6) * scale
        total += weight
        moment += weight * (at - centre)
        spread += weight * (at - centre) ** 2
    shift = moment / total
    return centre + shift, max(power, total), np.sqrt(max(spread / total - shift * shift, 0.0))
