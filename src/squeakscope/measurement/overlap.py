"""Whether a second voice sounds during a call."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import CONTRAST, FADED, MAX_PEAKS, PITCH, POWER
from squeakscope.measurement.ridge import best_track

_LEAST_FRAMES = 8
_LEAST_CONTRAST = 1.8
_WEAKEST = 0.01
_APART_BINS = 7.0
_ECHO_FRAMES = 40
_ECHO_POWER = 0.4
_HIGHEST_MULTIPLE = 7


@compiled
def has_second_voice(peaks: Floats, counts: Ints, track: Floats, frames: Ints, rate_bins: float) -> bool:
    """Whether the peaks beside a track form a contour that is not its harmonic, alias or echo."""
    scores = np.full((len(peaks), MAX_PEAKS), -100.0, np.float32)
    loudest = 0.0
    for i in range(len(track)):
        loudest = max(loudest, track[i, POWER])
    found = 0
    for i in range(len(track)):
        frame = frames[i]
        for k in range(counts[frame]):
            peak = peaks[frame, k]
            is_clear = (
                peak[CONTRAST] > _LEAST_CONTRAST and peak[POWER] > _WEAKEST * loudest and peak[FADED] < 1
            )
            if is_clear and not _is_explained(peak, track, i, rate_bins):
                scores[frame, k] = 1
                found += 1
    if found < _LEAST_FRAMES:
        return False
    return len(best_track(peaks, counts, scores, np.inf)[1]) >= _LEAST_FRAMES


@compiled
def _is_explained(peak: Floats, track: Floats, point: int, rate_bins: float) -> bool:
    if abs(peak[PITCH] - track[point, PITCH]) < _APART_BINS:
        return True
    for multiple in range(2, _HIGHEST_MULTIPLE + 1):
        # Overload makes harmonics above the Nyquist frequency, which come back mirrored.
        pitch = (multiple * track[point, PITCH]) % rate_bins
        if abs(peak[PITCH] - min(pitch, rate_bins - pitch)) < 1.5 + 0.5 * multiple:
            return True
    if peak[FADED] > -0.7:
        for i in range(max(point - _ECHO_FRAMES, 0), point):
            multiple = max(np.rint(peak[PITCH] / track[i, PITCH]), 1)
            if (
                abs(peak[PITCH] - multiple * track[i, PITCH]) < 3
                and peak[POWER] < _ECHO_POWER * track[i, POWER]
            ):
                return True
    return False
