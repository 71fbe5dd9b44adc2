"""How large the tipping delta is: against the outcome's spread, the effect, and the means that it implies."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reporting.analyses.delta import multipliers
from reporting.analyses.imputations import Imputations
from reporting.plan.schema import Analysis
from reporting.stats.arrays import Floats
from reporting.stats.shifts import ShiftedFits
from reporting.tables import Frames
from reporting.trial.model import Trial


@dataclass(frozen=True)
class Spread:
    """Standard deviations at the primary visit, under MAR."""

    outcome: float
    residual: float


def spread(mar: ShiftedFits, trial: Trial, imputations: Imputations) -> Spread:
    subjects, missing = len(trial.arm), trial.missing[:, trial.primary]
    # Conditional means lack the scatter that drawn values have, so its expected share is added back.
    unseen = imputations.unseen_variance() if missing.any() else np.empty(0)
    total = mar.averaged(mar.total_squares) + unseen.sum() * (1 - 1 / subjects)
    residual = mar.averaged(mar.residual_products[:, 0, 0]) + unseen @ (1 - mar.model.leverage[missing])
    return Spread(float(np.sqrt(total / (subjects - 1))), float(np.sqrt(residual / mar.model.df)))


def _jumps_at_one_visit(trial: Trial, analysis: Analysis) -> Floats:
    """(arms,): how far jump to reference would move each effect, or NaN where only running it can tell.

    At one visit it takes from each imputed outcome its arm's coefficient in the imputation model.
    """
    missing, arms = trial.missing[:, 0], len(trial.arms)
    retrieved = (trial.after_event & ~trial.missing).any()
    if len(trial.visits) > 1 or retrieved or analysis.has_margin or trial.supplied is not None:
        return np.full(arms, np.nan)
    design = trial.design(*trial.covariates, *trial.auxiliaries)
    coefficients = np.linalg.lstsq(design[~missing], trial.outcome[~missing, 0])[0]
    lost = coefficients[trial.arm] * (trial.after_event[:, 0] & (trial.arm > 0))
    return np.asarray(np.linalg.lstsq(trial.design(*trial.covariates), -lost)[0][:arms], dtype=float)


def yardsticks(
    trial: Trial, analysis: Analysis, fits: dict[str, ShiftedFits], sds: Spread, points: pd.DataFrame
) -> Frames:
    """A row for each delta that was solved under MAR: in the compared arm, and in the control."""
    mar, missing = fits["mar"], trial.missing[:, trial.primary]
    outcome = trial.outcome[:, trial.primary].copy()
    outcome[missing] = mar.mean_filled
    weights = np.zeros(len(outcome))
    weights[missing] = mar.mean_weights
    shifted = multipliers(trial, analysis.delta)[:, trial.primary] > 0
    low, high = analysis.outcome.range or (-np.inf, np.inf)

    jumps = _jumps_at_one_visit(trial, analysis)

    rows = []
    for point in points[(points.strategy == "mar") & points.value.notna()].to_dict("records"):
        arm, delta = trial.arms.index(point["arm"]), point["value"]
        moved_arm = arm if point["sweep"] == "delta" else 0
        in_arm = trial.arm == moved_arm
        effect, slope = mar.averaged(mar.estimates[:, arm])[[0, 1 + moved_arm]]
        mean_shift = delta * weights[in_arm & shifted].mean()
        implied = outcome[in_arm & shifted].mean() + mean_shift
        j2r = fits["j2r"].effect(arm).unshifted().value[0] if "j2r" in fits else effect + jumps[arm]
        rows.append(
            {
                "sweep": point["sweep"],
                "arm": point["arm"],
                "shifted_arm": trial.arms[moved_arm],
                "shifted": (in_arm & shifted).sum(),
                "delta": delta,
                "mean_shift": mean_shift,
                "outcome_sd": sds.outcome,
                "residual_sd": sds.residual,
                "outcome_sds": abs(mean_shift) / sds.outcome,
                "residual_sds": abs(mean_shift) / sds.residual,
                "effect_multiple": abs(mean_shift / effect) if effect else np.nan,
                "mar_mean": implied - mean_shift,
                "implied_mean": implied,
                "implied_in_range": low <= implied <= high,
                "observed_mean": outcome[in_arm & ~missing].mean(),
                "control_mean": outcome[trial.arm == 0].mean(),
                "control_observed_mean": outcome[(trial.arm == 0) & ~missing].mean(),
                "j2r_delta": (j2r - effect) / slope,
            }
        )
    return {"yardsticks": pd.DataFrame(rows)} if rows else {}
