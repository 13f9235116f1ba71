import numpy as np
import pytest

from squeakscope.classification import CLASSIFIERS
from tests.measurement.whistles import START_S, measure, measure_course, noise, through, trill, whistle

MOUSE = {
    "us": through((0, 70), (3.5, 72)),
    "s": through((0, 70), (7.5, 77)),
    "f": through((0, 70), (20, 73), (40, 70)),
    "up": through((0, 60), (30, 68), (40, 66)),
    "d": through((0, 80), (40, 72)),
    "u": through((0, 70), (20, 62), (40, 72)),
    "ui": through((0, 60), (20, 75), (40, 67)),
    "c": through((0, 60), (20, 70), (40, 61), (60, 72)),
    "c2": through((0, 60), (20, 62), (20.5, 75), (40, 76)),
    "c3": through((0, 60), (20, 62), (20.01, 85), (35, 86), (35.01, 64), (50, 60)),
}
RAT = {
    "22khz": through((0, 24), (800, 22)),
    "sh": through((0, 50), (9, 54)),
    "fl": through((0, 50), (30, 52), (60, 51)),
    "oc": through((0, 45), (40, 58)),
    "mc": through((0, 50), (25, 51), (25.01, 66), (50, 65)),
    "tr": trill(70),
    "trc": trill(90, lead_ms=35),
}


def label(batch, name="rules", **values):
    choice = CLASSIFIERS.choose(name, values=values)
    return CLASSIFIERS[name].run(batch, choice.settings).label[0]


@pytest.mark.parametrize(("snr_db", "pad_s"), [(17, 0), (45, 0), (25, 0.02)])
@pytest.mark.parametrize("expected", [*MOUSE, *RAT])
def test_each_definition(expected, snr_db, pad_s):
    species, course = ("mouse", MOUSE[expected]) if expected in MOUSE else ("rat", RAT[expected])
    for seed in range(3):
        assert label(measure_course(course, snr_db, pad_s=pad_s, seed=seed, species=species)) == expected


@pytest.mark.parametrize("period_ms", [5, 8, 14, 25])
@pytest.mark.parametrize("depth_khz", [4, 10])
def test_trills_of_any_pace(period_ms, depth_khz):
    assert label(measure_course(trill(5 * period_ms, 65, depth_khz, period_ms), species="rat")) == "tr"


def test_a_pause_makes_two_syllables():
    syllable = through((0, 52), (20, 53))
    samples = whistle(syllable) + whistle(syllable, start_s=START_S + 0.028) + noise()
    assert label(measure(samples, START_S, START_S + 0.048, species="rat")) == "mc"


def test_a_harmonic_outranks_jumps_but_not_shortness():
    assert (
        label(measure_course(through((0, 40), (20, 41), (20.01, 55), (40, 55)), partials_db=(0, -12))) == "h"
    )
    assert label(measure_course(through((0, 40), (7, 41)), partials_db=(0, -12))) == "s"


def test_a_steep_sweep_with_a_silent_stretch_has_no_jump():
    samples = whistle(through((0, 45), (30, 95)))
    samples[round((START_S + 0.011) * 250_000) : round((START_S + 0.019) * 250_000)] = 0
    assert label(measure(samples + noise(), START_S, START_S + 0.03)) == "up"


def test_limits_are_settings():
    assert label(measure_course(MOUSE["d"]), swing_hz=10_000) == "f"
    assert label(measure_course(MOUSE["c2"]), jump_hz=20_000) == "up"


@pytest.mark.parametrize("name", ["rules", "frequency"])
def test_no_contour_is_unsure(name):
    assert label(measure(noise(), 0.2, 0.25), name) == "unsure"


@pytest.mark.parametrize(
    ("low_hz", "high_hz", "expected"), [(20e3, 40e3, "low"), (20e3, 40.1e3, "high"), (np.nan, np.nan, "low")]
)
def test_frequency_goes_by_the_midpoint_of_the_box(low_hz, high_hz, expected):
    assert (
        label(measure_course(through((0, 25), (50, 24)), low_hz=low_hz, high_hz=high_hz), "frequency")
        == expected
    )
