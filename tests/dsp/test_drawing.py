import numpy as np
import pytest

from squeakscope.dsp.drawing import BINS, LEVELS_A_UNIT, features, with_partials
from squeakscope.dsp.running_floor import Floor


def test_features_are_the_logarithm_of_the_height_over_the_floor():
    power = np.geomspace(1e-3, 1e10, 50 * 200, dtype=np.float32).reshape(50, 200)
    floor = Floor(np.full((1, 200), 2, np.float32), np.zeros(50, np.int64), None, None, None)
    values = features(power, floor, np.arange(50))
    assert values[:, :200] == pytest.approx(np.minimum(LEVELS_A_UNIT * np.log1p(power / 2), 255), abs=0.6)
    assert not values[:, 200:].any()


def test_a_cell_is_shown_what_lies_at_its_partials():
    values = np.zeros((1, BINS), np.uint8)
    for khz, level in {60: 200, 30: 11, 40: 12, 90: 13, 120: 14}.items():
        values[0, 2 * (khz - 8)] = level
    assert with_partials(values)[0, (60 - 8) // 2].tolist() == [200, 0, 0, 0, 11, 12, 13, 14]
