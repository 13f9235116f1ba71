"""Scores of predicted labels against true ones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Ints
from squeakscope.core.errors import TableError

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class LabelScore:
    confusion: pd.DataFrame
    """Counts, with the true labels as rows and the predicted ones as columns; both list every label."""

    @property
    def count(self) -> int:
        return int(self.confusion.to_numpy().sum())

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.count) if self.count else np.nan

    @property
    def per_class(self) -> pd.DataFrame:
        """By label: `marked`, `predicted`, `precision`, `recall` and `f1`. Undefined ratios are NaN."""
        marked, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        hits = pd.Series(np.diag(self.confusion), self.confusion.index)
        columns = {
            "marked": marked,
            "predicted": predicted,
            "precision": hits / predicted,
            "recall": hits / marked,
            "f1": 2 * hits / (marked + predicted),
        }
        return pd.DataFrame(columns).rename_axis("label")

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the true classes. A label that is only predicted, such as `unsure`, costs recall."""
        classes = self.per_class
        return float(classes.loc[classes["marked"] > 0, "f1"].mean())

    @property
    def kappa(self) -> float:
        """Cohen's kappa: agreement beyond what the labels' frequencies give by chance."""
        shares = self.confusion.to_numpy() / max(self.count, 1)
        chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
        return (self.accuracy - chance) / (1 - chance) if chance < 1 else np.nan


def score_labels(
    true: Iterable[object], predicted: Iterable[object], counts: Ints | None = None
) -> LabelScore:
    """Compare two labellings of the same calls. `counts` says how many calls each pair stands for, if not one."""
    rows, columns = list(true), list(predicted)
    if len(rows) != len(columns):
        raise ValueError(f"{len(rows)} true labels were given, but {len(columns)} predicted ones.")
    codes, labels = pd.factorize(pd.Series(rows + columns, dtype=object), sort=True, use_na_sentinel=False)
    size = len(labels)
    if size > MAX_CLASSES:
        raise TableError(
            f"The tables hold {size} different labels, but {MAX_CLASSES} at most can be scored. "
            "Check that the label column holds call types."
        )
    cells = np.bincount(codes[: len(rows)] * size + codes[len(rows) :], counts, size**2).astype(np.int64)
    return LabelScore(
        pd.DataFrame(cells.reshape(size, size), labels.rename("true"), labels.rename("predicted"))
    )
