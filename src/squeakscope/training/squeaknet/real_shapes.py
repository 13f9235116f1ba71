"""The contours of real, clear, tightly cut calls, for the simulator to give voice to."""

from pathlib import Path

import numpy as np

from squeakscope.core.runs import Runs
from squeakscope.dsp.block import Block
from squeakscope.dsp.stft import Stft
from squeakscope.io.audio import open_recording
from squeakscope.simulation.shapes import STEP_S, Part

_BAND_HZ = (28_000, 105_000)
# A frame's peak is the call's if it is this far above the frame's median, and not this far below the call's top.
_CLEAR_DB, _RANGE_DB = 13.0, 30.0
_SHORTEST_PART_STEPS, _LONGEST_GAP_MS = 6, 15.0


def trace_clip(path: Path, sample_rate: int | None) -> list[Part]:
    """The strongest peak of frames 1 ms long, which are short enough for the fastest trills."""
    block = Block.read(open_recording(path, sample_rate))
    hop = round(block.sample_rate * STEP_S)
    power = Stft(4 * hop, hop, 32 * hop)(block).to("db")
    inside = (power.frequencies_hz >= _BAND_HZ[0]) & (power.frequencies_hz <= _BAND_HZ[1])
    level_db, khz = power.values[:, inside], power.frequencies_hz[inside] / 1000
    top_db = level_db.max(axis=1)
    is_clear = (top_db > np.median(level_db, axis=1) + _CLEAR_DB) & (top_db > top_db.max() - _RANGE_DB)
    runs = Runs.where(is_clear).lasting(_SHORTEST_PART_STEPS)
    gaps_ms = 1000 * STEP_S * (runs.first - np.r_[runs.first[:1], runs.stop[:-1]])
    return [
        Part(
            khz[level_db[first:stop].argmax(axis=1)],
            min(gap_ms, _LONGEST_GAP_MS),
            top_db[first:stop] - top_db.max(),
        )
        for first, stop, gap_ms in zip(runs.first, runs.stop, gaps_ms, strict=True)
    ]
