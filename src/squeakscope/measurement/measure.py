"""Trace and measure the calls of a block."""

import math

import numpy as np

from squeakscope.core.arrays import Columns, Floats
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import MEASURE_COLUMNS
from squeakscope.core.contour import Contour
from squeakscope.core.schemes import BAND_LIMIT_HZ, band_of
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.floor import noise_floor
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power
from squeakscope.measurement import alarms
from squeakscope.measurement.checks import FULL_SCALE
from squeakscope.measurement.tracing import trace_box

AUDIBLE_RATE = 48_000
"""At this sample rate or below, calls are not measured."""

_CLIPPED_SAMPLES = 3
_EDGE_S = 0.0021
_SNR, _MIN, _MAX = (MEASURE_COLUMNS.index(name) for name in ("snr_db", "min_hz", "max_hz"))
_FEEBLE_DB = 8.0
# A box made from a contour reaches this far beyond it, so that it holds the whole line.
_MARGIN_HZ = 250.0

# Start and end in seconds, then low and high in hertz.
_Box = tuple[float, float, float, float]


def measure_calls(block: Block, boxes: Boxes) -> tuple[Columns, list[Contour]]:
    """The measurements and the contour of each box. A box without a contour gets NaN, and a flag says why.

    The columns are `low_hz`, `high_hz`, `band`, `flags` and MEASURE_COLUMNS. A box's frequency range guides
    the search without limiting it; where it is NaN, it is filled in from the contour.
    """
    values = np.full((len(boxes), len(MEASURE_COLUMNS)), np.nan)
    edges = np.column_stack([boxes.start_s, boxes.end_s, boxes.low_hz, boxes.high_hz]).tolist()
    contours, flags = [], []
    for (start_s, end_s, low_hz, high_hz), row in zip(edges, values, strict=True):
        contour, found = _measure_box(block, start_s, end_s, low_hz, high_hz, row)
        contours.append(contour)
        flags.append(";".join(found))
    columns: Columns = dict(zip(MEASURE_COLUMNS, values.T, strict=True))
    low = np.where(np.isnan(boxes.low_hz), columns["min_hz"] - _MARGIN_HZ, boxes.low_hz)
    high = np.where(np.isnan(boxes.high_hz), columns["max_hz"] + _MARGIN_HZ, boxes.high_hz)
    # The fundamental's own box decides, lest a harmonic or padding lift an alarm call into the high band.
    untraced = np.isnan(columns["min_hz"])
    band = band_of(np.where(untraced, low, columns["min_hz"]), np.where(untraced, high, columns["max_hz"]))
    # Nor may the hook with which a long one begins.
    band[(boxes.duration_s >= alarms.SHORTEST_ALARM_S) & (columns["mean_hz"] <= BAND_LIMIT_HZ)] = "low"
    if block.sample_rate <= 2 * BAND_LIMIT_HZ:
        band[:] = "low"
    described = {"low_hz": low, "high_hz": high, "band": band, "flags": np.array(flags, object)}
    return described | columns, contours


def _measure_box(
    block: Block, start_s: float, end_s: float, low_hz: float, high_hz: float, values: Floats
) -> tuple[Contour, list[str]]:
    if not end_s > start_s:
        return Contour.empty(), ["empty_box"]
    start_s, end_s = max(start_s, block.start_s), min(end_s, block.end_s)
    if end_s <= start_s or low_hz >= block.sample_rate / 2:
        return Contour.empty(), ["outside_recording"]
    first, stop = (start_s - block.start_s) * block.sample_rate, (end_s - block.start_s) * block.sample_rate
    samples = block.samples[round(first) : round(stop)]
    if not len(samples):
        return Contour.empty(), ["empty_box"]
    is_silent, is_clipped = _is_silent_or_clipped(samples)
    if is_silent:
        return Contour.empty(), ["digital_silence"]
    flags = ["clipped"] if is_clipped else []
    if block.sample_rate <= AUDIBLE_RATE:
        return Contour.empty(), ["audible_rate", *flags]
    power, floor = block.shared(ultrasound_power), block.shared(block_floor)
    low_hz, high_hz = sorted((low_hz if low_hz > 0 else 0.0, high_hz if high_hz > 0 else math.inf))
    box = (start_s, end_s, low_hz, high_hz)
    contour, overlaps = _trace(power, floor, block.sample_rate, box, is_clipped, values)
    strays = values[_MIN] < alarms.ALARM_HIGH_HZ and (
        values[_MIN] < low_hz or values[_MAX] > alarms.ALARM_HIGH_HZ
    )
    is_doubtful = overlaps or strays or not len(contour)
    if is_doubtful and (own := alarms.own_sound(power, floor, block.sample_rate, start_s, end_s, low_hz)):
        trial = np.full_like(values, np.nan)
        if len(apart := _trace(own, floor, block.sample_rate, box, is_clipped, trial)[0]):
            contour, values[:] = apart, trial
    if not len(contour):
        return contour, ["no_contour", *flags]
    if contour.time_s[0] < _EDGE_S or contour.time_s[-1] > block.recording.duration_s - _EDGE_S:
        flags.append("cut")
    return contour, [*flags, "overlap"] if overlaps else flags


@compiled
def _is_silent_or_clipped(samples: Floats) -> tuple[bool, bool]:
    varied = full = beyond = np.int32(0)
    for i in range(len(samples)):
        varied = np.int32(varied + (samples[i] != samples[0]))
        full = np.int32(full + (abs(samples[i]) >= np.float32(FULL_SCALE)))
        # Floating-point files may go beyond full scale unharmed.
        beyond = np.int32(beyond + (abs(samples[i]) >= np.float32(1.001)))
    return bool(varied == 0), bool(full >= _CLIPPED_SAMPLES and beyond == 0)


def _trace(
    power: Spectrogram, floor: Floats, sample_rate: int, box: _Box, is_clipped: bool, values: Floats
) -> tuple[Contour, bool]:
    start_s, end_s, low_hz, high_hz = box
    count = len(power.values)
    # The frames nearest to the box's ends are its first and last.
    first = min(max(math.floor((start_s - power.start_s) / power.hop_s + 0.5), 0), count)
    stop = min(max(math.floor((end_s - power.start_s) / power.hop_s + 0.5) + 1, first), count)
    axes = (power.start_s, power.hop_s, power.low_hz, power.bin_hz)
    place = (axes, float(sample_rate), (first, stop, low_hz, high_hz), is_clipped)
    *points, overlaps = trace_box(power.values, floor, *place, True, values)
    if not values[_SNR] > _FEEBLE_DB:
        # A steady call that outlasts its box, or that fills the whole recording, was taken for a machine.
        if stop - first > 0.9 * count:
            floor = noise_floor(power.with_values(floor[None]))
        trial = np.full_like(values, np.nan)
        *steady, beside = trace_box(power.values, floor, *place, False, trial)
        if len(steady[0]) > 2 * len(points[0]):
            points, overlaps, values[:] = steady, beside, trial
    return Contour(*points), overlaps
