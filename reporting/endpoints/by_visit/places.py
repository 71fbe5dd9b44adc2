"""Where an outcome is analysed: at one visit, or as the mean over several."""

import numpy as np

from reporting.endpoints.by_visit.data.keys import AVERAGE
from reporting.endpoints.by_visit.data.model import Trial
from reporting.stats.arrays import Floats


class Place:
    """A subject's outcome there is missing if that of any of its visits is."""

    def __init__(self, trial: Trial, visits: tuple[int, ...]) -> None:
        self.visits = visits
        self.name = trial.visits[visits[0]] if len(visits) == 1 else AVERAGE
        self.shares = np.isin(np.arange(len(trial.visits)), visits) / len(visits)
        self.outcome = self.mean(trial.outcome)
        self.missing = np.isnan(self.outcome)
        subject, visit = np.nonzero(trial.missing)
        self._cells = np.flatnonzero(np.isin(visit, visits))
        self._first_cells = np.unique(subject[self._cells], return_index=True)[1]
        self._observed_part = self.mean(np.nan_to_num(trial.outcome))[self.missing]

    def mean(self, by_visit: Floats) -> Floats:
        """(subjects, visits) to (subjects,)"""
        return np.asarray(by_visit[:, self.visits].mean(axis=1))

    def moved(self, cells: Floats) -> Floats:
        """From what is added to each of the trial's missing cells, (replicates, cells), to what is added to
        each missing outcome here."""
        own = cells[:, self._cells]
        return (
            own
            if len(self.visits) == 1
            else np.add.reduceat(own, self._first_cells, axis=1) / len(self.visits)
        )

    def filled(self, cells: Floats) -> Floats:
        """The same for the values that fill them."""
        return self.moved(cells) if len(self.visits) == 1 else self._observed_part + self.moved(cells)


def tested_place(trial: Trial) -> Place:
    return Place(trial, trial.primary_visits)


def every_place(trial: Trial) -> list[Place]:
    """Each visit, then any mean over visits."""
    single = [Place(trial, (visit,)) for visit in range(len(trial.visits))]
    return [*single, tested_place(trial)] if trial.averaged else single
