import numpy as np
import pytest
from scipy import ndimage
from scipy.signal.windows import dpss

from squeakscope.dsp.filters import correlate, correlate_separable
from squeakscope.dsp.multitaper import slepian_tapers
from squeakscope.dsp.sigmoid_bank import sigmoid_centres


@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (90, 33)])
@pytest.mark.parametrize(
    ("border", "mode"), [("constant", "constant"), ("edge", "nearest"), ("reflect", "mirror")]
)
def test_correlation_equals_scipy(shape, border, mode):
    random = np.random.default_rng(0)
    values, along_time, along_frequency = (
        random.normal(size=shape),
        random.normal(size=7),
        random.normal(size=5),
    )
    kernel = np.outer(along_time, along_frequency)
    expected = ndimage.correlate(values, kernel, mode=mode)
    np.testing.assert_allclose(correlate(values, kernel, border), expected, atol=1e-4)
    np.testing.assert_allclose(
        correlate_separable(values, along_time, along_frequency, border), expected, atol=1e-4
    )


def test_tapers_equal_scipy():
    np.testing.assert_allclose(np.abs(slepian_tapers()), np.abs(dpss(512, 3, 6)), atol=1e-6)


def test_the_sigmoid_bank_has_mupets_centres():
    centres_hz = sigmoid_centres(75_000, 125_000 / 14.2)
    assert centres_hz[[0, 32, 63, 64]].tolist() == [38_253, 75_000, 105_508, 111_746]
