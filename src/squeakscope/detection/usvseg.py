"""USVSEG's segmentation (Tachibana et al. 2020): a threshold on a flattened multitaper spectrogram."""

from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np
from pydantic import Field

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings, high_hz_field, low_hz_field
from squeakscope.detection.runs import MARGIN_S, MAX_GAP_S, Runs, begun_earlier
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.multitaper import FRAME_SAMPLES, Multitaper

_HOP_S = 0.0005
_BINS = FRAME_SAMPLES // 2 + 1
_STEP_DB, _STEPS = 0.1, 100
_TILE_FRAMES = 256
# The histogram understates the noise behind the gate and in a clip of few frames. There the spread is raised
# until a quarter of the frames peak below this many standard deviations, as they do in plain noise.
_QUIET_PEAK_SD = 1.8
_FEW_FRAMES = 100


class UsvsegSettings(BandSettings):
    low_hz: float = low_hz_field(30_000)
    high_hz: float = high_hz_field(120_000, most=500_000)
    threshold_sd: float = Field(
        4.5,
        gt=0,
        le=50,
        description="A call stands this many standard deviations above the noise. Lower finds more.",
        json_schema_extra={"search": [2.5, 8]},
    )
    min_duration_s: float = Field(
        0.005,
        ge=0.0005,
        le=0.1,
        description="Shorter sounds are dropped.",
        json_schema_extra={"search": [0.002, 0.02], "log": True},
    )
    max_duration_s: float = Field(0.3, gt=0, le=5, description="Longer sounds are dropped.")
    min_gap_s: float = Field(
        0.03,
        ge=0,
        le=MAX_GAP_S,
        description="Sounds with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.002, 0.05]},
    )


def find_calls(block: Block, settings: UsvsegSettings) -> Boxes:
    """Each block has its own medians and threshold, and digital silence is left out of both."""
    peaks, spread_db = block.shared(_Flattening(settings.low_hz, settings.high_hz))
    hop_s = peaks.hop_s
    on = _majority(
        peaks.values[:, 0] > settings.threshold_sd * spread_db, max(round(settings.min_duration_s / hop_s), 1)
    )
    runs = Runs.where(on).joined(settings.min_gap_s / hop_s)
    runs = runs.lasting(settings.min_duration_s / hop_s, settings.max_duration_s / hop_s)
    boxes = Boxes.of(peaks.start_s + runs.first * hop_s, peaks.start_s + runs.stop * hop_s)
    return boxes[~begun_earlier(boxes, block, settings.min_gap_s)]


@dataclass(frozen=True)
class _Flattening:
    """Gives the highest level that five adjacent bins reach in each frame, and the spread of the noise."""

    low_hz: float
    high_hz: float

    def __call__(self, block: Block) -> tuple[Spectrogram, float]:
        spectrogram = block.denoised(Multitaper(max(round(_HOP_S * block.sample_rate), 1)))
        first = floor(self.low_hz / spectrogram.bin_hz)
        last = min(ceil(self.high_hz / spectrogram.bin_hz), _BINS - 1)
        magnitude = spectrogram.values
        sounding = magnitude[:, _BINS // 2] > 0
        peaks_db, spread_db = np.full((len(magnitude), 1), -np.inf, np.float32), np.inf
        if sounding.any() and last - first >= 5:
            # Two more bins on each side, mirrored at the spectrum's ends, feed the five-bin median.
            bins = np.pad(np.arange(_BINS), 2, "symmetric")[first : last + 5]
            level_db = _without_envelope(magnitude if sounding.all() else magnitude[sounding], bins)
            for row in level_db:
                row -= np.partition(row, len(row) // 2)[len(row) // 2]
            peaks_db[sounding, 0], counts = _peaks_and_histogram(level_db)
            spread_db = _spread_db(counts)
            if block.denoise or sounding.sum() < _FEW_FRAMES:
                spread_db = max(spread_db, float(np.percentile(peaks_db[sounding], 25)) / _QUIET_PEAK_SD)
        return replace(spectrogram, values=peaks_db, scale="db"), spread_db


def _without_envelope(magnitude: Floats, bins: Ints) -> Floats:
    """Decibels as bins × frames, less each frame's lowest cepstral terms, which hold clicks.

    USVSEG zeroes terms 0, ±1, ±2 and −3 of the mirrored spectrum, so term 3 is halved.
    """
    cosines = np.cos(np.pi * np.outer(np.arange(4), np.arange(_BINS)) / (_BINS - 1))
    analysis = (cosines * np.r_[1, np.full(_BINS - 2, 2), 1] / FRAME_SAMPLES).astype(np.float32)
    synthesis = (cosines[:, bins].T * [1, 2, 2, 1]).astype(np.float32)
    level_db = np.empty((len(bins), len(magnitude)), np.float32)
    for first in range(0, len(magnitude), _TILE_FRAMES):
        logs = np.log(np.maximum(magnitude[first : first + _TILE_FRAMES], 1e-10))
        _subtract_terms(logs, analysis, synthesis, bins, level_db, first)
    return level_db


@compiled
def _subtract_terms(
    logs: Floats, analysis: Floats, synthesis: Floats, bins: Ints, level_db: Floats, first: int
) -> None:
    terms = np.empty((4, len(logs)), np.float32)
    for frame in range(len(logs)):
        for term in range(4):
            total = np.float32(0)
            for i in range(_BINS):
                total += logs[frame, i] * analysis[term, i]
            terms[term, frame] = total
    for row in range(len(bins)):
        out, column, (a, b, c, d) = level_db[row, first:], bins[row], synthesis[row]
        for frame in range(len(logs)):
            envelope = a * terms[0, frame] + b * terms[1, frame] + c * terms[2, frame] + d * terms[3, frame]
            out[frame] = np.float32(20 / np.log(10)) * (logs[frame, column] - envelope)


@compiled
def _peaks_and_histogram(level_db: Floats) -> tuple[Floats, Ints]:
    """Both are of the five-bin median along frequency. The histogram's steps are centred on 0, 0.1, … dB."""
    frames = level_db.shape[1]
    peaks = np.full(frames, -np.inf, np.float32)
    recent = np.full((5, frames), -np.inf, np.float32)
    counts, steps = np.zeros(2 * _STEPS + 1, np.int64), np.empty(frames, np.uint8)
    for row in range(len(level_db) - 4):
        median = recent[row % 5]
        for t in range(frames):
            a, b, c, d = level_db[row, t], level_db[row + 1, t], level_db[row + 2, t], level_db[row + 3, t]
            low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
            median[t] = max(min(low, high), min(max(low, high), level_db[row + 4, t]))
        for t in range(frames):
            step = median[t] * np.float32(1 / _STEP_DB) + np.float32(_STEPS + 0.5)
            steps[t] = np.int32(min(max(step, np.float32(0)), np.float32(2 * _STEPS)))
        for step_index in steps:
            counts[step_index] += 1
        # The band's last bin counts towards the noise but not towards calls, as in the Python port.
        if row < len(level_db) - 5:
            for t in range(frames):
                lowest = min(recent[0, t], recent[1, t], recent[2, t], recent[3, t], recent[4, t])
                peaks[t] = max(peaks[t], lowest)
    return peaks, counts[_STEPS:-1]


def _spread_db(counts: Ints) -> float:
    """The standard deviation of a Gaussian with the histogram's width at half its height."""
    below_half = np.flatnonzero(counts < counts[0] / 2)
    return 2 * max(below_half[0] - 1, 0.5) * _STEP_DB / 2.35 if len(below_half) else np.inf


def _majority(on: Bools, frames: int) -> Bools:
    votes = np.cumsum(np.pad(on, (frames, frames // 2)))
    return np.greater((votes[frames:] - votes[:-frames])[frames // 2 :], frames / 2)


METHOD = Detector(
    run=find_calls,
    settings=UsvsegSettings,
    summary="USVSEG (Tachibana et al. 2020): a threshold on a flattened multitaper spectrogram.",
    band_hz=BandSettings.band_hz,
    margin_s=MARGIN_S,
    presets={
        "python-port": {"low_hz": 40_000, "threshold_sd": 4, "min_duration_s": 0.003},
        "bootsnap": {"threshold_sd": 3.5, "min_duration_s": 0.004, "min_gap_s": 0.005},
        "rat-50khz": {"low_hz": 40_000, "high_hz": 80_000, "min_duration_s": 0.01, "max_duration_s": 0.5},
        "rat-22khz": {"low_hz": 18_000, "high_hz": 30_000, "min_duration_s": 0.05, "max_duration_s": 4},
    },
)
