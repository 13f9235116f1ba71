"""A noise floor that follows the background as it changes, for audio that arrives piece by piece."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.floor import CHUNK_FRAMES, Chunks, SharedLines, floor_and_tones

# The shape of the floor comes from this many chunks, about 10 s, or from all of a longer piece.
_MEMORY_CHUNKS = 300
# Its level is followed in bands too wide for a whistle to fill, through any change that lasts 0.4 s.
_BAND_BINS, _LASTING_CHUNKS = 32, 13
# Live audio has its floor worked out afresh only this often, which is most of the cost of a quiet cage.
_GATHERED_FRAMES = 4 * CHUNK_FRAMES


@dataclass(frozen=True)
class Floor:
    """The background under the frames of one spectrogram."""

    levels: Floats
    """Power, as chunks × bins."""
    rows: Ints
    """The row of `levels` for each frame."""
    usual: Floats
    """The power in each bin for most of the time."""
    tones: Floats
    """That of machines' tones alone. The other levels include it."""
    heard: Floats
    """The mean power of all the sound, background or not, in the latest chunks."""

    @cached_property
    def inverse(self) -> Floats:
        return 1 / self.levels


class RunningFloor:
    """Gives the floor under each piece of a spectrogram, from that piece and the seconds before it."""

    def __init__(self, shared: SharedLines | None = None) -> None:
        self._shared = shared
        self._chunks: Chunks | None = None
        self._left_over: Floats | None = None
        self._floor: Floor | None = None

    def follow(self, power: Spectrogram) -> Floor:
        """`power` holds the frames that come next."""
        count = len(power.values)
        if self._floor and self._left_over is not None and count < _GATHERED_FRAMES:
            # Small pieces are gathered, and meanwhile keep the floor as it was.
            self._left_over = np.concatenate([self._left_over, power.values])
            if len(self._left_over) >= _GATHERED_FRAMES:
                self._take(power.with_values(self._left_over[:_GATHERED_FRAMES]))
                self._left_over = self._left_over[_GATHERED_FRAMES:]
            return replace(self._floor, levels=self._floor.levels[-1:], rows=np.zeros(count, np.int64))
        self._left_over = power.values[:0].copy()
        return self._take(power)

    def _take(self, power: Spectrogram) -> Floor:
        chunks = Chunks.of(power)
        new = len(chunks.sounding)
        if self._chunks and new < _MEMORY_CHUNKS:
            kept = slice(new - _MEMORY_CHUNKS, None)
            values = np.concatenate([self._chunks.power.values[kept], chunks.power.values])
            sounding = np.concatenate([self._chunks.sounding[kept], chunks.sounding])
            chunks = Chunks(chunks.power.with_values(values), sounding)
        self._chunks = chunks
        gain = _gain(chunks)
        floor, tones = floor_and_tones(
            replace(chunks, power=chunks.power.with_values(chunks.power.values / gain)), self._shared
        )
        if len(lines := np.flatnonzero(tones)):
            # A machine is as loud whatever the rest of the background does.
            heard = np.sort(chunks.power.values[:, lines][chunks.is_usable], axis=0)
            tones[lines] = np.minimum(heard[len(heard) * 7 // 8], tones[lines] * gain[:, lines].max(axis=0))
        levels = np.maximum(gain[len(gain) - new :] * floor, tones)
        rows = np.arange(len(power.values)) // CHUNK_FRAMES
        self._floor = Floor(levels, rows, np.maximum(floor, tones), tones, chunks.power.values)
        return self._floor


def _gain(chunks: Chunks) -> Floats:
    """How much louder than usual the background is in each chunk and bin."""
    usable = np.flatnonzero(chunks.is_usable)
    values = chunks.power.values
    bands = values.shape[1] // _BAND_BINS
    if len(usable) < 2 * _LASTING_CHUNKS or not bands:
        return np.ones_like(values)
    width = values.shape[1] // bands
    level = np.sort(values[usable, : bands * width].reshape(-1, bands, width))[..., width * 2 // 5]
    # The least and then the most within a window: this keeps a step where it is, and removes what passes.
    level = _running(np.maximum, _running(np.minimum, level + np.float32(1e-30)))
    change = np.log(level / np.sort(level, axis=0)[len(level) // 2]).clip(-12, 12)
    nearest = np.searchsorted(usable, np.arange(len(values))).clip(max=len(usable) - 1)
    return np.exp(change[nearest] @ _between_bands(bands, width, values.shape[1]))


def _running(extreme: np.ufunc, rows: Floats) -> Floats:
    around = np.arange(len(rows)) + np.arange(_LASTING_CHUNKS)[:, None] - _LASTING_CHUNKS // 2
    return extreme.reduce(rows.take(around, axis=0, mode="clip"))


@lru_cache(maxsize=16)
def _between_bands(bands: int, width: int, bins: int) -> Floats:
    """The weights that interpolate from the bands' centres to every bin."""
    centres = (np.arange(bands) + 0.5) * width
    return np.array([np.interp(np.arange(bins), centres, row) for row in np.eye(bands)], np.float32)
