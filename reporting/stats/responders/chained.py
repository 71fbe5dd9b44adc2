"""Imputation of a yes/no outcome by a chain of logistic regressions: each visit on the covariates and the
visits before it.

The regressions multiply to one joint model, so dropouts are drawn forward with no iteration. Only gaps, the
missing visits before a subject's last observed one, need Markov chains: the regressions are refitted with the
gaps filled, and the gaps redrawn given the visits on both sides.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.design_products import Design, distinct_rows
from reporting.stats.logistic import binomial, covariance, maximise

# Normal priors on the log odds: weak, but enough to keep a separated fit finite.
SLOPE_SD, INTERCEPT_SD = 2.5, 10.0
FEWEST_CHAINS = 40
OUTCOMES_A_CYCLE = 1_000_000
BATCH_VALUES = 1_000_000


@dataclass(frozen=True)
class ChainedDraws:
    latent: Floats  # (imputations, subjects missing at the visit): log odds plus noise; a response if >= 0
    chains: int  # zero where there is no gap
    cycles: int


@dataclass(frozen=True)
class _Posterior:
    """The normal approximation to one visit's coefficients, in each chain."""

    mode: Floats  # (chains, terms)
    root: Floats  # (chains, terms, terms), of the covariance

    def draw(self, chains: Ints, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((len(chains), self.mode.shape[1], 1))
        return np.asarray(self.mode[chains] + (self.root[chains] @ noise)[..., 0])


def draw_chained(
    outcome: Floats, design: Floats, visit: int, count: int, rng: np.random.Generator
) -> ChainedDraws:
    """`outcome` is (subjects, visits) of 1, 0 or NaN; `design` is (subjects, terms), its intercept first."""
    missing, visits = np.isnan(outcome), np.arange(outcome.shape[1])
    last = np.where(missing, -1, visits).max(axis=1)
    gaps = missing & (visits < last[:, None])
    chains, cycles = _schedule(gaps, last, count)
    states = np.tile(outcome == 1, (max(chains, 1), 1, 1))
    states[:, gaps] = rng.random((len(states), gaps.sum())) < np.nanmean(outcome, axis=0)[np.nonzero(gaps)[1]]
    rows, row = distinct_rows(design)

    def redraw(chain: Ints, subjects: Bools, unseen: Bools) -> tuple[Bools, Floats]:
        coefficients = [posterior.draw(chain, rng) for posterior in posteriors]
        state = states[np.ix_(chain, subjects)]
        return state, _redraw(
            state, coefficients, design[subjects], unseen[subjects], last[subjects], visit, rng
        )

    posteriors = list(_fit(states, rows, row, last, []))
    gapped = gaps.any(axis=1)
    for _ in range(cycles):
        states[:, gapped], _ = redraw(np.arange(chains), gapped, gaps)
        posteriors = list(_fit(states, rows, row, last, posteriors))

    # Every imputation draws its own coefficients, gaps and dropouts, starting from one of the chains.
    wanted = missing[:, visit]
    size = max(1, BATCH_VALUES // (wanted.sum() * len(visits) + design.shape[1] ** 2))
    batches = np.split(np.arange(count) % len(states), range(size, count, size))
    return ChainedDraws(
        np.concatenate([redraw(batch, wanted, missing)[1] for batch in batches]), chains, cycles
    )


def _schedule(gaps: Bools, last: Ints, count: int) -> tuple[int, int]:
    """Chains and cycles. A cycle shrinks the start's influence by about the share of pairs with a gap."""
    if not gaps.any():
        return 0, 0
    followed = np.maximum((np.arange(gaps.shape[1]) <= last[:, None]).sum(axis=0), 1)
    kept = min(0.85, 1 - (1 - (gaps.sum(axis=0) / followed).max()) ** 2)
    chains = min(count, max(FEWEST_CHAINS, OUTCOMES_A_CYCLE // gaps.size))
    return chains, max(3, int(np.ceil(np.log(0.005) / np.log(kept))))


def _prior(terms: int) -> Floats:
    return np.array([INTERCEPT_SD, *[SLOPE_SD] * (terms - 1)]) ** -2


def _fit(
    states: Bools, rows: Floats, row: Ints, last: Ints, earlier: list[_Posterior]
) -> Iterator[_Posterior]:
    """Each visit's regression in each chain. Equal covariates and histories share a row, across chains too."""
    chains, subjects = len(states), np.arange(len(row))
    history = np.tile(row, (chains, 1))
    for visit in range(states.shape[2]):
        followed = last[subjects] >= visit
        subjects, history = subjects[followed], history[:, followed]
        responds = states[:, subjects, visit]
        places = (history + len(rows) * np.arange(chains)[:, None]).ravel()
        successes, trials = (
            np.bincount(places, weights, chains * len(rows)).reshape(chains, -1)
            for weights in (responds.ravel(), None)
        )
        data = binomial(Design(rows), successes, trials, _prior(rows.shape[1]))
        start = earlier[visit].mode if earlier else maximise(data.of(np.arange(1)))[0]
        mode, _ = maximise(data, start, precise=False)
        yield _Posterior(mode, np.asarray(np.linalg.cholesky(covariance(data, mode))))

        longer = 2 * history + responds
        occurs = np.bincount(longer.ravel(), minlength=1) > 0
        history, (shorter, response) = (np.cumsum(occurs) - 1)[longer], np.divmod(np.flatnonzero(occurs), 2)
        rows = np.column_stack([rows[shorter], response])


def _redraw(
    state: Bools,
    coefficients: list[Floats],
    design: Floats,
    unseen: Bools,
    last: Ints,
    wanted: int,
    rng: np.random.Generator,
) -> Floats:
    """Draws each unseen cell of `state`, (draws, subjects, visits), in turn. Returns one visit's latent values."""
    draws, _, visits = state.shape
    terms = design.shape[1]
    carry = np.zeros((draws, visits, visits))  # [from, to]
    for visit, each in enumerate(coefficients):
        carry[:, :visit, visit] = each[:, terms:]
    log_odds = state @ carry + np.stack([each[:, :terms] @ design.T for each in coefficients], axis=-1)

    found = np.empty((draws, 0))
    for visit in range(visits):
        chosen = np.flatnonzero(unseen[:, visit])
        step = carry[:, None, visit]
        without = log_odds[:, chosen] - state[:, chosen, visit, None] * step
        latent = without[:, :, visit] + rng.logistic(size=without.shape[:2])
        # A gap is also weighed by how well each answer explains the visits that followed it.
        gap, later = last[chosen] > visit, slice(visit + 1, None)
        before, change = without[:, gap, later], step[:, :, later]
        evidence = (
            state[:, chosen[gap], later] * change - np.logaddexp(0, before + change) + np.logaddexp(0, before)
        )
        latent[:, gap] += (evidence * (np.arange(visits)[later] <= last[chosen[gap], None])).sum(axis=2)
        state[:, chosen, visit] = latent >= 0
        log_odds[:, chosen] = without + (latent >= 0)[:, :, None] * step
        if visit == wanted:
            found = latent
    return found


def latent_for_supplied(outcome: Floats, design: Floats, supplied: Bools, rng: np.random.Generator) -> Floats:
    """Latent values that agree with imputations made elsewhere, (imputations, missing), of one visit's outcome.

    The log odds are those of one logistic regression on the completed data, averaged over the imputations.
    """
    missing = np.isnan(outcome)
    completed = outcome.copy()
    completed[missing] = supplied.mean(axis=0)
    (coefficients,), _ = maximise(binomial(Design(design), completed, precision=_prior(design.shape[1])))
    side = np.where(supplied, 1, -1)
    towards = side * (design[missing] @ coefficients)
    distance = towards - logit(expit(towards) * rng.uniform(1e-12, 1, supplied.shape))
    return np.asarray(side * np.maximum(distance, 1e-12))
