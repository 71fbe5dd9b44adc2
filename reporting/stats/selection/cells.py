"""A design matrix with a row for each subject and visit, which is never written out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.sparse import Matrix, weighted_cross, weighted_rows


@dataclass(frozen=True)
class CellDesign:
    """Coefficients run visit by visit over the `varying` columns, then over the `shared` ones."""

    varying: Floats  # (visits, columns, subjects) with a coefficient at each visit
    shared: Matrix  # (subjects, columns) with one coefficient for all visits

    @property
    def size(self) -> int:
        return self._split + int(self.shared.shape[1])

    @property
    def _split(self) -> int:
        return int(self.varying.shape[0] * self.varying.shape[1])

    @cached_property
    def _transposed(self) -> Matrix:
        return self.shared.T

    def predict(self, coefficients: Floats) -> Floats:
        """(subjects, visits)."""
        by_visit = np.vecmat(coefficients[: self._split].reshape(self.varying.shape[:2]), self.varying)
        return np.ascontiguousarray((by_visit + self.shared @ coefficients[self._split :]).T)

    def totals(self, weights: Floats) -> Floats:
        """(size,): the sum of all rows, with weights (subjects, visits)."""
        by_visit = np.ascontiguousarray(weights.T)
        return np.concatenate(
            [np.matvec(self.varying, by_visit).ravel(), self._transposed @ by_visit.sum(axis=0)]
        )

    def rows(self, subjects: Ints, weights: Floats, start: int) -> list[tuple[slice, Matrix]]:
        """The weighted sum of each of these subjects' rows, as its varying and its shared columns.

        Each block comes with its positions, the first coefficient's being `start`.
        """
        by_visit = (self.varying[..., subjects] * weights.T[:, None]).reshape(self._split, len(subjects))
        shared = weighted_rows(self.shared[subjects], weights.sum(axis=1))
        split, end = start + self._split, start + self.size
        blocks = [(slice(start, split), np.ascontiguousarray(by_visit.T)), (slice(split, end), shared)]
        return blocks[: 1 + (end > split)]

    def __getitem__(self, subjects: Ints) -> "CellDesign":
        return CellDesign(self.varying[..., subjects], self.shared[subjects])

    def cross(self, weights: Floats, other: "CellDesign") -> Floats:
        """X'WZ, (size, other.size), with weights (subjects, visits)."""
        by_visit = np.ascontiguousarray(weights.T)[:, None]
        # Where gamma acts in one arm, most subjects have no weight.
        if 2 * len(weighted := np.flatnonzero(by_visit.any(axis=(0, 1)))) < len(weights):
            part = self[weighted]
            return part.cross(weights[weighted], part if other is self else other[weighted])
        mine, theirs, visits = self._split, other._split, len(by_visit)
        product, left = np.zeros((self.size, other.size)), self.varying * by_visit
        blocks = (left @ other.varying.mT)[:, :, None]
        product[:mine, :theirs] = (np.eye(visits)[:, None, :, None] * blocks).reshape(mine, theirs)
        product[:mine, theirs:] = (other._transposed @ left.reshape(mine, len(weights)).T).T
        if other is self:
            product[mine:, :theirs] = product[:mine, theirs:].T
        elif self.shared.size:
            product[mine:, :theirs] = self._transposed @ (other.varying * by_visit).reshape(theirs, -1).T
        if self.shared.size and other.shared.size:
            product[mine:, theirs:] = weighted_cross(self.shared, by_visit.sum(axis=(0, 1)), other.shared)
        return product
