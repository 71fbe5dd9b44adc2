"""A trial as a multivariate normal model, and the model's failures in the trial's own words."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from reporting.endpoints.by_visit.data.model import Trial
from reporting.errors import Refusal
from reporting.stats.normal.layout import Layout
from reporting.stats.normal.model import Model, Unfit
from reporting.trial.model import Variable


@dataclass(frozen=True)
class TrialModel:
    """x starts with the intercept and arm k's indicator in column k. The other columns of x and z are the
    variables', centred and made orthogonal, except the indicators in z, whose zeros save work."""

    model: Model
    layout: Layout
    terms: tuple[str, ...]  # what each column of x, then of z, stands for
    arms: tuple[str, ...]
    visits: tuple[str, ...]
    log_scale: float  # the log determinant of the map from the variables' own coefficients to these

    @contextmanager
    def refusing(self, failed: str, *alternatives: str) -> Iterator[None]:
        try:
            yield
        except Unfit as failure:
            raise Refusal(
                " ".join([f"{failed}: {self.explained(failure)}.", self.remedy, *alternatives])
            ) from failure

    def explained(self, failure: Unfit) -> str:
        places = [] if failure.term is None else [self.terms[failure.term]]
        if failure.group is not None and self.model.group is not None:
            places.append(f"arm {self.arms[failure.group]}")
        places += [f"visit {self.visits[visit]}" for visit in failure.visits if self.visits[visit]]
        return f"{failure} ({', '.join(places)})" if places else str(failure)

    @property
    def remedy(self) -> str:
        remedy = "Check the data, pool small levels or leave out a variable"
        if len(self.visits) > 1:
            remedy += "; or take a variable out of imputation.by_visit, or a visit out of visit.order"
        if self.model.group is not None:
            remedy += "; or set model.covariance to common"
        return f"{remedy}."


def trial_model(
    trial: Trial,
    *variables: Variable,
    by_arm: bool = False,
    own_slopes: bool = False,
    crossed: Collection[str] = (),
) -> TrialModel:
    """Arm by visit, and the variables by visit where they say so. `by_arm` gives each arm a covariance, and
    `own_slopes` its own coefficients for the by-visit variables. Without that, those `crossed` have them."""
    arms, visits = len(trial.arms), len(trial.visits)
    # At one visit, a model with nothing in z has a posterior that can be drawn from exactly.
    all_in_x = visits == 1 and not own_slopes
    by_visit = [variable for variable in variables if variable.by_visit or all_in_x]
    by_visit.sort(key=lambda variable: variable.name not in crossed)
    common = [variable for variable in variables if not (variable.by_visit or all_in_x)]
    design = trial.design(*by_visit, *common)
    # Cross-products square the condition number, so closely related covariates are pulled apart first.
    orthogonal, triangle = np.linalg.qr(design[:, arms:])
    spreads = [(variable, sd) for variable in by_visit + common for sd in variable.columns.std(axis=0)]
    indicator = np.array([bool(each.levels) and not (each.by_visit or all_in_x) for each, _ in spreads], bool)
    stretch = np.where(indicator, 1, np.diag(triangle) / np.sqrt(len(design)))
    uncentred = design[:, arms:] - design[:, arms:].min(axis=0)
    design[:, arms:] = np.where(indicator, uncentred, orthogonal * np.sign(stretch) * np.sqrt(len(design)))

    names = [variable.name for variable, _ in spreads]
    sizes = {variable.name: variable.columns.shape[1] for variable in by_visit}
    layout = Layout(arms, sum(sizes.values()), own_slopes, sum(sizes[name] for name in crossed))
    width, own = arms + layout.variables, design[:, arms : arms + layout.own]
    x = np.hstack([design[:, :width], *(design[:, [arm]] * own for arm in range(1, arms))])
    terms = [f"arm {arm}" for arm in trial.arms] + names[: layout.variables]
    terms += [f"{name} in arm {trial.arms[arm]}" for arm in range(1, arms) for name in names[: layout.own]]
    repeats = np.ones(len(names))
    repeats[: layout.variables], repeats[: layout.own] = visits, visits * arms
    return TrialModel(
        Model(x, design[:, width:].copy(), trial.measured, trial.arm if by_arm else None),
        layout,
        (*terms, *names[layout.variables :]),
        trial.arms,
        trial.visits,
        float(repeats @ np.log(np.abs(stretch) * [sd for _, sd in spreads])),
    )
