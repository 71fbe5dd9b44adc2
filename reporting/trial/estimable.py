"""Whether the data can carry the models that the plan asks for; if not, which cell or column is at fault."""

from collections.abc import Iterator, Sequence

import numpy as np

from reporting.plan import limits
from reporting.plan.matching import listing, quoted
from reporting.plan.schema import Analysis
from reporting.stats.arrays import Bools, Floats
from reporting.trial.model import Trial, Variable

# The share of a column's sum of squares that the earlier columns must leave unexplained.
_INDEPENDENT = 1e-11
_SPARE_SUBJECTS = 10  # beyond which an exact fit is no coincidence
_WITHOUT_EVENTS = (
    " That is once outcomes at or after an event are left out, as every strategy but mar requires."
)


def model_problems(trial: Trial, analysis: Analysis) -> list[str]:
    """Each check assumes that the ones before it passed."""
    if problems := [*_sizes(trial, analysis)] or [*_redundant(trial), *_focal(trial, analysis)]:
        return problems
    seen = ~trial.missing
    problems = _fit_problems(trial, analysis, seen)
    if not problems and analysis.departs_from_mar and (seen & trial.after_event).any():
        problems = [p + _WITHOUT_EVENTS for p in _fit_problems(trial, analysis, seen & ~trial.after_event)]
    return problems


def _fit_problems(trial: Trial, analysis: Analysis, seen: Bools) -> list[str]:
    normal = analysis.kind != "yes_no"
    problems = [*_empty_cells(trial, seen)] or [*_too_few(trial, seen)] or [*_rank(trial, seen)]
    return problems or ([*_unpaired(trial, seen), *_no_variance(trial, seen)] if normal else [])


def _width(trial: Trial, variables: Sequence[Variable]) -> int:
    return len(trial.arms) + sum(max(len(variable.levels) - 1, 1) for variable in variables)


def _owners(trial: Trial, variables: Sequence[Variable]) -> list[str]:
    """The variable behind each column of the design; the intercept has none."""
    names = [v.name for v in variables for _ in range(max(len(v.levels) - 1, 1))]
    return ["", *["the arm"] * (len(trial.arms) - 1), *map(quoted, names)]


def _modelled(trial: Trial) -> tuple[list[Variable], list[Variable]]:
    """The imputation model's variables: those with an effect at each visit, and those with one for all."""
    variables = [*trial.covariates, *trial.auxiliaries]
    return [v for v in variables if v.by_visit], [v for v in variables if not v.by_visit]


def _at(trial: Trial, visit: int) -> str:
    return f" at visit {quoted(trial.visits[visit])}" if trial.visits[visit] else ""


def _sizes(trial: Trial, analysis: Analysis) -> Iterator[str]:
    subjects, terms = (
        len(trial.arm),
        _width(trial, [*trial.covariates, *trial.auxiliaries, *trial.predictors]),
    )
    if terms > limits.TERMS or subjects * terms > limits.DESIGN_CELLS:
        most = min(limits.TERMS, limits.DESIGN_CELLS // subjects)
        yield f"covariates: the model has {terms:,} terms, and the limit is {most}. Pool or remove categories."
    elif subjects <= terms:
        yield f"There are {subjects} subjects, too few for a model with {terms} terms. Remove covariates."
    gaps = int(trial.missing[:, trial.primary].sum())
    if analysis.imputation.method == "bayesian" and analysis.imputation.count * gaps > limits.IMPUTED_VALUES:
        most = limits.IMPUTED_VALUES // gaps
        yield f"imputation.count: with {gaps:,} missing outcomes the limit is {most:,} imputations."
    for arm in np.flatnonzero(np.bincount(trial.arm) == 1):
        yield f"Arm {quoted(trial.arms[arm])} has only one subject. Correct it, or leave it out with where."


def _focal(trial: Trial, analysis: Analysis) -> Iterator[str]:
    keys = analysis.pattern_mixture
    for focal in (variable for variable in trial.covariates if variable.name == keys.focal):
        if len(focal.levels) > 2:
            yield (
                f"pattern_mixture.focal: {quoted(focal.name)} has {len(focal.levels)} levels, so no single "
                "slope. Choose a numeric or two-level covariate."
            )
        elif not keys.standardise_focal and (~np.isin(focal.values, (0, 1))).sum() > focal.filled:
            yield (
                f"pattern_mixture.standardise_focal: false needs a 0/1 focal, which {quoted(focal.name)} is "
                "not. Remove the key."
            )


def _dependent(gram: Floats, scale: Floats | None = None) -> dict[int, list[int]]:
    """Each column that earlier ones determine, with the ones that it needs. `scale` is what small means."""
    scale = np.diag(gram) if scale is None else scale
    inverse = np.zeros_like(gram)  # of the Cholesky factor of the independent columns
    dependent = {}
    for k in range(len(gram)):
        projection = inverse[:k, :k] @ gram[:k, k]
        weights, left = projection @ inverse[:k, :k], gram[k, k] - projection @ projection
        if left <= _INDEPENDENT * scale[k]:
            dependent[k] = np.flatnonzero(weights**2 * scale[:k] > 1e-8 * scale[k]).tolist()
        else:
            inverse[k, : k + 1] = np.append(-weights, 1) / np.sqrt(left)
    return dependent


def _ties(columns: Floats, owners: list[str]) -> dict[str, str]:
    """Each determined variable, and in words what determines it."""
    ties: dict[str, dict[str, None]] = {}
    for column, needed in _dependent(columns.T @ columns).items():
        ties.setdefault(owners[column], {}).update(dict.fromkeys(owners[k] for k in needed))
    named = {owner: [other for other in others if other not in ("", owner)] for owner, others in ties.items()}
    return {
        o: f"is determined by {' and '.join(others)}" if others else "is constant"
        for o, others in named.items()
    }


def _redundant(trial: Trial) -> Iterator[str]:
    ties: dict[str, str] = {}
    for extra in (trial.auxiliaries, trial.predictors):
        variables = [*trial.covariates, *extra]
        ties |= _ties(trial.design(*variables), _owners(trial, variables))
    for owner, tie in ties.items():
        yield f"{owner} {tie}, so its own effect cannot be estimated. Remove one of them from the plan."


def _empty_cells(trial: Trial, seen: Bools) -> Iterator[str]:
    visits = np.flatnonzero(seen.any(axis=0))
    for visit in np.flatnonzero(~seen.any(axis=0)):
        advice = "Remove it from visit.order" if visit != trial.primary else "Check outcome.column"
        yield f"No outcome is observed{_at(trial, visit)}. {advice}, or check data.where."
    for position, arm in enumerate(trial.arms):
        if empty := [trial.visits[v] for v in visits if not seen[trial.arm == position, v].any()]:
            at = f" at visit {listing(empty)}" if any(empty) else ""
            yield f"Arm {quoted(arm)} has no observed outcome{at}. Leave out the {'visit or the ' * any(empty)}arm."
    for variable in (v for v in (*trial.covariates, *trial.auxiliaries) if v.levels and len(visits)):
        held = np.zeros((len(variable.levels), len(visits)), dtype=bool)
        np.logical_or.at(held, variable.values.astype(np.intp), seen[:, visits])
        name, levels = quoted(variable.name), np.array(variable.levels)
        if len(empty_levels := levels[~held.any(axis=1)]):
            yield f"No outcome is observed where {name} is {listing(empty_levels)}. Pool that with another level."
        elif variable.by_visit:
            for visit, filled in zip(visits, held.T, strict=True):
                if not filled.all():
                    yield (
                        f"No outcome is observed{_at(trial, visit)} where {name} is {listing(levels[~filled])}. "
                        f"Pool that with another level, or take {name} out of imputation.by_visit."
                    )


def _too_few(trial: Trial, seen: Bools) -> Iterator[str]:
    """A visit's outcome is in effect regressed on its own terms and the earlier visits."""
    by_visit, _ = _modelled(trial)
    needed = _width(trial, by_visit) + np.arange(len(trial.visits)) + 1
    whole = _width(trial, [*trial.covariates, *trial.auxiliaries])
    needed[trial.primary] = max(needed[trial.primary], whole + 1)
    for visit in np.flatnonzero(seen.sum(axis=0) < needed):
        yield (
            f"Only {seen[:, visit].sum()} outcomes are observed{_at(trial, visit)}, and the model needs at least "
            f"{needed[visit]}. Use fewer covariates{' or visits' * (len(trial.visits) > 1)}."
        )


def _rank(trial: Trial, seen: Bools) -> Iterator[str]:
    by_visit, shared = _modelled(trial)
    design, owners = trial.design(*by_visit, *shared), _owners(trial, [*by_visit, *shared])
    own = _width(trial, by_visit)
    left, scale = np.zeros((len(owners) - own,) * 2), np.zeros(len(owners) - own)
    advice = "so its effect cannot be estimated. Remove it from the plan, or pool its levels."
    for visit in range(len(trial.visits)):
        rows = design[seen[:, visit]]
        if ties := _ties(rows[:, :own], owners):
            for owner, tie in ties.items():
                yield f"Among the subjects observed{_at(trial, visit)}, {owner} {tie}, {advice}"
            return
        gram = rows.T @ rows
        left += gram[own:, own:] - gram[own:, :own] @ np.linalg.solve(gram[:own, :own], gram[:own, own:])
        scale += np.diag(gram)[own:]
    for owner in dict.fromkeys(owners[own + column] for column in _dependent(left, scale)):
        yield f"Among the subjects with an observed outcome, {owner} is determined by the other terms, {advice}"


def _unpaired(trial: Trial, seen: Bools) -> Iterator[str]:
    together = seen.T.astype(float) @ seen
    for first, second in np.argwhere(np.triu(together == 0)):
        yield (
            f"No subject is observed at both {quoted(trial.visits[first])} and {quoted(trial.visits[second])}, "
            "so their correlation cannot be estimated. Remove one from visit.order."
        )


def _no_variance(trial: Trial, seen: Bools) -> Iterator[str]:
    variables = [*trial.covariates, *trial.auxiliaries]
    design, visits = trial.design(*variables), range(len(trial.visits))
    owners = _owners(trial, variables)

    def ties(subjects: Bools, chosen: Sequence[int]) -> Iterator[str]:
        outcomes = trial.outcome[np.ix_(subjects, chosen)]
        names = [f"the outcome{_at(trial, visit)}" for visit in chosen]
        found = _ties(np.column_stack([design[subjects], outcomes - outcomes[0]]), owners + names)
        advice = "; a baseline visit belongs under covariates, not in visit.order" * (len(visits) > 1)
        for name in filter(found.__contains__, names):
            yield f"T{name[1:]} {found[name]}, so it has no variance to model. Check the plan's columns{advice}."

    alone = [p for v in visits if seen[:, v].sum() > len(owners) for p in ties(seen[:, v], [v])]
    yield from alone
    complete = np.asarray(seen.all(axis=1))
    if not alone and len(visits) > 1 and complete.sum() >= len(owners) + len(visits) + _SPARE_SUBJECTS:
        yield from ties(complete, visits)
