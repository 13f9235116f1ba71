import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from squeakscope.core.calls import MEASURE_COLUMNS
from tests.measurement.whistles import (
    START_S,
    amplitude_at,
    errors_hz,
    measure,
    measure_course,
    noise,
    row,
    through,
    trill,
    whistle,
)

SWEEP = through((0, 50), (40, 70))
STEPS = through((0, 55), (20, 58), (20.01, 80), (40, 78), (40.01, 52), (60, 50))
LOW_ARCH = through((0, 30), (25, 39), (50, 33))
COURSES = {
    "flat": through((0, 61.23), (40, 61.23)),
    "sweep": SWEEP,
    "steep": through((0, 95), (15, 45)),
    "steps": STEPS,
    "trill": trill(60),
    "alarm": through((0, 25), (30, 22.5), (1500, 21.5)),
}
TIME_S = np.arange(250_000) / 250_000


def assert_follows(batch, course, median_hz=250, share=0.85):
    errors = errors_hz(batch, course)
    assert np.median(errors) < median_hz
    assert (errors < 1500).sum() >= share * course.length_s * 1000
    assert (errors > 3000).mean() <= 0.05


def assert_blank(batch, flag):
    assert not len(batch.contours[0])
    assert all(np.isnan(row(batch)[name]) for name in MEASURE_COLUMNS)
    assert row(batch)["flags"] == flag


@pytest.mark.parametrize("name", COURSES)
@pytest.mark.parametrize("snr_db", [20, 60])
def test_contours_follow_the_call(name, snr_db):
    batch = measure_course(COURSES[name], snr_db)
    assert_follows(batch, COURSES[name], median_hz=200)
    assert row(batch)["flags"] == ""


@pytest.mark.parametrize("name", ["flat", "sweep", "steps", "alarm"])
def test_error_at_10_db_is_under_250_hz(name):
    assert_follows(measure_course(COURSES[name], 10), COURSES[name], share=0.8)


def test_a_trill_of_7_khz_a_millisecond_is_followed_and_has_no_jumps():
    course = trill(60, depth_khz=9, period_ms=8)
    batch = measure_course(course, 30)
    assert_follows(batch, course, median_hz=400)
    assert row(batch)["jumps"] == 0


def test_measurements_of_a_straight_sweep():
    found = row(measure_course(SWEEP, 30))
    expected = {"mean_hz": 60e3, "start_hz": 50e3, "end_hz": 70e3, "min_hz": 50e3, "max_hz": 70e3}
    for name, hz in (expected | {"spread_hz": 20e3 / np.sqrt(12)}).items():
        assert found[name] == pytest.approx(hz, abs=600), name
    assert found["bandwidth_hz"] == found["max_hz"] - found["min_hz"]
    assert found["slope_hz_per_s"] == pytest.approx(500e3, rel=0.01)
    assert found["sinuosity"] == pytest.approx(1, abs=0.01)
    assert found["level_db"] == pytest.approx(20 * np.log10(amplitude_at(30)), abs=0.5)
    assert found["snr_db"] == pytest.approx(30, abs=1)
    assert (found["jumps"], found["harmonic_fraction"], found["band"]) == (0, 0, "high")
    assert found["tonality"] > 0.95
    assert found["low_hz"] < found["min_hz"] < found["max_hz"] < found["high_hz"]


def test_peak_sinuosity_and_jumps():
    swelling = whistle(SWEEP) * (1 + 3 * np.exp(-(((TIME_S - START_S - 0.03) / 0.004) ** 2)))
    assert row(measure(swelling + noise(), START_S, START_S + 0.04))["peak_hz"] == pytest.approx(
        65e3, abs=500
    )
    assert row(measure_course(through((0, 50), (20, 70), (40, 50))))["sinuosity"] == pytest.approx(
        2**0.5, abs=0.04
    )
    assert row(measure_course(STEPS))["jumps"] == 2


@pytest.mark.parametrize("partials_db", [(0, -10), (0, 12), (0, 15), (0, 6, 14)])
@pytest.mark.parametrize("box_khz", [(np.nan, np.nan), (29, 40), (59, 79), (29, 120)])
def test_the_fundamental_is_measured_whatever_is_loudest_or_boxed(partials_db, box_khz):
    low_hz, high_hz = np.multiply(box_khz, 1000)
    batch = measure_course(LOW_ARCH, 22, partials_db=partials_db, low_hz=low_hz, high_hz=high_hz)
    assert_follows(batch, LOW_ARCH)
    assert row(batch)["harmonic_fraction"] > 0.8
    assert row(batch)["flags"] == ""


def test_a_fundamental_near_the_noise_is_found_from_its_harmonic():
    assert_follows(measure_course(LOW_ARCH, 8, partials_db=(0, 15)), LOW_ARCH)


def test_an_alarm_call_stays_low_when_its_box_holds_harmonics():
    batch = measure_course(through((0, 23), (300, 22)), partials_db=(0, 3, -5), low_hz=20e3, high_hz=70e3)
    assert (row(batch)["band"], row(batch)["high_hz"]) == ("low", 70e3)


def test_faint_subharmonics_are_not_the_fundamental():
    batch = measure_course(LOW_ARCH, 20, partials_db=(0, 23, 0))
    assert_follows(batch, through((0, 60), (25, 78), (50, 66)))


def test_a_jump_of_an_octave_is_no_harmonic():
    course = through((0, 40), (25, 40), (25.01, 80), (50, 80))
    assert_follows(measure_course(course), course)


@pytest.mark.parametrize("tone_db", [20, 45])
@pytest.mark.parametrize("on_s", [0, 0.25])
def test_a_sweep_is_followed_across_a_machine_tone(tone_db, on_s):
    tone = amplitude_at(tone_db) * np.sin(2 * np.pi * 60_100 * TIME_S) * (on_s <= TIME_S)
    batch = measure_course(SWEEP, 25, extra=tone, pad_s=0.01)
    assert_follows(batch, SWEEP, share=0.65)
    # A tone that has only just begun cannot be told from another animal.
    assert (row(batch)["jumps"], row(batch)["flags"]) == (0, "overlap" if on_s else "")
    assert row(batch)["bandwidth_hz"] == pytest.approx(20e3, abs=1200)


def test_clicks_do_not_bend_the_contour():
    clicks = np.zeros(250_000)
    clicks[[99_000, 102_500, 107_600, 111_000]] = 0.5
    batch = measure_course(SWEEP, 25, extra=clicks, pad_s=0.01)
    assert_follows(batch, SWEEP)
    assert row(batch)["bandwidth_hz"] == pytest.approx(20e3, abs=1200)


@pytest.mark.parametrize("delay_ms", [4, 15])
def test_an_echo_is_not_part_of_the_contour(delay_ms):
    echo = whistle(SWEEP, 20, start_s=START_S + delay_ms / 1000)
    batch = measure_course(SWEEP, 35, extra=echo, pad_s=0.03)
    assert_follows(batch, SWEEP)
    assert (row(batch)["jumps"], row(batch)["flags"]) == (0, "")


def test_overload_is_flagged_and_makes_no_harmonic_or_second_voice():
    course = through((0, 41), (60, 47))
    batch = measure(np.clip(whistle(course, 88) + noise(), -1, 1), START_S, START_S + 0.06)
    assert_follows(batch, course, share=0.8)
    assert row(batch)["flags"] == "clipped"
    assert row(batch)["harmonic_fraction"] < 0.1


def test_two_voices_are_flagged_and_each_box_follows_its_own():
    other = through((0, 95), (40, 84))
    for course, low_hz, high_hz in ((SWEEP, 50e3, 70e3), (other, 84e3, 95e3)):
        batch = measure(whistle(SWEEP, 30) + whistle(other, 24) + noise(), 0.39, 0.45, low_hz, high_hz)
        assert_follows(batch, course)
        assert row(batch)["flags"] == "overlap"


@pytest.mark.parametrize(
    "course", [through((0, 44), (40, 28)), through((0, 33), (20, 45), (40, 35))], ids=["fall", "arch"]
)
def test_crossing_voices_are_flagged(course):
    batch = measure_course(through((0, 28), (40, 46)), 30, extra=whistle(course, 28))
    assert row(batch)["flags"] == "overlap"


def assert_alike(one, other):
    for name in ("mean_hz", "start_hz", "end_hz", "min_hz", "max_hz", "spread_hz"):
        assert one[name] == pytest.approx(other[name], abs=450), name
    assert one["slope_hz_per_s"] == pytest.approx(other["slope_hz_per_s"], abs=25e3)
    assert one["snr_db"] == pytest.approx(other["snr_db"], abs=1)
    assert one["jumps"] == other["jumps"]


@pytest.mark.parametrize("course", [SWEEP, STEPS], ids=["sweep", "steps"])
@pytest.mark.parametrize("snr_db", [15, 40])
def test_padding_changes_nothing(course, snr_db):
    for seed in range(8):
        tight = measure_course(course, snr_db, seed=seed, low_hz=50e3, high_hz=80e3)
        assert_alike(
            row(tight), row(measure_course(course, snr_db, seed=seed, pad_s=0.05, low_hz=1e4, high_hz=125e3))
        )


@pytest.mark.parametrize("rate", [96_000, 192_000, 256_000, 300_000, 384_000, 441_000, 500_000])
def test_sample_rate_changes_nothing(rate):
    found, usual = row(measure_course(LOW_ARCH, rate=rate)), row(measure_course(LOW_ARCH))
    assert_alike(found, usual)
    assert found["level_db"] == pytest.approx(usual["level_db"], abs=0.5)


@pytest.mark.parametrize("gain_db", [-60, 30])
def test_gain_changes_only_the_level(gain_db):
    samples = whistle(STEPS) + noise()
    usual, found = (row(measure(samples * 10 ** (db / 20), 0.4, 0.46)) for db in (0, gain_db))
    usual["level_db"] += gain_db
    for name in MEASURE_COLUMNS:
        assert found[name] == pytest.approx(usual[name], rel=1e-3), name


def test_a_call_without_any_background():
    assert_follows(measure(whistle(STEPS, 60), 0.38, 0.48), STEPS)


@pytest.mark.parametrize("length_s", [0.02, 2.0])
def test_a_steady_call_that_fills_its_recording_is_measured_and_cut(length_s):
    time_s = np.arange(round(250_000 * length_s)) / 250_000
    found = row(measure(0.05 * np.sin(2 * np.pi * 22e3 * time_s) + noise(total_s=length_s), 0, length_s))
    assert found["mean_hz"] == pytest.approx(22e3, abs=100)
    assert found["flags"] == "cut"


def test_a_box_inside_a_long_call_is_measured():
    samples = whistle(through((0, 22), (500, 22))) + noise()
    assert row(measure(samples, 0.6, 0.65))["mean_hz"] == pytest.approx(22e3, abs=100)


def test_odd_boxes_get_blanks_and_a_flag():
    samples = whistle(SWEEP) + noise()
    samples[200_000:] = 0
    assert_blank(measure(samples, 0.42, 0.42), "empty_box")
    assert_blank(measure(samples, 0.44, 0.4), "empty_box")
    assert_blank(measure(samples, 0.85, 0.9), "digital_silence")
    assert_blank(measure(samples, 5, 6), "outside_recording")
    assert_blank(measure(samples, 0.4, 0.44, 130e3, 150e3), "outside_recording")
    assert_blank(measure(samples, 0.1, 0.2), "no_contour")
    assert_blank(measure(samples, 0.4, 0.44, rate=44_100), "audible_rate")


ANY = st.floats() | st.floats(-0.01, 0.03)


@given(
    st.integers(0, 3000),
    st.sampled_from([8000, 50_000, 96_000, 250_000, 1_000_000]),
    ANY,
    ANY,
    st.floats(),
    st.floats(),
)
def test_any_box_on_any_scrap_of_audio(length, rate, start_s, end_s, low_hz, high_hz):
    samples = 0.1 * np.sin(np.arange(length) * 1.2) + noise()[:length]
    for box in ((start_s, end_s, low_hz, high_hz), (0, 1, low_hz, high_hz), (start_s, end_s)):
        with np.errstate(over="ignore", invalid="ignore"):
            batch = measure(samples, *box, rate=rate)
        hz = batch.contours[0].frequency_hz
        assert ((hz > 0) & (hz < rate / 2)).all()
        assert len(hz) or row(batch)["flags"]


def test_a_real_overloaded_call_is_measured_on_its_fundamental(data):
    samples, rate = soundfile.read(data / "ultrasonic" / "flat_43khz_distorted.wav")
    (contour,) = measure(samples, 0, 1.5, rate=rate).contours
    assert np.mean(np.abs(contour.frequency_hz - 43e3) < 6e3) > 0.9
