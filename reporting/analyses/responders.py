"""Everything that follows imputation for a responder outcome: estimates, the delta sweep and the grid."""

import numpy as np
import pandas as pd

from reporting.analyses.imputations import Imputations
from reporting.analyses.imputed_values import imputed_values
from reporting.analyses.responder_estimates import estimate_tables, responder_models, without_imputation
from reporting.analyses.responder_grid import responder_grid
from reporting.analyses.responder_sweep import responder_sweep, yardsticks
from reporting.analyses.response import ArmCounts, arm_counts, imputed_by_arm, responded
from reporting.analyses.results import criterion, joined
from reporting.plan.schema import Analysis
from reporting.stats.responders.completions import Completions
from reporting.tables import Frames
from reporting.trial.model import Trial


def responders(trial: Trial, analysis: Analysis, imputations: Imputations) -> Frames:
    missing, responses = trial.missing[:, trial.primary], responded(trial, analysis)
    missing_by_arm = [np.flatnonzero(missing & (trial.arm == arm)) for arm in range(len(trial.arms))]
    models = responder_models(trial, responses, observed=~missing, analysed=np.ones_like(missing))

    parts = [without_imputation(trial, analysis, responses)]
    tested: dict[str, Completions] = {}
    counts: dict[str, list[ArmCounts]] = {}
    for strategy in imputations.strategies:
        imputed = imputed_by_arm(trial, analysis, imputations, strategy)
        counts[strategy] = arm_counts(trial, responses, imputed)
        for model in models:
            completions = Completions(model, responses, missing_by_arm, imputed)
            parts.append(estimate_tables(trial, analysis, strategy, model, completions.unshifted))
            if analysis.test.measure in completions.unshifted:
                tested[strategy] = completions

    swept = responder_sweep(trial, analysis, tested)
    parts += [swept, _rates(counts), yardsticks(trial, analysis, swept["tipping_points"], counts["mar"])]
    control, *compared = counts["mar"]
    test = criterion(analysis)
    parts += [responder_grid(arm, control, test) for arm in compared if arm.missing or control.missing]
    if missing.any() and analysis.kind == "threshold":
        parts.append(imputed_values(trial, analysis, imputations))
    return joined(parts)


def _rates(counts: dict[str, list[ArmCounts]]) -> Frames:
    rows = [
        {"strategy": strategy, "arm": arm.name, "n": arm.subjects, "observed": arm.subjects - arm.missing}
        | {"responders": arm.responders, "observed_rate": arm.observed_rate}
        | {"missing": arm.missing, "missing_rate": arm.missing_rate}
        for strategy, arms in counts.items()
        for arm in arms
    ]
    return {"responder_rates": pd.DataFrame(rows)}
