"""Typing calls with a listener: what the `mif` and `spectrum-svm` classifiers share."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from squeakscope.classification import CallBatch
from squeakscope.core.arrays import Floats
from squeakscope.core.schemes import UNSURE
from squeakscope.core.settings import Settings
from squeakscope.perception.cochleagram import cochleagram
from squeakscope.perception.listener import Listener
from squeakscope.perception.sounds import cut_sound


class ListenerSettings(Settings):
    model: Path | None = Field(None, description="A file made by `squeakscope train classifier`.")

    @model_validator(mode="after")
    def _needs_model(self) -> Self:
        if self.model is None:
            raise ValueError("it has no weights of its own. Train it, then give that file as the classifier")
        return self


def strongest_types(batch: CallBatch, listener: Listener, floor: float) -> tuple[list[str], Floats]:
    """Each call's strongest type and its strength, averaged over the instantiations.

    A call is `unsure`, with no strength, if it is silent or no type rises above the floor.
    """
    recording = batch.block.recording
    listener.front_end.check_rate(recording.sample_rate, recording.name)
    labels, strengths = [UNSURE] * len(batch), np.full(len(batch), np.nan)
    for index, times in enumerate(zip(batch.columns["start_s"], batch.columns["end_s"], strict=True)):
        heard = cochleagram(cut_sound(recording, *times, batch.block.channel), listener.front_end)
        strength = listener.respond(heard).strength.mean(axis=1)
        if heard.any() and strength.max() > floor:
            labels[index], strengths[index] = listener.types[strength.argmax()], strength.max()
    return labels, strengths
