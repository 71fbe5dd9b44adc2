"""The repeated-measures model as the analysis of each completed data set, at any shift.

Complete data have one pattern, so a fit needs only each arm's cross-products. With Z = [Y, S] and
u = [1, t], those are quadratic in u. Each arm has its own mean at each visit. These are taken out
beforehand, which leaves the covariates' few coefficients to solve for.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.inference import Estimate, Replicates
from reporting.stats.normal.cross_products import CrossProducts
from reporting.stats.structured.completed_fit import fit_complete_data
from reporting.stats.structured.correction import fitted_covariances, weighted_left_out
from reporting.stats.structured.likelihood import GlsFits

BATCH_VALUES = 2**21


@dataclass(frozen=True)
class Layout:
    """What all the completed data sets share."""

    arm: Ints  # (subjects,)
    x: Floats  # (subjects, terms): centred covariates whose effects differ by visit
    z: Floats  # (subjects, terms): centred covariates with one effect for all visits
    outcome: Floats  # (subjects, visits), NaN where missing
    patterns: Floats  # (subjects, shifts): what each shift adds to a subject's missing outcomes
    by_arm: bool  # each arm has its own covariance
    structure: str = "unstructured"
    corrected: bool = False  # a structure's sandwich has Mancl and DeRouen's correction
    most_df: int | None = None

    @property
    def df(self) -> int:
        """The ANCOVA's."""
        residual = int(len(self.arm) - self.arm.max() - 1 - self.x.shape[1] - self.z.shape[1])
        return min(residual, self.most_df or residual)


@dataclass(frozen=True)
class Targets:
    """Combinations of the adjusted means: each weights the arms, and the visits."""

    arms: Floats  # (targets, arms)
    visits: Floats  # (targets, visits)


@dataclass(frozen=True)
class _Batch:
    filled: Floats  # (replicates, missing cells), in the order of outcome[missing]
    weights: Floats  # (replicates or 1, missing cells): how far each moves for a shift of 1


class _Arm:
    def __init__(self, layout: Layout, arm: int) -> None:
        self.rows = np.flatnonzero(layout.arm == arm)
        x, z = layout.x[self.rows], layout.z[self.rows]
        self.x_mean, self.z_mean = x.mean(axis=0), z.mean(axis=0)
        self.x, self.z = x - self.x_mean, z - self.z_mean

    def sums(self, columns: Floats) -> list[Floats]:
        """From Z, (replicates, subjects, columns, visits): its mean, x'Z, z'Z and Z'Z about that mean."""
        own = columns[:, self.rows]
        mean = own.mean(axis=1)
        flat = (own - mean[:, None]).reshape(*own.shape[:2], -1)
        by_term = [
            (terms.T @ flat).reshape(len(own), terms.shape[1], *own.shape[2:]) for terms in (self.x, self.z)
        ]
        squares = (flat.mT @ flat).reshape(len(own), *own.shape[2:], *own.shape[2:])
        # The columns' axes go first, so that a shift weights whole blocks.
        return [
            mean.swapaxes(0, 1),
            *(np.moveaxis(each, 2, 0) for each in by_term),
            np.moveaxis(squares, (1, 3), (0, 1)),
        ]

    def products(self, xy: Floats, zy: Floats, yy: Floats) -> CrossProducts:
        """The arm's mean has taken one subject's worth of freedom."""
        x, z, seen = self.x, self.z, np.ones((1, yy.shape[-1]), bool)
        count, xx, xz, zz = np.array([len(x) - 1.0]), (x.T @ x)[None], (x.T @ z)[None], (z.T @ z)[None]
        return CrossProducts(seen, count, xx, xz, zz, xy[:, None], zy[:, None], yy[:, None])

    def weighted_left_out(self, residuals: Floats, covariance: Floats, of_coefficients: Floats) -> Floats:
        """(replicates, subjects, visits). The arm's mean is independent of the coefficients."""
        fitted = fitted_covariances(self.x, self.z, residuals.shape[-1], of_coefficients)
        return weighted_left_out(residuals, covariance[:, None], fitted + covariance[:, None] / len(self.x))


class CompletedFits:
    """`imputed` yields batches of the filled cells and of their weights, as `_Batch` has them.

    Standard errors are the model's for an unstructured covariance, and else the sandwich's.
    """

    def __init__(self, layout: Layout, imputed: Iterable[tuple[Floats, Floats]]) -> None:
        self.layout, self._missing = layout, np.isnan(layout.outcome)
        self._origin = np.nanmean(layout.outcome, axis=0)
        self._arms = [_Arm(layout, arm) for arm in range(layout.arm.max() + 1)]
        self._kept: list[_Batch] = []  # the sandwich needs each subject's residuals
        self._last: tuple[Floats, Floats, GlsFits] | None = None
        parts, size = [], BATCH_VALUES // (layout.outcome.size * (1 + layout.patterns.shape[1]))
        for filled, weights in imputed:
            for rows in batches(len(filled), size):
                batch = _Batch(filled[rows], weights if len(weights) == 1 else weights[rows])
                columns = self._columns(batch)
                parts.append([arm.sums(columns) for arm in self._arms])
                if layout.structure != "unstructured":
                    self._kept.append(batch)
        self._sums = [
            [
                np.concatenate(each, axis=axis)
                for each, axis in zip(zip(*own, strict=True), (1, 1, 1, 2), strict=True)
            ]
            for own in zip(*parts, strict=True)
        ]

    def effect(self, arms: Floats, visits: Floats, shifts: Sequence[int] = ()) -> "MmrmEffect":
        """One target as a function of the chosen shifts."""
        return MmrmEffect(self, Targets(arms[None], visits[None]), tuple(shifts))

    def first(self, count: int) -> "CompletedFits":
        """Those of the first imputations alone."""
        few = copy(self)
        few._sums = [[*(each[:, :count] for each in sums[:3]), sums[3][:, :, :count]] for sums in self._sums]
        few._kept, few._last, left = [], None, count
        for batch in self._kept:
            if left > 0:
                few._kept.append(_Batch(batch.filled[:left], batch.weights[:left]))
            left -= len(batch.filled)
        return few

    def analyse(self, targets: Targets, cells: Floats) -> Replicates:
        """(targets, each cell's replicates in turn). A cell has a value for every shift. Raises `Unfit`."""
        u = np.column_stack([np.ones(len(cells)), cells])
        # Every visit's effects and means are asked for in turn, of the same fit.
        if self._last is None or not np.array_equal(self._last[0], u):
            self._last = u, *self._fit(u)
        _, means, fitted = self._last

        # Adjusting an arm's mean to the covariates' overall means takes these multiples of the coefficients.
        x_means, z_means = (
            targets.arms @ np.array(each)
            for each in zip(*((a.x_mean, a.z_mean) for a in self._arms), strict=True)
        )
        on_x = (targets.visits[:, :, None] * x_means[:, None]).reshape(len(x_means), -1)
        adjustment = -np.column_stack([on_x, targets.visits.sum(axis=1)[:, None] * z_means])
        estimates = np.einsum("ta,tv,arv->tr", targets.arms, targets.visits, means)
        estimates += adjustment @ fitted.coefficients.T
        influence = adjustment @ fitted.coefficient_covariance
        if self._kept:
            return Replicates(estimates, self._sandwich(fitted, targets, influence, u), self.layout.df)
        shares = targets.arms**2 / np.bincount(self.layout.arm)
        of_means = np.einsum(
            "tav,tw,ravw->tr",
            shares[:, :, None] * targets.visits[:, None],
            targets.visits,
            fitted.covariances,
        )
        return Replicates(estimates, of_means + (influence * adjustment).sum(axis=2).T, self.layout.df)

    def _fit(self, u: Floats) -> tuple[Floats, GlsFits]:
        """Also each arm's plain means. A row of `u` is 1, and then a cell's shifts."""
        means, products = [], []
        for arm, (*linear, quadratic) in zip(self._arms, self._sums, strict=True):
            mean, xy, zy = (np.tensordot(u, sums, 1).reshape(_merged(u, sums[0])) for sums in linear)
            yy = np.tensordot(u[:, :, None] * u[:, None], quadratic, 2).reshape(_merged(u, quadratic[0, 0]))
            means.append(mean + self._origin)
            products.append(arm.products(xy, zy, yy))
        return np.array(means), fit_complete_data(products, self.layout.structure, by_arm=self.layout.by_arm)

    def _columns(self, batch: _Batch) -> Floats:
        """Z: (replicates, subjects, 1 + shifts, visits)"""
        outcome, patterns = self.layout.outcome, self.layout.patterns
        subject, visit = np.nonzero(self._missing)
        columns = np.zeros((len(batch.filled), len(outcome), 1 + patterns.shape[1], outcome.shape[1]))
        columns[:, :, 0] = outcome - self._origin
        columns[:, subject, 0, visit] = batch.filled - self._origin[visit]
        for shift, pattern in enumerate(patterns.T, start=1):
            columns[:, subject, shift, visit] = batch.weights * pattern[subject]
        return columns

    def _sandwich(self, fitted: GlsFits, targets: Targets, influence: Floats, u: Floats) -> Floats:
        """`influence` is (replicates, targets, coefficients): from a subject's score to each target."""
        variances, done = np.zeros(influence.shape[:2]), 0
        for cell, batch in product(u, self._kept):
            rows = slice(done, done := done + len(batch.filled))
            outcomes = cell @ self._columns(batch)
            by_visit, common = fitted.split(fitted.coefficients[rows])
            for k, arm in enumerate(self._arms):
                left = outcomes[:, arm.rows] - arm.x @ by_visit.mT - (common @ arm.z.T)[..., None]
                left -= left.mean(axis=1, keepdims=True)
                if self.layout.corrected:
                    covariance = fitted.covariances[rows, k]
                    weighted = arm.weighted_left_out(left, covariance, fitted.coefficient_covariance[rows])
                    left = weighted @ covariance
                else:
                    weighted = left @ fitted.precisions[k][rows, 0]
                on_x = (weighted[..., None] * arm.x[:, None]).reshape(*left.shape[:2], -1)
                scores = np.concatenate([on_x, weighted.sum(axis=2, keepdims=True) * arm.z], axis=2)
                through_mean = left @ targets.visits.T * (targets.arms[:, k] / len(arm.rows))
                variances[rows] += ((through_mean + scores @ influence[rows].mT) ** 2).sum(axis=1)
        return variances.T


def _merged(cells: Floats, replicates: Floats) -> tuple[int, ...]:
    """The shape that has each cell's replicates in turn."""
    return len(cells) * len(replicates), *replicates.shape[1:]


@dataclass(frozen=True)
class MmrmEffect:
    """A `ShiftedEffect` whose every cell is a fit to each imputation."""

    fits: CompletedFits
    target: Targets
    shifts: tuple[int, ...]
    _known: dict[bytes, Replicates] = field(default_factory=dict, init=False, repr=False)

    def at(self, shifts: Floats) -> Estimate:
        return Replicates.stacked([self.replicates(cell) for cell in shifts]).pooled()

    def unshifted(self) -> Estimate:
        return self.at(np.zeros((1, len(self.shifts))))

    def replicates(self, shift: Floats) -> Replicates:
        """Fitted alone, so that a cell's last digits do not depend on the rest of the grid."""
        if (key := (shift + 0.0).tobytes()) not in self._known:
            self._known[key] = self.together(shift[None])[0]
        return self._known[key]

    def together(self, shifts: Floats) -> Replicates:
        """(cells, replicates)"""
        every = np.zeros((len(shifts), self.fits.layout.patterns.shape[1]))
        every[:, list(self.shifts)] = shifts
        found = self.fits.analyse(self.target, every)
        shape = len(shifts), -1
        return Replicates(found.estimates.reshape(shape), found.variances.reshape(shape), found.complete_df)
