"""The spectrogram and noise floor that the default detector and the measurements share."""

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.stft import Stft

FRAME_S = 0.002
FIRST_BIN, STOP_BIN = 16, 256
"""With 500 Hz bins: from 8 kHz, to show the lower harmonics of audible squeaks, up to 128 kHz."""
SHORTEST_TONE_S = 0.75
"""In less audio than this, a narrow line that lasts throughout is taken for a call, not for a machine."""

_CHUNK_FRAMES = 32
_SMOOTHING_BINS = 61
# Rows this far below the strongest hold nothing but leakage and rounding.
_DYNAMIC_RANGE = 1e-8


def ultrasound_stft(sample_rate: int) -> Stft:
    """Frames of 2 ms every 1 ms at any rate, so that audio is never resampled and bins stay near 500 Hz."""
    hop = max(round(sample_rate * FRAME_S / 2), 1)
    return Stft(2 * hop, hop, first_bin=FIRST_BIN, stop_bin=STOP_BIN)


def ultrasound_power(block: Block) -> Spectrogram:
    """Power from 8 kHz up to 128 kHz or the Nyquist frequency. Ask for it through `block.shared`."""
    return ultrasound_stft(block.sample_rate)(block)


def block_floor(block: Block) -> Floats:
    """The noise floor of `ultrasound_power`. Ask for it through `block.shared`."""
    return noise_floor(block.shared(ultrasound_power))


def noise_floor(spectrogram: Spectrogram) -> Floats:
    """The mean background power of each bin, always above zero.

    It is found from each bin's quietest stretches, so a steady machine tone is part of the floor while a
    call is not, even if it fills nearly all of the block. Digital silence is passed over.
    """
    power = spectrogram.values
    floor = _quiet_mean(power, _CHUNK_FRAMES)
    if len(power) * spectrogram.hop_s < SHORTEST_TONE_S and len(floor):
        padded = np.pad(floor, _SMOOTHING_BINS // 2, mode="reflect")
        floor = np.median(np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHING_BINS), axis=1)
    return np.maximum(floor, max(floor.max(initial=0) * _DYNAMIC_RANGE, 1e-20)).astype(np.float32)


@compiled
def _quiet_mean(power: Floats, chunk_frames: int) -> Floats:
    bins = power.shape[1]
    means = np.zeros((len(power) // chunk_frames + 1, bins), np.float32)
    sounding = filled = 0
    for frame in range(len(power) if bins else 0):
        row, mean = power[frame], means[sounding]
        if row[0] + row[bins // 2] > 0:
            for i in range(bins):
                mean[i] += row[i]
            filled += 1
            if filled == chunk_frames:
                sounding, filled = sounding + 1, 0
    if filled and not sounding:
        sounding, chunk_frames = 1, filled
    level = np.full(bins, np.inf if sounding else 0, np.float32)
    for chunk in range(sounding):
        for i in range(bins):
            level[i] = min(level[i], means[chunk, i])
    # A chunk of pure noise varies by about 20 %, so these limits take in the noise and leave out the calls.
    for limit in (np.float32(3), np.float32(1.7)):
        total, count = np.zeros(bins, np.float32), np.zeros(bins, np.float32)
        for chunk in range(sounding):
            for i in range(bins):
                quiet = np.float32(means[chunk, i] <= limit * level[i])
                total[i] += quiet * means[chunk, i]
                count[i] += quiet
        for i in range(bins):
            level[i] = total[i] / max(count[i], 1)
    for i in range(bins):
        level[i] /= chunk_frames
    return level
