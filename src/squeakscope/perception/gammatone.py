"""A bank of fourth-order gammatone filters, giving the power in each channel frame by frame."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled
from squeakscope.perception.sounds import Sound

# Channels are filtered side by side, in whole vector registers.
_LANES = 16


def gammatone_power(sound: Sound, centres_hz: Floats, frame_rate: int) -> Floats:
    """Channels × frames. A sine of amplitude A gives A²/4 in its own channel.

    Bandwidths are 1.019 ERB (Glasberg and Moore 1990). Channels above half the sample rate are empty.
    """
    lanes_hz = np.pad(centres_hz, (0, -len(centres_hz) % _LANES), "edge")
    bandwidths_hz = 1.019 * (24.7 + lanes_hz / 9.265)
    poles = np.exp(2 * np.pi * (1j * lanes_hz - bandwidths_hz) / sound.sample_rate)
    frames = max(round(sound.duration_s * frame_rate), 1)
    edges = np.minimum(np.arange(frames + 1) * sound.sample_rate // frame_rate, len(sound.samples))
    real, imag, gains = np.array([poles.real, poles.imag, (1 - np.abs(poles)) ** 4], np.float32)
    power = _filter(sound.samples, real, imag, gains, edges)
    power[:, lanes_hz >= sound.sample_rate / 2] = 0
    return np.ascontiguousarray(power.T[: len(centres_hz)])


@compiled
def _filter(samples: Floats, real: Floats, imag: Floats, gains: Floats, edges: Ints) -> Floats:
    """Four complex one-pole filters in a row for each channel; frames × channels of mean power."""
    lanes = len(real)
    power = np.zeros((len(edges) - 1, lanes), np.float32)
    # Separate arrays, so that the compiler can see that they do not overlap.
    x1, y1, x2, y2 = np.zeros_like(real), np.zeros_like(real), np.zeros_like(real), np.zeros_like(real)
    x3, y3, x4, y4 = np.zeros_like(real), np.zeros_like(real), np.zeros_like(real), np.zeros_like(real)
    total = np.zeros_like(real)
    for frame in range(len(edges) - 1):
        total[:] = 0
        for index in range(edges[frame], edges[frame + 1]):
            sample = samples[index]
            for lane in range(lanes):
                a, b = real[lane], imag[lane]
                # The offset keeps silence from decaying into denormal numbers, which are very slow.
                drive = gains[lane] * sample + np.float32(1e-17)
                x, y = a * x1[lane] - b * y1[lane] + drive, a * y1[lane] + b * x1[lane]
                x1[lane], y1[lane] = x, y
                x, y = a * x2[lane] - b * y2[lane] + x, a * y2[lane] + b * x2[lane] + y
                x2[lane], y2[lane] = x, y
                x, y = a * x3[lane] - b * y3[lane] + x, a * y3[lane] + b * x3[lane] + y
                x3[lane], y3[lane] = x, y
                x, y = a * x4[lane] - b * y4[lane] + x, a * y4[lane] + b * x4[lane] + y
                x4[lane], y4[lane] = x, y
                total[lane] += x * x + y * y
        power[frame] = total / max(edges[frame + 1] - edges[frame], 1)
    return power
