"""The band that a detector searches, as settings and as bins."""

from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from squeakscope.core.settings import Settings
from squeakscope.core.spectrogram import Spectrogram


def low_hz_field(default: float, least: float = 0) -> Any:
    return Field(default, ge=least, description="Lower edge of the band searched.")


def high_hz_field(default: float, most: float = 125_000) -> Any:
    """`most` is where the detector's spectrogram ends, so that a band is never quietly left unsearched."""
    return Field(default, gt=0, le=most, description="Upper edge of the band searched.")


class BandSettings(Settings):
    """The base of settings that hold a band. A detector gives its own defaults with the fields above."""

    low_hz: float = low_hz_field(18_000)
    high_hz: float = high_hz_field(120_000)

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.low_hz >= self.high_hz:
            raise ValueError(f"low_hz = {self.low_hz:g} must be below high_hz = {self.high_hz:g}")
        return self

    def band_hz(self) -> tuple[float, float]:
        return self.low_hz, self.high_hz

    def bins(self, spectrogram: Spectrogram) -> tuple[int, int]:
        """The first bin in the band, and one past the last."""
        frequencies_hz = spectrogram.frequencies_hz
        first = np.searchsorted(frequencies_hz, self.low_hz)
        return int(first), int(np.searchsorted(frequencies_hz, self.high_hz, "right"))
