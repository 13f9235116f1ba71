"""The best path through a call's peaks, found by dynamic programming."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import CONTRAST, FADED, MAX_PEAKS, PITCH, POWER, WIDTH

_NOISE_CONTRAST = 1.6
_NEW_PIECE_COST = 6.0
_LEAST_TOTAL = 2.5
_LONGEST_GAP = 5
_STEEPEST_BINS = 16.0


@compiled
def score_peaks(peaks: Floats, counts: Ints, low: float, high: float) -> Floats:
    """What a path gains by passing through each peak, given the box's range in bins."""
    scores = np.empty((len(peaks), MAX_PEAKS), np.float32)
    for frame in range(len(peaks)):
        here = peaks[frame]
        for k in range(counts[frame]):
            pitch, contrast = here[k, PITCH], here[k, CONTRAST]
            outside = max(low - pitch, pitch - high, 0.0)
            penalty = 0.0
            for other in range(counts[frame]):
                ratio = here[other, PITCH] / pitch
                multiple = np.rint(max(ratio, 1 / ratio))
                lower, upper = (k, other) if ratio > 1 else (other, k)
                error = abs(here[upper, PITCH] - multiple * here[lower, PITCH])
                related = 2 <= multiple <= 4 and error < 1.5 * multiple
                if related and here[lower, POWER] > 0.003 * here[upper, POWER]:
                    if lower == k:
                        contrast = max(contrast, here[other, CONTRAST])
                        outside = min(outside, max(low - here[other, PITCH], here[other, PITCH] - high, 0.0))
                    elif here[other, CONTRAST] > 2:
                        penalty = 2.0
            gain = contrast - _NOISE_CONTRAST
            gain = min(gain, 1.2 + 0.4 * gain)
            gain *= 1 - 0.3 * min(here[k, FADED], 2.5)
            scores[frame, k] = gain - penalty - 0.4 * max(outside - 4, 0.0)
    return scores


@compiled
def best_path(peaks: Floats, counts: Ints, scores: Floats) -> Ints:
    """The peak chosen in each frame, or -1. A path is made of smooth pieces, and pays for each new one."""
    frames = len(peaks)
    totals = np.empty((frames, MAX_PEAKS), np.float32)
    slopes = np.empty((frames, MAX_PEAKS), np.float32)
    origins = np.empty((frames, MAX_PEAKS), np.int64)
    best, best_node = 0.0, -1
    for frame in range(frames):
        before, before_node = best, best_node
        for k in range(counts[frame]):
            total, origin, slope = 0.0, -1, 0.0
            if before > _NEW_PIECE_COST:
                total, origin = before - _NEW_PIECE_COST, before_node
            for gap in range(1, min(_LONGEST_GAP, frame) + 1):
                earlier = frame - gap
                for j in range(counts[earlier]):
                    step = peaks[frame, k, PITCH] - peaks[earlier, j, PITCH]
                    if abs(step) > _STEEPEST_BINS + 4 * (gap - 1):
                        continue
                    surprise = min(abs(step), abs(step - slopes[earlier, j] * gap) + 0.1 * abs(step))
                    allowed = 0.5 + 0.75 * (peaks[frame, k, WIDTH] + peaks[earlier, j, WIDTH])
                    linked = totals[earlier, j] - 0.35 * max(surprise - allowed, 0.0) - 0.4 * (gap - 1)
                    if linked > total:
                        total, origin, slope = linked, earlier * MAX_PEAKS + j, step / gap
            total += scores[frame, k]
            totals[frame, k], origins[frame, k], slopes[frame, k] = total, origin, slope
            if total > best:
                best, best_node = total, frame * MAX_PEAKS + k
    path = np.full(frames, -1, np.int64)
    node = best_node if best > _LEAST_TOTAL else -1
    while node >= 0:
        path[node // MAX_PEAKS] = node % MAX_PEAKS
        node = origins[node // MAX_PEAKS, node % MAX_PEAKS]
    return path
