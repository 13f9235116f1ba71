"""The best path through a call's peaks, found by dynamic programming."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import FIELDS, MAX_PEAKS, PITCH, STARTS, WIDTH

# Costs are on the scale of the peaks' scores. A new piece costs more after a wide leap or a long silence.
NEW_PIECE_COST = 3.5
_OCTAVE_COST = 3.0
_PAUSE_COST = 0.05
# Within a piece, each missing frame costs, and so does each bin by which it bends.
_GAP_COST = 0.3
_BEND_COST = 0.35
_STEP_COST = 0.1
_FREE_BEND = 0.75
_INERTIA = 0.3
_LONGEST_GAP_FRAMES = 5
_STEEPEST_BINS = 18.0
_LEAST_TOTAL = 0.75


@compiled
def best_track(peaks: Floats, counts: Ints, scores: Floats, new_piece_cost: float) -> tuple[Floats, Ints]:
    """The peaks on the best path, as points × fields, and their frames.

    A path may begin and end anywhere. It is made of smooth pieces and pays for each after the first;
    at an infinite cost it has only one.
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
            if before > new_piece_cost:
                earlier, j = divmod(before_node, MAX_PEAKS)
                leap = max(pitch / peaks[earlier, j, PITCH], peaks[earlier, j, PITCH] / pitch) - 1
                cost = new_piece_cost + _OCTAVE_COST * leap + _PAUSE_COST * min(frame - earlier, 50)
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
    # The longer the box, the better the best path that noise alone offers.
    least = _LEAST_TOTAL * np.log(len(peaks) + 1.0)
    track, frames = np.empty((len(peaks), FIELDS), np.float32), np.empty(len(peaks), np.int64)
    first, node = len(peaks), best_node if best > least else -1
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
