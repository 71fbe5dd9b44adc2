"""Everything that follows imputation for a continuous outcome: estimates, sweeps and yardsticks."""

import numpy as np

from reporting.analyses.ancova import ancova, complete_cases, estimate_tables, fit_imputed, unweighted
from reporting.analyses.delta import Comparison, delta_sweep, shiftable
from reporting.analyses.imputations import Imputations
from reporting.analyses.imputed_values import imputed_values
from reporting.analyses.pattern_mixture import pattern_mixture
from reporting.analyses.replicates import Modelled
from reporting.analyses.results import criterion, joined
from reporting.analyses.yardsticks import spread, yardsticks
from reporting.plan.schema import Analysis
from reporting.stats.least_squares import LeastSquares
from reporting.stats.roots import Search
from reporting.stats.shifts import ShiftedFits
from reporting.tables import Frames
from reporting.trial.model import Trial


def continuous(trial: Trial, analysis: Analysis, imputations: Imputations) -> Frames:
    test, model = criterion(analysis), ancova(trial)
    parts = [complete_cases(trial, test)]
    primary: dict[str, ShiftedFits] = {}
    for strategy in imputations.strategies:
        for visit in trial.imputed_visits:
            if visit == trial.primary:
                fits = primary[strategy] = fit_deltas(trial, analysis, model, imputations, strategy)
            else:
                fits = _fit_unshifted(trial, model, imputations, strategy, visit)
            parts.append(estimate_tables(trial, fits, test, strategy, visit))

    sds = spread(primary["mar"], trial, imputations)
    deltas = sweep_deltas(trial, analysis, primary, sds.outcome)
    parts.append(deltas)
    if trial.missing[:, trial.primary].any():
        j2r = primary.get("j2r") or _jump_for_yardstick(trial, analysis, model, imputations)
        parts += [
            yardsticks(trial, analysis, primary["mar"], j2r, sds, deltas["tipping_points"]),
            imputed_values(trial, analysis, imputations),
        ]
    return joined([*parts, pattern_mixture(trial, analysis, model, imputations, sds)])


def fit_deltas(
    trial: Trial, analysis: Analysis, model: LeastSquares, imputations: Imputations, strategy: str
) -> ShiftedFits:
    """The primary visit's analysis. Shift k is a delta in arm k."""
    in_arm = (trial.arm[:, None] == np.arange(len(trial.arms))).astype(float)
    batches = shiftable(trial, analysis.delta, imputations, strategy)
    return fit_imputed(trial, model, imputations, trial.primary, batches, in_arm)


def _fit_unshifted(
    trial: Trial, model: LeastSquares, imputations: Imputations, strategy: str, visit: int
) -> ShiftedFits:
    batches = unweighted(imputations.filled(strategy, visit))
    return fit_imputed(trial, model, imputations, visit, batches, np.empty((len(trial.arm), 0)))


def _jump_for_yardstick(
    trial: Trial, analysis: Analysis, model: LeastSquares, imputations: Imputations
) -> ShiftedFits | None:
    """Jump to reference where the plan does not run it, unless it would need a model of its own or, with a
    margin, would favour non-inferiority."""
    retrieved = (trial.after_event & ~trial.missing).any()
    if not isinstance(imputations, Modelled) or retrieved or analysis.has_margin:
        return None
    return _fit_unshifted(trial, model, imputations.under("j2r"), "j2r", trial.primary)


def sweep_deltas(trial: Trial, analysis: Analysis, fits: dict[str, ShiftedFits], sd: float) -> Frames:
    comparisons = [
        Comparison(strategy, arm, fitted.effect(arm, shifts=(arm, 0)))
        for strategy, fitted in fits.items()
        for arm in range(1, len(trial.arms))
    ]
    return delta_sweep(trial, analysis, comparisons, Search(sd), harmful=-analysis.benefit)
