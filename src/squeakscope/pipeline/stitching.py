"""Removing the doubles that overlapping blocks and several microphones give."""

from collections.abc import Sequence

import numpy as np

from squeakscope.core.contour import Contour
from squeakscope.pipeline.found import Found

# Sound crosses a cage in a few milliseconds, so microphones hear one call at slightly different times.
_DELAYS_S = np.arange(-3, 4) * 1e-3
_SAME_FREQUENCY_HZ = 1000.0


def stitch_blocks(blocks: Sequence[Found]) -> Found:
    """Join one channel's blocks, in order. A call that two of them found is kept from the earlier."""
    joined = Found.join(blocks)
    if not len(joined):
        return joined
    start, end, low, high = (joined.columns[name] for name in ("start_s", "end_s", "low_hz", "high_hz"))
    keep = np.ones(len(joined), bool)
    earlier = np.empty(0, int)
    first = 0
    for block in filter(len, blocks):
        rows = np.arange(first, first + len(block))
        first += len(block)
        earlier = earlier[end[earlier] > start[rows].min()]
        for other in earlier:
            apart = (low[rows] > high[other]) | (high[rows] < low[other])
            keep[rows] &= (start[rows] >= end[other]) | (end[rows] <= start[other]) | apart
        earlier = np.concatenate([earlier, rows[keep[rows]]])
    return joined.take(np.flatnonzero(keep))


def merge_channels(channels: Sequence[Found]) -> Found:
    """Join channels. The same contour at the same time on several is one call, kept where it is clearest."""
    joined = Found.join(channels)
    if sum(len(channel) > 0 for channel in channels) < 2:
        return joined
    joined = joined.take(np.argsort(joined.columns["start_s"], kind="stable"))
    start, end, channel = (joined.columns[name] for name in ("start_s", "end_s", "channel"))
    clarity = np.nan_to_num(joined.columns["snr_db"], nan=-np.inf)
    keep = np.ones(len(joined), bool)
    for one, stop in enumerate(np.searchsorted(start, end)):
        for other in range(one + 1, stop):
            if channel[one] != channel[other] and _same_contour(joined.contours[one], joined.contours[other]):
                keep[other if clarity[one] >= clarity[other] else one] = False
    return joined.take(np.flatnonzero(keep))


def _same_contour(one: Contour, other: Contour) -> bool:
    shorter, longer = sorted((one, other), key=len)
    if not len(shorter):
        return False
    times_s = shorter.time_s + _DELAYS_S[:, None]
    beside = np.interp(times_s, longer.time_s, longer.frequency_hz, left=np.inf, right=np.inf)
    return bool((np.abs(beside - shorter.frequency_hz) < _SAME_FREQUENCY_HZ).mean(axis=1).max() >= 0.5)
