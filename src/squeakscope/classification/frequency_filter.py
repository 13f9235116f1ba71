"""MoUSE's frequency filter: a box centred at or below a limit is noise."""

import numpy as np
from pydantic import Field

from squeakscope.classification import CallBatch, Filter
from squeakscope.core.arrays import Bools
from squeakscope.core.settings import Settings
from squeakscope.dsp.block import Block
from squeakscope.dsp.ultrasound import block_floor, ultrasound_power

_CLEAR_RATIO = 4.0


class FrequencyFilterSettings(Settings):
    limit_hz: float = Field(18_000, gt=0, description="A box whose midpoint is at or below this is noise.")


def mark_low_boxes(batch: CallBatch, settings: FrequencyFilterSettings) -> Bools:
    """A box without frequencies goes by its clearest one, and is kept if none stands out."""
    middle_hz = (batch.columns["low_hz"] + batch.columns["high_hz"]) / 2
    for row in np.flatnonzero(np.isnan(middle_hz)):
        middle_hz[row] = _clearest_hz(batch.block, batch.columns["start_s"][row], batch.columns["end_s"][row])
    return middle_hz <= settings.limit_hz


def _clearest_hz(block: Block, start_s: float, end_s: float) -> float:
    """Audible sounds lie below the contour tracker's band, so it gives their boxes no frequencies."""
    power = block.shared(ultrasound_power)
    frames = power.values[(power.times_s >= start_s) & (power.times_s <= end_s)]
    if not frames.size:
        return np.nan
    ratio = frames.mean(axis=0) / block.shared(block_floor)
    return float(power.frequencies_hz[ratio.argmax()]) if ratio.max() > _CLEAR_RATIO else np.nan


METHOD = Filter(
    run=mark_low_boxes,
    settings=FrequencyFilterSettings,
    summary="Detections centred at or below a frequency limit were marked as noise, as in MoUSE.",
)
