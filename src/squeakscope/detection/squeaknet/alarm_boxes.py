"""One box for each 22 kHz alarm call, whatever else sounds during it."""

from collections.abc import Callable

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.schemes import BAND_LIMIT_HZ
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.measurement.alarms import (
    ALARM_HIGH_HZ,
    ALARM_LOW_HZ,
    LINE_RATIO,
    SHORTEST_ALARM_S,
    alarm_line,
    alarms_alone,
    without_alarms,
)

_MARGIN_S = 0.005
# Another call must reach above this and score this much, lest it be a remnant of the alarm.
_ABOVE_ALARMS_HZ, _SURE_SCORE = 42_000, 0.99
# Nor may it be over 35 dB weaker, as the traces of a slight overload are.
_WEAKEST_SHARE = 3e-4
_LONGEST_BREAK_S, _BODY_S = 0.3, 0.1
_SAME_PITCH_BINS, _QUIETEST_SHARE = 2, 0.25
_SMOOTHING_FRAMES = 8


def part_alarms(
    boxes: Boxes, power: Spectrogram, floor: Floats, sample_rate: int, search: Callable[[Spectrogram], Boxes]
) -> Boxes:
    """Where a box holds alarm calls and another animal's too, a box for each.

    The network says only whether something calls, so it is shown each kind without the other.
    """
    is_whole, parts = np.ones(len(boxes), bool), []
    for row in np.flatnonzero((boxes.duration_s >= SHORTEST_ALARM_S) & (boxes.low_hz < ALARM_HIGH_HZ)):
        stretch = power.between(boxes.start_s[row] - _MARGIN_S, boxes.end_s[row] + _MARGIN_S)
        if (line_hz := alarm_line(stretch, floor)) is None:
            continue
        others = search(rest := without_alarms(stretch, floor, line_hz, sample_rate))
        is_above = (others.low_hz > np.nanmedian(line_hz)) & (others.high_hz > _ABOVE_ALARMS_HZ)
        others = others[is_above & (others.score >= _SURE_SCORE)]
        others = others[
            _peaks(rest, others, ALARM_HIGH_HZ) > _WEAKEST_SHARE * _peaks(stretch, others, ALARM_LOW_HZ)
        ]
        if len(others):
            low = search(alarms_alone(stretch, floor))
            parts += [others, low[(low.duration_s >= SHORTEST_ALARM_S / 2) | ~low.overlaps_in_time(others)]]
            is_whole[row] = False
    return Boxes.join([boxes[is_whole], *parts]) if parts else boxes


def _peaks(power: Spectrogram, boxes: Boxes, low_hz: float) -> Floats:
    first = np.searchsorted(power.frequencies_hz, low_hz)
    spans = zip(boxes.start_s, boxes.end_s, strict=True)
    return np.array([power.between(*span).values[:, first:].max(initial=0) for span in spans])


def mend_alarms(boxes: Boxes, power: Spectrogram, floor: Floats) -> Boxes:
    """Join the pieces of an alarm call that went on under a squeal or a scuffle."""
    keep, mended = np.ones(len(boxes), bool), boxes[np.arange(len(boxes))]
    low = np.flatnonzero(boxes.low_hz < BAND_LIMIT_HZ)
    for later, earlier in zip(low[:0:-1], low[-2::-1], strict=True):
        if _goes_on(power, floor, mended[np.array([earlier, later])]):
            for column, pick in (
                (mended.end_s, max),
                (mended.low_hz, min),
                (mended.high_hz, max),
                (mended.score, max),
            ):
                column[earlier] = pick(column[earlier], column[later])
            keep[later] = False
    return mended[keep]


def _goes_on(power: Spectrogram, floor: Floats, pair: Boxes) -> bool:
    """Whether two boxes hold one pitch, at which the sound stays about as loud between them."""
    (first_s, resumed_s), (broken_s, last_s) = pair.start_s, pair.end_s
    if not 0 < resumed_s - broken_s < _LONGEST_BREAK_S or pair.duration_s.sum() < SHORTEST_ALARM_S:
        return False
    band = slice(*np.searchsorted(power.frequencies_hz, [ALARM_LOW_HZ, ALARM_HIGH_HZ]))
    spans = (max(broken_s - _BODY_S, first_s), broken_s), (resumed_s, min(resumed_s + _BODY_S, last_s))
    ratio = power.between(spans[0][0], spans[1][1])
    ratio = ratio.with_values(ratio.values[:, band] / floor[band])
    sides: Floats = np.array([np.median(ratio.between(*span).values, axis=0) for span in spans])
    peaks = sides.max(axis=1)
    lowest, highest = np.sort(sides.argmax(axis=1))
    are_lines = (peaks > LINE_RATIO * np.maximum(np.median(sides, axis=1), 1)).all()
    if not are_lines or highest - lowest > _SAME_PITCH_BINS:
        return False
    between = ratio.between(broken_s, resumed_s).values[:, lowest : highest + 1].max(axis=1)
    quietest = np.convolve(between, np.full(_SMOOTHING_FRAMES, 1 / _SMOOTHING_FRAMES), "valid").min()
    return bool(quietest > _QUIETEST_SHARE * peaks.min())
