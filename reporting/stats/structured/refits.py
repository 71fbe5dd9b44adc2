"""Refits of a structured model, for imputing where the unstructured one cannot be fitted."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.grouping import group_rows
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Model, Unfit
from reporting.stats.progress import Progress
from reporting.stats.structured.fit import StructuredFit
from reporting.stats.structured.likelihood import Data, GlsFits
from reporting.stats.structured.maximum import maximise

BATCH_VALUES = 2**21
# Each refit has this share of the whole trial's information, centred on its least-squares fit. So a site that
# it has no subject for keeps about that mean, whichever site is the reference.
RIDGE = 1e-6
# Resamples that cannot be fitted are drawn again. More than this share would leave a biased sample.
MOST_REDRAWN = 0.1


@dataclass(frozen=True)
class Refits:
    coefficients: Floats  # (fits, coefficients)
    covariances: Floats  # (fits, groups, visits, visits)
    redrawn: int = 0


def leave_each_out(fit: StructuredFit) -> Refits:
    """The full fit, then the fit without each subject."""
    subjects = len(fit.group)
    coefficients, covariances = [fit.coefficients[None]], [fit.covariances[None]]
    progress = Progress("Refitting the imputation model without each subject", subjects)
    for batch in batches(subjects, _batch_size(fit)):
        found, converged = _refit(fit, 1.0 * (np.arange(subjects) != np.arange(subjects)[batch, None]))
        if not converged.all():
            raise Unfit("its likelihood reached no maximum")
        coefficients.append(found.coefficients)
        covariances.append(found.covariances)
        progress.advance(len(converged))
    return Refits(np.concatenate(coefficients), np.concatenate(covariances))


def bootstrap(fit: StructuredFit, arm: Ints, count: int, rng: np.random.Generator) -> Refits:
    """Fits to `count` samples of the subjects, drawn with replacement within each arm."""
    coefficients, covariances, kept, redrawn = [], [], 0, 0
    progress = Progress("Refitting the imputation model to bootstrap samples", count)
    while kept < count:
        weights = np.empty((min(_batch_size(fit), count - kept), len(arm)))
        for each, size in enumerate(np.bincount(arm).tolist()):
            weights[:, arm == each] = rng.multinomial(size, np.full(size, 1 / size), len(weights))
        found, converged = _refit(fit, weights)
        coefficients.append(found.coefficients[converged])
        covariances.append(found.covariances[converged])
        kept, redrawn = kept + int(converged.sum()), redrawn + int((~converged).sum())
        if redrawn > max(MOST_REDRAWN * count, 2):
            raise Unfit(f"more than {MOST_REDRAWN:.0%} of the bootstrap samples could not be fitted")
        progress.advance(int(converged.sum()))
    return Refits(np.concatenate(coefficients), np.concatenate(covariances), redrawn)


def _batch_size(fit: StructuredFit) -> int:
    slopes = sum(precision.size for precision in fit.fitted.precisions) * fit.structure.size
    return max(BATCH_VALUES // (slopes + len(fit.centre) ** 2 + len(fit.group)), 1)


def _refit(fit: StructuredFit, weights: Floats) -> tuple[Refits, Bools]:
    """With each subject counted as often as `weights`, (fits, subjects), says. Says which converged."""
    groups = [_weighted(fit.residuals, weights, fit.group == each) for each in range(len(fit.parameters))]
    data = Data(groups, RIDGE * fit.fitted.information[0])
    maxima = maximise(data, fit.structure, np.tile(fit.parameters, (len(weights), 1, 1)))
    fitted = GlsFits(data, fit.structure.covariance(maxima.parameters))
    found = Refits(fit.centre + fit.scale * fitted.coefficients, fit.scale**2 * fitted.covariances)
    return found, maxima.converged


def _weighted(model: Model, weights: Floats, chosen: Bools) -> CrossProducts:
    members = np.flatnonzero(chosen & model.seen.any(axis=1))
    patterns = [members[rows] for rows in group_rows(model.seen[members])]
    x, z, y = model.x, model.z, np.nan_to_num(model.outcome)

    def sums(left: Floats, right: Floats) -> Floats:
        return np.stack([(weights[:, None, rows] * left[rows].T) @ right[rows] for rows in patterns], axis=1)

    counts = np.column_stack([weights[:, rows].sum(axis=1) for rows in patterns])
    seen = model.seen[[rows[0] for rows in patterns]]
    return CrossProducts(seen, counts, sums(x, x), sums(x, z), sums(z, z), sums(x, y), sums(z, y), sums(y, y))
