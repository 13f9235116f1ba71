"""A two-threshold detector on the level of the strongest narrow peak.

Its outline, two thresholds and shortest length are those published for A-MUD (Zala et al. 2017). What that
program thresholds is not published, so this is a different detector.
"""

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats
from squeakscope.core.boxes import Boxes
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings, low_hz_field
from squeakscope.detection.runs import MARGIN_S, MAX_GAP_S, Runs
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power

# A peak is compared with the bins this far from it on either side: 2.5 to 10 kHz.
_NEAR_BINS, _FAR_BINS = 5, 20
# Noise reaches the thresholds for a frame or two, so such pieces are not joined to calls.
_PIECE_FRAMES = 3


class ThresholdSettings(BandSettings):
    low_hz: float = low_hz_field(18_000, least=8000)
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
        le=MAX_GAP_S,
        description="Sounds with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.002, 0.04]},
    )


def find_calls(block: Block, settings: ThresholdSettings) -> Boxes:
    power = block.denoised(ultrasound_power)
    first, stop = settings.bins(power)
    if first == stop:
        return Boxes.of([], [])
    on, off = 10 ** (settings.on_db / 10), 10 ** (settings.off_db / 10)
    level = _peak_levels(power.values, 1 / block.shared(block_floor), first, stop, min(on, off))
    pieces = Runs.hysteresis(level, on, off).lasting(
        min(_PIECE_FRAMES, settings.min_duration_s / power.hop_s)
    )
    runs = pieces.joined(settings.min_gap_s / power.hop_s).lasting(settings.min_duration_s / power.hop_s)
    return Boxes.of(*runs.times_s(power))


@compiled
def _peak_levels(power: Floats, inverse_floor: Floats, first: int, stop: int, least: float) -> Floats:
    """Each frame's peak over its floor, or over the bins around it if a broadband sound lifts them."""
    level = np.zeros(len(power), np.float32)
    ratio = np.empty(power.shape[1], np.float32)
    band = ratio[first:stop]
    for frame in range(len(power)):
        row, raised = power[frame], False
        for i in range(len(ratio)):
            ratio[i] = row[i] * inverse_floor[i]
        for i in range(len(band)):
            raised |= band[i] >= least
        if raised:
            peak = first + np.argmax(band)
            below = ratio[max(peak - _FAR_BINS, 0) : max(peak - _NEAR_BINS, 0)]
            above = ratio[peak + _NEAR_BINS + 1 : peak + _FAR_BINS + 1]
            around = max(below.sum(), above.sum()) / (_FAR_BINS - _NEAR_BINS)
            level[frame] = ratio[peak] / max(around, 1)
    return level


METHOD = Detector(
    run=find_calls,
    settings=ThresholdSettings,
    summary="Two thresholds on the level of the strongest narrow peak above each frequency's noise floor.",
    band_hz=BandSettings.band_hz,
    margin_s=MARGIN_S,
)
