"""A trained BootSnap: snapshots combined, replicates averaged, folds voting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from onnxruntime import InferenceSession

from squeakscope.classification.bootsnap.images import IMAGE_VERSION, Image, View
from squeakscope.classification.bootsnap.strips import pack_strip
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.errors import ModelError
from squeakscope.dsp.network import onnx_session
from squeakscope.dsp.sigmoid_bank import FILTERS
from squeakscope.io.models import Model

# Few enough for the first layer's output to stay in the processor's cache.
_IMAGES_AT_ONCE = 4


def snapshot_chances(networks: Sequence[Sequence[InferenceSession]], images: Sequence[Image]) -> Floats:
    """Images × snapshots × types: the mean over replicates, given snapshots × replicates of networks."""
    parts = []
    for first in range(0, len(images), _IMAGES_AT_ONCE):
        strip, cells = pack_strip(images[first : first + _IMAGES_AT_ONCE])
        inputs = {"strip": strip, "cells": cells}
        outputs = [[network.run(None, inputs)[0] for network in replicates] for replicates in networks]
        parts.append(np.mean(outputs, axis=1).swapaxes(0, 1))
    return np.concatenate(parts)


def combine_snapshots(chances: Floats, trees: InferenceSession | None) -> Floats:
    """Images × types: what boosted trees make of the snapshots' outputs, or without trees their mean."""
    if trees is None:
        return chances.mean(axis=1)
    return trees.run(None, {"chances": chances.reshape(len(chances), -1)})[0]


def sharpened(chances: Floats, sharpness: float) -> Floats:
    """Temperature scaling (Guo et al. 2017) of the probabilities along the last axis."""
    weights = np.maximum(chances, 1e-12, dtype=np.float64) ** sharpness
    return weights / weights.sum(axis=-1, keepdims=True)


def vote(chances: Floats) -> tuple[Ints, Floats]:
    """From folds × images × types: the type that most folds choose, and the folds' mean probabilities.

    A tie goes to the more probable type; the paper's code gives it to the first in the alphabet.
    """
    votes = (chances.argmax(axis=2)[..., None] == np.arange(chances.shape[2])).sum(axis=0)
    mean = chances.mean(axis=0)
    return (votes + mean / 2).argmax(axis=1), mean


@dataclass(frozen=True)
class Ensemble:
    view: View
    types: tuple[str, ...]
    scheme: str
    sharpness: float
    networks: list[list[list[InferenceSession]]]
    """Folds × snapshots × replicates."""
    trees: list[InferenceSession | None]

    def predict(self, images: Sequence[Image]) -> tuple[Ints, Floats]:
        """Each image's place in `types`, and calibrated probabilities as images × types."""
        folds = [
            combine_snapshots(snapshot_chances(networks, images), trees)
            for networks, trees in zip(self.networks, self.trees, strict=True)
        ]
        return vote(sharpened(np.array(folds), self.sharpness))


@lru_cache(maxsize=8)
def load_ensemble(model: Model) -> Ensemble:
    """The model, ready to run. Raises ModelError unless it gives a probability for each of its types."""
    about = model.about
    try:
        ensemble = Ensemble(
            View.parse(about["view"]),
            tuple(str(name) for name in about["labels"]),
            str(about["scheme"]),
            float(about["sharpness"]),
            [
                [[onnx_session(model.networks[name]) for name in names] for names in fold["networks"]]
                for fold in about["folds"]
            ],
            [
                onnx_session(model.networks[fold["trees"]]) if fold["trees"] else None
                for fold in about["folds"]
            ],
        )
        trial = ensemble.predict([np.zeros((1, FILTERS), np.uint8)])[1]
        if (
            about["images"] == IMAGE_VERSION
            and trial.shape[1] == len(ensemble.types)
            and np.isfinite(trial).all()
        ):
            return ensemble
        cause = None
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        cause = error
    raise ModelError(
        "the classifier is damaged, or from another version of Squeakscope. Train it again."
    ) from cause
