"""Marked audio as the frames that the network would be shown, with its targets."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.contour import Contour
from squeakscope.core.runs import Runs
from squeakscope.detection.squeaknet.gate import Gate, near
from squeakscope.dsp.block import Block
from squeakscope.dsp.drawing import (
    ALARM,
    FRAME_OUTPUTS,
    HARSH,
    HEARD,
    LEVELS_A_UNIT,
    SQUEAK,
    TWO_VOICES,
    Levels,
    features,
    with_partials,
)
from squeakscope.dsp.floor import ALARM_HZ
from squeakscope.dsp.running_floor import RunningFloor
from squeakscope.dsp.ultrasound import ultrasound_power

_MOST_VOICES = 3
# A silence within a call is heard as part of it up to this length. Longer ones are left to `min_gap_s`.
_BRIDGED_S = 0.008
_JUMP_HZ = 9000
_ALARM_S = 0.2

Span = tuple[float, float]


@dataclass(frozen=True)
class MarkedCall:
    start_s: float
    end_s: float
    contour: Contour
    harshness: Floats | None = None
    """For each point of a simulated call. None means that the contour, too, is only an estimate."""


@dataclass(frozen=True)
class Marked:
    """A block and all the calls in it."""

    block: Block
    calls: Sequence[MarkedCall]
    squeaks: Sequence[Span] | None = None
    """None where they were not marked."""
    unknown: Sequence[Span] = ()
    """Stretches that teach nothing, because nobody has said whether they hold a call."""
    rejected: Sequence[Span] = ()
    """Sounds that were taken for calls and are not."""
    lines_are_tones: bool = True
    """A steady line that lasts throughout is a machine's."""


@dataclass(frozen=True)
class Frames:
    features: Levels
    targets: Floats
    """Frames × FRAME_OUTPUTS, from 0 to 1."""
    weights: Floats
    """For each target, and in a last column for the map."""
    fundamental_bins: Floats
    """Frames × voices; NaN where there is none."""

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def inputs(self) -> Floats:
        return with_partials(self.features) * np.float32(1 / LEVELS_A_UNIT)

    @classmethod
    def join(cls, parts: Sequence[Frames]) -> Self:
        return cls(
            *(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls))
        )

    @classmethod
    def of(cls, marked: Marked) -> Self:
        """The frames that pass the gate, as in detection, and the rest of any call that partly does."""
        power = marked.block.shared(ultrasound_power)
        count, bins = power.values.shape
        floor = RunningFloor(lambda: np.full(bins, marked.lines_are_tones)).follow(power)
        shown = near(Gate(bins).find_tracks(power.values, floor))[:count]
        times_s = power.times_s

        def covered(start_s: float, end_s: float) -> Floats:
            half_s = power.hop_s / 2
            return np.clip(
                (np.minimum(times_s + half_s, end_s) - np.maximum(times_s - half_s, start_s)) / power.hop_s,
                0,
                1,
            )

        targets, weights = (
            np.zeros((count, FRAME_OUTPUTS), np.float32),
            np.ones((count, FRAME_OUTPUTS + 1), np.float32),
        )
        voices, emphasis = np.zeros(count), np.zeros(count)
        fundamentals = np.full((count, _MOST_VOICES), np.nan, np.float32)
        for call in marked.calls:
            share = covered(call.start_s, call.end_s)
            inside = np.flatnonzero(share > 0)
            if not len(inside):
                continue
            shown[inside] |= shown[inside].any()
            hz = course_hz(call.contour, times_s[inside])
            if call.harshness is None:
                weights[inside, HARSH] = weights[inside, TWO_VOICES] = 0
                weights[inside, -1] *= 0.3 * np.isfinite(hz)
            else:
                gaps = Runs.where(np.isnan(hz)).lasting(_BRIDGED_S / power.hop_s)
                for first, stop in zip(gaps.first, gaps.stop, strict=True):
                    share[inside[first:stop]] = 0
                harshness = np.interp(times_s[inside], call.contour.time_s, call.harshness)
                targets[inside, HARSH] = np.maximum(targets[inside, HARSH], harshness)
            voices += share
            if (
                call.end_s - call.start_s >= _ALARM_S
                and len(call.contour)
                and np.median(call.contour.frequency_hz) < ALARM_HZ[1]
            ):
                targets[inside, ALARM] = 1
            slot = np.isnan(fundamentals[inside]).argmax(axis=1)
            fundamentals[inside, slot] = (hz - power.low_hz) / power.bin_hz
            # Every call should count alike, whatever its length, and its edges most.
            emphasis[inside] = np.maximum(emphasis[inside], np.clip(60 / len(inside), 0.3, 1))
            for edge_s in (call.start_s, call.end_s):
                emphasis[np.abs(times_s - edge_s) < 0.005] = 1.5
        targets[:, HEARD], targets[:, TWO_VOICES] = voices.clip(0, 1), (voices - 1).clip(0, 1)
        weights[:, [HEARD, TWO_VOICES, -1]] *= np.where(emphasis > 0, emphasis, 1)[:, None]
        weights[:, -1] *= 1 + 1.5 * targets[:, TWO_VOICES]
        for span in marked.squeaks or ():
            targets[:, SQUEAK] = np.maximum(targets[:, SQUEAK], covered(*span))
        weights[:, SQUEAK] *= marked.squeaks is not None
        for span in marked.rejected:
            weights[(covered(*span) > 0) & (voices == 0), HEARD] = 3
        for span in marked.unknown:
            weights[covered(*span) > 0] = 0
        frames = np.flatnonzero(shown)
        values = features(power.values, floor, frames)
        return cls(values, targets[frames], weights[frames], fundamentals[frames])


def course_hz(contour: Contour, times_s: Floats) -> Floats:
    """The contour at some times: NaN in its silences, and never halfway through a jump."""
    if not len(contour):
        return np.full(len(times_s), np.nan)
    nearest = np.rint(np.interp(times_s, contour.time_s, np.arange(len(contour)))).astype(int)
    between, beside = np.interp(times_s, contour.time_s, contour.frequency_hz), contour.frequency_hz[nearest]
    offset_s = np.abs(times_s - contour.time_s[nearest])
    is_jump = np.abs(between - beside) > _JUMP_HZ * offset_s / 0.001
    return np.where(offset_s > 0.0008, np.nan, np.where(is_jump, beside, between))
