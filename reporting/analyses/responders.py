"""Everything that follows imputation for a responder outcome: estimates, the delta sweep and the grid."""

import numpy as np
import pandas as pd

from reporting.analyses.delta import Comparison, delta_sweep
from reporting.analyses.imputations import Imputations
from reporting.analyses.imputed_values import imputed_values
from reporting.analyses.responder_estimates import estimate_tables, responder_models, without_imputation
from reporting.analyses.responder_grid import ArmCounts, responder_grid
from reporting.analyses.response import direction, imputed_by_arm, responded
from reporting.analyses.results import criterion, joined
from reporting.plan.schema import Analysis
from reporting.stats.arrays import Bools, Floats
from reporting.stats.responders.completions import Completions, Imputed
from reporting.stats.responders.shifted import ResponderEffect
from reporting.stats.roots import Search
from reporting.stats.tipping import Criterion
from reporting.tables import Frames
from reporting.trial.model import Trial

Effects = dict[tuple[str, str], ResponderEffect]  # by strategy and compared arm


def responders(trial: Trial, analysis: Analysis, imputations: Imputations) -> Frames:
    missing, responses = trial.missing[:, trial.primary], responded(trial, analysis)
    missing_by_arm = [np.flatnonzero(missing & (trial.arm == arm)) for arm in range(len(trial.arms))]
    parts = [without_imputation(trial, analysis, responses)]
    models = responder_models(trial, responses, ~missing, np.ones_like(missing))
    measure, refit_all = analysis.test.measure, analysis.delta.refit_all or trial.supplied is not None

    imputed = {name: imputed_by_arm(trial, analysis, imputations, name) for name in imputations.strategies}
    effects: Effects = {}
    for strategy, by_arm in imputed.items():
        for model in models:
            completions = Completions(model, responses, missing_by_arm, by_arm)
            parts.append(estimate_tables(trial, analysis, strategy, model, completions.unshifted))
            if measure in completions.unshifted:
                for arm, name in enumerate(trial.arms[1:], start=1):
                    effects[strategy, name] = ResponderEffect(completions, measure, arm, refit_all)

    parts += [_sweep(trial, analysis, effects, imputed), _rates(trial, responses, imputed)]
    if missing.any():
        control, *others = _arm_counts(trial, responses, imputed["mar"])
        parts += [
            responder_grid(arm, control, criterion(analysis))
            for arm in others
            if arm.missing + control.missing
        ]
        if analysis.kind == "threshold":
            parts.append(imputed_values(trial, analysis, imputations))
    return joined(parts)


def _sweep(trial: Trial, analysis: Analysis, effects: Effects, imputed: dict[str, list[Imputed]]) -> Frames:
    scale = (
        1.0 if analysis.kind == "yes_no" else float(np.nanstd(trial.outcome[:, trial.primary], ddof=1)) or 1.0
    )
    reach = max(np.abs([arm.span for by_arm in imputed.values() for arm in by_arm]).max() / scale, 1)
    # The result moves in steps, a subject at a time; few imputations make the steps worth locating closely.
    search = Search(scale, reach, tolerance=1e-4 if trial.supplied is None else 1e-8)
    comparisons = [Comparison(strategy, effect.arm, effect) for (strategy, _), effect in effects.items()]
    frames = delta_sweep(trial, analysis, comparisons, search, harmful=-direction(analysis))

    for name in frames.keys() - {"shifted"}:
        frame = frames[name]
        rates = [
            (imputed[strategy][trial.arms.index(arm)].rate(active), imputed[strategy][0].rate(control))
            for strategy, arm, (active, control) in zip(
                frame.strategy, frame.arm, _shifts(frame), strict=True
            )
        ]
        frame[["missing_rate_active", "missing_rate_control"]] = rates
    return frames | _refits(effects, frames["tipping_points"], criterion(analysis))


def _shifts(frame: pd.DataFrame) -> Floats:
    """(rows, 2): the deltas in the compared arm and the control, from any of the sweep's tables."""
    if "delta_active" in frame:
        return frame[["delta_active", "delta_control"]].to_numpy()
    value, in_active = (
        (frame.delta, frame.shifted == "active")
        if "delta" in frame
        else (frame.value, frame.sweep == "delta")
    )
    return np.column_stack([value.where(in_active, 0), value.where(~in_active, 0)])


def _refits(effects: Effects, points: pd.DataFrame, test: Criterion) -> Frames:
    """How many imputations are refitted at a shift, and the error that leaves at each tipping point."""
    rows = []
    for strategy, arm, sweep, shift in zip(
        points.strategy, points.arm, points.sweep, _shifts(points), strict=True
    ):
        effect, error = effects[strategy, arm], np.nan
        if not np.isnan(shift).any():
            exact = effect.replicates(shift).pooled()
            error = float(abs(test.clearance(effect.at(shift[None]))[0] - test.clearance(exact)) / exact.se)
        counts = {"imputations": effect.completions.count, "refitted": effect.refitted}
        rows.append({"sweep": sweep, "strategy": strategy, "arm": arm, **counts, "limit_error_in_se": error})
    return {"responder_refits": pd.DataFrame(rows)}


def _arm_counts(trial: Trial, responses: Bools, imputed: list[Imputed]) -> list[ArmCounts]:
    sizes, seen = np.bincount(trial.arm), np.bincount(trial.arm[responses], minlength=len(trial.arms))
    return [
        ArmCounts(name, sizes[arm], seen[arm], each.surplus.shape[1], each.responds(0).sum(axis=1))
        for arm, (name, each) in enumerate(zip(trial.arms, imputed, strict=True))
    ]


def _rates(trial: Trial, responses: Bools, imputed: dict[str, list[Imputed]]) -> Frames:
    rows = [
        {"strategy": strategy, "arm": arm.name, "n": arm.subjects, "observed": arm.subjects - arm.missing}
        | {"responders": arm.responders, "observed_rate": arm.observed_rate, "missing": arm.missing}
        | {"missing_rate": each.rate(0)}
        for strategy, by_arm in imputed.items()
        for arm, each in zip(_arm_counts(trial, responses, by_arm), by_arm, strict=True)
    ]
    return {"responder_rates": pd.DataFrame(rows)}
