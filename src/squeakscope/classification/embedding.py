"""A two-dimensional map on which calls of like shape lie together."""

from collections.abc import Sequence

import numpy as np

from squeakscope.classification.clusters import sample_traced
from squeakscope.classification.features import shape_features
from squeakscope.core.arrays import Floats
from squeakscope.core.contour import Contour
from squeakscope.core.errors import TableError
from squeakscope.core.progress import Progress, no_progress

_LEAST_CALLS = 3
_NEIGHBOURS = 5
_ROWS_A_PASS = 10_000


def map_contours(
    contours: Sequence[Contour], seed: int = 0, progress: Progress = no_progress, *, landmarks: int = 2500
) -> Floats:
    """Calls × (x, y) by t-SNE of `shape_features`, with NaN for a call without a contour.

    t-SNE lays out at most `landmarks` calls. Each of the rest is placed among the landmarks most like it, so
    time grows only in step with the number of calls.
    """
    from sklearn.manifold import TSNE
    from sklearn.neighbors import NearestNeighbors

    traced = sample_traced(contours, len(contours), seed)
    if len(traced) < _LEAST_CALLS:
        raise TableError(
            f"A map needs {_LEAST_CALLS} calls with a contour, not {len(traced)}. Give more calls."
        )
    progress("Laying out the map", 0, len(traced))
    features = shape_features([contours[row] for row in traced[:landmarks]])
    # Identical calls, as when a table is given twice, would leave t-SNE nothing to scale by.
    features += np.random.default_rng(seed).normal(0, 1e-6, features.shape)
    perplexity = min(30.0, max((len(features) - 1) / 3, 1.0))
    laid = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=seed).fit_transform(features)
    points = np.full((len(contours), 2), np.nan)
    points[traced[:landmarks]] = laid
    search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(laid))).fit(features)
    for first in range(landmarks, len(traced), _ROWS_A_PASS):
        progress("Laying out the map", first, len(traced))
        rows = traced[first : first + _ROWS_A_PASS]
        distances, nearest = search.kneighbors(shape_features([contours[row] for row in rows]))
        # Only neighbours on the nearest one's island count, or a call would land in the sea between two.
        apart = np.linalg.norm(laid[nearest] - laid[nearest[:, :1]], axis=2)
        weights = (apart <= 0.15 * laid.std()) / (distances + 1e-6) ** 2
        points[rows] = (weights[..., None] * laid[nearest]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return points
