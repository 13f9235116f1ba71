"""What each peak is worth to a contour. The weights were fitted on simulated calls and checked on real ones."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import CONTRAST, FADED, HEIGHT, MAX_PEAKS, PITCH, POWER, WIDTH

# The gain rises steeply from the contrast that noise reaches, then slowly, so that faint parts count too.
_NOISE_CONTRAST = 0.85
_CLEAR_CONTRAST = 1.4
_FAINT_SLOPE = 1.6
_KNEE = 1.0
_LOUD_SLOPE = 0.25
# A fast sweep spreads its power, and so stands lower than it deserves.
_WIDTH_GAIN = 0.2
# An echo keeps a small share of its gain, and the leading edge of a sound gets more than all of it.
_ECHO_LOSS = 0.42
_LEAST_SHARE = 0.08
_ONSET_GAIN = 0.5
# Side bands and aliases lose by how far they lie below the frame's strongest fresh peak.
_RIVAL_LOSS = 0.15
_RIVAL_ECHO = 1.5
# A peak takes over its harmonic's merit unless it is over 15 dB weaker.
_WEAKEST_FUNDAMENTAL = 0.03
_HARMONIC_SHARE = 0.3
# Below 21 kHz a line that is not loud is more often the top of an audible sound than a call.
_LOW_PITCH = 42.0
_LOW_LOSS = 0.15
_LOUD_CONTRAST = 3.0
_BOX_SLACK_BINS = 6
_OUTSIDE_LOSS = 0.4


@compiled
def score_peaks(peaks: Floats, counts: Ints, low: float, high: float) -> Floats:
    """What a path gains by passing through each peak, given the box's range as pitches."""
    scores = np.empty((len(peaks), MAX_PEAKS), np.float32)
    for frame in range(len(peaks)):
        here = peaks[frame]
        strongest = 0.0
        for k in range(counts[frame]):
            if low - _BOX_SLACK_BINS < here[k, PITCH] < high + _BOX_SLACK_BINS:
                strongest = max(strongest, here[k, HEIGHT] - _RIVAL_ECHO * max(here[k, FADED], 0.0))
        for k in range(counts[frame]):
            pitch, height, contrast = here[k, PITCH], here[k, HEIGHT], here[k, CONTRAST]
            outside = max(low - pitch, pitch - high)
            share = max(1 - _ECHO_LOSS * max(here[k, FADED], -_ONSET_GAIN), _LEAST_SHARE)
            for other in range(counts[frame]):
                if _is_harmonic(here, other, k):
                    height, contrast = max(height, here[other, HEIGHT]), max(contrast, here[other, CONTRAST])
                    outside = min(outside, max(low - here[other, PITCH], here[other, PITCH] - high))
                elif _is_harmonic(here, k, other) and here[other, CONTRAST] > _CLEAR_CONTRAST:
                    share = min(share, _HARMONIC_SHARE)
            gain = _FAINT_SLOPE * (contrast - _NOISE_CONTRAST) + _WIDTH_GAIN * min(here[k, WIDTH] - 1, 2.0)
            if gain > 0:
                gain = min(gain, _KNEE + _LOUD_SLOPE * gain) * share
            gain -= _RIVAL_LOSS * max(strongest - height, 0.0)
            if contrast < _LOUD_CONTRAST:
                gain -= _LOW_LOSS * max(_LOW_PITCH - pitch, 0.0)
            scores[frame, k] = gain - _OUTSIDE_LOSS * max(outside - _BOX_SLACK_BINS, 0.0)
    return scores


@compiled
def _is_harmonic(peaks: Floats, upper: int, lower: int) -> bool:
    if peaks[upper, PITCH] < 1.9 * peaks[lower, PITCH]:
        return False
    multiple = np.rint(peaks[upper, PITCH] / peaks[lower, PITCH])
    error = abs(peaks[upper, PITCH] - multiple * peaks[lower, PITCH])
    is_close = multiple <= 4 and error < 0.5 * multiple + 0.7 * peaks[upper, WIDTH]
    return is_close and peaks[lower, POWER] > _WEAKEST_FUNDAMENTAL * peaks[upper, POWER]
