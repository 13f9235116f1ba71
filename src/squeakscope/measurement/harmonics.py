"""What lies at whole multiples and fractions of a track's pitch."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import PITCH, POWER, WIDTH, local_background
from squeakscope.measurement.ridge import piece_end

# A line below a piece is its fundamental if it shows in most frames and is at most 22 dB weaker.
_SHOWN_RATIO = 2.4
_WEAKEST_FUNDAMENTAL = 0.006
_STRONGEST_SUBHARMONIC = 0.03
# A harmonic shows if it stands this far above its surroundings in most of seven points, at most 45 dB down.
_HARMONIC_RATIO = 3.8
_WEAKEST_HARMONIC = 3e-5
_SMOOTHING_POINTS = 3


@compiled
def line_at(ratio: Floats, floor: Floats, column: float) -> tuple[float, float]:
    """The height over its surroundings, and the power above them, of a line in one frame."""
    centre = int(column + 0.5)
    if centre < 1 or centre >= len(ratio) - 1:
        return 0.0, 0.0
    background = local_background(ratio, centre)
    height = 0.4 * ratio[centre] + 0.3 * (ratio[centre - 1] + ratio[centre + 1])
    power = 0.0
    for at in range(centre - 1, centre + 2):
        power += (ratio[at] - background) * floor[at]
    return height / background, max(power, 0.0)


@compiled
def fold_to_fundamental(
    track: Floats, frames: Ints, ratio: Floats, floor: Floats, first_bin: int, lowest: float
) -> None:
    """Move each piece of a track that follows a harmonic down to its fundamental, in place.

    A fundamental too faint to give peaks of its own still shows when its frames are taken together.
    """
    first = int(np.intp(0))  # A literal 0 would make Numba compile each callee twice.
    while first < len(track):
        stop = piece_end(track, first)
        divisor = _find_divisor(track[first:stop], frames[first:stop], ratio, floor, first_bin, lowest)
        if divisor > 1:
            _divide(track, frames, first, stop, divisor, ratio, floor, first_bin)
        first = stop
    # Where the fundamental fades or is masked, its harmonic may carry on alone.
    first = int(np.intp(0))
    while first < len(track):
        stop = piece_end(track, first)
        for inner, outer in ((first, first - 1), (stop - 1, stop)):
            if 0 <= outer < len(track) and _continues_harmonic(
                track, frames, inner, outer, ratio, floor, first_bin
            ):
                _divide(track, frames, first, stop, 2.0, ratio, floor, first_bin)
                break
        first = stop


@compiled
def _find_divisor(
    piece: Floats, frames: Ints, ratio: Floats, floor: Floats, first_bin: int, lowest: float
) -> float:
    """Which harmonic a piece follows: 1, 2 or 3."""
    for divisor in (3.0, 2.0):
        shown, own, below, above = 0, 0.0, 0.0, 0.0
        for i in range(len(piece)):
            pitch, row = piece[i, PITCH] / divisor, ratio[frames[i]]
            own += piece[i, POWER]
            if pitch >= lowest + 4:
                height, power = line_at(row, floor, pitch - first_bin)
                shown += height > _SHOWN_RATIO
                below += power
                above += line_at(row, floor, piece[i, PITCH] + pitch - first_bin)[1] if shown else 0.0
        # A loud call's period may double, which adds two faint lines of like power, at ½ and 1½ of its pitch.
        is_subharmonic = below < _STRONGEST_SUBHARMONIC * own and 0.125 * below < above < 8 * below
        if shown >= 2 + 0.5 * len(piece) and below > _WEAKEST_FUNDAMENTAL * own and not is_subharmonic:
            return divisor
    return 1.0


@compiled
def _continues_harmonic(
    track: Floats, frames: Ints, upper: int, lower: int, ratio: Floats, floor: Floats, first_bin: int
) -> bool:
    """Whether point `upper` is an octave above its neighbour `lower`, which has a harmonic of like power."""
    gap = abs(frames[upper] - frames[lower])
    if abs(track[upper, PITCH] - 2 * track[lower, PITCH]) > min(
        4.0 + 2 * gap + 2 * track[upper, WIDTH], 16.0
    ):
        return False
    away = lower - upper
    shown = 0
    for step in range(5):
        i = min(max(lower + away * step, 0), len(track) - 1)
        height, power = line_at(ratio[frames[i]], floor, 2 * track[i, PITCH] - first_bin)
        shown += height > _SHOWN_RATIO and power > 0.05 * track[upper, POWER]
    return shown >= 3


@compiled
def _divide(
    track: Floats,
    frames: Ints,
    first: int,
    stop: int,
    divisor: float,
    ratio: Floats,
    floor: Floats,
    first_bin: int,
) -> None:
    for i in range(first, stop):
        track[i, PITCH] /= divisor
        track[i, WIDTH] /= divisor
        column = track[i, PITCH] - first_bin
        least = 0.1 * floor[min(max(int(column), 0), len(floor) - 1)]
        track[i, POWER] = max(line_at(ratio[frames[i]], floor, column)[1], least)


@compiled
def harmonic_fraction(
    track: Floats, frames: Ints, ratio: Floats, floor: Floats, first_bin: int, ceiling: float
) -> float:
    """The share of a track's points with a line at twice their pitch.

    The third harmonic is left aside, because a recorder near overload makes one from any loud call. Points
    with more power than `ceiling` were clipped, which can make any harmonic, so none counts there.
    """
    count = len(track)
    shown = np.zeros(count, np.int64)
    for i in range(count):
        height, power = line_at(ratio[frames[i]], floor, 2 * track[i, PITCH] - first_bin)
        shown[i] = (
            height > _HARMONIC_RATIO
            and power > _WEAKEST_HARMONIC * track[i, POWER]
            and track[i, POWER] < ceiling
        )
    total = 0
    for i in range(count):
        first, stop = max(i - _SMOOTHING_POINTS, 0), min(i + _SMOOTHING_POINTS + 1, count)
        votes = 0
        for near in range(first, stop):
            votes += shown[near]
        total += 2 * votes > stop - first
    return total / count
