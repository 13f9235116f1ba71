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
# Bins this far below the loudest sound hold nothing but leakage and rounding.
_DYNAMIC_RANGE = 3e-8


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
    chunks, sounding_frames = _chunk_means(power)
    if not len(chunks):
        return np.ones(power.shape[1], np.float32)
    floor, least = _quiet_mean(chunks), chunks.max() * _DYNAMIC_RANGE
    is_brief = sounding_frames * spectrogram.hop_s < SHORTEST_TONE_S
    # Synthetic calls between digital silences have no background at all, so no line in them is a machine's.
    is_synthetic = sounding_frames < len(power) and np.median(floor) < 10 * least
    if is_brief or is_synthetic:
        padded = np.pad(floor, _SMOOTHING_BINS // 2, mode="reflect")
        floor = np.median(np.lib.stride_tricks.sliding_window_view(padded, _SMOOTHING_BINS), axis=1)
    return np.maximum(floor, max(least, 1e-30), dtype=np.float32)


@compiled
def _chunk_means(power: Floats) -> tuple[Floats, int]:
    """The mean spectrum of each run of frames that are not digital silence, and how many such frames there are."""
    bins = power.shape[1]
    sums = np.zeros((len(power) // _CHUNK_FRAMES + 1, bins), np.float32)
    count = 0
    for frame in range(len(power) if bins else 0):
        row, total = power[frame], sums[count // _CHUNK_FRAMES]
        if row[0] + row[bins // 2] > 0:
            for i in range(bins):
                total[i] += row[i]
            count += 1
    means = sums[: max(count // _CHUNK_FRAMES, min(count, 1))]
    for total in means:
        for i in range(bins):
            total[i] /= min(count, _CHUNK_FRAMES)
    return means, count


def _quiet_mean(chunks: Floats) -> Floats:
    level = chunks.min(axis=0)
    # A chunk of pure noise varies by about 20 %, so these limits take in the noise and leave out the calls.
    for limit in (3.0, 1.7):
        quiet = (chunks <= limit * level).astype(np.float32)
        level = np.einsum("ij,ij->j", chunks, quiet) / quiet.sum(axis=0)
    return level
