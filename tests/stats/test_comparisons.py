import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as formulas

from benchmarks.statistics import DESIGNS, simulate
from squeakscope.stats.comparisons import compare_groups, over_days
from squeakscope.stats.design import fit_design, group_order
from squeakscope.stats.measures import Measure

Y = [Measure("y", "Y")]


def animals(*litters):
    """Each litter is a string with a letter for each animal's group."""
    rows = [
        (f"{litter}.{pup}", str(litter), group)
        for litter, pups in enumerate(litters)
        for pup, group in enumerate(pups)
    ]
    table = pd.DataFrame(rows, columns=["animal", "litter", "group"])
    return table.assign(y=np.random.default_rng(0).normal(size=len(table)) + table["litter"].astype(int))


def first_test(table):
    return compare_groups(table, Y).table.iloc[0]


@pytest.mark.parametrize(
    ("litters", "design", "unit", "n"),
    [
        (("aaa", "aa", "bb", "bbbb"), "between litters", "litter", 4),
        (("aab", "abb", "ab"), "litter blocks", "animal", 8),
        (("aab", "abb", "aa"), "litter blocks", "animal", 8),
        (("aab", "abb", "aa", "bb", "a", "bbb"), "partly crossed", "animal", 14),
    ],
)
def test_the_design_follows_the_litters(litters, design, unit, n):
    test = first_test(animals(*litters))
    assert (test["design"], test["unit"], test["n"]) == (design, unit, n)
    assert test["ci_low"] < test["effect"] < test["ci_high"]


def test_between_litters_is_a_t_test_on_litter_means():
    table = animals("aaa", "aa", "aaaaa", "bb", "bbbb")
    means = table.groupby(["group", "litter"])["y"].mean()
    assert first_test(table)["p"] == pytest.approx(
        scipy.stats.ttest_ind(means["b"], means["a"], equal_var=False).pvalue
    )
    assert first_test(table.drop(columns="litter"))[["unit", "n"]].tolist() == ["animal", 16]


@pytest.mark.parametrize(
    ("litters", "reason"),
    [
        (("aaaa", "bbbb"), "only one litter"),
        (("aa", "aa", "bbb"), "only one litter"),
        (("aaab",), "only one animal"),
    ],
)
def test_an_impossible_comparison_says_why(litters, reason):
    test = first_test(animals(*litters))
    assert reason in test["note"]
    assert test[["p", "p_adjusted", "ci_low"]].isna().all()


def test_each_pair_of_three_groups_gets_its_own_design():
    table = compare_groups(animals("aabb", "aab", "abb", "cc", "ccc"), Y).table
    assert table["group"].tolist() == ["b", "c", "c", "all groups"]
    assert table["unit"].tolist()[:3] == ["animal", "litter", "litter"]


def test_animals_in_every_group_are_paired():
    values = np.random.default_rng(1).normal(size=(2, 7))
    table = pd.DataFrame(
        {"animal": list("abcdefg") * 2, "group": ["saline"] * 7 + ["drug"] * 7, "y": values.ravel()}
    )
    test = first_test(table)
    assert (test["reference"], test["n"]) == ("saline", 7)
    assert test["p"] == pytest.approx(scipy.stats.ttest_rel(*values).pvalue)


def test_one_animal_in_two_groups_is_left_out():
    table = animals("aabb", "aabb")
    comparison = compare_groups(pd.concat([table, table.head(1).assign(group="b")]), Y)
    assert (comparison.left_out, comparison.table["n"][0]) == (["0.0"], 7)


def test_more_days_are_not_more_animals():
    table = animals("aabb", "aabb", "abb")
    days = pd.concat(table.assign(day=day, y=table["y"] * gain) for day, gain in [("P4", 1), ("P12", 3)])
    tests = compare_groups(days, Y).table
    assert tests["day"].tolist() == ["", "P4", "P12", "change from P4 to P12"]
    assert tests["n"].tolist() == [11] * 4
    assert tests["p"].tolist() == pytest.approx([first_test(table)["p"]] * 4)
    assert (tests["effect"] / first_test(table)["effect"]).tolist() == pytest.approx([2, 1, 3, 2])


def test_missed_days_agree_with_least_squares_means():
    by_day = np.random.default_rng(2).normal([0, 5, 9], 1, (6, 3))
    by_day[[0, 1, 1], [2, 0, 1]] = np.nan
    rows = pd.DataFrame(by_day).stack().rename_axis(["animal", "day"]).reset_index(name="y")
    model = formulas.ols("y ~ 0 + C(animal) + C(day, Sum)", rows).fit()
    assert over_days(by_day) == pytest.approx(model.params.to_numpy()[:6])


def test_the_control_is_the_reference():
    assert group_order(["KO", "Het", "WT", ""]) == ["WT", "Het", "KO"]
    assert group_order(["10 mg", "2.5 mg", "vehicle"], "10 mg") == ["10 mg", "vehicle", "2.5 mg"]


@pytest.mark.parametrize("name", ["Between litters, 5 and 8", "Partly crossed, 2 of 8 litters"])
def test_litter_effects_do_not_pass_for_group_effects(name):
    random = np.random.default_rng(3)
    p = []
    for _ in range(500):
        study = simulate(*DESIGNS[name], random)
        groups, litters = (study[column].to_numpy(int) for column in ("group", "litter"))
        p.append(fit_design(study["normal"].to_numpy(), groups, 2, litters=litters).fit.p)
    assert 0.025 <= np.mean(np.array(p) < 0.05) <= 0.075


def test_crossed_columns_pair_only_the_groups_that_share_animals():
    table = animals("aaa", "aa", "bb", "bbb")
    table = pd.concat(table.assign(group=table["group"] + day, y=table["y"] ** int(day)) for day in "12")
    designs = compare_groups(table, Y).table.set_index(["reference", "group"])["design"]
    assert (designs["a1", "a2"], designs["a1", "b1"]) == ("within animals", "between litters")
