"""The numbers that sum up a contour."""

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.calls import MEASURE_COLUMNS
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.peaks import PITCH, POWER
from squeakscope.measurement.shape import JUMP_HZ, find_jumps

_MEAN, _PEAK, _START, _END, _MIN, _MAX, _BANDWIDTH, _SPREAD, _SLOPE, _SINUOSITY, _JUMPS = (
    MEASURE_COLUMNS.index(name)
    for name in (
        *("mean_hz", "peak_hz", "start_hz", "end_hz", "min_hz", "max_hz", "bandwidth_hz", "spread_hz"),
        *("slope_hz_per_s", "sinuosity", "jumps"),
    )
)
HARMONIC, _LEVEL, _SNR, _TONALITY = (
    MEASURE_COLUMNS.index(name) for name in ("harmonic_fraction", "level_db", "snr_db", "tonality")
)
# Sinuosity is a length in a plane where 1 ms is as long as 1 kHz.
_HZ_PER_S = 1e6
_NOISE_BAND_HZ = 1000.0
_CORE_BINS, _AROUND_BINS = 3, 16


@compiled
def summarise_course(time_s: Floats, hz: Floats, level_db: Floats, values: Floats) -> None:
    """Fill in the measurements of frequency among `values`, which is ordered as MEASURE_COLUMNS."""
    count = len(hz)
    mean_hz = mean_s = 0.0
    low, high, loudest = hz[0], hz[0], 0
    for i in range(count):
        mean_hz += hz[i] / count
        mean_s += (time_s[i] - time_s[0]) / count
        low, high = min(low, hz[i]), max(high, hz[i])
        loudest = i if level_db[i] > level_db[loudest] else loudest
    spread = together = time_spread = 0.0
    for i in range(count):
        offset_s = time_s[i] - time_s[0] - mean_s
        spread += (hz[i] - mean_hz) ** 2
        together += (hz[i] - mean_hz) * offset_s
        time_spread += offset_s**2
    jumps = find_jumps(time_s, hz, JUMP_HZ)
    length = across = rise = 0.0
    values[_JUMPS] = 0
    for i in range(1, count):
        if jumps[i]:
            values[_JUMPS] += 1
        else:
            run, step = (time_s[i] - time_s[i - 1]) * _HZ_PER_S, hz[i] - hz[i - 1]
            length, across, rise = length + np.sqrt(run**2 + step**2), across + run, rise + step
    values[_MEAN], values[_PEAK], values[_START], values[_END] = mean_hz, hz[loudest], hz[0], hz[-1]
    values[_MIN], values[_MAX], values[_BANDWIDTH] = low, high, high - low
    values[_SPREAD] = np.sqrt(spread / count)
    values[_SLOPE] = together / time_spread if count > 1 else 0.0
    values[_SINUOSITY] = max(length / np.sqrt(across**2 + rise**2), 1.0) if across else 1.0


@compiled
def summarise_power(
    track: Floats,
    frames: Ints,
    ratio: Floats,
    floor: Floats,
    first_bin: int,
    bin_hz: float,
    full_scale: float,
    values: Floats,
) -> None:
    """Fill in the level, the signal-to-noise ratio and the tonality among `values`."""
    power = over_noise = tonality = 0.0
    for i in range(len(track)):
        centre = min(max(int(track[i, PITCH] - first_bin + 0.5), 0), len(floor) - 1)
        row = ratio[frames[i]]
        core = around = 0.0
        for at in range(max(centre - _AROUND_BINS, 0), min(centre + _AROUND_BINS + 1, len(floor))):
            around += row[at]
            core += row[at] if abs(at - centre) <= _CORE_BINS else 0.0
        power += track[i, POWER]
        over_noise += track[i, POWER] / (_NOISE_BAND_HZ / bin_hz * floor[centre])
        tonality += core / max(around, 1e-30)
    values[_LEVEL] = 10 * np.log10(power / len(track) / full_scale)
    values[_SNR] = 10 * np.log10(over_noise / len(track))
    values[_TONALITY] = tonality / len(track)
