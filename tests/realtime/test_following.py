import itertools
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

import squeakscope
from squeakscope.core.errors import AudioError
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.realtime.following import Follower
from squeakscope.realtime.health import Health
from squeakscope.realtime.ring import HELD_S, Ring
from tests.realtime.sounds import LASTS_S, STARTS_S, calling, only, starts
from tests.signals import RATE, add_sweep, noise


def follow(samples, sizes, rate=RATE, loss_s=None):
    """The events, each with the time up to which the sound had come."""
    ring, events = Ring("test", rate), []
    follower, sizes = Follower(ring, build_recipe(), "test"), itertools.cycle(sizes)
    if loss_s:
        follower.note_loss(*loss_s)
    while piece := len(samples[ring.length_samples :][: next(sizes)]):
        found = follower.take(samples[ring.length_samples :][:piece])
        events += [event | {"at_s": ring.duration_s} for event in found]
    return events + [event | {"at_s": ring.duration_s} for event in follower.finish()]


CUTS = {
    "4 ms": [1000],
    "odd": [37, 1, 2777],
    "a second": [RATE],
    "whole": [2 * RATE],
    "bursts": np.random.default_rng(0).choice([100, 1000, 2500, 9000, 60_000], 100).tolist(),
}


@pytest.mark.parametrize("cut", CUTS)
def test_any_way_of_cutting_gives_the_calls_of_detect(cut):
    samples = calling()
    events, expected = follow(samples, CUTS[cut]), squeakscope.detect(samples, sample_rate=RATE)
    calls = only("call", events)
    assert starts(events) == pytest.approx(STARTS_S, abs=0.004)
    assert [call["label"] for call in calls] == expected["label"].tolist()
    for name, margin in (("start_s", 0.0011), ("end_s", 0.0021), ("mean_hz", 400), ("level_db", 0.5)):
        assert [call[name] for call in calls] == pytest.approx(expected[name].tolist(), abs=margin)
    assert calls[0].keys() == {"event", "at_s", *expected}
    assert calls[0]["interval_s"] is None and calls[1]["interval_s"] == pytest.approx(0.19, abs=0.01)
    assert starts(events, "onset") == pytest.approx(STARTS_S, abs=0.004)


@pytest.mark.parametrize("cut", ["4 ms", "bursts"])
def test_real_calls_come_out_as_from_the_file(cut, data):
    path = sorted((data / "mouse-labelled").glob("*.wav"))[0]
    expected = squeakscope.detect(path)[["start_s", "end_s"]].to_numpy()
    calls = only("call", follow(soundfile.read(path, dtype="float32")[0], CUTS[cut]))
    start, end = np.array([[call["start_s"], call["end_s"]] for call in calls]).T[..., None]
    shared = np.minimum(end, expected[:, 1]) - np.maximum(start, expected[:, 0])
    matched = (shared > 0.5 * (np.maximum(end, expected[:, 1]) - np.minimum(start, expected[:, 0]))).sum()
    assert 2 * matched / (len(calls) + len(expected)) >= 0.97


@pytest.mark.parametrize("rate", [192_000, 384_000, 176_400])
def test_an_onset_comes_while_the_call_sounds_and_the_call_soon_after(rate):
    events = follow(calling(rate=rate), [rate // 250], rate)
    assert [event["event"] for event in events] == ["onset", "call"] * len(STARTS_S)
    assert max([event["at_s"] for event in only("onset", events)] - STARTS_S) < 0.025
    assert max([event["at_s"] for event in only("call", events)] - STARTS_S - LASTS_S) < 0.1


def test_a_long_call_is_one_call_and_a_machine_is_none():
    samples = add_sweep(noise(4), 0, 4, 61_000, amplitude=0.005)
    events = follow(add_sweep(samples, 2.2, 1.2, 23_500, 22_000, amplitude=0.05), [2500])
    assert [(call["start_s"], call["end_s"]) for call in only("call", events)] == [
        pytest.approx((2.2, 3.4), abs=0.01)
    ]
    assert starts(events, "onset") == pytest.approx([2.2], abs=0.01)


def test_a_gap_makes_no_call_and_flags_the_one_that_it_cuts():
    samples = calling()
    samples[round(0.94 * RATE) : round(1.2 * RATE)] = 0
    calls = only("call", follow(samples, [1000], loss_s=(0.94, 1.2)))
    assert starts(calls) == pytest.approx(STARTS_S, abs=0.004)
    assert ["lost_samples" in call["flags"] for call in calls] == [False, False, True, False, False]


def test_a_call_is_measured_as_well_after_a_day():
    rows = []
    for passed_s in (0, 86_400):
        ring = Ring("test", RATE)
        follower = Follower(ring, build_recipe(), "test")
        ring.length_samples, follower._fed_s = passed_s * RATE, passed_s + 0.012
        calls = only("call", follower.take(calling()) + follower.finish())
        rows.append([[call["start_s"] - passed_s, call["mean_hz"], call["slope_hz_per_s"]] for call in calls])
    assert np.array(rows[1]) == pytest.approx(np.array(rows[0]), rel=1e-4) and len(rows[0]) == len(STARTS_S)


def test_memory_does_not_grow_with_the_recording():
    rate = 96_000
    follower = Follower(Ring("test", rate), build_recipe(), "test")
    samples, held = add_sweep(noise(2, rate), 0.5, 0.05, 35_000, 42_000, rate=rate), []
    for number in range(70):
        if number == 10:
            tracemalloc.start()
        assert len(only("call", follower.take(samples))) == 1
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[30] < 100_000


def test_the_ring_keeps_times_as_it_wraps():
    ring, samples = Ring("test", 100), np.arange(6000, dtype=np.float32)
    for piece in np.array_split(samples, 77):
        ring.append(piece)
    assert ring.read_span(60 - HELD_S, 60).tolist() == samples[-100 * HELD_S :].tolist()
    with pytest.raises(AudioError, match="only the last"):
        ring.read_span(0, 1)


def warnings_about(samples, rate):
    ring, events = Ring("test", rate), []
    health = Health(ring)
    for piece in np.array_split(samples.astype(np.float32), 100):
        ring.append(piece)
        events += health.take(piece)
    return [(event["kind"], round(event["start_s"])) for event in events + health.finish()]


@pytest.mark.parametrize(
    ("own_rate", "said"),
    [
        (44_100, [("no_ultrasound", 2)]),
        (48_000, [("no_ultrasound", 2)]),
        (96_000, [("resampled", 2)]),
        (192_000, [("resampled", 2)]),
        (384_000, []),
    ],
)
def test_resampling_is_told_within_seconds(own_rate, said):
    samples = soxr.resample(noise(4, own_rate, level=0.001), own_rate, 384_000)
    assert warnings_about(np.rint(samples * 32768) / 32768, 384_000) == said


def test_silence_and_clipping_are_told_once():
    assert warnings_about(np.zeros(4 * RATE), RATE) == [("dead_channel", 2)]
    loud = add_sweep(noise(4), 1, 2, 60_000, 70_000, amplitude=2).clip(-1, 1)
    assert warnings_about(loud, RATE) == [("clipped", 1)]


def test_real_microphones_raise_no_false_alarm(data):
    for folder in ("mouse-labelled", "ultrasonic", "backgrounds"):
        for path in (data / folder).glob("*.wav"):
            assert {kind for kind, _ in warnings_about(*soundfile.read(path))} <= {"clipped"}, path.name
