"""Boxes of their own for the calls that another animal makes during a 22 kHz alarm call."""

from collections.abc import Callable

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.measurement.alarms import (
    ALARM_HIGH_HZ,
    ALARM_LOW_HZ,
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
