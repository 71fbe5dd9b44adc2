"""One validated trial, held as subjects by visits. Needs NumPy alone, so it is quick to load."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Variable:
    """A subject-level column, its missing values already filled."""

    name: str
    label: str
    values: Floats  # (subjects,); for a categorical variable, positions in `levels`
    levels: tuple[str, ...] = ()  # empty for a numeric variable; the first is the reference
    by_visit: bool = False
    filled: int = 0

    @property
    def columns(self) -> Floats:
        """(subjects, terms): the values, or an indicator for each level after the first."""
        if not self.levels:
            return self.values[:, None]
        return np.asarray(self.values[:, None] == np.arange(1, len(self.levels)), dtype=float)


@dataclass(frozen=True)
class Count:
    """One step on the way from a file to the analysis."""

    source: str  # "data" or "subjects"
    step: str  # a key that the appendix words
    unit: str  # "rows" or "subjects"
    count: int


@dataclass(frozen=True)
class Trial:
    """Subjects are in sorted order. Identifiers are left behind, so no output can name one."""

    arms: tuple[str, ...]  # the control first
    arm: Ints  # (subjects,) positions in `arms`
    visits: tuple[str, ...]  # ("",) when the plan names no visit
    primary: int
    outcome: Floats  # (subjects, visits), NaN where missing; 1 or 0 for a yes/no column
    outcome_label: str  # for use where the plan has no outcome.label
    event: Ints  # (subjects,) the first affected visit; len(visits) for no event
    reasons: tuple[str, ...]  # the distinct reasons for an event; "" where none is recorded
    reason: Ints  # (subjects,) positions in `reasons`; -1 for no event
    covariates: tuple[Variable, ...] = ()
    auxiliaries: tuple[Variable, ...] = ()
    predictors: tuple[Variable, ...] = ()
    strata: tuple[Variable, ...] = ()
    supplied: Floats | None = None  # (imputations, missing cells), as outcome[missing]; NaN if unfilled
    accounting: tuple[Count, ...] = ()
    arm_label: str = "Arm"

    @property
    def missing(self) -> Bools:
        return np.isnan(self.outcome)

    @property
    def after_event(self) -> Bools:
        """(subjects, visits): the visits from each subject's event on."""
        return np.arange(len(self.visits)) >= self.event[:, None]

    @property
    def imputed_visits(self) -> list[int]:
        """Every visit, but for any that supplied imputations leave unfilled. The primary one is always in."""
        unfilled = [] if self.supplied is None else np.nonzero(self.missing)[1][np.isnan(self.supplied[0])]
        return [visit for visit in range(len(self.visits)) if visit not in unfilled]

    def design(self, *variables: Variable) -> Floats:
        """(subjects, terms): an intercept, then arm k's indicator in column k, then the variables.

        Their columns are centred and scaled, so that units cannot upset a fit and the intercept is the
        control's mean averaged over all subjects.
        """
        arms = self.arm[:, None] == np.arange(1, len(self.arms))
        blocks = [variable.columns for variable in variables]
        scaled = [(block - block.mean(axis=0)) / block.std(axis=0) for block in blocks]
        return np.column_stack([np.ones(len(self.arm)), arms, *scaled])
