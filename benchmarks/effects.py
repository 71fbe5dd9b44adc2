"""The product's own estimators, stopped before the grids that a simulation would waste its time on."""

import numpy as np

from reporting.analyses import stages
from reporting.analyses.ancova import ancova
from reporting.analyses.continuous import fit_deltas
from reporting.analyses.responder_estimates import responder_models
from reporting.analyses.response import imputed_by_arm, responded
from reporting.analyses.results import criterion
from reporting.plan.schema import Analysis
from reporting.stats.responders.completions import Completions
from reporting.stats.responders.shifted import ResponderEffect
from reporting.stats.tipping import ShiftedEffect
from reporting.trial.model import Trial


def effects(trial: Trial, analysis: Analysis, seed: int) -> dict[str, ShiftedEffect]:
    """By strategy, the first compared arm's effect as a function of (delta_active, delta_control)."""
    imputations = stages.impute(trial, analysis, seed, "primary")
    if analysis.kind == "continuous":
        model = ancova(trial)
        return {
            strategy: fit_deltas(trial, analysis, model, imputations, strategy).effect(1, shifts=(1, 0))
            for strategy in imputations.strategies
        }
    missing, responses = trial.missing[:, trial.primary], responded(trial, analysis)
    by_arm = [np.flatnonzero(missing & (trial.arm == arm)) for arm in range(len(trial.arms))]
    (logistic,) = responder_models(trial, responses, observed=~missing, analysed=np.ones_like(missing))
    imputed = imputed_by_arm(trial, analysis, imputations, "mar")
    completions = Completions(logistic, responses, by_arm, imputed)
    return {"mar": ResponderEffect(completions, analysis.test.measure, 1, test=criterion(analysis))}
