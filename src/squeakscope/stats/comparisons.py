"""Compare groups of animals on many measures, over one or several test days."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats, Ints
from squeakscope.stats.design import Outcome, fit_design, group_order, natural_order
from squeakscope.stats.measures import Measure
from squeakscope.stats.models import adjust_p

ALL_GROUPS = "all groups"
# With more groups than this, each is compared with the reference only.
MOST_GROUPS_PAIRED = 5
MOST_DAYS_APART = 30
COMPARISON_COLUMNS = (
    *("measure", "group", "reference", "day", "effect", "ci_low", "ci_high", "p", "p_adjusted", "unit", "n"),
    *("n_group", "n_reference", "animals", "mean_group", "mean_reference", "effect_type"),
    *("effect_sd", "ci_low_sd", "ci_high_sd", "design", "method", "df", "family", "note"),
)
_KEYS = ["animal", "litter", "group"]


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame
    """One row a test, with `COMPARISON_COLUMNS`. `day` is empty for the test over all days."""
    values: pd.DataFrame
    """What the tests over all days were given: one row for each animal in each group."""
    groups: list[str]
    within_animals: bool
    left_out: list[str]
    """Animals listed in several groups, in a study where most are in one."""


def compare_groups(
    animals: pd.DataFrame, measures: Sequence[Measure], reference: str | None = None
) -> Comparison:
    """Compare the groups in a table with one row for each `animal`, `group` and, optionally, `day`.

    `litter` is optional too. All four are text, empty where unknown; an animal without a litter is taken as
    a litter of its own. Each pair of groups is analysed on its own animals, by the model that fits them.
    """
    rows = animals.assign(**{name: "" for name in ("litter", "day") if name not in animals})
    rows = rows[rows["group"] != ""]
    groups_an_animal = rows.groupby("animal")["group"].nunique()
    repeated = groups_an_animal.index[groups_an_animal > 1]
    within = 2 * len(repeated) >= len(groups_an_animal) > 0
    groups = group_order(rows["group"], reference)
    rows = rows if within else rows[~rows["animal"].isin(repeated)]

    unit_of_row = rows.groupby(_KEYS, sort=False).ngroup().to_numpy()
    units = rows[_KEYS].drop_duplicates().reset_index(drop=True)
    days = natural_order(rows["day"])
    day_of_row = pd.Index([*days, ""]).get_indexer(rows["day"])
    codes = _Codes.of(units, groups, within)
    tests, values = [], {}
    for measure in measures:
        by_day = np.full((len(units), len(days) + 1), np.nan)
        column = rows[measure.name].to_numpy(float, na_value=np.nan)
        by_day[unit_of_row, day_of_row] = np.log(column) if measure.ratio else column
        overall = over_days(by_day)
        values[measure.name] = np.exp(overall) if measure.ratio else overall
        tests += codes.tests(measure, overall, "", measure.family)
        if measure.family == "main" and 1 < len(days) <= MOST_DAYS_APART:
            for day, daily in _days_and_change(by_day, days):
                tests += [test for test in codes.tests(measure, daily, day, "days") if test["method"]]
    table = pd.DataFrame(tests, columns=list(COMPARISON_COLUMNS))
    table = table.astype({"p": float, "n_group": "Int64", "n_reference": "Int64"})
    table["p_adjusted"] = table.groupby("family")["p"].transform(lambda p: adjust_p(p.to_numpy()))
    order = table["family"].map({"main": 0, "overall": 1, "days": 2, "detail": 3})
    table = table.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)
    values_table = pd.concat([units, pd.DataFrame(values)], axis=1)
    return Comparison(table, values_table, groups, within, [] if within else list(repeated))


def over_days(by_day: Floats) -> Floats:
    """Each animal's mean over its days (animals × days, NaN where absent), as if it had missed none.

    The days' effects are estimated within animals, by least squares, so that they cannot absorb a difference
    between groups or litters. For an animal with every day the result is the plain mean.
    """
    present = ~np.isnan(by_day)
    counts = present.sum(axis=1)
    weights = present / np.maximum(counts, 1)[:, None]
    filled = np.where(present, by_day, 0.0)
    means = (weights * filled).sum(axis=1)
    if counts.max(initial=0) > 1:
        normal = np.diag(present.sum(axis=0)) - weights.T @ present
        deviations = (filled - present * means[:, None]).sum(axis=0)
        means -= weights @ np.linalg.lstsq(normal, deviations, rcond=1e-10)[0]
    return np.where(counts > 0, means, np.nan)


def _days_and_change(by_day: Floats, days: list[str]) -> Iterator[tuple[str, Floats]]:
    yield from zip(days, by_day.T, strict=False)
    yield f"change from {days[0]} to {days[-1]}", by_day[:, len(days) - 1] - by_day[:, 0]


@dataclass(frozen=True)
class _Codes:
    names: list[str]
    groups: Ints
    animals: Ints
    litters: Ints | None
    within: bool

    @classmethod
    def of(cls, units: pd.DataFrame, names: list[str], within: bool) -> "_Codes":
        animals, unknown = pd.factorize(units["animal"])[0], (units["litter"] == "").to_numpy()
        litters = np.where(unknown, -1 - animals, pd.factorize(units["litter"])[0])
        groups = pd.Index(names).get_indexer(units["group"])
        return cls(names, groups, animals, None if unknown.all() else litters, within)

    def tests(self, measure: Measure, values: Floats, day: str, family: str) -> list[dict[str, Any]]:
        count = len(self.names)
        if np.isnan(values).all():
            return []
        pairs = [pair for pair in combinations(range(count), 2) if count <= MOST_GROUPS_PAIRED or not pair[0]]
        tests = [self._test(measure, values, pair) | {"family": family} for pair in pairs]
        if count > 2 and family == "main":
            tests.append(self._test(measure, values, range(count)) | {"family": "overall"})
        return [test | {"day": day} for test in tests]

    def _test(self, measure: Measure, values: Floats, chosen: Sequence[int]) -> dict[str, Any]:
        rows = np.isin(self.groups, chosen)
        within = self.within and bool(np.bincount(self.animals[rows]).max(initial=0) > 1)
        rows &= ~np.isnan(values)
        values, groups = values[rows], np.searchsorted(chosen, self.groups[rows])
        outcome = fit_design(
            values,
            groups,
            len(chosen),
            litters=None if self.litters is None else self.litters[rows],
            animals=self.animals[rows] if within else None,
        )
        test = {
            "measure": measure.name,
            "group": ALL_GROUPS,
            "reference": "",
            "p": outcome.fit.p,
            "unit": outcome.unit,
            "n": int(outcome.sizes.max() if within else outcome.sizes.sum()),
            "animals": len(np.unique(self.animals[rows])),
            "effect_type": "",
            "design": outcome.kind,
            "method": outcome.fit.method,
            "df": outcome.fit.df,
            "note": outcome.note,
        }
        if len(chosen) > 2:
            return test
        names = {"reference": self.names[chosen[0]], "group": self.names[chosen[1]]}
        return test | names | _effects(outcome, _pooled_sd(values, groups), measure.ratio)


def _effects(outcome: Outcome, sd: float, ratio: bool) -> dict[str, Any]:
    estimates = np.array([outcome.fit.effect, *outcome.fit.interval, *outcome.means])
    names = ("effect", "ci_low", "ci_high", "mean_reference", "mean_group")
    return {
        **dict(zip(names, np.exp(estimates) if ratio else estimates, strict=True)),
        **{f"{name}_sd": estimate / sd for name, estimate in zip(names[:3], estimates, strict=False)},
        "n_reference": int(outcome.sizes[0]),
        "n_group": int(outcome.sizes[1]),
        "effect_type": "ratio" if ratio else "difference",
    }


def _pooled_sd(values: Floats, groups: Ints) -> float:
    squares = sum(values[groups == group].var() * (groups == group).sum() for group in set(groups.tolist()))
    return float(np.sqrt(squares / (len(values) - 2))) if len(values) > 2 and squares > 0 else np.nan
