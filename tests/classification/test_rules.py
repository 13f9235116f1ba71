import numpy as np
import pytest

from squeakscope.classification import CLASSIFIERS
from squeakscope.classification.definitions import type_chances
from squeakscope.classification.rules import RulesSettings, type_by_rules
from squeakscope.classification.shape import QUANTITIES, Shapes
from squeakscope.core.schemes import SCHEMES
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


@pytest.mark.parametrize(("snr_db", "pad_s"), [(17, 0), (45, 0), (25, 0.012)])
@pytest.mark.parametrize("expected", [*MOUSE, *RAT])
def test_each_definition(expected, snr_db, pad_s):
    species, course = ("mouse", MOUSE[expected]) if expected in MOUSE else ("rat", RAT[expected])
    for seed in range(3):
        assert label(measure_course(course, snr_db, pad_s=pad_s, seed=seed, species=species)) == expected


@pytest.mark.parametrize("period_ms", [5, 8, 14, 20])
@pytest.mark.parametrize("depth_khz", [4, 10])
def test_trills_of_any_pace(period_ms, depth_khz):
    assert label(measure_course(trill(5 * period_ms, 65, depth_khz, period_ms), species="rat")) == "tr"


@pytest.mark.parametrize(("depth_khz", "expected"), [(0, "fl"), (0.75, "oc"), (1.6, "tr")])
def test_a_ripple_is_not_flat_even_where_it_is_too_shallow_for_a_trill(depth_khz, expected):
    time_ms = np.arange(0, 60, 0.25)
    khz = 52 + 3 * np.sin(np.pi * time_ms / 100) + depth_khz / 2 * np.sin(2 * np.pi * time_ms / 10)
    course = through(*zip(time_ms, khz, strict=True))
    assert label(measure_course(course, species="rat")) == expected


def test_a_call_on_the_border_of_two_types_is_unsure():
    batches = [measure_course(through((0, 60), (40, 60 + rise))) for rise in np.arange(4, 7, 0.04)]
    assert {label(batch) for batch in batches} == {"f", "unsure", "up"}
    assert {label(batch, min_lead=0) for batch in batches} == {"f", "up"}


def test_a_pause_makes_two_syllables():
    syllable = through((0, 52), (20, 53))
    samples = whistle(syllable) + whistle(syllable, start_s=START_S + 0.028) + noise()
    assert label(measure(samples, START_S, START_S + 0.048, species="rat")) == "mc"


def test_a_harmonic_makes_a_type_only_in_schemes_that_say_so():
    jumping = measure_course(through((0, 40), (20, 41), (20.01, 55), (40, 55)), partials_db=(0, -12))
    assert (label(jumping), label(jumping, scheme="bootsnap")) == ("c2", "h")
    assert label(measure_course(through((0, 40), (7, 41)), partials_db=(0, -12)), scheme="bootsnap") == "s"
    assert (
        label(measure_course(through((0, 40), (40, 41)), partials_db=(0, -12)), scheme="scattoni")
        == "harmonics"
    )


def steps(*khz):
    return through(
        *(point for at, level in enumerate(khz) for point in ((15 * at, level), (15 * at + 14.99, level)))
    )


# Each call's type in `scattoni`, `vocalmat`, `holy` and `wright`, read from the publications' definitions.
PUBLISHED = [
    (through((0, 70), (3.2, 70.5)), "short short simple short"),
    (through((0, 70), (8, 71)), "flat short simple short"),
    (through((0, 70), (40, 71)), "flat flat simple flat"),
    (through((0, 55), (40, 71)), "upward up_fm simple upward_ramp"),
    (through((0, 71), (40, 55)), "downward down_fm simple downward_ramp"),
    (through((0, 55), (25, 72), (45, 60)), "chevron chevron simple inverted_u"),
    (through((0, 65), (20, 56), (45, 76)), "upward rev_chevron simple upward_ramp"),
    (through((0, 60), (20, 70), (40, 60), (60, 72)), "complex complex simple complex"),
    (steps(55, 72), "two_syllable step_up up_jump step_up"),
    (steps(72, 55), "two_syllable step_down down_jump step_down"),
    (steps(55, 72, 56), "frequency_steps two_steps multiple_jumps multi_step"),
    (steps(48, 62, 77, 92), "frequency_steps mult_steps multiple_jumps multi_step"),
    (trill(70), "complex complex simple trill"),
    (trill(90, lead_ms=35), "complex complex simple flat_trill"),
]


@pytest.mark.parametrize(("course", "expected"), PUBLISHED)
def test_the_published_schemes(course, expected):
    batch = measure_course(course, 30)
    found = [label(batch, scheme=scheme) for scheme in ("scattoni", "vocalmat", "holy", "wright")]
    assert found == expected.split()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_table_gives_just_its_schemes_types_and_their_chances_add_up(scheme):
    rng = np.random.default_rng(0)
    shapes = Shapes.around({name: rng.choice(limits, 5000) for name, (limits, _) in QUANTITIES.items()})
    types, chances = type_chances(shapes, scheme, RulesSettings().limits)
    assert {*types, "22khz", "short_low"} == set(SCHEMES[scheme])
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=0).min() > 0.2


def test_unrelated_doubts_multiply():
    shape = dict.fromkeys(QUANTITIES, np.zeros(1)) | {"step_hz": [10_000], "steps_up": [0.5]}
    types, chances = type_chances(Shapes.around(shape), "holy", RulesSettings().limits)
    expected = {"multiple_jumps": 0, "up_jump": 0.25, "down_jump": 0.25, "simple": 0.5}
    assert dict(zip(types, chances[0], strict=True)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("name", "values"), [*(("rules", {"scheme": scheme}) for scheme in SCHEMES), ("bootsnap", {})]
)
def test_only_long_low_calls_are_alarm_calls(name, values):
    found = [label(measure_course(through((0, 24), (ms, 23))), name, **values) for ms in (37, 250, 350)]
    assert found == ["short_low", "short_low", "22khz"]


def test_a_call_on_the_border_of_two_types_is_the_more_doubtful():
    def score(khz):
        return type_by_rules(measure_course(through((0, 60), (40, 60 + khz))), RulesSettings()).score[0]

    assert score(5.1) < 0.85 < min(score(1), score(15))


def test_harsh_mouse_calls_have_their_own_type():
    batch = measure_course(MOUSE["up"])
    batch.columns["harsh_fraction"] = np.array([0.7])
    assert label(batch) == "harsh"


def test_a_faint_call_is_unsure():
    batch = measure_course(MOUSE["up"])
    batch.columns["snr_db"] = np.array([3.0])
    assert label(batch) == "unsure"


def test_a_long_box_is_never_short():
    assert label(measure_course(MOUSE["s"], pad_s=0.034)) == "unsure"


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
