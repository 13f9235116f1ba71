"""The pictures and sound that the app shows, against signals whose place and pitch are known."""

import tracemalloc

import numpy as np
import pytest

from squeakscope.core.recording import ArrayRecording, Recording
from squeakscope.dsp.picture import LOWEST_DB, STEPS_PER_DB, THUMBNAIL_COLUMNS, THUMBNAIL_ROWS, thumbnail
from squeakscope.dsp.playback import PLAYBACK_RATE, heterodyne, slowed
from squeakscope.dsp.tiles import TILE_COLUMNS, Tiles

RATE = 250_000


def sound(duration_s, tones, rate=RATE, noise=0.001):
    """Noise with a tone for each (start in s, length in s, frequency in Hz)."""
    samples = np.random.default_rng(0).normal(0, noise, round(duration_s * rate)).astype(np.float32)
    for start_s, length_s, hz in tones:
        times_s = np.arange(round(length_s * rate)) / rate
        first = round(start_s * rate)
        samples[first : first + len(times_s)] += (
            0.02 * np.hanning(len(times_s)) * np.sin(2 * np.pi * hz * times_s)
        )
    return samples


def decibels(pixels):
    return np.asarray(pixels) / STEPS_PER_DB + LOWEST_DB


def pitch_hz(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * PLAYBACK_RATE / len(samples)


@pytest.mark.parametrize("rate", [192_000, 250_000, 384_000])
def test_a_short_call_shows_in_its_place_at_every_zoom(rate):
    tiles = Tiles(ArrayRecording(sound(12, [(7.3, 0.006, 70_000)], rate), rate))
    while tiles.refine():
        pass
    for level in range(tiles.finest_level, tiles.coarsest_level + 1):
        index, column = divmod(round(7.303 * rate) >> level, TILE_COLUMNS)
        tile = tiles.tile(level, index)
        x, y = np.unravel_index(tile.pixels.argmax(), tile.pixels.shape)
        assert tile.final
        assert abs(x - column) <= 1 + 0.001 * rate / 2**level
        assert y / (tile.pixels.shape[1] - 1) * rate / 2 == pytest.approx(70_000, abs=1000)
        assert decibels(tile.pixels.max()) > 30
        assert abs(np.median(decibels(tile.pixels[: column + 1]))) < 3


def test_a_distant_view_is_drafted_at_once_and_sharpened_where_it_was_asked_for():
    tiles = Tiles(ArrayRecording(sound(30, [(21.05, 0.005, 60_000)]), RATE))
    level = 11
    index = round(21.05 * RATE) // (TILE_COLUMNS << level)
    draft = tiles.tile(level, index)
    assert not draft.final
    assert abs(np.median(decibels(draft.pixels))) < 3
    tiles.refine()
    assert tiles.tile(level, index).final
    assert decibels(tiles.tile(level, index).pixels.max()) > 30


def test_gain_changes_nothing_and_a_machine_tone_stays_visible():
    samples = sound(2, []) + 0.005 * np.sin(2 * np.pi * 40_000 / RATE * np.arange(2 * RATE))
    quiet, loud = (Tiles(ArrayRecording(gain * samples, RATE)).tile(8, 1).pixels for gain in (0.01, 10))
    assert np.abs(quiet.astype(int) - loud).max() <= 1
    assert np.median(decibels(loud[:, 80])) > 25


def test_ten_hours_need_little_memory_and_little_reading():
    class Endless(Recording):
        name, sample_rate, channels, length_samples, samples_read = "endless", 384_000, 1, 384_000 * 36_000, 0

        def read(self, start_sample, stop_sample):
            self.samples_read += stop_sample - start_sample
            return np.random.default_rng(start_sample).random((1, stop_sample - start_sample), np.float32)

    Tiles(ArrayRecording(sound(0.1, []), RATE)).tile(8, 0)
    recording = Endless()
    tracemalloc.start()
    tiles = Tiles(recording)
    for level in (tiles.coarsest_level, 20, tiles.finest_level):
        tiles.tile(level, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert recording.samples_read < 3 * recording.sample_rate


@pytest.mark.parametrize(
    "samples", [np.zeros(RATE), np.ones(3), np.zeros(0)], ids=["silent", "tiny", "empty"]
)
def test_odd_recordings_still_give_pictures(samples):
    recording = ArrayRecording(samples, RATE)
    tiles = Tiles(recording)
    for level in (tiles.finest_level, tiles.coarsest_level):
        assert len(tiles.tile(level, 0).pixels) == TILE_COLUMNS
        assert not tiles.tile(level, 10_000).pixels.any()
    assert thumbnail(recording, 1, 0, 0, np.nan, np.nan).shape == (THUMBNAIL_COLUMNS, THUMBNAIL_ROWS)


@pytest.mark.parametrize(("start_s", "length_s"), [(0, 0.02), (1, 0.05), (0.5, 2.4)])
def test_a_thumbnail_is_centred_on_its_call(start_s, length_s):
    recording = ArrayRecording(sound(3, [(start_s, length_s, 62_000)]), RATE)
    pixels = thumbnail(recording, 1, start_s, start_s + length_s, 60_000, 64_000)
    centre = np.argwhere(pixels > pixels.max() - 6 * STEPS_PER_DB).mean(axis=0)
    assert centre == pytest.approx((THUMBNAIL_COLUMNS / 2, THUMBNAIL_ROWS / 2), abs=3)


def test_slowing_lowers_and_lengthens_a_call_and_drops_the_rumble():
    rumble = 0.5 * np.sin(2 * np.pi * 3000 / RATE * np.arange(RATE // 10))
    audible = slowed(sound(0.1, [(0, 0.1, 65_000)]) + rumble, RATE, 10, low_hz=15_000)
    assert len(audible) == pytest.approx(PLAYBACK_RATE, abs=2)
    assert pitch_hz(audible) == pytest.approx(6500, abs=5)
    assert 0.5 < np.abs(audible).max() < 1


def test_the_heterodyne_keeps_time_and_hears_only_near_its_tuning():
    samples = sound(0.2, [(0, 0.2, 53_000), (0, 0.2, 69_000), (0, 0.2, 69_000)])
    audible = heterodyne(samples, RATE, 50_000)
    assert len(audible) == pytest.approx(0.2 * PLAYBACK_RATE, abs=2)
    assert pitch_hz(audible) == pytest.approx(3000, abs=10)
