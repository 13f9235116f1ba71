"""MUPET's gammatone filter bank (Van Segbroeck et al. 2017), whose centres crowd around a midpoint."""

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.dsp.compiled import compiled

FILTERS = 64
_LEAST_POWER = 1e-3


def sigmoid_centres(midpoint_hz: float, scale_hz: float) -> Floats:
    """The filters' centres, and one more that sets the last width. `scale_hz` is MUPET's fs / 2α."""
    k = np.arange(FILTERS + 1)
    return np.floor(midpoint_hz - scale_hz * np.log((FILTERS + 1 - k) / (k + 1)))


def sigmoid_weights(frequencies_hz: Floats, midpoint_hz: float, scale_hz: float) -> Floats:
    """Bins × filters: fourth-order gammatone magnitudes, peaking at 1 where the bins reach the centre."""
    centres_hz = sigmoid_centres(midpoint_hz, scale_hz)
    widths_hz = 1.019 * np.diff(centres_hz) / 2
    weights = (1 + ((frequencies_hz[:, None] - centres_hz[:-1]) / widths_hz) ** 2) ** -2
    reached = (centres_hz[:-1] >= frequencies_hz.min(initial=np.inf)) & (
        centres_hz[:-1] <= frequencies_hz.max(initial=0)
    )
    return (weights / np.where(reached, weights.max(axis=0, initial=0), 1)).astype(np.float32)


def log_bands(power: Floats, weights: Floats) -> Floats:
    """Frames × filters: the logarithm of each filter's power, smoothed along time by MUPET's ARMA filter."""
    bands = np.log(np.maximum(power @ weights, _LEAST_POWER))
    _smooth(bands)
    return bands


@compiled
def _smooth(bands: Floats) -> None:
    for frame in range(1, len(bands) - 1):
        for i in range(bands.shape[1]):
            bands[frame, i] = (bands[frame - 1, i] + bands[frame, i] + bands[frame + 1, i]) / 3
