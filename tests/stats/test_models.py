import io
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as formulas
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from squeakscope.stats.models import adjust_p, fit_blocks, fit_independent, fit_mean, fit_mixed
from tests.conftest import unavailable

IN_R = """
for (study in split(all <- read.csv(file("stdin")), all$study)) {
  working <- nlme::corCompSymm(0.3, form = ~ 1 | litter, fixed = TRUE)
  weighted <- nlme::gls(y ~ group, study, correlation = working)
  mixed <- coef(summary(suppressMessages(lme4::lmer(y ~ group + (1 | litter), study))))
  cat(coef(weighted)[2], mixed[2, 1:2], "\\n")
}
"""


def littermates(seed, groups, litter_sd=1.0):
    random = np.random.default_rng(seed)
    litter = random.permutation(np.repeat(np.arange(9), random.integers(1, 7, 9)))
    group = np.where(litter < 5, litter % groups, random.integers(0, groups, len(litter)))
    y = random.normal(0, litter_sd, 9)[litter] + random.normal(60, 1, len(litter)) + 0.7 * group
    return pd.DataFrame({"y": y, "group": group, "litter": litter})


def arrays(study):
    return study["y"].to_numpy(), study["group"].to_numpy(), study["litter"].to_numpy()


@pytest.mark.parametrize("sizes", [(5, 5), (4, 9)])
def test_two_groups_agree_with_scipy(sizes):
    groups = np.repeat([0, 1], sizes)
    values = np.random.default_rng(1).normal(groups, 1 + groups)
    fit = fit_independent(values, groups)
    expected = scipy.stats.ttest_ind(values[groups == 1], values[groups == 0], equal_var=sizes[0] == sizes[1])
    assert (fit.p, fit.df, *fit.interval) == pytest.approx(
        (expected.pvalue, expected.df, *expected.confidence_interval())
    )
    assert fit_mean(values).p == pytest.approx(scipy.stats.ttest_1samp(values, 0).pvalue)


@pytest.mark.parametrize(("sizes", "variances"), [((5, 5, 5), "equal"), ((4, 9, 6, 3), "unequal")])
def test_several_groups_agree_with_statsmodels(sizes, variances):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(2).normal(groups, 1 + groups)
    expected = anova_oneway(values, groups, use_var=variances)
    assert fit_independent(values, groups).p == pytest.approx(expected.pvalue)


def test_blocks_agree_with_statsmodels():
    study = littermates(3, 2)
    model = formulas.ols("y ~ group + C(litter)", study).fit()
    fit = fit_blocks(*arrays(study))
    assert (fit.effect, fit.p, *fit.interval) == pytest.approx(
        (model.params["group"], model.pvalues["group"], *model.conf_int().loc["group"])
    )
    study = littermates(4, 3)
    full, reduced = (formulas.ols(f"y ~ {terms}C(litter)", study).fit() for terms in ("C(group) + ", ""))
    assert fit_blocks(*arrays(study)).p == pytest.approx(full.compare_f_test(reduced)[1])


@pytest.mark.parametrize("groups", [2, 3])
def test_the_mixed_model_is_exact_in_balanced_designs(groups):
    random = np.random.default_rng(5)
    litters = np.repeat(np.arange(6), 6)
    values = random.normal(size=6)[litters] + random.normal(size=36)
    crossed, nested = np.arange(36) % groups, litters % groups
    study = pd.DataFrame({"y": values, "group": crossed, "litter": litters})
    model = formulas.ols("y ~ C(group) + C(litter)", study).fit()
    assert fit_mixed(values, crossed, litters).p == pytest.approx(anova_lm(model)["PR(>F)"]["C(group)"])
    means = values.reshape(6, 6).mean(axis=1).reshape(-1, groups)
    assert fit_mixed(values, nested, litters).p == pytest.approx(scipy.stats.f_oneway(*means.T).pvalue)


def test_the_mixed_model_agrees_with_r():
    if not shutil.which("Rscript"):
        unavailable("R is not installed")
    studies = [littermates(seed, 2, 0.7) for seed in range(20)]
    table = pd.concat(studies, keys=range(len(studies)), names=["study"]).reset_index(level=0)
    ran = subprocess.run(
        ["Rscript", "-e", IN_R], input=table.to_csv(index=False), capture_output=True, text=True
    )
    if "no package called" in ran.stderr:
        unavailable("R lacks nlme or lme4")
    assert ran.returncode == 0, ran.stderr
    weighted, by_reml, reml_se = np.loadtxt(io.StringIO(ran.stdout)).T
    effects, errors = np.array(
        [(fit.effect, fit.se) for fit in (fit_mixed(*arrays(one)) for one in studies)]
    ).T
    assert effects == pytest.approx(weighted)
    assert np.median(np.abs(effects - by_reml) / reml_se) < 0.2
    assert np.median(errors / reml_se) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_units_do_not_change_the_mixed_model(scale):
    values, groups, litters = arrays(littermates(6, 2))
    assert fit_mixed(values * scale, groups, litters).p == pytest.approx(
        fit_mixed(values, groups, litters).p, rel=1e-3
    )


@pytest.mark.parametrize("value", [0.0, 0.1])
def test_values_that_do_not_vary_give_no_p(value):
    _, groups, litters = arrays(littermates(7, 2))
    values = np.full(len(groups), value)
    fits = (
        fit_independent(values, groups),
        fit_blocks(values, groups, litters),
        fit_mixed(values, groups, litters),
    )
    assert all(np.isnan(fit.p) for fit in fits)


def test_adjusted_p_agrees_with_statsmodels_and_skips_missing_tests():
    p = np.random.default_rng(8).random(20) ** 3
    adjusted = adjust_p(np.insert(p, 4, np.nan))
    assert np.isnan(adjusted[4])
    assert np.delete(adjusted, 4) == pytest.approx(multipletests(p, method="fdr_bh")[1])
