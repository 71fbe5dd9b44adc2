"""What several keys must agree on. Each problem starts with the key to change."""

import re
from collections.abc import Iterable, Iterator

from reporting.plan import limits
from reporting.plan.matching import CHOOSE, fold, listing, quoted, suggest
from reporting.plan.schema import Analysis, PatternMixture, Reading, Selection

_FOLDER_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def name_problems(names: Iterable[str]) -> Iterator[str]:
    """An analysis's name, in lower case, is its folder."""
    names = list(names)
    for name in names:
        folder = name.strip().lower()
        if not _FOLDER_NAME.fullmatch(folder):
            example = re.sub(r"[^a-z0-9]+", "-", folder)[:60].strip("-") or "primary"
            yield (
                f"analyses: {quoted(name)} cannot be a folder's name. Use up to 64 letters, digits, "
                f"hyphens and underscores, such as {quoted(example)}."
            )
        elif folder.startswith("overview"):
            yield f"analyses: {quoted(name)} starts like the overview's own files. Rename it."
    yield from _repeats("analyses", names)


def analysis_problems(analysis: Analysis) -> Iterator[str]:
    yield from layout_problems(analysis)
    for rule in (_outcome, _test, _imputation, _responder_methods, _events, _sweeps):
        yield from rule(analysis)


def layout_problems(analysis: Analysis) -> Iterator[str]:
    """The ones that leave it unclear what to read."""
    for rule in (_visits, _roles, _files):
        yield from rule(analysis)


def _repeats(key: str, values: Iterable[str]) -> Iterator[str]:
    seen = set()
    for value in values:
        if fold(value) in seen:
            yield f"{key}: {quoted(value)} is given twice. Keep one."
        seen.add(fold(value))


def _visits(analysis: Analysis) -> Iterator[str]:
    visit = analysis.visit
    if visit is None:
        return
    if bool(visit.column) == bool(visit.columns):
        yield "visit: give either column (a row a visit) or columns (a column a visit)."
    if not visit.order:
        yield "visit.order: this key is required. List the visits after baseline, earliest first."
    elif visit.primary not in visit.order and len(visit.order) == 1 and "," in visit.order[0]:
        yield f"visit.order: put the list in brackets: [{quoted(visit.order[0])[1:-1]}]."
    elif visit.primary not in visit.order:
        advice = suggest(visit.primary, visit.order)
        yield f"visit.primary: {quoted(visit.primary)} is not in visit.order. {advice}"
    if visit.columns and set(visit.order) != set(visit.columns):
        yield "visit.order: it must list the same visits as visit.columns. Leave it out to use their order."
    yield from _repeats("visit.order", visit.order)


def _outcome(analysis: Analysis) -> Iterator[str]:
    outcome, responder = analysis.outcome, analysis.outcome.responder
    if outcome.better is None and responder is None:
        yield "outcome: say which way is good, with better: higher or better: lower, or define a responder."
    if outcome.better and responder:
        yield "outcome: give better or responder, not both. More responders is always better."
    if responder and [responder.equals, responder.at_least, responder.at_most].count(None) != 2:
        yield "outcome.responder: give exactly one of equals, at_least and at_most."
    if responder and responder.others and responder.equals is None:
        yield "outcome.responder.others: it goes with equals, not with a threshold. Remove it."
    if responder and responder.equals:
        yield from _repeats("outcome.responder", [responder.equals, *responder.others])
    if outcome.range and outcome.range[0] >= outcome.range[1]:
        yield "outcome.range: give the lowest possible value, then the highest."


def _roles(analysis: Analysis) -> Iterator[str]:
    """A column has one role, though a stratum may also be a covariate."""
    visit = analysis.visit
    outcomes = list(visit.columns.values()) if visit and visit.columns else [analysis.outcome.column]
    if not all(outcomes):
        yield "outcome.column: this key is required."
    if visit and visit.columns and analysis.outcome.column == CHOOSE:
        yield "outcome.column: visit.columns names the outcome's columns. Remove this key."
    design = {
        "subject": [analysis.subject],
        "arm": [analysis.arm.column],
        "visit": [visit.column] if visit and visit.column else [],
        "outcome": outcomes,
    }
    variables = {
        "covariates": list(analysis.covariates),
        "auxiliary": list(analysis.auxiliary),
        "selection.predictors": list(analysis.selection.predictors),
    }
    taken: dict[str, str] = {}
    for key, columns in (design | variables | {"test.strata": list(analysis.test.strata)}).items():
        for column in columns:
            other = taken.get(fold(column))
            shared = (key == "test.strata" and other in variables) or (
                key == "selection.predictors" and other == "auxiliary"
            )
            if other and not shared:
                yield f"{key}: {quoted(column)} is already given under {other}. Remove one of them."
            taken[fold(column)] = key


def _files(analysis: Analysis) -> Iterator[str]:
    keys = analysis.imputation
    for key in ("file", "index", *Reading.model_fields):
        value = getattr(keys, key)
        if keys.method == "supplied" and value is None and key not in Reading.model_fields:
            yield f"imputation.{key}: this key is required with method: supplied."
        if keys.method != "supplied" and value:
            yield f"imputation.{key}: it is used only with method: supplied. Add that, or remove the key."
    for key, source in (("data", analysis.data), ("subjects", analysis.subjects)):
        for column, values in source.where.items() if source else ():
            if not values:
                yield f'{key}.where.{column}: an empty list matches no row. For a blank, write "".'


def _test(analysis: Analysis) -> Iterator[str]:
    test = analysis.test
    ratio = test.measure == "odds_ratio"
    if analysis.kind == "continuous":
        if test.measure != "risk_difference":
            yield f"test.measure: {test.measure} needs outcome.responder. Remove the key."
        if test.strata:
            yield "test.strata: strata are for responders. List the columns under covariates instead."
    elif test.measure == "cmh_risk_difference" and not test.strata:
        yield "test.strata: cmh_risk_difference needs the columns to stratify by."
    elif ratio and test.margin <= 0:
        yield "test.margin: for an odds ratio the margin is a ratio above 0, such as 0.8; 1 is no margin."
        return
    elif not ratio and abs(test.margin) >= 1:
        yield "test.margin: for a risk difference it is a proportion between -1 and 1: -0.1 is 10 points."
        return
    directed = analysis.outcome.better or analysis.outcome.responder
    if directed and analysis.benefit * (test.margin - test.no_effect) > 0 and not test.favourable_margin:
        mirrored = 1 / test.margin if ratio else -test.margin
        yield (
            f"test.margin: {test.margin:g} is on the favourable side, so the arm would have to beat the "
            f"control by that much. For non-inferiority write {mirrored:g}. If it is meant, add "
            "favourable_margin: true."
        )


def _imputation(analysis: Analysis) -> Iterator[str]:
    keys = analysis.imputation
    if keys.method == "supplied":
        why = "needs the imputation model, which supplied imputations do not come with"
        yield from _mar_only(analysis, why)
        if analysis.delta.schedule == "sequential":
            yield f"delta.schedule: sequential {why}. Use constant or cumulative."
    names = [*analysis.covariates, *analysis.auxiliary]
    for name in keys.by_visit or ():
        if name not in names:
            advice = suggest(name, names)
            yield f"imputation.by_visit: {quoted(name)} is not a covariate or auxiliary. {advice}"


def _mar_only(analysis: Analysis, why: str) -> Iterator[str]:
    keys = analysis.imputation
    for key, strategies in (("strategies", keys.strategies or ()), ("by_reason", keys.by_reason.values())):
        if others := sorted(set(strategies) - {"mar"}):
            yield f"imputation.{key}: {listing(others)} {why}. Only mar applies."


def _responder_methods(analysis: Analysis) -> Iterator[str]:
    if analysis.kind == "continuous":
        if analysis.delta.refit_all:
            yield "delta.refit_all: it is for responders, since a continuous sweep is exact. Remove it."
        return
    if analysis.imputation.method == "conditional_mean":
        yield (
            "imputation.method: conditional_mean does not apply to responders, since a mean has no spread "
            "and classifying it biases the response rate. Use bayesian."
        )
    if analysis.pattern_mixture != PatternMixture():
        yield "pattern_mixture: it shifts a mean in SDs, so it does not apply to responders. Use delta."
    if analysis.selection.models and analysis.selection != Selection():
        yield "selection: these models need a normal outcome, so they do not apply to responders. Remove it."
    if analysis.kind != "yes_no":
        return
    yield from _mar_only(analysis, "sets the mean of a measurement, which a yes/no column does not have")
    if analysis.delta.schedule == "sequential":
        yield (
            "delta.schedule: sequential does not apply to a yes/no column, since a shift in log odds is not "
            "carried to later visits in proportion. Use constant or cumulative."
        )
    if analysis.outcome.range:
        yield "outcome.range: a yes/no column has no range. Remove the key."


def _events(analysis: Analysis) -> Iterator[str]:
    if analysis.events.first_visit and analysis.visit is None:
        yield "events.first_visit: its values name visits, so the plan needs the key visit too."
    named = {"imputation.by_reason": analysis.imputation.by_reason, "delta.reasons": analysis.delta.reasons}
    for key, reasons in named.items():
        if reasons and analysis.events.reason is None:
            yield f"{key}: name the column that holds the reasons, in events.reason."
        yield from _repeats(key, reasons or ())
    if analysis.delta.reasons == ():
        yield "delta.reasons: an empty list would shift nothing. Remove the key to shift for any reason."


def _sweeps(analysis: Analysis) -> Iterator[str]:
    delta, mixture = analysis.delta, analysis.pattern_mixture
    grids = {"delta": (delta.active, delta.control), "pattern_mixture": (mixture.d, mixture.d_slope)}
    for key, (rows, columns) in grids.items():
        if (cells := len(rows or ()) * len(columns or ())) > limits.GRID_CELLS:
            yield (
                f"{key}: the grid has {cells:,} cells, and the limit is {limits.GRID_CELLS:,}. "
                "Use larger steps; the tipping point does not depend on them."
            )
    if mixture.focal and mixture.focal not in analysis.covariates:
        advice = suggest(mixture.focal, [analysis.arm.column, *analysis.covariates])
        yield f"pattern_mixture.focal: {quoted(mixture.focal)} is not the arm or a covariate. {advice}"
