"""Newton's method for a selection model, whose likelihood need not be concave."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats
from reporting.stats.selection.likelihood import SelectionModel, SelectionPoint

MOST_STEPS = 80
# On the squared length of a step in standard errors. The last step is still taken, which squares it again.
TOLERANCE = 1e-7
_LEAST_CURVATURE = 1e-10


@dataclass(frozen=True)
class Maximum:
    model: SelectionModel
    parameters: Floats
    log_likelihood: float
    converged: bool  # the gradient vanishes and the observed information is positive definite
    covariance: Floats  # the inverse of that information; zero for held parameters
    tangent: Floats  # how the maximum moves with gamma, when that is held


def maximise(
    model: SelectionModel, start: Floats, free: Bools, *, limit: float = np.inf, tolerance: float = TOLERANCE
) -> Maximum:
    """Climbs from `start`, and stops early if a coefficient of the unseen outcome passes `limit`."""
    unseen = slice(model.gamma, model.gamma + 2)
    covariance, tangent = np.zeros((len(start), len(start))), np.zeros(len(start))
    with np.errstate(all="ignore"):
        point = _evaluated(model, start)
        if point is None:
            return Maximum(model, start, -np.inf, False, covariance, tangent)
        for _ in range(MOST_STEPS):
            gradient, hessian = point.derivatives()
            if not np.isfinite(hessian).all():
                break
            covariance[np.ix_(free, free)], concave = _inverse(-hessian[np.ix_(free, free)])
            step = covariance @ gradient
            rise = float(step @ gradient)
            if rise < tolerance:
                tangent = covariance @ hessian[model.gamma]
                tangent[model.gamma] = 1
                last = point.parameters + concave * step
                return Maximum(model, last, point.value + rise / 2, concave, covariance, tangent)
            higher = _uphill(point, step, rise)
            if higher is None:
                break
            point = higher
            if np.abs(point.parameters[unseen]).max() > limit:
                break
    return Maximum(model, point.parameters, point.value, False, covariance, tangent)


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
    return np.linalg.inv(scaled) / scales, True


def _uphill(point: SelectionPoint, step: Floats, rise: float) -> SelectionPoint | None:
    unseen = slice(point.model.gamma, point.model.gamma + 2)
    # The likelihood can have several peaks in gamma: a start should find its own, not leap past it.
    stride = 0.5 + np.abs(point.parameters[unseen]).max()
    length = stride / max(stride, np.abs(step[unseen]).max())
    rounding = 1e-13 * abs(point.value)
    for _ in range(30):
        trial = _evaluated(point.model, point.parameters + length * step)
        if trial is not None and trial.value >= point.value + 1e-4 * length * rise - rounding:
            return trial
        length /= 2
    return None
