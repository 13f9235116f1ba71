"""A laboratory's own call types, from a forest of decision trees on the contour."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.classification.features import (
    FEATURES_VERSION,
    TYPE_FEATURES,
    squared_distances,
    type_features,
)
from squeakscope.core.arrays import Columns, Floats, Ints
from squeakscope.core.contour import Contour
from squeakscope.core.errors import ModelError, SettingsError
from squeakscope.core.schemes import UNSURE
from squeakscope.core.settings import Settings
from squeakscope.io.models import Model, read_model

MIN_SCORE = 0.6
_ROWS_A_PASS = 500


class ContourSettings(Settings):
    model: Path | None = Field(None, description="The file that `train classifier --method contour` wrote.")
    min_score: float = Field(MIN_SCORE, ge=0, le=1, description="Below this score a call is unsure.")


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees in one list. A child comes after its parent, and a leaf is its own child."""

    roots: Ints
    children: Ints
    """For each node, where to go if the feature is at most its threshold, and where otherwise."""
    feature: Ints
    threshold: Floats
    shares: Floats
    """Nodes × types."""
    examples: Floats
    """Features of training calls, divided by `scales`."""
    scales: Floats

    def votes(self, features: Floats) -> Floats:
        """The trees' mean share for each type, as rows × types."""
        nodes, rows = np.tile(self.roots, (len(features), 1)), np.arange(len(features))[:, None]
        while True:
            above = features[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes, before = self.children[nodes, above.astype(np.intp)], nodes
            if np.array_equal(nodes, before):
                return self.shares[nodes].mean(axis=1)

    def strangeness(self, features: Floats) -> Floats:
        """The distance from each row to the nearest training call."""
        return np.sqrt(squared_distances(features / self.scales, self.examples).min(axis=1))


def calibrated(votes: Floats, sharpness: float) -> Floats:
    """Probabilities from votes. A forest's votes are too even, so they are raised to a fitted power."""
    weights = (votes + 0.01) ** sharpness
    return weights / weights.sum(axis=1, keepdims=True)


def predict_types(
    model: Model, calls: pd.DataFrame | Columns, contours: Sequence[Contour], min_score: float = MIN_SCORE
) -> Labels:
    """The type of each call, of which only `harmonic_fraction` and the contour are needed.

    A call is `unsure` if it has no contour, scores under `min_score`, or is unlike every training call.
    """
    forest, types, sharpness, reach = _unpack(model)
    features = type_features(contours, np.asarray(calls["harmonic_fraction"], np.float64))
    labels, scores = np.full(len(features), UNSURE, object), np.full(len(features), np.nan)
    traced = np.flatnonzero(np.isfinite(features).all(axis=1))
    for first in range(0, len(traced), _ROWS_A_PASS):
        rows = traced[first : first + _ROWS_A_PASS]
        chances = calibrated(forest.votes(features[rows]), sharpness)
        scores[rows] = np.where(forest.strangeness(features[rows]) <= reach, chances.max(axis=1), 0)
        labels[rows] = np.where(scores[rows] >= min_score, np.array(types)[chances.argmax(axis=1)], UNSURE)
    return Labels(labels.tolist(), scores, str(model.about.get("scheme", "own")))


def type_by_contour(batch: CallBatch, settings: ContourSettings) -> Labels:
    if settings.model is None:
        raise SettingsError(
            "The classifier 'contour' has to be taught first. Run `squeakscope train classifier TABLE -o FILE`, "
            "then give that file as the classifier."
        )
    model = read_model(settings.model, "classifier", "contour")
    try:
        return predict_types(model, batch.columns, batch.contours, settings.min_score)
    except ModelError as error:
        raise ModelError(f"{settings.model}: {error}") from error


@lru_cache(maxsize=8)
def _unpack(model: Model) -> tuple[Forest, list[str], float, float]:
    try:
        forest, about = Forest(**model.arrays), model.about
        types, nodes = [str(name) for name in about["labels"]], np.arange(len(forest.feature))[:, None]
        is_whole = (
            about["features"] == FEATURES_VERSION
            and forest.children.shape == (len(nodes), 2)
            and forest.shares.shape == (len(nodes), len(types))
            and ((nodes <= forest.children) & (forest.children < len(nodes))).all()
            and ((forest.feature >= 0) & (forest.feature < TYPE_FEATURES)).all()
            and forest.threshold.shape == forest.feature.shape
            and forest.roots.max() < len(nodes)
        )
        trial = np.zeros((1, TYPE_FEATURES))
        if is_whole and np.isfinite(forest.votes(trial).sum() + forest.strangeness(trial)).all():
            return forest, types, float(about["sharpness"]), float(about["reach"])
    except (IndexError, KeyError, TypeError, ValueError):
        pass
    raise ModelError("the classifier is damaged, or from another version of Squeakscope. Train it again.")


METHOD = Classifier(
    run=type_by_contour,
    settings=ContourSettings,
    summary=(
        "Calls were typed from their contours by extremely randomised trees (Geurts et al. 2006), "
        "trained on the laboratory's own examples."
    ),
)
