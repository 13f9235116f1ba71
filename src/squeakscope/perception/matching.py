"""Normalised cross-correlation of many templates with a cochleagram, each within its own channels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from squeakscope.core.arrays import Floats, Ints
from squeakscope.dsp.compiled import compiled

# Templates matched at a time, so that their correlations are still in the cache when they are searched.
_BATCH = 32
# A patch whose spread is below this share of the whole cochleagram's counts as constant: the rounding of
# the single-precision transforms follows the loudest parts, and would swamp a much fainter one.
_FLAT = 1e-3


@dataclass(frozen=True, eq=False)
class Template:
    """A block cut from a cochleagram, channels × frames."""

    values: Floats
    first_channel: int


class TemplateBank:
    """Templates as Fourier transforms along time, made once and matched with any number of cochleagrams.

    A cochleagram is transformed in overlapping blocks. One product, summed over a template's channels, and
    one inverse transform then give every lag; summed-area tables give each patch's mean and spread.
    """

    def __init__(self, templates: Sequence[Template]) -> None:
        # A row for each template: first channel, channels, frames, and where its spectra start.
        self._layout = np.array([(t.first_channel, *t.values.shape, 0) for t in templates], np.int64)
        # Channels are multiplied two at a time, so an odd number is made up with an empty one.
        rows = self._layout[:, 1] + self._layout[:, 1] % 2
        self._layout[:, 3] = np.cumsum(rows) - rows
        self._longest = int(self._layout[:, 2].max())
        self._size = max(1 << (2 * self._longest).bit_length(), 64)
        self._spectra = np.zeros((rows.sum(), 2, self._size // 2 + 1), np.float32)
        for template, (_, channels, _, start) in zip(templates, self._layout, strict=True):
            centred = template.values - template.values.mean(dtype=np.float64)
            unit = (centred / (np.sqrt(np.square(centred).sum()) or 1.0)).astype(np.float32)
            self._spectra[start : start + channels] = self._transform(unit)

    def match(self, cochleagram: Floats) -> tuple[Floats, Ints]:
        """Each template's highest Pearson correlation with a patch of its size, and that patch's first frame.

        Only whole overlaps count. A cochleagram shorter than a template is continued with silence, and a
        constant patch or template correlates at 0.
        """
        frames, hop = cochleagram.shape[1], self._size - self._longest + 1
        blocks = -(-frames // hop)
        padded = np.pad(cochleagram, ((0, 0), (0, (blocks - 1) * hop + self._size - frames)))
        padded = (padded - cochleagram.mean()).astype(np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(padded, self._size, axis=1)[:, ::hop]
        spectra = self._transform(np.pad(windows.transpose(1, 0, 2), ((0, 0), (0, 1), (0, 0))))
        sums, squares = _summed_areas(padded[:, : max(frames, self._longest)])
        flat = _FLAT**2 * float(np.square(padded).mean())
        best, frame = np.empty(len(self._layout), np.float32), np.empty(len(self._layout), np.int64)
        for first in range(0, len(self._layout), _BATCH):
            batch = slice(first, first + _BATCH)
            products = _multiply(self._spectra, self._layout[batch], spectra, frames, hop)
            covariances = scipy.fft.irfft(products, self._size)
            _search(
                covariances, self._layout[batch], sums, squares, flat, frames, hop, best[batch], frame[batch]
            )
        return best, frame

    def _transform(self, rows: Floats) -> Floats:
        """Real and imaginary parts in separate rows, which multiply faster than complex numbers."""
        spectra = scipy.fft.rfft(rows, self._size)
        return np.ascontiguousarray(np.stack([spectra.real, spectra.imag], axis=-2))


@compiled
def _summed_areas(values: Floats) -> tuple[Floats, Floats]:
    channels, frames = values.shape
    sums, squares = np.zeros((channels + 1, frames + 1)), np.zeros((channels + 1, frames + 1))
    for channel in range(channels):
        total = total_square = 0.0
        for frame in range(frames):
            value = np.float64(values[channel, frame])
            total += value
            total_square += value * value
            sums[channel + 1, frame + 1] = sums[channel, frame + 1] + total
            squares[channel + 1, frame + 1] = squares[channel, frame + 1] + total_square
    return sums, squares


@compiled
def _multiply(bank: Floats, layout: Ints, spectra: Floats, frames: int, hop: int) -> Floats:
    """Cross-spectra summed over channels: a row for each block that a template needs, template by template."""
    bins = bank.shape[2]
    blocks = np.maximum(frames - layout[:, 2], 0) // hop + 1
    products = np.empty((blocks.sum(), bins), np.complex64)
    real, imag = np.empty(bins, np.float32), np.empty(bins, np.float32)
    row = 0
    for index in range(len(layout)):
        first, channels, _, start = layout[index]
        for block in range(blocks[index]):
            real[:] = 0
            imag[:] = 0
            template, sound = bank[start:], spectra[block, first:]
            for pair in range(0, channels, 2):
                for k in range(bins):
                    x = y = np.float32(0)
                    for step in range(2):
                        c = pair + step
                        x += sound[c, 0, k] * template[c, 0, k] + sound[c, 1, k] * template[c, 1, k]
                        y += sound[c, 1, k] * template[c, 0, k] - sound[c, 0, k] * template[c, 1, k]
                    real[k] += x
                    imag[k] += y
            for k in range(bins):
                products[row, k] = complex(real[k], imag[k])
            row += 1
    return products


@compiled
def _search(
    covariances: Floats,
    layout: Ints,
    sums: Floats,
    squares: Floats,
    flat: float,
    frames: int,
    hop: int,
    best: Floats,
    best_frame: Ints,
) -> None:
    """Divide by each patch's spread, and keep the highest correlation of each template."""
    correlations = np.empty(hop, np.float32)
    row = 0
    for index in range(len(layout)):
        low, channels, length, _ = layout[index]
        high, count, lags = low + channels, channels * length, max(frames - length, 0) + 1
        highest, where = np.float32(-2), 0
        for start in range(0, lags, hop):
            width, end = min(hop, lags - start), start + length
            a, b, c, d = sums[high, end:], sums[high, start:], sums[low, end:], sums[low, start:]
            e, f, g, h = squares[high, end:], squares[high, start:], squares[low, end:], squares[low, start:]
            covariance = covariances[row]
            for lag in range(width):
                total = a[lag] - b[lag] - c[lag] + d[lag]
                spread = e[lag] - f[lag] - g[lag] + h[lag] - total * total / count
                value = covariance[lag] / np.sqrt(np.float32(spread))
                correlations[lag] = value if spread > flat * count else np.float32(0)
            for lag in range(width):
                if correlations[lag] > highest:
                    highest, where = correlations[lag], start + lag
            row += 1
        best[index], best_frame[index] = min(float(highest), 1.0), where
