"""The compiled pass that traces and measures one box.

Numba's cache watches this file only. After changing a function that it calls, delete `__pycache__` here.
"""

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.dsp.compiled import compiled
from squeakscope.measurement.harmonics import fold_to_fundamental, harmonic_fraction
from squeakscope.measurement.overlap import has_second_voice
from squeakscope.measurement.peaks import PITCH, POWER, find_peaks, nearby_floor
from squeakscope.measurement.pruning import prune_track
from squeakscope.measurement.ridge import NEW_PIECE_COST, best_track
from squeakscope.measurement.scores import score_peaks
from squeakscope.measurement.summary import HARMONIC, summarise_course, summarise_power

LOWEST_HZ = 16_000.0
"""No fundamental is sought below this, unless the whole box lies lower."""
_CLIPPED_POWER = 0.5


@compiled
def trace_box(
    power: Floats,
    floor: Floats,
    axes: tuple[float, float, float, float],
    sample_rate: float,
    box: tuple[int, int, float, float],
    is_clipped: bool,
    use_nearby: bool,
    values: Floats,
) -> tuple[Floats, Floats, Floats, bool]:
    """A contour's times, frequencies and levels, and whether a second voice overlaps it. Fills `values`.

    `axes` is the spectrogram's start_s, hop_s, low_hz and bin_hz. `box` is the first frame, one past the
    last, low_hz and high_hz. `use_nearby` counts as noise whatever sounds steadily on both sides of the box.
    """
    start_s, hop_s, first_hz, bin_hz = axes
    first, stop, low_hz, high_hz = box
    first_bin, rate_bins = int(first_hz / bin_hz + 0.5), sample_rate / bin_hz
    lowest = (LOWEST_HZ if high_hz > LOWEST_HZ + 3000 else first_hz) / bin_hz
    noise = nearby_floor(power, floor, first, stop) if use_nearby else floor
    ratio = np.empty((stop - first, len(noise)), np.float32)
    for frame in range(len(ratio)):
        row, out = power[first + frame], ratio[frame]
        for i in range(len(noise)):
            out[i] = row[i] / noise[i]
    peaks, counts = find_peaks(ratio, noise, first_bin, lowest)
    scores = score_peaks(peaks, counts, low_hz / bin_hz, high_hz / bin_hz)
    track, frames = best_track(peaks, counts, scores, NEW_PIECE_COST)
    track, frames = prune_track(track, frames)
    fold_to_fundamental(track, frames, ratio, noise, first_bin, lowest)

    # The power in the positive bins of a full-scale sine under a Hann window, whose squares average 3/8.
    full_scale = 0.375 * rate_bins**2 / 4
    time_s, hz, level_db = (
        np.empty(len(track)),
        np.empty(len(track), np.float32),
        np.empty(len(track), np.float32),
    )
    for i in range(len(track)):
        time_s[i] = start_s + (first + frames[i]) * hop_s
        hz[i] = track[i, PITCH] * bin_hz
        level_db[i] = 10 * np.log10(track[i, POWER] / full_scale)
    if not len(track):
        return time_s, hz, level_db, False
    summarise_course(time_s, hz, level_db, values)
    summarise_power(track, frames, ratio, noise, first_bin, bin_hz, full_scale, values)
    ceiling = _CLIPPED_POWER * full_scale if is_clipped else np.inf
    values[HARMONIC] = harmonic_fraction(track, frames, ratio, noise, first_bin, ceiling)
    return time_s, hz, level_db, has_second_voice(peaks, counts, track, frames, rate_bins)
