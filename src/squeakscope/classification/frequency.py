"""MoUSE's rule: a call is high or low by the midpoint of its box."""

import numpy as np
from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.core.schemes import BAND_LIMIT_HZ, UNSURE
from squeakscope.core.settings import Settings


class FrequencySettings(Settings):
    limit_hz: float = Field(BAND_LIMIT_HZ, gt=0, description="A box whose midpoint is above this is high.")


def type_by_frequency(batch: CallBatch, settings: FrequencySettings) -> Labels:
    """`high` or `low` for each call, or `unsure` for one with neither a frequency range nor a contour."""
    middle_hz = (batch.columns["low_hz"] + batch.columns["high_hz"]) / 2
    label = np.where(np.isnan(middle_hz), UNSURE, np.where(middle_hz > settings.limit_hz, "high", "low"))
    return Labels(label.tolist(), np.full(len(batch), np.nan), "frequency")


METHOD = Classifier(
    run=type_by_frequency,
    settings=FrequencySettings,
    summary="Calls were typed as high or low by the midpoint of their frequency range, as in MoUSE.",
)
