"""MoUSE's short-duration transient suppression: keep lines that run along time, fade those that do not."""

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats
from squeakscope.core.methods import Method
from squeakscope.core.settings import Settings
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.denoising.reach import reach, reach_hz_field, reach_s_field
from squeakscope.dsp.block import Block, Transform
from squeakscope.dsp.filters import correlate

# A line kernel's length over its width.
_ELONGATION = 6


class SdtsSettings(Settings):
    strength: float = Field(0.5, ge=0, le=1, description="The filtered picture's share of the result.")
    reach_s: float = reach_s_field(0.001)
    reach_hz: float = reach_hz_field(500)


def denoise(block: Block, transform: Transform, settings: SdtsSettings) -> Spectrogram:
    """The intended formula. MoUSE's released code exchanges the tone and click kernels, favouring clicks."""
    spectrogram = block.shared(transform)
    if not spectrogram.values.size:
        return spectrogram
    magnitude = spectrogram.to("magnitude")
    flat, rising, falling, click = _line_kernels(*reach(magnitude, settings.reach_s, settings.reach_hz))
    lines = correlate(magnitude.values, settings.strength * flat, "reflect")
    for sweep in (rising, falling):
        np.maximum(lines, correlate(magnitude.values, settings.strength * sweep, "reflect"), out=lines)
    rest = -settings.strength * click
    rest[rest.shape[0] // 2, rest.shape[1] // 2] += 1 - settings.strength
    lines += correlate(magnitude.values, rest, "reflect")
    return magnitude.with_values(np.maximum(lines, 0)).to(spectrogram.scale)


def _line_kernels(frames: int, bins: int) -> list[Floats]:
    """Flat, rising, falling and upright lines, each summing to 1 and a tenth of the kernel's side wide."""
    time = (np.arange(-frames, frames + 1) * 10 / (2 * frames + 1))[:, None]
    frequency = (np.arange(-bins, bins + 1) * 10 / (2 * bins + 1))[None, :]
    exponents = (
        ((time / _ELONGATION) ** 2 + frequency**2) / 2,
        (frequency - time) ** 2 + ((frequency + time) / _ELONGATION) ** 2,
        (frequency + time) ** 2 + ((frequency - time) / _ELONGATION) ** 2,
        ((frequency / _ELONGATION) ** 2 + time**2) / 2,
    )
    # The cap keeps the far corners from becoming subnormal numbers, which are slow to multiply.
    kernels = [np.exp(-np.minimum(exponent, 30)) for exponent in exponents]
    return [kernel / kernel.sum() for kernel in kernels]


METHOD = Method(
    run=denoise,
    settings=SdtsSettings,
    summary="Short-duration transient suppression, as in MoUSE: fades clicks and keeps whistles.",
)
