"""Trace and measure the calls of a block."""

import numpy as np

from squeakscope.core.arrays import Columns, Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.calls import MEASURE_COLUMNS
from squeakscope.core.contour import Contour
from squeakscope.core.schemes import BAND_LIMIT_HZ
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import FIRST_BIN, block_floor, ultrasound_power
from squeakscope.measurement.peaks import PITCH, POWER, find_peaks
from squeakscope.measurement.ridge import best_path, score_peaks
from squeakscope.measurement.shape import JUMP_HZ, count_jumps


def measure_calls(block: Block, boxes: Boxes) -> tuple[Columns, list[Contour]]:
    """The measurements and the contour of each box. A box without a contour gets NaN and a flag."""
    values = np.full((len(MEASURE_COLUMNS), len(boxes)), np.nan)
    contours = [Contour.empty()] * len(boxes)
    if block.sample_rate > 48_000 and len(block.samples):
        power, floor = block.shared(ultrasound_power), block.shared(block_floor)
        full_scale = 0.375 * (block.sample_rate / power.bin_hz) ** 2 / 4
        for row in range(len(boxes)):
            first = max(int(np.ceil((boxes.start_s[row] - power.start_s) / power.hop_s)), 0)
            stop = max(int((boxes.end_s[row] - power.start_s) / power.hop_s) + 1, first)
            low, high = np.nan_to_num(boxes.low_hz[row]), np.nan_to_num(boxes.high_hz[row], nan=1e6)
            frames, pitch, level = _trace(
                power.values[first:stop], floor, low / power.bin_hz, high / power.bin_hz
            )
            if len(frames):
                time_s, hz = power.start_s + (first + frames) * power.hop_s, pitch * np.float32(power.bin_hz)
                contours[row] = Contour(time_s, hz, 10 * np.log10(level / np.float32(full_scale)))
                span_s = max(time_s[-1] - time_s[0], power.hop_s)
                noise = 1.5 * floor[np.clip(pitch.astype(int) - FIRST_BIN, 0, len(floor) - 1)].mean()
                values[:, row] = (
                    *(hz.mean(), hz[level.argmax()], hz[0], hz[-1], hz.min(), hz.max(), np.ptp(hz), hz.std()),
                    *((hz[-1] - hz[0]) / span_s, np.nan, count_jumps(hz, JUMP_HZ), np.nan),
                    *(10 * np.log10(level.mean() / full_scale), 10 * np.log10(level.mean() / noise), np.nan),
                )
    columns: Columns = dict(zip(MEASURE_COLUMNS, values, strict=True))
    low_hz = np.where(np.isnan(boxes.low_hz), columns["min_hz"], boxes.low_hz)
    high_hz = np.where(np.isnan(boxes.high_hz), columns["max_hz"], boxes.high_hz)
    band = np.where((low_hz + high_hz) / 2 > BAND_LIMIT_HZ, "high", "low").astype(object)
    flags = np.array(["" if len(contour) else "no_contour" for contour in contours], object)
    return {"low_hz": low_hz, "high_hz": high_hz, "band": band, "flags": flags} | columns, contours


@compiled
def _trace(power: Floats, floor: Floats, low: float, high: float) -> tuple[Ints, Floats, Floats]:
    peaks, counts = find_peaks(power, floor, FIRST_BIN, 16)
    path = best_path(peaks, counts, score_peaks(peaks, counts, low, high))
    frames = np.flatnonzero(path >= 0)
    pitch, level = np.empty(len(frames), np.float32), np.empty(len(frames), np.float32)
    for i, frame in enumerate(frames):
        pitch[i], level[i] = peaks[frame, path[frame], PITCH], peaks[frame, path[frame], POWER]
    return frames, pitch, level
