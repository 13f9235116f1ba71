"""Take off a track what is not the call's direct sound: echoes, noise and the skirts of the window."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import CONTRAST, FADED, FIELDS, HEIGHT, PITCH, POWER, STARTS
from squeakscope.measurement.ridge import piece_end

# Limits on FADED: under the first a point is fresh sound, and over the second (6.5 dB) it is an echo.
_FRESH = 0.1
_ECHO = 1.5
_FRESH_SHARE = 0.1
_QUIET_CONTRAST = 0.85
_RAISED_CONTRAST = 0.85
_MASKED_CONTRAST = 1.2
_FAINT_CONTRAST = 1.5
_BEND_BINS = 2.5
# A frame that only the edge of its window lets the call into has this share of the next one's power, or less.
_SKIRT = 0.08
_STRAY_BINS = 4.0
_STRAY_RATIO = 3.5


@compiled
def prune_track(track: Floats, frames: Ints) -> tuple[Floats, Ints]:
    """The points that are left, as views of the same arrays, which are overwritten."""
    track, frames = _without_noisy_ends(track, frames)
    keep = np.zeros(len(track), np.bool_)
    first = int(np.intp(0))  # A literal 0 would make Numba compile each callee twice.
    while first < len(track):
        end = piece_end(track, first)
        start, stop = _direct_part(track, frames, first, end)
        if first == 0 or not _is_echo_piece(track, first, end):
            for i in range(start, stop):
                keep[i] = True
            track[start, STARTS] = 1
        first = end
    for i in range(2, len(track) - 2):
        is_masked = track[i, CONTRAST] < _MASKED_CONTRAST and track[i, HEIGHT] - track[i, CONTRAST] > 2
        keep[i] &= not (is_masked or _is_stray(track, i))
    count = 0
    starts = False
    for i in range(len(track)):
        starts |= track[i, STARTS] > 0
        if keep[i]:
            for field in range(FIELDS):
                track[count, field] = track[i, field]
            track[count, STARTS], frames[count] = starts, frames[i]
            count, starts = count + 1, False
    return track[:count], frames[:count]


@compiled
def _without_noisy_ends(track: Floats, frames: Ints) -> tuple[Floats, Ints]:
    """The stretch that stands out most. Cage noise has humps of its own, so within it more contrast is asked."""
    best = total = 0.0
    first, start, stop = 0, 0, len(track)
    for i in range(len(track)):
        raised = min(track[i, HEIGHT] - track[i, CONTRAST], 1.5)
        if total <= 0:
            total, first = 0.0, i
        total += max(track[i, CONTRAST] - _QUIET_CONTRAST - _RAISED_CONTRAST * raised, -0.6)
        if total > best:
            best, start, stop = total, first, i + 1
    return track[start:stop], frames[start:stop]


@compiled
def _is_echo_piece(track: Floats, first: int, stop: int) -> bool:
    """Whether a piece hardly ever brings new sound to its bins."""
    fresh = 0
    for i in range(first, stop):
        fresh += track[i, FADED] < _FRESH
    return fresh <= _FRESH_SHARE * (stop - first)


@compiled
def _direct_part(track: Floats, frames: Ints, start: int, stop: int) -> tuple[int, int]:
    while stop - start > 2 and _is_loose_end(track, frames, start, start + 1):
        start += 1
    while stop - start > 2 and (
        _is_loose_end(track, frames, stop - 1, stop - 2) or _is_echo(track, start, stop - 1)
    ):
        stop -= 1
    return start, stop


@compiled
def _is_loose_end(track: Floats, frames: Ints, end: int, near: int) -> bool:
    """Whether an end point is the window's skirt, or faint and out of line with the next two."""
    far = 2 * near - end
    if track[end, POWER] < _SKIRT * track[near, POWER]:
        return True
    bend = track[end, PITCH] - 2 * track[near, PITCH] + track[far, PITCH]
    return track[end, CONTRAST] < _FAINT_CONTRAST and (
        abs(frames[end] - frames[far]) > 2 or abs(bend) > _BEND_BINS
    )


@compiled
def _is_echo(track: Floats, start: int, last: int) -> bool:
    """Whether a last point is far below what its bins held lately, and not part of a steady quiet stretch."""
    if track[last, FADED] < _ECHO:
        return False
    if last - start < 8:
        return True
    least = most = track[last, POWER]
    for i in range(last - 8, last):
        least, most = min(least, track[i, POWER]), max(most, track[i, POWER])
    return most > 2 * least


@compiled
def _is_stray(track: Floats, i: int) -> bool:
    """Whether a point is far from both its neighbours while they move slowly: a blip, or a frame astride a jump."""
    before = abs(track[i - 1, PITCH] - track[i - 2, PITCH])
    after = abs(track[i + 2, PITCH] - track[i + 1, PITCH])
    away = min(abs(track[i, PITCH] - track[i - 1, PITCH]), abs(track[i + 1, PITCH] - track[i, PITCH]))
    return away > max(_STRAY_BINS, _STRAY_RATIO * max(before, after))
