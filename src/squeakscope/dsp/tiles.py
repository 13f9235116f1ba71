"""One channel's spectrogram as tiles, at any zoom from hours to milliseconds, in bounded memory."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.recording import Recording
from squeakscope.dsp.picture import (
    Pixels,
    background,
    frame_power,
    to_pixels,
    window_samples,
    without_pooling_gain,
)
from squeakscope.dsp.stft import Stft

TILE_COLUMNS = 256

# Tiles with wider columns than this would take too long to read, and come from the summary.
_WIDEST_DIRECT_S = 0.008
_SUMMARY_ROWS, _MOST_SUMMARY_COLUMNS = 128, 1 << 19
_READ_SAMPLES = 1 << 19
_PROBES, _PROBE_FRAMES = 32, 4


@dataclass(frozen=True)
class Tile:
    pixels: Pixels
    """Its rows divide 0 Hz to the Nyquist frequency evenly, the first and last centred on those ends."""
    final: bool
    """False while some columns are only sampled; `refine` puts that right."""


class Tiles:
    """At `level` a column is 2**level samples wide, and shows the loudest frame in it: no call is skipped.

    Close views are computed when asked for. Distant ones come from a summary of at most 64 MB, which
    `refine` fills in piece by piece; until then they are drafted from a few samples.
    """

    def __init__(self, recording: Recording, channel: int = 1) -> None:
        self.recording, self.channel = recording, channel
        self._window = window_samples(recording.sample_rate)
        self._hop_level = int(np.log2(self._window * 0.7))
        self.finest_level = self._hop_level - 4
        self.coarsest_level = max((recording.length_samples // TILE_COLUMNS).bit_length(), self._hop_level)
        self._summary_level = max(
            int(np.log2(_WIDEST_DIRECT_S * recording.sample_rate)) + 1,
            (recording.length_samples // _MOST_SUMMARY_COLUMNS).bit_length(),
            self._hop_level,
        )
        pieces = (recording.length_samples >> self._summary_level) // TILE_COLUMNS + 1
        self._summary = np.zeros((pieces * TILE_COLUMNS, _SUMMARY_ROWS), np.uint8)
        self._done = np.zeros(pieces, bool)
        self._wanted = 0
        self._floor = self._measure_floor()
        self._draft = lru_cache(maxsize=64)(self._sample)

    def tile(self, level: int, index: int) -> Tile:
        """The columns from `index` × TILE_COLUMNS on. Past the end of the recording they are black."""
        frames = 1 << max(level - self._hop_level, 0)
        if level < self._summary_level:
            return Tile(without_pooling_gain(self._compute(level, index), frames), True)
        pieces = 1 << (level - self._summary_level)
        first, stop = index * pieces, (index + 1) * pieces
        pending = np.repeat(~self._done[first:stop], TILE_COLUMNS)
        part = self._summary[first * TILE_COLUMNS : stop * TILE_COLUMNS]
        pixels = np.zeros((TILE_COLUMNS, _SUMMARY_ROWS), np.uint8)
        whole = len(part) // pieces
        pixels[:whole] = part[: whole * pieces].reshape(whole, pieces, _SUMMARY_ROWS).max(axis=1)
        pixels[whole : whole + 1] = part[whole * pieces :].max(axis=0, initial=0)
        pixels = without_pooling_gain(pixels, frames * self._bins_a_row)
        if not pending.any():
            return Tile(pixels, True)
        self._wanted = first
        sampled = np.flatnonzero(np.logical_or.reduceat(pending, np.arange(0, len(pending), pieces)))
        pixels[sampled] = self._draft(level, index)[sampled]
        return Tile(pixels, False)

    def refine(self) -> bool:
        """Summarise one more piece, beginning where a draft was last given. False once none is left."""
        pending = np.flatnonzero(~self._done)
        if not len(pending):
            return False
        piece = int(pending[np.searchsorted(pending, self._wanted) % len(pending)])
        pixels = self._to_summary_rows(self._compute(self._summary_level, piece))
        self._summary[piece * TILE_COLUMNS : (piece + 1) * TILE_COLUMNS] = pixels
        self._done[piece] = True
        return True

    @property
    def _bins_a_row(self) -> int:
        return max(len(self._floor) // _SUMMARY_ROWS, 1)

    def _to_summary_rows(self, pixels: Pixels) -> Pixels:
        edges = (np.arange(_SUMMARY_ROWS) - 0.5) * (pixels.shape[1] - 1) / (_SUMMARY_ROWS - 1)
        return np.maximum.reduceat(pixels, np.ceil(edges.clip(0)).astype(int), axis=1)

    def _compute(self, level: int, index: int) -> Pixels:
        hop = 1 << min(level, self._hop_level)
        frames = (1 << level) // hop
        # Close up, zero padding keeps a slow sweep from looking like a string of beads.
        padding = 2 if level < self._hop_level - 1 else 1
        stft = Stft(self._window, hop, padding * self._window)
        step = min(max(_READ_SAMPLES >> level, 1), TILE_COLUMNS)
        loudest = [
            frame_power(self.recording, self.channel, column << level, step * frames, stft)
            .reshape(step, frames, -1)
            .max(axis=1)
            for column in range(index * TILE_COLUMNS, (index + 1) * TILE_COLUMNS, step)
        ]
        return to_pixels(np.concatenate(loudest), np.repeat(self._floor, padding)[: loudest[0].shape[1]])

    def _probe(self, first_samples: list[int], frames: int) -> Floats:
        """Places × frames × bins. The frames of one place do not overlap, so all share one transform."""
        length = frames * self._window
        samples = np.zeros((len(first_samples), length), np.float32)
        for row, first in zip(samples, first_samples, strict=True):
            if (stop := min(first + length, self.recording.length_samples)) > first:
                row[: stop - first] = self.recording.read(first, stop)[self.channel - 1]
        power = Stft(self._window, self._window).power(samples.ravel(), self._window // 2)
        return power.reshape(len(samples), frames, -1)

    def _sample(self, level: int, index: int) -> Pixels:
        width = TILE_COLUMNS // _PROBES
        places = [(index * TILE_COLUMNS + probe * width) << level for probe in range(_PROBES)]
        pixels = self._to_summary_rows(to_pixels(self._probe(places, _PROBE_FRAMES).max(axis=1), self._floor))
        return without_pooling_gain(pixels, _PROBE_FRAMES * self._bins_a_row).repeat(width, axis=0)

    def _measure_floor(self) -> Floats:
        places = np.linspace(0, self.recording.length_samples, _PROBES, endpoint=False).astype(int)
        power = self._probe(places.tolist(), 16)
        return background(power.reshape(-1, power.shape[2]))
