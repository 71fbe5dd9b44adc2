"""The restricted likelihood of an unstructured covariance, and its analytic derivatives.

Derivatives are taken along the directions E_a = C U_a C'. U_a is the symmetric matrix with ones at entry a
of the lower triangle, and C, the `axes`, is a root of a covariance nearby. The covariance is linear in these
parameters, as it is in its own entries, but units and high correlations cost them no digits.
L is a pattern's precision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Model


def entry_basis(visits: int) -> Floats:
    """(entries, visits, visits): each U_a."""
    rows, columns = np.tril_indices(visits)
    units = np.zeros((len(rows), visits, visits))
    units[np.arange(len(rows)), rows, columns] = units[np.arange(len(rows)), columns, rows] = 1
    return units


class Profile:
    """Generalised least squares at a covariance, or at one for each of several fits."""

    def __init__(
        self, model: Model, parts: Sequence[CrossProducts], covariance: Floats, axes: Floats | None = None
    ) -> None:
        self.parts = parts
        self.axes = np.asarray(np.linalg.cholesky(covariance) if axes is None else axes)
        self.precisions, self._padded = zip(*(part.precisions(covariance) for part in parts), strict=True)
        self.levers = [self.axes.T @ precision for precision in self.precisions]
        weighted = list(zip(parts, self.precisions, strict=True))
        self.information = np.sum([part.weighted_design(weights) for part, weights in weighted], axis=0)
        self._moments = np.sum([part.weighted_outcome(weights) for part, weights in weighted], axis=0)
        self.coefficient_covariance = np.linalg.inv(self.information)
        coefficients = np.linalg.solve(self.information, self._moments[..., None])[..., 0]
        self.parameters = model.parameters(coefficients, covariance)

    def covariance_change(self, step: Floats) -> Floats:
        return self.axes @ np.tensordot(step, entry_basis(len(self.axes)), 1) @ self.axes.T

    @cached_property
    def projections(self) -> list[Floats]:
        """By part and pattern, C' L C."""
        return [lever @ self.axes for lever in self.levers]

    @cached_property
    def scatter(self) -> list[Floats]:
        """By part and pattern, C' L (R + H) L C: R sums squared residuals, H the fitted values' variance."""
        coefficients = self.parameters.coefficients
        second_moment = self.coefficient_covariance + coefficients[..., None] * coefficients[..., None, :]
        scatter = []
        for part, lever in zip(self.parts, self.levers, strict=True):
            cross = part.fitted_by_outcome(self.parameters.by_visit, self.parameters.common)
            scatter.append(lever @ (part.yy - cross - cross.mT + part.spread(second_moment)) @ lever.mT)
        return scatter

    @cached_property
    def score(self) -> Floats:
        """(..., entries)"""
        slopes = [
            (scatter - part.count[..., None, None] * projection).sum(axis=-3)
            for part, projection, scatter in zip(self.parts, self.projections, self.scatter, strict=True)
        ]
        return np.tensordot(np.sum(slopes, axis=0), entry_basis(len(self.axes)).T, 2) / 2

    @cached_property
    def log_likelihood(self) -> float:
        """Of a single fit."""
        (part,), (precision,), (padded,) = self.parts, self.precisions, self._padded
        df = part.count @ part.seen.sum(axis=1) - len(self.information)
        squares = np.vdot(precision, part.yy) - self._moments @ self.parameters.coefficients
        volume = part.count @ np.linalg.slogdet(padded)[1] + np.linalg.slogdet(self.information)[1]
        return float(-(df * np.log(2 * np.pi) + volume + squares) / 2)

    @cached_property
    def expected_information(self) -> Floats:
        """Of a single fit, were its coefficients known: (entries, entries)."""
        (part,), (projection,) = self.parts, self.projections
        return _pair_traces(part.count[:, None, None] * projection / 2, projection)


@dataclass(frozen=True)
class Curvature:
    """Second derivatives at a single fit. `root @ root.T` is the coefficients' covariance."""

    information: Floats  # (entries, entries), observed
    root: Floats  # (coefficients, coefficients)
    design_slopes: Floats  # (entries, coefficients, coefficients): root' (sum of X' L E_a L X) root
    coefficient_slopes: Floats  # (entries, coefficients): how the fitted coefficients move with each entry


def curvature(profile: Profile) -> Curvature:
    (part,), (lever,) = profile.parts, profile.levers
    coefficients, visits = profile.parameters.coefficients, len(profile.axes)
    root = np.linalg.inv(np.linalg.cholesky(profile.information)).T
    rows, columns = np.tril_indices(visits)
    slopes, pulls = np.empty((len(rows), *root.shape)), np.empty((len(rows), len(root)))
    # A few entries at a time: all at once would hold entries by patterns by visits squared.
    for entries in np.array_split(np.arange(len(rows)), visits):
        left, right = (lever[:, ends[entries]].swapaxes(0, 1) for ends in (rows, columns))
        half = left[..., None] * right[..., None, :]
        half[rows[entries] == columns[entries]] /= 2
        weights = half + half.mT
        design = part.weighted_design(weights)
        slopes[entries] = root.T @ design @ root
        pulls[entries] = (part.weighted_outcome(weights) - design @ coefficients) @ root
    flat = slopes.reshape(len(rows), -1)
    direct = _pair_traces(profile.scatter[0], profile.projections[0]) - profile.expected_information
    return Curvature(direct - flat @ flat.T / 2 - pulls @ pulls.T, root, slopes, -pulls @ root.T)


def _pair_traces(left: Floats, right: Floats) -> Floats:
    """(entries, entries): the sum over patterns of tr(left U_a right U_b)."""
    units = entry_basis(left.shape[-1])
    flat = units.reshape(len(units), -1)
    products = np.tensordot(left, right, (0, 0)).swapaxes(1, 2)
    return np.asarray(flat @ products.reshape(flat.shape[1], -1) @ flat.T)
