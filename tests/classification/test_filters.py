import numpy as np
import pandas as pd
import pytest

import squeakscope
from squeakscope.classification import FILTERS
from squeakscope.core.boxes import Boxes
from squeakscope.core.errors import CancelledError, TableError
from squeakscope.core.recording import ArrayRecording
from squeakscope.dsp.block import Block
from squeakscope.io.audio import write_audio
from squeakscope.pipeline.blocks import measure_batch
from squeakscope.simulation.scene import SceneSettings, simulate_scene
from squeakscope.training.excerpts import boxes_of
from tests.conftest import needs
from tests.detection.sounds import RATE, add_whistle, block_of, noise, whistles

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def marks(name, block, boxes, **values):
    return FILTERS[name].run(
        measure_batch(block, boxes, "mouse"), FILTERS.choose(name, values=values).settings
    )


@pytest.mark.parametrize("name", FILTERS.names)
@pytest.mark.parametrize(("rate", "gain"), [(96_000, 1), (250_000, 0.01), (384_000, 20)])
def test_clear_calls_pass_at_any_rate_gain_and_length(name, rate, gain):
    samples = whistles([(0.1, 0.14)], 2, rate, first_hz=36_000, last_hz=45_000)
    add_whistle(samples, 0.4, 1.6, 24_000, 22_000, rate=rate)
    assert (
        marks(name, block_of(samples * gain, rate), Boxes.of([0.1, 0.4], [0.14, 1.6])).tolist() == [False] * 2
    )


@pytest.mark.parametrize("name", FILTERS.names)
@pytest.mark.parametrize(("length", "rate"), [(3, RATE), (20_000, RATE), (20_000, 8000)])
def test_odd_boxes_get_an_answer(name, length, rate):
    boxes = Boxes.of([0, 0.01, 9], [0, 0.02, 10], [np.nan, 200e3, 50e3], [np.nan, 300e3, 50e3])
    answer = marks(name, block_of(np.zeros(length), rate), boxes)
    assert answer.dtype == bool and answer.shape == (3,)


def test_the_frequency_rule_marks_midpoints_up_to_18_khz():
    boxes = Boxes.of([0.1] * 3, [0.2] * 3, [10e3, 16e3, 16e3], [20e3, 20e3, 20.1e3])
    assert marks("frequency", block_of(noise(0.3)), boxes).tolist() == [True, True, False]


def test_the_network_tells_calls_from_noises_that_it_never_trained_on():
    kept, removed = [], []
    for seed in range(4):
        calling = simulate_scene(SceneSettings(duration_s=2, voice="any", calls_per_s=6, held_out=True), seed)
        kept += [*~marks("network", Block.read(calling.recording), boxes_of(calling.calls))]
        empty = simulate_scene(
            SceneSettings(duration_s=2, calls_per_s=0, conditions="harsh", held_out=True), seed
        )
        removed += [
            *marks(
                "network",
                Block.read(empty.recording),
                Boxes.of(empty.noises["start_s"], empty.noises["end_s"]),
            )
        ]
    assert min(len(kept), len(removed)) >= 15
    assert np.mean(kept) > 0.92 and np.mean(removed) > 0.7


def test_a_filter_marks_rows_and_deletes_none():
    samples = whistles([(0.1, 0.15)], 1, first_hz=55_000, last_hz=70_000)
    add_whistle(samples, 0.5, 0.55, 15_000)
    options = {"method": "threshold", "values": {"low_hz": 10_000}, "filter": "frequency", "jobs": 1}
    calls = squeakscope.detect(ArrayRecording(samples, RATE), all_rows=True, **options)
    assert calls["status"].tolist() == ["kept", "noise"]


@pytest.fixture
def reviewed(tmp_path):
    """Rising calls, and a machine's falling chirps that the reviewer marked as noise."""
    needs("torch")
    start_s = 0.05 + 0.1 * np.arange(12)
    samples = whistles([(time_s, time_s + 0.04) for time_s in start_s[::2]], 1.3, first_hz=55e3, last_hz=70e3)
    for time_s in start_s[1::2]:
        add_whistle(samples, time_s, time_s + 0.04, 100_000, 92_000)
    write_audio(tmp_path / "cage.wav", samples, RATE)
    columns = {"start_s": start_s, "end_s": start_s + 0.04, "label": ["up", "noise"] * 6}
    return pd.DataFrame({"recording": str(tmp_path / "cage.wav"), **columns})


def test_training_on_a_review_resumes_and_learns_its_noise(reviewed, tmp_path):
    steps = []

    def stop_once(task, done, total):
        steps.append(done)
        if len(steps) == 26:
            raise CancelledError

    options = {"values": {"steps": 26, "learning_rate": 0.004}, "progress": stop_once}
    with pytest.raises(CancelledError):
        squeakscope.train("noise-filter", reviewed, tmp_path / "lab.sqm", **options)
    squeakscope.train("noise-filter", reviewed, tmp_path / "lab.sqm", **options)
    assert steps[26:] == [25]
    for name, statuses in (("network", ["kept", "kept"]), (tmp_path / "lab.sqm", ["kept", "noise"])):
        calls = squeakscope.detect(
            tmp_path / "cage.wav", method="threshold", filter=name, all_rows=True, jobs=1
        )
        assert calls["status"].tolist() == statuses * 6


def test_a_table_without_noises_is_refused(reviewed, tmp_path):
    with pytest.raises(TableError, match="6 calls and 0 noises"):
        squeakscope.train("noise-filter", reviewed[::2], tmp_path / "lab.sqm")
