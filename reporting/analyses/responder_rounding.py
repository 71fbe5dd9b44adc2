"""A threshold on a score in steps: the MAR result and tipping point if imputed values were rounded too.

Imputed measurements are continuous, so under `at_most: 10` an imputed 10.3 is no response, though it would
have been recorded as 10. Rounding before classifying is the same as a threshold of 10.5.
"""

import numpy as np
import pandas as pd

from reporting.analyses.responder_sweep import delta_search, responder_effect
from reporting.analyses.response import response_rule
from reporting.analyses.results import criterion, joined, result_frame
from reporting.plan.schema import Analysis
from reporting.stats.responders.completions import Completions
from reporting.stats.responders.scores import SLACK, coarse_steps
from reporting.stats.tipping import TippingPoint, tipping_point
from reporting.tables import Frames
from reporting.trial.model import Trial

# A change of this share of the standard error, or of the tipping point, belongs on the first page.
MATTERS = 0.1


def responder_rounding(trial: Trial, analysis: Analysis, mar: Completions, points: pd.DataFrame) -> Frames:
    """Nothing for a finely measured outcome, or for a threshold that is already halfway between two steps."""
    rule, steps = response_rule(analysis), coarse_steps(trial.outcome[~trial.missing])
    if steps is None or rule.threshold is None:
        return {}
    halfway = steps.halfway(rule.threshold, rule.direction)
    gain = rule.direction * (rule.threshold - halfway)
    # Supplied imputations may have been rounded already.
    if abs(gain) < SLACK * steps.size or not any(arm.changes_side(gain) for arm in mar.imputed):
        return {}

    rounded, test, zero = mar.moved(gain), criterion(analysis), np.zeros((1, 2))
    search, parts = delta_search(trial, analysis, [rounded]), []
    drawn_points = points[(points.sweep == "delta") & (points.strategy == "mar")].to_dict("records")
    for arm, drawn in enumerate(drawn_points, start=1):
        effect, point = responder_effect(trial, analysis, rounded, arm), TippingPoint("no_missing")
        if drawn["status"] != "no_missing":
            point = tipping_point(effect, np.array([1.0, 0.0]), test, search, analysis.delta.estimate_change)
        before, after = responder_effect(trial, analysis, mar, arm).at(zero), effect.at(zero)
        row = result_frame(after, test, arm=drawn["arm"], step=steps.size, threshold=halfway)
        row[["missing_rate_active", "missing_rate_control"]] = [effect.missing_rates(zero[0])]
        solved = {
            key: getattr(point, key) for key in ("status", "value", "mc_lower", "mc_upper", "by_interval")
        }
        matters = (
            row.verdict.item() != result_frame(before, test).verdict.item()
            or point.status != drawn["status"]
            or abs(after.value - before.value).item() > MATTERS * before.se.item()
            or abs(point.value - drawn["value"]) > MATTERS * abs(drawn["value"])
        )
        parts.append({"responder_rounding": row.assign(**solved, matters=matters)})
    return joined(parts)
