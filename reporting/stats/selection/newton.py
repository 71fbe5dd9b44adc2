"""Newton's method for a selection model, whose likelihood need not be concave."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats
from reporting.stats.inverses import inverted
from reporting.stats.selection.likelihood import SelectionModel, SelectionPoint

MOST_STEPS = 80
# On a step's squared length in standard errors, per subject. The last step is taken, which squares it again.
TOLERANCE = 1e-9
# With no more than these a Hessian costs little more than a gradient, so every step is Newton's.
_FEW_PARAMETERS = 60
_LEAST_CURVATURE = 1e-10


@dataclass(frozen=True)
class Maximum:
    model: SelectionModel
    parameters: Floats
    log_likelihood: float
    converged: bool  # the gradient vanishes and the observed information is positive definite
    covariance: Floats  # the inverse of that information; zero for held parameters
    tangent: Floats  # how the other parameters move with gamma, when that is held


def maximise(
    model: SelectionModel,
    start: Floats,
    free: Bools,
    *,
    nearby: Floats | None = None,
    limit: float = np.inf,
    rough: bool = False,
) -> Maximum:
    """Starts at `start`, and stops early if a coefficient of the unseen outcome passes `limit`.

    `nearby` is a similar fit's covariance. A `rough` fit stops within a standard error of its maximum.
    """
    tolerance = 1.0 if rough else TOLERANCE * len(model.outcomes.seen)
    covariance, tangent = np.zeros((len(start), len(start))), np.zeros(len(start))
    with np.errstate(all="ignore"):
        point = _evaluated(model, start)
        if point is None:
            return Maximum(model, start, -np.inf, False, covariance, tangent)
        for _ in range(MOST_STEPS):
            if nearby is not None and len(start) > _FEW_PARAMETERS:
                point = _quasi_newton(point, nearby, tolerance / 4, limit)
            hessian = point.hessian()
            if not np.isfinite(hessian).all():
                break
            covariance[np.ix_(free, free)], concave = _inverse(-hessian[np.ix_(free, free)])
            step = covariance @ point.gradient()
            decrement = float(step @ point.gradient())
            if decrement < tolerance:
                last = point.parameters + concave * step
                tangent = covariance @ hessian[model.gamma]
                return Maximum(model, last, point.value + decrement / 2, concave, covariance, tangent)
            if (higher := _line_search(point, step)) is None:
                break
            point, nearby = higher, covariance if concave else None
            if _largest_gamma(point) > limit:
                break
    return Maximum(model, point.parameters, point.value, False, covariance, tangent)


def _quasi_newton(
    point: SelectionPoint, covariance: Floats, tolerance: float, limit: float
) -> SelectionPoint:
    """Quasi-Newton (BFGS) steps, which need no Hessian, for as long as they make good progress."""
    decrement = np.inf
    while _largest_gamma(point) <= limit:
        step = covariance @ point.gradient()
        before, decrement = decrement, float(step @ point.gradient())
        if not tolerance < decrement < before / 2 or (higher := _line_search(point, step)) is None:
            break
        moved, change = higher.parameters - point.parameters, point.gradient() - higher.gradient()
        point = higher
        if (curvature := moved @ change) > 0:
            # The update has rank two, so it needs no product of square matrices.
            expected = covariance @ change
            partner = (moved * (1 + change @ expected / curvature) / 2 - expected) / curvature
            covariance = covariance + np.column_stack([moved, partner]) @ np.vstack([partner, moved])
    return point


def _largest_gamma(point: SelectionPoint) -> float:
    return float(np.abs(point.parameters[point.model.unseen]).max())


def _evaluated(model: SelectionModel, parameters: Floats) -> SelectionPoint | None:
    try:
        point = model.at(parameters)
    except np.linalg.LinAlgError:
        return None
    return point if np.isfinite(point.value) else None


def _inverse(information: Floats) -> tuple[Floats, bool]:
    """Also says whether it is positive definite. If not, every direction is made to lead uphill."""
    scale = np.sqrt(np.abs(np.diag(information))) + 1e-150
    scales = np.outer(scale, scale)
    scaled = information / scales
    try:
        np.linalg.cholesky(scaled - _LEAST_CURVATURE * np.eye(len(scale)))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(scaled)
        return (vectors / np.maximum(np.abs(values), _LEAST_CURVATURE)) @ vectors.T / scales, False
    return inverted(scaled).inverse / scales, True


def _line_search(point: SelectionPoint, step: Floats) -> SelectionPoint | None:
    # The likelihood can have several peaks in gamma: a start should find its own, not leap past it.
    stride = 0.5 + _largest_gamma(point)
    length = stride / max(stride, np.abs(step[point.model.unseen]).max())
    decrement, rounding = step @ point.gradient(), 1e-13 * abs(point.value)
    for _ in range(30):
        trial = _evaluated(point.model, point.parameters + length * step)
        if trial is not None and trial.value >= point.value + 1e-4 * length * decrement - rounding:
            return trial
        length /= 2
    return None
