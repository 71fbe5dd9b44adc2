"""The outcome half of a selection model: the repeated-measures likelihood, with its derivatives.

It is held by subject, not by pattern as for REML, because dropout adds a term that is not a cross-product.

Its parameters are the coefficients, then the lower triangle of the covariance Σ. For a subject, K is the
inverse of the observed block of Σ, padded with zeros, and the *pull* is the derivative of the log
likelihood with respect to the subject's means. Σ times the pull is the expected residual at every visit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.normal.reml import entry_basis
from reporting.stats.selection.cells import CellDesign


@dataclass(frozen=True)
class Outcomes:
    values: Floats  # (subjects, visits), zero where missing
    seen: Bools  # (subjects, visits)
    by_visit: Floats  # (subjects, columns) with a coefficient at each visit
    shared: Floats  # (subjects, columns) with one coefficient

    @property
    def visits(self) -> int:
        return int(self.seen.shape[1])

    @cached_property
    def design(self) -> CellDesign:
        return CellDesign(np.repeat(self.by_visit[:, None], self.visits, axis=1), self.shared)

    @cached_property
    def patterns(self) -> tuple[Bools, Ints]:
        """The distinct rows of `seen`, and each subject's position among them."""
        return np.unique(self.seen, axis=0, return_inverse=True)

    @cached_property
    def unfold(self) -> Floats:
        """(visits², elements): from the lower triangle of Σ to the whole of it."""
        return entry_basis(self.visits).reshape(-1, self.visits**2).T

    @cached_property
    def size(self) -> int:
        return int(self.design.size + self.unfold.shape[1])

    def covariance(self, parameters: Floats) -> Floats:
        return (self.unfold @ parameters[self.design.size : self.size]).reshape(self.visits, self.visits)

    def pairs(self, left: Floats, right: Floats) -> Floats:
        """(rows, elements): the derivative of left' Σ right, for each row of the two."""
        return (left[:, :, None] * right[:, None]).reshape(len(left), self.visits**2) @ self.unfold


class NormalPoint:
    """The normal likelihood of the observed outcomes. Raises LinAlgError unless Σ is positive definite."""

    def __init__(self, outcomes: Outcomes, parameters: Floats) -> None:
        self.outcomes = outcomes
        self.mean = outcomes.design.predict(parameters[: outcomes.design.size])
        self.covariance = outcomes.covariance(parameters)
        np.linalg.cholesky(self.covariance)
        patterns, pattern = outcomes.patterns
        both = patterns[:, :, None] & patterns[:, None]
        padded = np.where(both, self.covariance, np.eye(outcomes.visits))
        self.precision = (np.linalg.inv(padded) * both)[pattern]
        residual = outcomes.values - self.mean
        self.pull = np.einsum("iab,ib->ia", self.precision, residual)
        constant = np.linalg.slogdet(padded).logabsdet[pattern].sum() + outcomes.seen.sum() * np.log(
            2 * np.pi
        )
        self.value = -float(constant + np.vdot(self.pull, residual)) / 2

    def derivatives(self, extra_pull: Floats, extra_spread: Floats) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, given what dropout adds to each subject's pull and, (subjects,
        visits, visits), to its outer product. Conditional moments curve just as the density does."""
        outcomes, design, precision = self.outcomes, self.outcomes.design, self.precision
        subjects, visits = self.pull.shape
        pull = self.pull + extra_pull
        spread = self.pull[:, :, None] * self.pull[:, None] + extra_spread - precision / 2
        by_sigma = (spread.sum(axis=0) - precision.sum(axis=0) / 2).ravel() @ outcomes.unfold / 2

        flat = precision.reshape(subjects, -1)
        kronecker = (flat.T @ spread.reshape(subjects, -1)).reshape((visits,) * 4)
        sigma_sigma = outcomes.unfold.T @ kronecker.transpose(0, 2, 1, 3).reshape(visits**2, -1)

        # Rows are the coefficients. Columns are those too, then each pair of visits.
        columns, split = outcomes.by_visit.shape[1], outcomes.by_visit.shape[1] * visits
        information = np.zeros((design.size, design.size + visits**2))
        factors = np.concatenate([outcomes.by_visit, pull], axis=1)
        for column in range(columns):
            sums = ((factors * outcomes.by_visit[:, [column]]).T @ flat).reshape(-1, visits, visits)
            information[column:split:columns, :split] = sums[:columns].transpose(1, 2, 0).reshape(visits, -1)
            information[column:split:columns, design.size :] = (
                sums[columns:].swapaxes(0, 1).reshape(visits, -1)
            )
        if outcomes.shared.size:
            summed = precision @ np.ones(visits)
            paired = (pull[:, :, None] * summed[:, None]).reshape(subjects, -1)
            information[split:, : design.size] = outcomes.shared.T @ design.rows(np.arange(subjects), summed)
            information[split:, design.size :] = outcomes.shared.T @ paired
            information[:split, split : design.size] = information[split:, :split].T

        beta_sigma = information[:, design.size :] @ outcomes.unfold
        top = np.concatenate([information[:, : design.size], beta_sigma], axis=1)
        bottom = np.concatenate([beta_sigma.T, sigma_sigma @ outcomes.unfold], axis=1)
        return np.concatenate([design.totals(pull), by_sigma]), -np.concatenate([top, bottom])

    def one_step_ahead(self) -> tuple[Floats, Floats]:
        """Each outcome's mean and variance given those observed before it: (subjects, visits) twice."""
        patterns, pattern = self.outcomes.patterns
        mean, variance = self.mean.copy(), np.empty_like(self.mean)
        left = np.repeat(self.covariance[None], len(patterns), axis=0)
        for visit in range(self.outcomes.visits):
            variance[:, visit] = left[pattern, visit, visit]
            gain = left[:, visit] / left[:, visit, [visit]] * patterns[:, [visit]]
            surprise = self.outcomes.values[:, [visit]] - mean[:, [visit]]
            mean[:, visit + 1 :] += gain[pattern, visit + 1 :] * surprise
            left -= gain[:, :, None] * left[:, None, visit]
        return mean, variance
