"""The mixed model for repeated measures, on all known outcomes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from reporting.analyses.results import criterion, mean_frame
from reporting.endpoints.by_visit.data.model import Trial
from reporting.endpoints.by_visit.imputation.normal_model import trial_model
from reporting.endpoints.by_visit.places import every_place, tested_place
from reporting.endpoints.continuous.estimates import effect_frame
from reporting.endpoints.continuous.keys import Continuous
from reporting.endpoints.continuous.structures import (
    Chosen,
    first_that_converges,
    is_corrected,
    simpler_structures,
)
from reporting.results.files import Frames
from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.inference import Estimate, plain
from reporting.stats.normal.kenward_roger import kenward_roger
from reporting.stats.normal.model import Model, Unfit
from reporting.stats.normal.reml import fit_reml
from reporting.stats.rank import independent_columns
from reporting.stats.structured.fit import fit_structured, sandwich


@dataclass(frozen=True)
class _Fitted:
    test: Callable[[Floats], Estimate]  # of contrasts, (contrasts, coefficients)
    covariances: Floats  # (groups, visits, visits)
    parameters: int  # of the covariances
    log_likelihood: float
    iterations: int
    corrected: bool | None = None  # the sandwich, where there is one


def mmrm(trial: Trial, analysis: Continuous) -> Frames:
    named = trial_model(trial, *trial.covariates)
    # Composite values are known outcomes here, although no imputation model learns from them.
    model = replace(named.model, outcome=trial.outcome)
    with named.refusing("The MMRM could not be fitted", simpler_structures(analysis)):
        chosen = first_that_converges(trial, analysis, partial(_fit, analysis, model, trial.arm))

    fit, test, arms = chosen.fit, criterion(analysis, trial), np.eye(len(trial.arms))
    means = np.column_stack([np.ones(len(arms)), arms[:, 1:]])
    places, parts = every_place(trial), {}
    for table, rows, terms in (("estimates", effect_frame, arms[1:]), ("adjusted_means", mean_frame, means)):
        # Arm by arm, and in one call, since Kenward and Roger's set-up costs more than a contrast.
        contrasts = np.stack([model.mean_weights(terms, place.shares) for place in places], axis=1)
        names = trial.arms[-len(terms) :]
        keys = {"arm": np.repeat(names, len(places)), "visit": [place.name for place in places] * len(names)}
        parts[table] = rows(fit.test(np.concatenate(contrasts)), test, method="mmrm", **keys)
    summary = {
        "converged": True,
        "structure": chosen.structure,
        "covariance": chosen.covariance,
        "corrected": fit.corrected,
        "iterations": fit.iterations,
        "log_likelihood": fit.log_likelihood - named.log_scale,
        "observations": int(model.seen.sum()),
        "subjects": int(model.seen.any(axis=1).sum()),
        "coefficients": model.visits * model.x.shape[1] + model.z.shape[1],
        "covariance_parameters": fit.parameters,
    }
    described = {"mmrm_fit": pd.DataFrame([summary]), "mmrm_covariance": _covariance_frame(trial, chosen)}
    return parts | described | chosen.table("observed")


def mmrm_among(trial: Trial, analysis: Continuous, among: Bools) -> Estimate | None:
    """(compared arms,): the effects in some of the subjects, without the terms that do not vary there."""
    whole, arms = trial_model(trial, *trial.covariates).model, len(trial.arms)
    among = among & ~trial.missing.all(axis=1)
    x, z, (present, arm) = whole.x[among], whole.z[among], np.unique(trial.arm[among], return_inverse=True)
    if len(present) < 2 or present[0] != 0:
        return None
    in_x, in_z = np.split(independent_columns(np.hstack([x, z])), [x.shape[1]])
    try:
        model = Model(x[:, in_x], z[:, in_z], trial.outcome[among])
        fit = first_that_converges(trial, analysis, partial(_fit, analysis, model, arm)).fit
    except Unfit:
        return None
    found = fit.test(model.mean_weights(np.eye(len(present))[1:], tested_place(trial).shares))
    columns = np.full((3, arms), np.nan)
    columns[:, present[1:]] = found.value, found.se, found.df
    return plain(*columns[:, 1:])


def _fit(analysis: Continuous, model: Model, arm: Ints, structure: str, by_arm: bool) -> _Fitted:
    if structure == "unstructured":
        fit = fit_reml(replace(model, group=arm if by_arm else None))
        size, height = len(fit.profile.score), fit.profile.log_likelihood
        return _Fitted(partial(kenward_roger, fit), fit.parameters.covariances, size, height, fit.iterations)
    found = fit_structured(model, structure, arm * by_arm)
    size, height = found.parameters.size, found.log_likelihood
    corrected = is_corrected(analysis, arm[model.seen.any(axis=1)], model.x.shape[1] + model.z.shape[1])
    test = partial(sandwich, found, corrected=corrected)
    return _Fitted(test, found.covariances, size, height, found.iterations, corrected)


def _covariance_frame(trial: Trial, chosen: Chosen[_Fitted]) -> pd.DataFrame:
    covariances, visits = chosen.fit.covariances, np.array(trial.visits)
    group, first, second = np.indices(covariances.shape).reshape(3, -1)
    sds = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
    return pd.DataFrame(
        {
            "arm": np.array(trial.arms)[group] if chosen.by_arm else None,
            "visit": visits[first],
            "other_visit": visits[second],
            "covariance": covariances.ravel(),
            "correlation": covariances.ravel() / (sds[group, first] * sds[group, second]),
        }
    )
