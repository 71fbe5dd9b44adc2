"""The REML fit without each subject in turn. The notation is that of `likelihood`."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.likelihood import Profile, entry_basis
from reporting.stats.normal.model import REDUNDANT, Model, Parameters, Unfit
from reporting.stats.normal.reml import Fit, fit_reml
from reporting.stats.progress import Progress
from reporting.stats.repeats import redundant_terms

BATCH_VALUES = 2**20
# The squared distance to a refit's optimum, in standard errors, at which it has converged.
TOLERANCE = 1e-11
MAX_ITERATIONS = 30
# Refits are iterated in rounds, the most influential subjects first. Once iterating changes a round's
# first steps by less than this share of their length, the remaining subjects keep their first steps.
ROUND = 300
NEGLIGIBLE = 0.005


@dataclass(frozen=True)
class Jackknife:
    parameters: Parameters  # the full fit, then the fit without each subject
    single_steps: int  # how many refits stopped after their first Newton step


def leave_each_out(fit: Fit) -> Jackknife:
    model, full = fit.residuals, fit.profile.parameters
    whiten, lower = np.linalg.inv(fit.profile.axes), np.tril_indices(model.visits)
    coefficient_moves, steps, afresh = _first_steps(fit)
    coefficients = full.coefficients + coefficient_moves
    covariances = full.covariance + fit.profile.covariance_change(steps)
    afresh |= np.linalg.eigvalsh(covariances)[:, 0] <= 0

    def squared_distances(subjects: Ints, from_coefficients: Floats, from_covariances: Floats) -> Floats:
        moved = coefficients[subjects] - from_coefficients
        changed = (whiten @ (covariances[subjects] - from_covariances) @ whiten.T)[:, *lower]
        on_means = ((moved @ fit.profile.information) * moved).sum(axis=1)
        return np.asarray(on_means + ((changed @ fit.curvature.information) * changed).sum(axis=1))

    waiting = np.flatnonzero(model.seen.any(axis=1) & ~afresh)
    influence = squared_distances(waiting, full.coefficients, full.covariance)
    waiting = waiting[np.argsort(-influence, kind="stable")]
    progress = Progress("Refitting the imputation model without each subject", len(waiting))
    while waiting.size:
        subjects, waiting = waiting[:ROUND], waiting[ROUND:]
        first = coefficients[subjects], covariances[subjects]
        for batch in _batches(subjects, fit.profile.precisions[0].size + fit.profile.information.size):
            coefficients[batch], covariances[batch], converged = _iterate(fit, batch, covariances[batch])
            afresh[batch] = ~converged
            progress.advance(len(batch))
        length = squared_distances(subjects, full.coefficients, full.covariance).sum()
        if not afresh[subjects].any() and squared_distances(subjects, *first).sum() < NEGLIGIBLE**2 * length:
            break
    for subject in np.flatnonzero(afresh).tolist():
        refit = _fit_afresh(model, subject, full.covariance)
        coefficients[subject], covariances[subject] = refit.coefficients, refit.covariance
    every_fit = np.vstack([full.coefficients, coefficients]), np.vstack([[full.covariance], covariances])
    return Jackknife(fit.restored(model.parameters(*every_fit)), len(waiting))


def _batches(subjects: Ints, values_each: int) -> list[Ints]:
    return [subjects[batch] for batch in batches(len(subjects), BATCH_VALUES // values_each)]


def _first_steps(fit: Fit) -> tuple[Floats, Floats, Bools]:
    """Each refit's first Newton step in the coefficients and in the covariance's entries, and the subjects
    without whom some parameter might not be estimable.

    The restricted likelihood is that of the other subjects times one's predictive density given them.
    So the score without a subject is minus that density's, which takes no sum over patterns.
    """
    model, full, curved = fit.residuals, fit.profile.parameters, fit.curvature
    spread, seen = fit.profile.coefficient_covariance, model.seen.astype(float)
    residuals = np.nan_to_num(model.about(full).outcome)[..., None]
    spread_slopes = (curved.root @ curved.design_slopes @ curved.root.T).reshape(len(curved.information), -1)
    units, axes, identity = entry_basis(model.visits), fit.profile.axes, np.eye(model.visits)
    moves, scores = np.empty((len(seen), len(spread))), np.empty((len(seen), len(units)))
    # The only subject seen at some pair of visits.
    pivotal = np.asarray(((seen @ (seen.T @ seen == 1)) * seen).any(axis=1))
    for batch in _batches(np.arange(len(seen)), spread.size):
        removed = CrossProducts.removing(model, batch)
        precision = removed.precisions(full.covariance)[0][:, 0]
        hat = -precision @ removed.spread(spread)[:, 0]
        pivotal[batch] |= np.trace(hat, axis1=1, axis2=2) > 1 - 1e-6
        hat[pivotal[batch]] = 0
        # The precision and the weighted residual of the subject's prediction from all the others.
        inflation = np.linalg.inv(identity - hat)
        predictive, pull = inflation @ precision, inflation @ precision @ residuals[batch]
        by_visit = (pull * model.x[batch, None]).reshape(len(batch), -1)
        design_pull = np.column_stack([by_visit, pull.sum(axis=1) * model.z[batch]])
        moves[batch] = -design_pull @ spread
        weights = predictive + pull @ pull.mT
        direct = weights / 2 - hat @ weights - pull @ (precision @ residuals[batch]).mT
        through_fit = -removed.weighted_design(weights[:, None]).reshape(len(batch), -1) @ spread_slopes.T
        scores[batch] = (
            np.tensordot(axes.T @ direct @ axes, units.T, 2)
            + through_fit / 2
            - design_pull @ curved.coefficient_slopes.T
        )
    steps = scores @ np.linalg.inv(curved.information)
    return moves + steps @ curved.coefficient_slopes, steps, pivotal


def _iterate(fit: Fit, subjects: Ints, start: Floats) -> tuple[Floats, Floats, Bools]:
    """Newton's method with the full fit's curvature, for many refits at once. Says which converged."""
    model, inverse = fit.residuals, np.linalg.inv(fit.curvature.information)
    coefficients, covariances = np.zeros((len(subjects), len(fit.profile.information))), start.copy()
    distance, active = np.full(len(subjects), np.inf), np.arange(len(subjects))
    for _ in range(MAX_ITERATIONS):
        parts = [*fit.profile.parts, CrossProducts.removing(model, subjects[active])]
        profile = Profile(model, parts, covariances[active], fit.profile.axes)
        step = profile.score @ inverse
        coefficients[active] = profile.parameters.coefficients + step @ fit.curvature.coefficient_slopes
        covariances[active] += profile.covariance_change(step)
        earlier, distance[active] = distance[active], (step * profile.score).sum(axis=1)
        lost = (distance[active] > earlier) | (np.linalg.eigvalsh(covariances[active])[:, 0] <= 0)
        distance[active[lost]] = np.inf
        active = active[~lost & (distance[active] > TOLERANCE)]
        if not active.size:
            break
    return coefficients, covariances, distance <= TOLERANCE


def _fit_afresh(model: Model, subject: int, start: Floats) -> Parameters:
    """A plain refit. A term that only this subject had, such as a site of one, drops out."""
    x, z, outcome = (np.delete(values, subject, axis=0) for values in (model.x, model.z, model.outcome))
    design = np.column_stack([x, z])
    keep = ~redundant_terms(design.T @ design, REDUNDANT * len(design))
    keep_x, keep_z = np.split(keep, [x.shape[1]])
    try:
        found = fit_reml(Model(x[:, keep_x], z[:, keep_z], outcome), start).parameters
    except Unfit as failure:
        term = None if failure.term is None else int(np.flatnonzero(keep)[failure.term])
        raise Unfit(str(failure), visits=failure.visits, term=term) from failure
    by_visit, common = np.zeros((model.visits, len(keep_x))), np.zeros(len(keep_z))
    by_visit[:, keep_x], common[keep_z] = found.by_visit, found.common
    return Parameters(by_visit, common, found.covariance)
