"""MUPET's segmentation (Van Segbroeck et al. 2017): a rise in energy, confirmed in a gammatone picture."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field
from scipy.optimize import least_squares
from scipy.signal import cheby1, sosfilt

from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.boxes import Boxes
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.detection import Detector
from squeakscope.detection.band import BandSettings, high_hz_field, low_hz_field
from squeakscope.detection.runs import MARGIN_S, MAX_GAP_S, Runs, begun_earlier
from squeakscope.dsp.block import Block
from squeakscope.dsp.sigmoid_bank import log_bands, sigmoid_weights
from squeakscope.dsp.stft import Stft

_RATE, _WINDOW_SAMPLES, _HOP_SAMPLES, _FFT_SAMPLES = 250_000, 500, 400, 1024
_MIDPOINT_HZ, _SCALE_HZ = 75_000, _RATE / 2 / 14.2
_LOG_ENERGY_RISE = 0.2


class MupetSettings(BandSettings):
    low_hz: float = low_hz_field(35_000)
    high_hz: float = high_hz_field(110_000)
    noise_reduction: float = Field(
        5,
        ge=0,
        le=10,
        description="A pixel of a call stands this many standard deviations above the noise.",
        json_schema_extra={"search": [0, 10]},
    )
    min_duration_s: float = Field(
        0.008,
        ge=0,
        le=1,
        description="Sounds whose frames with such pixels add up to less are dropped.",
        json_schema_extra={"search": [0.002, 0.02]},
    )
    max_duration_s: float = Field(0.2, gt=0, le=5, description="Those that add up to more are dropped.")
    min_total_db: float = Field(
        -15,
        ge=-200,
        le=200,
        description="The least summed power of a call. It depends on the recording's gain.",
        json_schema_extra={"search": [-40, 10]},
    )
    min_peak_db: float = Field(
        -25,
        ge=-200,
        le=200,
        description="The least peak power of a call. It depends on the recording's gain.",
        json_schema_extra={"search": [-50, 0]},
    )
    min_gap_s: float = Field(
        0.005,
        ge=0,
        le=MAX_GAP_S,
        description="Sounds with a shorter silence between them are one call.",
        json_schema_extra={"search": [0.002, 0.04]},
    )


def mupet_power(block: Block) -> Spectrogram:
    """Power in 2 ms Hamming frames that start every 1.6 ms, after MUPET's band-pass filter.

    Instead of resampling to 250 kHz, the frames keep their duration and the power is rescaled.
    """
    rate = block.sample_rate
    window, hop, fft = (
        round(samples * rate / _RATE) for samples in (_WINDOW_SAMPLES, _HOP_SAMPLES, _FFT_SAMPLES)
    )
    band_pass = cheby1(8, 0.5, (25_000, 0.99 * min(rate, _RATE) / 2), "bandpass", fs=rate, output="sos")
    # The offset lies outside the band, and keeps the filter out of slow subnormal numbers in silence.
    filtered = sosfilt(band_pass, block.samples + np.float64(1e-30)) if len(block.samples) else block.samples
    first_centre = (window // 2 - block.start_sample) % hop
    power = Stft(window, hop, fft, "hamming", stop_bin=_FFT_SAMPLES // 2).power(filtered, first_centre)
    power *= (_RATE / rate) ** 2
    return Spectrogram(power, "power", (block.start_sample + first_centre) / rate, hop / rate, 0, rate / fft)


def find_calls(block: Block, settings: MupetSettings) -> Boxes:
    picture = block.shared(_Picturing(settings.low_hz, settings.high_hz))
    if picture is None:
        return Boxes.of([], [])
    hop_s = picture.excess.hop_s
    runs = picture.runs.joined(settings.min_gap_s / hop_s)

    signal = picture.prominence > settings.noise_reduction
    power = np.where(signal[:, picture.owner], picture.excess.values, 0)
    duration_s = runs.total(np.any(signal, axis=1) * hop_s)
    keep = (duration_s >= settings.min_duration_s - 1e-9) & (duration_s <= settings.max_duration_s + 1e-9)
    keep &= runs.total(power.sum(axis=1)) > 10 ** (settings.min_total_db / 10)
    keep &= runs.maximum(power.max(axis=1, initial=0)) > 10 ** (settings.min_peak_db / 10)

    # MUPET dates a frame by its first sample, and a run by the frames before its first and its stop.
    origin_s = picture.excess.start_s - _WINDOW_SAMPLES / 2 / _RATE - hop_s
    runs = runs[keep]
    boxes = Boxes.of(np.maximum(origin_s + runs.first * hop_s, 0), origin_s + runs.stop * hop_s)
    return boxes[(boxes.end_s > 1e-9) & ~begun_earlier(boxes, block, settings.min_gap_s)]


@dataclass(frozen=True)
class _Picture:
    runs: Runs
    """Where the band's energy is raised."""
    prominence: Floats
    """Frames × filters, in standard deviations above the noise."""
    excess: Spectrogram
    """Power above each bin's median, for the bins under a filter only."""
    owner: Ints
    """The filter that each of those bins belongs to."""


@dataclass(frozen=True)
class _Picturing:
    """The work that depends on no setting but the band. Digital silence is left out of the statistics."""

    low_hz: float
    high_hz: float

    def __call__(self, block: Block) -> _Picture | None:
        spectrogram = block.denoised(mupet_power)
        first, stop = (int(hz / spectrogram.bin_hz) for hz in (self.low_hz, self.high_hz))
        power = spectrogram.values[:, first:]
        energy = power[:, : stop - first].sum(axis=1)
        sounding = energy > 1e-20
        if not sounding.any():
            return None
        log_energy = np.log(np.maximum(energy, 1e-20))
        raised = _moving_mean(log_energy - np.median(log_energy[sounding]), 5) > _LOG_ENERGY_RISE
        runs = Runs.where(_moving_mean(raised, 3) > 0)

        weights = sigmoid_weights(spectrogram.frequencies_hz, _MIDPOINT_HZ, _SCALE_HZ)[first:]
        bands = log_bands(power, weights)
        bands -= np.median(bands[sounding], axis=0)
        mean, sd = _fit_gaussian(bands[sounding])
        under = weights > 0.15
        bins = np.flatnonzero(under.any(axis=1))
        by_bin = power.T[bins]
        excess = by_bin - np.median(by_bin[:, sounding], axis=1, keepdims=True)
        prominence = (np.maximum(bands, np.log(0.1)) - mean) / sd
        return _Picture(runs, prominence, replace(spectrogram, values=excess.T), under[bins].argmax(axis=1))


def _moving_mean(values: Floats | Bools, span: int) -> Floats:
    """A centred mean whose span shrinks towards the ends, as MATLAB's `smooth`."""
    index = np.arange(len(values))
    reach = np.minimum(np.minimum(index, index[::-1]), span // 2)
    totals = np.r_[0, np.cumsum(values, dtype=np.float64)]
    return (totals[index + reach + 1] - totals[index - reach]) / (2 * reach + 1)


def _fit_gaussian(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation of the normal density nearest to a smoothed histogram of 100 steps."""
    shares, edges = np.histogram(values, 100, density=True)
    centres, density = (edges[:-1] + edges[1:]) / 2, _moving_mean(shares, 9)

    def misfit(guess: Floats) -> Floats:
        mean, sd = guess
        return np.exp(-0.5 * ((centres - mean) / sd) ** 2) / (sd * np.sqrt(2 * np.pi)) - density

    start = (centres[density.argmax()], 1 / (np.sqrt(2 * np.pi) * density.max()))
    mean, sd = least_squares(misfit, start, max_nfev=20).x
    return float(mean), abs(float(sd))


METHOD = Detector(
    run=find_calls,
    settings=MupetSettings,
    summary="MUPET (Van Segbroeck et al. 2017): a rise in energy, confirmed in a gammatone picture.",
    band_hz=BandSettings.band_hz,
    margin_s=MARGIN_S,
    presets={"bootsnap": {"low_hz": 30_000}},
)
