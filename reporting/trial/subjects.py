"""What is known of each subject: the arm, the baseline variables and the intercurrent event."""

from dataclasses import dataclass

import numpy as np

from reporting.errors import Refusal
from reporting.plan import limits
from reporting.plan.matching import fold, listing, natural_order, quoted, suggest
from reporting.plan.schema import Analysis, Kind
from reporting.stats.arrays import Bools, Ints
from reporting.trial.columns import Categories
from reporting.trial.measurements import label_of, measured, missing_codes
from reporting.trial.model import Variable
from reporting.trial.numbers import looks_missing
from reporting.trial.population import Population
from reporting.trial.problems import first_few
from reporting.trial.visits import visit_names


@dataclass(frozen=True)
class Arms:
    names: tuple[str, ...]  # the control first
    of_subject: Ints
    label: str


def find_arms(analysis: Analysis, population: Population) -> Arms:
    column, subject = population.column(analysis.arm.column, "arm.column")
    advice = (
        "Correct the data or, if subjects are numbered within each site, add a column that joins the two."
    )
    found = population.category_each(column, subject, column.categories(), advice)
    control = found.matches([analysis.arm.control]) == 0
    if not control.any():
        advice = suggest(analysis.arm.control, found.names)
        raise Refusal(f"arm.control: {column} has no {quoted(analysis.arm.control)}. {advice}")
    if len(blank := np.flatnonzero(found.cells < 0)):
        who = first_few((f"subject {quoted(population.identifiers[k])}" for k in blank), len(blank))
        raise Refusal(f"{column} gives no arm for {who}. Correct the data, or leave them out with where.")
    if control.all():
        raise Refusal(
            f"{column} holds only the control, {listing(found.names)}. There is nothing to compare."
        )
    if len(control) > limits.ARMS:
        raise Refusal(
            f"arm.column: {column} has {len(control):,} values, and the limit is {limits.ARMS} arms."
        )
    others = [name for name, is_control in zip(found.names, control, strict=True) if not is_control]
    names = (found.labels[int(control.argmax())], *others)
    column.refuse_slips(names, names)
    of_subject = np.where(control, 0, np.cumsum(~control))[found.cells]
    return Arms(names, of_subject, label_of(analysis, column, analysis.arm.column))


def find_variable(analysis: Analysis, population: Population, name: str, kind: Kind, key: str) -> Variable:
    """A missing value is filled from all arms together, with the mean or the commonest level."""
    column, subject = population.column(name, key)
    levels: tuple[str, ...] = ()
    if kind == "numeric":
        values = population.one_each(column, subject, measured(analysis, column))
    else:
        found = _levels(column.categories(missing_codes(analysis, column)))
        found = population.category_each(column, subject, found)
        values, levels = np.where(found.cells < 0, np.nan, found.cells), found.names
        column.refuse_slips(levels, levels)
    blank = np.isnan(values)
    given = values[~blank]
    if not len(given) or np.ptp(given) <= 1e-13 * np.abs(given).max():
        fault = "has the same value for every subject" if len(given) else "is blank for every subject"
        raise Refusal(f"{key}: {column} {fault} analysed. Remove it from the plan.")
    if len(levels) > min(limits.TERMS, len(population) - 1):
        raise Refusal(f"{key}: {column} has {len(levels):,} levels, too many. Pool them, or make it numeric.")
    values[blank] = np.bincount(given.astype(np.intp)).argmax() if levels else given.mean()
    chosen = analysis.imputation.by_visit
    by_visit = key in ("covariates", "auxiliary") and (
        kind == "numeric" if chosen is None else name in chosen
    )
    return Variable(name, label_of(analysis, column, name), values, levels, by_visit, int(blank.sum()))


def _levels(found: Categories) -> Categories:
    """`NA` is a level among words (North America), but a missing value among numbers."""
    codes = [code for code in found.codes if not looks_missing(code)]
    numbered = all(code.lstrip("+-").replace(".", "").replace(",", "").isdigit() for code in codes)
    return found.without_missing_marks() if numbered else found


def find_events(analysis: Analysis, population: Population) -> Ints | None:
    """Each subject's first affected visit, where the plan names a column for it."""
    if analysis.events.first_visit is None:
        return None
    visits = visit_names(analysis)
    column, subject = population.column(analysis.events.first_visit, "events.first_visit")
    found = column.categories(missing_codes(analysis, column)).without_missing_marks(visits)
    if (unknown := (found.cells >= 0) & (found.positions(visits) < 0)).any():
        advice = suggest(found.names[found.cells[unknown][0]], visits)
        raise Refusal(
            f"events.first_visit: {column} has {column.examples(unknown)}. It must name the first visit in "
            f"visit.order that the event affects, or be blank for no event. {advice}"
        )
    event = population.category_each(column, subject, found).positions(visits)
    return np.where(event < 0, len(visits), event)


def named_reasons(analysis: Analysis) -> dict[str, tuple[str, ...]]:
    return {
        "imputation.by_reason": tuple(analysis.imputation.by_reason),
        "delta.reasons": analysis.delta.reasons or (),
    }


def find_reasons(analysis: Analysis, population: Population) -> list[str]:
    """Each subject's recorded reason, spelled as the plan spells it where the plan names it."""
    if analysis.events.reason is None:
        return [""] * len(population)
    column, subject = population.column(analysis.events.reason, "events.reason")
    named = [reason for reasons in named_reasons(analysis).values() for reason in reasons]
    found = column.categories(missing_codes(analysis, column)).without_missing_marks(named)
    found = population.category_each(column, subject, found)
    column.refuse_slips(found.unmatched(named), named)
    names = [named[k] if k >= 0 else name for name, k in zip(found.names, found.matches(named), strict=True)]
    return [names[cell] if cell >= 0 else "" for cell in found.cells.tolist()]


def event_reasons(analysis: Analysis, recorded: list[str], has_event: Bools) -> tuple[tuple[str, ...], Ints]:
    """The distinct reasons of subjects with an event, and each subject's position in them or -1."""
    given = {reason for reason, counts in zip(recorded, has_event, strict=True) if counts}
    reasons = tuple(sorted(given, key=lambda reason: (not reason, natural_order(fold(reason)))))
    for key, named in named_reasons(analysis).items():
        if named and reasons and given.isdisjoint(named):
            raise Refusal(
                f"{key}: no analysed subject with an event has the reason {listing(named)}. "
                f"The events' reasons are {listing(reasons, 20)}."
            )
    positions = {reason: position for position, reason in enumerate(reasons)}
    return reasons, np.where(has_event, [positions.get(reason, -1) for reason in recorded], -1)
