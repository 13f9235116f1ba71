"""A laboratory's own call types, learnt from features of the contour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from squeakscope.classification import CallBatch, Classifier, Labels
from squeakscope.classification.features import (
    TEACHING_VERSION,
    TYPE_FEATURES,
    squared_distances,
    teaching_features,
)
from squeakscope.core.arrays import Columns, Floats, Ints
from squeakscope.core.contour import Contour
from squeakscope.core.errors import ModelError, SettingsError
from squeakscope.core.schemes import UNSURE
from squeakscope.core.settings import Settings
from squeakscope.io.models import Model, read_model

# That of the files of version 0.1.0, which name none.
_FIRST_MIN_SCORE = 0.6
_ROWS_A_PASS = 500
_FEWEST_UNLABELLED, _ABOUT_EQUAL = 50, 1.5
_SHARE_STEPS, _LEAST_SHARE = 4, 0.01


class ContourSettings(Settings):
    model: Path | None = Field(None, description="The file that `train classifier --method contour` wrote.")
    min_score: float | None = Field(
        None, ge=0, le=1, description="Below this score a call is unsure; by default the file's own."
    )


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
    """The contour's own features for some training calls, divided by `scales`."""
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
        return np.sqrt(
            squared_distances(features[:, :TYPE_FEATURES] / self.scales, self.examples).min(axis=1)
        )


def calibrated(votes: Floats, sharpness: float, commonness: Floats | float = 1) -> Floats:
    """Probabilities from votes. A forest's votes are too even, so they are raised to a fitted power."""
    weights = (votes + 0.01) ** sharpness * commonness
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Learner:
    """A forest and a linear model, whose votes are averaged. A classifier from version 0.1.0 is a forest alone."""

    forest: Forest
    linear: Floats | None
    """(Features + 1) × types, for features that were standardised by `standard`."""
    standard: Floats | None
    """The mean and the scale of each feature."""

    def votes(self, features: Floats) -> Floats:
        """Rows × types."""
        parts = range(0, len(features), _ROWS_A_PASS)
        votes = np.vstack([self.forest.votes(features[first : first + _ROWS_A_PASS]) for first in parts])
        if self.linear is None or self.standard is None:
            return votes
        log_odds = standardised(features, self.standard) @ self.linear[:-1] + self.linear[-1]
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        return (votes + odds / odds.sum(axis=1, keepdims=True)) / 2


def standardised(features: Floats, standard: Floats) -> Floats:
    return ((features - standard[0]) / standard[1]).clip(-4, 4)


def predict_types(
    model: Model, calls: pd.DataFrame | Columns, contours: Sequence[Contour], min_score: float | None = None
) -> Labels:
    """The type of each call, of which only the contour and the columns `FEATURE_COLUMNS` are needed.

    A call is `unsure` if it has no contour, scores under `min_score`, or is unlike every training call.
    """
    learner, types, chances_of, reach = _unpack(model)
    least = model.about.get("min_score", _FIRST_MIN_SCORE) if min_score is None else min_score
    labels, scores = np.full(len(contours), UNSURE, object), np.full(len(contours), np.nan)
    traced, features = _traced_features(model, calls, contours)
    for first in range(0, len(traced), _ROWS_A_PASS):
        rows, own = traced[first : first + _ROWS_A_PASS], features[first : first + _ROWS_A_PASS]
        chances = chances_of(learner.votes(own))
        is_known = learner.forest.strangeness(own) <= reach
        scores[rows] = np.where(is_known, chances.max(axis=1), 0)
        labels[rows] = np.where(
            is_known & (scores[rows] >= least), np.array(types)[chances.argmax(axis=1)], UNSURE
        )
    return Labels(labels.tolist(), scores, str(model.about.get("scheme", "own")))


def most_instructive(
    model: Model, calls: pd.DataFrame | Columns, contours: Sequence[Contour], count: int
) -> list[int]:
    """The rows whose labels would teach the classifier most, best first: it is torn about them, and they differ."""
    learner, _, chances_of, _ = _unpack(model)
    traced, features = _traced_features(model, calls, contours)
    if not len(traced):
        return []
    chances = np.sort(chances_of(learner.votes(features)), axis=1)
    doubt = 1.001 - (chances[:, -1] - chances[:, -2])
    places = features[:, :TYPE_FEATURES] / learner.forest.scales
    # Beyond the usual distance from an example, being stranger still is no merit: such calls are mostly noise.
    distances = learner.forest.strangeness(features)
    distances = np.minimum(distances, np.median(distances))
    chosen = []
    for _ in range(min(count, len(traced))):
        chosen.append(best := int((doubt * distances).argmax()))
        distances = np.minimum(distances, np.linalg.norm(places - places[best], axis=1))
        distances[best] = -1
    return traced[chosen].tolist()


def is_taught_evenly(model: Model) -> bool:
    counts = model.about["training"]["examples"].values()
    return bool(max(counts) <= _ABOUT_EQUAL * min(counts))


def with_commonness(model: Model, calls: pd.DataFrame | Columns, contours: Sequence[Contour]) -> Model:
    """The classifier, leaning towards the types that are common among these unlabelled calls.

    Equal numbers of examples make rare types seem commoner than they are; unequal ones lean already. Shares are
    estimated as by Saerens et al. 2002. Only their root is used, lest a rare type never be chosen.
    """
    if not is_taught_evenly(model):
        return model
    learner, types, chances_of, _ = _unpack(model)
    _, features = _traced_features(model, calls, contours)
    if len(features) < _FEWEST_UNLABELLED:
        return model
    chances, shares = chances_of(learner.votes(features)), np.ones(len(types))
    for _ in range(_SHARE_STEPS):
        shares = (chances * shares / (chances @ shares)[:, None]).mean(axis=0)
    return replace(model, about=model.about | {"commonness": np.sqrt(shares + _LEAST_SHARE).tolist()})


def _traced_features(
    model: Model, calls: pd.DataFrame | Columns, contours: Sequence[Contour]
) -> tuple[Ints, Floats]:
    features = teaching_features(model.networks, calls, contours)
    traced = np.flatnonzero(np.isfinite(features).all(axis=1))
    return traced, features[traced]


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
def _unpack(model: Model) -> tuple[Learner, list[str], Callable[[Floats], Floats], float]:
    try:
        arrays, about = dict(model.arrays), model.about
        linear, standard = (arrays.pop(name) if model.networks else None for name in ("linear", "standard"))
        learner = Learner(forest := Forest(**arrays), linear, standard)
        types, nodes = [str(name) for name in about["labels"]], np.arange(len(forest.feature))[:, None]
        trial = teaching_features(model.networks, {}, [Contour(*np.ones((3, 1)))])
        commonness = np.array(about.get("commonness", [1] * len(types)), np.float64)
        is_whole = (
            about["features"] == (TEACHING_VERSION if model.networks else 1)
            and forest.children.shape == (len(nodes), 2)
            and forest.shares.shape == (len(nodes), len(types))
            and ((nodes <= forest.children) & (forest.children < len(nodes))).all()
            and ((forest.feature >= 0) & (forest.feature < trial.shape[1])).all()
            and forest.threshold.shape == forest.feature.shape
            and forest.roots.max() < len(nodes)
            and commonness.shape == (len(types),)
            and (commonness > 0).all()
            and 0 <= about.get("min_score", 0) <= 1
        )
        if is_whole and np.isfinite(learner.votes(trial).sum() + forest.strangeness(trial)).all():
            chances_of = partial(calibrated, sharpness=float(about["sharpness"]), commonness=commonness)
            return learner, types, chances_of, float(about["reach"])
    except Exception:  # Whatever a damaged file provokes; ONNX Runtime's errors share no narrower base.
        pass
    raise ModelError("the classifier is damaged, or from another version of Squeakscope. Train it again.")


METHOD = Classifier(
    run=type_by_contour,
    settings=ContourSettings,
    summary=(
        "Calls were typed from their contours by extremely randomised trees (Geurts et al. 2006) "
        "and logistic regression, trained on the laboratory's own examples."
    ),
)
