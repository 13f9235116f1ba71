"""The band, midpoint and length that suit a set of calls."""

from collections.abc import Sequence

import numpy as np

from squeakscope.classification import CallBatch
from squeakscope.core.arrays import Floats
from squeakscope.dsp.floor import noise_floor
from squeakscope.dsp.stft import Stft

GRID_HZ = np.geomspace(50, 250_000, 1500)

_WINDOW_SAMPLES = 512
# Noise alone rises this far above its mean in one bin of 160,000.
_CLEAR_RATIO = 12
_BAND_SHARES = (0.003, 0.5, 0.997)


def sound_shares(batch: CallBatch) -> Floats:
    """Calls × `GRID_HZ`: the share of each call's sound, in decibels clear of the noise, below each frequency."""
    power = batch.block.shared(Stft(_WINDOW_SAMPLES, _WINDOW_SAMPLES // 2, first_bin=1))
    clear = _CLEAR_RATIO * noise_floor(power)
    tops_hz = power.low_hz + power.bin_hz * (np.arange(len(clear) + 1) - 0.5)
    shares = np.zeros((len(batch), len(GRID_HZ)))
    for row, span_s in enumerate(zip(batch.columns["start_s"], batch.columns["end_s"], strict=True)):
        levels = np.log(np.maximum(power.between(*span_s).values / clear, 1)).sum(axis=0)
        shares[row] = np.interp(GRID_HZ, tops_hz, np.cumsum([0, *levels])) / max(levels.sum(), 1e-9)
    return shares


def band_of_calls(shares: Sequence[Floats]) -> dict[str, float]:
    """The band that holds nearly all the calls' sound, and its median; empty if they have no sound."""
    total = np.concatenate(shares).sum(axis=0)
    if total[-1] <= 0:
        return {}
    low_hz, midpoint_hz, high_hz = GRID_HZ[np.searchsorted(total / total[-1], _BAND_SHARES)].tolist()
    # A little to spare keeps the calls at the band's ends off the broad outermost filters.
    return {
        "low_hz": round(0.85 * low_hz),
        "midpoint_hz": round(midpoint_hz),
        "high_hz": round(1.08 * high_hz),
    }


def length_of_calls(duration_s: Floats) -> float:
    """Enough for most calls. A few very long ones are squeezed instead of blurring all the others."""
    usual_s, long_s = np.quantile(duration_s, [0.5, 0.95])
    return round(float(np.clip(min(1.1 * long_s, 5 * usual_s), 0.1, 60)), 3)
