"""Trace and measure the calls of a block."""

import math

import numpy as np

from squeakscope.core.arrays import Columns
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import MEASURE_COLUMNS
from squeakscope.core.contour import Contour, Track
from squeakscope.core.schemes import BAND_LIMIT_HZ, band_of
from squeakscope.dsp.block import Block
from squeakscope.measurement.checks import count_extremes
from squeakscope.measurement.refining import refine
from squeakscope.measurement.summary import summarise
from squeakscope.measurement.tracing import trace_box

AUDIBLE_RATE = 48_000
"""At this sample rate or below, calls are not measured."""

_CLIPPED_SAMPLES = 3
_EDGE_S = 0.0021
_HOOKED_CALL_S = 0.25
# A box made from a contour reaches this far beyond it, so that it holds the whole line.
_MARGIN_HZ = 250.0


def measure_calls(block: Block, boxes: Boxes) -> tuple[Columns, list[Contour]]:
    """The measurements and the contour of each box. A box without a contour gets NaN, and a flag says why.

    The columns are `low_hz`, `high_hz`, `band`, `flags` and MEASURE_COLUMNS. A box that has no track is traced
    near its frequency range; where that is NaN, it is filled in from the contour.
    """
    edges = np.column_stack([boxes.start_s, boxes.end_s, boxes.low_hz, boxes.high_hz]).tolist()
    examined = [_examine(block, track, *box) for box, track in zip(edges, boxes.track, strict=True)]
    columns: Columns = {name: np.full(len(boxes), np.nan) for name in MEASURE_COLUMNS}
    contours = [Contour.empty()] * len(boxes)
    if traced := {row: track for row, (track, _) in enumerate(examined) if track}:
        rows, tracks = list(traced), list(traced.values())
        points, counts = refine(block, tracks).without_faint_ends(np.array([len(t.time_s) for t in tracks]))
        measured = summarise(points, counts, np.array(["clipped" in examined[row][1] for row in rows]))
        for name, values in (measured | {"overlaps": [track.overlaps for track in tracks]}).items():
            columns[name][rows] = values
        level_db = 10 * np.log10(points.power)
        for row, stop, count in zip(rows, np.cumsum(counts).tolist(), counts.tolist(), strict=True):
            own = slice(stop - count, stop)
            contours[row] = Contour(points.time_s[own], points.hz[own], level_db[own])
    low = np.where(np.isnan(boxes.low_hz), columns["min_hz"] - _MARGIN_HZ, boxes.low_hz)
    high = np.where(np.isnan(boxes.high_hz), columns["max_hz"] + _MARGIN_HZ, boxes.high_hz)
    # The fundamental's own box decides, lest a harmonic or padding lift an alarm call into the high band.
    untraced = np.isnan(columns["min_hz"])
    band = band_of(np.where(untraced, low, columns["min_hz"]), np.where(untraced, high, columns["max_hz"]))
    # Nor may the hook with which a long one begins.
    band[(boxes.duration_s >= _HOOKED_CALL_S) & (columns["mean_hz"] <= BAND_LIMIT_HZ)] = "low"
    if block.sample_rate <= 2 * BAND_LIMIT_HZ:
        band[:] = "low"
    flags = np.array([";".join(found) for _, found in examined], object)
    return {"low_hz": low, "high_hz": high, "band": band, "flags": flags} | columns, contours


def _examine(
    block: Block, track: Track | None, start_s: float, end_s: float, low_hz: float, high_hz: float
) -> tuple[Track | None, list[str]]:
    """A box's track, if it has any points, and its flags."""
    if not end_s > start_s:
        return None, ["empty_box"]
    start_s, end_s = max(start_s, block.start_s), min(end_s, block.end_s)
    if end_s <= start_s or low_hz >= block.sample_rate / 2:
        return None, ["outside_recording"]
    first, stop = (start_s - block.start_s) * block.sample_rate, (end_s - block.start_s) * block.sample_rate
    samples = block.samples[round(first) : round(stop)]
    if not len(samples):
        return None, ["empty_box"]
    clipped, beyond, lively, _ = count_extremes(samples)
    if not lively and not np.ptp(samples):
        return None, ["digital_silence"]
    # Floating-point files may go beyond full scale unharmed.
    is_clipped = clipped >= _CLIPPED_SAMPLES and not beyond
    flags = ["clipped"] if is_clipped else []
    if block.sample_rate <= AUDIBLE_RATE:
        return None, ["audible_rate", *flags]
    if track is None:
        band_hz = sorted((low_hz if low_hz > 0 else 0.0, high_hz if high_hz > 0 else math.inf))
        track = trace_box(block, start_s, end_s, *band_hz)
    if not len(track.time_s):
        return None, ["no_contour", *flags]
    if track.time_s[0] < _EDGE_S or track.time_s[-1] > block.recording.duration_s - _EDGE_S:
        flags.append("cut")
    return track, [*flags, "overlap"] if track.overlaps else flags
