"""The log chance of staying or leaving at a visit, with its first two derivatives."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr

from reporting.stats.arrays import Floats

_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2

# The trapezoid rule, which unlike Gauss-Hermite stays accurate when the probit is nearly a step.
_NODES = np.linspace(-7, 7, 141)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


@dataclass(frozen=True)
class LogChance:
    """A log chance for each of some cells, as a function of k quantities."""

    value: Floats  # (cells,)
    first: Floats  # (k, cells)
    second: Floats  # (k, k, cells)


def log_probit(x: Floats) -> tuple[Floats, Floats, Floats]:
    """log Φ(x) and its first and second derivatives."""
    # The plain logarithm is quicker, and as good until the chance underflows.
    value = np.log(ndtr(x)) if x.min(initial=0) > -30 else log_ndtr(x)
    first = np.exp(-(x**2) / 2 - _LOG_ROOT_TWO_PI - value)
    return value, first, -first * (x + first)


def leaving_linear(rest: Floats, mean: Floats, variance: Floats, slope: Floats) -> LogChance:
    """log E Φ(rest + slope y), with y normal. Derivatives are in the order of the arguments."""
    shrink = 1 / np.sqrt(1 + slope**2 * variance)
    x = (rest + slope * mean) * shrink
    zero = np.zeros_like(x)
    # x is a numerator over the root of a denominator. Both gradients are taken relative to that.
    above = np.array([zero + 1, slope, zero, mean]) * shrink
    below = np.array([zero, zero, slope**2, 2 * slope * variance]) * shrink**2
    gradient = above - x * below / 2
    mixed = above[:, None] * below
    curvature = 0.75 * x * below[:, None] * below - (mixed + mixed.swapaxes(0, 1)) / 2
    curvature[[1, 3], [3, 1]] += shrink
    curvature[[2, 3], [3, 2]] -= x * slope * shrink**2
    curvature[3, 3] -= x * variance * shrink**2
    value, first, second = log_probit(x)
    return LogChance(value, first * gradient, second * gradient[:, None] * gradient + first * curvature)


def leaving_curved(
    rest: Floats, mean: Floats, variance: Floats, slope: Floats, quadratic: Floats
) -> LogChance:
    """log E Φ(rest + slope y + quadratic y²), by quadrature. Derivatives are in the same order."""
    sd = np.sqrt(variance)
    zero = np.zeros_like(sd)
    # With y = mean + sd z the index is a quadratic in z; `index` holds its three coefficients.
    tangent = slope + 2 * quadratic * mean
    index = np.array([rest + slope * mean + quadratic * mean**2, tangent * sd, quadratic * variance])
    powers = _NODES ** np.arange(5)[:, None]
    x = index.T @ powers[:3]
    chance = ndtr(x) @ _WEIGHTS
    density = np.exp(-(x**2) / 2 - _LOG_ROOT_TWO_PI)
    first = (powers[:3] * _WEIGHTS) @ density.T / chance
    moments = (powers * _WEIGHTS) @ (-x * density).T / chance
    second = moments[np.add.outer(range(3), range(3))] - first[:, None] * first

    jacobian = np.array(
        [
            [zero + 1, tangent, zero, mean, mean**2],
            [zero, 2 * quadratic * sd, tangent / (2 * sd), sd, 2 * mean * sd],
            [zero, zero, quadratic, zero, variance],
        ]
    )
    curvature = np.zeros((5, 5, len(sd)))
    curvature[1, 1] = first[0] * 2 * quadratic
    curvature[2, 2] = -first[1] * tangent / (4 * sd**3)
    curvature[[1, 2], [2, 1]] = first[1] * quadratic / sd
    curvature[[1, 3], [3, 1]] = first[0]
    curvature[[1, 4], [4, 1]] = 2 * (first[0] * mean + first[1] * sd)
    curvature[[2, 3], [3, 2]] = first[1] / (2 * sd)
    curvature[[2, 4], [4, 2]] = first[1] * mean / sd + first[2]
    curvature += np.einsum("aic,ajc->ijc", jacobian, np.einsum("abc,bjc->ajc", second, jacobian))
    return LogChance(np.log(chance), np.einsum("ac,aic->ic", first, jacobian), curvature)
