"""BootSnap's gammatone image of a call, for any band, length and sample rate."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import scipy.fft
from numpy.typing import NDArray
from pydantic import Field, model_validator

from squeakscope.core.arrays import Floats
from squeakscope.core.settings import Settings
from squeakscope.dsp.block import Block
from squeakscope.dsp.floor import noise_floor
from squeakscope.dsp.sigmoid_bank import FILTERS, log_bands, sigmoid_centres, sigmoid_weights
from squeakscope.dsp.stft import Stft, periodic_window
from squeakscope.dsp.ultrasound import FIRST_BIN, STOP_BIN, block_floor, ultrasound_power, ultrasound_stft

Image = NDArray[np.uint8]
"""Frames × 64 filters: the level above the background, in `STEPS_A_NEPER`. Its padding is left out."""

IMAGE_VERSION = 1
FRAMES = 401
STEPS_A_NEPER = 16

_MARGIN_FRAMES = 6
_WINDOW_HOPS = 5
_PAPER_BANK_HZ = (68_000.0, 9_375.0)
_PAPER_CENTRES_HZ = sigmoid_centres(*_PAPER_BANK_HZ)[:FILTERS]
_PAPER_BINS_HZ = (20_000.0, 120_000.0)
# Sound more than 52 dB below a call's loudest point is the window's leakage, if it is above the background at all.
_RANGE_NEPERS = 12.0


class View(Settings):
    """What an image shows. The defaults give the paper's filters and its frames of 2.5 ms every 0.5 ms."""

    low_hz: float = Field(float(_PAPER_CENTRES_HZ[0]), gt=0)
    midpoint_hz: float = _PAPER_BANK_HZ[0]
    high_hz: float = float(_PAPER_CENTRES_HZ[-1])
    length_s: float = Field(0.2, ge=0.02, le=60)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.low_hz < self.midpoint_hz < self.high_hz:
            raise ValueError(
                f"low_hz, midpoint_hz and high_hz must rise in that order, but are {self.low_hz:g}, "
                f"{self.midpoint_hz:g} and {self.high_hz:g}"
            )
        return self

    def on_paper_axis(self, hz: Floats) -> Floats:
        """Frequencies moved so that the band's ends and midpoint fall on those of the paper's bank."""
        below = (_PAPER_BANK_HZ[0] - _PAPER_CENTRES_HZ[0]) / (self.midpoint_hz - self.low_hz)
        above = (_PAPER_CENTRES_HZ[-1] - _PAPER_BANK_HZ[0]) / (self.high_hz - self.midpoint_hz)
        return _PAPER_BANK_HZ[0] + (hz - self.midpoint_hz) * np.where(hz < self.midpoint_hz, below, above)

    def filters_heard(self, sample_rate: int) -> int:
        """How many filters lie below the Nyquist frequency. The rest stay blank."""
        return int(np.searchsorted(_PAPER_CENTRES_HZ, self.on_paper_axis(np.array(sample_rate / 2)), "right"))


@dataclass(frozen=True)
class _Bank:
    stft: Stft
    bins_hz: Floats
    weights: Floats


def call_images(block: Block, start_s: Floats, end_s: Floats, view: View) -> list[Image]:
    """An image of each call with a small margin. A call longer than the view is squeezed to fit, not cut.

    Levels are relative to the block's noise floor, so they depend on neither gain nor microphone.
    """
    bank, rate = _bank(view, block.sample_rate), block.sample_rate
    if not (len(block.samples) and bank.weights.any()):
        return [np.zeros((1, FILTERS), np.uint8) for _ in start_s]
    background = _background(block, view) @ bank.weights
    weights = bank.weights / np.where(background > 0, background, 1)
    hop, window = bank.stft.hop_samples, bank.stft.window_samples
    images = []
    for call_s in zip(start_s - block.start_s, end_s - block.start_s, strict=True):
        first = min(max(round(call_s[0] * rate) - _MARGIN_FRAMES * hop, 0), len(block.samples) - 1)
        stop = min(max(round(call_s[1] * rate) + _MARGIN_FRAMES * hop, first + 1), len(block.samples))
        step = max(hop, -(-(stop - first) // FRAMES))
        stft = Stft(window, step, bank.stft.fft_samples, "hamming", bank.stft.first_bin, bank.stft.stop_bin)
        lead = min(first, window // 2)
        power = stft.power(block.samples[first - lead : stop + window // 2], lead)
        levels = log_bands(power[: -(-(stop - first) // step)], weights)
        levels -= np.maximum(levels.max() - _RANGE_NEPERS, 0)
        images.append((np.fmax(levels, 0) * STEPS_A_NEPER + 0.5).astype(np.uint8))
    return images


@lru_cache(maxsize=32)
def _bank(view: View, sample_rate: int) -> _Bank:
    hop = max(round(sample_rate * view.length_s / (FRAMES - 1)), 1)
    window = _WINDOW_HOPS * hop
    size = scipy.fft.next_fast_len(window, real=True)
    bins_hz = np.fft.rfftfreq(size, 1 / sample_rate)
    moved_hz = view.on_paper_axis(bins_hz)
    first = int(np.searchsorted(moved_hz, _PAPER_BINS_HZ[0] - 1))
    stop = max(int(np.searchsorted(moved_hz, _PAPER_BINS_HZ[1] + 1)), 1)
    weights = sigmoid_weights(moved_hz[first:stop], *_PAPER_BANK_HZ)
    weights[:, view.filters_heard(sample_rate) :] = 0
    return _Bank(Stft(window, hop, size, "hamming", first, stop), bins_hz[first:stop], weights)


def _background(block: Block, view: View) -> Floats:
    """The noise floor in the bank's bins. In ultrasound it is the one that the measurements have found."""
    bank, shared = _bank(view, block.sample_rate), ultrasound_stft(block.sample_rate)
    bin_hz = block.sample_rate / shared.window_samples
    if view.low_hz < 2 * FIRST_BIN * bin_hz or view.high_hz > STOP_BIN * bin_hz:
        return noise_floor(block.shared(bank.stft))
    floor = block.shared(block_floor)
    floor_hz = block.shared(ultrasound_power).low_hz + bin_hz * np.arange(len(floor))
    ours, theirs = (np.square(periodic_window(s.window, s.window_samples)).sum() for s in (bank.stft, shared))
    return (np.interp(bank.bins_hz, floor_hz, floor) * ours / theirs).astype(np.float32)
