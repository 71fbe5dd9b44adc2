"""A linear model's design, factorised once for all the outcomes that are fitted to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Bools, Floats
from reporting.stats.sparse import Matrix, compact, disjoint_columns, weighted_cross

# Products of the design's own columns square its condition number, which must leave digits enough.
_WELL_CONDITIONED = 1e3


@dataclass(frozen=True)
class Factors:
    """Rows of a basis, as `terms @ turn`. With many sites the terms are sparse, although no basis is."""

    terms: Matrix  # (subjects, terms)
    turn: Floats  # (terms, rank)
    levels: Bools  # (terms,): some that share no subject

    def __getitem__(self, subjects: Bools) -> "Factors":
        return replace(self, terms=self.terms[subjects])

    def coordinates(self, values: Floats) -> Floats:
        """(replicates, subjects) to (replicates, rank)"""
        return np.asarray((self.terms.T @ values.T).T @ self.turn)

    def fitted(self, coordinates: Floats) -> Floats:
        """The other way. The result lies in memory as filled values do, subject by subject."""
        return np.asarray((self.terms @ (self.turn @ coordinates.T)).T)


class Forms:
    """For each column of `weights`, the weighted sum of the products of two sets of fitted values."""

    def __init__(self, factors: Factors, weights: Floats) -> None:
        terms, self._turn, self._levels = factors.terms, factors.turn, factors.levels
        matrices = np.array([weighted_cross(terms, each, terms) for each in weights.T])
        # Among the levels each matrix is diagonal, so the other terms' rows hold all the rest.
        self._diagonal = matrices[:, self._levels, self._levels]
        self._rows = matrices[:, ~self._levels] * np.where(self._levels, 1, 0.5)

    def at(self, left: Floats, right: Floats) -> Floats:
        """(replicates, sums), from their coordinates. Either may be one row."""
        first, second = self._turn @ left.T, self._turn @ right.T
        sums = self._diagonal @ (first[self._levels] * second[self._levels])
        for one, other in ((first, second), (second, first)):
            sums += np.einsum("o...,so...->s...", one[~self._levels], np.tensordot(self._rows, other, 1))
        return np.asarray(sums.T)


@dataclass(frozen=True)
class LeastSquares:
    """A design, factorised once, and the combinations of its coefficients that are wanted."""

    basis: Floats  # (subjects, rank), orthonormal
    factors: Factors  # of the basis
    targets: Floats  # (targets, rank): from coordinates in the basis to each target; NaN if not estimable
    intercepts: Floats  # (targets,): how far each moves when 1 is added to every outcome
    robust: bool = False  # HC3 variances, in place of the model's
    most_df: int | None = None  # a limit on a test's degrees of freedom

    @property
    def df(self) -> int:
        return int(self.basis.shape[0] - self.basis.shape[1])

    @property
    def test_df(self) -> int:
        return min(self.df, self.most_df or self.df)

    @cached_property
    def leverage(self) -> Floats:
        return np.asarray((self.basis**2).sum(axis=1))

    @cached_property
    def inflation(self) -> Floats:
        """(subjects,): from a residual to the error of predicting that subject from the others.

        A subject alone in its category is fitted exactly and informs no other coefficient, so gets 0.
        """
        free = 1 - self.leverage
        return np.divide(1, free, out=np.zeros_like(free), where=free > 1e-9)

    @cached_property
    def robust_weights(self) -> Floats:
        """(subjects, targets): a target's HC3 variance is the sum of these times the squared residuals."""
        return np.asarray((self.basis @ self.targets.T * self.inflation[:, None]) ** 2)


def least_squares(design: Floats, targets: Floats, *, robust: bool = False) -> LeastSquares:
    """`design` is (subjects, terms), the intercept first; `targets` is (targets, terms)."""
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    kept = singular > 1e-10 * singular[0]
    inside = targets @ right[kept].T
    estimable = np.abs(inside @ right[kept] - targets).max(axis=1) <= 1e-7 * np.abs(targets).max(axis=1)
    scaled = np.where(estimable[:, None], inside / singular[kept], np.nan)
    basis, factors = left[:, kept], Factors(left[:, kept], np.eye(kept.sum()), np.zeros(kept.sum(), bool))
    if singular[0] < _WELL_CONDITIONED * singular[kept][-1]:
        factors = _sparse_factors(design, right[kept].T / singular[kept]) or factors
    return LeastSquares(basis, factors, scaled, targets[:, 0], robust)


def _sparse_factors(design: Floats, to_basis: Floats) -> Factors | None:
    """A centred indicator is sparse again once its least value is moved to the intercept."""
    least = np.append(0, design[:, 1:].min(axis=0))
    shifted = design - design[:, :1] * least
    if (terms := compact(shifted)) is shifted:
        return None
    return Factors(
        terms, np.vstack([to_basis[0] + least @ to_basis, to_basis[1:]]), disjoint_columns(shifted)
    )
