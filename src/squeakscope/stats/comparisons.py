"""Fit one model to each measure, and gather its effects, marginal means and contrasts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from squeakscope.core.arrays import Floats
from squeakscope.stats.contrasts import CHANGE, Cells, Contrasts, level_pairs
from squeakscope.stats.design import Design, Layout, Mask, Term
from squeakscope.stats.measures import Measure
from squeakscope.stats.mixed import Fit, NoFitError, adjust_p
from squeakscope.stats.scales import Scale, unlogged_differences
from squeakscope.stats.sessions import SHEET_PREFIX

ALL_GROUPS = "all groups"
FAMILIES = ("main", "overall", "within", "days", "detail")
_RATIO_COLUMNS = ("ratio", "ratio_low", "ratio_high")
COMPARISON_COLUMNS = (
    *("measure", "group", "reference", "day", "effect", "ci_low", "ci_high", "p", "p_adjusted", "unit", "n"),
    *("n_group", "n_reference", "animals", "mean_group", "mean_reference", "effect_type"),
    *("effect_sd", "ci_low_sd", "ci_high_sd", "design", "method", "df", "family", "note"),
    *("factor", "within", "t", "p_rank", *_RATIO_COLUMNS),
)
EFFECT_COLUMNS = (
    *("measure", "term", "F", "df_num", "df_den", "p", "p_adjusted", "p_rank", "family"),
    *("animals", "litters", "rows", "method", "scale", "note"),
)
_MEAN_COLUMNS = ("mean", "ci_low", "ci_high", "df", "n", "observed_mean", "sd", "sem")
_TEXT = ("measure", "group", "reference", "day", "unit", "effect_type", "design", "method", "family", "note")
_WHOLE = ("n", "n_group", "n_reference", "animals", "litters", "rows", "df_num")

Rows = dict[str, Any]
"""Part of a table: for each column, a list of values or one value for all."""


@dataclass(frozen=True)
class Model:
    """One measure's fitted model."""

    measure: Measure
    design: Design
    scale: Scale
    fit: Fit
    on_ranks: Fit | None
    """The same model of the values' ranks, which no outlier or skew can sway."""


@dataclass(frozen=True)
class Comparison:
    table: pd.DataFrame
    """One row a contrast, with `COMPARISON_COLUMNS`."""
    effects: pd.DataFrame
    """One row for each measure and term, with `EFFECT_COLUMNS`."""
    means: pd.DataFrame
    """One row for each measure, term and combination of its levels. The empty term is the overall mean."""
    models: dict[str, Model]
    """By measure, for those that could be fitted."""


def compare_groups(
    layout: Layout, values: pd.DataFrame, measures: Sequence[Measure], compared: Sequence[str] | None = None
) -> Comparison:
    """Model each measure, a column of `values` with a row for each of the layout's.

    `compared` names the factors whose levels are compared; by default all. With none there are only means.
    """
    compared = [factor.name for factor in layout.factors] if compared is None else compared
    plans: dict[bytes, _Plan] = {}
    contrasts: list[Rows] = []
    effects: list[Rows] = []
    means: list[Rows] = []
    models, complete = {}, layout.complete
    for measure in measures:
        column = values[measure.name].to_numpy(float, na_value=np.nan)
        known = np.isfinite(column) & complete
        if not known.any() or not (compared or measure.family == "main"):
            continue
        if (key := known.tobytes()) not in plans:
            plans[key] = _Plan.of(layout, known)
        plan, model = plans[key], None
        column, note = column[plan.rows], plan.refusal
        if plan.design is not None:
            try:
                model = models[measure.name] = fit_measure(plan.design, measure, column)
            except NoFitError as error:
                note = str(error)
        named = {"measure": measure.name}
        means += [named | rows for rows in plan.means(model, column)]
        if compared:
            own = plan.effects(model, note)
            effects += [named | {"family": measure.family} | rows for rows in own]
            tests = (
                plan.contrasts(model, measure, compared) if model else _untested(layout, compared[0], note)
            )
            contrasts += [named | {"family": measure.family} | rows for rows in tests]
            if measure.family == "main" and model:
                contrasts += [named | rows for rows in plan.overall(own, compared)]

    table = _adjusted(_table(contrasts, COMPARISON_COLUMNS), "factor")
    table = table.sort_values(
        "family", key=lambda own: own.map(FAMILIES.index), kind="stable", ignore_index=True
    )
    levels = [SHEET_PREFIX + factor.name for factor in layout.factors]
    return Comparison(
        table,
        _adjusted(_table(effects, EFFECT_COLUMNS), "term"),
        _table(means, ["measure", "term", *levels, *_MEAN_COLUMNS]),
        models,
    )


def fit_measure(design: Design, measure: Measure, values: Floats) -> Model:
    """`values` are those of the design's rows. Main measures are also fitted as ranks."""
    scale, on_ranks = Scale.of(measure, values), None
    fit = design.fit(scale.forward(values))
    if measure.family == "main":
        _, codes, ties = np.unique(values, return_inverse=True, return_counts=True)
        with suppress(NoFitError):
            on_ranks = design.fit((np.cumsum(ties) - (ties - 1) / 2)[codes])
    return Model(measure, design, scale, fit, on_ranks)


def contrast_columns(model: Model, group: Floats, reference: Floats, changes: Mask | None = None) -> Rows:
    """The columns of the comparisons table that come from the fit. `changes` marks differences of differences."""
    fit, scale = model.fit, model.scale
    found = fit.estimate(group - reference)
    limits, sides = found.with_interval, np.array([group, reference]) @ fit.coefficients
    effects, means, ratios = limits, scale.back(sides), np.full_like(limits, np.nan)
    is_ratio = np.zeros(len(group), bool) if changes is None or not scale.log else changes
    if scale.log:
        ratios = scale.ratios(limits, sides.mean(axis=0))
        ratios[:, is_ratio], means[:, is_ratio] = np.exp(limits[:, is_ratio]), np.exp(sides[:, is_ratio])
        is_ratio = is_ratio | (not model.measure.difference)
        effects = np.where(is_ratio, ratios, unlogged_differences(fit, group, reference))
    names = ("effect", "ci_low", "ci_high")
    return {
        **dict(zip(names, effects, strict=True)),
        **dict(zip(_RATIO_COLUMNS, ratios, strict=True)),
        **{f"{name}_sd": row / np.sqrt(fit.variances.sum()) for name, row in zip(names, limits, strict=True)},
        "mean_group": means[0],
        "mean_reference": means[1],
        "t": found.t,
        "df": found.df,
        "p": found.p,
        "effect_type": np.where(is_ratio, "ratio", "difference").tolist(),
        "p_rank": model.on_ranks.estimate(group - reference).p if model.on_ranks else np.nan,
    }


@dataclass
class _Plan:
    """All that measures share if the same rows have values."""

    rows: Mask
    layout: Layout
    design: Design | None
    refusal: str
    cells: list[tuple[Cells, Floats | None]]
    """With the weights of their means."""
    _contrasts: dict[bool, Contrasts] = field(default_factory=dict)

    @classmethod
    def of(cls, layout: Layout, known: Mask) -> _Plan:
        design, rows, own, refusal = None, known, layout.among(known), ""
        try:
            design = Design.of(layout, known)
            rows, own = design.rows, design.layout
        except NoFitError as error:
            refusal = str(error)
        cells = []
        terms: list[Term] = [(), *own.terms]
        for term in terms:
            one = Cells.of(own, term)
            varied = tuple(name for name in term if len(own.factor(name).levels) > 1)
            modelled = design is not None and (not varied or varied in design.terms)
            cells.append((one, design.weights(one.levels) if design and modelled else None))
        return cls(rows, own, design, refusal, cells)

    def means(self, model: Model | None, values: Floats) -> list[Rows]:
        parts = []
        for cells, weights in self.cells:
            parts.append(cells.labels | cells.observed(values))
            if model and weights is not None:
                found = model.fit.estimate(weights)
                limits = model.scale.back(found.with_interval)
                parts[-1] |= dict(zip(_MEAN_COLUMNS, (*limits, found.df), strict=False))
        return parts

    def effects(self, model: Model | None, note: str) -> list[Rows]:
        layout = self.layout
        litters = None if layout.litters is None else layout.litters.max() + 1
        sizes = {"animals": layout.animals.max() + 1, "litters": litters, "rows": len(layout.animals)}
        rows = []
        for term in dict.fromkeys([*layout.terms, *(model.design.terms if model else ())]):
            row: Rows = {"term": ":".join(term), **sizes}
            if model and term in model.design.terms:
                weights = model.design.hypothesis(term)
                test = model.fit.test(weights)
                row |= {"F": test.f, "df_num": test.df_num, "df_den": test.df_den, "p": test.p}
                row |= {"method": model.design.method, "scale": model.scale.text(), "note": model.design.note}
                row["p_rank"] = model.on_ranks.test(weights).p if model.on_ranks else np.nan
            else:
                row["note"] = model.design.untested[term] if model else note
            rows.append(row)
        return rows

    def contrasts(self, model: Model, measure: Measure, compared: Sequence[str]) -> list[Rows]:
        design, main = model.design, measure.family == "main"
        if main not in self._contrasts:
            self._contrasts[main] = Contrasts.of(design, within=main, days=design.layout.day in compared)
        own = self._contrasts[main]
        if not own.labels:
            return []
        changes = np.array([day.startswith(CHANGE) for day in own.labels["day"]])
        rows = own.labels | contrast_columns(model, own.group, own.reference, changes)
        families = [family or measure.family for family in own.labels["family"]]
        return [rows | {"family": families, "method": design.method, "note": design.note}]

    def overall(self, effects: list[Rows], compared: Sequence[str]) -> list[Rows]:
        """The tests of any difference among three or more levels, as rows of the comparisons table."""
        rows = []
        for test in effects:
            if test["term"] in compared and test.get("df_num", 0) > 1:
                unit, units = self.layout.units(test["term"])
                row = {"factor": test["term"], "group": ALL_GROUPS, "family": "overall", "df": test["df_den"]}
                rows.append(
                    test
                    | row
                    | {"unit": unit, "n": units.max() + 1, "design": self.layout.kind(test["term"])}
                )
        return rows


def _untested(layout: Layout, name: str, note: str) -> list[Rows]:
    levels = layout.factor(name).levels
    return [
        {"factor": name, "reference": levels[first], "group": levels[second], "note": note}
        for first, second in level_pairs(len(levels))
    ]


def _table(parts: list[Rows], names: Sequence[str]) -> pd.DataFrame:
    """pandas takes milliseconds to make a table, and there are thousands of parts."""
    text = {
        *_TEXT,
        "factor",
        "within",
        "term",
        "scale",
        *(name for name in names if name.startswith(SHEET_PREFIX)),
    }
    columns: dict[str, list[Any]] = {name: [] for name in names}
    for part in parts:
        lists = {name for name, value in part.items() if isinstance(value, list | np.ndarray)}
        count = len(part[min(lists)]) if lists else 1
        for name, column in columns.items():
            column.extend(
                part[name] if name in lists else [part.get(name, "" if name in text else None)] * count
            )
    kinds = {name: str if name in text else "Int64" if name in _WHOLE else float for name in names}
    return pd.DataFrame({name: pd.Series(column, dtype=kinds[name]) for name, column in columns.items()})


def _adjusted(table: pd.DataFrame, question: str) -> pd.DataFrame:
    adjusted = table.groupby(["family", question])["p"].transform(lambda p: adjust_p(p.to_numpy()))
    return table.assign(p_adjusted=adjusted.astype(float))
