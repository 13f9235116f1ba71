"""A study's result in plain sentences and readable tables."""

from typing import Any

import numpy as np
import pandas as pd

from squeakscope.reporting.page import number_text, p_text
from squeakscope.reporting.wording import counted, joined, lowered
from squeakscope.stats.analysis import Analysis
from squeakscope.stats.comparisons import ALL_GROUPS
from squeakscope.stats.measures import COUNT, RATE, Measure
from squeakscope.stats.models import fit_mean

LEVEL = 0.05
_MOST_SENTENCES = 6
_DESIGNS = {
    "independent": "The animal is the unit of analysis.",
    "between litters": "Littermates share a group, so the litter is the unit of analysis.",
    "litter blocks": "Littermates are in different groups, so animals are compared within their litters.",
    "partly crossed": "Only some litters hold more than one group, so litter is a random effect.",
    "within animals": "The same animals are in more than one group, so each is compared with itself.",
}


def headline(analysis: Analysis, compare: str | None) -> list[str]:
    """The result: call rate first, whatever it shows, and then the main measures that differ."""
    animals = analysis.animals[analysis.animals["sessions"] > 0]
    if animals.empty:
        return ["No recording could be analysed, so there is no result."]
    if not animals["calls"].sum():
        return [f"No calls were found in {counted(animals['sessions'].sum(), 'session')}."]
    groups = analysis.comparison.groups
    if len(groups) < 2:
        why = (
            f"All animals have the same {compare}, so there are no groups to compare."
            if groups
            else "No groups were compared: that needs an animal sheet and a column to compare."
        )
        return [_overview(animals), why]
    measures = {measure.name: measure for measure in analysis.measures}
    tests = analysis.comparison.table.query("family == 'main'")
    made = tests.dropna(subset="p")
    if made.empty:
        reasons = tests["note"].iloc[0] if len(tests) else "no group has an animal that could be analysed"
        return [f"The groups cannot be compared statistically: {reasons}.", _overview(animals)]

    differs = made["p_adjusted"] < LEVEL
    is_lead = tests["measure"] == tests["measure"].iloc[0]
    lead, others = tests[is_lead], made[differs & ~is_lead]
    if len(lead) > 3:
        lead = lead.nsmallest(3, "p").sort_index()
    spelt = others.nsmallest(_MOST_SENTENCES - len(lead), "p").sort_index()
    sentences = [_finding(test, measures[test.measure]) for test in pd.concat([lead, spelt]).itertuples()]

    def titles(names: Any) -> str:
        return joined((lowered(measures[name].title) for name in dict.fromkeys(names)), 20)

    said = {*lead["measure"], *spelt["measure"]}
    if more := [name for name in others["measure"] if name not in said]:
        sentences.append(f"Groups also differed in {titles(more)}.")
    if alike := [name for name in made["measure"] if name not in {*said, *more}]:
        sentences.append(f"No clear difference was found in {titles(alike)}.")
    changes = analysis.comparison.table.query("day.str.startswith('change from') and p_adjusted < @LEVEL")
    if len(changes):
        sentences.append(
            f"The {changes['day'].iloc[0]} differed between groups in {titles(changes['measure'])}."
        )
    return sentences


def design_note(analysis: Analysis) -> str:
    """Which unit and design the call rate was compared by."""
    tests = analysis.comparison.table.query("family == 'main'").dropna(subset="p")
    if tests.empty:
        return ""
    first = tests[tests["measure"] == tests["measure"].iloc[0]]
    if first["design"].nunique() > 1:
        return "The unit and model depend on how each pair of groups shares litters; the table gives them."
    return _DESIGNS[first["design"].iloc[0]]


def comparison_table(analysis: Analysis, family: str) -> pd.DataFrame:
    """One family of tests, in the units that people read."""
    measures = {measure.name: measure for measure in analysis.measures}
    groups = analysis.comparison.groups
    names = [f"{group} mean" for group in groups] if len(groups) == 2 else ["Reference mean", "Group mean"]
    rows = []
    for test in analysis.comparison.table.query("family == @family").itertuples():
        measure = measures[test.measure]
        row = {"Measure": measure.label, "Day": test.day}
        if test.group != ALL_GROUPS or test.reference:
            change = measure.ratio and test.day.startswith("change from")
            row |= {
                "Reference": test.reference if len(groups) > 2 else "",
                "Group": test.group if len(groups) > 2 else "",
                names[0]: test.mean_reference * measure.scale,
                names[1]: test.mean_group * measure.scale,
                "Effect (95% CI)": ("× " if measure.ratio else "") + _estimate(test, measure),
                "d": np.nan if change else test.effect_sd,
            }
        units = (
            f"{test.n_reference} + {test.n_group}"
            if test.reference and not analysis.comparison.within_animals
            else test.n
        )
        row |= {"p": test.p, "Adjusted p": test.p_adjusted, "n": f"{units} {test.unit}s", "Note": test.note}
        rows.append(row)
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def event_table(analysis: Analysis) -> pd.DataFrame:
    """For each event and group, whether calling changed. Littermates are averaged first."""
    rows = []
    if analysis.event_rates is not None:
        rates = analysis.event_rates.dropna().join(analysis.animals[["animal", "litter", "group"]], on="unit")
        rates = rates[rates["group"] != ""] if analysis.comparison.groups else rates
        for (event, group), members in rates.groupby(["event", "group"]):
            units = members["litter"].where(members["litter"] != "", "\n" + members["animal"])
            means = members.groupby(units)[["before_per_min", "after_per_min", "change_per_min"]].mean()
            fit = fit_mean(means["change_per_min"].to_numpy())
            rows.append(
                {
                    "Event": event,
                    "Group": group,
                    "Events": members["events"].sum(),
                    "Before (calls/min)": means["before_per_min"].mean(),
                    "After (calls/min)": means["after_per_min"].mean(),
                    "Change (95% CI)": with_interval(fit.effect, *fit.interval),
                    "p": fit.p,
                    "n": counted(len(means), "litter" if (members["litter"] != "").any() else "animal"),
                }
            )
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def with_interval(value: float, low: float, high: float) -> str:
    return number_text(value) + ("" if np.isnan(low) else f" ({number_text(low)} to {number_text(high)})")


def _overview(animals: pd.DataFrame) -> str:
    noun = "recording" if _are_files(animals) else "animal"
    silent = int((animals["calls"] == 0).sum())
    text = f"{counted(animals['calls'].sum(), 'call')} from {counted(animals['animal'].nunique(), noun)}"
    rates = animals[RATE.name].dropna()
    if len(rates) > 1:
        spread = f"{number_text(rates.min())} to {number_text(rates.max())}"
        text += f", at a median of {number_text(rates.median())} calls a minute (range {spread})"
    elif len(rates):
        text += f", at {number_text(rates.iloc[0])} calls a minute"
    return text + (f"; {silent:,} had no calls." if silent else ".")


def _are_files(animals: pd.DataFrame) -> bool:
    return not animals["listed"].any()


def _estimate(test: Any, measure: Measure) -> str:
    scale = 1 if measure.ratio else measure.scale
    return with_interval(test.effect * scale, test.ci_low * scale, test.ci_high * scale)


def _finding(test: Any, measure: Measure) -> str:
    title = measure.title[0] + lowered(measure.title)[1:]
    if np.isnan(test.p):
        return f"{title} cannot be compared between {test.group} and {test.reference}: {test.note}."
    more = test.effect > (1 if measure.ratio else 0)
    if test.p_adjusted >= LEVEL:
        claim = f"{title} did not clearly differ between {test.group} and {test.reference}"
    elif measure in (RATE, COUNT):
        claim = f"{test.group} called {'more' if more else 'less'} often than {test.reference}"
    else:
        words = ("shorter", "longer") if measure.unit in ("s", "ms") else ("lower", "higher")
        claim = f"{title} was {words[more]} in {test.group} than in {test.reference}"
    means = [number_text(mean * measure.scale) for mean in (test.mean_group, test.mean_reference)]
    unit = "calls per recording" if measure == COUNT else measure.unit
    scale = 1 if measure.ratio else measure.scale
    effect, low, high = (number_text(value * scale) for value in (test.effect, test.ci_low, test.ci_high))
    return (
        f"{claim}: {means[0]} against {f'{means[1]} {unit}'.strip()} ({test.effect_type} {effect}, "
        f"95% CI {low} to {high}; {p_text(test.p_adjusted, 'adjusted p')})."
    )
