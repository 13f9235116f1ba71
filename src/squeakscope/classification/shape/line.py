"""The shape of a line that is taken at its word.

On a simulated call's true contour this is the truth that the network learns. On a traced contour it is what
`rules` uses without the network.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from squeakscope.classification.shape import TRACED, Shapes
from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Contour

LEAST_STEP_HZ = 4000.0
_HOOK_SHARE, _LONGEST_HOOK_S = 0.1, 0.005
_TRILL_SWINGS = 5
_LONGEST_TRILL_SWING_S = 0.012
# A trill goes on for as long as its swings keep this share of their depth.
_FADING_TRILL = 0.4
# The ramp under a trill is its slope over about two cycles, less the stretches that are as steep as a hook.
_TREND_S, _HOOK_HZ_PER_S = 0.025, 1.2e6
_LEAST_SWING_HZ = 200.0
_FRAME_S = 0.001

# The time and the frequency of each point at which a line begins, turns or ends.
_Turns = list[tuple[float, float]]


def traced_shapes(contours: Sequence[Contour]) -> Shapes:
    """The shapes of contours that are not empty."""
    rows = [line_shape(contour.time_s, contour.frequency_hz) for contour in contours]
    return Shapes.around({name: np.array([row[name] for row in rows]) for name in TRACED})


def line_shape(time_s: Floats, hz: Floats, point_s: float = _FRAME_S) -> dict[str, float]:
    """Each quantity of `TRACED`, for a line of at least one point, each of which stands for `point_s`."""
    time_s, hz = time_s - time_s[0], np.asarray(hz, np.float64)
    length_s = float(time_s[-1]) + point_s
    steps = np.append(0, steps_among(np.diff(hz), np.diff(time_s)))
    joined = hz - np.cumsum(steps)
    steps = np.append(steps[steps != 0], [0, 0, 0])
    sizes = np.sort(np.abs(steps))
    hook_s = min(_HOOK_SHARE * length_s, _LONGEST_HOOK_S)
    body = hz[(time_s >= hook_s - point_s / 2) & (time_s <= time_s[-1] - hook_s + point_s / 2)]
    net_hz = float(hz[-1] - hz[0])
    # A shallow trill on a steep ramp never falls, so it is also sought once the ramp is taken away.
    trill_hz, beside_s = max(_trill(time_s, hz), _trill(time_s, joined - _trend(time_s, joined, point_s)))
    return {
        "length_s": length_s,
        "step_hz": sizes[-1],
        "second_step_hz": sizes[-2],
        "third_step_hz": sizes[-3],
        "split_hz": max(np.minimum(np.maximum.accumulate(-steps), steps).max(), 0),
        "steps_up": float(steps[np.abs(steps).argmax()] > 0),
        "pause_s": np.diff(time_s).max(initial=point_s) - point_s,
        "rise_hz": (hz - np.minimum.accumulate(hz)).max(),
        "fall_hz": (np.maximum.accumulate(hz) - hz).max(),
        "arch_hz": _arch(hz),
        "dip_hz": _arch(-hz),
        "zigzag_hz": min(_arch(hz), _arch(-hz)),
        "bend_hz": max(_arch(joined), _arch(-joined)),
        "body_hz": np.ptp(body) if len(body) else 0,
        "net_hz": abs(net_hz),
        "slope_hz_per_s": abs(net_hz) / length_s,
        "ends_higher": float(net_hz > 0),
        "trill_hz": trill_hz,
        "beside_trill_s": beside_s,
    }


def _trend(time_s: Floats, hz: Floats, point_s: float) -> Floats:
    """The slow course of a line. It does not follow hooks, so it adds no swings beside them."""
    if len(hz) < 3:
        return hz
    gaps_s = np.diff(time_s)
    slopes = np.diff(hz) / gaps_s
    weights = 1 / (1 + ((slopes - np.median(slopes)) / _HOOK_HZ_PER_S) ** 4)
    window = np.hanning(round(_TREND_S / point_s) | 1)
    inside = slice(len(window) // 2, len(window) // 2 + len(slopes))
    slow = np.convolve(slopes * weights, window)[inside] / np.convolve(weights, window)[inside]
    return np.append(0, np.cumsum(slow * gaps_s))


def _arch(hz: Floats) -> float:
    """The most by which any point lies above both an earlier point and a later one."""
    return float((hz - np.maximum(np.minimum.accumulate(hz), np.minimum.accumulate(hz[::-1])[::-1])).max())


def steps_among(change_hz: Floats, gap_s: Floats) -> Floats:
    """Each change between points that is a step, or 0 if a sweep beside it, carried on, would cover half of it."""
    along, size = np.concatenate([[0], change_hz / gap_s, [0]]), np.abs(change_hz)
    swept_hz = np.maximum(along[:-2] * np.sign(change_hz), along[2:] * np.sign(change_hz)) * gap_s
    return change_hz * ((size >= LEAST_STEP_HZ) & (swept_hz < size / 2))


def _swings(turns: _Turns) -> list[float]:
    return [abs(after[1] - before[1]) for before, after in pairwise(turns)]


def _ever_simpler(time_s: Floats, hz: Floats) -> Iterator[_Turns]:
    """The line's turns, again and again, each time without its least swing."""
    rising = np.diff(hz) > 0
    points = np.flatnonzero(np.concatenate([[True], rising[1:] != rising[:-1], [True]])[: len(hz)])
    turns = list(zip(time_s[points].tolist(), hz[points].tolist(), strict=True))
    swings = _swings(turns)
    while len(swings) >= _TRILL_SWINGS:
        least = min(swings)
        if least >= _LEAST_SWING_HZ:
            yield turns.copy()
        at = swings.index(least)
        if at == 0:
            del turns[0], swings[0]
        elif at == len(swings) - 1:
            del turns[-1], swings[-1]
        else:
            del turns[at : at + 2]
            swings[at - 1 : at + 2] = [swings[at - 1] - least + swings[at + 1]]


def _trill(time_s: Floats, hz: Floats) -> tuple[float, float]:
    """The depth of the deepest trill, and the longest time before or after it."""
    depth_hz, middle_s, simplified = 0.0, 0.0, []
    for turns in _ever_simpler(time_s, hz):
        swings = _swings(turns)
        simplified.append((min(swings), turns))
        for first in range(len(swings) - _TRILL_SWINGS + 1):
            # The outer swings may run on into whatever is beside the trill, so only the inner ones are timed.
            start_s, end_s = turns[first + 1][0], turns[first + _TRILL_SWINGS - 1][0]
            least = min(swings[first : first + _TRILL_SWINGS])
            if least > depth_hz and end_s - start_s <= (_TRILL_SWINGS - 2) * _LONGEST_TRILL_SWING_S:
                depth_hz, middle_s = least, (start_s + end_s) / 2
    if not depth_hz:
        return 0.0, 0.0
    turns = next(
        (turns for least, turns in simplified if least >= _FADING_TRILL * depth_hz), simplified[-1][1]
    )
    inner_s = np.array([turn_s for turn_s, _ in turns[1:-1]])
    runs = np.split(inner_s, np.flatnonzero(np.diff(inner_s) > 1.5 * _LONGEST_TRILL_SWING_S) + 1)
    run = min(runs, key=lambda run: np.abs(run - middle_s).min())
    swing_s = (run[-1] - run[0]) / max(len(run) - 1, 1)
    return depth_hz, max(float(max(run[0], time_s[-1] - run[-1]) - swing_s), 0.0)
