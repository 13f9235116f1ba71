"""The noise floor: what each frequency holds when no animal is calling."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from squeakscope.core.arrays import Bools, Floats
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.compiled import compiled

LONGEST_CALL_S = 5.5
"""A line that goes on unbroken for longer than this is a machine's."""
SHORTEST_TONE_S = 0.75
"""In less audio than this, a line that lasts throughout is taken for a call."""

_CHUNK_FRAMES = 32
_SMOOTHING_BINS = 61
# A line is this many times above the bins around it.
_LINE_RATIO = 2.5
# Bins this far below the loudest sound hold nothing but leakage and rounding.
_DYNAMIC_RANGE = 3e-8


def noise_floor(spectrogram: Spectrogram) -> Floats:
    """The mean background power of each bin, always above zero.

    It is found from each bin's quieter stretches, so a steady machine tone is part of the floor while a
    call is not, even if it fills nearly all of the block. Digital silence is passed over.
    """
    power = spectrogram.values
    chunks, sounding_frames = _chunk_means(power)
    if not len(chunks):
        return np.ones(power.shape[1], np.float32)
    least = max(chunks.max() * _DYNAMIC_RANGE, 1e-30)
    ranked = np.sort(np.ascontiguousarray(chunks.T))
    lowest, floor = (_quiet_mean(chunks, ranked[:, rank]) + least for rank in (0, len(chunks) // 4))
    louder = ranked[:, len(chunks) * 7 // 8] + least

    # A lull lowers every bin for a moment, and is passed over. Long calls raise only a few bins.
    rise = floor / lowest
    floor = np.where(rise > _LINE_RATIO * _smoothed(rise), lowest, floor)
    # So does a machine that starts or stops within the block, but it does not pause for breath.
    lines = np.flatnonzero(louder > _LINE_RATIO * _smoothed(louder))
    sounding = chunks[:, lines] > np.maximum(louder / 8, 2 * lowest)[lines]
    machines = lines[_longest_run(sounding) * _CHUNK_FRAMES * spectrogram.hop_s > LONGEST_CALL_S]
    floor[machines] = louder[machines]

    smooth = _smoothed(floor)
    is_brief = sounding_frames * spectrogram.hop_s < SHORTEST_TONE_S
    # Synthetic calls between digital silences have no background at all, so no line in them is a machine's.
    if is_brief or (sounding_frames < len(power) and np.median(floor) < 10 * least):
        return smooth.astype(np.float32)

    # A tone wavers and drifts, so the bins around it take their louder level, up to about the tone's own.
    tone = sliding_window_view(np.pad(floor * (floor > _LINE_RATIO * smooth), 3), 7).max(axis=1)
    return np.maximum(floor, np.minimum(louder, 2 * tone)).astype(np.float32)


def _longest_run(on: Bools) -> Floats:
    """The most rows in a row that are on, for each column."""
    count = np.cumsum(on, axis=0)
    return (count - np.maximum.accumulate(count * ~on, axis=0)).max(axis=0)


def _smoothed(values: Floats) -> Floats:
    """A running median along frequency, which ignores narrow lines."""
    half = _SMOOTHING_BINS // 2
    windows = sliding_window_view(np.pad(values, half, mode="reflect"), _SMOOTHING_BINS)
    return np.sort(windows)[:, half]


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


def _quiet_mean(chunks: Floats, level: Floats) -> Floats:
    """Each bin's mean over the chunks that are not much louder than a first guess at its level."""
    # A chunk of pure noise varies by about 20 %, so these limits take in the noise and leave out the calls.
    for limit in (2.5, 1.7):
        quiet = (chunks <= limit * level).astype(np.float32)
        level = np.einsum("ij,ij->j", chunks, quiet) / quiet.sum(axis=0)
    return level
