"""The restricted likelihood of many fits at once, as a function of each group's covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.inverses import inverted
from reporting.stats.normal.cross_products import CrossProducts

SUMS = {"count": 1, "xx": 3, "xz": 3, "zz": 3, "xy": 3, "zy": 3, "yy": 3}  # their axes in a single fit


@dataclass(frozen=True)
class Data:
    """The cross-products of each group of subjects that has a covariance of its own."""

    groups: Sequence[CrossProducts]
    # Added to the coefficients' information, so that a refit survives the loss of a site's only subject.
    ridge: Floats | float = 0.0

    def __getitem__(self, fits: Ints) -> "Data":
        def chosen(group: CrossProducts) -> CrossProducts:
            own = [name for name, axes in SUMS.items() if getattr(group, name).ndim > axes]
            return replace(group, **{name: getattr(group, name)[fits] for name in own})

        return Data([chosen(group) for group in self.groups], self.ridge)


class GlsFits:
    """Generalised least squares at `covariances`, (fits, groups, visits, visits)."""

    def __init__(self, data: Data, covariances: Floats) -> None:
        self._groups, self.covariances = data.groups, covariances
        by_pattern = [group.precisions(covariances[:, k]) for k, group in enumerate(data.groups)]
        self.precisions, self._volumes = zip(*by_pattern, strict=True)
        self._weighted = list(zip(data.groups, self.precisions, strict=True))
        information = np.sum([group.weighted_design(weights) for group, weights in self._weighted], axis=0)
        self.information = information + data.ridge
        self._moments = np.sum([group.weighted_outcome(weights) for group, weights in self._weighted], axis=0)
        self.coefficient_covariance, self._volume = inverted(self.information)
        self.coefficients = (self.coefficient_covariance @ self._moments[..., None])[..., 0]

    def split(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """(..., visits, terms of x) and (..., terms of z)"""
        visits, terms = self.covariances.shape[-1], self._groups[0].xx.shape[-1]
        by_visit, common = np.split(coefficients, [visits * terms], axis=-1)
        return by_visit.reshape(*by_visit.shape[:-1], visits, terms), common

    @cached_property
    def scatter(self) -> list[Floats]:
        """By group, (fits, patterns, visits, visits): squared residuals plus the fitted values' variance."""
        moment = self.coefficient_covariance + self.coefficients[:, :, None] * self.coefficients[:, None]
        crosses = [group.fitted_by_outcome(*self.split(self.coefficients)) for group in self._groups]
        return [
            group.yy - cross - cross.mT + group.spread(moment)
            for group, cross in zip(self._groups, crosses, strict=True)
        ]

    @cached_property
    def log_likelihood(self) -> Floats:
        """(fits,)"""
        total = self._volume - (self._moments * self.coefficients).sum(axis=-1)
        for (group, precision), volumes in zip(self._weighted, self._volumes, strict=True):
            volume = volumes + group.seen.sum(axis=-1) * np.log(2 * np.pi)
            total += (group.count * volume + (precision * group.yy).sum(axis=(-2, -1))).sum(axis=-1)
        return np.asarray((self.coefficients.shape[-1] * np.log(2 * np.pi) - total) / 2)

    def score(self, slopes: Floats) -> Floats:
        """(fits, groups, parameters), given the covariances' derivatives in those parameters."""
        in_entries = [
            (precision @ scatter @ precision - group.count[..., None, None] * precision).sum(axis=1)
            for (group, precision), scatter in zip(self._weighted, self.scatter, strict=True)
        ]
        return np.asarray(np.einsum("gfij,fgpij->fgp", np.array(in_entries), slopes) / 2)

    def expected_information(self, slopes: Floats) -> Floats:
        """(fits, groups, parameters, parameters), were the coefficients known."""
        blocks = []
        for k, (group, precision) in enumerate(self._weighted):
            turned = precision[:, :, None] @ slopes[:, k, None]
            left, right = (each.reshape(*turned.shape[:3], -1) for each in (turned, turned.mT))
            blocks.append((group.count[..., None, None] * (left @ right.mT)).sum(axis=1) / 2)
        return np.stack(blocks, axis=1)
