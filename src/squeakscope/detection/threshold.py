"""A two-threshold detector on the level of the strongest narrow peak.

Its outline, two thresholds and shortest length are those published for A-MUD (Zala et al. 2017). What that
program thresholds is not published, so this is a different detector.
"""

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings
from squeakscope.detection.runs import Runs
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power

# A peak is compared with the bins this far from it on either side: 2.5 to 10 kHz.
_NEAR_BINS, _FAR_BINS = 5, 20


class ThresholdSettings(BandSettings):
    on_db: float = Field(
        12,
        ge=0,
        le=100,
        description="A call must somewhere stand this far above the noise, in decibels.",
        json_schema_extra={"search": [6, 24]},
    )
    off_db: float = Field(
        10,
        ge=0,
        le=100,
        description="It lasts while it stands this far above the noise, in decibels.",
        json_schema_extra={"search": [6, 16]},
    )
    min_duration_s: float = Field(
        0.005,
        ge=0,
        le=5,
        description="Shorter sounds are dropped.",
        json_schema_extra={"search": [0.002, 0.02]},
    )
    min_gap_s: float = Field(
        0.015,
        ge=0,
        le=0.05,
        description="Sounds with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.002, 0.04]},
    )


def find_calls(block: Block, settings: ThresholdSettings) -> Boxes:
    power = block.denoised(ultrasound_power)
    first, stop = settings.bins(power)
    if first == stop:
        return Boxes.of([], [])
    off = 10 ** (min(settings.on_db, settings.off_db) / 10)
    level, peak_bin = _narrow_peaks(power.values, 1 / block.shared(block_floor), first, stop, off)
    pieces = Runs.hysteresis(level, 10 ** (settings.on_db / 10), off).lasting(
        min(3, settings.min_duration_s / power.hop_s)
    )
    runs = pieces.joined(settings.min_gap_s / power.hop_s).lasting(settings.min_duration_s / power.hop_s)
    return Boxes.of(*runs.times_s(power))


@compiled
def _narrow_peaks(
    power: Floats, inverse_floor: Floats, first: int, stop: int, least: float
) -> tuple[Floats, Floats]:
    frames, bins = power.shape
    level, peak_bin = np.zeros(frames, np.float32), np.zeros(frames, np.float32)
    ratio = np.empty(bins, np.float32)
    for frame in range(frames):
        row = power[frame]
        for i in range(bins):
            ratio[i] = row[i] * inverse_floor[i]
        peak = first + np.argmax(ratio[first:stop])
        if ratio[peak] < least:
            continue
        below = ratio[max(peak - _FAR_BINS, 0) : max(peak - _NEAR_BINS, 0)]
        above = ratio[peak + _NEAR_BINS + 1 : peak + _FAR_BINS + 1]
        around = (below.sum() + above.sum()) / max(len(below) + len(above), 1)
        level[frame], peak_bin[frame] = ratio[peak] / max(around, 1), peak
    return level, peak_bin


METHOD = Detector(
    run=find_calls,
    settings=ThresholdSettings,
    summary="Two thresholds on the level of the strongest narrow peak above each frequency's noise floor.",
    band_hz=BandSettings.band_hz,
)
