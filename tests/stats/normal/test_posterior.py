from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from reporting.endpoints.by_visit.imputation.impute import impute
from reporting.endpoints.by_visit.imputation.normal_model import trial_model
from reporting.errors import Refusal
from reporting.stats.normal import posterior
from reporting.stats.normal.layout import Layout
from reporting.stats.normal.mixing import assess, autocorrelation, split_r_hat
from reporting.stats.normal.model import Parameters
from reporting.stats.normal.reml import fit_reml
from tests.support.normal import least_squares, long_design
from tests.support.trials import random_trial


def drawn(trial, count, by_arm=False):
    named = trial_model(trial, *trial.covariates, by_arm=by_arm, own_slopes=by_arm)
    fit = fit_reml(named.model)
    return fit, *posterior.draw_posterior(fit, count, named.layout, np.random.default_rng(0))


def test_one_visit_gives_the_exact_predictive_distribution():
    made = random_trial(3, subjects=14, sites=2, auxiliaries=1, dropout=0.3, imputation={"count": 20_000})
    trial, seen = made.trial, ~made.trial.missing[:, 0]
    design = long_design(trial)[:, 0]
    coefficients, (squares,), *_ = np.linalg.lstsq(design[seen], trial.outcome[seen, 0])
    df = seen.sum() - design.shape[1]
    leverage = np.diag(design @ np.linalg.inv(design[seen].T @ design[seen]) @ design.T)
    values = np.concatenate(list(impute(trial, made.analysis, np.random.default_rng(0)).filled("mar", 0)))
    standardised = (values - design[~seen] @ coefficients) / np.sqrt(squares / df * (1 + leverage[~seen]))
    assert df < 7
    assert stats.kstest(standardised, stats.t(df).cdf).pvalue.min() > 0.002


@pytest.mark.parametrize(
    ("options", "order", "by_arm", "exact"),
    [
        ({"subjects": 24}, [0, 1, 2], False, True),
        ({"subjects": 24}, [2, 0, 1], False, True),
        ({"subjects": 30, "sites": 3, "gaps": 0.3}, [0, 1, 2], False, False),
        ({"subjects": 40}, [0, 1], True, True),
        ({"subjects": 44, "sites": 3, "gaps": 0.3}, [0, 1], True, False),
    ],
)
def test_draws_follow_the_posterior_found_by_importance_sampling(options, order, by_arm, exact):
    """So small a trial that one degree of freedom more or less in the prior would fail."""
    visits, rng = len(order), np.random.default_rng(1)
    trial = random_trial(5, visits=visits, dropout=0.3, **options).trial
    trial = replace(trial, outcome=trial.outcome[:, order] * (1 + by_arm * trial.arm[:, None]))
    fit, draws, chains = drawn(trial, 20_000, by_arm)
    assert (chains is None) == exact
    assert exact or not chains.prior_subject

    # The proposal is Jeffreys's prior times the likelihood of a few subjects.
    estimates, few = fit.parameters.covariances, 8
    proposed = np.stack([stats.invwishart(few, few * each).rvs(30_000, rng) for each in estimates], axis=1)
    design = long_design(trial, own_slopes=by_arm)
    coefficients, spread, log_likelihood = least_squares(design, trial.outcome, proposed, by_arm * trial.arm)
    surplus = np.linalg.slogdet(proposed)[1] + (np.linalg.inv(proposed) * estimates).sum(axis=(2, 3))
    weights = np.exp(log_likelihood + few * surplus.sum(axis=1) / 2)
    weights /= weights.sum()

    log_variances = [np.log(np.diagonal(each, 0, 2, 3)) for each in (draws.covariances, proposed)]
    assert_allclose(log_variances[0].mean(axis=0), np.tensordot(weights, log_variances[1], 1), atol=0.015)
    volumes = [np.linalg.slogdet(each)[1] for each in (draws.covariances, proposed)]
    assert_allclose(volumes[0].mean(axis=0), weights @ volumes[1], atol=0.03)
    # The effect at each visit, at the mean baseline.
    contrasts = np.kron(np.eye(visits), [0, 1, 0, trial.covariates[0].values.mean()][: 3 + by_arm])
    contrasts = np.pad(contrasts, ((0, 0), (0, design.shape[-1] - contrasts.shape[1])))
    effects, variances = coefficients @ contrasts.T, ((contrasts @ spread) * contrasts).sum(axis=-1)
    mean = weights @ effects
    assert_allclose(draws.by_visit[..., 1].mean(axis=0), mean, atol=0.015)
    assert_allclose(
        draws.by_visit[..., 1].var(axis=0), weights @ (variances + (effects - mean) ** 2), rtol=0.04
    )


def test_the_prior_gains_a_subject_where_too_few_subjects_attend_every_visit():
    trial = random_trial(visits=3, subjects=240, dropout=0).trial
    outcome = np.where(np.arange(240)[:, None] % 3 == np.arange(3), np.nan, trial.outcome)
    fit, draws, chains = drawn(replace(trial, outcome=outcome), 2000)
    assert chains.prior_subject
    assert_allclose(np.median(draws.covariances, axis=0), fit.parameters.covariances, atol=0.04)


def test_mixing_measures_tell_good_chains_from_bad():
    noise = np.random.default_rng(0).standard_normal((400, 40, 1))
    assert split_r_hat(noise) == pytest.approx(1, abs=0.002)
    assert autocorrelation(noise) == pytest.approx(0, abs=0.03)
    assert autocorrelation(noise[1:] + noise[:-1]) == pytest.approx(0.5, abs=0.03)
    assert split_r_hat(noise + np.arange(40)[:, None] % 2) == pytest.approx(np.sqrt(1.25), abs=0.02)
    assert split_r_hat(noise + np.linspace(0, 2, 400)[:, None, None]) > 1.05


def test_a_slow_control_mean_is_seen_behind_the_reference_sites_noise():
    rng = np.random.default_rng(0)
    slow, site = np.tile(rng.normal(size=40), 50), 30 * rng.normal(size=(2000, 1))
    by_visit = np.stack([slow[:, None] - site / 2, rng.normal(size=(2000, 1))], axis=2)
    draws = Parameters(by_visit, site, rng.uniform(1, 2, (2000, 1, 1, 1)))
    found = assess(draws, 40, Layout(2, 0), np.array([0.5]))
    assert [each.group for each in found if not each.good] == ["control_means"]


def slow_trial():
    """Few subjects attend both early visits, so there are many gaps in whatever order they are taken."""
    made = random_trial(visits=3, subjects=100, imputation={"count": 100}, model={"covariance": "common"})
    outcome = made.trial.outcome.copy()
    outcome[60:, 0] = outcome[:40, 1] = np.nan
    return replace(made, trial=replace(made.trial, outcome=outcome))


def test_slow_chains_are_thinned_until_their_draws_are_independent():
    _, draws, chains = drawn(slow_trial().trial, 2000)
    assert chains.thinning > 5
    effect = draws.by_visit[:, 0, 1]
    assert abs(np.corrcoef(effect[: -chains.count], effect[chains.count :])[0, 1]) < 0.07


def test_a_run_that_mixes_poorly_is_lengthened(monkeypatch):
    steps = iter([2, 8])
    monkeypatch.setattr(posterior, "_thinning_needed", lambda _: next(steps))
    made = slow_trial()
    tables = impute(made.trial, made.analysis, np.random.default_rng(0)).diagnostics()
    assert [(row["lengthened"], row["thinning"]) for row in tables["imputation_model"]] == [(True, 16)]
    assert max(row["autocorrelation"] for row in tables["mixing"]) <= 0.1


def test_mixing_that_stays_poor_stops_the_run(monkeypatch):
    monkeypatch.setattr(posterior, "MAX_THINNING", 4)
    made = slow_trial()
    with pytest.raises(Refusal, match="still mixed poorly with 4 steps"):
        impute(made.trial, made.analysis, np.random.default_rng(0))
