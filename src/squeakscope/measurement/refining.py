"""From tracks to contours: the exact frequency of each point, and the power at and around it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.contour import Track
from squeakscope.core.spectrogram import Spectrogram
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import block_background, ultrasound_power

_NOISE_BAND_HZ = 1000.0
# A line's power is gathered this many bins each way, and further on a steep or harsh stretch.
_LINE_BINS, _WIDEST_BINS, _HARSH_BINS = 2.5, 8.0, 14.0
# In refining a frequency, the network's estimate counts as much as a peak of this height over the floor.
_PRIOR_HEIGHT = 2.0
_CORE_BINS, _AROUND_BINS = 3, 16
# A harmonic shows if it stands this far above its surroundings, and is at most 45 dB down.
_HARMONIC_RATIO, _WEAKEST_HARMONIC = 3.8, 3e-5
_FEWEST_POINTS, _SKIRT = 5, 0.2
_FLANK_FROM, _FLANK_TO = 8, 24


@dataclass(frozen=True)
class Refined:
    """The points of several tracks, end to end."""

    time_s: Floats
    hz: Floats
    harshness: Floats
    power: Floats
    """Relative to a full-scale sine."""
    over_noise: Floats
    """That power over the background's in a band of 1 kHz."""
    tonality: Floats
    has_harmonic: Floats
    """1 where a line shows at twice the frequency."""

    def without_faint_ends(self, counts: Ints) -> tuple[Refined, Ints]:
        """Less any first or last point that is only the skirt of its neighbours' frames, with the new counts."""
        keep, stop = np.ones(len(self.hz), bool), np.cumsum(counts)
        is_long = counts >= _FEWEST_POINTS
        for ends, inwards in (((stop - counts)[is_long], 1), (stop[is_long] - 1, -1)):
            keep[ends] = self.power[ends] > _SKIRT * np.minimum(
                self.power[ends + inwards], self.power[ends + 2 * inwards]
            )
        kept = Refined(*(getattr(self, column.name)[keep] for column in fields(self)))
        return kept, np.add.reduceat(keep, stop - counts, dtype=np.int64)


def _frames_at(power: Spectrogram, time_s: Floats) -> Ints:
    return np.rint((time_s - power.start_s) / power.hop_s).astype(np.int64).clip(0, len(power.values) - 1)


def _full_scale(block: Block) -> float:
    """The power in the positive bins of a full-scale sine under a Hann window, whose squares average 3/8."""
    return 0.375 * (block.sample_rate / block.shared(ultrasound_power).bin_hz) ** 2 / 4


def refine(block: Block, tracks: Sequence[Track]) -> Refined:
    power, floor = block.shared(ultrasound_power), block.shared(block_background)
    time_s, hz, harshness = (
        np.concatenate([getattr(track, name) for track in tracks])
        for name in ("time_s", "frequency_hz", "harshness")
    )
    frames = _frames_at(power, time_s)
    column = ((hz - power.low_hz) / power.bin_hz).clip(0, power.values.shape[1] - 1.5).astype(np.float32)
    # The gentler of the steps to either neighbour, so that a jump does not count as a slope.
    steps = np.abs(np.diff(column, prepend=np.inf, append=np.inf))
    reach = np.minimum(_LINE_BINS + 0.6 * np.minimum(steps[1:], steps[:-1]), _WIDEST_BINS)
    reach = np.where(harshness > 0.5, _HARSH_BINS, reach).astype(np.float32)
    sums = np.zeros((4, len(frames)), np.float32)
    first_bin = power.low_hz / power.bin_hz
    _gather(power.values, floor.inverse, floor.rows, frames, first_bin, column, reach, sums)
    line, noise, tonality, has_harmonic = sums
    over_noise = line / (noise * (_NOISE_BAND_HZ / power.bin_hz))
    hz = (power.low_hz + power.bin_hz * column).astype(np.float32)
    return Refined(
        time_s, hz, harshness, line / np.float32(_full_scale(block)), over_noise, tonality, has_harmonic
    )


@compiled
def _gather(
    power: Floats,
    inverse_levels: Floats,
    rows: Ints,
    frames: Ints,
    first_bin: float,
    columns: Floats,
    reach: Floats,
    sums: Floats,
) -> None:
    """Move each of `columns` to the centroid of its peak, which is its frame's mean instantaneous frequency.

    `sums` gets the line's power, the floor under it, its tonality, and whether its harmonic shows.
    """
    bins = power.shape[1]
    for point in range(len(frames)):
        row, inverse = power[frames[point]], inverse_levels[rows[frames[point]]]
        drawn = centre = float(columns[point])
        half, line = reach[point], 0.0
        noise = 1 / inverse[int(drawn + 0.5)]
        for _ in range(2):
            total, moment, line = _PRIOR_HEIGHT * noise, 0.0, 0.0
            for at in range(max(int(centre - half), 0), min(int(centre + half) + 2, bins)):
                # Beside a machine's tone, a little over the floor is a lot of power but none of it is the call's.
                excess = (row[at] * inverse[at] - 1) * min(1 / inverse[at], 2 * noise)
                excess *= min(max(half + 0.5 - abs(at - centre), 0.0), 1.0)
                line += excess
                total += max(excess, 0.0)
                moment += max(excess, 0.0) * (at - drawn)
            if half <= _WIDEST_BINS:
                centre = drawn + moment / total
        columns[point], line = centre, max(line, 0.1 * noise)

        middle, double = int(centre + 0.5), int(2 * centre + first_bin + 0.5)
        core, around = (
            _height(row, inverse, middle, _CORE_BINS)[0],
            _height(row, inverse, middle, _AROUND_BINS)[0],
        )
        sums[0, point], sums[1, point], sums[2, point] = line, noise, (core + 1e-30) / (around + 1e-30)
        if double < bins - 1:
            peak = 0.4 * row[double] + 0.3 * (row[double - 1] + row[double + 1])
            if peak * inverse[double] > _HARMONIC_RATIO and 3 * peak > _WEAKEST_HARMONIC * line:
                inner, few = _height(row, inverse, double, _FLANK_FROM)
                outer, many = _height(row, inverse, double, _FLANK_TO)
                sums[3, point] = peak * inverse[double] > _HARMONIC_RATIO * (outer - inner) / (many - few)


@compiled
def _height(power: Floats, inverse_floor: Floats, middle: int, reach: int) -> tuple[float, int]:
    """The sum of power over the floor in the bins within reach, and their number."""
    first, stop = max(middle - reach, 0), min(middle + reach + 1, len(power))
    total = 0.0
    for at in range(np.uint32(first), np.uint32(stop)):
        total += power[at] * inverse_floor[at]
    return total, stop - first
