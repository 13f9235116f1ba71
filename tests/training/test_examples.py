import numpy as np
import pandas as pd
import pytest
import soundfile

from squeakscope.core.errors import AudioError, TableError
from squeakscope.training.examples import call_groups, check_examples, grouped_folds


@pytest.fixture
def calls(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(1000), 1000)
    return pd.DataFrame(
        {"recording": str(tmp_path / "a.wav"), "label": ["x", "y"] * 6, "start_s": 0.1, "end_s": 0.2}
    )


def test_blank_unsure_and_rejected_rows_are_left_out(calls):
    others = pd.concat([calls[:2].assign(label=["", "unsure"]), calls[:5].assign(status="rejected")])
    examples = check_examples(pd.concat([calls, others]))
    assert (examples.types, list(examples.targets), examples.unlabelled) == (("x", "y"), [0, 1] * 6, 2)
    assert check_examples(pd.concat([calls, others]), noise_as_type=True).types == ("FP", "x", "y")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"label": ""}, TableError, "no labelled calls"),
        ({"label": "x"}, TableError, "only one type, 'x'"),
        ({"label": ["x"] * 11 + ["y"]}, TableError, "'y' has 1"),
        ({"label": ["x", "z"] * 6}, TableError, "unknown labels: 'z'"),
        ({"recording": "gone.wav"}, AudioError, "gone.wav"),
        ({"channel": 2}, AudioError, "no channel 2"),
        ({"start_s": 5, "end_s": 6}, AudioError, "lasts 1.000 s"),
    ],
)
def test_unusable_tables_are_refused(calls, change, error, message):
    with pytest.raises(error, match=message):
        check_examples(calls.assign(**change), known=("x", "y"))


def test_folds_test_each_row_once_and_split_no_group():
    rng = np.random.default_rng(0)
    targets, groups = rng.integers(0, 3, 200), rng.integers(0, 12, 200)
    folds = grouped_folds(targets, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    assert all(not set(groups[train]) & set(groups[test]) for train, test in folds)
    assert grouped_folds(targets, np.zeros(200, int)) == []


def test_a_blank_group_is_its_recording():
    groups, column = call_groups(pd.DataFrame({"recording": list("abccd"), "group": ["g", "g", "", "", ""]}))
    assert (list(groups), column) == ([0, 0, 1, 1, 2], "group")
