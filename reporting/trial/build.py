"""From an analysis's files to its `Trial`, or to every problem that stands in the way."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from reporting.plan.fields import EVERY_COLUMN
from reporting.plan.rules import layout_problems
from reporting.plan.schema import Analysis, Kind
from reporting.stats.visits import follow_up
from reporting.trial.estimable import model_problems
from reporting.trial.model import Trial, Variable
from reporting.trial.outcomes import find_outcomes
from reporting.trial.population import Population, find_population, home_of
from reporting.trial.problems import Problems
from reporting.trial.read import Reader, read_dataset
from reporting.trial.rows import Rows
from reporting.trial.subjects import (
    event_reasons,
    find_arms,
    find_events,
    find_reasons,
    find_variable,
    named_reasons,
)
from reporting.trial.supplied import find_supplied
from reporting.trial.visits import outcome_columns, primary_visit, visit_names

_Named = Mapping[str, tuple[str, ...]]  # a key of the plan, and the values that it names
_KEYS = {"data": "data", "subjects": "subjects", "imputations": "imputation"}


def load_trial(analysis: Analysis, read: Reader | None = None) -> Trial:
    problems = Problems()
    files = _opened(analysis, read or partial(read_dataset, needed=analysis.columns), problems)
    population = problems.attempt(find_population, analysis, files["data"], files.get("subjects"))
    if population is None:
        raise problems.refusal()

    trial = _assemble(analysis, population, problems)
    problems.add(model_problems(trial, analysis))
    if "imputations" in files:
        supplied = problems.attempt(find_supplied, analysis, files["imputations"], population, trial.outcome)
        trial = replace(trial, supplied=supplied)
    problems.stop_if_any()
    return trial


def data_problems(analyses: Mapping[str, Analysis]) -> list[str]:
    """For a plan that was refused: what its data would be refused for, once the plan is mended."""
    read = cache(partial(read_dataset, needed={name for each in analyses.values() for name in each.columns}))
    found: dict[str, str] = {}
    for name, analysis in analyses.items():
        problems = Problems()
        if any(layout_problems(analysis)):
            problems.attempt(_opened, analysis, read, problems)
        else:
            problems.attempt(load_trial, analysis, read)
        found = found | {problem: name for problem in problems.found if problem not in found}
    return [f"Analysis {name}: {problem}" for problem, name in found.items()]


def _opened(analysis: Analysis, read: Reader, problems: Problems) -> dict[str, Rows]:
    files = {}
    for role, source in analysis.files.items():
        if dataset := problems.attempt(read, source.file, source.layout):
            files[role] = Rows.every(dataset, source, _KEYS[role])
    if not analysis.files.keys() - {"imputations"} <= files.keys():
        raise problems.refusal()
    _check_names(analysis, files, problems)
    return files


def _variables(analysis: Analysis) -> dict[str, Mapping[str, Kind]]:
    return {
        "covariates": analysis.covariates,
        "auxiliary": analysis.auxiliary,
        "selection.predictors": analysis.selection.predictors,
        "test.strata": dict.fromkeys(analysis.test.strata, "categorical"),
    }


def _check_names(analysis: Analysis, files: Mapping[str, Rows], problems: Problems) -> None:
    """Every column and value that the plan names, looked for in the whole files, each on its own."""
    data, subjects = files["data"], files.get("subjects")

    def look(name: str | None, key: str, rows: Rows | None = None, values: _Named | None = None) -> None:
        home = rows or (problems.attempt(home_of, name, key, data, subjects) if name else None)
        if name and home and (column := problems.attempt(home.column, name, key)):
            for values_key, wanted in (values or {}).items():
                problems.attempt(column.require, wanted, values_key)

    for rows in files.values():
        look(analysis.subject, "subject", rows)
    look(analysis.arm.column, "arm.column", values={"arm.control": (analysis.arm.control,)})
    if analysis.visit:
        look(analysis.visit.column, "visit.column", data, {"visit.order": analysis.visit.order})
    names, key = outcome_columns(analysis)
    for name in names:
        look(name, key, data)
    wide_outcome = {analysis.outcome.column} if key == "visit.columns" else set()
    named = {
        **_variables(analysis),
        "labels": [name for name in analysis.labels if name not in wide_outcome],
        "missing_codes": [name for name in analysis.missing_codes if name != EVERY_COLUMN],
    }
    for key, columns in named.items():
        for name in columns:
            look(name, key)
    look(analysis.events.first_visit, "events.first_visit")
    look(analysis.events.reason, "events.reason", values=named_reasons(analysis))


def _assemble(analysis: Analysis, population: Population, problems: Problems) -> Trial:
    arms = problems.attempt(find_arms, analysis, population)
    outcomes = problems.attempt(find_outcomes, analysis, population)
    variables: dict[str, tuple[Variable, ...]] = {}
    for key, kinds in _variables(analysis).items():
        found = [problems.attempt(find_variable, analysis, population, *item, key) for item in kinds.items()]
        variables[key] = tuple(filter(None, found))
    event = problems.attempt(find_events, analysis, population)
    recorded = problems.attempt(find_reasons, analysis, population)
    if problems.found or arms is None or outcomes is None or recorded is None:
        raise problems.refusal()

    visits = visit_names(analysis)
    event = follow_up(~np.isnan(outcomes.values)) if event is None else event
    reasons, reason = event_reasons(analysis, recorded, event < len(visits))
    return Trial(
        arms=arms.names,
        arm=arms.of_subject,
        arm_label=arms.label,
        visits=visits,
        primary=primary_visit(analysis),
        outcome=outcomes.values,
        outcome_label=outcomes.label,
        event=event,
        reasons=reasons,
        reason=reason,
        covariates=variables["covariates"],
        auxiliaries=variables["auxiliary"],
        predictors=variables["selection.predictors"],
        strata=variables["test.strata"],
        accounting=(*population.accounting, *outcomes.accounting),
    )
