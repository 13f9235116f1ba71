"""Groups of calls with a like shape, found without labels."""

from collections.abc import Sequence

import numpy as np

from squeakscope.classification.features import (
    FEATURES_VERSION,
    SHAPE_FEATURES,
    shape_features,
    squared_distances,
)
from squeakscope.core.arrays import Floats, Ints
from squeakscope.core.contour import Contour
from squeakscope.core.errors import ModelError, SettingsError, TableError
from squeakscope.core.progress import Progress, no_progress
from squeakscope.io.models import Model

MAX_CLUSTERS = 200
_MOST_AUTOMATIC = 15
_CALLS_A_CLUSTER = 4
_CLEAR_SILHOUETTE = 0.5
_FITTED_CALLS, _COMPARED_CALLS = 20_000, 2000
_ROWS_A_PASS = 10_000


def find_clusters(
    contours: Sequence[Contour], count: int | None = None, seed: int = 0, progress: Progress = no_progress
) -> Model:
    """Centres by k-means on `shape_features`, the largest cluster first, from at most 20,000 of the calls.

    Without `count`, the number from 2 to 15 with the highest mean silhouette is taken.
    """
    from sklearn.metrics import silhouette_score

    check_cluster_count(count)
    features = shape_features([contours[row] for row in sample_traced(contours, _FITTED_CALLS, seed)])
    distinct = len(np.unique(features.round(6), axis=0))
    if distinct < (count or 3):
        raise TableError(
            f"Clustering needs at least {count or 3} different contours, but these calls have {distinct}. "
            "Give more calls, or ask for fewer clusters."
        )
    compared, silhouettes = features[:_COMPARED_CALLS], {}
    if count is None:
        most = max(min(_MOST_AUTOMATIC, len(features) // _CALLS_A_CLUSTER, distinct - 1), 2)
        distances = np.sqrt(squared_distances(compared, compared))
        np.fill_diagonal(distances, 0)
        for trial in range(2, most + 1):
            progress("Choosing the number of clusters", trial - 2, most - 1)
            members = _k_means(compared, trial, seed)[1]
            silhouettes[trial] = float(silhouette_score(distances, members, metric="precomputed"))
        # Any continuum halves fairly well, which says little, so two clusters must be clear to be chosen.
        is_vague = most > 2 and silhouettes[2] < _CLEAR_SILHOUETTE
        count = max(range(3 if is_vague else 2, most + 1), key=lambda trial: silhouettes[trial])
    centres, members = _k_means(features, count, seed)
    order = np.argsort(-np.bincount(members, minlength=count), kind="stable")
    training = {"calls": len(features), "seed": seed, "silhouettes": [*map(list, silhouettes.items())]}
    about = {"features": FEATURES_VERSION, "training": training}
    return Model("clusters", "k-means", about, arrays={"centres": centres[order]})


def assign_clusters(model: Model, contours: Sequence[Contour]) -> Floats:
    """The number, from 1, of each call's nearest centre. It is NaN for a call without a contour."""
    centres = cluster_centres(model)
    clusters = np.full(len(contours), np.nan)
    for first in range(0, len(contours), _ROWS_A_PASS):
        distances = squared_distances(shape_features(contours[first : first + _ROWS_A_PASS]), centres)
        nearest = np.where(np.isnan(distances[:, 0]), np.nan, distances.argmin(axis=1) + 1)
        clusters[first : first + _ROWS_A_PASS] = nearest
    return clusters


def cluster_centres(model: Model) -> Floats:
    """Clusters × shape features. Raises ModelError if the model cannot be used."""
    centres = model.arrays.get("centres", np.empty(0))
    fits = (
        centres.shape[1:] == (SHAPE_FEATURES,)
        and 0 < len(centres) <= MAX_CLUSTERS
        and centres.dtype.kind == "f"
    )
    if not (fits and np.isfinite(centres).all() and model.about.get("features") == FEATURES_VERSION):
        raise ModelError("the clusters are damaged, or from another version of Squeakscope. Find them again.")
    return centres


def check_cluster_count(count: int | None) -> None:
    if count is not None and not 2 <= count <= MAX_CLUSTERS:
        raise SettingsError(f"clusters = {count}: must be from 2 to {MAX_CLUSTERS}.")


def sample_traced(contours: Sequence[Contour], most: int, seed: int) -> Ints:
    """Up to `most` rows that have a contour, in random order."""
    traced = np.flatnonzero([len(contour) for contour in contours])
    return np.random.default_rng(seed).permutation(traced)[:most]


def _k_means(features: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    from sklearn.cluster import KMeans

    fitted = KMeans(count, n_init=5, random_state=seed).fit(features)
    return fitted.cluster_centers_, fitted.labels_
