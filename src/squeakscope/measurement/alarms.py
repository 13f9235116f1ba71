"""Parting a rat's long 22 kHz alarm calls from the calls that another animal makes meanwhile."""

import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.compiled import compiled

SHORTEST_ALARM_S = 0.25
ALARM_LOW_HZ, ALARM_HIGH_HZ = 17_000.0, 34_000.0

_CHUNK_FRAMES = 16
_LINE_RATIO = 10.0
_STEADY_BINS = 1.5
_STEADY_SHARE = 0.8
_OWN_BOX_SHARE = 0.8
# What fills a bin for over half of so many chunks is longer than a 50 kHz call, and belongs to the alarm.
_LASTING_CHUNKS = 19
_LASTING_MARGIN = 3.0
_ECHO_FRAMES = 30
_FLANK_BINS = 3
_OVERLOAD_RATIO, _HIGHEST_ALIAS = 60.0, 13


def alarm_band(power: Spectrogram, floor: Floats) -> Spectrogram:
    """The bins in which alarm calls lie, as multiples of the floor."""
    first, stop = (math.ceil((hz - power.low_hz) / power.bin_hz) for hz in (ALARM_LOW_HZ, ALARM_HIGH_HZ))
    ratio = power.values[:, first:stop] / floor[first:stop]
    return replace(power, values=ratio, low_hz=power.low_hz + first * power.bin_hz)


def alarm_line(power: Spectrogram, floor: Floats) -> Floats | None:
    """The pitch of each frame in hertz, NaN in silence, if a level line lasts as long as an alarm call does."""
    band = alarm_band(power, floor)
    bins = _loudest_bins(band.values)
    # Sorting puts silent frames last, so a chunk has a pitch if the line sounds in most of it.
    is_steady = np.abs(np.diff(np.sort(_in_chunks(bins))[:, _CHUNK_FRAMES // 2])) < _STEADY_BINS
    steps = int(SHORTEST_ALARM_S / power.hop_s / _CHUNK_FRAMES) - 1
    if len(is_steady) < steps or np.convolve(is_steady, np.ones(steps)).max() < _STEADY_SHARE * steps:
        return None
    return band.low_hz + band.bin_hz * bins


def alarms_alone(power: Spectrogram, floor: Floats) -> Spectrogram:
    """Nothing but the floor above the alarm calls' band."""
    return power.with_values(np.where(power.frequencies_hz < ALARM_HIGH_HZ, power.values, floor))


def without_alarms(power: Spectrogram, floor: Floats, line_hz: Floats, sample_rate: int) -> Spectrogram:
    """The spectrogram less the line, its harmonics, and whatever lasts as they do, such as side bands."""
    ratio = power.values / floor
    _paint_over_multiples(
        ratio, line_hz / power.bin_hz, power.low_hz / power.bin_hz, sample_rate / power.bin_hz
    )
    half = _LASTING_CHUNKS // 2
    chunks = np.pad(_in_chunks(ratio).mean(axis=1), ((half, half), (0, 0)), "reflect")
    lasting = np.sort(sliding_window_view(chunks, _LASTING_CHUNKS, axis=0))[..., half]
    # What lasts also wavers, and may start anywhere within a chunk.
    around = np.pad(np.where(lasting > 2, _LASTING_MARGIN * lasting, 1), 1, "edge")
    around = np.maximum.reduce([around[:-2], around[1:-1], around[2:]])
    excess = np.maximum.reduce([around[:, :-2], around[:, 1:-1], around[:, 2:]])
    chunk = np.minimum(np.arange(len(ratio)) // _CHUNK_FRAMES, len(excess) - 1)
    return power.with_values(ratio * (floor / excess)[chunk])


def own_sound(
    power: Spectrogram, floor: Floats, sample_rate: int, start_s: float, end_s: float, low_hz: float
) -> Spectrogram | None:
    """If an alarm call sounds in a box: that call alone if the box is its own, or else all but it."""
    around = power.between(start_s - SHORTEST_ALARM_S, end_s + SHORTEST_ALARM_S)
    if (line_hz := alarm_line(around, floor)) is None:
        return None
    if low_hz > np.nanmedian(line_hz):
        return without_alarms(around, floor, line_hz, sample_rate)
    if end_s - start_s < SHORTEST_ALARM_S:
        return None
    times_s = around.times_s
    is_alarm = np.isfinite(line_hz[(times_s >= start_s) & (times_s <= end_s)])
    return alarms_alone(around, floor) if is_alarm.mean() > _OWN_BOX_SHARE else None


def _in_chunks(values: Floats) -> Floats:
    count = len(values) // _CHUNK_FRAMES
    return values[: count * _CHUNK_FRAMES].reshape(count, _CHUNK_FRAMES, *values.shape[1:])


@compiled
def _loudest_bins(ratio: Floats) -> Floats:
    """The place of each frame's highest peak, or NaN if that is not clear of the floor."""
    bins = np.full(len(ratio), np.nan)
    for frame, row in enumerate(ratio):
        top = row[1:-1].argmax() + 1
        if row[top] > _LINE_RATIO:
            below, peak, above = np.sqrt(row[top - 1]), np.sqrt(row[top]), np.sqrt(row[top + 1])
            # This is exact for a tone under a Hann window.
            bins[frame] = top + 2 * (above - below) / (below + 2 * peak + above)
    return bins


@compiled
def _paint_over_multiples(ratio: Floats, pitch: Floats, first_bin: float, rate_bins: float) -> None:
    """Paint over each multiple of the pitch, given in bins, until its echo has died."""
    frames, bins = ratio.shape
    until = np.full(bins + 1, -1)
    for frame in range(frames):
        for coming in range(frame, min(frame + 2, frames)):
            if not pitch[coming] > 0:
                continue
            inside = max(int((first_bin + bins - 2 * _FLANK_BINS - 4) / pitch[coming]), 1)
            # Overload makes odd harmonics without end, and those above the Nyquist frequency come back mirrored.
            last_odd = round((inside - 1 + inside % 2) * pitch[coming] - first_bin)
            row = ratio[coming]
            is_overloaded = row[last_odd] > _OVERLOAD_RATIO * _level_beside(row, last_odd - 3, last_odd + 4)
            for multiple in range(1, _HIGHEST_ALIAS + 1 if is_overloaded else inside + 2):
                centre = multiple * pitch[coming] % rate_bins
                centre = min(centre, rate_bins - centre) - first_bin
                reach = 6 if multiple == 1 else 3 + 0.4 * min(multiple, inside)
                first, stop = max(int(centre - reach) + 1, 0), max(min(int(centre + reach) + 1, bins), 0)
                until[first:stop] = frame + _ECHO_FRAMES
        _paint_over(ratio[frame], until >= frame)


@compiled
def _paint_over(row: Floats, is_covered: Bools) -> None:
    """Lower bins to the level beside them. Lowered to the floor, they would cut a noise into strips like calls."""
    first = 0
    for stop in range(len(is_covered)):
        if not is_covered[stop]:
            if first < stop:
                row[first:stop] = np.minimum(row[first:stop], 2 * _level_beside(row, first, stop))
            first = stop + 1


@compiled
def _level_beside(row: Floats, first: int, stop: int) -> float:
    """On the quieter side, since a call may lie on the other; at least the floor."""
    below, above = row[max(first - _FLANK_BINS, 0) : max(first, 0)], row[stop : stop + _FLANK_BINS]
    return max(min(below.sum(), above.sum()) / _FLANK_BINS, 1.0)
