"""The model's first layer: 67 channels, evenly spaced in log frequency, at 1,000 frames a second."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.ndimage import gaussian_filter1d

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError
from squeakscope.core.settings import Settings
from squeakscope.perception import hair_cell
from squeakscope.perception.gammatone import gammatone_power
from squeakscope.perception.sounds import Sound

CHANNELS = 67
FRAME_RATE = 1000
Ear = Literal["gammatone", "hair-cell"]

_REFERENCE_PA = 20e-6
# Like a hair cell's steady potential, the gammatone's output grows with power below this level in a channel
# and with its logarithm above. A lower knee makes features of the background, which noise then destroys.
_KNEE_DB = 60.0
_SMOOTHING_FRAMES = 3.0


class FrontEnd(Settings):
    """All that decides a cochleagram. A model file records it."""

    ear: Ear = "gammatone"
    low_hz: float = Field(200, ge=20)
    high_hz: float = Field(20_000, le=500_000)
    level_db: float = Field(70, ge=0, le=120)

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.high_hz < 1.2 * self.low_hz:
            raise ValueError(f"high_hz ({self.high_hz:g}) must be at least 1.2 × low_hz ({self.low_hz:g})")
        outside = self.low_hz < hair_cell.LOWEST_HZ or self.high_hz > hair_cell.HIGHEST_HZ
        if self.ear == "hair-cell" and outside:
            raise ValueError(
                f"The hair cell covers {hair_cell.LOWEST_HZ:g} to {hair_cell.HIGHEST_HZ:g} Hz, not "
                f"{self.low_hz:g} to {self.high_hz:g}. Set low_hz and high_hz, or use ear=gammatone."
            )
        return self

    @property
    def centres_hz(self) -> Floats:
        return np.geomspace(self.low_hz, self.high_hz, CHANNELS)

    def check_rate(self, sample_rate: int, name: str) -> None:
        """Refuse a recording that cannot hold the highest channels."""
        if sample_rate < 2 * self.high_hz:
            raise AudioError(
                f"{name}: holds sound up to {sample_rate / 2:g} Hz, but the model listens up to "
                f"{self.high_hz:g} Hz. Give --sample-rate if the header is wrong, or train with a lower high_hz."
            )


def cochleagram(sound: Sound, front_end: FrontEnd) -> Floats:
    """Channels × frames, float32, lowest channel first; silence is 0.

    Every sound is played at the front end's level, so the recording's gain and offset do not matter.
    """
    if len(sound.samples):
        sound = sound.with_samples(sound.samples - sound.samples.mean(dtype=np.float64))
    pascals = sound.at_level(_REFERENCE_PA * 10 ** (front_end.level_db / 20))
    if not pascals.samples.any():
        return np.zeros((CHANNELS, max(round(sound.duration_s * FRAME_RATE), 1)), np.float32)
    if front_end.ear == "hair-cell":
        return hair_cell.hair_cell_potential(pascals, front_end.centres_hz, FRAME_RATE)
    power = gammatone_power(pascals, front_end.centres_hz, FRAME_RATE)
    knee = (_REFERENCE_PA * 10 ** (_KNEE_DB / 20)) ** 2
    return np.log1p(gaussian_filter1d(power, _SMOOTHING_FRAMES, axis=1) * np.float32(2 / knee))
