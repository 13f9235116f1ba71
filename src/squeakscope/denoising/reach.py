"""How far a denoiser looks around each value."""

from typing import Any

from pydantic import Field

from squeakscope.core.spectrogram import Spectrogram


def reach_s_field(default: float) -> Any:
    return Field(default, gt=0, le=0.02, description="How far the smoothing reaches each way in time.")


def reach_hz_field(default: float) -> Any:
    return Field(default, gt=0, le=10_000, description="How far the smoothing reaches each way in frequency.")


def reach(spectrogram: Spectrogram, reach_s: float, reach_hz: float) -> tuple[int, int]:
    """A distance in frames and in bins, at least one of each."""
    return max(round(reach_s / spectrogram.hop_s), 1), max(round(reach_hz / spectrogram.bin_hz), 1)
