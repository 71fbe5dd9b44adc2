"""The restricted likelihood of unstructured covariances, and its analytic derivatives.

Derivatives are taken along the directions E_a = C U_a C'. U_a is the symmetric matrix with ones at entry a
of the lower triangle, and C, the `axes`, is a root of a covariance nearby. The covariance is linear in these
parameters, as it is in its own entries, but units and high correlations cost them no digits.
The entries run group by group. L is a pattern's precision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.batches import batches
from reporting.stats.inverses import inverse_roots, inverted
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Model

BATCH_VALUES = 2**19


def entry_basis(visits: int) -> Floats:
    """(entries, visits, visits): each U_a."""
    rows, columns = np.tril_indices(visits)
    units = np.zeros((len(rows), visits, visits))
    units[np.arange(len(rows)), rows, columns] = units[np.arange(len(rows)), columns, rows] = 1
    return units


class Profile:
    """Generalised least squares at the covariances, (groups, visits, visits), or at those of several fits."""

    def __init__(
        self, model: Model, parts: Sequence[CrossProducts], covariances: Floats, axes: Floats | None = None
    ) -> None:
        self.parts = parts
        self.axes = np.asarray(np.linalg.cholesky(covariances) if axes is None else axes)
        self.units = entry_basis(model.visits)
        self.precisions, self._volumes = zip(
            *(part.precisions(covariances[..., part.group, :, :]) for part in parts), strict=True
        )
        weighted = list(zip(parts, self.precisions, strict=True))
        self.scaled_precisions = [self.axes[part.group].T @ precision for part, precision in weighted]
        self.information = reduce(np.add, (part.weighted_design(weights) for part, weights in weighted))
        self._moments = reduce(np.add, (part.weighted_outcome(weights) for part, weights in weighted))
        self.coefficient_covariance, self._volume = inverted(self.information)
        coefficients = np.matvec(self.coefficient_covariance, self._moments)
        # An explicit inverse loses digits where the terms are closely related. One correction wins them back.
        left = self._moments - np.matvec(self.information, coefficients)
        coefficients += np.matvec(self.coefficient_covariance, left)
        self.parameters = model.parameters(coefficients, covariances)

    def entries(self, group: int) -> slice:
        return slice(group * len(self.units), (group + 1) * len(self.units))

    def relative_change(self, step: Floats) -> Floats:
        """(..., groups, visits, visits): a step in the entries, as the sum of their U_a."""
        return np.tensordot(step.reshape(*step.shape[:-1], len(self.axes), len(self.units)), self.units, 1)

    def covariance_change(self, step: Floats) -> Floats:
        return self.axes @ self.relative_change(step) @ self.axes.mT

    @cached_property
    def projections(self) -> list[Floats]:
        """By part and pattern, C' L C."""
        return [
            scaled @ self.axes[part.group]
            for part, scaled in zip(self.parts, self.scaled_precisions, strict=True)
        ]

    @cached_property
    def scatter(self) -> list[Floats]:
        """By part and pattern, C' L (R + H) L C: R sums squared residuals, H the fitted values' variance."""
        coefficients = self.parameters.coefficients
        second_moment = self.coefficient_covariance + coefficients[..., None] * coefficients[..., None, :]
        scatter = []
        for part, scaled in zip(self.parts, self.scaled_precisions, strict=True):
            cross = part.fitted_by_outcome(self.parameters.by_visit, self.parameters.common)
            scatter.append(scaled @ (part.yy - cross - cross.mT + part.spread(second_moment)) @ scaled.mT)
        return scatter

    @cached_property
    def score(self) -> Floats:
        """(..., entries)"""
        slopes = np.zeros(self.parameters.covariances.shape)
        for part, projection, scatter in zip(self.parts, self.projections, self.scatter, strict=True):
            slopes[..., part.group, :, :] += (scatter - part.count[..., None, None] * projection).sum(axis=-3)
        return np.tensordot(slopes, self.units.T, 2).reshape(*slopes.shape[:-3], -1) / 2

    @cached_property
    def log_likelihood(self) -> float:
        """Of a single fit."""
        df, volume = -len(self.information), float(self._volume)
        squares = -self._moments @ self.parameters.coefficients
        for part, precision, volumes in zip(self.parts, self.precisions, self._volumes, strict=True):
            df += part.count @ part.seen.sum(axis=1)
            squares += np.vdot(precision, part.yy)
            volume += part.count @ volumes
        return float(-(df * np.log(2 * np.pi) + volume + squares) / 2)

    @cached_property
    def expected_information(self) -> Floats:
        """Of a single fit, were its coefficients known: (entries, entries)."""
        pairs = zip(self.parts, self.projections, strict=True)
        return self.pair_traces([part.count[:, None, None] * projection / 2 for part, projection in pairs])

    def pair_traces(self, lefts: Sequence[Floats]) -> Floats:
        """(entries, entries): the sum over patterns of tr(left U_a C' L C U_b), for a left by part."""
        flat = self.units.reshape(len(self.units), -1)
        traces = np.zeros((len(self.axes) * len(flat),) * 2)
        for part, left, projection in zip(self.parts, lefts, self.projections, strict=True):
            products = np.tensordot(left, projection, (0, 0)).swapaxes(1, 2)
            own = self.entries(part.group)
            traces[own, own] += flat @ products.reshape(flat.shape[1], -1) @ flat.T
        return traces

    @cached_property
    def mixed_information(self) -> Floats:
        """Of a single fit, between the entries and the coefficients: the sums of X' L E_a L r."""
        blocks = []
        for part, scaled in zip(self.parts, self.scaled_precisions, strict=True):
            on_x, on_z = part.with_residuals(self.parameters.by_visit, self.parameters.common)
            by_visit = np.tensordot(scaled, on_x @ scaled.mT, (0, 0))
            common = np.tensordot(scaled.sum(axis=2), on_z @ scaled.mT, (0, 0))
            sums = np.concatenate([by_visit.reshape(len(common), -1, len(common)), common], axis=1)
            blocks.append(np.tensordot(self.units, sums, ((1, 2), (0, 2))))
        return np.concatenate(blocks)

    @cached_property
    def _direct_information(self) -> Floats:
        """The observed information, but for how the entries move the coefficients' covariance."""
        through_fit = self.mixed_information @ self.coefficient_covariance @ self.mixed_information.T
        return self.pair_traces(self.scatter) - self.expected_information - through_fit

    @property
    def least_information(self) -> Floats:
        """A quick lower bound on the observed information, since tr(HEHE) <= tr(HEE) for a projection H."""
        pairs = zip(self.parts, self.scaled_precisions, strict=True)
        fitted = [scaled @ part.spread(self.coefficient_covariance) @ scaled.mT for part, scaled in pairs]
        return self._direct_information - self.pair_traces(fitted) / 2

    @cached_property
    def curvature(self) -> "Curvature":
        """Of a single fit with one part a group. It costs the cube of the coefficients for each entry."""
        root = inverse_roots(self.information).T
        slopes = _design_slopes(self, root)
        flat = slopes.reshape(len(slopes), -1)
        moves = -self.mixed_information @ self.coefficient_covariance
        return Curvature(self._direct_information - flat @ flat.T / 2, root, slopes, moves)


@dataclass(frozen=True)
class Curvature:
    """Second derivatives at a single fit. `root @ root.T` is the coefficients' covariance."""

    information: Floats  # (entries, entries), observed
    root: Floats  # (coefficients, coefficients)
    design_slopes: Floats  # (entries, coefficients, coefficients): root' (sum of X' L E_a L X) root
    coefficient_slopes: Floats  # (entries, coefficients): how the fitted coefficients move with each entry


def _design_slopes(profile: Profile, root: Floats) -> Floats:
    rows, columns = np.tril_indices(profile.axes.shape[-1])
    slopes = np.empty((len(profile.parts) * len(rows), *root.shape))
    for part, scaled in zip(profile.parts, profile.scaled_precisions, strict=True):
        # A few entries at a time: all at once would hold entries by patterns by visits squared.
        for entries in batches(len(rows), BATCH_VALUES // (scaled.size + root.size)):
            left, right = (scaled[:, ends[entries]].swapaxes(0, 1) for ends in (rows, columns))
            half = left[..., None] * right[..., None, :]
            half[rows[entries] == columns[entries]] /= 2
            slopes[profile.entries(part.group)][entries] = (
                root.T @ part.weighted_design(half + half.mT) @ root
            )
    return slopes
