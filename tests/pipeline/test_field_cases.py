"""What goes wrong for users of other tools, tried on the default path."""

import numpy as np
import pytest
import scipy.signal

from squeakscope import detect
from squeakscope.api.detect import detect_recordings
from squeakscope.simulation import room
from tests.signals import RATE, add_sweep, noise, recording


def times(calls):
    return calls[["start_s", "end_s"]].to_numpy()


@pytest.mark.parametrize("start_s", [2.0, 7.1, 9.99, 10.01, 57.1, 59.99, 60.01])
def test_long_and_short_calls_are_whole_wherever_block_borders_fall(start_s):
    sound = add_sweep(noise(70), start_s, 3, 23_000, 21_500)
    expected = [(start_s, start_s + 3)]
    for short_s in (start_s - 0.5, start_s + 3.3):
        add_sweep(sound, short_s, 0.02, 52_000, 58_000)
        expected.append((short_s, short_s + 0.02))
    calls = detect(recording(sound))
    assert times(calls) == pytest.approx(np.array(sorted(expected)), abs=0.003)
    assert list(calls["band"]) == ["high", "low", "high"]


@pytest.mark.parametrize("start_s", [9.99, 10.14, 59.975, 59.99, 60.0])
def test_a_short_call_on_a_block_border_is_found_once(start_s):
    calls = detect(recording(add_sweep(noise(70), start_s, 0.025, 60_000, 75_000)))
    assert times(calls) == pytest.approx(np.array([[start_s, start_s + 0.025]]), abs=0.0015)


@pytest.mark.parametrize(
    ("duration_s", "hz"), [(0.003, 70_000), (0.03, 18_500), (0.03, 122_000), (5.0, 24_000), (1.0, 55_000)]
)
def test_the_whole_range_of_lengths_and_pitches_is_covered(duration_s, hz):
    calls = detect(recording(add_sweep(noise(6), 0.5, duration_s, hz)))
    assert times(calls) == pytest.approx(np.array([[0.5, 0.5 + duration_s]]), abs=0.003)
    assert calls["mean_hz"][0] == pytest.approx(hz, abs=250)


@pytest.mark.parametrize(("min_gap_s", "count"), [(0.005, 3), (0.02, 2), (0.06, 1)])
def test_calls_follow_the_gap_setting(min_gap_s, count):
    sound = noise(1)
    for start_s in (0.3, 0.344, 0.414):  # Gaps of 14 and 40 ms.
        add_sweep(sound, start_s, 0.03, 60_000, 68_000)
    assert len(detect(recording(sound), values={"min_gap_s": min_gap_s})) == count


def test_two_animals_at_once_get_a_row_each():
    sound = add_sweep(add_sweep(noise(1), 0.3, 0.06, 50_000, 58_000), 0.305, 0.05, 82_000, 74_000)
    calls = detect(recording(add_sweep(sound, 0.6, 0.04, 60_000, 70_000)))
    assert times(calls) == pytest.approx(np.array([[0.3, 0.36], [0.305, 0.355], [0.6, 0.64]]), abs=0.003)
    assert list(calls["mean_hz"]) == pytest.approx([54_000, 78_000, 65_000], abs=400)
    assert list(calls["overlaps"]) == [1, 1, 0]
    assert list(calls["flags"]) == ["overlap", "overlap", ""]


def test_two_calls_that_cross_keep_their_own_courses():
    sound = add_sweep(add_sweep(noise(1), 0.3, 0.08, 50_000, 80_000), 0.31, 0.06, 78_000, 52_000, 0.008)
    calls = detect(recording(sound))
    assert times(calls) == pytest.approx(np.array([[0.3, 0.38], [0.31, 0.37]]), abs=0.003)
    assert list(calls["slope_hz_per_s"]) == pytest.approx([375_000, -433_000], rel=0.05)


def test_a_jump_whose_two_sides_overlap_for_a_moment_is_one_call():
    sound = add_sweep(add_sweep(noise(1), 0.3, 0.036, 72_000, 76_000), 0.33, 0.04, 55_000, 58_000)
    calls = detect(recording(sound))
    assert times(calls) == pytest.approx(np.array([[0.3, 0.37]]), abs=0.003)
    assert list(calls["jumps"]) == [1]


def test_a_whistle_that_breaks_into_noise_is_one_harsh_call():
    sound = add_sweep(add_sweep(noise(1), 0.3, 0.03, 66_000, 76_000, 0.01), 0.6, 0.04, 60_000, 70_000)
    band = scipy.signal.sosfilt(
        scipy.signal.butter(3, (68_000, 84_000), "band", fs=RATE, output="sos"), noise(0.05, seed=5)
    )
    sound[round(0.33 * RATE) :][: len(band)] += 8 * band
    calls = detect(recording(sound))
    assert times(calls) == pytest.approx(np.array([[0.3, 0.38], [0.6, 0.64]]), abs=0.005)
    assert list(calls["harsh_fraction"]) == pytest.approx([0.62, 0], abs=0.15)


def add_squeak(sound, start_s, duration_s=0.1):
    for multiple in range(1, 25):
        add_sweep(sound, start_s, duration_s, multiple * 3500, multiple * 3900, 0.2 / multiple)
    return sound


def test_an_audible_squeak_is_counted_apart():
    audio = recording(add_squeak(add_sweep(noise(2), 0.3, 0.04, 60_000, 70_000), 1.0))
    found = detect_recordings(audio, all_rows=True)
    assert found.recordings.loc[0, ["calls", "squeaks"]].tolist() == [1, 1]
    assert found.calls.loc[1, ["status", "label"]].tolist() == ["noise", "squeak"]
    assert times(found.calls)[1] == pytest.approx([1.0, 1.1], abs=0.01)
    assert len(detect(audio)) == 1


def test_a_louder_harmonic_is_neither_counted_nor_measured():
    sound = add_sweep(add_sweep(noise(1), 0.3, 0.06, 36_000, 42_000, 0.01), 0.3, 0.06, 72_000, 84_000, 0.03)
    assert list(detect(recording(sound))["mean_hz"]) == pytest.approx([39_000], abs=300)


@pytest.mark.parametrize("rate", [96_000, 192_000, 214_285, 250_000, 300_000, 384_000, 500_000])
@pytest.mark.parametrize("gain", [0.01, 20])
def test_results_do_not_move_with_gain_or_sample_rate(rate, gain):
    sound = gain * add_sweep(noise(1, rate), 0.4, 0.05, 34_000, 44_000, rate=rate)
    calls = detect(recording(sound, rate=rate))
    assert times(calls) == pytest.approx(np.array([[0.4, 0.45]]), abs=0.0015)
    assert (calls["mean_hz"][0], calls["label"][0]) == (pytest.approx(39_000, abs=250), "up")


def test_a_steady_tone_is_no_call_and_a_sweep_is_followed_across_it():
    sound = add_sweep(add_sweep(noise(3), 0, 3, 62_000, amplitude=0.03), 1.2, 0.06, 50_000, 74_000)
    found = detect_recordings(recording(sound))
    assert times(found.calls) == pytest.approx(np.array([[1.2, 1.26]]), abs=0.002)
    assert found.calls["slope_hz_per_s"][0] == pytest.approx(400_000, rel=0.03)
    assert "steady_tone" in found.recordings["flags"][0]


def test_a_drifting_tone_is_no_call():
    sound = add_sweep(add_sweep(noise(20), 0, 20, 40_000, 40_900, amplitude=0.01), 12, 0.04, 60_000, 72_000)
    assert list(detect(recording(sound))["start_s"]) == pytest.approx([12], abs=0.002)


def test_a_bout_of_alarm_calls_is_not_taken_for_a_machine():
    sound, starts_s = noise(20), np.arange(0.1, 18.5, 1.62)
    for start_s in starts_s:
        add_sweep(sound, start_s, 1.5, 22_500, 22_200)
    assert times(detect(recording(sound))) == pytest.approx(np.c_[starts_s, starts_s + 1.5], abs=0.002)


def test_a_machine_that_starts_and_stops_hides_no_call():
    sound = add_sweep(noise(40), 7, 26, 40_000)
    starts_s = [3.0, 8.5, 15.0, 31.5, 36.0]
    for start_s in starts_s:
        add_sweep(sound, start_s, 0.04, 60_000, 72_000)
    assert list(detect(recording(sound))["start_s"]) == pytest.approx(starts_s, abs=0.002)


def test_an_empty_cage_is_a_result_of_zero_calls():
    found = detect_recordings(recording(noise(30)))
    assert found.calls.empty
    assert found.recordings.loc[0, ["status", "calls"]].tolist() == ["ok", 0]


def test_several_microphones_give_each_call_once():
    left, right = noise(2, seed=1), noise(2, seed=2)
    add_sweep(left, 0.2, 0.04, 60_000, 70_000, 0.01)
    add_sweep(right, 0.2008, 0.04, 60_000, 70_000, -0.03)  # The same call, later, louder and inverted.
    add_sweep(left, 0.8, 0.04, 55_000, 65_000)
    add_sweep(left, 1.4, 0.04, 50_000, 58_000)
    add_sweep(right, 1.4, 0.04, 85_000, 75_000)  # Another animal at the same moment.
    calls = detect(recording(left, right))
    assert sorted(zip(calls["start_s"].round(1), calls["channel"], strict=True)) == [
        (0.2, 2),
        (0.8, 1),
        (1.4, 1),
        (1.4, 2),
    ]
    assert set(detect(recording(left, right), channel=1)["channel"]) == {1}


@pytest.mark.parametrize("samples", [1, 3, 249, 501, 4000, 10 * RATE + 2])
def test_any_length_works(samples):
    found = detect_recordings(recording(noise(samples / RATE)))
    assert found.recordings.loc[0, ["status", "calls"]].tolist() == ["ok", 0]


@pytest.mark.parametrize(("duration_s", "end_hz"), [(0.015, 62_000), (0.08, 50_000), (0.5, 50_000)])
def test_a_clip_that_one_call_fills_gives_that_call(duration_s, end_hz):
    calls = detect(recording(add_sweep(noise(duration_s), 0, duration_s, 50_000, end_hz)))
    assert times(calls) == pytest.approx(np.array([[0, duration_s]]), abs=0.003)


@pytest.mark.parametrize(("duration_s", "hz"), [(0.02, 55_000), (3.0, 22_000)])
def test_a_synthetic_call_without_any_noise_is_found(duration_s, hz):
    sound = add_sweep(np.zeros(4 * RATE, np.float32), 0.5, duration_s, hz, amplitude=0.3)
    assert times(detect(recording(sound))) == pytest.approx(np.array([[0.5, 0.5 + duration_s]]), abs=0.003)


def test_digital_silence_around_a_call_does_not_hide_it():
    sound = np.pad(add_sweep(noise(1), 0.5, 0.04, 60_000, 70_000), 3 * RATE)
    assert times(detect(recording(sound))) == pytest.approx(np.array([[3.5, 3.54]]), abs=0.0015)


def add_alarm(sound, start_s, duration_s, amplitude=0.1):
    for multiple in (1, 2, 3):
        add_sweep(sound, start_s, duration_s, multiple * 23_000, multiple * 22_000, amplitude / multiple**3)
    return sound


@pytest.mark.parametrize("start_s", [1.0, 8.5, 9.3])
def test_calls_made_during_another_rats_alarm_calls_get_rows_of_their_own(start_s):
    sound = add_alarm(add_alarm(noise(20), start_s, 1), start_s + 1.08, 1.5)
    # The second of these fills the breath between the alarms.
    others = [(start_s + 0.4, 0.03), (start_s + 0.99, 0.1), (start_s + 2, 0.04)]
    for other in others:
        add_sweep(sound, *other, 52_000, 61_000, 0.01)
    calls = detect(recording(sound), species="rat")
    low, high = (calls[calls["band"] == band] for band in ("low", "high"))
    assert times(low) == pytest.approx(start_s + np.array([[0, 1], [1.08, 2.58]]), abs=0.003)
    assert times(high) == pytest.approx(np.cumsum(others, axis=1), abs=0.003)
    assert list(low["mean_hz"]) == pytest.approx([22_500] * 2, abs=100)
    assert list(high["mean_hz"]) == pytest.approx([56_500] * 3, abs=400)
    assert (set(low["label"]), set(high["label"])) == ({"22khz"}, {"oc"})


def test_the_aliases_of_an_alarm_call_that_overloads_for_a_moment_are_no_calls():
    sound = add_alarm(noise(3), 0.5, 2, amplitude=0.8)
    sound *= 1 + np.exp(-(((np.arange(len(sound)) / RATE - 1.5) / 0.04) ** 2))
    assert times(detect(recording(sound.clip(-1, 1)))) == pytest.approx(np.array([[0.5, 2.5]]), abs=0.003)


def test_an_alarm_call_stays_one_under_a_squeal_and_two_stay_two_across_a_breath():
    sound = add_alarm(add_alarm(noise(4), 0.5, 1.5, 0.02), 2.1, 1, 0.02)
    add_squeak(sound, 1.2)
    assert times(detect(recording(sound))) == pytest.approx(np.array([[0.5, 2], [2.1, 3.1]]), abs=0.003)


def test_an_alarm_call_is_in_the_low_band_although_it_starts_above_it():
    sound = add_sweep(add_sweep(noise(2), 0.5, 0.02, 35_000, 28_000), 0.52, 0.8, 28_000, 27_500)
    assert list(detect(recording(sound), species="rat")["label"]) == ["22khz"]


def test_a_faint_alarm_call_stays_one_where_it_sinks_into_the_noise_for_a_moment():
    sound = add_alarm(np.zeros(3 * RATE, np.float32), 0.5, 2, amplitude=0.0012)
    sound *= 1 - np.exp(-(((np.arange(len(sound)) / RATE - 1.5) / 0.035) ** 4))
    assert times(detect(recording(sound + noise(3)))) == pytest.approx(np.array([[0.5, 2.5]]), abs=0.01)


def test_a_loud_bout_has_a_row_a_breath_although_echoes_fill_its_pauses():
    starts_s = 0.5 + 1.31 * np.arange(14)
    bout = np.zeros(20 * RATE, np.float32)
    for start_s in starts_s:
        add_alarm(bout, start_s, 1.2, amplitude=0.3)
    echo = room.diffuse_echo(np.random.default_rng(0), RATE, 0.25, echo_db=-3)
    calls = detect(recording(room.convolve(bout, echo)[: len(bout)] + noise(20)))
    assert times(calls) == pytest.approx(starts_s[:, None] + [0, 1.2], abs=0.1)


@pytest.mark.parametrize(
    ("gap_s", "min_gap_s", "count"), [(0.012, 0.005, 2), (0.03, 0.02, 2), (0.06, 0.1, 1)]
)
def test_alarm_calls_follow_the_gap_setting(gap_s, min_gap_s, count):
    sound = add_sweep(add_sweep(noise(3), 0.5, 0.6, 22_000), 1.1 + gap_s, 0.6, 22_000)
    assert len(detect(recording(sound), settings={"detector": {"min_gap_s": min_gap_s}})) == count
