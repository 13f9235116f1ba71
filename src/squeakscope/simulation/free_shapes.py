"""Contours that keep no distance from the borders between types, as real calls do not."""

from dataclasses import dataclass

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.simulation.draws import log_uniform, one_of, wander
from squeakscope.simulation.shapes import STEP_S, Part, Shapes, points


@dataclass(frozen=True)
class FreeShapes(Shapes):
    """Draws something near the type that is asked for, which may well be of another."""

    def draw(self, label: str) -> list[Part]:
        rng = self.rng
        match label:
            case "us" | "s":
                return [self._winding(int(rng.integers(1, 3)), log_uniform(rng, 3, 15))]
            case "f" | "up" | "d" | "u" | "ui" | "c":
                return [self._near(label, log_uniform(rng, 10, 140) * self.tempo)]
            case "c2" | "c3" | "c4" | "c5":
                return self._stepping(int(label[1]), log_uniform(rng, 8, 70))
            case "h":
                return self._stepping(one_of(rng, [1, 2, 3], [0.55, 0.3, 0.15]), log_uniform(rng, 20, 230))
            case "sh":
                return [self._body(rng.uniform(5, 18))]
            case "fl" | "oc":
                return [self._body(log_uniform(rng, 12, 130), rise_khz=4 if label == "fl" else 10)]
            case "mc" | "trc":
                return self._led_arches(int(rng.integers(*((1, 3) if label == "mc" else (2, 7)))), (6, 70))
            case "tr":
                count = int(rng.integers(3, 12))
                return self._led_arches(count, (2, 10)) if rng.random() < 0.35 else self._arches(count)
        return super().draw(label)

    def _near(self, label: str, length_ms: float) -> Part:
        """The swings of a mouse type, with lesser ones before and after that may or may not count."""
        rng = self.rng
        count = {"f": 1, "up": 1, "d": 1, "u": 2, "ui": 2, "c": int(rng.integers(3, 6))}[label]
        sizes = [rng.uniform(0, 7) if label == "f" else log_uniform(rng, 4, 32) for _ in range(count)]
        sign = -1 if label in ("d", "u") or (label in ("f", "c") and rng.random() < 0.35) else 1
        if rng.random() < 0.25:
            sizes, sign = [rng.uniform(0, 6), *sizes], -sign
        sizes += list(rng.uniform(0, 6, rng.choice(3, p=[0.45, 0.4, 0.15])))
        return self._through(sign * np.array(sizes) * (-1) ** np.arange(len(sizes)), length_ms)

    def _winding(self, legs: int, length_ms: float) -> Part:
        return self._through(self.rng.normal(0, min(0.25 * length_ms, 8), legs), length_ms)

    def _through(self, legs_khz: Floats, length_ms: float) -> Part:
        rng = self.rng
        length_ms = max(length_ms, np.abs(legs_khz).sum() / 1.8)
        khz = self.curve(rng, np.cumsum([0, *legs_khz]), points(length_ms))
        ripple = wander(rng, len(khz), length_ms / log_uniform(rng, 3, 20))
        return Part(khz + rng.choice([0, 0.4, 0.8, 1.5]) * ripple)

    def _stepping(self, count: int, main_ms: float) -> list[Part]:
        """A main part with shorter ones beside it, across steps that may be too small to be jumps."""
        rng = self.rng
        main = rng.integers(count)
        parts: list[Part] = []
        for number in range(count):
            if number == main:
                part = self._near(one_of(rng, ["f", "up", "d", "ui"]), main_ms)
            else:
                part = self._winding(int(rng.integers(1, 3)), log_uniform(rng, 4, 35))
            parts.append(self._after(parts, part, rng.choice([-1, 1]) * rng.uniform(7, 28), self._gap_ms()))
        return parts

    def _body(self, length_ms: float, rise_khz: float = 7) -> Part:
        """A rat's plain syllable: it climbs a little, may swell near its end, and falls as it dies."""
        rng = self.rng
        time_ms = (np.arange(points(length_ms)) + 0.5) * STEP_S * 1000
        position = time_ms / length_ms
        khz = rng.uniform(-0.3, 1) * rise_khz * position ** log_uniform(rng, 0.5, 1.6)
        khz -= rng.uniform(0, 2.5) * np.exp(-time_ms / rng.uniform(1, 5))
        swell = np.exp(-(((position - rng.uniform(0.5, 0.95)) * length_ms / rng.uniform(2, 7)) ** 2))
        khz += rng.uniform(0, 4.5) * (rng.random() < 0.4) * swell
        khz += rng.choice([0.2, 0.6, 1.5]) * wander(rng, len(khz), length_ms / log_uniform(rng, 4, 25))
        hook = np.maximum(1 + (time_ms - length_ms) / min(rng.uniform(1.5, 6), length_ms / 3), 0) ** 2
        return Part(khz - rng.uniform(0, 9) * (rng.random() < 0.7) * hook, fade_db=-rng.uniform(0, 18) * hook)

    def _arches(self, count: int) -> list[Part]:
        """The tops of a trill whose troughs are silent."""
        rng = self.rng
        usual_ms, usual_khz = log_uniform(rng, 3, 11), log_uniform(rng, 3, 18)
        widest_gap_ms = rng.choice([0, 4, 9], p=[0.2, 0.4, 0.4])
        parts, top = [], 0.0
        for number in range(count):
            span = np.linspace(
                -rng.uniform(0.2, 1), rng.uniform(0.5, 1), points(usual_ms * log_uniform(rng, 0.6, 1.6))
            )
            khz = top - usual_khz * log_uniform(rng, 0.6, 1.6) * np.sin(np.pi / 2 * span) ** 2
            gap_ms = widest_gap_ms * rng.uniform(0.3, 1) * (number > 0)
            parts.append(Part(khz, gap_ms, -rng.uniform(0, 14) * span**2))
            top = 0.5 * top + rng.normal(0, 4)
        return parts

    def _led_arches(self, count: int, lead_ms: tuple[float, float]) -> list[Part]:
        """A plain syllable that steps up into arches, and sometimes comes down again."""
        rng = self.rng
        parts = [self._body(log_uniform(rng, *lead_ms))]
        level = float(np.median(parts[0].khz))
        if rng.random() < 0.3:
            first = self._arches(1)[0]
            parts.append(first.shifted(level + rng.uniform(1, 7), rng.uniform(0, 4)))
        height = level + rng.uniform(8, 28)
        first, *rest = self._arches(count)
        parts += [first.shifted(height, self._gap_ms()), *(arch.shifted(height) for arch in rest)]
        if rng.random() < 0.25:
            last = self._body(log_uniform(rng, 3, 35), rise_khz=3)
            parts.append(last.shifted(level + rng.uniform(-3, 6), log_uniform(rng, 1, 25)))
        return parts

    @staticmethod
    def _after(parts: list[Part], part: Part, step_khz: float, gap_ms: float) -> Part:
        return part.shifted(parts[-1].khz[-1] + step_khz - part.khz[0], gap_ms) if parts else part
