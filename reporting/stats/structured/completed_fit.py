"""REML for many complete data sets, from each arm's cross-products about its own means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.inverses import inverted
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.normal.model import Unfit
from reporting.stats.structured.likelihood import SUMS, Data, GlsFits
from reporting.stats.structured.maximum import maximise
from reporting.stats.structured.structures import Structure

MAX_ITERATIONS = 1000
# The change in any covariance, as a share of its visits' SDs, at which the fits have converged.
TOLERANCE = 1e-7
_SINGULAR = "its covariance is singular, as when an arm has too few subjects"


def fit_complete_data(arms: Sequence[CrossProducts], structure: str, *, by_arm: bool) -> GlsFits:
    """The result has a group for each arm, even where they share their covariance."""
    groups = list(arms) if by_arm else [_pooled(arms)]
    counts = np.concatenate([group.count for group in groups])[:, None, None]
    start = np.stack([group.yy[:, 0] for group in groups], axis=1) / counts
    try:
        if structure != "unstructured":
            covariances = _structured(Data(groups), start, Structure(structure, start.shape[-1]))
        else:
            covariances = _by_scoring(Data(groups), start, counts) if by_arm else _in_closed_form(groups[0])
            _require_regular(covariances)
        return GlsFits(Data(arms), covariances if by_arm else covariances.repeat(len(arms), axis=1))
    except np.linalg.LinAlgError as failure:
        raise Unfit(_SINGULAR) from failure


def _pooled(arms: Sequence[CrossProducts]) -> CrossProducts:
    sums: dict[str, Any] = {name: sum(getattr(arm, name) for arm in arms) for name in SUMS}
    return replace(arms[0], **sums)


def _in_closed_form(sums: CrossProducts) -> Floats:
    """(fits, 1, visits, visits): one unstructured covariance.

    The differences between visits are free of z, and so are regressed on x alone. What they leave of the
    outcomes is one weighted mean, which is regressed on x and z. The restricted likelihood is the product.
    """
    df = sums.count[0] - sums.xx.shape[-1]
    if df - sums.zz.shape[-1] < sums.yy.shape[-1]:
        raise Unfit(_SINGULAR)
    y_on_x, z_on_x = (np.linalg.inv(sums.xx) @ each for each in (sums.xy, sums.xz))
    given_x = sums.yy - sums.xy.mT @ y_on_x
    zy, zz = sums.zy - sums.xz.mT @ y_on_x, sums.zz - sums.xz.mT @ z_on_x
    totals = inverted(given_x - zy.mT @ (np.linalg.inv(zz) @ zy)).inverse.sum(axis=-2, keepdims=True)
    precision = totals.sum(axis=-1, keepdims=True)
    less_the_mean = np.eye(totals.shape[-1]) - totals / precision
    of_mean = 1 / (precision * (df - zz.shape[-1]))
    return np.asarray(less_the_mean @ given_x @ less_the_mean.mT / df + of_mean)


def _by_scoring(data: Data, covariances: Floats, counts: Floats) -> Floats:
    """With one pattern, a step of Fisher scoring sets each covariance to the mean scatter."""
    for _ in range(MAX_ITERATIONS):
        before = covariances
        covariances = np.concatenate(GlsFits(data, covariances).scatter, axis=1) / counts
        variances = np.diagonal(covariances, axis1=-2, axis2=-1)
        scales = variances[..., None] * variances[..., None, :]
        if ((covariances - before) ** 2 < TOLERANCE**2 * scales).all():
            return covariances
    raise Unfit(_SINGULAR)


def _require_regular(covariances: Floats) -> None:
    """Raises LinAlgError where some combination of the visits has next to no variance."""
    total = np.einsum("...aa->...", covariances)[..., None, None]
    if not np.isfinite(np.linalg.cholesky(covariances - 1e-12 * total * np.eye(covariances.shape[-1]))).all():
        raise Unfit(_SINGULAR)


def _structured(data: Data, start: Floats, structure: Structure) -> Floats:
    maxima = maximise(data, structure, structure.near(start), scoring_steps=2)
    if not maxima.converged.all():
        raise Unfit("its likelihood reached no maximum")
    return structure.covariance(maxima.parameters)
