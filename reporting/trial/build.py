"""From an analysis's files to its `Trial`, or to every problem that stands in the way."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from reporting.plan.fields import EVERY_COLUMN
from reporting.plan.schema import Analysis, Kind
from reporting.trial.estimable import model_problems
from reporting.trial.model import Trial, Variable
from reporting.trial.outcomes import find_outcomes, outcome_columns, visit_names
from reporting.trial.population import Population, find_population, home_of
from reporting.trial.problems import Problems
from reporting.trial.read import Reader, read_dataset
from reporting.trial.rows import Rows
from reporting.trial.subjects import (
    dropout_events,
    event_reasons,
    find_arms,
    find_events,
    find_reasons,
    find_variable,
    named_reasons,
)
from reporting.trial.supplied import find_supplied

_KEYS = {"data": "data", "subjects": "subjects", "imputations": "imputation"}


def load_trial(analysis: Analysis, read: Reader = read_dataset) -> Trial:
    problems = Problems()
    files = {}
    for role, source in analysis.files.items():
        if dataset := problems.attempt(read, source.file, source.layout):
            files[role] = Rows.every(dataset, source, _KEYS[role])
    if not analysis.files.keys() - {"imputations"} <= files.keys():
        raise problems.refusal()
    _check_names(analysis, files, problems)
    population = problems.attempt(find_population, analysis.subject, files["data"], files.get("subjects"))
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
    read = cache(read_dataset)
    found: dict[str, str] = {}
    for name, analysis in analyses.items():
        problems = Problems()
        problems.attempt(load_trial, analysis, read)
        found = dict.fromkeys(problems.found, name) | found
    return [f"Analysis {name}: {problem}" for problem, name in found.items()]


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

    def look(name: str, key: str, values: tuple[str, ...] = (), rows: Rows | None = None) -> None:
        column = (rows or home_of(name, key, data, subjects)).column(name, key)
        if values:
            column.require(values, key)

    for rows in files.values():
        problems.attempt(look, analysis.subject, "subject", rows=rows)
    if problems.attempt(lambda: look(analysis.arm.column, "arm.column") is None):
        problems.attempt(look, analysis.arm.column, "arm.control", (analysis.arm.control,))
    visit = analysis.visit
    if visit and visit.column and (column := problems.attempt(data.column, visit.column, "visit.column")):
        problems.attempt(column.require, visit.order, "visit.order")
    names, key = outcome_columns(analysis)
    for name in names:
        problems.attempt(look, name, key, rows=data)
    events = analysis.events
    named = _variables(analysis) | {
        "events.first_visit": [events.first_visit],
        "labels": analysis.labels.keys() - {analysis.outcome.column},
        "missing_codes": analysis.missing_codes.keys() - {EVERY_COLUMN},
    }
    for key, columns in named.items():
        for name in sorted(filter(None, columns)):
            problems.attempt(look, name, key)
    if events.reason and problems.attempt(lambda: look(events.reason or "", "events.reason") is None):
        for key, reasons in named_reasons(analysis).items():
            problems.attempt(look, events.reason, key, reasons)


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
    event = dropout_events(np.isnan(outcomes.values)) if event is None else event
    reasons, reason = event_reasons(analysis, recorded, event < len(visits))
    return Trial(
        arms=arms.names,
        arm=arms.of_subject,
        arm_label=arms.label,
        visits=visits,
        primary=visits.index(analysis.visit.primary) if analysis.visit else 0,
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
