"""Teach the `contour` classifier a laboratory's own types."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
from pydantic import Field

from squeakscope.classification.contour import MIN_SCORE, Forest, calibrated
from squeakscope.classification.features import FEATURES_VERSION, squared_distances, type_features
from squeakscope.core.arrays import Bools, Floats, Ints
from squeakscope.core.contour import Contour
from squeakscope.core.errors import AudioError, TableError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.settings import Settings
from squeakscope.evaluation.classification import score_labels
from squeakscope.io.models import Model
from squeakscope.measurement.measure import AUDIBLE_RATE
from squeakscope.pipeline.executors import local_workers
from squeakscope.pipeline.given_calls import describe_calls
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.training import Trainer, TrainingJob
from squeakscope.training.examples import check_examples, check_labels, plan_folds, scheme_of

MAX_TYPES = 100
_MOST_LEAVES = 1000
_STORED_EXAMPLES = 2000
_SHARPNESSES = np.geomspace(0.5, 6, 30)
# A call is too strange to type at this many times the distance at which training calls find a neighbour.
_REACH = 1.75


class ContourTraining(Settings):
    trees: int = Field(150, ge=10, le=1000, description="The number of decision trees.")
    folds: int = Field(5, ge=2, le=20, description="Folds of the cross-validation that scores the model.")


def train_contour(job: TrainingJob, settings: ContourTraining) -> Model:
    examples = check_examples(job.calls, job.sample_rate)
    recipe = build_recipe(classifier="frequency", sample_rate=job.sample_rate)
    with local_workers() as workers:
        described = describe_calls(examples.calls, recipe, workers, retype=False, progress=job.progress)
    if described.errors:
        raise AudioError(described.errors[0])
    if described.calls["flags"].str.contains("audible_rate").all():
        raise TableError(
            f"The recordings are sampled at {AUDIBLE_RATE} Hz or less, and contours are traced only in ultrasound. "
            "Train with --method bootsnap, mif or spectrum-svm, or give --sample-rate if the headers are wrong."
        )
    model = fit_contour_classifier(described.calls, described.contours, settings, job.seed, job.progress)
    if examples.unlabelled:
        model.about["summary"] += f" Left out {examples.unlabelled} calls without a label."
    return model


def fit_contour_classifier(
    calls: pd.DataFrame,
    contours: Sequence[Contour],
    settings: ContourTraining | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Model:
    """A model from labelled calls and their contours, without reading audio.

    `calls` needs `label`, `recording` and `harmonic_fraction`; a `group` column keeps rows in one fold.
    """
    settings = settings or ContourTraining()
    check_labels(calls["label"])
    features = type_features(contours, calls["harmonic_fraction"].to_numpy(np.float64))
    traced = np.isfinite(features).all(axis=1)
    _check_traced(calls["label"], np.asarray(traced))
    calls, features = calls[traced], features[traced]
    targets, types = pd.factorize(calls["label"], sort=True)
    folds, split = plan_folds(calls, targets, settings.folds, seed)
    votes = np.zeros((len(targets), len(types)))
    for done, (train, test) in enumerate(folds):
        progress("Learning types", done, len(folds) + 1)
        forest = _grow(features[train], targets[train], len(types), settings.trees, seed)
        for rows in np.array_split(test, len(test) // 500 + 1):
            votes[rows] = forest.votes(features[rows])
    forest = _grow(features, targets, len(types), settings.trees, seed)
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
        "features": FEATURES_VERSION,
        "sharpness": float(sharpness),
        "reach": _reach(forest.examples),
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
    return Model("classifier", "contour", about, arrays=asdict(forest))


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


def _grow(features: Floats, targets: Ints, type_count: int, trees: int, seed: int) -> Forest:
    from sklearn.ensemble import ExtraTreesClassifier

    learner = ExtraTreesClassifier(
        trees, max_features=0.4, max_leaf_nodes=_MOST_LEAVES, class_weight="balanced", random_state=seed
    ).fit(features, targets)
    grown = [tree.tree_ for tree in learner.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]])
    local = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in grown])
    children = np.where(local < 0, np.arange(len(local))[:, None], local + np.repeat(roots, sizes)[:, None])
    shares = np.zeros((len(local), type_count), np.float32)
    shares[:, learner.classes_] = np.vstack([tree.value[:, 0] for tree in grown])
    # The addition keeps a feature that hardly varies in training from making every later call strange.
    scales = features.std(axis=0) + 0.2
    stored = np.random.default_rng(seed).permutation(len(features))[:_STORED_EXAMPLES]
    return Forest(
        roots=roots,
        children=children.astype(np.int32),
        feature=np.concatenate([tree.feature for tree in grown]).clip(0).astype(np.int16),
        threshold=np.concatenate([tree.threshold for tree in grown]),
        shares=shares,
        examples=features[stored] / scales,
        scales=scales,
    )


def _reach(examples: Floats) -> float:
    distances = squared_distances(examples, examples)
    np.fill_diagonal(distances, np.inf)
    return _REACH * max(float(np.sqrt(np.quantile(distances.min(axis=1), 0.95))), 2.0)


METHOD = Trainer(
    run=train_contour,
    settings=ContourTraining,
    summary="Extremely randomised trees on features of the contour, scored by cross-validation.",
)
