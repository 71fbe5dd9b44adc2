"""A design matrix with a row for each subject and visit, which is never written out."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class CellDesign:
    """Coefficients run visit by visit over the `varying` columns, then over the `shared` ones."""

    varying: Floats  # (subjects, visits, columns) with a coefficient at each visit
    shared: Floats  # (subjects, columns) with one coefficient for all visits

    @property
    def size(self) -> int:
        return int(self.varying[0].size + self.shared.shape[1])

    def predict(self, coefficients: Floats) -> Floats:
        """(subjects, visits)."""
        split = self.varying[0].size
        by_visit = self.varying.swapaxes(0, 1) @ coefficients[:split].reshape(*self.varying.shape[1:], 1)
        return np.asarray(by_visit[..., 0].T + (self.shared @ coefficients[split:])[:, None])

    def totals(self, weights: Floats) -> Floats:
        """(size,): the sum of all rows, with weights (subjects, visits)."""
        by_visit = weights.T[:, None] @ self.varying.swapaxes(0, 1)
        return np.concatenate([by_visit.ravel(), weights.sum(axis=1) @ self.shared])

    def rows(self, subjects: Ints, weights: Floats) -> Floats:
        """(subjects, size): the weighted sum of each of these subjects' rows."""
        by_visit = (self.varying[subjects] * weights[..., None]).reshape(len(subjects), self.varying[0].size)
        return np.concatenate([by_visit, self.shared[subjects] * weights.sum(axis=1)[:, None]], axis=1)

    def cross(self, weights: Floats, other: "CellDesign") -> Floats:
        """X'WZ, (size, other.size), with weights (subjects, visits)."""
        subjects, visits = weights.shape
        mine, theirs = self.varying[0].size, other.varying[0].size
        product = np.zeros((self.size, other.size))
        weighted = self.varying * weights[..., None]
        blocks = weighted.transpose(1, 2, 0) @ other.varying.swapaxes(0, 1)
        product[:mine, :theirs] = (np.eye(visits)[:, None, :, None] * blocks[:, :, None]).reshape(
            mine, theirs
        )
        product[:mine, theirs:] = weighted.reshape(subjects, mine).T @ other.shared
        if other is self:
            product[mine:, :theirs] = product[:mine, theirs:].T
        elif self.shared.size:
            product[mine:, :theirs] = self.shared.T @ (other.varying * weights[..., None]).reshape(
                subjects, -1
            )
        if self.shared.size and other.shared.size:
            product[mine:, theirs:] = self.shared.T @ (other.shared * weights.sum(axis=1)[:, None])
        return product
