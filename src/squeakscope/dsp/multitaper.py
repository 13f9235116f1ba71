"""USVSEG's multitaper spectrogram."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from scipy.linalg import eigh_tridiagonal

from squeakscope.core.arrays import Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled

FRAME_SAMPLES = 512
_TAPERS, _HALF_BANDWIDTH_BINS = 6, 3
_BATCH_FRAMES = 32


@dataclass(frozen=True)
class Multitaper:
    """A transform to the mean magnitude under six Slepian tapers.

    Frame n starts at sample n × hop of the recording. Only frames that fit in the block are given.
    """

    hop_samples: int

    def __call__(self, block: Block) -> Spectrogram:
        offset = -block.start_sample % self.hop_samples
        samples = np.ascontiguousarray(block.samples[offset:], np.float32)
        count = len(range(0, len(samples) - FRAME_SAMPLES + 1, self.hop_samples))
        magnitude = np.empty((count, FRAME_SAMPLES // 2 + 1), np.float32)
        tapered = np.empty((_BATCH_FRAMES, _TAPERS, FRAME_SAMPLES), np.float32)
        for first in range(0, count, _BATCH_FRAMES):
            rows = magnitude[first : first + _BATCH_FRAMES]
            batch = tapered[: len(rows)]
            _taper(samples[first * self.hop_samples :], self.hop_samples, slepian_tapers(), batch)
            _mean_magnitude(scipy.fft.rfft(batch).view(np.float32), rows)
        return Spectrogram(
            magnitude,
            "magnitude",
            start_s=(block.start_sample + offset + FRAME_SAMPLES / 2) / block.sample_rate,
            hop_s=self.hop_samples / block.sample_rate,
            low_hz=0,
            bin_hz=block.sample_rate / FRAME_SAMPLES,
        )


@cache
def slepian_tapers() -> Floats:
    """Unit-energy tapers as rows: `scipy.signal.windows.dpss` up to sign, without its slow import."""
    n = np.arange(FRAME_SAMPLES)
    diagonal = ((FRAME_SAMPLES - 1) / 2 - n) ** 2 * np.cos(2 * np.pi * _HALF_BANDWIDTH_BINS / FRAME_SAMPLES)
    largest = (FRAME_SAMPLES - _TAPERS, FRAME_SAMPLES - 1)
    _, vectors = eigh_tridiagonal(
        diagonal, n[1:] * (FRAME_SAMPLES - n[1:]) / 2, select="i", select_range=largest
    )
    return np.ascontiguousarray(vectors.T[::-1], np.float32)


@compiled
def _taper(samples: Floats, hop: int, tapers: Floats, tapered: Floats) -> None:
    for frame in range(len(tapered)):
        inside = samples[frame * hop :]
        for k in range(_TAPERS):
            taper, out = tapers[k], tapered[frame, k]
            for i in range(FRAME_SAMPLES):
                out[i] = inside[i] * taper[i]


@compiled
def _mean_magnitude(interleaved: Floats, magnitude: Floats) -> None:
    for frame in range(len(magnitude)):
        out = magnitude[frame]
        out[:] = 0
        for k in range(_TAPERS):
            parts = interleaved[frame, k]
            for i in range(len(out)):
                power = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
                out[i] += np.sqrt(power) * np.float32(1 / _TAPERS)
