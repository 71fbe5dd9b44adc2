"""What the selection sweep and the free fits share: the trial, and the way back to its units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporting.analyses.grids import Axis
from reporting.endpoints.by_visit.data.model import Trial
from reporting.endpoints.by_visit.places import Place, tested_place
from reporting.stats.arrays import Floats
from reporting.stats.criterion import Criterion
from reporting.stats.inference import Estimate, plain
from reporting.stats.selection.fits import Standardised
from reporting.stats.selection.newton import Maximum


@dataclass(frozen=True)
class Setting:
    trial: Trial
    test: Criterion
    data: Standardised

    @cached_property
    def place(self) -> Place:
        return tested_place(self.trial)

    def shown(self, differences: Floats | float) -> Floats:
        """On the log scale, as ratios."""
        return Axis(self.test.ratio).shown(differences)

    def effects(self, fit: Maximum, *, wald: bool = True) -> Estimate:
        """(compared arms,), with normal quantiles."""
        values, errors = self._combined(fit, np.eye(len(self.trial.arms))[1:])
        return plain(values, errors if wald else np.nan)

    def mean_errors(self, fit: Maximum) -> Floats:
        """(arms,): the standard errors of the arms' adjusted means."""
        picks = np.eye(len(self.trial.arms))
        picks[:, 0] = 1
        return self._combined(fit, picks)[1]

    def _combined(self, fit: Maximum, picks: Floats) -> tuple[Floats, Floats]:
        """With their standard errors. `picks` weights the control's mean, then each other arm's effect."""
        weights = self.data.scale * self.data.outcomes.model.mean_weights(picks, self.place.shares)
        at = np.flatnonzero(weights.any(axis=0))
        weights = weights[:, at]
        with np.errstate(invalid="ignore"):  # a fit on the boundary has no usable covariance
            errors = np.sqrt((weights @ fit.covariance[np.ix_(at, at)] * weights).sum(axis=1))
        return weights @ fit.parameters[at], errors

    def residual_sd(self, fit: Maximum) -> float:
        """At the last of the primary visits."""
        variances = np.diag(self.data.outcomes.covariance(fit.parameters))
        return float(self.data.scale * np.sqrt(variances[self.trial.primary]))

    def log_likelihood(self, fit: Maximum) -> float:
        return float(fit.log_likelihood - self.data.outcomes.seen.sum() * np.log(self.data.scale))
