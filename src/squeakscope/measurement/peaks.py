"""The narrow peaks of each frame of a spectrogram: the points that a contour can pass through."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled

# What is held about a peak. PITCH is its frequency in bins counted from 0 Hz, so that harmonics are multiples.
PITCH, POWER, CONTRAST, WIDTH, FADED = range(5)
PEAK_FIELDS = 5
MAX_PEAKS = 8

_LEAST_CONTRAST = 3.5
# A peak is compared with these bins on each side, which lie beyond the smear of the fastest trill.
_FLANK_FROM, _FLANK_TO = 8, 24
_REACH_BINS = 8
# What a bin held lately is forgotten at this rate a frame: more slowly than a cage's echo dies away.
_MEMORY = np.float32(0.93)


@compiled
def describe_peak(row: Floats, floor: Floats, centre: int) -> tuple[float, float, float]:
    """The centroid in bins, the power above the floor, and the width in bins of the peak at `centre`.

    The centroid of a frame's power is its mean instantaneous frequency, however fast the call sweeps.
    """
    top = max(row[centre] - floor[centre], 1e-30)
    total, moment, spread = top, 0.0, 0.0
    for side in (-1, 1):
        for step in range(1, _REACH_BINS + 1):
            at = centre + side * step
            if at < 0 or at >= len(row):
                break
            excess = row[at] - floor[at]
            if excess <= 0 or (step > 1 and excess < max(0.05 * top, 1.5 * floor[at])):
                break
            total += excess
            moment += excess * side * step
            spread += excess * step * step
    shift = moment / total
    return centre + shift, total, np.sqrt(max(spread / total - shift * shift, 0.0))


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
    if len(below) < 4 or len(above) < 4:
        return max((lower + upper) / max(len(below) + len(above), 1), 1.0)
    one, other = lower / len(below), upper / len(above)
    # The louder side may hold the call's own echo, so it counts for little.
    return max(min(0.5 * (one + other), 2.0 * min(one, other)), 1.0)


@compiled
def find_peaks(power: Floats, floor: Floats, first_bin: int, lowest: int) -> tuple[Floats, Ints]:
    """The clearest peaks from column `lowest` up, as frames × peaks × fields, and their number a frame.

    CONTRAST is the natural log of a peak's height over its surroundings. FADED is the log of how much louder
    its bins were a moment ago, which marks an echo.
    """
    frames, bins = power.shape
    peaks = np.empty((frames, MAX_PEAKS, PEAK_FIELDS), np.float32)
    counts = np.zeros(frames, np.int64)
    ratio, smooth, lately = np.empty(bins, np.float32), np.zeros(bins, np.float32), np.zeros(bins, np.float32)
    for frame in range(frames):
        row = power[frame]
        for i in range(bins):
            ratio[i] = row[i] / floor[i]
        for i in range(bins - 2):
            smooth[i + 1] = np.float32(0.4) * ratio[i + 1] + np.float32(0.3) * (ratio[i] + ratio[i + 2])
        for i in range(bins):
            lately[i] = max(lately[i] * _MEMORY, smooth[i])
        for i in range(max(lowest, 3), bins - 3):
            height = smooth[i]
            if not height > _LEAST_CONTRAST or height <= smooth[i - 1] or height < smooth[i + 1]:
                continue
            if height < max(smooth[i - 3], smooth[i - 2], smooth[i + 2], smooth[i + 3]):
                continue
            contrast = height / local_background(ratio, i)
            if not contrast > _LEAST_CONTRAST:
                continue
            contrast = np.log(contrast)
            slot = counts[frame]
            if slot == MAX_PEAKS:
                slot = 0
                for other in range(1, MAX_PEAKS):
                    if peaks[frame, other, CONTRAST] < peaks[frame, slot, CONTRAST]:
                        slot = other
                if peaks[frame, slot, CONTRAST] > contrast:
                    continue
            else:
                counts[frame] += 1
            centroid, total, width = describe_peak(row, floor, i)
            peaks[frame, slot, PITCH] = first_bin + centroid
            peaks[frame, slot, POWER] = total
            peaks[frame, slot, CONTRAST] = contrast
            peaks[frame, slot, WIDTH] = width
            peaks[frame, slot, FADED] = np.log(lately[i] / height)
    return peaks, counts
