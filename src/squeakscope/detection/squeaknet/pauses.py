"""Telling the pauses between alarm calls from the breaks that the network hears within them.

The network sees a tenth of a second. In a line that lasts for seconds that is too little when a squeal or a fade
hides the line, or an echo fills a pause. The line's level settles those cases.
"""

from dataclasses import replace

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.runs import Runs
from squeakscope.dsp.drawing import ALARM, HEARD, LEVELS_A_UNIT, TWO_VOICES, Drawing
from squeakscope.measurement.pairs import HIDDEN_FRAMES

# From 18 to 34 kHz.
_BINS = slice(20, 53)
# A line goes on while it stays within the first of these of the calls on either side, and pauses once it lies the
# second below them. Its direct sound has ended when it has fallen by the third.
_GOES_ON_DB, _PAUSE_DB, _DIRECT_DB = 10.0, 12.0, 6.0
# A call below this level may vanish in a fade, but for less time than a breath takes.
_FAINT_DB, _FADE_FRAMES = 20.0, 70
_SMOOTHING_FRAMES, _PAUSE_FRAMES, _BODY_FRAMES = 7, 40, 300
_SURE_LOGIT, _DOUBT_LOGIT = 2.0, 3.0


def by_breaths(drawing: Drawing) -> Drawing:
    """The drawing, with an alarm call heard for as long as each breath lasts."""
    lines = Runs.where(drawing.outputs[:, ALARM] > 0)
    if not len(lines.lasting(_PAUSE_FRAMES)):
        return drawing
    outputs = drawing.outputs.copy()
    strongest_db = drawing.features[:, _BINS].T.copy().max(axis=0) * (10 / np.log(10) / LEVELS_A_UNIT)
    padded = np.pad(strongest_db, _SMOOTHING_FRAMES // 2, "edge")
    level = np.sort(np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHING_FRAMES))[
        :, _SMOOTHING_FRAMES // 2
    ]
    for gap in _breaks(lines, drawing, level):
        outputs[gap, ALARM] = _SURE_LOGIT
    for pause in _echoing_pauses(outputs, level):
        # Whatever still calls there is another animal.
        rows = pause.start + np.flatnonzero(outputs[pause, ALARM] > -_SURE_LOGIT)
        outputs[rows, ALARM], outputs[rows, HEARD] = -_SURE_LOGIT, outputs[rows, TWO_VOICES]
    return replace(drawing, outputs=outputs)


def _breaks(lines: Runs, drawing: Drawing, level: Floats) -> list[slice]:
    """The gaps between lines in which the call went on."""
    gaps = Runs(lines.stop[:-1], lines.first[1:])
    frames = drawing.frames[gaps.stop] - drawing.frames[gaps.first - 1] - 1
    line_db = lines.total(level) / lines.frames
    weaker_db = np.minimum(line_db[:-1], line_db[1:])
    is_hidden = (gaps.minimum(level) > np.maximum(weaker_db - _GOES_ON_DB, _FAINT_DB / 2)) & (
        frames < HIDDEN_FRAMES
    )
    has_faded = (weaker_db < _FAINT_DB) & (frames < _FADE_FRAMES)
    # Short calls may be taken for the start of an alarm call, and are not to be strung together.
    joined = gaps[is_hidden | has_faded]
    whole = Runs(np.setdiff1d(lines.first, joined.stop), np.setdiff1d(lines.stop, joined.first))
    joined = joined[whole.frames[np.searchsorted(whole.first, joined.first) - 1] >= _BODY_FRAMES]
    return [slice(first, stop) for first, stop in zip(joined.first, joined.stop, strict=True)]


def _echoing_pauses(outputs: Floats, level: Floats) -> list[slice]:
    """The stretches after an alarm call in which the network has doubts and the line is much weaker."""
    pauses, is_alarm = [], outputs[:, ALARM] > 0
    doubts = Runs.where(is_alarm & (outputs[:, HEARD] < _DOUBT_LOGIT) & (level > _FAINT_DB)).joined(
        _PAUSE_FRAMES
    )
    for row in ((doubts.first + doubts.stop) // 2).tolist():
        first = row - _BODY_FRAMES
        if first < 0 or is_alarm[first:row].mean() < 0.8:
            continue
        near = level[first : row + _BODY_FRAMES // 2]
        body_db = np.sort(near[:_BODY_FRAMES])[_BODY_FRAMES * 2 // 3]
        # After the last call of a bout nothing comes back, and only a deeper fall tells its echo from a fade.
        pause_db = max(min(body_db, near[_BODY_FRAMES:].max()), body_db - _PAUSE_DB) - _PAUSE_DB
        dips = Runs.where(near < pause_db).joined(4).lasting(_PAUSE_FRAMES)
        dips = dips[
            (dips.first <= _BODY_FRAMES + _PAUSE_FRAMES) & (dips.stop >= _BODY_FRAMES) & (dips.first > 0)
        ]
        if len(dips):
            faded = dips.first[0] - np.argmax(near[: dips.first[0]][::-1] > body_db - _DIRECT_DB)
            pauses.append(slice(first + faded, first + dips.stop[0]))
    return pauses
