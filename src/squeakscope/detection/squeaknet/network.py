"""A model file as the detector uses it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import ModelError
from squeakscope.dsp.drawing import FRONT_END, HEARD, LEVELS_A_UNIT, STEP_FRAMES, Drawing, Levels, draw
from squeakscope.dsp.network import onnx_session
from squeakscope.io.models import Model, read_model, shipped_model
from squeakscope.measurement.voices import Linker

EVIDENCE = (
    *("bias", "highest logit", "mean logit", "log frames", "log likelihood of the track", "harshness"),
    # A sound under a stronger call is heard whatever it is, so it has weights of its own.
    *("under a call", "under: log frames", "under: log likelihood", "under: harshness"),
    *("under: highest logit of two voices", "under: mean logit of two voices"),
    *("under an alarm call", "under an alarm call: log likelihood", "under an alarm call: as low"),
)
"""What a call's score is made from. A model's `score_weights` turn these into a logit."""

# Files from version 0.1.0 have no weights, and took a call's highest probability above 0.9 for a call.
_FIRST_SCORE_WEIGHTS = (-np.log(9), 1, *[0] * (len(EVIDENCE) - 2))


def load_model(path: Path | None) -> Model:
    model = read_model(path or shipped_model("squeaknet"), "detector", "squeaknet")
    is_whole = "network" in model.networks and ("score_weights" in model.arrays) == (
        "linker_0" in model.arrays
    )
    if model.about.get("front_end") != FRONT_END or not is_whole:
        raise ModelError(
            f"{path}: its network or front end is not one that this version runs. Train it again."
        )
    return model


@dataclass(frozen=True)
class Network:
    drawing: bytes
    linker: Linker
    score_weights: Floats
    hearing: bytes | None = None
    """The network of a file from version 0.1.0. It says when a call sounds, and the shipped one draws that call."""

    @classmethod
    def of(cls, model: Model) -> Self:
        if "score_weights" in model.arrays:
            return cls(model.networks["network"], Linker.of(model.arrays), model.arrays["score_weights"])
        shipped = cls.of(load_model(None))
        return replace(
            shipped, score_weights=np.array(_FIRST_SCORE_WEIGHTS), hearing=model.networks["network"]
        )

    def draw(self, frames: Ints, values: Levels, first: int) -> Drawing:
        """As `dsp.drawing.draw`."""
        drawing = draw(self.drawing, frames, values, first)
        if self.hearing:
            padded = np.pad(
                values / np.float32(LEVELS_A_UNIT), ((16, 16 + -len(values) % STEP_FRAMES), (0, 0))
            )
            heard = onnx_session(self.hearing).run(None, {"features": padded[None, None]})[0]
            heard = heard[0, 16 + first : 16 + len(values)].clip(1e-6, 1 - 1e-6)
            drawing.outputs[:, HEARD] = np.log(heard / (1 - heard))
        return drawing
