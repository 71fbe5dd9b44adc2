"""Draws from the posterior, thinned until they are practically independent."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from reporting.stats.normal.layout import Layout
from reporting.stats.normal.mixing import Mixing, assess
from reporting.stats.normal.model import Parameters, Unfit
from reporting.stats.normal.reml import Fit
from reporting.stats.normal.sampler import Sampler
from reporting.stats.progress import Progress

CHAINS = 40
BURN_IN, PILOT = 10, 20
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
    prior_subject: bool  # the prior has one more subject, with the REML estimate's covariance
    mixing: tuple[Mixing, ...]


def draw_posterior(
    fit: Fit, count: int, layout: Layout, rng: np.random.Generator
) -> tuple[Parameters, Chains | None]:
    """`count` draws, and how the chains ran; there are none where the posterior can be drawn from exactly."""
    model = fit.residuals
    terms = 1 + layout.variables if layout.own_slopes else model.x.shape[1]
    # Jeffreys's prior leaves the posterior improper unless enough subjects attend every visit. Where they are
    # barely enough, the chains linger near singular covariances. One subject's worth of prior mends both.
    complete = min(model.seen[rows].all(axis=1).sum() for rows in model.members)
    if not model.gaps.any():
        return _draw(fit, count, layout, rng, prior_subject=False)
    if complete >= terms + model.visits:
        with suppress(Unfit):
            return _draw(fit, count, layout, rng, prior_subject=False)
    return _draw(fit, count, layout, rng, prior_subject=True)


@contextmanager
def _singular_as_unfit() -> Iterator[None]:
    try:
        yield
    except np.linalg.LinAlgError as failure:
        raise Unfit("its covariance became singular, as when few subjects attend every visit") from failure


@_singular_as_unfit()
def _draw(
    fit: Fit, count: int, layout: Layout, rng: np.random.Generator, *, prior_subject: bool
) -> tuple[Parameters, Chains | None]:
    estimate = fit.profile.parameters
    sampler = Sampler(fit.residuals, layout, estimate.covariances if prior_subject else None)

    def starts(variance_ratios: list[float]) -> Parameters:
        coefficients = np.tile(estimate.coefficients, (len(variance_ratios), 1))
        return fit.residuals.parameters(
            coefficients, np.multiply.outer(variance_ratios, estimate.covariances)
        )

    assessed = partial(assess, chains=CHAINS, layout=layout, average_z=fit.residuals.average_z)
    if sampler.exact:
        batches = [sampler.step(starts([1] * min(500, count - done)), rng) for done in range(0, count, 500)]
        return fit.restored(Parameters.joined(batches)), None

    settled = _run(sampler, starts(np.geomspace(1 / 4, 4, CHAINS).tolist()), 1, BURN_IN, rng)
    draws = _run(sampler, settled, PILOT, 1, rng)
    first_thinning = thinning = min(_thinning_needed(assessed(draws)), MAX_THINNING // 4)
    # A slow chain also needs longer to leave its start.
    draws = _run(sampler, draws, 1, 2 * thinning, rng)
    burn_in, length = BURN_IN + PILOT + 2 * thinning, max(LEAST_DRAWS, math.ceil(count / CHAINS))
    while True:
        draws = _run(sampler, draws, length, thinning, rng)
        mixing = assessed(draws)
        if all(group.good for group in mixing):
            chains = Chains(CHAINS, burn_in, thinning, thinning > first_thinning, prior_subject, mixing)
            return fit.restored(draws[:count]), chains
        if thinning >= MAX_THINNING:
            raise Unfit(
                f"its chains still mixed poorly with {thinning} steps between draws (R-hat up to "
                f"{max(group.r_hat for group in mixing):.2f}, autocorrelation up to "
                f"{max(group.autocorrelation for group in mixing):.2f})"
            )
        burn_in += length * thinning
        thinning = min(thinning * _thinning_needed(mixing), MAX_THINNING)


def _thinning_needed(mixing: tuple[Mixing, ...]) -> int:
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
