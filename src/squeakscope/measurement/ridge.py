"""The best path through a call's peaks, found by dynamic programming."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import (
    CONTRAST,
    FADED,
    FIELDS,
    HEIGHT,
    MAX_PEAKS,
    PITCH,
    POWER,
    STARTS,
    WIDTH,
)

# Gains and costs are on the scale of CONTRAST. Noise alone seldom gives a peak above this.
_NOISE_CONTRAST = 0.85
_FAINT_SLOPE = 1.6
_KNEE = 1.0
_LOUD_SLOPE = 0.25
_WIDTH_GAIN = 0.2
_ECHO_LOSS = 0.42
_LEAST_SHARE = 0.08
_ONSET_GAIN = 0.5
_RIVAL_LOSS = 0.15
_RIVAL_ECHO = 1.5
_HARMONIC_SHARE = 0.3
_LOW_LOSS = 0.15
_LOW_PITCH = 42.0
_BOX_SLACK_BINS = 6
# A peak is preferred to its harmonic unless it is over 17 dB weaker.
_WEAKEST_FUNDAMENTAL = 0.02

_NEW_PIECE_COST = 3.5
_OCTAVE_COST = 3.0
_PAUSE_COST = 0.05
_GAP_COST = 0.3
_BEND_COST = 0.35
_STEP_COST = 0.1
_FREE_BEND = 0.75
_INERTIA = 0.3
_LEAST_TOTAL = 2.5
_LONGEST_GAP_FRAMES = 5
_STEEPEST_BINS = 18.0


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
                elif _is_harmonic(here, k, other) and here[other, CONTRAST] > 1.4:
                    share = min(share, _HARMONIC_SHARE)
            gain = _FAINT_SLOPE * (contrast - _NOISE_CONTRAST) + _WIDTH_GAIN * min(here[k, WIDTH] - 1, 2.0)
            if gain > 0:
                gain = min(gain, _KNEE + _LOUD_SLOPE * gain) * share
            gain -= _RIVAL_LOSS * max(strongest - height, 0.0) + _LOW_LOSS * max(_LOW_PITCH - pitch, 0.0)
            scores[frame, k] = gain - 0.4 * max(outside - _BOX_SLACK_BINS, 0.0)
    return scores


@compiled
def _is_harmonic(peaks: Floats, upper: int, lower: int) -> bool:
    if peaks[upper, PITCH] < 1.9 * peaks[lower, PITCH]:
        return False
    multiple = np.rint(peaks[upper, PITCH] / peaks[lower, PITCH])
    error = abs(peaks[upper, PITCH] - multiple * peaks[lower, PITCH])
    is_close = multiple <= 4 and error < 0.5 * multiple + 0.7 * peaks[upper, WIDTH]
    return is_close and peaks[lower, POWER] > _WEAKEST_FUNDAMENTAL * peaks[upper, POWER]


@compiled
def best_track(peaks: Floats, counts: Ints, scores: Floats, may_break: bool) -> tuple[Floats, Ints]:
    """The peaks on the best path, as points × fields, and their frames.

    A path may begin and end anywhere. It is made of smooth pieces, and pays for each after the first.
    """
    totals = np.empty((len(peaks), MAX_PEAKS), np.float32)
    slopes = np.empty((len(peaks), MAX_PEAKS), np.float32)
    origins = np.empty((len(peaks), MAX_PEAKS), np.int64)
    best, best_node = 0.0, -1
    for frame in range(len(peaks)):
        before, before_node = best, best_node
        for k in range(counts[frame]):
            total, origin, slope, starts = 0.0, -1, 0.0, True
            pitch, width = peaks[frame, k, PITCH], peaks[frame, k, WIDTH]
            if may_break and before > _NEW_PIECE_COST:
                earlier, j = divmod(before_node, MAX_PEAKS)
                leap = max(pitch / peaks[earlier, j, PITCH], peaks[earlier, j, PITCH] / pitch) - 1
                cost = _NEW_PIECE_COST + _OCTAVE_COST * leap + _PAUSE_COST * min(frame - earlier, 50)
                if before > cost:
                    total, origin = before - cost, before_node
            for gap in range(1, min(_LONGEST_GAP_FRAMES, frame) + 1):
                earlier = frame - gap
                for j in range(counts[earlier]):
                    step = pitch - peaks[earlier, j, PITCH]
                    linked = totals[earlier, j] - _GAP_COST * (gap - 1)
                    if linked <= total or abs(step) > _STEEPEST_BINS + 3 * (gap - 1):
                        continue
                    # A sweep may carry on as it was going, and a wide peak is itself the sign of a fast one.
                    surprise = min(abs(step), abs(step - slopes[earlier, j] * gap) + _STEP_COST * abs(step))
                    linked -= _BEND_COST * max(
                        surprise - _FREE_BEND * (0.7 + width + peaks[earlier, j, WIDTH]), 0.0
                    )
                    if linked > total:
                        total, origin, starts = linked, earlier * MAX_PEAKS + j, False
                        slope = (1 - _INERTIA) * step / gap + _INERTIA * slopes[earlier, j]
            total += scores[frame, k]
            totals[frame, k], origins[frame, k], slopes[frame, k] = total, origin, slope
            peaks[frame, k, STARTS] = starts
            if total > best:
                best, best_node = total, frame * MAX_PEAKS + k
    track, frames = np.empty((len(peaks), FIELDS), np.float32), np.empty(len(peaks), np.int64)
    first, node = len(peaks), best_node if best > _LEAST_TOTAL else -1
    while node >= 0:
        first -= 1
        frame, k = divmod(node, MAX_PEAKS)
        for field in range(FIELDS):
            track[first, field] = peaks[frame, k, field]
        frames[first], node = frame, origins[frame, k]
    return track[first:], frames[first:]


@compiled
def piece_end(track: Floats, first: int) -> int:
    """One past the last point of the piece that holds point `first`."""
    stop = first + 1
    while stop < len(track) and not track[stop, STARTS]:
        stop += 1
    return stop
