"""Fit the imputation model of a continuous outcome, once for each set of outcomes that a strategy uses."""

from dataclasses import replace
from typing import Literal

import numpy as np

from reporting.analyses.imputations import Imputations, Row
from reporting.analyses.normal_model import SIMPLIFY, TrialModel, trial_model
from reporting.analyses.replicates import Assumption, Modelled, Stored
from reporting.plan.schema import Analysis
from reporting.stats.arrays import Bools
from reporting.stats.normal.jackknife import leave_each_out
from reporting.stats.normal.model import Parameters
from reporting.stats.normal.posterior import Chains, draw_posterior
from reporting.stats.normal.reml import fit_reml
from reporting.trial.model import Trial


def impute(trial: Trial, analysis: Analysis, rng: np.random.Generator) -> Imputations:
    method = analysis.imputation.method
    if trial.supplied is not None:
        row = _model_row("mar", ["mar"], method, len(trial.supplied), "none")
        return Stored(
            "rubin", ("mar",), trial.missing, trial.primary, trial.supplied, {"imputation_model": [row]}
        )

    choices = _choices(trial, analysis)
    pooling: Literal["rubin", "jackknife"] = "rubin" if method == "bayesian" else "jackknife"
    count = analysis.imputation.count if pooling == "rubin" else len(trial.arm) + 1
    if not trial.missing.any():
        row = _model_row("mar", list(choices), method, count, "none")
        nothing = np.empty((count, 0))
        return Stored(
            pooling, tuple(choices), trial.missing, trial.primary, nothing, {"imputation_model": [row]}
        )

    named = trial_model(trial, *trial.covariates, *trial.auxiliaries)
    # Every fit starts from the same seed, so none depends on which others the plan asks for.
    chain_seed, noise_seed = rng.integers(2**63, size=2).tolist()
    fitted: dict[str, Parameters] = {}
    tables: dict[str, list[Row]] = {"imputation_model": []}
    for strategies, left_out in _distinct_fits(trial, choices):
        parameters, iterations, chains = _fit(named, left_out, trial, analysis, chain_seed)
        fitted |= dict.fromkeys(strategies, parameters)
        sampler = "jackknife" if pooling == "jackknife" else "chains" if chains else "exact"
        row = _model_row(strategies[0], strategies, method, count, sampler, chains)
        used = int((~trial.missing & ~left_out).sum())
        row |= {
            "outcomes_fitted": used,
            "outcomes_left_out": int(left_out.sum()),
            "reml_iterations": iterations,
        }
        tables["imputation_model"].append(row)
        if chains:
            tables.setdefault("mixing", []).extend(
                {"model": strategies[0], **vars(one)} for one in chains.mixing
            )
    assumptions = {name: Assumption(by_subject, fitted[name]) for name, by_subject in choices.items()}
    return Modelled(
        pooling, named.model, len(trial.arms), trial.primary, trial.event, assumptions, noise_seed, tables
    )


def _choices(trial: Trial, analysis: Analysis) -> dict[str, tuple[str, ...]]:
    """Each subject's strategy, under each strategy that runs."""
    affected = (trial.event < len(trial.visits)).tolist()
    choices: dict[str, tuple[str, ...]] = {
        name: tuple(name if event else "mar" for event in affected) for name in analysis.strategies
    }
    if by_reason := analysis.imputation.by_reason:
        # No event is reason -1, the last.
        names = [*(by_reason.get(reason, "mar") for reason in trial.reasons), "mar"]
        choices["by_reason"] = tuple(names[reason] for reason in trial.reason.tolist())
    return choices


def _distinct_fits(trial: Trial, choices: dict[str, tuple[str, ...]]) -> list[tuple[list[str], Bools]]:
    """The strategies that share a fit, and what it leaves out: outcomes after an event that is not MAR."""
    fits: dict[bytes, tuple[list[str], Bools]] = {}
    for name, by_subject in choices.items():
        left_out = trial.after_event & ~trial.missing & (np.array(by_subject) != "mar")[:, None]
        fits.setdefault(left_out.tobytes(), ([], left_out))[0].append(name)
    return list(fits.values())


def _fit(
    named: TrialModel, left_out: Bools, trial: Trial, analysis: Analysis, seed: int
) -> tuple[Parameters, int, Chains | None]:
    what = "The imputation model" + (" without the outcomes after an event" if left_out.any() else "")
    with named.refusing(f"{what} could not be fitted"):
        fit = fit_reml(replace(named.model, outcome=np.where(left_out, np.nan, trial.outcome)))
    if analysis.imputation.method == "conditional_mean":
        failed = f"{what} could not be refitted without each subject in turn, as the jackknife needs"
        with named.refusing(failed, f"{SIMPLIFY} Or set imputation.method to bayesian."):
            return leave_each_out(fit), fit.iterations, None
    with named.refusing(f"{what} gave no usable draws"):
        draws, chains = draw_posterior(
            fit, analysis.imputation.count, len(trial.arms), np.random.default_rng(seed)
        )
    return draws, fit.iterations, chains


def _model_row(
    name: str, strategies: list[str], method: str, count: int, sampler: str, chains: Chains | None = None
) -> Row:
    return {
        "model": name,
        "strategies": " ".join(strategies),
        "method": method,
        "sampler": sampler,
        "count": count,
        "outcomes_fitted": None,
        "outcomes_left_out": None,
        "reml_iterations": None,
        "chains": chains.count if chains else None,
        "burn_in": chains.burn_in if chains else None,
        "thinning": chains.thinning if chains else None,
        "lengthened": chains.lengthened if chains else None,
    }
