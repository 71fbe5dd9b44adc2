import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from reporting.stats.fitter import Fitter, fit_complete
from reporting.stats.least_squares import least_squares


def unequal_arms(rng, subjects=40):
    arm = np.arange(subjects) < subjects // 4
    design = np.column_stack([np.ones(subjects), arm, rng.normal(size=subjects)])
    return design, design @ [50, 1, 2] + rng.normal(size=subjects) * (1 + 2 * arm)


@pytest.mark.parametrize("weight_rows", [1, 6])
@pytest.mark.parametrize(("subjects", "sites"), [(40, 1), (200, 41)])
def test_robust_variances_equal_hc3_refits_at_any_shift(weight_rows, subjects, sites, monkeypatch):
    monkeypatch.setattr("reporting.stats.fitter._RESIDUALS_AT_ONCE", 70)  # five replicates, and then one
    rng = np.random.default_rng(3)
    design, outcome = unequal_arms(rng, subjects)
    at_site = np.arange(subjects)[:, None] % sites == np.arange(1, sites)
    design = np.column_stack([design, at_site - at_site.mean(axis=0)])
    missing = np.arange(len(outcome)) % 3 == 0
    filled, weights = rng.normal(50, 2, (6, missing.sum())), rng.uniform(size=(weight_rows, missing.sum()))
    patterns = np.column_stack([design[missing, 1], 1 - design[missing, 1]])
    model = least_squares(design, np.eye(3, design.shape[1]), robust=True)
    assert isinstance(model.factors.terms, np.ndarray) == (sites == 1)
    fitter = Fitter(model, np.where(missing, np.nan, outcome), patterns, "rubin")
    fitter.add(filled, weights)
    shift = np.array([-2.5, 0.7])
    found = fitter.fits().effect(1, shifts=(0, 1)).replicates(shift)

    completed = np.tile(outcome, (6, 1))
    completed[:, missing] = filled + weights * (patterns @ shift)
    refits = [sm.OLS(each, design).fit(cov_type="HC3") for each in completed]
    assert_allclose(found.estimates, [fit.params[1] for fit in refits])
    assert_allclose(found.variances, [fit.bse[1] ** 2 for fit in refits])
    assert found.complete_df == refits[0].df_resid


def test_a_sites_only_subject_adds_nothing_to_the_robust_variance():
    design, outcome = unequal_arms(np.random.default_rng(4))
    with_site = np.column_stack([design, np.arange(len(design)) == 0])
    found = fit_complete(least_squares(with_site, np.eye(4), robust=True), outcome).effect(1).unshifted()
    assert found.se.item() == pytest.approx(sm.OLS(outcome[1:], design[1:]).fit(cov_type="HC3").bse[1])


def test_nearly_equal_covariates_beside_many_sites_keep_the_robust_variance():
    rng = np.random.default_rng(5)
    design, outcome = unequal_arms(rng, 200)
    sites, apart = np.arange(200)[:, None] % 50 == np.arange(1, 50), rng.normal(size=200)
    missing, found = np.arange(200) % 3 == 0, []
    for twin in (apart, design[:, 2] + 1e-7 * apart):
        model = least_squares(np.column_stack([design, twin, sites]), np.eye(2, 53), robust=True)
        fitter = Fitter(model, np.where(missing, np.nan, outcome), np.empty((missing.sum(), 0)), "single")
        fitter.add(outcome[None, missing], np.ones((1, missing.sum())))
        found.append(fitter.fits().effect(1).unshifted().se.item())
    expected = sm.OLS(outcome, np.column_stack([design, apart, sites])).fit(cov_type="HC3").bse[1]
    assert_allclose(found, expected, rtol=1e-6)
