"""Who responds: by the observed outcomes, and by each imputation at any delta."""

import numpy as np

from reporting.analyses.delta import shiftable
from reporting.analyses.imputations import Imputations
from reporting.plan.schema import Analysis
from reporting.stats.arrays import Bools, Floats
from reporting.stats.responders.completions import Imputed
from reporting.trial.model import Trial

# A fall from 9 to 0.9 computes as -89.99999999999999%, and meets a threshold of 90%.
THRESHOLD_TOLERANCE = 1e-9


def direction(analysis: Analysis) -> int:
    """+1 where a higher value, and so a positive delta, makes response likelier; else -1."""
    responder = analysis.outcome.responder
    return -1 if responder is not None and responder.at_most is not None else 1


def surplus(values: Floats, trial: Trial, analysis: Analysis) -> Floats:
    """How far measurements, or a yes/no column's latent values, lie on the responders' side."""
    responder = analysis.outcome.responder
    assert responder is not None
    threshold = responder.at_least if responder.at_most is None else responder.at_most
    if threshold is None:
        return values
    size = abs(threshold) or np.nanmax(np.abs(trial.outcome))
    return np.asarray(direction(analysis) * (values - threshold) + THRESHOLD_TOLERANCE * size)


def responded(trial: Trial, analysis: Analysis) -> Bools:
    """(subjects,): observed to respond at the primary visit."""
    outcome = trial.outcome[:, trial.primary]
    return outcome == 1 if analysis.kind == "yes_no" else surplus(outcome, trial, analysis) >= 0


def imputed_by_arm(
    trial: Trial, analysis: Analysis, imputations: Imputations, strategy: str
) -> list[Imputed]:
    filled, moved = zip(*shiftable(trial, analysis.delta, imputations, strategy), strict=True)
    values = surplus(np.concatenate(filled), trial, analysis)
    weights = direction(analysis) * (
        np.concatenate(moved) if analysis.delta.schedule == "sequential" else moved[0]
    )
    arm = trial.arm[trial.missing[:, trial.primary]]
    return [
        Imputed(values.compress(arm == each, axis=1), weights.compress(arm == each, axis=1))
        for each in range(len(trial.arms))
    ]
