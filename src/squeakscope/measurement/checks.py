"""Checks on the quality of a recording, gathered block by block."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.dsp.block import Block
from squeakscope.dsp.compiled import compiled
from squeakscope.dsp.ultrasound import block_background, block_floor, ultrasound_power

FULL_SCALE = 0.999
_CLIPPED_FRACTION = 1e-5
# A channel whose samples span no more than two steps of a 16-bit converter has no microphone behind it.
_DEAD_RANGE = 2.5 / 32768
_LOUD_RANGE = 0.003
# The power of 16-bit rounding, relative to a full-scale sine, with 3 dB to spare.
_ROUNDING_POWER = 4 * 2.0**-30 / 12
_TONE_DB = 10.0
_CLIFF_DB = 25.0
_NEIGHBOUR_BINS = 21
# Where audio that was made for human ears ends.
_AUDIBLE_LIMITS_HZ = (20_000, 22_000, 24_000)


@dataclass(frozen=True)
class BlockCheck:
    samples: int
    clipped: int
    dead: bool
    unheard: bool
    """It is loud, yet its ultrasonic band holds only rounding noise, which no ultrasonic microphone gives."""
    frequencies_hz: Floats
    density: Floats
    """Background power a hertz, relative to a full-scale sine."""
    loudest: Floats
    """The same for all the sound in the moments that are loudest just below the limit of human hearing."""


@dataclass(frozen=True)
class ChannelCheck:
    channel: int
    noise_db: float
    """Median background level above 20 kHz, in a band of 1 Hz, relative to a full-scale sine."""
    clipped_fraction: float
    tones_hz: tuple[float, ...]
    flags: tuple[str, ...]
    """Any of `dead_channel`, `dropouts`, `no_ultrasound`, `clipped` and `steady_tone`."""


def check_block(block: Block) -> BlockCheck:
    power = block.shared(ultrasound_power)
    clipped, _, lively, loud = count_extremes(block.samples)
    # A Hann window's squares average 3/8, a real signal has two sides, and a full-scale sine has power 1/2.
    window_samples = block.sample_rate / power.bin_hz
    scale = 4 / (0.375 * window_samples * block.sample_rate)
    density, heard = block.shared(block_floor) * scale, block.shared(block_background).heard
    near_limit = heard[:, slice(*np.searchsorted(power.frequencies_hz, [16_000, 20_000]))].sum(axis=1)
    loudest = (
        heard[np.argsort(near_limit)[-max(len(heard) // 30, 3) :]].mean(axis=0) * scale
        if len(heard)
        else density
    )
    ultrasound = density[power.frequencies_hz > 27_000]
    unheard = loud > len(block.samples) / 10 and bool(
        (ultrasound < _ROUNDING_POWER * 2 / block.sample_rate).all()
    )
    return BlockCheck(
        len(block.samples), clipped, not lively, unheard, power.frequencies_hz, density, loudest
    )


def check_channel(
    channel: int,
    blocks: Sequence[BlockCheck],
    calls_snr_db: Floats | None,
    recording_flags: Sequence[str] = (),
) -> ChannelCheck:
    """Sum up a channel's blocks. Clear calls prove that it holds ultrasound, however quiet its background."""
    live = [block for block in blocks if not block.dead]
    if not live:
        return ChannelCheck(
            channel, np.nan, 0.0, (), () if "never_triggered" in recording_flags else ("dead_channel",)
        )
    frequencies_hz = live[0].frequencies_hz
    level_db = 10 * np.log10(np.median([block.density for block in live], axis=0))
    clipped = sum(block.clipped for block in live) / sum(block.samples for block in live)
    tones_hz = _steady_tones(frequencies_hz, level_db)
    has_calls = calls_snr_db is not None and bool((calls_snr_db > 10).any())
    is_unheard = sum(block.unheard for block in live) > len(live) / 2
    loudest_db = 10 * np.log10(np.mean([block.loudest for block in live], axis=0) + 1e-30)
    is_audible_only = (
        is_unheard
        or _ends_at_audible_limit(frequencies_hz, level_db)
        or _loud_sounds_stop_dead(frequencies_hz, loudest_db, level_db)
    )
    found = {
        "dropouts": len(live) < len(blocks),
        "no_ultrasound": is_audible_only and not has_calls,
        "clipped": clipped > _CLIPPED_FRACTION,
        "steady_tone": bool(tones_hz),
    }
    noise_db = float(np.median(level_db[frequencies_hz > 20_000]))
    return ChannelCheck(channel, noise_db, clipped, tones_hz, tuple(flag for flag in found if found[flag]))


def _steady_tones(frequencies_hz: Floats, level_db: Floats) -> tuple[float, ...]:
    padded = np.pad(level_db, _NEIGHBOUR_BINS // 2, mode="edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, _NEIGHBOUR_BINS)
    middle = _NEIGHBOUR_BINS // 2
    is_peak = level_db >= around[:, middle - 2 : middle + 3].max(axis=1)
    is_tone = is_peak & (level_db > np.median(around, axis=1) + _TONE_DB) & (frequencies_hz >= 18_000)
    return tuple(float(round(hz)) for hz in frequencies_hz[is_tone])


def _ends_at_audible_limit(frequencies_hz: Floats, level_db: Floats) -> bool:
    """Whether the background falls off a cliff where audio for human ears ends, and stays down."""
    below = np.median(level_db[(frequencies_hz > 12_000) & (frequencies_hz < 20_000)])
    above = np.quantile(level_db[(frequencies_hz > 27_000) & (frequencies_hz < 45_000)], 0.75)
    return bool(below - above > _CLIFF_DB)


def _loud_sounds_stop_dead(frequencies_hz: Floats, loudest_db: Floats, background_db: Floats) -> bool:
    """Whether loud sounds fall over an edge at an audible limit, and leave the background above it as it was.

    Real noises fade over tens of kilohertz.
    """

    def level_db(values_db: Floats, low_hz: float, high_hz: float) -> float:
        return float(np.median(values_db[(frequencies_hz >= low_hz) & (frequencies_hz <= high_hz)]))

    for limit_hz in _AUDIBLE_LIMITS_HZ:
        far, near, past = (
            level_db(loudest_db, limit_hz + hz, limit_hz + hz + 2500) for hz in (-8000, -3500, 1000)
        )
        # A loud line just below the limit, such as an alarm call, is no edge.
        is_edge = near - past > max(far - near, 0) + 8 and near - far < 6
        excess_db = loudest_db - background_db
        left_db = level_db(excess_db, limit_hz + 1000, limit_hz + 8000)
        if is_edge and left_db < max(level_db(excess_db, limit_hz - 8000, limit_hz - 1000) / 8, 1):
            return True
    return False


@compiled
def count_extremes(samples: Floats) -> tuple[int, int, int, int]:
    """The number of samples that reach full scale, that pass it, and that differ from the first a little and a lot."""
    clipped = beyond = lively = loud = np.int32(0)
    for i in range(len(samples)):
        clipped = np.int32(clipped + (abs(samples[i]) >= np.float32(FULL_SCALE)))
        beyond = np.int32(beyond + (abs(samples[i]) >= np.float32(2 - FULL_SCALE)))
        lively = np.int32(lively + (abs(samples[i] - samples[0]) > np.float32(_DEAD_RANGE)))
        loud = np.int32(loud + (abs(samples[i] - samples[0]) > np.float32(_LOUD_RANGE)))
    return int(clipped), int(beyond), int(lively), int(loud)
