from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reporting.stats.fitter import Fitter
from reporting.stats.least_squares import least_squares
from reporting.stats.normal.model import Model, Unfit
from reporting.stats.structured.completed import CompletedFits, Layout
from reporting.stats.structured.fit import fit_structured, sandwich
from reporting.stats.structured.refits import bootstrap, leave_each_out

REFERENCE = Path(__file__).parent / "reference"
ROWS = pd.read_csv(REFERENCE / "trial.csv")
SUBJECTS = ROWS[ROWS.visit == "V1"]
FULL, GONE = (
    ROWS.pivot(index="subject", columns="visit", values=name).to_numpy() for name in ("full", "gone")
)
OBSERVED = np.where(GONE, np.nan, FULL)
ARM = pd.Categorical(SUBJECTS.arm).codes.astype(np.intp)
BASE, SITE = SUBJECTS[["base"]].to_numpy(), pd.get_dummies(SUBJECTS.site, drop_first=True).to_numpy(float)
MODEL = Model(np.column_stack([np.ones(len(ARM)), ARM == 1, ARM == 2, BASE]), SITE, OBSERVED)
GROUPS = {"common": 0 * ARM, "by_arm": ARM}
LAST_EFFECT = np.array([-1.0, 1, 0]), np.array([0.0, 0, 0, 1])


def cases(name):
    rows = list(pd.read_csv(REFERENCE / f"{name}.csv").itertuples())
    return pytest.mark.parametrize("r", rows, ids=lambda row: f"{row.structure}-{row.covariance}")


def layout(**changes):
    centred = BASE - BASE.mean(), SITE - SITE.mean(axis=0)
    return replace(Layout(ARM, *centred, OBSERVED, np.eye(3)[ARM], by_arm=False), **changes)


@cases("structures")
def test_each_structure_agrees_with_r(r):
    fit = fit_structured(MODEL, r.structure, GROUPS[r.covariance])
    found, corrected = (sandwich(fit, np.eye(18)[[13]], corrected=each) for each in (False, True))
    assert_allclose([found.value[0], found.se[0]], [r.estimate, r.se], rtol=1e-6)
    assert corrected.se[0] == pytest.approx(r.corrected_se, rel=1e-6)
    assert fit.log_likelihood == pytest.approx(r.log_likelihood, abs=1e-7)
    assert found.df[0] == (~GONE).any(axis=1).sum() - 6


@cases("completed")
@pytest.mark.parametrize("corrected", [False, True])
def test_a_shifted_completed_data_set_agrees_with_r(r, corrected):
    filled = np.array([FULL[GONE], FULL[GONE] + np.arange(GONE.sum()) % 5])
    shared = layout(by_arm=r.covariance == "by_arm", structure=r.structure, corrected=corrected)
    fits = CompletedFits(shared, [(each[None], np.ones((1, GONE.sum()))) for each in filled])
    found = fits.effect(*LAST_EFFECT, shifts=(1, 0)).replicates(np.array([-3.0, 1]))
    expected = [r.estimate, r.corrected_se if corrected else r.se]
    assert_allclose([found.estimates[0], np.sqrt(found.variances[0])], expected, rtol=1e-6)


def test_a_sites_only_subject_adds_nothing_to_the_corrected_sandwich():
    once = np.where((np.arange(len(ARM)) == 0)[:, None] & (np.arange(4) < 3), np.nan, FULL)
    alone = Model(MODEL.x, np.column_stack([SITE, np.arange(len(ARM)) == 0]), once)
    found, expected = (
        sandwich(fit_structured(model, "ar1_h", arm), np.eye(size)[[13]], corrected=True).se
        for model, arm, size in ((alone, ARM, 19), (replace(MODEL, outcome=once)[1:], ARM[1:], 18))
    )
    assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("covariates", [0, 1])
def test_with_every_covariate_by_visit_and_one_covariance_it_is_the_ancova(covariates):
    rng = np.random.default_rng(0)
    filled, weights = FULL[GONE] + rng.normal(size=(5, GONE.sum())), rng.uniform(size=(5, GONE.sum()))
    fits = CompletedFits(layout(x=layout().x[:, :covariates], z=SITE[:, :0]), [(filled, weights)])
    design, last = MODEL.x[:, : 3 + covariates], np.nonzero(GONE)[1] == 3
    model = least_squares(design, np.eye(design.shape[1]))
    ancova = Fitter(model, OBSERVED[:, 3], np.eye(3)[ARM[GONE[:, 3]]], "rubin")
    ancova.add(filled[:, last], weights[:, last])
    cells = np.array([[0.0, 0], [-4, 2], [300, 0]])
    found, expected = fits.effect(*LAST_EFFECT, (1, 0)).at(cells), ancova.fits().effect(1, (1, 0)).at(cells)
    assert_allclose([found.value, found.se, found.df], [expected.value, expected.se, expected.df], rtol=1e-7)


def test_imputing_only_another_visit_leaves_the_complete_data_degrees_of_freedom():
    outcome = np.where(GONE & (np.arange(4) == 1), np.nan, FULL)
    filled = np.random.default_rng(0).normal(FULL[np.isnan(outcome)], 3, (9, np.isnan(outcome).sum()))
    fits = CompletedFits(layout(z=SITE[:, :0], outcome=outcome), [(filled, np.ones((1, filled.shape[1])))])
    found = fits.effect(*LAST_EFFECT).unshifted()
    assert (found.df, found.missing_information) == (len(ARM) - 4, 0)


def test_each_shift_has_its_own_fit_however_they_are_asked_for():
    def fresh():
        return CompletedFits(layout(), [(FULL[GONE] + np.eye(2, GONE.sum()), np.ones((1, GONE.sum())))])

    used, shifts = fresh(), np.array([[0.0], [5]])
    for cell in (0, 1, 1, 0):
        found, expected = (each.effect(*LAST_EFFECT, (1,)).at(shifts[[cell]]) for each in (used, fresh()))
        assert found.value == expected.value
    assert used.first(1).effect(*LAST_EFFECT, (1,)).replicates(shifts[0]).estimates.shape == (1,)


@pytest.mark.parametrize("by_arm", [False, True])
def test_too_few_subjects_for_the_visits_have_no_fit(by_arm):
    few = np.concatenate([np.flatnonzero(arm == ARM)[:2] for arm in range(3)])
    none = np.empty((6, 0))
    small = Layout(ARM[few], BASE[few] - BASE[few].mean(), none, FULL[few], none, by_arm)
    with pytest.raises(Unfit, match="singular"):
        CompletedFits(small, [(np.empty((1, 0)), np.empty((1, 0)))]).effect(*LAST_EFFECT).unshifted()


def test_units_do_not_matter():
    plain, scaled = (
        sandwich(
            fit_structured(replace(MODEL, outcome=y), "toeplitz_h", ARM), np.eye(18)[[13]], corrected=True
        )
        for y in (OBSERVED, 1e10 + 1e6 * OBSERVED)
    )
    assert_allclose([scaled.value, scaled.se], [1e6 * plain.value, 1e6 * plain.se], rtol=1e-6)


def test_a_lag_that_is_never_observed_defeats_toeplitz_but_not_autoregression():
    outcome = OBSERVED.copy()
    outcome[::2, 0] = outcome[1::2, 3] = np.nan
    with pytest.raises(Unfit):
        fit_structured(replace(MODEL, outcome=outcome), "toeplitz", 0 * ARM)
    assert np.isfinite(fit_structured(replace(MODEL, outcome=outcome), "ar1", 0 * ARM).log_likelihood)


def test_the_jackknife_equals_plain_refits_even_without_a_sites_only_subject():
    alone = replace(MODEL, z=np.column_stack([SITE, np.arange(len(ARM)) == 0]))
    refits = leave_each_out(fit_structured(alone, "ar1_h", ARM))
    for subject, model in ((0, MODEL), (40, alone)):
        rest = np.arange(len(ARM)) != subject
        plain = fit_structured(Model(model.x[rest], model.z[rest], OBSERVED[rest]), "ar1_h", ARM[rest])
        assert_allclose(refits.coefficients[subject + 1, :18], plain.coefficients[:18], atol=1e-4)
        assert_allclose(refits.covariances[subject + 1], plain.covariances, rtol=1e-4)


def test_the_bootstrap_does_not_depend_on_which_small_site_is_the_reference():
    site = np.append(0, 1 + np.arange(len(ARM) - 1) % 20)
    indicators, means = site[:, None] == np.arange(21), []
    for z in (indicators[:, 1:], indicators[:, :-1]):
        model = replace(MODEL, z=z / z.std(axis=0))
        refits = bootstrap(fit_structured(model, "ar1", 0 * ARM), ARM, 50, np.random.default_rng(0))
        assert refits.redrawn == 0
        means.append(model.parameters(refits.coefficients, refits.covariances).means(model.x, model.z))
    assert_allclose(*means, atol=1e-3)


def test_bootstrap_refits_spread_as_the_sandwich_says():
    fit = fit_structured(MODEL, "cs_h", 0 * ARM)
    draws = bootstrap(fit, ARM, 300, np.random.default_rng(0)).coefficients[:, 13]
    assert len(draws) == 300
    assert draws.std() == pytest.approx(sandwich(fit, np.eye(18)[[13]], corrected=False).se[0], rel=0.15)
