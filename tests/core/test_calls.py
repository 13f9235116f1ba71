import numpy as np
import pytest

from squeakscope.core.calls import CALL_COLUMNS, calls_table, with_intervals
from squeakscope.core.schemes import MOUSE_TYPES, POOLINGS, band_of, pool_labels


def test_an_empty_table_is_valid_and_unknown_columns_survive():
    assert tuple(calls_table().columns) == CALL_COLUMNS
    table = calls_table({"note": ["x"], "recording": ["a.wav"], "start_s": [1], "end_s": [1.5]})
    assert table.loc[0, ["note", "duration_s", "channel", "status"]].tolist() == ["x", 0.5, 1, "kept"]


def test_intervals_pass_over_rejected_calls_and_other_recordings():
    calls = calls_table(
        {
            "recording": ["a", "a", "a", "b"],
            "start_s": [3.0, 2.0, 1.0, 5.0],
            "end_s": [3.5, 2.5, 1.5, 5.5],
            "status": ["kept", "rejected", "kept", "kept"],
        }
    )
    assert with_intervals(calls)["interval_s"].tolist() == pytest.approx(
        [1.5, np.nan, np.nan, np.nan], nan_ok=True
    )


@pytest.mark.parametrize("classes", POOLINGS)
def test_each_pooling_has_as_many_classes_as_its_name_says(classes):
    assert len(set(pool_labels([*MOUSE_TYPES, "FP"], classes))) == classes


def test_other_tools_names_are_pooled():
    assert pool_labels(["Step", "Wave", "c4", "NOISE", "mine"], 6) == ["c2", "c", "split", "FP", "mine"]


def test_the_band_follows_the_middle_of_the_box():
    assert list(band_of(np.array([20e3, 20e3, np.nan]), np.array([40e3, 41e3, 50e3]))) == ["low", "high", ""]
