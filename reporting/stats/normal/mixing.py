"""Convergence of the Markov chains: split R-hat, and the autocorrelation at lag 1."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.inverses import inverted
from reporting.stats.normal.layout import Layout
from reporting.stats.normal.model import Parameters

R_HAT_LIMIT = 1.05
# Over four standard errors for the 2,000 draws that are judged, so chance alone seldom passes it.
AUTOCORRELATION_LIMIT = 0.1


@dataclass(frozen=True)
class Mixing:
    """The worst of a group of parameters."""

    group: str
    parameters: int
    r_hat: float
    autocorrelation: float

    @property
    def good(self) -> bool:
        return self.r_hat <= R_HAT_LIMIT and self.autocorrelation <= AUTOCORRELATION_LIMIT


def assess(draws: Parameters, chains: int, layout: Layout, average_z: Floats) -> tuple[Mixing, ...]:
    """`draws` holds the chains' first draws, then their second, and so on."""
    count, _, visits, _ = draws.covariances.shape
    variances = np.diagonal(draws.covariances, 0, -2, -1)
    # Highly correlated visits can hide a slow chain from all but these.
    given_the_rest = 1 / np.diagonal(inverted(draws.covariances).inverse, 0, -2, -1)
    rows, columns = np.tril_indices(visits, -1)
    slopes = layout.by_arm(draws.by_visit)[:, : layout.arms if layout.own else 1, :, 1:]
    groups = {
        "arm_effects": draws.by_visit[..., 1 : layout.arms],
        "control_means": draws.by_visit[..., 0] + (draws.common @ average_z)[:, None],
        "covariate_effects": np.column_stack([slopes.reshape(count, -1), draws.common]),
        "variances": np.concatenate([variances, given_the_rest], axis=-1),
        "correlations": draws.covariances[..., rows, columns]
        / np.sqrt(variances[..., rows] * variances[..., columns]),
    }
    traces = {name: _ranks(values.reshape(count, -1)) for name, values in groups.items() if values.size}
    return tuple(_worst(name, trace.reshape(count // chains, chains, -1)) for name, trace in traces.items())


def split_r_hat(trace: Floats) -> Floats:
    """For each parameter of (draws, chains, parameters), with every chain cut in two."""
    length = len(trace) // 2
    halves = np.concatenate([trace[:length], trace[-length:]], axis=1)
    between, within = halves.mean(axis=0).var(axis=0, ddof=1), halves.var(axis=0, ddof=1).mean(axis=0)
    return np.asarray(np.sqrt(1 - 1 / length + between / within))


def autocorrelation(trace: Floats) -> Floats:
    """At lag 1, about the mean of all chains, so that chains stuck apart count as correlated."""
    centred = trace - trace.mean(axis=(0, 1))
    return np.asarray((centred[1:] * centred[:-1]).mean(axis=(0, 1)) / (centred**2).mean(axis=(0, 1)))


def _worst(group: str, trace: Floats) -> Mixing:
    return Mixing(
        group, trace.shape[-1], float(split_r_hat(trace).max()), float(autocorrelation(trace).max())
    )


def _ranks(values: Floats) -> Floats:
    """A small trial's posterior has heavy tails, which would swamp the moments."""
    ranks = np.empty(values.T.shape)
    np.put_along_axis(ranks, values.T.copy().argsort(axis=1), np.arange(len(values)), axis=1)
    return ranks.T
