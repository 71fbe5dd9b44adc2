"""The distribution of one visit's missing outcomes, given all that was observed, for many parameter sets.

Inside, the parameter sets run along the last axis. Each step of an elimination is then one long vector
operation, where LAPACK would be called once for each set and pattern.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.normal.model import Model, Parameters
from reporting.stats.normal.strategies import STRATEGIES
from reporting.stats.repeats import group_rows
from reporting.stats.visits import follow_up


@dataclass(frozen=True)
class _Pattern:
    rows: Ints  # positions among the subjects missing at the visit
    follow_up: int
    unknown: list[int]  # the gaps before the last observed visit, and the visit itself, in order


@dataclass(frozen=True)
class Departure:
    """Subjects of one pattern whose mean leaves MAR's in the same way."""

    pattern: int
    strategy: str
    event: int
    rows: Ints


class MissingAtVisit:
    """The subjects who miss one visit, grouped by their pattern of observed visits."""

    def __init__(self, model: Model, visit: int) -> None:
        self.visit = visit
        self.subjects = np.flatnonzero(np.isnan(model.outcome[:, visit]))
        outcome = model.outcome[self.subjects]
        self._x, self._z = model.x[self.subjects], model.z[self.subjects]
        self._known = np.column_stack([np.nan_to_num(outcome), self._x])
        seen = ~np.isnan(outcome)
        follow_ups = follow_up(seen).tolist()
        self._patterns = []
        for rows in group_rows(seen):
            last = follow_ups[rows[0]]
            gaps = np.flatnonzero(~seen[rows[0], :last]).tolist()
            self._patterns.append(_Pattern(rows, last, sorted({*gaps, visit})))

    def departures(self, strategy: list[str], event: Ints) -> list[Departure]:
        """Those whose mean is not MAR's, in groups. `strategy` and `event` are by missing subject."""
        groups: dict[tuple[int, str, int], list[int]] = {}
        for position, pattern in enumerate(self._patterns):
            for row in pattern.rows.tolist():
                if strategy[row] != "mar":
                    groups.setdefault((position, strategy[row], int(event[row])), []).append(row)
        return [Departure(*key, np.array(rows)) for key, rows in groups.items()]

    def values(
        self, parameters: Parameters, arms: int, assumptions: list[list[Departure]], noise: Floats | None
    ) -> Iterator[Floats]:
        """For each assumption, (subjects, sets): conditional means, plus `noise` in conditional SDs.

        Columns 1 to `arms - 1` of x indicate the other arms.
        """
        own = _sets_last(parameters.by_visit)
        reference = own.copy()
        reference[:, 1:arms] = 0

        under_mar, residuals = self._z @ parameters.common.T, []
        for pattern, residual, variance in self._regressions(parameters.covariance):
            # The visit's value is its mean plus a regression on the observed visits' residuals.
            block = self._known[pattern.rows] @ np.concatenate([-residual, _on_x(residual, own)])
            if self._z.size:
                block += under_mar[pattern.rows] * residual.sum(axis=0)
            if noise is not None:
                block += noise[pattern.rows] * np.sqrt(variance)
            under_mar[pattern.rows] = block
            residuals.append(residual)

        @cache
        def change(strategy: str, event: int) -> Floats:
            return STRATEGIES[strategy](own, reference, event) - own

        for departures in assumptions:
            values = under_mar.copy() if departures else under_mar
            for each in departures:
                moved = _on_x(residuals[each.pattern], change(each.strategy, each.event))
                values[each.rows] += self._x[each.rows] @ moved
            yield values

    def variances(self, covariance: Floats) -> Floats:
        """(subjects, sets)"""
        variances = np.empty((len(self.subjects), len(covariance)))
        for pattern, _, variance in self._regressions(covariance):
            variances[pattern.rows] = variance
        return variances

    def carried(self, covariance: Floats, shifted: Bools) -> Floats:
        """(subjects, sets): the move when 1 is added to each shifted cell before the next is imputed."""
        factor = np.linalg.cholesky(covariance)
        # After the last observed visit all earlier visits are known, so the pattern does not matter.
        passed_on = (factor[:, self.visit] / np.diagonal(factor, axis1=1, axis2=2)).T
        marginals = self._marginal_precisions(covariance)
        moves = np.zeros((len(self.subjects), len(covariance)))
        for pattern in self._patterns:
            shifts, unknown = shifted[pattern.rows].astype(float), pattern.unknown
            if not shifts.any():
                continue
            # Each unknown's regression on the observed visits and the unknowns before it.
            rows = marginals[pattern.follow_up][np.ix_(unknown, unknown)]
            for place in range(len(unknown) - 1, 0, -1):
                rows[:place] -= rows[:place, place, None] / rows[place, place] * rows[place]
            target = unknown.index(self.visit)
            gains = np.zeros((len(unknown), len(covariance)))
            gains[target] = 1
            for place in range(target, 0, -1):
                gains[:place] -= gains[place] * rows[place, :place] / rows[place, place]
            gaps = sum(visit < pattern.follow_up for visit in unknown)
            moves[pattern.rows] = (
                shifts[:, unknown[:gaps]] @ gains[:gaps]
                + shifts[:, pattern.follow_up :] @ passed_on[pattern.follow_up :]
            )
        return moves

    def _regressions(self, covariance: Floats) -> Iterator[tuple[_Pattern, Floats, Floats]]:
        """By pattern, weights (visits, sets) that give the visit's conditional residual, and its variance."""
        marginals = self._marginal_precisions(covariance)
        for pattern in self._patterns:
            others = [gap for gap in pattern.unknown if gap != self.visit]
            rows = marginals[pattern.follow_up][[*others, self.visit]]
            for gap in others:
                rows = rows[1:] - rows[1:, gap, None] / rows[0, gap] * rows[0]
            variance = 1 / rows[0, self.visit]
            yield pattern, rows[0] * variance, variance

    def _marginal_precisions(self, covariance: Floats) -> list[Floats]:
        """By follow-up, the precision (visits, visits, sets) of the visits within it and of this one."""
        marginals = [_sets_last(np.linalg.inv(covariance))]
        for visit in reversed(range(covariance.shape[-1])):
            precision = marginals[-1]
            if visit != self.visit:
                precision = precision - precision[:, visit, None] / precision[visit, visit] * precision[visit]
            marginals.append(precision)
        return marginals[::-1]


def _on_x(residual: Floats, by_visit: Floats) -> Floats:
    """(terms of x, sets): what the visits' coefficients give to one visit's conditional mean."""
    return np.asarray(np.einsum("js,jts->ts", residual, by_visit))


def _sets_last(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(np.moveaxis(np.asarray(values), 0, -1))
