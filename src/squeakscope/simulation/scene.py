"""A simulated recording: animals calling in a noisy cage."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field, model_validator

from squeakscope.core.arrays import Floats
from squeakscope.core.calls import calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.recording import ArrayRecording
from squeakscope.core.schemes import MOUSE_TYPES, RAT_TYPES
from squeakscope.core.settings import Settings
from squeakscope.simulation import held_out, noises, room, textures, varied_noises
from squeakscope.simulation.animals import VOICES, Animal, VoiceName
from squeakscope.simulation.draws import gain, log_uniform, stretch, wander, white
from squeakscope.simulation.free_shapes import FreeShapes
from squeakscope.simulation.shapes import STEP_S, Curve, Part, stepped_curve
from squeakscope.simulation.varied_shapes import VariedShapes
from squeakscope.simulation.voice import Whistle, plain_whistle, shape_whistle, sound_whistle

_SNR_BAND_HZ = 1000.0
_MOUSE_LABELS = (*MOUSE_TYPES, "c4", "c5")
_TYPES_OF_ANY_SHAPE = ("h", "22khz")


class SceneSettings(Settings):
    duration_s: float = Field(10.0, gt=0, le=600, description="Length of the recording.")
    sample_rate: int = Field(250_000, ge=96_000, le=500_000, description="Samples a second.")
    voice: Literal["mouse", "pup", "rat", "any"] = Field("mouse", description="Who calls.")
    calls_per_s: float = Field(
        3.0, ge=0, le=20, description="Mean rate; calls come in bouts, about 8 a second."
    )
    snr_db: tuple[float, float] = Field(
        (12.0, 40.0), description="Range of the calls' mean power over the background's in a 1 kHz band."
    )
    labels: tuple[str, ...] | None = Field(None, description="Draw evenly from these types only.")
    free_form: float = Field(
        0.0, ge=0, le=1, description="The share of calls that follow no type's definition and have no label."
    )
    conditions: Literal["clean", "typical", "harsh"] = Field(
        "typical", description="How much echo, fading, roughness, cage noise and overload there is."
    )
    animals: int = Field(1, ge=1, le=4, description="Each calls at that rate, heedless of the others.")
    harsh_share: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The share of calls above 40 kHz whose whistle breaks into a band of noise.",
    )
    varied: bool = Field(
        False,
        description="The widest variety of shapes, textures and noises. Its calls have no label.",
    )
    longest_s: float = Field(5.0, ge=0.3, le=5, description="Longer calls are drawn again.")
    held_out: bool = Field(False, description="Use the generators that no shipped model was trained on.")

    @model_validator(mode="after")
    def _check(self) -> SceneSettings:
        if self.snr_db[0] > self.snr_db[1]:
            raise ValueError("snr_db must give the lower limit first")
        known = {"rat": (*RAT_TYPES,), "any": (*_MOUSE_LABELS, *RAT_TYPES)}.get(self.voice, _MOUSE_LABELS)
        if unknown := [label for label in self.labels or () if label not in known]:
            raise ValueError(
                f"the voice '{self.voice}' has no type '{unknown[0]}' (it has {', '.join(known)})"
            )
        return self


@dataclass(frozen=True)
class Scene:
    recording: ArrayRecording
    calls: pd.DataFrame
    """The true boxes and types. A call ends where its direct sound does; its box holds the fundamental.

    `caller` counts the animals from 1.
    """
    contours: list[Contour]
    noises: pd.DataFrame
    """`start_s`, `end_s`, `low_hz`, `high_hz` and `label` of the passing sounds that are not calls."""
    harshness: list[Floats]
    """For each point of each contour, from 0 for a whistle to 1 for a band of noise."""


@dataclass(frozen=True)
class _Conditions:
    echo_db: tuple[float, float]
    decay_s: tuple[float, float]
    fading_db: tuple[float, ...]
    rough: float
    noises_per_s: tuple[float, float]
    noise_offset_db: float
    tones: float
    drift_db: float
    colour_db: float
    background_dbfs: tuple[float, float]


_CONDITIONS = {
    "clean": _Conditions((-60, -30), (0.005, 0.02), (0, 4), 0, (1e-9, 1e-9), 0, 0, 0, 4, (-66, -54)),
    "typical": _Conditions((-22, 0), (0.015, 0.15), (4, 9, 14), 0.1, (0.2, 3), -5, 0.25, 1.5, 9, (-64, -46)),
    "harsh": _Conditions((-8, 9), (0.04, 0.5), (8, 14, 22), 0.3, (1, 10), 0, 0.4, 5, 14, (-58, -34)),
}


@dataclass(frozen=True)
class _Generators:
    curve: Curve
    echo: Callable[[Generator, int, float, float], Floats]
    noises: Mapping[str, tuple[noises.Noise, float, tuple[float, float]]]


_USUAL = _Generators(stepped_curve, room.diffuse_echo, noises.NOISES)
_VARIED = _Generators(stepped_curve, room.any_echo, varied_noises.NOISES)
_HELD_OUT = _Generators(held_out.power_curve, held_out.wall_echo, held_out.NOISES)


@dataclass(frozen=True)
class _Call:
    row: dict[str, Any]
    contour: Contour
    harshness: Floats


def simulate_scene(
    settings: SceneSettings | None = None,
    seed: int | Generator = 0,
    real_shapes: Sequence[Sequence[Part]] = (),
) -> Scene:
    """One mono recording with its true calls. The same settings and seed give the same scene.

    In a varied scene, rats also make calls of the `real_shapes`.
    """
    settings = settings or SceneSettings()
    cage = _Cage(settings, np.random.default_rng(seed))
    cage.add_background()
    events = cage.add_noises()
    voice = cage.choose_voice() if settings.calls_per_s else None
    calls = [
        replace(call, row=call.row | {"caller": caller + 1})
        for caller in range(settings.animals)
        for call in (cage.add_calls(voice, real_shapes) if voice else ())
    ]
    calls.sort(key=lambda call: call.row["start_s"])
    return Scene(
        cage.record(),
        calls_table(pd.DataFrame([call.row for call in calls])),
        [call.contour for call in calls],
        pd.DataFrame(events, columns=["start_s", "end_s", "low_hz", "high_hz", "label"]),
        [call.harshness for call in calls],
    )


class _Cage:
    """Sounds are mixed over a white background of unit power; the recorder then colours and scales them."""

    def __init__(self, settings: SceneSettings, rng: Generator) -> None:
        self.settings, self.rng, self.rate = settings, rng, settings.sample_rate
        self.conditions = _CONDITIONS[settings.conditions]
        self.generators = _HELD_OUT if settings.held_out else _VARIED if settings.varied else _USUAL
        self.samples = white(rng, max(round(settings.duration_s * self.rate), 1))
        self.decay_s = log_uniform(rng, *self.conditions.decay_s)
        self.echo_db = rng.uniform(*self.conditions.echo_db)
        self.level_db = rng.uniform(*self.conditions.background_dbfs)

    def add_background(self) -> None:
        rng, count, duration_s = self.rng, len(self.samples), self.settings.duration_s
        if self.conditions.drift_db and rng.random() < 0.5:
            drift = wander(rng, int(duration_s * 100) + 2, duration_s * log_uniform(rng, 0.2, 6))
            drift = np.sign(drift) if rng.random() < 0.2 else drift
            self.samples *= stretch(gain(self.conditions.drift_db * rng.random() * drift), count)
        for _ in range(rng.binomial(2, self.conditions.tones / 2)):
            self.samples += self._amplitude(rng.uniform(0, 35)) * noises.machine_tones(rng, count, self.rate)

    def add_noises(self) -> list[tuple[float, float, float, float, str]]:
        rng, duration_s, kinds = self.rng, self.settings.duration_s, self.generators.noises
        weights = np.array([weight for _, weight, _ in kinds.values()]) * rng.exponential(size=len(kinds))
        events = []
        per_s = log_uniform(rng, *self.conditions.noises_per_s) * (2.5 if self.generators is _VARIED else 1)
        for _ in range(rng.poisson(per_s * duration_s)):
            name = str(rng.choice(list(kinds), p=weights / weights.sum()))
            make, _, (least_db, most_db) = kinds[name]
            sound = make(rng, self.rate)
            level_db = least_db + (most_db + self.conditions.noise_offset_db - least_db) * rng.random() ** 1.5
            start_s = rng.uniform(0, duration_s)
            self._mix(sound * float(gain(level_db)), start_s, 30_000 if rng.random() < 0.7 else None)
            events.append(
                (start_s, min(start_s + len(sound) / self.rate, duration_s), 0.0, self.rate / 2, name)
            )
        return sorted(events)

    def add_calls(self, voice: VoiceName, real_shapes: Sequence[Sequence[Part]]) -> Iterator[_Call]:
        """Those of one animal."""
        rng, settings = self.rng, self.settings
        animal = Animal.draw(rng, VOICES[voice], self.generators.curve, self.rate)
        free_animal = replace(animal, shapes=FreeShapes(rng, animal.shapes.curve, animal.shapes.tempo))
        varied = VariedShapes(rng, animal.shapes.curve, animal.shapes.tempo, real_shapes)
        # How well the microphone hears each frequency, over its own noise.
        response_db = self.conditions.colour_db / 2 * wander(rng, 128, rng.uniform(2, 12))
        if rng.random() < (self.conditions.colour_db - 4) / 20:
            response_db -= rng.uniform(0.2, 1.1) * np.maximum(np.arange(128) - rng.uniform(70, 105), 0)
        time_s, misfits = 0.0, 0
        for pause_s in animal.pauses_s(settings.calls_per_s):
            start_s = time_s + pause_s
            if start_s >= settings.duration_s or misfits > 3:
                break
            label = animal.choose_label(settings.labels)
            is_free = settings.free_form > 0 and rng.random() < settings.free_form
            is_plain = settings.varied and settings.conditions == "clean" and rng.random() < 0.5
            if is_plain and label != "22khz":
                whistle = plain_whistle(rng, animal.anywhere(varied.drawn_with_a_ruler))
            else:
                caller = (
                    replace(animal, shapes=varied) if settings.varied else free_animal if is_free else animal
                )
                whistle = shape_whistle(rng, caller.contour(label), rng.choice(self.conditions.fading_db))
            if whistle.duration_s > settings.longest_s:
                continue
            if start_s + whistle.duration_s > settings.duration_s - 0.005:
                misfits += 1
                continue
            call = self._add_call(whistle, start_s, label, response_db, is_plain)
            time_s = start_s + whistle.duration_s
            scheme = "rat" if label in RAT_TYPES else "mouse"
            if (is_free and label not in _TYPES_OF_ANY_SHAPE) or (settings.varied and label != "22khz"):
                label = ""
            yield replace(call, row=call.row | {"label": label, "scheme": scheme})

    def _add_call(
        self, whistle: Whistle, start_s: float, label: str, response_db: Floats, is_plain: bool
    ) -> _Call:
        rng, settings = self.rng, self.settings
        snr_db = rng.uniform(*settings.snr_db)
        amplitude = whistle.amplitude * gain(np.interp(whistle.hz / 1000, np.arange(128), response_db))
        amplitude *= self._amplitude(snr_db) / np.sqrt(np.mean(amplitude[amplitude > 0] ** 2))
        whistle = Whistle(whistle.hz, amplitude)
        may_be_harsh = not is_plain and np.median(whistle.hz) > 40_000 and 0.012 < whistle.duration_s < 0.3
        is_harsh = may_be_harsh and settings.harsh_share > 0 and rng.random() < settings.harsh_share
        harsh = textures.harsh_stretch(rng, whistle) if is_harsh else np.zeros(len(amplitude))
        if is_harsh and settings.held_out:
            sound = held_out.jittered_whistle(rng, whistle, harsh, self.rate)
        elif is_harsh or settings.varied:
            sound = textures.sound_varied(
                rng, whistle, self.rate, snr_db, harsh if is_harsh else None, is_plain
            )
        else:
            rough = rng.random() < self.conditions.rough * (2 if snr_db > 30 else 0.7)
            sound = sound_whistle(rng, whistle, self.rate, self._harmonic_db(label, snr_db), rough)
        self._mix(sound, start_s, float(whistle.hz.mean()))
        heard = np.flatnonzero(amplitude > 0)[2::4]
        level_db = 20 * np.log10(amplitude[heard]) + self.level_db
        row = {
            "start_s": start_s,
            "end_s": start_s + whistle.duration_s,
            "low_hz": whistle.hz.min(),
            "high_hz": whistle.hz.max(),
            "snr_db": snr_db,
            "harsh_fraction": harsh[heard].mean(),
        }
        return _Call(
            row, Contour(start_s + (heard + 0.5) * STEP_S, whistle.hz[heard], level_db), harsh[heard]
        )

    def record(self) -> ArrayRecording:
        coloured = room.colour(self.rng, self.samples, self.rate, self.conditions.colour_db)
        coloured *= float(gain(self.level_db))
        return ArrayRecording(room.digitise(self.rng, coloured), self.rate, "simulated")

    def choose_voice(self) -> VoiceName:
        names: list[VoiceName] = list(VOICES)
        return (
            self.settings.voice
            if self.settings.voice != "any"
            else names[self.rng.choice(3, p=[0.5, 0.17, 0.33])]
        )

    def _harmonic_db(self, label: str, snr_db: float) -> float | None:
        """Among mice a harmonic makes the type, so only `h` has one, and it stands clear of the noise."""
        if label == "h":
            return self.rng.uniform(min(max(-24, 12 - snr_db), 0), 8)
        if label == "22khz" or (label in RAT_TYPES and self.rng.random() < 0.3):
            return self.rng.uniform(-35, -3)
        return None

    def _amplitude(self, snr_db: float) -> float:
        """Of a sine that lies so far above the background in its band."""
        return float(np.sqrt(2 * _SNR_BAND_HZ / (self.rate / 2)) * gain(snr_db))

    def _mix(self, sound: Floats, start_s: float, echo_hz: float | None) -> None:
        """Add a sound, with the echo that the cage gives at a frequency, or with none."""
        if echo_hz is not None:
            echo_db, decay_s = self.echo_db + self.rng.uniform(-4, 4), room.with_air(self.decay_s, echo_hz)
            sound = room.convolve(sound, self.generators.echo(self.rng, self.rate, decay_s, echo_db))
        target = self.samples[round(start_s * self.rate) :][: len(sound)]
        target += sound[: len(target)]
