"""Selection models: the sweep over fixed gamma, and the free fits with their diagnostics."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from reporting.analyses.results import criterion, joined
from reporting.endpoints.by_visit.data.model import Trial
from reporting.endpoints.by_visit.imputation.normal_model import trial_model
from reporting.endpoints.continuous.keys import Continuous
from reporting.endpoints.continuous.selection.fits import free_fits, unfitted
from reporting.endpoints.continuous.selection.setting import Setting
from reporting.endpoints.continuous.selection.sweep import gamma_sweeps
from reporting.results.files import Frames
from reporting.stats.normal.model import Unfit
from reporting.stats.selection.fits import fit_mar, standardise
from reporting.stats.selection.readings import normality, unexplained_dropout
from reporting.stats.visits import gaps_in, leaving
from reporting.trial.model import Variable


def selection(trial: Trial, analysis: Continuous) -> Frames:
    """No tables unless someone has dropped out by the primary visit: gaps are missing at random."""
    leaves = leaving(~trial.missing)
    models = analysis.selection.models
    if not models or not leaves[:, : trial.primary + 1].any():
        return {}

    def not_fitted(note: str) -> Frames:
        summary = {"note": note, "dropouts": int(leaves.sum())}
        return unfitted(models) | {"selection_summary": pd.DataFrame([summary])}

    if trial.composite.any():
        return not_fitted("composite")
    try:
        data = standardise(trial_model(trial, *trial.covariates).model)
    except (Unfit, np.linalg.LinAlgError):
        return not_fitted("no_outcome_model")
    setting = Setting(trial, criterion(analysis, trial), data)

    arm = Variable(analysis.arm.column, trial.arm_label, trial.arm.astype(float), trial.arms)
    terms = [("arm", arm)]
    terms += [("covariate", variable) for variable in trial.covariates]
    terms += [("predictor", variable) for variable in trial.predictors]
    blocks = [trial.design(variable)[:, len(trial.arms) :] for _, variable in terms]
    # Indicators keep their zeros, which save work.
    blocks = [
        each - each.min(axis=0) if v.levels else each for each, (_, v) in zip(blocks, terms, strict=True)
    ]
    # The MAR fit of each model on the way from the focused one to the diffuse one.
    path = [fit_mar(data, blocks[:count]) for count in range(len(blocks) + 1)]
    mar = path[-1]
    point = mar.model.at(mar.parameters)
    unexplained = unexplained_dropout(point)
    if not unexplained[:, : trial.primary + 1].any():
        return not_fitted("dropout_determined")
    if not mar.converged:
        return not_fitted("no_mar_fit")

    check = normality(point, data.outcomes.seen & leaves.any(axis=0))
    summary = {
        "note": "",
        "dropouts": int(leaves.sum()),
        "dropouts_determined": int(leaves.sum() - unexplained.sum()),
        "gaps": int(gaps_in(~trial.missing).sum()),
        "visits": len(trial.visits),
        "visit": trial.visits[trial.primary],
        "residual_sd": setting.residual_sd(mar),
    } | asdict(check)
    parts = [gamma_sweeps(setting, mar), free_fits(setting, models, terms, path)]
    return joined([*parts, {"selection_summary": pd.DataFrame([summary])}])
