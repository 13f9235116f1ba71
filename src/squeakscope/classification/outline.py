"""The counts and lengths that the rules ask of a contour."""

import numpy as np

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.shape import find_extremes, find_jumps, smooth_between

_SMOOTHING_POINTS = 2
# A rat's syllables are parted by a step of about half a mouse's jump, or by a pause with loud edges.
_STEP_SHARE = 0.55
_PAUSE_S = 0.0045
_ABRUPT_DB = 13.0
_HOOK_SHARE = 0.05
_LONGEST_HOOK_POINTS = 4
# A trill has a spike every 4 to 25 ms. Its troughs are often silent, which leaves short pieces and arches.
_SPIKE_GAP_S = 0.0025
_LONGEST_SPIKE_S = 0.012
_LONGEST_ARCH_S = 0.02
_LONGEST_CYCLE_S = 0.032
_OWN_CYCLES = 0.75
_LEAD_SHARE = 1.4
# As shares of the swing: the height of a crest, the height of an arch, and the depth of a trough.
_CREST_SHARE = 0.75
_ARCH_SHARE = 0.4
_TROUGH_SHARE = 1.5


@compiled
def mouse_outline(time_s: Floats, hz: Floats, jump_hz: float, swing_hz: float) -> tuple[int, int, bool]:
    """The number of jumps, the number of swings, and whether the first swing rises."""
    jumps = find_jumps(time_s, hz, jump_hz)
    smooth = smooth_between(hz, jumps, _SMOOTHING_POINTS)
    extremes = find_extremes(smooth, swing_hz)
    rises = len(extremes) > 0 and smooth[extremes[1]] > smooth[extremes[0]]
    return int(jumps.sum()), max(len(extremes) - 1, 0), rises


@compiled
def rat_outline(
    time_s: Floats, hz: Floats, snr_db: Floats, jump_hz: float, swing_hz: float
) -> tuple[int, float, int, float]:
    """The spikes of the longest trill, the longest time beside it, the syllables, and the body's range.

    The body is the contour without the short hooks with which most rat calls begin and end.
    """
    jumps = find_jumps(time_s, hz, _STEP_SHARE * jump_hz)
    syllables = 1
    for i in range(1, len(hz)):
        # A faint call may sink into the noise for a moment without pausing.
        is_abrupt = min(snr_db[max(i - 2, 0)], snr_db[min(i + 1, len(hz) - 1)]) > _ABRUPT_DB
        syllables += jumps[i] or (is_abrupt and time_s[i] - time_s[i - 1] > _PAUSE_S)
    hook = min(int(_HOOK_SHARE * len(hz) + 0.5), _LONGEST_HOOK_POINTS)
    body = smooth_between(hz, jumps, _SMOOTHING_POINTS)[hook : len(hz) - hook]
    spikes, beside_s = _longest_trill(time_s, hz, _find_spikes(time_s, hz, jumps, swing_hz), jump_hz)
    return spikes, beside_s, syllables, float(np.ptp(body))


@compiled
def _find_spikes(time_s: Floats, hz: Floats, jumps: Bools, swing_hz: float) -> Ints:
    """The points at the crests within long pieces, and at the tops of the short pieces that are no troughs."""
    spikes, count, first = np.empty(len(hz), np.int64), 0, 0
    for stop in range(1, len(hz) + 1):
        if stop < len(hz) and not jumps[stop] and time_s[stop] - time_s[stop - 1] < _SPIKE_GAP_S:
            continue
        piece = hz[first:stop]
        extremes = find_extremes(piece, _CREST_SHARE * swing_hz)
        length_s = time_s[stop - 1] - time_s[first]
        is_short = length_s < _LONGEST_SPIKE_S
        before = count
        for k in range(len(extremes)):
            at, is_inner = extremes[k], 0 < k < len(extremes) - 1
            is_crest = piece[at] > piece[extremes[k - 1 if k else 1]]
            if is_crest and (is_inner or len(extremes) > 3 or is_short):
                spikes[count] = first + at
                count += 1
        top = piece.argmax()
        is_arch = (
            piece[top] - max(piece[0], piece[-1]) > _ARCH_SHARE * swing_hz and length_s < _LONGEST_ARCH_S
        )
        if (is_short or is_arch) and count == before:
            spikes[count] = first + top
            count += 1
        before_hz, after_hz = hz[max(first - 1, 0)], hz[min(stop, len(hz) - 1)]
        neighbour = after_hz if first == 0 else min(before_hz, after_hz)
        if is_short and piece[top] < neighbour - _TROUGH_SHARE * swing_hz:
            count = before
        first = stop
    return spikes[:count]


@compiled
def _longest_trill(time_s: Floats, hz: Floats, spikes: Ints, jump_hz: float) -> tuple[int, float]:
    most, beside_s, first = 0, 0.0, 0
    for stop in range(1, len(spikes) + 1):
        if stop < len(spikes) and time_s[spikes[stop]] - time_s[spikes[stop - 1]] < _LONGEST_CYCLE_S:
            continue
        # Crests that lie a jump below the rest belong to the element that leads into the trill, and count as one.
        top, lead = 0.0, first
        for k in range(first, stop):
            top = max(top, hz[spikes[k]])
        while hz[spikes[lead]] < top - _LEAD_SHARE * jump_hz:
            lead += 1
        count = stop - lead + (first < lead < stop - 1)
        if count > most:
            most, start_s, end_s = count, time_s[spikes[lead]], time_s[spikes[stop - 1]]
            cycle_s = (end_s - start_s) / max(stop - lead - 1, 1)
            beside_s = max(start_s - time_s[0], time_s[-1] - end_s) - _OWN_CYCLES * cycle_s
        first = stop
    return most, beside_s
