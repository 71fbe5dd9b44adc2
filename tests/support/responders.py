"""Seeded random trials with a responder outcome."""

from dataclasses import replace

import numpy as np

from reporting.analyses import stages
from reporting.analyses.responder_estimates import responder_models
from reporting.analyses.response import imputed_by_arm, responded
from reporting.stats.responders.completions import Completions
from tests.support.trials import random_trial


def responder_trial(seed=0, kind="yes_no", cut=0.3, **options):
    """A response is a score of at least `cut`. For `yes_no` the trial holds only the answers."""
    rule = {"equals": "1"} if kind == "yes_no" else {"at_least": cut}
    simulated = random_trial(seed, outcome={"column": "score", "responder": rule}, **options)
    trial, analysis = simulated.trial, simulated.analysis
    if kind == "yes_no":
        trial = replace(trial, outcome=np.where(trial.missing, np.nan, trial.outcome >= cut))
    if analysis.test.strata:
        trial = replace(trial, strata=tuple(v for v in trial.covariates if v.name in analysis.test.strata))
    return trial, analysis


def completions(trial, analysis, seed=1):
    """The MAR imputations, as the last of the analysis's models sees them."""
    imputed = imputed_by_arm(trial, analysis, stages.impute(trial, analysis, seed, "test"), "mar")
    missing, responses = trial.missing[:, trial.primary], responded(trial, analysis)
    model = responder_models(trial, responses, ~missing, np.ones_like(missing))[-1]
    by_arm = [np.flatnonzero(missing & (trial.arm == arm)) for arm in range(len(trial.arms))]
    return Completions(model, responses, by_arm, imputed)
