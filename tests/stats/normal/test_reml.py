from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reporting.endpoints.by_visit.imputation.normal_model import trial_model
from reporting.stats.normal import reml
from reporting.stats.normal.likelihood import entry_basis
from tests.support.normal import least_squares, long_design
from tests.support.trials import random_trial


@pytest.mark.parametrize("by_arm", [False, True])
def test_the_quick_bound_is_positive_and_below_the_observed_information(by_arm):
    trial = random_trial(1, subjects=90, visits=3, sites=12, gaps=0.2).trial
    profile = reml.fit_reml(trial_model(trial, *trial.covariates, by_arm=by_arm).model).profile
    shares = np.linalg.eigvals(np.linalg.solve(profile.curvature.information, profile.least_information)).real
    assert 0 < shares.min() < shares.max() <= 1 + 1e-9


def test_a_fit_that_the_bound_confirms_is_the_maximum():
    trial = random_trial(2, subjects=400, visits=2, sites=100, dropout=0.3).trial
    fit = reml.fit_reml(trial_model(trial, *trial.covariates).model)
    assert "curvature" not in vars(fit.profile)
    fitted, nudges = fit.parameters.covariances[0], 1e-4 * entry_basis(2)
    nearby = np.concatenate([[fitted], fitted + nudges, fitted - nudges])
    coefficients, _, log_likelihoods = least_squares(long_design(trial), trial.outcome, nearby)
    assert log_likelihoods.argmax() == 0
    assert_allclose(fit.parameters.by_visit[:, 1], coefficients[0, [1, 4]])


def test_the_bound_does_not_confirm_a_point_near_the_maximum():
    trial = random_trial(2, subjects=90, visits=3, sites=12).trial
    fit = reml.fit_reml(trial_model(trial, *trial.covariates).model)
    nearby = reml.Profile(fit.residuals, fit.profile.parts, 1.0001 * fit.parameters.covariances)
    assert not reml._surely_a_maximum(nearby)


def test_the_bound_does_not_confirm_a_saddle():
    saddle = SimpleNamespace(least_information=np.diag([-1.0, 1]), score=np.zeros(2))
    assert not reml._surely_a_maximum(saddle)
