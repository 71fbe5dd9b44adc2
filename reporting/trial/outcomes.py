"""The outcome as subjects by visits, from long or wide rows."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reporting.errors import Refusal
from reporting.plan.matching import fold, listing, quoted, suggest
from reporting.plan.schema import Analysis, Responder
from reporting.stats.arrays import Floats
from reporting.trial.chronology import refuse_disorder
from reporting.trial.columns import Column
from reporting.trial.measurements import label_of, measured, missing_codes
from reporting.trial.model import Count
from reporting.trial.population import Population, refuse_repeats
from reporting.trial.problems import Problems
from reporting.trial.rows import Rows
from reporting.trial.visits import outcome_columns, primary_column, visit_names, visit_of

_DERIVATION = "DTYPE"
# ADaM's labels, such as "Analysis Value", do not say what was measured. PARAM does.
_OF_PARAMETER = {
    "aval": "",
    "avalc": "",
    "chg": "Change from baseline in ",
    "pchg": "Percent change from baseline in ",
}


@dataclass(frozen=True)
class Outcomes:
    values: Floats  # (subjects, visits)
    label: str
    accounting: tuple[Count, ...]


def find_outcomes(analysis: Analysis, population: Population) -> Outcomes:
    visit = visit_of(analysis, population.data.rows, population.data.subject)
    planned = visit >= 0
    rows, subject, visit = population.data.rows.at(planned), population.data.subject[planned], visit[planned]
    names, key = outcome_columns(analysis)
    long = bool(analysis.visit and analysis.visit.column)
    rule = "a row a subject and visit" if long else "a row a subject, unless the plan names a visit column"

    problems = Problems()
    problems.attempt(refuse_repeats, rows, subject, population.identifiers, rule, visit)
    if analysis.visit:
        problems.attempt(refuse_disorder, analysis.visit, rows, visit)
    columns = [problems.attempt(rows.column, name, key) for name in names]
    cells = [problems.attempt(outcome_values, analysis, column) for column in columns if column]
    readable = [values for values in cells if values is not None]
    used = np.asarray(~np.isnan(readable).all(axis=0)) if readable else np.ones(len(rows), dtype=bool)
    derived = problems.attempt(_derived_rows, rows.at(used))
    problems.stop_if_any()

    outcome = np.full((len(population), len(visit_names(analysis))), np.nan)
    for offset, values in enumerate(readable):
        outcome[subject, visit + offset] = values
    if analysis.kind == "yes_no":
        check_two_valued(analysis, [column for column in columns if column])
    elif analysis.outcome.responder:
        _check_threshold(analysis.outcome.responder, outcome[~np.isnan(outcome)])
    seen = (~np.isnan(outcome)).sum(axis=1)
    complete, unseen = int((seen == outcome.shape[1]).sum()), int((seen == 0).sum())
    counts = (
        Count("data", "other_visit", "rows", int((~planned).sum())),
        Count("data", "no_outcome", "rows", int((~used).sum())),
        Count("data", "used", "rows", int(used.sum())),
        Count("data", "analysed", "subjects", len(population)),
        Count("data", "complete", "subjects", complete),
        Count("data", "incomplete", "subjects", len(population) - complete - unseen),
        Count("data", "no_outcome", "subjects", unseen),
        Count("data", "no_row", "subjects", len(population) - len(np.unique(population.data.subject))),
        *([Count("data", "derived", "rows", derived)] if derived else []),
    )
    name = primary_column(analysis)
    label = label_of(analysis, _with_parameter(rows.column(name, key), rows), analysis.outcome.column or name)
    return Outcomes(outcome, label, counts)


def _with_parameter(column: Column, rows: Rows) -> Column:
    with suppress(Refusal):
        if fold(column.name) in _OF_PARAMETER and rows.has("PARAM"):
            parameters = rows.column("PARAM", "data").categories().names
            if len(parameters) == 1:
                return replace(column, label=_OF_PARAMETER[fold(column.name)] + parameters[0])
    return column


def outcome_values(analysis: Analysis, column: Column) -> Floats:
    responder = analysis.outcome.responder
    if responder is None or responder.equals is None:
        return measured(analysis, column, analysis.outcome.range)
    named = (responder.equals, *responder.others)
    found = column.categories(missing_codes(analysis, column)).without_missing_marks(named)
    return np.where(found.cells < 0, np.nan, found.positions(named) == 0)


def _check_threshold(responder: Responder, observed: Floats) -> None:
    """A threshold beyond every outcome is in other units, or meant for another column."""
    if (threshold := responder.threshold) is None or not len(observed):
        return
    low, high = observed.min(), observed.max()
    if max(low - threshold, threshold - high) > 1e-6 * (high - low):
        raise Refusal(
            f"outcome.responder: the outcomes run from {low:.4g} to {high:.4g}, so a threshold of "
            f"{threshold:g} puts them all on one side. Check its sign and units, and outcome.column."
        )


def check_two_valued(analysis: Analysis, columns: list[Column], need_response: bool = True) -> None:
    """A third value, such as `Unknown`, must not count as a failure unless the plan says that it is one."""
    responder = analysis.outcome.responder or Responder()
    named = (responder.equals or "", *responder.others)
    held: dict[str, tuple[str, int]] = {}
    for column in columns:
        found = column.categories(missing_codes(analysis, column)).without_missing_marks(named)
        held |= {fold(name): (name, k) for name, k in zip(found.names, found.matches(named), strict=True)}
    unnamed = [name for name, position in held.values() if position < 0]
    if need_response and not any(position == 0 for _, position in held.values()):
        advice = suggest(named[0], [name for name, _ in held.values()])
        raise Refusal(f"outcome.responder.equals: {columns[0]} has no {quoted(named[0])}. {advice}")
    if len(unnamed) > (0 if responder.others else 1):
        raise Refusal(
            f"{columns[0]} has {listing(unnamed)} beside {listing(named)}. List the values that mean no "
            "response under outcome.responder.others, and any that mean missing under missing_codes."
        )


def _derived_rows(rows: Rows) -> int:
    """ADaM marks a carried-forward or otherwise derived value in DTYPE. Only the plan can let one in."""
    if not rows.has(_DERIVATION):
        return 0
    column = rows.column(_DERIVATION, "data")
    found = column.categories().without_missing_marks()
    count = int((found.cells >= 0).sum())
    if count and fold(_DERIVATION) not in map(fold, rows.source.where):
        raise Refusal(
            f"{column} marks {count:,} of the outcomes as derived ({listing(found.names)}), not observed. "
            f'To treat them as missing, add DTYPE: "" to data.where. To analyse them as if observed, add '
            f'DTYPE: ["", {listing(found.names)}].'
        )
    return count
