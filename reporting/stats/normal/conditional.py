"""The distribution of the missing outcomes, given all that was observed, for many parameter sets.

Values are (cells, sets), where the cells are the missing outcomes, subject by subject.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.inverses import inverse_roots
from reporting.stats.normal.layout import Layout
from reporting.stats.normal.model import Model, Parameters
from reporting.stats.normal.regressions import Schedule, Step
from reporting.stats.normal.strategies import STRATEGIES, TOWARDS_REFERENCE, Distribution
from reporting.stats.sparse import compact


@dataclass(frozen=True)
class Cohort:
    """Subjects with something to impute who share an arm, a strategy and, where it matters, an event."""

    arm: int
    strategy: str
    event: int
    subjects: Ints
    schedule: Schedule

    def distribution(self, by_arm: list[Distribution]) -> Distribution:
        return STRATEGIES[self.strategy](by_arm[self.arm], by_arm[0], self.event)


class MissingOutcomes:
    """All of them, or with `lead_only` those at the visit that is imputed first, with the same values."""

    def __init__(self, model: Model, layout: Layout, arm: Ints, lead: int, *, lead_only: bool) -> None:
        self._layout, self._arm, self._seen = layout, arm, model.seen
        self._lead, self._lead_only = lead, lead_only
        self.cells = ~self._seen & ((np.arange(model.visits) == lead) | (not lead_only))
        # (subjects, visits): each cell's place among the values.
        self.cell = np.where(self.cells, np.cumsum(self.cells).reshape(self.cells.shape) - 1, -1)
        self._known = np.column_stack([np.nan_to_num(model.outcome), layout.baseline(model.x)])
        self._subjects = np.flatnonzero(self.cells.any(axis=1))
        self._z = compact(model.z[self._subjects])
        self._size = int(self.cells.sum())
        self._under_mar = self._cohorts(dict.fromkeys(self._subjects.tolist(), ("mar", 0)))

    def departures(self, strategy: Sequence[str], event: Ints) -> list[Cohort]:
        """Those whose distribution is not MAR's. `strategy` and `event` are by subject."""
        return self._cohorts(
            {
                # Copy reference is the same whenever the event came, so its subjects are imputed together.
                i: (strategy[i], 0 if strategy[i] == "cr" else int(event[i]))
                for i in self._subjects[event[self._subjects] < self._seen.shape[1]].tolist()
                if strategy[i] != "mar" and (self._arm[i] or strategy[i] not in TOWARDS_REFERENCE)
            }
        )

    def values(
        self, parameters: Parameters, assumptions: list[list[Cohort]], noise: Floats | None
    ) -> Iterator[Floats]:
        """For each assumption's departures: the conditional means, or draws from standard normal `noise`."""
        by_arm = self._distributions(parameters)
        shared = self._z @ parameters.common.T if self._z.shape[1] else None

        def impute(values: Floats, cohorts: list[Cohort]) -> Floats:
            for cohort in cohorts:
                mean, innovations = cohort.distribution(by_arm)
                for step in cohort.schedule.steps(innovations):
                    subjects = cohort.subjects[step.rows]
                    # The visit's value is its mean plus a regression on the other visits' residuals.
                    on_baseline = np.einsum("js,jts->ts", step.weights, mean)
                    block = self._known[subjects] @ np.concatenate([-step.weights, on_baseline])
                    if shared is not None:
                        block += shared[np.searchsorted(self._subjects, subjects)] * step.weights.sum(axis=0)
                    if noise is not None:
                        block += noise[self.cell[subjects, step.visit]] * np.sqrt(step.variance)
                    self._store(values, block, subjects, step)
            return values

        under_mar = impute(np.empty((self._size, len(parameters.common))), self._under_mar)
        for departures in assumptions:
            yield impute(under_mar.copy(), departures) if departures else under_mar

    def variances(self, parameters: Parameters) -> Floats:
        """Under MAR, given the observed outcomes and those imputed earlier."""
        variances = np.empty((self._size, len(parameters.common)))
        for subjects, step in self._steps(parameters, self._under_mar):
            variances[self.cell[subjects, step.visit]] = step.variance
        return variances

    def carried(self, parameters: Parameters, departures: list[Cohort], shifts: Floats) -> Floats:
        """How far each value moves when `shifts`, (subjects, visits), is added to it before the next is
        imputed. With the first visit as the lead, that is in order of time."""
        moves = np.empty((self._size, len(parameters.common)))
        for subjects, step in self._steps(parameters, [*self._under_mar, *departures]):
            block = np.repeat(shifts[subjects, step.visit, None], moves.shape[1], axis=1)
            self._store(moves, block, subjects, step)
        return moves

    def _store(self, values: Floats, block: Floats, subjects: Ints, step: Step) -> None:
        """Completes a step's regression with the values that were imputed before it."""
        for visit in step.after:
            cells = self.cell[subjects, visit]
            imputed = slice(None) if cells.min() >= 0 else cells >= 0
            earlier = values[cells[imputed]]
            earlier *= step.weights[visit]
            block[imputed] -= earlier
        values[self.cell[subjects, step.visit]] = block

    def _steps(self, parameters: Parameters, cohorts: list[Cohort]) -> Iterator[tuple[Ints, Step]]:
        by_arm = self._distributions(parameters)
        for cohort in cohorts:
            for step in cohort.schedule.steps(cohort.distribution(by_arm).innovations):
                yield cohort.subjects[step.rows], step

    def _cohorts(self, assumed: dict[int, tuple[str, int]]) -> list[Cohort]:
        members: dict[tuple[int, str, int], list[int]] = {}
        for subject, assumption in assumed.items():
            members.setdefault((int(self._arm[subject]), *assumption), []).append(subject)
        return [
            Cohort(*key, np.array(rows), Schedule(self._seen[rows], self._lead, lead_only=self._lead_only))
            for key, rows in members.items()
        ]

    def _distributions(self, parameters: Parameters) -> list[Distribution]:
        """By arm, with the sets on the last axis."""
        means = _sets_last(self._layout.by_arm(parameters.by_visit))
        innovations = _sets_last(inverse_roots(parameters.covariances))
        shared = len(innovations) == 1
        return [Distribution(mean, innovations[0 if shared else arm]) for arm, mean in enumerate(means)]


def _sets_last(values: Floats) -> Floats:
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))
