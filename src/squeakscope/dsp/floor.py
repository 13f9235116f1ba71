"""The noise floor: what each frequency holds when no animal is calling."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.compiled import compiled

LONGEST_CALL_S = 5.5
"""A line that goes on unbroken for longer than this is a machine's."""
CHUNK_FRAMES = 32
LINE_RATIO = 2.5
"""A line is this many times above the bins around it."""

ALARM_HZ = (18_000, 34_000)
"""Where rats' alarm calls lie."""

# In less audio than this, a line that lasts throughout is taken for a call.
_SHORTEST_TONE_S = 0.75
# So is, in longer audio, one that may be a rat's alarm call: it wavers, or is loud and of the usual length.
_WAVER_HZ, _LOUD_ALARM_RATIO, _USUAL_ALARM_S = 250.0, 100.0, 2.5
_LONGEST_HIGH_CALL_S = 1.5
_RAISED_RATIO = 1.4
_SMOOTHING_BINS = 61
# Bins this far below the loudest sound hold nothing but leakage and rounding.
_DYNAMIC_RANGE = 3e-8

# Gives the bins in which the recordings made beside this one hold a line too, or None if there are none.
SharedLines = Callable[[], Bools | None]


@dataclass(frozen=True)
class Chunks:
    """The mean spectrum of each run of CHUNK_FRAMES frames, less any digital silence."""

    power: Spectrogram
    sounding: Floats
    """The number of frames in each mean."""

    @classmethod
    def of(cls, spectrogram: Spectrogram) -> Self:
        means, sounding = _chunk_means(spectrogram.values)
        return cls(replace(spectrogram, values=means, hop_s=spectrogram.hop_s * CHUNK_FRAMES), sounding)

    @property
    def is_usable(self) -> Bools:
        """The chunks with enough sound for a steady mean, or failing those the fullest."""
        return self.sounding >= np.clip(self.sounding.max(initial=0), 1, CHUNK_FRAMES / 2)


def noise_floor(spectrogram: Spectrogram, shared: SharedLines | None = None) -> Floats:
    """The mean background power of each bin, always above zero.

    It is found from each bin's quieter stretches, so a steady machine tone is part of the floor while a
    call is not, even if it fills nearly all of the audio.
    """
    return np.maximum(*floor_and_tones(Chunks.of(spectrogram), shared))


def floor_and_tones(chunks: Chunks, shared: SharedLines | None = None) -> tuple[Floats, Floats]:
    """The floor without machines' tones, and their level, which is zero in most bins."""
    power = chunks.power.with_values(chunks.power.values[chunks.is_usable])
    values, none = power.values, np.zeros(power.values.shape[1], np.float32)
    if not values.size:
        return none + 1, none
    floor, louder, least = _quiet_and_loud(power)
    smooth = _smoothed(floor)
    # Synthetic calls between digital silences have no background at all, so no line in them is a machine's.
    if (chunks.sounding[:-1] < CHUNK_FRAMES).any() and np.median(floor) < 10 * least:
        return smooth, none
    if len(values) * power.hop_s <= LONGEST_CALL_S:
        floor = np.where(_may_be_a_call(power, floor / smooth, shared), smooth, floor)
    # A tone wavers and drifts, so the bins around it take their louder level, up to about the tone's own.
    tone = _widened(floor * (floor > LINE_RATIO * smooth), 3)
    return np.where(tone > 0, smooth, floor), np.maximum(floor * (tone > 0), np.minimum(louder, 2 * tone))


def raised_bins(spectrogram: Spectrogram) -> Bools:
    """The bins that stand above those around them from start to end."""
    chunks = Chunks.of(spectrogram)
    if not chunks.is_usable.any():
        return np.zeros(spectrogram.values.shape[1], bool)
    floor = _quiet_and_loud(chunks.power.with_values(chunks.power.values[chunks.is_usable]))[0]
    return floor > _RAISED_RATIO * _smoothed(floor)


def _quiet_and_loud(power: Spectrogram) -> tuple[Floats, Floats, float]:
    """Each bin's level without calls and in its louder moments, and the least level that means anything."""
    chunks = power.values
    least = max(float(chunks.max()) * _DYNAMIC_RANGE, 1e-30)
    ranked = np.sort(np.ascontiguousarray(chunks.T))
    lowest, floor = (_quiet_mean(chunks, ranked[:, rank]) + least for rank in (0, len(chunks) // 4))
    louder = ranked[:, len(chunks) * 7 // 8] + least

    # A lull lowers every bin for a moment, and is passed over. Long calls raise only a few bins.
    rise = floor / lowest
    floor = np.where(rise > LINE_RATIO * _smoothed(rise), np.clip(_smoothed(floor), lowest, floor), floor)
    # So does a machine that starts or stops within the block, but it does not pause for breath.
    lines = np.flatnonzero((louder > LINE_RATIO * _smoothed(louder)) & (2 * louder > _widened(louder, 3)))
    sounding = chunks[:, lines] > np.maximum(louder / 8, 2 * lowest)[lines]
    lasts_s, is_low = _longest_run(sounding) * power.hop_s, power.frequencies_hz[lines] <= ALARM_HZ[1]
    # Only alarm calls, and so their harmonics, go on for seconds.
    may_be_alarm = (is_low & (lasts_s > _LONGEST_HIGH_CALL_S / 2) & (lasts_s <= LONGEST_CALL_S)).any()
    machines = lines[lasts_s > np.where(is_low | may_be_alarm, LONGEST_CALL_S, _LONGEST_HIGH_CALL_S)]
    floor[machines] = louder[machines]
    return floor, louder, least


def _may_be_a_call(power: Spectrogram, height: Floats, shared: SharedLines | None) -> Bools:
    """In audio that one call could fill, the bins whose level is not to be taken for background."""
    duration_s, hz = len(power.values) * power.hop_s, power.frequencies_hz
    is_call = np.full(len(height), duration_s < _SHORTEST_TONE_S)
    is_certain = np.zeros(len(height), bool)
    low = np.where((hz >= ALARM_HZ[0]) & (hz <= ALARM_HZ[1]), height, 0)
    if low.max() > 2 * LINE_RATIO:
        near = np.abs(hz - hz[low.argmax()]) <= 3000
        excess = power.values[:, near] ** 2
        course_hz = excess @ hz[near] / (excess.sum(axis=1) + 1e-38)
        wavers = np.ptp(np.quantile(course_hz, [0.1, 0.9])) > _WAVER_HZ
        if wavers or (low.max() > _LOUD_ALARM_RATIO and duration_s < _USUAL_ALARM_S):
            multiple = np.maximum(np.rint(hz / np.median(course_hz)), 1)
            is_alarm = np.abs(hz / multiple - np.median(course_hz)) <= 1500 + 2500 / multiple
            is_call |= is_alarm
            is_certain = is_alarm & wavers
    if (
        shared
        and (is_call & ~is_certain & (height > _RAISED_RATIO)).any()
        and (lines := shared()) is not None
    ):
        is_call &= is_certain | (_widened(lines.astype(np.float32), 2) == 0)
    return is_call


def _widened(values: Floats, bins: int) -> Floats:
    return values[_windows(len(values), bins).T].max(axis=0)


def _longest_run(on: Bools) -> Ints:
    """The most rows in a row that are on, for each column."""
    count = np.cumsum(on, axis=0)
    return (count - np.maximum.accumulate(count * ~on, axis=0)).max(axis=0)


def _smoothed(values: Floats) -> Floats:
    """A running median along frequency, which ignores narrow lines."""
    half = _SMOOTHING_BINS // 2
    return np.sort(values[_windows(len(values), half)])[:, half]


@lru_cache(maxsize=32)
def _windows(bins: int, reach: int) -> Ints:
    """For each bin, those within reach of it, reflected at the ends of the band."""
    return sliding_window_view(np.pad(np.arange(bins), reach, mode="reflect"), 2 * reach + 1).copy()


def _quiet_mean(chunks: Floats, level: Floats) -> Floats:
    """Each bin's mean over the chunks that are not much louder than a first guess at its level."""
    # A chunk of pure noise varies by about 20 %, so these limits take in the noise and leave out the calls.
    for limit in (2.5, 1.7):
        quiet = (chunks <= limit * level).astype(np.float32)
        level = np.einsum("ij,ij->j", chunks, quiet) / quiet.sum(axis=0)
    return level


@compiled
def _chunk_means(power: Floats) -> tuple[Floats, Floats]:
    bins = power.shape[1]
    count = (len(power) + CHUNK_FRAMES - 1) // CHUNK_FRAMES
    means, sounding = np.zeros((count, bins), np.float32), np.zeros(count, np.float32)
    for frame in range(len(power) if bins else 0):
        row, total = power[frame], means[frame // CHUNK_FRAMES]
        if row[0] + row[bins // 2] > 0:
            for i in range(bins):
                total[i] += row[i]
            sounding[frame // CHUNK_FRAMES] += 1
    for chunk in range(count):
        total = means[chunk]
        for i in range(bins if sounding[chunk] else 0):
            total[i] /= sounding[chunk]
    return means, sounding
