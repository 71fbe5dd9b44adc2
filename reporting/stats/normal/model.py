"""The model's data and parameters.

A subject's mean at visit j is `by_visit[j] @ x + common @ z`. Each group of subjects has its own covariance:
the groups are the arms, or there is only one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.rank import redundant_terms
from reporting.stats.sparse import compact, in_full
from reporting.stats.visits import gaps_in

# A subject's share of a standardised term's sum of squares that other terms must leave unexplained.
REDUNDANT = 1e-10


class Unfit(Exception):
    """The data do not give a usable fit. The message is a clause that says why."""

    def __init__(
        self, reason: str, *, visits: tuple[int, ...] = (), term: int | None = None, group: int | None = None
    ) -> None:
        super().__init__(reason)
        self.visits = visits
        self.term = term  # a position in the columns of x, then z
        self.group = group


@dataclass(frozen=True)
class Parameters:
    """One set of parameters, or many along a leading axis."""

    by_visit: Floats  # (..., visits, terms of x)
    common: Floats  # (..., terms of z)
    covariances: Floats  # (..., groups, visits, visits)

    def __getitem__(self, sets: slice | Ints) -> Self:
        return type(self)(self.by_visit[sets], self.common[sets], self.covariances[sets])

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        return cls(
            np.concatenate([batch.by_visit for batch in batches]),
            np.concatenate([batch.common for batch in batches]),
            np.concatenate([batch.covariances for batch in batches]),
        )

    @property
    def coefficients(self) -> Floats:
        """(..., coefficients): each visit's in turn, then the common ones."""
        return np.concatenate([self.by_visit.reshape(*self.common.shape[:-1], -1), self.common], axis=-1)

    def means(self, x: Floats, z: Floats) -> Floats:
        """(..., subjects, visits)"""
        return np.asarray(x @ self.by_visit.mT + (self.common @ z.T)[..., None])


@dataclass(frozen=True)
class Model:
    x: Floats  # (subjects, terms) whose effects differ by visit; the intercept first
    z: Floats  # (subjects, terms) with one effect for all visits
    outcome: Floats  # (subjects, visits), NaN where missing
    group: Ints | None = None  # (subjects,) whose covariance each has; None where all share one

    @property
    def members(self) -> list[Bools]:
        """The subjects of each group."""
        if self.group is None:
            return [np.ones(len(self.outcome), bool)]
        return [self.group == group for group in range(self.group.max() + 1)]

    def __getitem__(self, subjects: Bools | Ints) -> "Model":
        group = None if self.group is None else self.group[subjects]
        return Model(self.x[subjects], self.z[subjects], self.outcome[subjects], group)

    @property
    def seen(self) -> Bools:
        return ~np.isnan(self.outcome)

    @property
    def gaps(self) -> Bools:
        return gaps_in(self.seen)

    @property
    def visits(self) -> int:
        return int(self.outcome.shape[1])

    def parameters(self, coefficients: Floats, covariances: Floats) -> Parameters:
        by_visit, common = np.split(coefficients, [self.visits * self.x.shape[1]], axis=-1)
        return Parameters(by_visit.reshape(*coefficients.shape[:-1], self.visits, -1), common, covariances)

    def mean_weights(self, on_x: Floats, visits: Floats) -> Floats:
        """(rows, coefficients): adjusted means or their differences, with z at its average.

        Each row of `on_x` weights the first columns of x, and `visits` holds each visit's share.
        """
        padded = np.pad(on_x, ((0, 0), (0, self.x.shape[1] - on_x.shape[1])))
        return np.column_stack([np.kron(visits, padded), on_x[:, :1] * visits.sum() * self.average_z])

    @cached_property
    def average_z(self) -> Floats:
        return np.asarray(self.z.mean(axis=0))

    def about(self, centre: Parameters) -> "Model":
        """The model of the residuals from `centre`. Their cross-products lose no digits to the mean."""
        return replace(self, outcome=self.outcome - centre.means(self.x, self.z))


def require_estimable(model: Model) -> None:
    seen, common = model.seen, compact(model.z)
    within = np.zeros((model.z.shape[1],) * 2)
    for visit, rows in enumerate(seen.T):
        x, z = model.x[rows], common[rows]
        xx, xz = x.T @ x, (z.T @ x).T
        for term in np.flatnonzero(redundant_terms(xx, REDUNDANT * len(seen))).tolist():
            raise Unfit("too few outcomes are observed to estimate an effect", visits=(visit,), term=term)
        within += in_full(z.T @ z) - xz.T @ np.linalg.solve(xx, xz)
    for term in np.flatnonzero(redundant_terms(within, REDUNDANT * len(seen))).tolist():
        raise Unfit("too few outcomes are observed to estimate an effect", term=model.x.shape[1] + term)


def require_paired_visits(model: Model) -> None:
    seen = model.seen
    for group, rows in enumerate(model.members):
        for pair in np.argwhere(~(seen[rows].T @ seen[rows])).tolist():
            reason = "two visits are never both observed, so their covariance is unknown"
            raise Unfit(reason, visits=tuple(pair), group=group)
