"""One box for each breath in a bout of 22 kHz alarm calls.

The network hears some 70 ms around each moment. In a line that lasts for seconds, that is too little to tell a fade
from a pause, or the echo in a pause from the call. The line's level tells them apart.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.detection.runs import Runs
from squeakscope.measurement.alarms import ALARM_HIGH_HZ, SHORTEST_ALARM_S, alarm_band, alarm_line

_LONGEST_PAUSE_S = 0.3
_BODY_S = 0.1
# In a pause the line is 15 dB weaker than on either side for 30 ms, or lies at the floor for 70 ms.
_PAUSE_SHARE, _PAUSE_FRAMES = 0.03, 30
_FLOOR_RATIO, _FLOOR_FRAMES = 3.0, 70
_LINE_RATIO, _SAME_PITCH_BINS = 5.0, 2
_DIRECT_SHARE, _ECHO_FRAMES = 0.25, 60
_SMOOTHING_FRAMES = 9

_Span = tuple[float, float]


def boxes_by_breath(boxes: Boxes, power: Spectrogram, floor: Floats, min_gap_s: float) -> Boxes:
    """Join the pieces of an alarm call that faded or was drowned out, and cut apart those that an echo links."""
    boxes = _joined(boxes, power, floor)
    is_whole, parts = np.ones(len(boxes), bool), []
    for row in np.flatnonzero((boxes.duration_s >= 2 * SHORTEST_ALARM_S) & (boxes.low_hz < ALARM_HIGH_HZ)):
        span = boxes.start_s[row], boxes.end_s[row]
        stretch = power.between(*span)
        starts_s, ends_s = _breaths_s(alarm_band(stretch, floor), span, min_gap_s)
        if ends_s[0] < span[1] and alarm_line(stretch, floor) is not None:
            copies = boxes[np.full(len(ends_s), row)]
            parts.append(replace(copies, start_s=np.array(starts_s), end_s=np.array(ends_s)))
            is_whole[row] = False
    return Boxes.join([boxes[is_whole], *parts])


def _joined(boxes: Boxes, power: Spectrogram, floor: Floats) -> Boxes:
    keep, joined = np.ones(len(boxes), bool), boxes[np.arange(len(boxes))]
    start_s, end_s = joined.start_s, joined.end_s
    low = np.flatnonzero(boxes.low_hz < ALARM_HIGH_HZ)
    for later, earlier in zip(low[:0:-1], low[-2::-1], strict=True):
        if _goes_on(power, floor, (start_s[earlier], end_s[earlier]), (start_s[later], end_s[later])):
            pair = joined[np.array([earlier, later])]
            end_s[earlier], joined.score[earlier] = end_s[later], pair.score.max()
            joined.low_hz[earlier], joined.high_hz[earlier] = pair.low_hz.min(), pair.high_hz.max()
            keep[later] = False
    return joined[keep]


def _goes_on(power: Spectrogram, floor: Floats, earlier: _Span, later: _Span) -> bool:
    """Whether two boxes hold a line at one pitch, with no pause between them."""
    gap_s = later[0] - earlier[1]
    if not power.hop_s / 2 < gap_s < _LONGEST_PAUSE_S or later[1] - earlier[0] - gap_s < SHORTEST_ALARM_S:
        return False
    pitches, peaks = [], []
    for span in (
        (max(earlier[1] - _BODY_S, earlier[0]), earlier[1]),
        (later[0], min(later[0] + _BODY_S, later[1])),
    ):
        ranked = np.sort(alarm_band(power.between(*span), floor).values, axis=0)
        usual = ranked[len(ranked) // 2]
        if not usual.max() > _LINE_RATIO * max(np.sort(usual)[len(usual) // 2], 1):
            return False
        pitches.append(int(usual.argmax()))
        peaks.append(float(usual.max()))
    if max(pitches) - min(pitches) > _SAME_PITCH_BINS:
        return False
    gap = alarm_band(power.between(earlier[1], later[0]), floor)
    level = gap.values[:, min(pitches) : max(pitches) + 1].max(axis=1)
    weakest = np.median(sliding_window_view(level, min(_PAUSE_FRAMES, len(level))), axis=1).min()
    is_gone = len(level) >= _FLOOR_FRAMES and _running_mean(level, _FLOOR_FRAMES).min() < _FLOOR_RATIO
    return bool(max(weakest, _FLOOR_RATIO) >= _PAUSE_SHARE * min(peaks) and not is_gone)


def _breaths_s(band: Spectrogram, span: _Span, min_gap_s: float) -> tuple[list[float], list[float]]:
    """The starts and ends of the calls in one box, less the long echo that may follow the last."""
    level = _running_mean(np.pad(band.values.max(axis=1), _SMOOTHING_FRAMES // 2, "edge"), _SMOOTHING_FRAMES)
    least, reach = round(SHORTEST_ALARM_S / 2 / band.hop_s), round(_LONGEST_PAUSE_S / band.hop_s)
    dips = Runs.where(level < _PAUSE_SHARE * np.median(level))
    dips = dips.lasting(max(_PAUSE_FRAMES, min_gap_s / band.hop_s))
    times_s, begun, starts_s, ends_s = band.times_s, 0, [span[0]], [span[1]]
    for first, stop in zip(dips.first, dips.stop, strict=True):
        if first - begun < least:
            continue
        before, after = level[max(first - reach, begun) : first], level[stop : stop + reach]
        if len(after) < least:
            if not len(after) and stop - first >= _ECHO_FRAMES:
                ends_s[-1] = times_s[first]
        elif np.median(level[first:stop]) < _PAUSE_SHARE * min(np.median(before), np.median(after)):
            begun = stop + int(np.argmax(after >= _PAUSE_SHARE * np.median(after)))
            ends_s.insert(-1, times_s[first - np.argmax(before[::-1] >= _DIRECT_SHARE * np.median(before))])
            starts_s.append(times_s[begun])
    return starts_s, ends_s


def _running_mean(values: Floats, frames: int) -> Floats:
    return sliding_window_view(values, frames).mean(axis=1)
