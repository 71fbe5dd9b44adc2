"""The outcome half of a selection model: the repeated-measures likelihood, with its derivatives.

Its parameters are the coefficients, then the lower triangle of the covariance Σ. A subject's score is the
derivative of the log likelihood in the subject's means; Σ times the score is the expected residual at every
visit. Dropout changes each subject's score, which is why REML's fixed cross-products do not suffice.
"""

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.grouping import group_rows
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.likelihood import entry_basis
from reporting.stats.normal.model import Model
from reporting.stats.selection.cells import CellDesign
from reporting.stats.sparse import compact, scattered


class Outcomes:
    """A repeated-measures model, with all that does not depend on its parameters."""

    def __init__(self, model: Model) -> None:
        self.model, self.visits, self.seen = model, model.visits, model.seen
        self.values = np.nan_to_num(model.outcome)
        self.design = CellDesign(
            np.broadcast_to(model.x.T.copy(), (self.visits, *model.x.T.shape)), compact(model.z)
        )
        # (visits², entries): from the lower triangle of Σ to the whole of it.
        self.unfold = entry_basis(self.visits).reshape(-1, self.visits**2).T
        self._lower = np.tril_indices(self.visits)
        self.size = self.design.size + self.unfold.shape[1]

        self.products = CrossProducts.by_pattern(model)
        self.groups = [rows for rows in group_rows(self.seen) if self.seen[rows[0]].any()]
        # Subjects with no outcome point past the last pattern.
        self.pattern = np.full(len(self.seen), len(self.groups))
        for position, rows in enumerate(self.groups):
            self.pattern[rows] = position

    def covariance(self, parameters: Floats) -> Floats:
        return (self.unfold @ parameters[self.design.size : self.size]).reshape(self.visits, self.visits)

    def pairs(self, left: Floats, right: Floats) -> Floats:
        """(rows, entries): the derivative of left' Σ right, for each row of the two."""
        rows, columns = self._lower
        left, right = left.T.copy(), right.T.copy()
        sums = left[rows] * right[columns]
        sums += left[columns] * right[rows]
        sums[rows == columns] /= 2
        return np.ascontiguousarray(sums.T)


class NormalPoint:
    """The normal likelihood of the observed outcomes. Raises LinAlgError unless Σ is positive definite."""

    def __init__(self, outcomes: Outcomes, parameters: Floats) -> None:
        self.outcomes = outcomes
        self.mean = outcomes.design.predict(parameters[: outcomes.design.size])
        self.covariance = outcomes.covariance(parameters)
        np.linalg.cholesky(self.covariance)
        self._precisions, volumes = outcomes.products.precisions(self.covariance)
        self._padded_precisions = np.concatenate([self._precisions, np.zeros_like(self._precisions[:1])])
        residual = outcomes.values - self.mean
        self.score = self.solve(outcomes.pattern, residual)
        volume = outcomes.products.count @ volumes
        self.value = (
            -float(outcomes.seen.sum() * np.log(2 * np.pi) + volume + np.vdot(self.score, residual)) / 2
        )

    def solve(self, patterns: Ints, rows: Floats) -> Floats:
        """Each row times the inverse of its pattern's block of Σ; zero at the missing visits."""
        by_pattern = scattered(rows, patterns, len(self._padded_precisions))
        return np.asarray(by_pattern @ self._padded_precisions.reshape(-1, self.outcomes.visits))

    def gradient(self, score: Floats, from_dropout: Floats) -> Floats:
        """`score` includes dropout's share, and `from_dropout` is added to the sum of its outer products."""
        outcomes = self.outcomes
        by_sigma = score.T @ score + from_dropout - np.tensordot(outcomes.products.count, self._precisions, 1)
        return np.concatenate([outcomes.design.totals(score), by_sigma.ravel() @ outcomes.unfold / 2])

    def hessian(self, score: Floats, from_dropout: Floats) -> Floats:
        """The same, with `from_dropout` by pattern. An unseen outcome's moments curve like the density."""
        outcomes, visits, unfold = self.outcomes, self.outcomes.visits, self.outcomes.unfold
        precisions, scores = self._precisions, scattered(score, outcomes.pattern, len(self._precisions) + 1).T

        def with_scores(columns: Floats) -> Floats:
            """(patterns, visits, columns)"""
            return np.asarray(scores @ columns).reshape(len(precisions) + 1, visits, -1)[:-1]

        spread = with_scores(score) + from_dropout
        spread -= outcomes.products.count[:, None, None] * precisions / 2
        sigma_sigma = np.tensordot(precisions, spread, (0, 0)).swapaxes(1, 2).reshape(visits**2, -1)

        by_visit = np.tensordot(precisions, with_scores(outcomes.model.x).mT, (0, 0)).swapaxes(1, 2)
        totals = self._padded_precisions.sum(axis=2)[outcomes.pattern]
        common = outcomes.design.shared.T @ np.einsum("ia,ib->iab", score, totals).reshape(len(score), -1)
        beta_sigma = np.concatenate([part.reshape(-1, visits**2) for part in (by_visit, common)]) @ unfold
        top = np.concatenate([outcomes.products.weighted_design(precisions), beta_sigma], axis=1)
        return -np.concatenate([top, np.concatenate([beta_sigma.T, unfold.T @ sigma_sigma @ unfold], axis=1)])

    def one_step_ahead(self) -> tuple[Floats, Floats]:
        """Each outcome's mean and variance given those observed before it: (subjects, visits) twice."""
        pattern = self.outcomes.pattern
        seen = np.pad(self.outcomes.products.seen, ((0, 1), (0, 0)))
        mean, variance = self.mean.copy(), np.empty_like(self.mean)
        left = np.repeat(self.covariance[None], len(seen), axis=0)
        for visit in range(self.outcomes.visits):
            variance[:, visit] = left[pattern, visit, visit]
            gain = left[:, visit] / left[:, visit, [visit]] * seen[:, [visit]]
            innovation = self.outcomes.values[:, [visit]] - mean[:, [visit]]
            mean[:, visit + 1 :] += gain[pattern, visit + 1 :] * innovation
            left -= gain[:, :, None] * left[:, None, visit]
        return mean, variance
