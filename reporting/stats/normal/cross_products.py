"""Cross-products by pattern of observed visits: all that the likelihood needs of the data.

Below, X is one subject's design, (visits, coefficients). It is never built.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.grouping import group_rows
from reporting.stats.inverses import Inverted, inverted
from reporting.stats.normal.model import Model


@dataclass(frozen=True)
class CrossProducts:
    """Each array starts (patterns,), or (fits, patterns) where fits differ in their data."""

    seen: Bools  # (..., visits)
    count: Floats
    xx: Floats
    xz: Floats
    zz: Floats
    xy: Floats
    zy: Floats
    yy: Floats
    group: int = 0  # whose covariance these subjects have

    @classmethod
    def by_group(cls, model: Model) -> list[Self]:
        return [replace(cls.by_pattern(model[rows]), group=g) for g, rows in enumerate(model.members)]

    @classmethod
    def by_pattern(cls, model: Model) -> Self:
        seen = model.seen
        groups = [rows for rows in group_rows(seen) if seen[rows[0]].any()]
        sums = []
        for left, right in _pairs(model.x, model.z, np.nan_to_num(model.outcome)):
            sums.append(np.empty((len(groups), left.shape[1], right.shape[1])))
            for rows, out in zip(groups, sums[-1], strict=True):
                np.matmul(left[rows].T, right[rows], out=out)
        counts = np.array([float(len(rows)) for rows in groups])
        xx, xz, zz, xy, zy, yy = sums
        return cls(seen[[rows[0] for rows in groups]], counts, xx, xz, zz, xy, zy, yy)

    @classmethod
    def removing(cls, model: Model, subjects: Ints) -> Self:
        """For each of several subjects of one group, the one negative pattern that takes them out."""
        x, z, y = (values[subjects, None] for values in (model.x, model.z, model.outcome))
        xx, xz, zz, xy, zy, yy = (
            -left[..., None] * right[..., None, :] for left, right in _pairs(x, z, np.nan_to_num(y))
        )
        removed = cls(~np.isnan(y), -np.ones((len(subjects), 1)), xx, xz, zz, xy, zy, yy)
        return removed if model.group is None else replace(removed, group=int(model.group[subjects[0]]))

    def precisions(self, covariance: Floats) -> Inverted:
        """Of each pattern's covariance. The inverse is zero at its missing visits."""
        both = self.seen[..., None] & self.seen[..., None, :]
        found = inverted(np.where(both, covariance[..., None, :, :], np.eye(both.shape[-1])))
        return Inverted(found.inverse * both, found.log_determinant)

    @cached_property
    def _held_zz(self) -> tuple[Ints, Floats]:
        """The flat positions where any pattern's z'z is not zero, and those entries: few, for sites."""
        entries = _flat(self.zz)
        held = np.flatnonzero(entries.any(axis=tuple(range(entries.ndim - 1))))
        return held, entries[..., held]

    def weighted_design(self, weights: Floats) -> Floats:
        """The sum of X' A X, for a symmetric A by pattern: (..., patterns, visits, visits)."""
        lead, visits, terms = weights.shape[:-3], weights.shape[-1], self.xx.shape[-1]
        size, common = visits * terms, self.zz.shape[-1]
        xx = _product(_flat(weights).mT, _flat(self.xx)).reshape(*lead, visits, visits, terms, terms)
        xx = xx.swapaxes(-2, -3).reshape(*lead, size, size)
        if not common:
            return xx
        totals = _row_sums(weights)
        xz = _product(totals.mT, _flat(self.xz)).reshape(*lead, size, common)
        (held, entries), zz = self._held_zz, np.zeros((*lead, 1, common**2))
        zz[..., held] = _product(_row_sums(totals)[..., None, :], entries)
        whole = np.empty((*lead, size + common, size + common))
        whole[..., :size, :size], whole[..., size:, size:] = xx, zz.reshape(*lead, common, common)
        whole[..., :size, size:], whole[..., size:, :size] = xz, xz.mT
        return whole

    def weighted_outcome(self, weights: Floats) -> Floats:
        """The sum of X' A y."""
        by_visit = np.einsum("...pat->...at", weights @ self.xy.mT)
        common = np.einsum("...pta,...pa->...t", self.zy, _row_sums(weights))
        return np.concatenate([_flat(by_visit), common], axis=-1)

    def spread(self, matrix: Floats) -> Floats:
        """Each pattern's sum of X M X', for a symmetric M over the coefficients."""
        lead, visits, terms = matrix.shape[:-2], self.seen.shape[-1], self.xx.shape[-1]
        size = visits * terms
        blocks = matrix[..., :size, :size].reshape(*lead, visits, terms, visits, terms).swapaxes(-2, -3)
        xx = _product(blocks.reshape(*lead, visits**2, terms**2), _flat(self.xx).mT).mT
        xx = xx.reshape(*xx.shape[:-1], visits, visits)
        if not self.zz.size:
            return xx
        xz = _product(matrix[..., :size, size:].reshape(*lead, visits, -1), _flat(self.xz).mT).mT
        held, entries = self._held_zz
        rows, columns = np.divmod(held, self.zz.shape[-1])
        zz = _product(matrix[..., None, size + rows, size + columns], entries.mT).mT
        half = xz + zz / 2
        return np.asarray(xx + half[..., None] + half[..., None, :])

    def with_residuals(self, by_visit: Floats, common: Floats) -> tuple[Floats, Floats]:
        """`xy` and `zy` for the residuals from one fit. Only a pattern's own visits mean anything."""
        return (
            self.xy - self.xx @ by_visit.T - (self.xz @ common)[..., None],
            self.zy - self.xz.mT @ by_visit.T - (self.zz @ common)[..., None],
        )

    def fitted_by_outcome(self, by_visit: Floats, common: Floats) -> Floats:
        """Each pattern's sum of (X b) y'."""
        return np.asarray(by_visit[..., None, :, :] @ self.xy + common[..., None, None, :] @ self.zy)


def _pairs(x: Floats, z: Floats, y: Floats) -> list[tuple[Floats, Floats]]:
    return [(x, x), (x, z), (z, z), (x, y), (z, y), (y, y)]


def _row_sums(matrices: Floats) -> Floats:
    """Several times quicker than `sum`, on short rows."""
    return np.asarray(np.einsum("...a->...", matrices))


def _flat(matrices: Floats) -> Floats:
    return matrices.reshape(*matrices.shape[:-2], matrices.shape[-2] * matrices.shape[-1])


def _product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, in one pass over `right` where all fits share it."""
    return np.tensordot(left, right, 1) if right.ndim == 2 else left @ right
