"""Learning from the contours that a study holds: the call map, and a classifier of the user's own types."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from squeakscope.classification.clusters import assign_clusters, find_clusters
from squeakscope.classification.contour import most_instructive, predict_types, with_commonness
from squeakscope.classification.embedding import map_contours
from squeakscope.classification.features import FEATURE_COLUMNS
from squeakscope.core.contour import Contour
from squeakscope.core.progress import Progress, no_progress
from squeakscope.core.schemes import UNSURE
from squeakscope.io.models import read_model, write_model
from squeakscope.pipeline.recipe import build_recipe
from squeakscope.study import Edit, Editor, Retype, SetRecipe, Study
from squeakscope.study.identity import identify
from squeakscope.study.naming import note_taught
from squeakscope.training.contour import SUGGESTIONS, fit_contour_classifier
from squeakscope.training.examples import MIN_EXAMPLES

MAX_MAPPED = 10_000
MAX_EXAMPLES_A_TYPE = 1000
_CALLS_A_PASS = 10_000
_MOST_CANDIDATES = 5000
_COLUMNS = ["call_id", "recording", "label", "reviewed", *FEATURE_COLUMNS]


@dataclass(frozen=True)
class Lesson:
    path: Path
    summary: str
    types: list[tuple[str, int, float]]
    """Each type learnt, with its number of examples and its F1 in cross-validation."""
    left_out: list[str]
    """Types in use that have too few reviewed calls."""
    next_ids: list[int]
    """The calls nobody has reviewed that the classifier would learn most from, best first."""


def map_study(study: Study, clusters: int | None = None, progress: Progress = no_progress) -> None:
    """Store a cluster for every kept call, and a place on the map for up to MAX_MAPPED drawn at random."""
    calls = study.calls(columns=["call_id"])
    mapped = calls.sample(min(len(calls), MAX_MAPPED), random_state=0)
    contours = study.contours(mapped["call_id"])
    model = find_clusters(contours, clusters, progress=progress)
    calls.loc[mapped.index, ["x", "y"]] = map_contours(contours, progress=progress)
    numbers = [
        assign_clusters(model, own) for _, own in _passes(study, calls, "Grouping the calls", progress)
    ]
    study.set_clusters(calls.assign(cluster=np.concatenate(numbers)))


def teach_classifier(study: Study, progress: Progress = no_progress) -> Lesson:
    """Learn the types of the reviewed kept calls, and save the classifier in the study under a new name."""
    calls = study.calls(columns=_COLUMNS)
    unchecked = calls[~calls["reviewed"]].sample(frac=1, random_state=0).head(_MOST_CANDIDATES).sort_index()
    calls = calls[~calls["label"].isin(("", UNSURE))]
    counts = calls.groupby("label")["reviewed"].sum()
    enough = counts >= MIN_EXAMPLES
    examples = calls[calls["reviewed"] & calls["label"].isin(counts.index[enough])]
    examples = examples.sample(frac=1, random_state=0).groupby("label").head(MAX_EXAMPLES_A_TYPE).sort_index()
    model = fit_contour_classifier(examples, study.contours(examples["call_id"]), progress=progress)
    contours = study.contours(unchecked["call_id"])
    model = with_commonness(model, unchecked, contours)
    paths = (study.folder / "models" / f"taught-{number}.sqm" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    write_model(model, path)
    with study.database.write(restamp=False) as db:
        note_taught(db, identify(path).checksum)
    training = model.about["training"]
    types = [(name, count, training["f1"][name]) for name, count in training["examples"].items()]
    rows = most_instructive(model, unchecked, contours, SUGGESTIONS)
    next_ids = unchecked["call_id"].iloc[rows].tolist()
    return Lesson(path, model.about["summary"], types, counts.index[~enough].tolist(), next_ids)


def apply_classifier(
    study: Study, path: Path, *, future: bool, editor: Editor | None = None, progress: Progress = no_progress
) -> int:
    """Type the kept calls that nobody has reviewed, as one undoable step, and count those that change.

    With `future`, later analyses of the study use the classifier too, until that step is undone.
    """
    model = read_model(path, "classifier", "contour")
    calls = study.calls(columns=_COLUMNS)
    labels: list[str] = []
    scores: list[float] = []
    calls = calls[~calls["reviewed"]]
    for part, contours in _passes(study, calls, "Typing the calls", progress):
        typed = predict_types(model, part, contours)
        labels += typed.label
        scores += typed.score.tolist()
    recipe = build_recipe(settings=study.recipe_settings(), classifier=path)
    names = study.type_names(recipe)
    labels = [names.get(label, label) for label in labels]
    edits: list[Edit] = [SetRecipe(settings=recipe.to_dict())] if future else []
    if labels:
        ids = tuple(calls["call_id"].tolist())
        edits.append(Retype(call_ids=ids, labels=tuple(labels), scores=tuple(scores), scheme=typed.scheme))
    if edits:
        study.edit(edits, editor=editor)
    return int((calls["label"] != labels).sum())


def _passes(
    study: Study, calls: pd.DataFrame, task: str, progress: Progress
) -> Iterator[tuple[pd.DataFrame, list[Contour]]]:
    """The calls with their contours, a bounded number at a time."""
    for first in range(0, len(calls), _CALLS_A_PASS):
        progress(task, first, len(calls))
        part = calls.iloc[first : first + _CALLS_A_PASS]
        yield part, study.contours(part["call_id"])
