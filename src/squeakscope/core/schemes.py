"""The label schemes, and the pooling of BootSnap's classes into coarser ones."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from squeakscope.core.arrays import Floats
from squeakscope.core.errors import SettingsError

Species = Literal["mouse", "rat"]

UNSURE = "unsure"
FALSE_POSITIVE = "FP"

# Abbasi et al. 2022 (BootSnap), supplementary table 1.
MOUSE_TYPES = {
    "up": "rising",
    "d": "falling",
    "f": "flat",
    "s": "short",
    "us": "ultra-short",
    "u": "U-shaped",
    "ui": "inverted U",
    "c": "complex",
    "c2": "one jump",
    "c3": "two or more jumps",
    "h": "with a harmonic",
}
# The rat types of the MoUSE paper.
RAT_TYPES = {
    "22khz": "22 kHz alarm call",
    "sh": "short",
    "fl": "flat",
    "oc": "one component",
    "mc": "several components",
    "tr": "trill",
    "trc": "complex trill",
}
SCHEMES: dict[str, dict[str, str]] = {"mouse": MOUSE_TYPES, "rat": RAT_TYPES}
"""The published schemes, each named after the species that uses it by default."""

BAND_LIMIT_HZ = 30_000.0
"""MoUSE's rule: a box whose midpoint is above this is in the high band."""

# Names that reference tables and DeepSqueak use for BootSnap's classes and pools.
_SYNONYMS = {
    "fp": FALSE_POSITIVE,
    "blank": FALSE_POSITIVE,
    "noise": FALSE_POSITIVE,
    "step": "c2",
    "wave": "c",
    "invertedu": "ui",
}
_RISE = ("up", "d", "f", "u", "s", "us", "uh", "short", "rise")
_NO_JUMP = (*_RISE, "ui", "c")
_SPLIT = ("c3", "h", "c4", "c5", "split")
_POOLS: dict[int, dict[str, tuple[str, ...]]] = {
    12: {},
    11: {"short": ("s", "us")},
    6: {"rise": _RISE, "split": _SPLIT},
    5: {"no-jump": _NO_JUMP},
    3: {"no-jump": _NO_JUMP, "jumps and harmonics": ("c2", *_SPLIT)},
    2: {"USV": (*_NO_JUMP, "c2", *_SPLIT, UNSURE)},
}
POOLINGS = tuple(_POOLS)


def band_of(low_hz: Floats, high_hz: Floats) -> NDArray[np.object_]:
    """`low` or `high` for each box by MoUSE's rule, or empty where its frequencies are unknown."""
    middle_hz = (low_hz + high_hz) / 2
    return np.array(["", "low", "high"], object)[np.isfinite(middle_hz) * (1 + (middle_hz > BAND_LIMIT_HZ))]


def pool_labels(labels: Iterable[str], classes: int) -> list[str]:
    """Rename BootSnap labels to one of the paper's coarser schemes. Other labels stay as they are."""
    if classes not in _POOLS:
        raise SettingsError(f"There is no pooling into {classes} classes. Choose from: {POOLINGS}.")
    pooled = {member: pool for pool, members in _POOLS[classes].items() for member in members}
    known = {name: name for name in (*MOUSE_TYPES, *_RISE, *_SPLIT)} | _SYNONYMS
    names = (known.get(str(label).lower(), label) for label in labels)
    return [pooled.get(name, name) for name in names]
