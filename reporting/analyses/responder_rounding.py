"""A threshold on a score in steps: the MAR result and tipping point if imputed values were rounded too.

Imputed measurements are continuous, so under `at_most: 10` an imputed 10.3 is no response, though it would
have been recorded as 10. Rounding before classifying is the same as a threshold of 10.5.
"""

import numpy as np

from reporting.analyses.delta import multipliers
from reporting.analyses.responder_sweep import delta_search, responder_effect
from reporting.analyses.response import response_rule
from reporting.analyses.results import criterion, joined, result_frame
from reporting.plan.schema import Analysis
from reporting.stats.responders.completions import Completions
from reporting.stats.responders.scores import SLACK, coarse_steps
from reporting.stats.tipping import TippingPoint, tipping_point
from reporting.tables import Frames
from reporting.trial.model import Trial


def responder_rounding(trial: Trial, analysis: Analysis, mar: Completions) -> Frames:
    """Nothing for a finely measured outcome, or for a threshold that is already halfway between two steps."""
    rule, steps = response_rule(analysis), coarse_steps(trial.outcome[~trial.missing])
    if steps is None or rule.threshold is None:
        return {}
    halfway = steps.halfway(rule.threshold, rule.direction)
    gain = rule.direction * (rule.threshold - halfway)
    # Supplied imputations may have been rounded already.
    if abs(gain) < SLACK * steps.size or not any(arm.changes_side(gain) for arm in mar.imputed):
        return {}

    rounded = mar.moved(gain)
    test, search, unshifted = criterion(analysis), delta_search(trial, analysis, [rounded]), np.zeros(2)
    movable = multipliers(trial, analysis.delta)[:, trial.primary] > 0
    parts = []
    for arm, name in enumerate(trial.arms[1:], start=1):
        effect, point = responder_effect(trial, analysis, rounded, arm), TippingPoint("no_missing")
        if movable[trial.arm == arm].any():
            point = tipping_point(effect, np.array([1.0, 0.0]), test, search, analysis.delta.estimate_change)
        active, control = effect.missing_rates(unshifted)
        row = result_frame(effect.at(unshifted[None]), test, arm=name, step=steps.size, threshold=halfway)
        row = row.assign(missing_rate_active=active, missing_rate_control=control, status=point.status)
        parts.append(
            {
                "responder_rounding": row.assign(
                    value=point.value, mc_lower=point.mc_lower, mc_upper=point.mc_upper
                )
            }
        )
    return joined(parts)
