"""The bilateral filter: smooth the background and keep the edges of calls."""

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Floats
from squeakscope.core.methods import Method
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.denoising.noise_sample import NoiseSampleSettings, noise_sample
from squeakscope.denoising.reach import reach, reach_hz_field, reach_s_field
from squeakscope.dsp.block import Block, Transform
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.filters import padded


class BilateralSettings(NoiseSampleSettings):
    edge_sd: float = Field(
        3,
        ge=0.01,
        le=1e6,
        description="Steps larger than this many standard deviations of the noise are kept as edges.",
    )
    falloff: float = Field(
        75,
        ge=0.1,
        le=1000,
        description="The spread of the weights with distance, in reaches. Above about 5 all count alike.",
    )
    reach_s: float = reach_s_field(0.002)
    reach_hz: float = reach_hz_field(1000)


def denoise(block: Block, transform: Transform, settings: BilateralSettings) -> Spectrogram:
    """MoUSE states the edge height in magnitudes, which move with gain. Here each bin's noise is the unit."""
    spectrogram = block.shared(transform)
    noise = transform(noise_sample(block, settings)).to("magnitude").values
    if not spectrogram.values.size or not noise.size:
        return spectrogram
    magnitude = spectrogram.to("magnitude")
    frames, bins = reach(magnitude, settings.reach_s, settings.reach_hz)
    edge = settings.edge_sd * noise.std(axis=0)
    smooth = bilateral_filter(magnitude.values, frames, bins, settings.falloff, edge)
    return magnitude.with_values(smooth).to(spectrogram.scale)


def bilateral_filter(values: Floats, frames: int, bins: int, falloff: float, edge: Floats) -> Floats:
    """OpenCV's filter over an ellipse with these radii. `edge` is its sigmaColor, given for each bin."""
    time, frequency = np.ogrid[-frames : frames + 1, -bins : bins + 1]
    distance = (time / frames) ** 2 + (frequency / bins) ** 2
    nearness = np.where(distance <= 1, np.exp(-np.minimum(distance / (2 * falloff**2), 30)), 0)
    sharpness = np.sqrt(0.5) / np.maximum(edge, 1e-12)
    smooth = np.empty(values.shape, np.float32)
    source = padded(values, frames, bins, "reflect")
    _weighted_means(source, nearness.astype(np.float32), sharpness.astype(np.float32), smooth)
    return smooth


@compiled
def _weighted_means(source: Floats, nearness: Floats, sharpness: Floats, means: Floats) -> None:
    height, width = nearness.shape
    total, weights = np.empty_like(sharpness), np.empty_like(sharpness)
    for frame in range(len(means)):
        centre = source[frame + height // 2, width // 2 :]
        total[:] = 0
        weights[:] = 0
        for row in range(height):
            for column in range(width):
                near, other = nearness[row, column], source[frame + row, column:]
                if near > 0:
                    for i in range(len(total)):
                        weight = near * _bell((other[i] - centre[i]) * sharpness[i])
                        total[i] += weight * other[i]
                        weights[i] += weight
        out = means[frame]
        for i in range(len(out)):
            out[i] = total[i] / weights[i]


@compiled
def _bell(x: np.float32) -> np.float32:
    """exp(−x²) within 10⁻⁴, as the 32nd power of a short series, which unlike `exp` is vectorised."""
    y = min(x * x, np.float32(25)) * np.float32(1 / 32)
    root = np.float32(1) - y * (np.float32(1) - y * (np.float32(1 / 2) - y * np.float32(1 / 6)))
    for _ in range(5):
        root *= root
    return root


METHOD = Method(
    run=denoise,
    settings=BilateralSettings,
    summary="A bilateral filter, as in MoUSE: smooths the background and keeps the edges of calls.",
    presets={"mean": {"edge_sd": 1e6}},
)
