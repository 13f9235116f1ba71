"""MoUSE's frequency filter: a box centred at or below a limit is noise."""

from pydantic import Field

from squeakscope.classification import CallBatch, Filter
from squeakscope.core.arrays import Bools
from squeakscope.core.settings import Settings


class FrequencyFilterSettings(Settings):
    limit_hz: float = Field(18_000, gt=0, description="A box whose midpoint is at or below this is noise.")


def mark_low_boxes(batch: CallBatch, settings: FrequencyFilterSettings) -> Bools:
    """A call whose frequencies are unknown is kept."""
    return (batch.columns["low_hz"] + batch.columns["high_hz"]) / 2 <= settings.limit_hz


METHOD = Filter(
    run=mark_low_boxes,
    settings=FrequencyFilterSettings,
    summary="Detections centred at or below a frequency limit were marked as noise, as in MoUSE.",
)
