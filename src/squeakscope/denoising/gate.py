"""MoUSE's noise gate: turn down whatever is no louder than a sample of the background."""

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats
from squeakscope.core.methods import Method
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.denoising.noise_sample import NoiseSampleSettings, noise_sample
from squeakscope.denoising.reach import reach, reach_hz_field, reach_s_field
from squeakscope.dsp.block import Block, Transform
from squeakscope.dsp.filters import correlate_separable


class GateSettings(NoiseSampleSettings):
    threshold_sd: float = Field(
        1, ge=-5, le=10, description="The gate opens this many standard deviations above the noise's mean."
    )
    strength: float = Field(
        0.3, ge=0, le=1, description="The part of the way to the depth by which noise is turned down."
    )
    depth_db: float = Field(
        40, gt=0, le=100, description="How far below its usual level noise ends up at full strength."
    )
    reach_s: float = reach_s_field(0.003)
    reach_hz: float = reach_hz_field(1500)


def denoise(block: Block, transform: Transform, settings: GateSettings) -> Spectrogram:
    """MoUSE pulls noise towards 80 dB below the loudest value at hand; here the noise sample sets it."""
    spectrogram = block.shared(transform)
    noise_db = transform(noise_sample(block, settings)).to("db").values
    if not spectrogram.values.size or not noise_db.size:
        return spectrogram
    bottom_db = np.float32(np.median(noise_db.mean(axis=0)) - settings.depth_db)
    noise_db = np.maximum(noise_db, bottom_db)
    threshold_db = noise_db.mean(axis=0) + settings.threshold_sd * noise_db.std(axis=0)

    level = spectrogram.to("db")
    frames, bins = reach(level, settings.reach_s, settings.reach_hz)
    closed = level.values < threshold_db
    cut_db = correlate_separable(closed, settings.strength * _triangle(frames), _triangle(bins), "constant")
    cut_db *= np.maximum(level.values - bottom_db, 0)
    return level.with_values(level.values - cut_db).to(spectrogram.scale)


def _triangle(half_width: int) -> Floats:
    taps = half_width + 1 - np.abs(np.arange(-half_width, half_width + 1))
    return taps / taps.sum()


METHOD = Method(
    run=denoise,
    settings=GateSettings,
    summary="A spectral gate set by a sample of the background noise, as in MoUSE.",
)
