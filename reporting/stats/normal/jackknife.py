"""The REML fit without each subject in turn."""

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Model, Parameters, Unfit, redundant_terms
from reporting.stats.normal.reml import Fit, Profile, entry_basis, fit_reml
from reporting.stats.progress import Progress

BATCH_VALUES = 2**20
# The squared distance to a refit's optimum, in standard errors, at which it has converged.
TOLERANCE = 1e-12
MAX_ITERATIONS = 30


def leave_each_out(fit: Fit) -> Parameters:
    """The full fit, then the fit without each subject."""
    model, full = fit.residuals, fit.profile.parameters
    subjects = len(model.x)
    coefficients = np.tile(full.coefficients, (subjects + 1, 1))
    covariances = np.tile(full.covariance, (subjects + 1, 1, 1))
    pivotal = _pivotal(fit)
    ordinary = np.flatnonzero(model.seen.any(axis=1) & ~pivotal)
    size = max(1, BATCH_VALUES // (fit.profile.precisions[0].size + fit.profile.information.size))
    progress = Progress("Refitting the imputation model without each subject", len(ordinary))
    for start in range(0, len(ordinary), size):
        batch = ordinary[start : start + size]
        coefficients[batch + 1], covariances[batch + 1], converged = _refit(
            fit, batch, covariances[batch + 1]
        )
        pivotal[batch[~converged]] = True
        progress.advance(len(batch))
    for subject in np.flatnonzero(pivotal):
        afresh = _fit_afresh(model, subject, full.covariance)
        coefficients[subject + 1], covariances[subject + 1] = afresh.coefficients, afresh.covariance
    return fit.restored(model.parameters(coefficients, covariances))


def _pivotal(fit: Fit) -> Bools:
    """The subjects without whom some coefficient or covariance might not be estimable."""
    model, seen = fit.residuals, fit.residuals.seen.astype(float)
    leverage = np.zeros(len(seen))
    for batch in np.array_split(
        np.arange(len(seen)), 1 + len(seen) * fit.profile.information.size // BATCH_VALUES
    ):
        own = CrossProducts.removing(model, batch)
        precision = own.precisions(fit.profile.parameters.covariance)[0]
        leverage[batch] = -(own.spread(fit.profile.coefficient_covariance) * precision).sum(axis=(1, 2, 3))
    only_link = ((seen @ (seen.T @ seen == 1)) * seen).any(axis=1)
    return np.asarray((leverage > 1 - 1e-6) | only_link)


def _refit(fit: Fit, subjects: Ints, start: Floats) -> tuple[Floats, Floats, Bools]:
    """Newton's method with the full fit's curvature, for many refits at once. Says which converged."""
    model, basis = fit.residuals, entry_basis(fit.residuals.visits)
    inverse = np.linalg.inv(fit.curvature.information)
    coefficients, covariances = np.zeros((len(subjects), len(fit.profile.information))), start.copy()
    distance, active = np.full(len(subjects), np.inf), np.arange(len(subjects))
    for _ in range(MAX_ITERATIONS):
        parts = [*fit.profile.parts, CrossProducts.removing(model, subjects[active])]
        profile = Profile(model, parts, covariances[active])
        step = profile.score @ inverse
        coefficients[active] = profile.parameters.coefficients + step @ fit.curvature.coefficient_slopes
        covariances[active] += np.tensordot(step, basis, 1)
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
    keep = ~redundant_terms(design.T @ design, len(design))
    keep_x, keep_z = np.split(keep, [x.shape[1]])
    try:
        found = fit_reml(Model(x[:, keep_x], z[:, keep_z], outcome), start).parameters
    except Unfit as failure:
        term = None if failure.term is None else int(np.flatnonzero(keep)[failure.term])
        raise Unfit(str(failure), visits=failure.visits, term=term) from failure
    by_visit, common = np.zeros((model.visits, len(keep_x))), np.zeros(len(keep_z))
    by_visit[:, keep_x], common[keep_z] = found.by_visit, found.common
    return Parameters(by_visit, common, found.covariance)
