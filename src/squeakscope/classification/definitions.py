"""The published schemes, each a short table over the description of a call's shape. The first row that fits wins.

docs/call-types.md gives the tables in words, and says where a publication leaves a number or a case open.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from squeakscope.classification.shape import Shapes
from squeakscope.core.arrays import Bools, Floats


class Limits(NamedTuple):
    """The numbers that users may change."""

    swing_hz: float
    jump_hz: float
    trill_hz: float
    harmonic_fraction: float
    harsh_fraction: float


# A type and the readings in which it fits. The last row takes all that are left.
Table = list[tuple[str, Bools | bool]]


def _mouse_shapes(call: Shapes, limits: Limits) -> Table:
    return [
        ("c3", call.over("second_step_hz", limits.jump_hz)),
        ("c2", call.over("step_hz", limits.jump_hz)),
        ("c", call.over("zigzag_hz", limits.swing_hz)),
        ("ui", call.over("arch_hz", limits.swing_hz)),
        ("u", call.over("dip_hz", limits.swing_hz)),
        ("up", call.over("rise_hz", limits.swing_hz)),
        ("d", call.over("fall_hz", limits.swing_hz)),
        ("f", True),
    ]


def _bootsnap(call: Shapes, limits: Limits) -> Table:
    return [
        ("us", call.under("length_s", 0.005)),
        ("s", call.under("length_s", 0.010)),
        ("h", call.over("harmonic_fraction", limits.harmonic_fraction)),
        *_mouse_shapes(call, limits),
    ]


def _mouse(call: Shapes, limits: Limits) -> Table:
    return [
        ("us", call.under("length_s", 0.005)),
        ("s", call.under("length_s", 0.010)),
        ("harsh", call.over("harsh_fraction", limits.harsh_fraction)),
        *_mouse_shapes(call, limits),
    ]


def _scattoni(call: Shapes, limits: Limits) -> Table:
    sweeps = call.over("net_hz", 6250)
    return [
        ("short", call.under("length_s", 0.005)),
        ("composite", call.over("overlaps")),
        ("frequency_steps", call.over("second_step_hz", limits.jump_hz)),
        ("two_syllable", call.over("step_hz", limits.jump_hz)),
        ("harmonics", call.over("harmonic_fraction", limits.harmonic_fraction)),
        ("complex", call.over("zigzag_hz", 6250)),
        ("chevron", call.over("rise_hz", 12_500) & call.over("arch_hz", 6250)),
        ("upward", sweeps & call.over("ends_higher")),
        ("downward", sweeps),
        ("flat", True),
    ]


def _vocalmat(call: Shapes, limits: Limits) -> Table:
    steps = call.over("step_hz", 6000)
    return [
        ("mult_steps", call.over("third_step_hz", 6000)),
        ("two_steps", call.over("second_step_hz", 6000)),
        ("step_up", steps & call.over("steps_up")),
        ("step_down", steps),
        ("complex", call.over("zigzag_hz", 6000)),
        ("chevron", call.over("arch_hz", 6000)),
        ("rev_chevron", call.over("dip_hz", 6000)),
        ("up_fm", call.over("rise_hz", 6000)),
        ("down_fm", call.over("fall_hz", 6000)),
        ("short", call.under("length_s", 0.012)),
        ("flat", True),
    ]


def _holy(call: Shapes, limits: Limits) -> Table:
    jumps = call.over("step_hz", limits.jump_hz)
    return [
        ("multiple_jumps", call.over("second_step_hz", limits.jump_hz)),
        ("up_jump", jumps & call.over("steps_up")),
        ("down_jump", jumps),
        ("simple", True),
    ]


def _rat(call: Shapes, limits: Limits) -> Table:
    trills = call.over("trill_hz", limits.trill_hz)
    return [
        ("sh", call.under("length_s", 0.012)),
        ("trc", trills & call.over("beside_trill_s", 0.010)),
        ("tr", trills),
        ("mc", call.over("step_hz", 0.55 * limits.jump_hz) | call.over("pause_s", 0.004)),
        ("oc", call.over("body_hz", limits.swing_hz) | call.over("trill_hz", limits.trill_hz / 2)),
        ("fl", True),
    ]


def _wright(call: Shapes, limits: Limits) -> Table:
    step_hz = 0.55 * limits.jump_hz
    trills, steps = call.over("trill_hz", 3000), call.over("step_hz", step_hz)
    ramps = call.over("slope_hz_per_s", 200_000)
    return [
        ("short", call.under("length_s", 0.012)),
        ("flat_trill", trills & call.over("beside_trill_s", 0.010)),
        ("trill_with_jumps", trills & steps),
        ("trill", trills),
        ("split", call.over("split_hz", step_hz) & call.over("harmonic_fraction", limits.harmonic_fraction)),
        ("multi_step", call.over("second_step_hz", step_hz)),
        ("composite", steps & call.over("bend_hz", 5000)),
        ("step_up", steps & call.over("steps_up")),
        ("step_down", steps),
        ("complex", call.over("zigzag_hz", 3000)),
        ("inverted_u", call.over("arch_hz", 5000)),
        ("upward_ramp", ramps & call.over("ends_higher")),
        ("downward_ramp", ramps),
        ("flat", True),
    ]


class Definition(NamedTuple):
    table: Callable[[Shapes, Limits], Table]
    source: str
    """For a methods paragraph, after "the definitions of"."""


DEFINITIONS = {
    "mouse": Definition(_mouse, "Abbasi et al. 2022, by shape alone and with a type for harsh calls"),
    "scattoni": Definition(_scattoni, "Scattoni et al. 2008"),
    "vocalmat": Definition(_vocalmat, "Fonseca et al. 2021"),
    "holy": Definition(_holy, "Holy and Guo 2005, grouped as by Chabout et al. 2015"),
    "bootsnap": Definition(_bootsnap, "Abbasi et al. 2022"),
    "rat": Definition(_rat, "Kania et al. 2024"),
    "wright": Definition(_wright, "Wright et al. 2010"),
}


def type_chances(shapes: Shapes, scheme: str, limits: Limits) -> tuple[list[str], Floats]:
    """The scheme's types, and calls × types: the share of each call's readings that give the type."""
    table = DEFINITIONS[scheme].table(shapes, limits)
    taken = np.zeros_like(table[0][1])
    so_far = [np.zeros(len(taken))]
    for _, fits in table:
        taken |= fits
        so_far.append(taken.sum(axis=1, dtype=np.uint8))
    return [code for code, _ in table], np.diff(so_far, axis=0).T / taken.shape[1]
