"""Draws from the posterior that are as good as independent."""

import math
from dataclasses import dataclass

import numpy as np

from reporting.stats.normal.mixing import Mixing, assess
from reporting.stats.normal.model import Parameters, Unfit
from reporting.stats.normal.reml import Fit
from reporting.stats.normal.sampler import Prior, Sampler
from reporting.stats.progress import Progress

CHAINS = 40
SETTLING, PILOT = 10, 20
# Fewer draws than this a chain could not show poor mixing, however few imputations are wanted.
LEAST_DRAWS = 50
AIMED_AUTOCORRELATION = 0.02
MAX_THINNING = 256


@dataclass(frozen=True)
class Chains:
    """How the sampler ran. `burn_in` counts each chain's steps before the run that was kept."""

    count: int
    burn_in: int
    thinning: int
    lengthened: bool
    mixing: tuple[Mixing, ...]


def draw_posterior(
    fit: Fit, count: int, arms: int, rng: np.random.Generator
) -> tuple[Parameters, Chains | None]:
    """`count` draws, and how the chains ran; there are none where the posterior can be drawn from exactly."""
    estimate, visits = fit.profile.parameters, fit.residuals.visits
    prior = Prior(visits + 2, estimate.covariance) if visits > 1 else Prior(0, np.zeros((1, 1)))
    sampler = Sampler(fit.residuals, prior)

    def starts(variance_ratios: list[float]) -> Parameters:
        coefficients = np.tile(estimate.coefficients, (len(variance_ratios), 1))
        return fit.residuals.parameters(coefficients, np.multiply.outer(variance_ratios, estimate.covariance))

    if sampler.exact:
        batches = [sampler.step(starts([1] * min(500, count - done)), rng) for done in range(0, count, 500)]
        return fit.restored(Parameters.joined(batches)), None

    settled = _run(sampler, starts(np.geomspace(1 / 4, 4, CHAINS).tolist()), 1, SETTLING, rng)
    draws = _run(sampler, settled, PILOT, 1, rng)
    first_thinning = thinning = min(_steps_to_forget(assess(draws, CHAINS, arms)), MAX_THINNING // 4)
    # A slow chain also needs longer to leave its start.
    draws = _run(sampler, draws, 1, 2 * thinning, rng)
    burn_in, length = SETTLING + PILOT + 2 * thinning, max(LEAST_DRAWS, math.ceil(count / CHAINS))
    while True:
        draws = _run(sampler, draws, length, thinning, rng)
        mixing = assess(draws, CHAINS, arms)
        if all(group.good for group in mixing):
            chains = Chains(CHAINS, burn_in, thinning, thinning > first_thinning, mixing)
            return fit.restored(draws[:count]), chains
        if thinning >= MAX_THINNING:
            raise Unfit(
                f"its chains still mixed poorly with {thinning} steps between draws (R-hat up to "
                f"{max(group.r_hat for group in mixing):.2f}, autocorrelation up to "
                f"{max(group.autocorrelation for group in mixing):.2f})"
            )
        burn_in += length * thinning
        thinning = min(thinning * _steps_to_forget(mixing), MAX_THINNING)


def _steps_to_forget(mixing: tuple[Mixing, ...]) -> int:
    slowest = min(max(0.1, *(group.autocorrelation for group in mixing)), 0.99)
    return math.ceil(math.log(AIMED_AUTOCORRELATION) / math.log(slowest))


def _run(
    sampler: Sampler, earlier: Parameters, length: int, thinning: int, rng: np.random.Generator
) -> Parameters:
    """Carry each chain on from its last draw. Neighbouring draws in the result are from different chains."""
    state, kept = earlier[-CHAINS:], []
    progress = Progress("Drawing from the imputation model's posterior", length * CHAINS)
    for _ in range(length):
        for _ in range(thinning):
            state = sampler.step(state, rng)
        kept.append(state)
        progress.advance(CHAINS)
    return Parameters.joined(kept)
