"""The frequency contour of each call type, drawn so that it meets the published definition with a margin."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from squeakscope.core.arrays import Floats
from squeakscope.simulation.draws import log_uniform, one_of, wander

STEP_S = 0.00025
"""Contours and envelopes have a point every quarter of a millisecond."""

# Draws a curve of so many points through turning points, without passing any of them.
Curve = Callable[[Generator, Floats, int], Floats]


@dataclass(frozen=True)
class Part:
    """An unbroken stretch of a call."""

    khz: Floats
    gap_ms: float = 0.0
    """Silence before it."""
    fade_db: Floats | float = 0.0

    def shifted(self, khz: float, gap_ms: float | None = None) -> Part:
        return Part(self.khz + khz, self.gap_ms if gap_ms is None else gap_ms, self.fade_db)


def points(milliseconds: float) -> int:
    return max(round(milliseconds / 1000 / STEP_S), 2)


def stepped_curve(rng: Generator, turns: Floats, count: int) -> Floats:
    """Legs that speed up and slow down at random, as real calls do, with rounded corners."""
    lengths = np.sqrt(np.abs(np.diff(turns)) + 2) * rng.uniform(0.5, 1.5, len(turns) - 1)
    speed = np.exp(
        rng.choice([0, 0.8, 1.4, 2.0], p=[0.1, 0.25, 0.35, 0.3])
        * wander(rng, count, rng.uniform(1, 3) * len(lengths))
    )
    edges = np.round(np.cumsum([0, *lengths]) / lengths.sum() * count).astype(int)
    rounding = rng.uniform(0, 1)
    if rng.random() < 0.45:  # Many calls start steeply and level off.
        speed *= np.exp(-rng.uniform(1, 5) * np.linspace(0, 1, count) ** rng.uniform(1, 3))
    legs = []
    for leg in range(len(lengths)):
        pace = speed[edges[leg] : edges[leg + 1]]
        position = np.linspace(0, 1, len(pace))
        if leg > 0:
            pace = pace * (position + 0.02) ** rounding
        if leg < len(lengths) - 1:
            pace = pace * (1.02 - position) ** rounding
        legs.append(turns[leg] + (turns[leg + 1] - turns[leg]) * np.cumsum(pace) / max(pace.sum(), 1e-9))
    return np.concatenate(legs)


@dataclass(frozen=True)
class Shapes:
    """Draws contours in kilohertz around zero; the caller moves them to the animal's pitch."""

    rng: Generator
    curve: Curve = stepped_curve
    tempo: float = 1.0
    """A factor on the length of all but the short types."""

    def draw(self, label: str) -> list[Part]:
        rng = self.rng
        match label:
            case "us" | "s" | "sh":
                length_ms = rng.uniform(*{"us": (3, 4.5), "s": (5.75, 9.25), "sh": (4, 11)}[label])
                legs = rng.uniform(-0.7, 0.7, rng.integers(1, 3)) * length_ms * rng.random()
                return [Part(self.curve(rng, np.cumsum([0, *legs]), points(length_ms)))]
            case "f" | "fl" | "up" | "d" | "u" | "ui" | "c":
                return [self._simple(label)]
            case "oc":
                return [self._simple(one_of(rng, ["up", "d", "ui", "u"], [0.5, 0.15, 0.28, 0.07]), 22, 14)]
            case "c2" | "c3" | "c4" | "c5":
                return self._jumping(int(label[1]))
            case "mc":
                return self._jumping(one_of(rng, [2, 3], [0.65, 0.35]))
            case "h":
                return self.draw(one_of(rng, ["f", "up", "d", "ui", "u", "c", "c2", "c3"]))
            case "tr":
                return [self._trill()]
            case "trc":
                return self._complex_trill()
        return [self._alarm()]

    def _simple(
        self, label: str, widest_khz: float = 40, shortest_ms: float = 12, longest_ms: float = 130
    ) -> Part:
        rng = self.rng

        def leg() -> float:
            return log_uniform(rng, 7.5, widest_khz)

        def hooked(rise: float) -> list[float]:
            before, after = (rng.uniform(0, 2.5) * (rng.random() < 0.3) for _ in range(2))
            return [step for step in (-before, rise + before + after, -after) if step]

        if label in ("f", "fl"):
            turns = rng.uniform(0, 3.4, rng.integers(2, 5)) * rng.choice([0.02, 0.5, 1, 1])
        else:
            if label in ("up", "d"):
                legs = hooked(leg())
            elif label == "c":
                legs = [log_uniform(rng, 7, 22) * (-1) ** turn for turn in range(rng.integers(3, 6))]
            else:
                legs = [leg(), -leg()]
            falls_first = label in ("d", "u") or (label == "c" and rng.random() < 0.3)
            turns = np.cumsum([0, *legs]) * (-1 if falls_first else 1)
        # Slopes stay near 1.5 kHz a millisecond or under on average, so that no sweep looks like a jump.
        least_ms = max(shortest_ms, np.abs(np.diff(turns)).sum() / 1.5)
        length_ms = max(log_uniform(rng, least_ms, max(longest_ms, 1.5 * least_ms)) * self.tempo, least_ms)
        khz = self.curve(rng, turns, points(length_ms))
        ripple_khz = rng.choice([0, 0.15, 0.35, 0.6] if label in ("f", "fl") else [0, 0.3, 0.6, 1.0])
        ripple = 0.7 * wander(rng, len(khz), length_ms / rng.uniform(4, 12)) + 0.3 * wander(
            rng, len(khz), length_ms / 2
        )
        return Part(khz + ripple_khz * ripple)

    def _jumping(self, count: int) -> list[Part]:
        rng = self.rng
        parts: list[Part] = []
        direction = rng.choice([-1, 1])
        for _ in range(count):
            label = one_of(rng, ["f", "up", "d", "ui", "u"], [0.36, 0.26, 0.16, 0.17, 0.05])
            part = self._simple(label, 18, 6, 55)
            if parts:
                landing = parts[-1].khz[-1] + direction * rng.uniform(12, 36)
                part = part.shifted(landing - part.khz[0], self._gap_ms())
                direction *= -1 if rng.random() < 0.8 else 1
            parts.append(part)
        return parts

    def _gap_ms(self) -> float:
        return self.rng.uniform(0, self.rng.choice([0, 2, 7], p=[0.45, 0.35, 0.2]))

    def _trill(self) -> Part:
        """Arches or a sine, often heard only near the top of each cycle."""
        rng = self.rng
        cycles, period_ms = rng.integers(3, 10) + rng.uniform(0, 0.4), log_uniform(rng, 5.5, 20)
        count = points(cycles * period_ms)
        pace = np.exp(0.3 * wander(rng, count, cycles))
        phase = np.pi * (cycles * np.cumsum(pace) / pace.sum() + rng.uniform(0.05, 0.2))
        height = np.abs(np.sin(phase)) ** rng.uniform(0.7, 2)
        depth = rng.uniform(8, 26) * (1 + 0.3 * wander(rng, count, cycles))
        khz = depth * (height - 0.5) + rng.uniform(0, 6) * wander(rng, count, 1.5)
        return Part(khz, fade_db=rng.choice([0, 8, 18, 30]) * (height - 1))

    def _complex_trill(self) -> list[Part]:
        rng = self.rng
        parts = [self._trill()]
        for before in [[True], [False], [True, False]][rng.choice(3, p=[0.6, 0.15, 0.25])]:
            part = self._simple(one_of(rng, ["f", "f", "up"]), 10, 18, 70)
            drop = rng.choice([0, rng.uniform(5, 20)])
            if before:
                lead = part.shifted(parts[0].khz[0] - drop - part.khz[-1])
                parts = [lead, parts[0].shifted(0, self._gap_ms())]
            else:
                parts.append(part.shifted(parts[-1].khz[-1] - drop - part.khz[0], self._gap_ms()))
        return parts

    def _alarm(self) -> Part:
        """A long, nearly level call that often drops into place and sometimes rises at its end."""
        rng = self.rng
        length_ms = min(log_uniform(rng, 200, 3000) * self.tempo, 4900)
        time_ms = np.linspace(0, length_ms, points(length_ms))
        khz = rng.uniform(-2, 0.7) * time_ms / length_ms
        khz += rng.uniform(-2, 6) * np.exp(-time_ms / rng.uniform(5, 50))
        khz += rng.uniform(-2, 5) * (rng.random() < 0.4) * np.exp((time_ms - length_ms) / rng.uniform(5, 30))
        khz += rng.uniform(0, 0.4) * wander(rng, len(khz), length_ms / log_uniform(rng, 15, 200))
        return Part(khz * (rng.random() > 0.1))
