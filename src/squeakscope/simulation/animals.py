"""Who is calling: each voice's repertoire, pitch and timing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from squeakscope.core.schemes import Species
from squeakscope.simulation.draws import log_uniform
from squeakscope.simulation.shapes import Curve, Part, Shapes

VoiceName = Literal["mouse", "pup", "rat"]

_LOWEST_KHZ = 18.5
_ALARM_KHZ = (20.0, 28.0)


@dataclass(frozen=True)
class Voice:
    scheme: Species
    repertoire: dict[str, float]
    """How often each type is used."""
    pitch_khz: tuple[float, float]
    tempo: tuple[float, float]
    gap_s: tuple[float, float]
    """Silence between the calls of a bout."""


_ADULT = {
    "up": 5,
    "d": 1.5,
    "f": 2,
    "s": 1.2,
    "us": 0.6,
    "u": 0.8,
    "ui": 2,
    "c": 1.5,
    "c2": 2,
    "c3": 1.5,
    "h": 2.5,
}
_PUP = {"up": 1, "d": 3, "f": 2, "s": 1, "us": 0.5, "u": 0.5, "ui": 2, "c": 1.5, "c2": 3, "c3": 2, "h": 2}
_RAT = {"22khz": 0.5, "sh": 1.5, "fl": 3, "oc": 2, "mc": 2, "tr": 2, "trc": 2}
VOICES: dict[VoiceName, Voice] = {
    "mouse": Voice("mouse", _ADULT, (48, 86), (0.6, 1.8), (0.03, 0.12)),
    "pup": Voice("mouse", _PUP, (50, 100), (0.7, 1.3), (0.07, 0.22)),
    "rat": Voice("rat", _RAT, (42, 66), (0.7, 1.4), (0.04, 0.2)),
}


@dataclass(frozen=True)
class Animal:
    """One caller, who draws a pitch and a tempo once and varies around them."""

    rng: Generator
    voice: Voice
    shapes: Shapes
    pitch_khz: float
    top_khz: float

    @classmethod
    def draw(cls, rng: Generator, voice: Voice, curve: Curve, sample_rate: int) -> Animal:
        shapes = Shapes(rng, curve, log_uniform(rng, *voice.tempo))
        return cls(rng, voice, shapes, rng.uniform(*voice.pitch_khz), min(0.00047 * sample_rate, 123))

    def choose_label(self, allowed: Sequence[str] | None) -> str:
        if allowed:
            return str(self.rng.choice(allowed))
        weights = np.array(list(self.voice.repertoire.values()))
        return str(self.rng.choice(list(self.voice.repertoire), p=weights / weights.sum()))

    def contour(self, label: str) -> list[Part]:
        """A call of this type that the sample rate can hold, with some of its harmonic if it has one."""
        rng = self.rng
        while True:
            parts = self.shapes.draw(label)
            khz = np.concatenate([part.khz for part in parts])
            centre = self.pitch_khz + rng.normal(0, 6) + (10 if label in ("tr", "trc") else 0)
            if label == "22khz":
                centre = rng.uniform(*_ALARM_KHZ)
            elif label == "h":
                centre = rng.uniform(30, 58)
            elif rng.random() < 0.06 and self.voice.scheme == "mouse":
                centre = rng.uniform(22, 122)
            lowest = (
                31 if self.voice.scheme == "rat" and label != "22khz" and self.top_khz > 60 else _LOWEST_KHZ
            )
            least, most = lowest - khz.min(), self.top_khz - khz.max()
            if label == "h":
                most = min(most, self.top_khz / 2 - np.quantile(khz, 0.7))
            if least <= most:
                shift = float(np.clip(centre - np.median(khz), least, most))
                return [part.shifted(shift) for part in parts]

    def anywhere(self, draw: Callable[[], list[Part]]) -> list[Part]:
        """A contour at any pitch that the sample rate can hold."""
        while True:
            parts = draw()
            khz = np.concatenate([part.khz for part in parts])
            least, most = _LOWEST_KHZ - 1.5 - khz.min(), self.top_khz + 1 - khz.max()
            if least <= most:
                shift = float(least + (most - least) * self.rng.random())
                return [part.shifted(shift) for part in parts]

    def pauses_s(self, calls_per_s: float) -> Iterator[float]:
        """The silence before each call: short within a bout, and long between bouts to give the mean rate."""
        within_s = sum(self.voice.gap_s) / 2
        spare_s = max(1 / calls_per_s - within_s - 0.05, 0)
        yield self.rng.uniform(0.01, 0.02 + 2 * spare_s)
        while True:
            between_s = self.rng.exponential(4 * spare_s) if self.rng.random() < 0.25 else 0
            yield self.rng.uniform(*self.voice.gap_s) + between_s
