import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, logit, xlogy
from scipy.stats import chi2_contingency
from statsmodels.stats.contingency_tables import StratifiedTable

from reporting.stats.responders.analyser import Analyser
from reporting.stats.responders.exhaustive import score_statistic
from reporting.stats.responders.models import LogisticModel, StratifiedModel, count_by_row
from reporting.stats.tipping import Criterion


def simulate(rng, subjects=240, arms=3):
    arm, stratum = rng.integers(arms, size=subjects), rng.integers(4, size=subjects)
    covariates = np.column_stack([rng.standard_normal(subjects), stratum[:, None] == [1, 2, 3]])
    chance = expit(-0.8 + 0.5 * arm + covariates[:, 0] + 0.3 * stratum)
    return arm, stratum, covariates, rng.random(subjects) < chance


def analysed(kind, arm, others, y):
    model = kind(arm, others, y, np.ones_like(y))
    return model, model.analyse(count_by_row(model, y)[None])


def test_the_logistic_analysis_equals_statsmodels_and_the_formula_of_ye():
    arm, _, covariates, y = simulate(np.random.default_rng(1))
    _, found = analysed(LogisticModel, arm, covariates, y)

    def design(arms):
        return np.column_stack([np.ones(len(y)), arms == 1, arms == 2, covariates])

    fit = sm.Logit(y, design(arm)).fit(disp=0)
    np.testing.assert_allclose(found["odds_ratio"].values[0, 1:], fit.params[1:3], rtol=1e-7)
    np.testing.assert_allclose(found["odds_ratio"].variances[0, 1:], fit.bse[1:3] ** 2, rtol=1e-7)

    predicted = [fit.predict(design(np.full(len(y), each))) for each in range(3)]

    def within(group, prediction):
        return np.cov(y[arm == group], predicted[prediction][arm == group])[0, 1]

    def own(group):
        residual = (y - predicted[group])[arm == group].var(ddof=1)
        return residual / (arm == group).mean() + 2 * within(group, group) - predicted[group].var(ddof=1)

    for each in (1, 2):
        shared = within(each, 0) + within(0, each) - np.cov(predicted[each], predicted[0])[0, 1]
        difference = found["risk_difference"]
        assert difference.values[0, each] == pytest.approx((predicted[each] - predicted[0]).mean())
        assert difference.variances[0, each] == pytest.approx((own(each) + own(0) - 2 * shared) / len(y))
        assert found["response_rate"].variances[0, each] == pytest.approx(own(each) / len(y))


def test_the_stratified_difference_agrees_with_the_statistics_of_statsmodels():
    arm, stratum, _, y = simulate(np.random.default_rng(2))
    _, found = analysed(StratifiedModel, arm, stratum, y)
    for each in (1, 2):
        tables = np.array(
            [
                [[((stratum == s) & (arm == a) & (y == v)).sum() for v in (1, 0)] for a in (each, 0)]
                for s in range(4)
            ]
        )
        reference = StratifiedTable(list(tables))
        sizes, totals, subjects = tables.sum(axis=2), tables.sum(axis=1), tables.sum(axis=(1, 2))
        weights = sizes.prod(axis=1) / subjects
        difference = found["cmh_risk_difference"].values[0, each]
        # It has no risk difference, but its risk ratio and its test are built on the same weighted rates.
        control_rate = np.average(tables[:, 1, 0] / sizes[:, 1], weights=weights)
        assert difference == pytest.approx(control_rate * (reference.riskratio_pooled - 1))
        null_variance = (weights * totals.prod(axis=1) / subjects / (subjects - 1)).sum()
        assert (difference * weights.sum()) ** 2 / null_variance == pytest.approx(
            reference.test_null_odds().statistic
        )


def test_the_stratified_variance_is_that_of_repeated_trials_even_with_tiny_strata():
    rng = np.random.default_rng(3)
    stratum = np.repeat(np.arange(60), 5)
    arm = np.tile([0, 1, 1, 1, 0], 60)
    y = rng.random((20_000, 300)) < rng.uniform(0.05, 0.6, 60)[stratum] + 0.3 * arm
    model = StratifiedModel(arm, stratum, y[0], np.ones(300, bool))
    found = model.analyse(y @ np.eye(model.design.rows)[model.row])["cmh_risk_difference"]
    assert found.values[:, 1].mean() == pytest.approx(0.3, abs=0.002)
    assert found.variances[:, 1].mean() == pytest.approx(found.values[:, 1].var(), rel=0.03)


def test_one_stratum_gives_the_wald_variance():
    arm, y = np.repeat([0, 1], [30, 50]), np.repeat([True, False, True, False], [6, 24, 20, 30])
    _, found = analysed(StratifiedModel, arm, 0 * arm, y)
    assert found["cmh_risk_difference"].variances[0, 1] == pytest.approx(0.2 * 0.8 / 30 + 0.4 * 0.6 / 50)


def test_no_responder_in_an_arm_keeps_the_observed_rates():
    arm, y = np.repeat([0, 1], 40), np.arange(80) >= 70
    model, found = analysed(LogisticModel, arm, np.empty((80, 0)), y)
    assert model.sparse
    np.testing.assert_allclose(found["response_rate"].values[0], [0, 0.25], atol=1e-12)
    assert found["odds_ratio"].values[0, 1] == pytest.approx(logit(10.5 / 41) - logit(0.5 / 41), abs=1e-5)
    assert found["response_rate"].variances[0, 0] > 0


@pytest.mark.parametrize("everyone", [False, True])
def test_an_outcome_that_never_varies_is_far_from_significant(everyone):
    arm, stratum, covariates, y = simulate(np.random.default_rng(4), subjects=90)
    y[:] = everyone
    for kind, others in ((LogisticModel, covariates), (StratifiedModel, stratum)):
        model, found = analysed(kind, arm, others, y)
        assert model.sparse
        for effects in (found[measure] for measure in found.keys() - {"response_rate"}):
            assert (np.abs(effects.values[0, 1:]) < 0.5 * np.sqrt(effects.variances[0, 1:])).all()


@pytest.mark.parametrize("measure", ["risk_difference", "odds_ratio"])
def test_the_gradient_predicts_a_small_change(measure):
    rng = np.random.default_rng(5)
    arm, _, covariates, y = simulate(rng)
    model, _ = analysed(LogisticModel, arm, covariates, y)
    counts, change = count_by_row(model, y)[None], rng.normal(0, 1e-3, (1, model.design.rows))
    _, gradient = model.linearise(counts, measure, 2)
    above, below = (model.analyse(counts + sign * change)[measure].values[0, 2] for sign in (1, -1))
    assert (above - below) / 2 == pytest.approx((gradient * model.design.totals(change)).sum(), rel=1e-4)


COUNTS = [(12, 7), (0, 5), (30, 40), (1, 0), (30, 0), (0, 40), (22, 39)]


def test_with_no_margin_the_score_test_is_pearsons():
    for active, control in COUNTS:
        z = score_statistic(active, control, (30, 41), Criterion(0.05, 0, 1))
        table = [[active, 30 - active], [control, 41 - control]]
        assert z**2 == pytest.approx(chi2_contingency(table, correction=False).statistic)
    assert score_statistic([0, 30], [0, 41], (30, 41), Criterion(0.05, 0, 1)).tolist() == [0, 0]


@pytest.mark.parametrize("margin", [-0.15, 0.1])
@pytest.mark.parametrize(("active", "control"), [*COUNTS, (0, 0), (30, 41)])
def test_the_score_test_of_a_difference_uses_the_constrained_maximum(margin, active, control):
    def cost(q):
        return -xlogy(
            [active, 30 - active, control, 41 - control], [q + margin, 1 - q - margin, q, 1 - q]
        ).sum()

    q = minimize_scalar(cost, bounds=(max(0, -margin), min(1, 1 - margin)), options={"xatol": 1e-12}).x
    variance = (q + margin) * (1 - q - margin) / 30 + q * (1 - q) / 41
    found = score_statistic(active, control, (30, 41), Criterion(0.05, margin, 1))
    assert found == pytest.approx((active / 30 - control / 41 - margin) / np.sqrt(variance), rel=1e-5)


@pytest.mark.parametrize("margin", np.log([0.5, 1.4]))
@pytest.mark.parametrize(("active", "control"), COUNTS)
def test_the_score_test_of_an_odds_ratio_uses_the_constrained_maximum(margin, active, control):
    base = brentq(lambda b: 30 * expit(b + margin) + 41 * expit(b) - active - control, -30, 30)
    q = expit(base + np.array([margin, 0]))
    expected = (active - 30 * q[0]) * np.sqrt((1 / ([30, 41] * q * (1 - q))).sum())
    assert score_statistic(active, control, (30, 41), Criterion(0.05, margin, 1, True)) == pytest.approx(
        expected
    )


def test_with_many_small_sites_the_variance_with_its_allowance_is_that_of_repeated_trials():
    rng = np.random.default_rng(6)
    site, found = np.arange(160) % 20, []
    for _ in range(10):
        arm, y = rng.permutation(np.arange(160) % 2), rng.random((300, 160)) < 0.5
        # No responder in the first site, so that every fit is penalised.
        model = LogisticModel(arm, np.eye(20)[site, 1:], y[0] & (site > 0), np.ones(160, bool))
        effects = model.allowing_for_terms().analyse(y @ np.eye(model.design.rows)[model.row])[
            "risk_difference"
        ]
        found.append([effects.values[:, 1] ** 2, effects.variances[:, 1]])
    true, reported = np.mean(found, axis=(0, 2))
    assert reported == pytest.approx(true, rel=0.08)


def test_remembered_analyses_equal_fresh_ones_and_repeats_are_not_refitted(monkeypatch):
    rng = np.random.default_rng(7)
    arm, _, covariates, y = simulate(rng)
    model, _ = analysed(LogisticModel, arm, covariates, y)
    counts = np.array([count_by_row(model, y ^ (rng.random(len(y)) < 0.1)) for _ in range(5)])
    fresh, analyse, fitted = model.analyse(counts), model.analyse, []
    monkeypatch.setattr(model, "analyse", lambda each: fitted.append(len(each)) or analyse(each))
    analyser = Analyser(model)
    for chosen in ([2, 0, 2], [4, 0, 1, 4, 2]):
        for measure, found in analyser.analyse(counts[chosen]).items():
            np.testing.assert_allclose(found.values, fresh[measure].values[chosen], atol=1e-12)
            np.testing.assert_allclose(found.variances, fresh[measure].variances[chosen], atol=1e-12)
    assert fitted == [2, 2]
