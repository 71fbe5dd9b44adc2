"""Restricted maximum likelihood for an unstructured covariance, with analytic derivatives.

The covariance's parameters are its own entries, the lower triangle row by row. E_a is the
derivative of the covariance in entry a, and L a pattern's precision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Model, Parameters, Unfit, require_estimable

MAX_ITERATIONS = 200
# The squared distance to the optimum, in standard errors, at which a fit has converged.
TOLERANCE = 1e-11
# A visit with less of its variance left, given the others, is taken to be determined by them.
SINGULAR = 1e-8


def entry_basis(visits: int) -> Floats:
    """(entries, visits, visits): each E_a."""
    rows, columns = np.tril_indices(visits)
    basis = np.zeros((len(rows), visits, visits))
    basis[np.arange(len(rows)), rows, columns] = basis[np.arange(len(rows)), columns, rows] = 1
    return basis


class Profile:
    """Generalised least squares at a covariance, or at one for each of several fits."""

    def __init__(self, model: Model, parts: Sequence[CrossProducts], covariance: Floats) -> None:
        self.parts = parts
        self.precisions, self._padded = zip(*(part.precisions(covariance) for part in parts), strict=True)
        weighted = list(zip(parts, self.precisions, strict=True))
        self.information = np.sum([part.weighted_design(weights) for part, weights in weighted], axis=0)
        self._moments = np.sum([part.weighted_outcome(weights) for part, weights in weighted], axis=0)
        self.coefficient_covariance = np.linalg.inv(self.information)
        coefficients = (self.coefficient_covariance @ self._moments[..., None])[..., 0]
        self.parameters = model.parameters(coefficients, covariance)

    @cached_property
    def scatter(self) -> list[Floats]:
        """By part and pattern, L (R + H) L: R sums squared residuals, H the fitted values' variance."""
        coefficients = self.parameters.coefficients
        second_moment = self.coefficient_covariance + coefficients[..., None] * coefficients[..., None, :]
        scatter = []
        for part, precision in zip(self.parts, self.precisions, strict=True):
            cross = part.fitted_by_outcome(self.parameters.by_visit, self.parameters.common)
            scatter.append(precision @ (part.yy - cross - cross.mT + part.spread(second_moment)) @ precision)
        return scatter

    @cached_property
    def score(self) -> Floats:
        """(..., entries)"""
        terms = zip(self.parts, self.precisions, self.scatter, strict=True)
        slope = sum(
            (scatter - part.count[..., None, None] * weights).sum(axis=-3) for part, weights, scatter in terms
        )
        return np.tensordot(slope, entry_basis(self.parameters.covariance.shape[-1]).T, 2) / 2

    @cached_property
    def log_likelihood(self) -> float:
        """Of a single fit."""
        (part,), (precision,), (padded,) = self.parts, self.precisions, self._padded
        df = part.count @ part.seen.sum(axis=1) - len(self.information)
        squares = np.vdot(precision, part.yy) - self._moments @ self.parameters.coefficients
        volume = part.count @ np.linalg.slogdet(padded)[1] + np.linalg.slogdet(self.information)[1]
        return float(-(df * np.log(2 * np.pi) + volume + squares) / 2)


@dataclass(frozen=True)
class Curvature:
    """Second derivatives at a single fit. `root @ root.T` is the coefficients' covariance."""

    information: Floats  # (entries, entries), observed
    root: Floats  # (coefficients, coefficients)
    design_slopes: Floats  # (entries, coefficients, coefficients): root' (sum of X' L E_a L X) root
    coefficient_slopes: Floats  # (entries, coefficients): how the fitted coefficients move with each entry


def curvature(profile: Profile) -> Curvature:
    (part,), (precision,), (scatter,) = profile.parts, profile.precisions, profile.scatter
    coefficients = profile.parameters.coefficients
    root = np.linalg.inv(np.linalg.cholesky(profile.information)).T
    rows, columns = np.tril_indices(precision.shape[-1])
    slopes, pulls = np.empty((len(rows), *root.shape)), np.empty((len(rows), len(root)))
    # A few entries at a time: all at once would hold entries by patterns by visits squared.
    for entries in np.array_split(np.arange(len(rows)), precision.shape[-1]):
        left, right = (precision[:, ends[entries]].swapaxes(0, 1) for ends in (rows, columns))
        half = left[..., None] * right[..., None, :]
        half[rows[entries] == columns[entries]] /= 2
        weights = half + half.mT
        design = part.weighted_design(weights)
        slopes[entries] = root.T @ design @ root
        pulls[entries] = (part.weighted_outcome(weights) - design @ coefficients) @ root
    flat = slopes.reshape(len(rows), -1)
    direct = _pair_traces(scatter - part.count[:, None, None] * precision / 2, precision)
    return Curvature(direct - flat @ flat.T / 2 - pulls @ pulls.T, root, slopes, -pulls @ root.T)


def _pair_traces(left: Floats, right: Floats) -> Floats:
    """(entries, entries): the sum over patterns of tr(left E_a right E_b)."""
    basis = entry_basis(left.shape[-1])
    flat = basis.reshape(len(basis), -1)
    products = np.tensordot(left, right, (0, 0)).swapaxes(1, 2)
    return np.asarray(flat @ products.reshape(flat.shape[1], -1) @ flat.T)


@dataclass(frozen=True)
class Fit:
    """A converged fit. `residuals` and `profile` are measured from `centre`, a least-squares fit."""

    centre: Parameters
    residuals: Model
    profile: Profile
    curvature: Curvature
    iterations: int

    @property
    def parameters(self) -> Parameters:
        return self.restored(self.profile.parameters)

    def restored(self, centred: Parameters) -> Parameters:
        return Parameters(
            centred.by_visit + self.centre.by_visit, centred.common + self.centre.common, centred.covariance
        )


def fit_reml(model: Model, start: Floats | None = None) -> Fit:
    """Fisher scoring, then Newton's method near the optimum."""
    require_estimable(model)
    centre = _least_squares(model)
    residuals = model.about(centre)
    _require_variation(model, residuals)
    parts = [CrossProducts.by_pattern(residuals)]
    profile = Profile(residuals, parts, _first_guess(residuals) if start is None else start)
    for iteration in range(MAX_ITERATIONS):
        (precision,) = profile.precisions
        expected = _pair_traces(parts[0].count[:, None, None] * precision / 2, precision)
        step = np.linalg.solve(expected, profile.score)
        # Scoring crawls where the expected information is far from the observed, so it gets few turns.
        if step @ profile.score < 0.1 or iteration >= 20:
            curved = curvature(profile)
            if positive_definite(curved.information):
                step = np.linalg.solve(curved.information, profile.score)
                if step @ profile.score < TOLERANCE:
                    return Fit(centre, residuals, profile, curved, iteration)
            del curved
        profile = _climb(residuals, profile, np.tensordot(step, entry_basis(model.visits), 1))
        covariance = profile.parameters.covariance
        if (np.diag(covariance) * np.diag(np.linalg.inv(covariance))).max() > 1 / SINGULAR:
            raise Unfit("its covariance became singular, so that some visits' outcomes determine another's")
    raise Unfit(f"its likelihood had reached no maximum after {MAX_ITERATIONS} iterations")


def positive_definite(matrices: Floats) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def _least_squares(model: Model) -> Parameters:
    identity = np.eye(model.visits)
    means = np.zeros((model.visits, model.x.shape[1]))
    means[:, 0] = np.nanmean(model.outcome, axis=0)
    level = Parameters(means, np.zeros(model.z.shape[1]), identity)
    slopes = Profile(model, [CrossProducts.by_pattern(model.about(level))], identity).parameters
    return Parameters(means + slopes.by_visit, slopes.common, identity)


def _require_variation(model: Model, residuals: Model) -> None:
    rounding = 1e-9 * np.nanstd(model.outcome, axis=0) + 1e-14 * np.nanmax(np.abs(model.outcome), axis=0)
    for visit in np.flatnonzero(np.nanstd(residuals.outcome, axis=0) <= rounding).tolist():
        raise Unfit("arm and the covariates fit the observed outcomes exactly", visits=(visit,))


def _first_guess(residuals: Model) -> Floats:
    """Pairwise covariances, made safely positive definite."""
    values, seen = np.nan_to_num(residuals.outcome), residuals.seen.astype(float)
    pairwise = values.T @ values / np.maximum(seen.T @ seen, 1)
    scale = np.sqrt(np.outer(np.diag(pairwise), np.diag(pairwise)))
    sizes, axes = np.linalg.eigh(pairwise / scale)
    return np.asarray((axes * np.maximum(sizes, 0.05)) @ axes.T * scale)


def _climb(model: Model, profile: Profile, step: Floats) -> Profile:
    """The longest of the step's halvings that does not lower the likelihood."""
    rounding = 1e-9 * profile.parts[0].count.sum()
    for halvings in range(40):
        covariance = profile.parameters.covariance + step / 2**halvings
        # No variance may fall to a tenth in one step, or a poor start could jump to the boundary.
        if positive_definite(covariance - profile.parameters.covariance / 10):
            moved = Profile(model, profile.parts, covariance)
            if moved.log_likelihood >= profile.log_likelihood - rounding:
                return moved
    raise Unfit("no step raised its likelihood, although that was not at a maximum")
