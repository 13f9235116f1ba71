"""Take off a track what is not the call's direct sound: echoes, noise and the skirts of the window."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import CONTRAST, FADED, FIELDS, PITCH, POWER, STARTS
from squeakscope.measurement.ridge import piece_end

_ECHO_PIECE = 0.1
_FRESH_SHARE = 0.1
_BEND_BINS = 2.5
_ECHO_POINT = 1.5
_FAINT_CONTRAST = 1.5
_SKIRT = 0.06
_STRAY_BINS = 4.0


@compiled
def prune_track(track: Floats, frames: Ints) -> tuple[Floats, Ints]:
    """The points that are left, moved to the front of the same arrays."""
    keep = np.zeros(len(track), np.bool_)
    first = 0
    while first < len(track):
        end = piece_end(track, first)
        start, stop = _direct_part(track, frames, first, end)
        if first == 0 or not _is_echo_piece(track, first, end):
            for i in range(start, stop):
                keep[i] = True
            track[start, STARTS] = 1
        first = end
    for i in range(2, len(track) - 2):
        keep[i] &= not _is_stray(track, i)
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
def _is_echo_piece(track: Floats, first: int, stop: int) -> bool:
    """Whether a piece hardly ever brings new sound to its bins."""
    fresh = 0
    for i in range(first, stop):
        fresh += track[i, FADED] < _ECHO_PIECE
    return fresh <= _FRESH_SHARE * (stop - first)


@compiled
def _direct_part(track: Floats, frames: Ints, start: int, stop: int) -> tuple[int, int]:
    while stop - start > 2 and _is_loose_end(track, frames, start, 1):
        start += 1
    while stop - start > 2 and (
        _is_loose_end(track, frames, stop - 1, -1) or _is_echo(track, start, stop - 1)
    ):
        stop -= 1
    return start, stop


@compiled
def _is_loose_end(track: Floats, frames: Ints, end: int, inwards: int) -> bool:
    """Whether an end point is the window's skirt, or faint and out of line with the next two."""
    near, far = end + inwards, end + 2 * inwards
    if track[end, POWER] < _SKIRT * track[near, POWER]:
        return True
    bend = track[end, PITCH] - 2 * track[near, PITCH] + track[far, PITCH]
    return track[end, CONTRAST] < _FAINT_CONTRAST and (
        abs(frames[end] - frames[far]) > 2 or abs(bend) > _BEND_BINS
    )


@compiled
def _is_echo(track: Floats, start: int, last: int) -> bool:
    """Whether a last point is far below what its bins held lately, and not part of a steady quiet stretch."""
    if track[last, FADED] < _ECHO_POINT:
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
    return away > max(_STRAY_BINS, 2.5 * max(before, after))
