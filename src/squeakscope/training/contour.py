"""Teach the `contour` classifier a laboratory's own types."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from squeakscope.classification.contour import (
    Forest,
    Learner,
    calibrated,
    is_taught_evenly,
    most_instructive,
    standardised,
    with_commonness,
)
from squeakscope.classification.features import (
    TEACHING_VERSION,
    TYPE_FEATURES,
    squared_distances,
    teaching_features,
)
from squeakscope.classification.shape.network import shipped_networks
from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.calls import KEPT, calls_table
from squeakscope.core.contour import Contour
from squeakscope.core.errors import AudioError, TableError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.schemes import UNSURE
from squeakscope.core.settings import Settings
from squeakscope.evaluation.classification import score_labels
from squeakscope.io.models import Model
from squeakscope.measurement.measure import AUDIBLE_RATE
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import Described, describe_calls
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.examples import check_examples, check_labels, plan_folds, scheme_of

MAX_TYPES = 100
MIN_SCORE = 0.4
SUGGESTIONS = 40
"""How many calls are offered for labelling next."""
_CANDIDATE_STRETCHES, _STRETCH_S = 60, 10
_MOST_LEAVES = 1000
_PENALTY = 20.0
_STORED_EXAMPLES = 2000
_SHARPNESSES = np.geomspace(0.5, 6, 30)
# A call is too strange to type at this many times the distance at which training calls find a neighbour.
_REACH = 1.75


class ContourTraining(Settings):
    trees: int = Field(150, ge=10, le=1000, description="The number of decision trees.")
    folds: int = Field(5, ge=2, le=20, description="Folds of the cross-validation that scores the model.")


def train_contour(job: TrainingJob, settings: ContourTraining) -> Model:
    examples = check_examples(job.calls, job.sample_rate)
    described = _measured(examples.calls, job)
    if described.errors:
        raise AudioError(described.errors[0])
    if described.calls["flags"].str.contains("audible_rate").all():
        raise TableError(
            f"The recordings are sampled at {AUDIBLE_RATE} Hz or less, and contours are traced only in ultrasound. "
            "Train with --method bootsnap, mif or spectrum-svm, or give --sample-rate if the headers are wrong."
        )
    model = fit_contour_classifier(described.calls, described.contours, settings, job.seed, job.progress)
    if examples.unlabelled and is_taught_evenly(model):
        others = _measured(_some_unlabelled(calls_table(job.calls), job.seed), job)
        model = with_commonness(model, others.calls, others.contours)
    if examples.unlabelled:
        model.about["summary"] += (
            f" Of the {examples.unlabelled} calls without a label, --next FILE lists those that would teach most."
        )
    return model


def with_suggestions(model: Model, job: TrainingJob) -> pd.DataFrame:
    """The job's calls, led by the unlabelled ones that would teach most, which `label_next` numbers from 1."""
    table = calls_table(job.calls).assign(label_next=np.nan)
    if len(calls := _some_unlabelled(table, job.seed)):
        described = _measured(calls, job)
        rows = calls.index[most_instructive(model, described.calls, described.contours, SUGGESTIONS)]
        table.loc[rows, "label_next"] = np.arange(1, len(rows) + 1)
    return table.sort_values("label_next", kind="stable")


def _some_unlabelled(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Those in a random choice of stretches, so that a whole study's table takes seconds to read."""
    calls = table[(table["status"] == KEPT) & table["label"].str.strip().isin(("", UNSURE))]
    stretches = calls.groupby([calls["recording"], calls["start_s"] // _STRETCH_S], dropna=False).ngroup()
    order = np.random.default_rng(seed).permutation(stretches.nunique())
    return calls[order[stretches] < _CANDIDATE_STRETCHES]


def _measured(calls: pd.DataFrame, job: TrainingJob) -> Described:
    recipe = build_recipe(classifier="frequency", sample_rate=job.sample_rate)
    with local_workers() as workers:
        return describe_calls(calls, recipe, workers, retype=False, progress=job.progress)


def fit_contour_classifier(
    calls: pd.DataFrame,
    contours: Sequence[Contour],
    settings: ContourTraining | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Model:
    """A model from labelled calls and their contours, without reading audio.

    `calls` needs `label`, `recording` and `FEATURE_COLUMNS`; a `group` column keeps rows in one fold.
    """
    settings = settings or ContourTraining()
    check_labels(calls["label"])
    networks = shipped_networks()
    features = teaching_features(networks, calls, contours)
    traced = np.isfinite(features).all(axis=1)
    _check_traced(calls["label"], np.asarray(traced))
    calls, features = calls[traced], features[traced]
    targets, types = pd.factorize(calls["label"], sort=True)
    folds, split = plan_folds(calls, targets, settings.folds, seed)
    votes = np.zeros((len(targets), len(types)))
    for done, (train, test) in enumerate(folds):
        progress("Learning types", done, len(folds) + 1)
        votes[test] = _learn(features[train], targets[train], len(types), settings.trees, seed).votes(
            features[test]
        )
    learner = _learn(features, targets, len(types), settings.trees, seed)
    truth = np.arange(len(targets)), targets
    sharpness = max(_SHARPNESSES, key=lambda power: np.log(calibrated(votes, power)[truth]).sum())
    score = score_labels(types[targets], types[votes.argmax(axis=1)])
    unsure = float(np.mean(calibrated(votes, sharpness).max(axis=1) < MIN_SCORE))
    by_type = score.per_class["f1"]
    summary = (
        f"Learnt {len(types)} types from {len(targets)} calls. Macro F1 {score.macro_f1:.2f} in {len(folds)}-fold "
        f"cross-validation {split}; weakest type {by_type.idxmin()!r}, {by_type.min():.2f}; {unsure:.0%} unsure."
    )
    if not traced.all():
        summary += f" Left out {(~traced).sum()} calls without a contour."
    about = {
        "labels": list(types),
        "scheme": scheme_of(types),
        "features": TEACHING_VERSION,
        "sharpness": float(sharpness),
        "reach": _reach(learner.forest.examples),
        "min_score": MIN_SCORE,
        "summary": summary,
        "training": {
            **settings.model_dump(),
            "seed": seed,
            "examples": dict(zip(types, np.bincount(targets).tolist(), strict=True)),
            "macro_f1": score.macro_f1,
            "f1": by_type.to_dict(),
            "split": split,
        },
    }
    # The file holds the shape network too, so it types alike whatever a later version ships.
    arrays: dict[str, Any] = asdict(learner.forest) | {"linear": learner.linear, "standard": learner.standard}
    return Model("classifier", "contour", about, networks, arrays)


def _check_traced(labels: pd.Series, traced: Bools) -> None:
    if labels.nunique() > MAX_TYPES:
        raise TableError(
            f"The table has {labels.nunique()} types, but {MAX_TYPES} at most can be learnt. Merge some."
        )
    counts = pd.Series(traced).groupby(labels.to_numpy()).sum()
    if counts.min() < 2:
        raise TableError(
            f"The type {counts.idxmin()!r} has a contour in only {counts.min()} of its examples. Check their "
            "times and the sample rate, or clear that label."
        )


def _learn(features: Floats, targets: Ints, type_count: int, trees: int, seed: int) -> Learner:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    standard = np.array([features.mean(axis=0), features.std(axis=0) + 0.05])
    # A type that a fold lacks is never chosen.
    linear = np.zeros((features.shape[1] + 1, type_count))
    linear[-1] = -30
    linear[-1, present := np.unique(targets)] = 0
    if len(present) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(alpha=_PENALTY, class_weight="balanced").fit(
                standardised(features, standard), targets
            )
        # For two types, scikit-learn gives only the second one's weights.
        linear[:, present[-len(fitted.coef_) :]] = np.vstack([fitted.coef_.T, fitted.intercept_])
    return Learner(_grow(features, targets, type_count, trees, seed), linear, standard)


def _grow(features: Floats, targets: Ints, type_count: int, trees: int, seed: int) -> Forest:
    from sklearn.ensemble import ExtraTreesClassifier

    learner = ExtraTreesClassifier(
        trees,
        max_features=0.2,
        min_samples_leaf=2,
        max_leaf_nodes=_MOST_LEAVES,
        class_weight="balanced",
        random_state=seed,
    ).fit(features, targets)
    grown = [tree.tree_ for tree in learner.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]])
    local = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in grown])
    children = np.where(local < 0, np.arange(len(local))[:, None], local + np.repeat(roots, sizes)[:, None])
    shares = np.zeros((len(local), type_count), np.float32)
    shares[:, learner.classes_] = np.vstack([tree.value[:, 0] for tree in grown])
    # The addition keeps a feature that hardly varies in training from making every later call strange.
    scales = features[:, :TYPE_FEATURES].std(axis=0) + 0.2
    stored = np.random.default_rng(seed).permutation(len(features))[:_STORED_EXAMPLES]
    return Forest(
        roots=roots,
        children=children.astype(np.int32),
        feature=np.concatenate([tree.feature for tree in grown]).clip(0).astype(np.int16),
        threshold=np.concatenate([tree.threshold for tree in grown]),
        shares=shares,
        examples=features[stored, :TYPE_FEATURES] / scales,
        scales=scales,
    )


def _reach(examples: Floats) -> float:
    distances = squared_distances(examples, examples)
    np.fill_diagonal(distances, np.inf)
    return _REACH * max(float(np.sqrt(np.quantile(distances.min(axis=1), 0.95))), 2.0)


METHOD = Trainer(
    run=train_contour,
    settings=ContourTraining,
    summary="Trees and a linear model, on the contour and on features learnt from simulated calls.",
)
