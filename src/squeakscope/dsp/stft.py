"""The short-time Fourier transform."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import scipy.fft

from squeakscope.core.arrays import Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled

Window = Literal["hann", "hamming"]

# Frames transformed together: few enough to stay in the processor's cache, and enough that threads seldom
# wait for the GIL.
_BATCH_FRAMES = 512


@dataclass(frozen=True)
class Stft:
    """A transform from a block to its unnormalised power, |FFT|², under a periodic window.

    Frame n is centred on sample n × hop of the *recording*, so overlapping blocks agree on their frames.
    The block's ends are reflected.
    """

    window_samples: int
    hop_samples: int
    fft_samples: int | None = None
    """Zero-padded length; by default the window's."""
    window: Window = "hann"
    first_bin: int = 0
    stop_bin: int | None = None
    """One past the last bin kept; by default and at most, one past the Nyquist bin."""

    def __call__(self, block: Block) -> Spectrogram:
        offset = -block.start_sample % self.hop_samples
        bin_hz = block.sample_rate / (self.fft_samples or self.window_samples)
        return Spectrogram(
            self.power(block.samples, offset),
            "power",
            start_s=(block.start_sample + offset) / block.sample_rate,
            hop_s=self.hop_samples / block.sample_rate,
            low_hz=self.first_bin * bin_hz,
            bin_hz=bin_hz,
        )

    def power(self, samples: Floats, first_centre: int = 0) -> Floats:
        """Float32 frames × bins, for frames centred on `first_centre` and every hop after it."""
        size = self.fft_samples or self.window_samples
        stop = min(self.stop_bin or size, size // 2 + 1)
        count = len(range(first_centre, len(samples), self.hop_samples))
        samples = np.ascontiguousarray(samples, np.float32)
        window = periodic_window(self.window, self.window_samples)
        power = np.empty((count, max(stop - self.first_bin, 0)), np.float32)
        frames = np.zeros((min(count, _BATCH_FRAMES), size), np.float32)
        for first in range(0, count, _BATCH_FRAMES):
            rows = power[first : first + _BATCH_FRAMES]
            batch = frames[: len(rows)]
            start = first_centre + first * self.hop_samples - self.window_samples // 2
            _cut_frames(samples, start, self.hop_samples, window, batch)
            _square(scipy.fft.rfft(batch).view(np.float32), self.first_bin, rows)
        return power


@lru_cache(maxsize=64)
def periodic_window(name: Window, length: int) -> Floats:
    """A float32 window, without the half second that importing scipy.signal costs."""
    symmetric = np.hanning if name == "hann" else np.hamming
    return symmetric(length + 1)[:-1].astype(np.float32)


@compiled
def _cut_frames(samples: Floats, start: int, hop: int, window: Floats, frames: Floats) -> None:
    length, width = len(samples), len(window)
    period = max(2 * length - 2, 1)
    for row in range(len(frames)):
        first = start + row * hop
        frame = frames[row]
        if first >= 0 and first + width <= length:
            inside = samples[first : first + width]
            for i in range(width):
                frame[i] = inside[i] * window[i]
        else:
            for i in range(width):
                folded = (first + i) % period
                frame[i] = samples[min(folded, period - folded)] * window[i]


@compiled
def _square(interleaved: Floats, first_bin: int, power: Floats) -> None:
    for row in range(len(power)):
        parts = interleaved[row, 2 * first_bin :]
        out = power[row]
        for i in range(len(out)):
            out[i] = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
