"""The widest variety of contours, for the detector to learn from. They follow no scheme of types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from squeakscope.core.arrays import Floats
from squeakscope.simulation.draws import log_uniform, stretch, wander
from squeakscope.simulation.free_shapes import FreeShapes
from squeakscope.simulation.shapes import STEP_S, Part, Shapes, points


def _times_ms(length_ms: float) -> Floats:
    return (np.arange(points(length_ms)) + 0.5) * STEP_S * 1000


@dataclass(frozen=True)
class VariedShapes(FreeShapes):
    real: Sequence[Sequence[Part]] = ()
    """Contours traced from real rat calls, to be drawn among the others."""

    def draw(self, label: str) -> list[Part]:
        rng = self.rng
        choice = rng.random()
        if label == "22khz":
            return [self._falling_alarm() if choice < 0.7 else self._alarm()]
        if label in ("fl", "oc", "mc", "tr", "trc") and self.real and rng.random() < 0.2:
            return self._real()
        if label in ("tr", "trc", "mc") and choice < 0.7:
            return self._deep_trill(cycles=rng.uniform(*((1.2, 4) if label == "mc" else (3, 10))))
        if label in ("fl", "oc") and choice < 0.6:
            return [self._tailed(self._rippled(self._body(log_uniform(rng, 12, 130), rng.uniform(2, 14))))]
        if label in ("up", "ui", "c", "h") and choice < 0.35:
            return [self._song()]
        if label in ("u", "d") and choice < 0.15:
            return [self._steep()]
        if choice > 0.8:
            return Shapes(rng, self.curve, self.tempo).draw(label)
        return FreeShapes.draw(self, label)

    def drawn_with_a_ruler(self) -> list[Part]:
        """Straight lines and sines, as synthesisers and playback stimuli have."""
        rng = self.rng
        time_ms = _times_ms(log_uniform(rng, 3, 900 if rng.random() < 0.15 else 120))
        knots = rng.normal(0, min(0.8 * time_ms[-1], 12), rng.choice([2, 2, 3, 4])) * (rng.random() < 0.8)
        khz = stretch(knots, len(time_ms)).astype(np.float64)
        if time_ms[-1] > 20 and rng.random() < 0.25:
            khz = khz / 3 + rng.uniform(2, 14) * np.sin(2 * np.pi * time_ms / log_uniform(rng, 6, 30))
        elif time_ms[-1] > 20 and rng.random() < 0.3:
            for _ in range(rng.integers(1, 3)):
                khz += (
                    rng.choice([-1, 1]) * rng.uniform(8, 40) * (time_ms > rng.uniform(0.2, 0.8) * time_ms[-1])
                )
        return [Part(khz)]

    def _real(self) -> list[Part]:
        rng = self.rng
        slower, deeper = log_uniform(rng, 0.75, 1.3), log_uniform(rng, 0.8, 1.4)
        parts = []
        for part in self.real[int(rng.integers(len(self.real)))]:
            count = max(round(len(part.khz) * slower), 2)
            fade_db = stretch(part.fade_db + 0 * part.khz, count)
            parts.append(Part(deeper * stretch(part.khz, count), part.gap_ms * slower, fade_db))
        return parts

    def _deep_trill(self, cycles: float) -> list[Part]:
        """Fast swings that grow out of a plain lead. Their crests may jump to a higher whistle mode."""
        rng = self.rng
        period_ms, lead_ms = log_uniform(rng, 5, 16), log_uniform(rng, 3, 45) * (rng.random() < 0.6)
        time_ms = _times_ms(lead_ms + cycles * period_ms)
        count, position = len(time_ms), time_ms / time_ms[-1]
        phase = (
            np.cumsum(np.exp(0.25 * wander(rng, count, cycles))) * STEP_S * 1000 / period_ms + rng.random()
        )
        phase += rng.uniform(-0.1, 0.1) * np.sin(2 * np.pi * phase)
        dip = 1 - np.abs(np.sin(np.pi * phase)) ** log_uniform(rng, 0.4, 2.4)
        grown = np.clip(
            (time_ms - lead_ms) / log_uniform(rng, 2, 30) + (lead_ms == 0), rng.uniform(0, 0.2), 1
        )
        depth = log_uniform(rng, 5, 34) * grown * np.exp(0.35 * wander(rng, count, cycles))
        crest = rng.uniform(-2, 12) * np.sin(np.pi * rng.uniform(0.4, 1) * position)
        khz = crest + depth * (rng.uniform(0.1, 0.6) - dip) + rng.uniform(0, 3) * wander(rng, count, cycles)
        fade_db = -rng.choice([0, 6, 12, 20, 28]) * dip * grown
        if rng.random() < 0.45:
            is_upper = khz > np.quantile(khz, rng.uniform(0.3, 0.85))
            khz = khz + rng.uniform(8, 22) * is_upper
            fade_db = fade_db + rng.uniform(-8, 6) * is_upper
        parts = [Part(khz, fade_db=fade_db)]
        if rng.random() < 0.2:
            last = self._body(log_uniform(rng, 4, 30), rise_khz=3)
            parts.append(last.shifted(float(khz[0]) + rng.uniform(-8, 5), rng.uniform(0, 12)))
        return parts

    def _rippled(self, part: Part) -> Part:
        rng = self.rng
        if rng.random() < 0.55:
            return part
        time_ms = _times_ms(len(part.khz) * STEP_S * 1000)
        ripple = np.abs(np.sin(np.pi * (time_ms / log_uniform(rng, 5, 14) + rng.random()))) - 0.6
        growth = (time_ms / time_ms[-1]) ** rng.uniform(0, 2)
        return replace(part, khz=part.khz + log_uniform(rng, 0.7, 7) * growth * ripple)

    def _tailed(self, part: Part) -> Part:
        """With a plunge at its end, over a few milliseconds."""
        rng = self.rng
        if rng.random() < 0.5:
            return part
        fall = np.linspace(0, 1, points(rng.uniform(2, 8))) ** rng.uniform(1, 2)
        fade_db = part.fade_db + 0 * part.khz
        return Part(
            np.r_[part.khz, part.khz[-1] - rng.uniform(5, 24) * fall],
            part.gap_ms,
            np.r_[fade_db, fade_db[-1] - rng.uniform(0, 14) * fall],
        )

    def _song(self) -> Part:
        """A courting mouse's syllable: a faint, steep rise by little steps, then a long wander."""
        rng = self.rng
        time_ms = _times_ms(log_uniform(rng, 25, 260) * self.tempo**0.5)
        count, rise = len(time_ms), np.exp(-time_ms / log_uniform(rng, 4, 30))
        khz = -rng.uniform(5, 32) * rise + rng.uniform(1, 10) * wander(
            rng, count, time_ms[-1] / rng.uniform(25, 70)
        )
        khz -= rng.uniform(-4, 22) * (time_ms / time_ms[-1]) ** rng.uniform(1.5, 5)
        khz += rng.uniform(0, 1.8) * wander(rng, count, time_ms[-1] / rng.uniform(3, 9))
        return Part(khz, fade_db=-rng.uniform(0, 20) * rise)

    def _steep(self) -> Part:
        """A plunge, a leap or both, at up to 4 kHz a millisecond."""
        rng = self.rng
        legs = [[-1], [1], [-1, 1], [1, -1]][rng.integers(4)] * np.array(rng.uniform(15, 45))
        length_ms = np.abs(legs).sum() / rng.uniform(1.2, 4)
        return Part(
            self.curve(rng, np.cumsum([0, *legs * rng.uniform(0.6, 1, len(legs))]), points(length_ms))
        )

    def _falling_alarm(self) -> Part:
        """The first of a bout falls furthest. Some are short, and some die away slowly."""
        rng = self.rng
        length_ms = log_uniform(rng, 25, 250) if rng.random() < 0.25 else log_uniform(rng, 250, 2000)
        time_ms = _times_ms(length_ms)
        count, position = len(time_ms), time_ms / length_ms
        khz = (
            log_uniform(rng, 0.7, 9) * np.exp(-time_ms / log_uniform(rng, 20, 500))
            - rng.uniform(0, 1.5) * position
        )
        khz += rng.uniform(-4, 8) * (rng.random() < 0.3) * np.exp(-time_ms / rng.uniform(3, 15))
        khz += rng.uniform(-4, 8) * (rng.random() < 0.3) * np.exp((time_ms - length_ms) / rng.uniform(4, 30))
        khz += rng.uniform(0, 0.5) * wander(rng, count, length_ms / log_uniform(rng, 15, 200))
        fade_db = -rng.uniform(0, 18) * position**3
        for _ in range(
            rng.poisson(length_ms / 1200)
        ):  # As the rat moves, an echo cancels the call for a moment.
            dip = (time_ms - length_ms * rng.uniform(0.15, 0.85)) / log_uniform(rng, 8, 45)
            fade_db += 20 * np.log10(1 - rng.uniform(0.7, 0.99) * np.exp(-(np.abs(dip) ** rng.uniform(2, 4))))
        return Part(khz, fade_db=fade_db)
