"""Everything that follows imputation for a continuous outcome: estimates, sweeps and yardsticks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from reporting.analyses.delta import Comparison, delta_sweep
from reporting.analyses.grids import Axis
from reporting.analyses.results import criterion, joined, replicate_frame, shifted_arms
from reporting.analyses.subgroups import subgroup_table
from reporting.endpoints.by_visit.data.model import Trial
from reporting.endpoints.by_visit.imputation.imputations import JointImputations
from reporting.endpoints.by_visit.imputation.imputed_values import imputed_values
from reporting.endpoints.by_visit.imputation.replicates import Modelled
from reporting.endpoints.by_visit.imputation.shifts import movable, shifted_table
from reporting.endpoints.by_visit.places import every_place
from reporting.endpoints.continuous.analysed import Analysed
from reporting.endpoints.continuous.estimates import complete_cases, estimate_tables
from reporting.endpoints.continuous.imputed import Analyser, refusing_unfit
from reporting.endpoints.continuous.keys import Continuous
from reporting.endpoints.continuous.mmrm import mmrm_among
from reporting.endpoints.continuous.pattern_mixture import pattern_mixture
from reporting.endpoints.continuous.yardsticks import Spread, spread, yardsticks
from reporting.results.files import Frames
from reporting.stats.arrays import Bools, Floats
from reporting.stats.inference import Estimate
from reporting.stats.normal.model import Unfit


def continuous(trial: Trial, analysis: Continuous, imputations: JointImputations) -> Frames:
    with refusing_unfit(analysis):
        return joined(_tables(Analyser(trial, analysis, imputations)))


def _tables(analyser: Analyser) -> Iterator[Frames]:
    trial, analysis, imputations = analyser.trial, analyser.analysis, analyser.imputations
    test, tested = (
        criterion(analysis, trial),
        {name: analyser.deltas(name) for name in imputations.strategies},
    )
    yield from _described(analyser)
    yield from complete_cases(trial, analysis, test)
    for strategy, each in _everywhere(analyser, tested):
        yield estimate_tables(
            trial, test, strategy, each.results(), visit=each.place.name, subjects=len(trial.arm)
        )
    if analysis.leading == "penalty":
        results = tested[analysis.swept].results(_penalty(analyser))
        yield estimate_tables(
            trial, test, "penalty", results, visit=analyser.place.name, subjects=len(trial.arm)
        )
    yield from _replicates(trial, tested)
    yield subgroup_table(trial, test, lambda among: _main_among(analyser, among))

    sds = spread(tested["mar"], trial, imputations)
    deltas = _sweep(analyser, tested, sds)
    yield shifted_table(trial, analysis.delta) | deltas
    if analyser.place.missing.any():
        jumped = tested.get("j2r") or _jump_for_yardstick(analyser)
        yield yardsticks(analyser, tested, jumped, sds, deltas["tipping_points"])
        yield imputed_values(trial, analysis, imputations)
    if analysis.runs("pattern_mixture"):
        yield pattern_mixture(analyser, sds)


def _described(analyser: Analyser) -> Iterator[Frames]:
    row: dict[str, object] = {
        "analysis": analyser.analysis.model.analysis,
        "variance": "robust" if analyser.model.robust else "model",
        "smallest_arm_df": analyser.model.most_df,
    }
    if chosen := analyser.mmrm:
        row |= {"covariance": chosen.covariance, "structure": chosen.structure}
        row["corrected"] = None if chosen.structure == "unstructured" else chosen.fit.corrected
        yield chosen.table("completed")
    yield {"analysis_model": pd.DataFrame([row])}


def _everywhere(analyser: Analyser, tested: dict[str, Analysed]) -> Iterator[tuple[str, Analysed]]:
    """Each strategy at each place where it has a result."""
    places = [
        each for each in every_place(analyser.trial) if {*each.visits} <= {*analyser.trial.imputed_visits}
    ]
    others = [place for place in places if place.name != analyser.place.name]
    found = {
        (name, each.place.name): each for name, each in analyser.elsewhere([] if analyser.mmrm else others)
    }
    for strategy, own in tested.items():
        for place in [own.place] if analyser.analysis.imputation.primary_only(strategy) else places:
            # One fit of the MMRM has every visit.
            yield strategy, found.get((strategy, place.name)) or replace(own, place=place)


def _penalty(analyser: Analyser) -> Floats | None:
    """(arms,)"""
    axis, penalty = Axis(analyser.analysis.multiplies), analyser.analysis.delta.penalty
    return None if penalty is None else axis.penalty(len(analyser.trial.arms), penalty)


def _replicates(trial: Trial, tested: dict[str, Analysed]) -> Iterator[Frames]:
    for strategy, each in tested.items():
        for arm in range(1, len(trial.arms)) if each.ancova.pooling == "rubin" else ():
            if replicates := each.effect(arm).replicates(np.zeros(0)):
                yield {"replicates": replicate_frame(replicates, strategy=strategy, arm=trial.arms[arm])}


def _main_among(analyser: Analyser, among: Bools) -> Estimate | None:
    trial, analysis = analyser.trial, analyser.analysis
    if analysis.leading == "mmrm":
        return mmrm_among(trial, analysis, among)
    within, sizes = replace(analyser, among=among), np.bincount(trial.arm[among], minlength=len(trial.arms))
    # An arm's only subject is fitted exactly, so its spread would count for nothing.
    if among.sum() <= within.model.basis.shape[1] or (analyser.mmrm and sizes.min() < 2) or sizes[0] < 2:
        return None
    try:
        found = within.deltas(analysis.swept).effects(_penalty(analyser))
    except Unfit:
        return None
    return replace(found, value=np.where(sizes[1:] < 2, np.nan, found.value))


def _sweep(analyser: Analyser, tested: dict[str, Analysed], sds: Spread) -> Frames:
    trial, analysis = analyser.trial, analyser.analysis

    def comparison(strategy: str, arm: int) -> Comparison:
        each = tested[strategy].sketches(arm, (arm, 0), criterion(analysis, trial))
        # Only the main strategy's boundary and grid are printed. A second programmer checks the plan's grid.
        bounded, tabulated = each.for_drawing, each.for_drawing
        if strategy == analysis.swept:
            bounded, tabulated = each.for_roots, each.for_tables
        if analysis.delta.active is not None or analysis.delta.control is not None:
            tabulated = each.exact
        return Comparison(
            strategy,
            arm,
            each.for_roots,
            each.exact,
            lambda _: bounded,
            lambda _: tabulated,
            each.for_drawing,
            each.for_interval,
        )

    comparisons = [comparison(strategy, arm) for strategy in tested for arm in range(1, len(trial.arms))]
    shifted = movable(trial, analysis.delta)
    sizes = partial(yardsticks, analyser, tested, None, sds) if analysis.outcome.range else None
    search = analyser.search(sds.outcome)
    frames = delta_sweep(trial, analysis, comparisons, shifted, search, -analysis.benefit, yardsticks=sizes)
    if "delta_steps" in frames:
        frames["delta_steps"] = _with_means(analyser, tested[analysis.swept], frames["delta_steps"])
    return frames


def _with_means(analyser: Analyser, fits: Analysed, steps: pd.DataFrame) -> pd.DataFrame:
    """The adjusted mean of the arm that is shifted, at each step."""
    axis, means = Axis(analyser.analysis.multiplies), []
    for arm, delta in zip(shifted_arms(analyser.trial, steps), steps.delta, strict=True):
        means.append(fits.mean(arm, (arm,)).at(axis.solved([[delta]])).value[0])
    return steps.assign(adjusted_mean=axis.shown(means))


def _jump_for_yardstick(analyser: Analyser) -> Analysed | None:
    """Jump to reference where the plan does not run it, unless it would need a model of its own or, with a
    margin, would favour non-inferiority."""
    trial, imputations = analyser.trial, analyser.imputations
    retrieved = (trial.after_event & ~np.isnan(trial.measured)).any()
    if not isinstance(imputations, Modelled) or retrieved or analyser.analysis.has_margin:
        return None
    return analyser.on(imputations.under("j2r")).shifted("j2r", np.empty((len(trial.arm), 0)))
