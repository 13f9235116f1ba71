"""Small-sample linear models for one value an animal: independent groups, blocks, and a random intercept.

`groups` and `clusters` are codes counted from 0 with none unused. Group 0 is the reference.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtrit

from squeakscope.core.arrays import Floats, Ints

CONFIDENCE = 0.95
WORKING_CORRELATION = 0.3
"""Between littermates. It sets only the weights of `fit_mixed`, so a wrong value costs some power."""
# Residual variance below this share of the values' mean square is rounding error.
_NO_VARIANCE = 1e-20


@dataclass(frozen=True)
class Fit:
    """A test that the groups have one mean. With two groups it has an effect: the second minus the first."""

    method: str
    f: float = np.nan
    df_groups: int = 1
    df: float = np.nan
    effect: float = np.nan
    se: float = np.nan

    @property
    def p(self) -> float:
        return float(fdtrc(self.df_groups, self.df, self.f))

    @property
    def interval(self) -> tuple[float, float]:
        half = float(stdtrit(self.df, (1 + CONFIDENCE) / 2)) * self.se
        return self.effect - half, self.effect + half


def fit_mean(values: Floats) -> Fit:
    """The one-sample t test of a mean against zero."""
    method, count = "one-sample t test", len(values)
    mean = float(values.mean()) if count else np.nan
    if count < 2 or _is_flat(values.var(), values):
        return Fit(method, effect=mean)
    se = float(values.std(ddof=1) / np.sqrt(count))
    return Fit(method, (mean / se) ** 2, 1, count - 1, mean, se)


def fit_independent(values: Floats, groups: Ints) -> Fit:
    """Student's test or ANOVA for groups of one size, and Welch's otherwise. Each group needs two values.

    With equal sizes the classical tests already tolerate unequal variances, and Welch's are too cautious in
    very small groups.
    """
    sizes = np.bincount(groups)
    count = len(sizes)
    means = np.bincount(groups, values) / sizes
    variances = np.bincount(groups, (values - means[groups]) ** 2) / (sizes - 1)
    errors = variances / sizes
    welch = sizes.min() < sizes.max()
    if count == 2:
        method, effect = "Welch's t test" if welch else "Student's t test", float(means[1] - means[0])
        if _is_flat(variances.max(), values):
            return Fit(method, effect=effect)
        df = errors.sum() ** 2 / (errors**2 / (sizes - 1)).sum() if welch else sizes.sum() - 2
        return Fit(method, effect**2 / errors.sum(), 1, float(df), effect, float(np.sqrt(errors.sum())))
    if welch and not _is_flat(variances.min(), values):
        weights = 1 / errors
        between = weights @ (means - weights @ means / weights.sum()) ** 2 / (count - 1)
        spread = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (count**2 - 1)
        return Fit("Welch's ANOVA", between / (1 + 2 * (count - 2) * spread), count - 1, 1 / (3 * spread))
    return _fit_within("one-way ANOVA", values, groups, np.zeros_like(groups))


def fit_blocks(values: Floats, groups: Ints, clusters: Ints) -> Fit:
    """Least squares with a fixed effect for each cluster: only differences within clusters count."""
    return _fit_within("linear model", values, groups, clusters)


def block_df(groups: Ints, clusters: Ints) -> int:
    """The residual degrees of freedom of `fit_blocks`, or 0 if the clusters do not link all the groups."""
    design = _centred(_indicators(groups), clusters)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return 0
    return int(len(groups) - clusters.max() - 1 - design.shape[1])


def fit_mixed(values: Floats, groups: Ints, clusters: Ints) -> Fit:
    """A random intercept for each cluster: differences within and between clusters both count.

    Generalised least squares weighs the two by `WORKING_CORRELATION`. The standard error does not rely on it:
    the variances within and between clusters are estimated apart, with Satterthwaite's degrees of freedom.
    Weights estimated by REML would need Kenward and Roger's correction, which with few litters is so
    cautious that only 2 to 4 % of null studies reach p < 0.05.
    """
    method = "linear mixed model"
    data = np.column_stack([np.ones(len(values)), _indicators(groups), values - values.mean()])
    data, loads = _decorrelated(data, clusters)
    data /= np.sqrt(1 + WORKING_CORRELATION * (loads - 1))[:, None]
    weights = np.linalg.pinv(data[:, :-1])[1:]
    effects = weights @ data[:, -1]
    effect = float(effects[0]) if len(effects) == 1 else np.nan
    strata = [loads > 0, loads == 0]
    if any(_residual(data[rows])[1] < 1 for rows in strata):
        strata = [loads >= 0]
    variances, dfs = np.array([_residual(data[rows]) for rows in strata]).T
    if dfs.min() < 1 or _is_flat(variances.max(), values):
        return Fit(method, effect=effect)
    parts = np.array([weights[:, rows] @ weights[:, rows].T for rows in strata]) * variances[:, None, None]
    # Uncorrelated contrasts, each with its own degrees of freedom, as Fai and Cornelius (1996) combine them.
    totals, contrasts = np.linalg.eigh(parts.sum(axis=0))
    if _is_flat(totals.min(), values):
        return Fit(method, effect=effect)
    shares = np.einsum("ac,sab,bc->sc", contrasts, parts, contrasts) / totals
    each_df = 1 / (shares**2 / dfs[:, None]).sum(axis=0)
    df = each_df.min() if each_df.min() <= 2 else 2 + 1 / np.mean(1 / (each_df - 2))
    f = float(np.mean((effects @ contrasts) ** 2 / totals))
    return Fit(
        method, f, len(effects), float(df), effect, float(np.sqrt(totals[0])) if len(effects) == 1 else np.nan
    )


def adjust_p(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p values. Tests that could not be made (NaN) do not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate((p[order] * len(order) / np.arange(1, len(order) + 1))[::-1])[
        ::-1
    ]
    return adjusted


def _is_flat(variance: float, values: Floats) -> bool:
    return bool(variance <= _NO_VARIANCE * np.mean(values**2))


def _indicators(groups: Ints) -> Floats:
    return np.eye(groups.max() + 1)[groups, 1:]


def _centred(columns: Floats, clusters: Ints) -> Floats:
    sums = np.column_stack([np.bincount(clusters, column) for column in columns.T])
    return columns - (sums / np.bincount(clusters)[:, None])[clusters]


def _fit_within(method: str, values: Floats, groups: Ints, clusters: Ints) -> Fit:
    data = _centred(np.column_stack([_indicators(groups), values]), clusters)
    design, response = data[:, :-1], data[:, -1]
    count, df = design.shape[1], block_df(groups, clusters)
    effects = np.linalg.lstsq(design, response)[0]
    fitted = design @ effects
    variance = ((response - fitted) ** 2).sum() / max(df, 1)
    effect = float(effects[0]) if count == 1 else np.nan
    if df < 1 or _is_flat(variance, values):
        return Fit(method, effect=effect)
    se = float(np.sqrt(variance / (design**2).sum())) if count == 1 else np.nan
    return Fit(method, float(fitted @ fitted / count / variance), count, df, effect, se)


def _decorrelated(data: Floats, clusters: Ints) -> tuple[Floats, Floats]:
    """Rotate each cluster's rows into its mean and Helmert contrasts, which are independent.

    Also returns how many times the cluster variance is in each new row's variance.
    """
    data, sizes = data[np.argsort(clusters, kind="stable")], np.bincount(clusters)
    firsts = np.cumsum(sizes) - sizes
    place = np.arange(len(data)) - np.repeat(firsts, sizes)
    running = np.cumsum(data, axis=0) - data
    earlier = running - np.repeat(running[firsts], sizes, axis=0)
    rotated = (earlier - place[:, None] * data) / np.sqrt(np.maximum(place * (place + 1), 1))[:, None]
    rotated[firsts] = np.add.reduceat(data, firsts) / np.sqrt(sizes)[:, None]
    return rotated, np.where(place == 0, np.repeat(sizes, sizes), 0).astype(float)


def _residual(data: Floats) -> tuple[float, int]:
    """The residual variance of the last column given the others, and its degrees of freedom."""
    # Columns that are constant within clusters leave only rounding error in the contrasts.
    design = np.where(np.abs(data[:, :-1]) < 1e-9, 0, data[:, :-1])
    solution, _, rank, _ = np.linalg.lstsq(design, data[:, -1], rcond=1e-9)
    df = len(data) - int(rank)
    return float(((data[:, -1] - design @ solution) ** 2).sum() / max(df, 1)), df
