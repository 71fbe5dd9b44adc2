"""The restricted maximum likelihood fit."""

from dataclasses import dataclass

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.likelihood import Curvature, Profile
from reporting.stats.normal.model import Model, Parameters, Unfit, require_estimable, require_paired_visits

MAX_ITERATIONS = 200
# The squared distance to the optimum, in standard errors, at which a fit has converged.
TOLERANCE = 1e-11
# A visit with less of its variance left, given the others, is taken to be determined by them.
SINGULAR = 1e-7
# One subject gives an entry an information of about 1. A likelihood flatter than this has no clear maximum.
FLAT = 1e-5


@dataclass(frozen=True)
class Fit:
    """A converged fit. `residuals` and `profile` are measured from `centre`, a least-squares fit."""

    centre: Parameters
    residuals: Model
    profile: Profile
    iterations: int

    @property
    def curvature(self) -> Curvature:
        return self.profile.curvature

    @property
    def parameters(self) -> Parameters:
        return self.restored(self.profile.parameters)

    def restored(self, centred: Parameters) -> Parameters:
        return Parameters(
            centred.by_visit + self.centre.by_visit, centred.common + self.centre.common, centred.covariances
        )


def fit_reml(model: Model, start: Floats | None = None) -> Fit:
    """Fisher scoring, then Newton's method near the optimum."""
    require_estimable(model)
    require_paired_visits(model)
    centre = _least_squares(model)
    residuals = model.about(centre)
    _require_variation(model, residuals)
    least_variance = np.nanvar(residuals.outcome, axis=0).min()
    parts = CrossProducts.by_group(residuals)
    if start is None:
        start = np.array([_starting_covariance(residuals[rows]) for rows in residuals.members])
    profile = Profile(residuals, parts, start)
    # Newton's step costs the cube of the coefficients for each entry, so with many it comes last.
    many = len(profile.information) >= 100
    near = TOLERANCE / 10 if many else 0.1
    for iteration in range(MAX_ITERATIONS):
        step = _newton_step(profile.expected_information, profile.score)
        # Scoring is slow where the expected information is far from the observed, so Newton takes over.
        if step @ profile.score < near or iteration >= 20:
            if many and _surely_a_maximum(profile):
                return Fit(centre, residuals, profile, iteration)
            step = _newton_step(profile.curvature.information, profile.score)
            if step @ profile.score < TOLERANCE:
                if np.linalg.eigvalsh(profile.curvature.information)[0] < FLAT:
                    raise Unfit("the observed outcomes are too few to determine its covariance")
                return Fit(centre, residuals, profile, iteration)
        profile = _line_search(residuals, profile, step)
        _require_regular(profile.parameters.covariances, least_variance)
    raise Unfit(f"its likelihood had reached no maximum after {MAX_ITERATIONS} iterations")


def _surely_a_maximum(profile: Profile) -> bool:
    """Whether a lower bound on the curvature already shows it."""
    sizes, directions = np.linalg.eigh(profile.least_information)
    return bool(sizes[0] >= FLAT and (profile.score @ directions) ** 2 @ (1 / sizes) < TOLERANCE)


def _require_regular(covariances: Floats, least_variance: float) -> None:
    variances, precisions = (
        np.diagonal(each, 0, -2, -1) for each in (covariances, np.linalg.inv(covariances))
    )
    inflation = np.maximum(variances, least_variance) * precisions
    if inflation.max() > 1 / SINGULAR:
        group, visit = np.unravel_index(inflation.argmax(), inflation.shape)
        raise Unfit(
            "its covariance became singular, as when a visit has too few outcomes or others determine it",
            visits=(int(visit),),
            group=int(group),
        )


def _newton_step(information: Floats, score: Floats) -> Floats:
    """Newton's step, turned round along any direction in which the likelihood curves upwards."""
    sizes, directions = np.linalg.eigh(information)
    return np.asarray(directions @ (score @ directions / np.maximum(np.abs(sizes), FLAT)))


def _least_squares(model: Model) -> Parameters:
    identity = np.eye(model.visits)[None]
    means = np.zeros((model.visits, model.x.shape[1]))
    means[:, 0] = np.nanmean(model.outcome, axis=0)
    level = Parameters(means, np.zeros(model.z.shape[1]), identity)
    slopes = Profile(model, [CrossProducts.by_pattern(model.about(level))], identity).parameters
    return Parameters(means + slopes.by_visit, slopes.common, identity)


def _require_variation(model: Model, residuals: Model) -> None:
    rounding = 1e-9 * np.nanstd(model.outcome, axis=0) + 1e-14 * np.nanmax(np.abs(model.outcome), axis=0)
    for group, rows in enumerate(model.members):
        for visit in np.flatnonzero(np.nanstd(residuals.outcome[rows], axis=0) <= rounding).tolist():
            reason = "arm and the covariates fit the observed outcomes exactly"
            raise Unfit(reason, visits=(visit,), group=group)


def _starting_covariance(residuals: Model) -> Floats:
    """Pairwise covariances, made safely positive definite."""
    values, seen = np.nan_to_num(residuals.outcome), residuals.seen.astype(float)
    pairwise = values.T @ values / np.maximum(seen.T @ seen, 1)
    scale = np.sqrt(np.outer(np.diag(pairwise), np.diag(pairwise)))
    sizes, axes = np.linalg.eigh(pairwise / scale)
    return np.asarray((axes * np.maximum(sizes, 0.05)) @ axes.T * scale)


def _line_search(model: Model, profile: Profile, step: Floats) -> Profile:
    """The longest of the step's halvings that does not lower the likelihood."""
    # No variance may change tenfold in one step, or a poor start could jump to the boundary.
    changes = np.linalg.eigvalsh(profile.relative_change(step))
    change = profile.covariance_change(step) / max(1, -changes.min() / 0.9, changes.max() / 9)
    rounding = 1e-8 * sum(part.count.sum() for part in profile.parts)
    for halvings in range(30):
        moved = Profile(model, profile.parts, profile.parameters.covariances + change / 2**halvings)
        if moved.log_likelihood >= profile.log_likelihood - rounding:
            return moved
    raise Unfit("no step raised its likelihood, although that was not at a maximum")
