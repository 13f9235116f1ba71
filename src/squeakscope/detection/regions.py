"""Connected regions of a frames × bins mask, worked out on its stretches of bins rather than its pixels."""

from dataclasses import dataclass

import numpy as np

from squeakscope.core.arrays import Bools, Ints
from squeakscope.dsp.compiled import compiled


@dataclass(frozen=True)
class Regions:
    """The bounds of each region, both ends included, in order of first frame."""

    first_frame: Ints
    last_frame: Ints
    first_bin: Ints
    last_bin: Ints


def find_regions(mask: Bools) -> Regions:
    """The regions whose pixels join by their sides."""
    frame, first, stop, root = _stretches(mask, corners=False)
    last_frame, first_bin, stop_bin = frame.copy(), first.copy(), stop.copy()
    np.maximum.at(last_frame, root, frame)
    np.minimum.at(first_bin, root, first)
    np.maximum.at(stop_bin, root, stop)
    roots = root == np.arange(len(root))
    return Regions(frame[roots], last_frame[roots], first_bin[roots], stop_bin[roots] - 1)


def filled(mask: Bools) -> Bools:
    """The mask with its outermost pixels cleared, and every hole set that no side or corner joins to them."""
    result = np.zeros(mask.shape, bool)
    result[1:-1, 1:-1] = mask[1:-1, 1:-1]
    frame, first, stop, root = _stretches(~result, corners=True)
    hole = root != 0
    _paint(result, frame[hole], first[hole], stop[hole])
    return result


def _stretches(mask: Bools, corners: bool) -> tuple[Ints, Ints, Ints, Ints]:
    """Each stretch's frame, first bin and stop bin, and the earliest stretch of its region."""
    edges = np.flatnonzero(np.diff(mask, axis=1, prepend=False, append=False))
    frame, first = np.divmod(edges[::2], mask.shape[1] + 1)
    stop = first + edges[1::2] - edges[::2]
    return frame, first, stop, _link(frame, first, stop, int(corners))


@compiled
def _link(frame: Ints, first: Ints, stop: Ints, slack: int) -> Ints:
    parent = np.arange(len(frame))
    earlier = 0
    for one in range(len(frame)):
        before = frame[one] - 1
        while frame[earlier] < before or (frame[earlier] == before and stop[earlier] + slack <= first[one]):
            earlier += 1
        other = earlier
        while frame[other] == before and first[other] < stop[one] + slack:
            a, b = _root(parent, one), _root(parent, other)
            parent[max(a, b)] = min(a, b)
            other += 1
    for one in range(len(frame)):
        parent[one] = parent[parent[one]]
    return parent


@compiled
def _root(parent: Ints, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@compiled
def _paint(mask: Bools, frame: Ints, first: Ints, stop: Ints) -> None:
    for one in range(len(frame)):
        mask[frame[one], first[one] : stop[one]] = True
