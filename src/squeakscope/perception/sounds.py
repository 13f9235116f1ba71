"""One call as a sound of its own."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import AudioError
from squeakscope.core.recording import Recording
from squeakscope.io.audio import open_recording

MAX_SOUND_S = 60.0
ULTRASONIC_RATE = 150_000
"""Recordings at this rate or above are taken to have been made for their ultrasound."""


@dataclass(frozen=True, eq=False)
class Sound:
    """One channel of float32 samples."""

    samples: Floats
    sample_rate: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.sample_rate

    @property
    def rms(self) -> float:
        return (
            float(np.sqrt(np.mean(np.square(self.samples, dtype=np.float64)))) if len(self.samples) else 0.0
        )

    @property
    def checksum(self) -> str:
        """Tells sounds apart by their content, wherever their files have been moved."""
        return hashlib.sha256(self.samples.tobytes() + str(self.sample_rate).encode()).hexdigest()[:24]

    def with_samples(self, samples: Floats) -> Self:
        return replace(self, samples=np.ascontiguousarray(samples, np.float32))

    def at_level(self, rms: float) -> Self:
        """The sound scaled to this level. Silence stays silent."""
        return self.with_samples(self.samples * np.float64(rms / (self.rms or 1.0)))


def cut_sound(recording: Recording, start_s: float, end_s: float, channel: int = 1) -> Sound:
    """One call of a recording. Without times (NaN) it is the whole recording."""
    start_s, end_s = np.nan_to_num(start_s, nan=0), np.nan_to_num(end_s, nan=recording.duration_s)
    if end_s - start_s > MAX_SOUND_S:
        raise AudioError(
            f"{recording.name}: a call may last {MAX_SOUND_S:.0f} s at most. Give each call's start_s and end_s."
        )
    if not 1 <= channel <= recording.channels:
        raise AudioError(
            f"{recording.name}: has no channel {channel}. Choose a channel from 1 to {recording.channels}."
        )
    return Sound(np.array(recording.read_span(start_s, end_s, channel)), recording.sample_rate)


def read_sound(call: pd.Series, sample_rate: int | None = None) -> Sound:
    """The sound of one row of a calls table, which must not be silent."""
    recording = open_recording(call["recording"], sample_rate)
    sound = cut_sound(recording, call["start_s"], call["end_s"], call["channel"])
    if not len(sound.samples) or np.ptp(sound.samples) == 0:
        where = "" if np.isnan(call["start_s"]) else f" at {call['start_s']:g} s"
        raise AudioError(
            f"{recording.name}: the call{where} is silent, or lies outside the recording. "
            "Correct its row or remove it from the table."
        )
    return sound
