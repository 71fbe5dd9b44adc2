"""Least squares on batches of replicates, reduced to the small arrays of `shifts`."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from reporting.stats.arrays import Floats, Ints
from reporting.stats.batches import batches
from reporting.stats.least_squares import Forms, LeastSquares
from reporting.stats.shifts import Pooling, ShiftedFits

_RESIDUALS_AT_ONCE = 2**20


class Fitter:
    """Analyses the replicates of `outcome`, (subjects,), NaN where missing, as their batches are added.

    A replicate's S is its weights times each column of `patterns`, (missing, shifts).
    Under the jackknife, replicate i + 1 leaves out subject i.
    """

    def __init__(self, model: LeastSquares, outcome: Floats, patterns: Floats, pooling: Pooling) -> None:
        self._model, self._patterns, self._pooling = model, patterns, pooling
        self._missing = np.isnan(outcome)
        self._basis = model.factors[self._missing]
        # Working about the observed mean keeps the sums of squares exact whatever the origin.
        self._origin = outcome[~self._missing].mean()
        self._observed = np.where(self._missing, 0.0, outcome - self._origin)
        self._of_observed = self._observed @ model.basis
        self._parts: list[tuple[Floats, Floats, Floats]] = []
        self._robust: list[Floats] = []
        self._sums, self._done = np.zeros((2, self._missing.sum())), 0

    def add(self, filled: Floats, weights: Floats) -> None:
        """The filled values, (replicates, missing), and their weights, (replicates or 1, missing)."""
        # Z at the missing outcomes. Shifts that all replicates share stay one row, which broadcasts.
        columns = [filled - self._origin, *(weights * pattern for pattern in self._patterns.T)]
        projected = [self._basis.coordinates(column) for column in columns]
        coordinates = np.stack(np.broadcast_arrays(self._of_observed + projected[0], *projected[1:]), axis=1)
        products = np.empty((len(filled), len(columns), len(columns)))
        for i, j in zip(*np.triu_indices(len(columns)), strict=True):
            products[:, i, j] = products[:, j, i] = np.einsum("...m,...m->...", columns[i], columns[j])
        products[:, 0, 0] += self._observed @ self._observed
        totals = self._observed.sum() + columns[0].sum(axis=1)
        squares = products[:, 0, 0] - totals**2 / len(self._observed)
        products -= coordinates @ coordinates.mT
        # The jackknife has a variance of its own.
        if self._pooling == "jackknife":
            self._leave_out(columns, coordinates)
        elif self._model.robust:
            for rows in batches(len(filled), _RESIDUALS_AT_ONCE // max(filled.shape[1], 1)):
                parts = (
                    [each if len(each) == 1 else each[rows] for each in part] for part in (columns, projected)
                )
                self._robust.append(self._robust_variances(*parts))
        self._parts.append((self._model.targets @ coordinates.mT, products, squares))
        if self._pooling == "rubin":
            self._sums += filled.sum(axis=0), weights.mean(axis=0) * len(filled)
        elif not self._done:
            self._sums += filled[0], weights[0]
        self._done += len(filled)

    def fits(self) -> ShiftedFits:
        estimates, products, squares = map(np.concatenate, zip(*self._parts, strict=True))
        estimates[:, :, 0] += self._origin * self._model.intercepts
        means = self._sums / (self._done if self._pooling == "rubin" else 1)
        robust = np.concatenate(self._robust) if self._robust else None
        return ShiftedFits(self._model, self._pooling, estimates, products, robust, squares, *means)

    def _leave_out(self, columns: list[Floats], coordinates: Floats) -> None:
        rows = np.arange(0 if self._done else 1, len(coordinates))
        subject = rows + self._done - 1
        own = np.zeros((len(rows), len(columns)))
        own[:, 0] = self._observed[subject]
        gone = self._missing[subject]
        cell = rows[gone], (np.cumsum(self._missing) - 1)[subject[gone]]
        own[gone] = np.column_stack([column[cell] for column in np.broadcast_arrays(*columns)])
        coordinates[rows] -= _deletion_change(self._model, subject, own, coordinates[rows])

    @cached_property
    def _with_missing_at_zero(self) -> tuple[Floats, Floats, Floats, Forms]:
        """Their residuals; and robust sums over the observed of residual², residual × basis and basis²."""
        model, seen = self._model, ~self._missing
        residuals = self._observed - model.basis @ self._of_observed
        weights = model.robust_weights * seen[:, None]
        weighted = weights.T * residuals
        sums = weighted @ residuals, model.factors.coordinates(weighted), Forms(model.factors, weights)
        return residuals[self._missing], *sums

    def _robust_variances(self, columns: list[Floats], projected: list[Floats]) -> Floats:
        """(replicates, targets, 1 + shifts, 1 + shifts)

        Over the observed outcomes the sums are quadratic in the fit's coordinates, so only the missing are
        visited.
        """
        at_missing, squares, with_basis, forms = self._with_missing_at_zero
        weights = self._model.robust_weights[self._missing]
        residuals = [self._basis.fitted(-each) for each in projected]
        for residual, column in zip(residuals, columns, strict=True):
            residual += column
        residuals[0] += at_missing
        variances = np.empty((len(columns[0]), weights.shape[1], len(columns), len(columns)))
        for i, j in zip(*np.triu_indices(len(columns)), strict=True):
            sums = _weighted(residuals[i], residuals[j], weights)
            sums += forms.at(projected[i], projected[j])
            if i == 0:
                sums += -projected[j] @ with_basis.T if j else squares - 2 * projected[0] @ with_basis.T
            variances[:, :, i, j] = variances[:, :, j, i] = sums
        return variances


class ExpandedFitter:
    """The jackknife, from the filled values at an `Expansion`'s probes and from its `shares`."""

    def __init__(self, model: LeastSquares, outcome: Floats, patterns: Floats, shares: Floats) -> None:
        self._model, self._patterns, self._shares = model, patterns, shares
        self._full, self._missing = Fitter(model, outcome, patterns, "jackknife"), np.isnan(outcome)
        # (1 + shifts, subjects): Z at the full fit, and how each subject's own refit changes their row.
        self._columns, self._own_changes = np.zeros((2, 1 + patterns.shape[1], len(outcome)))
        self._columns[0] = outcome
        self._changes: list[Floats] = []  # in the coordinates: (1 + shifts, probes, rank)
        self._done = 0

    def add(self, filled: Floats, weights: Floats) -> None:
        columns = np.stack(np.broadcast_arrays(filled, *(weights * pattern for pattern in self._patterns.T)))
        if not self._changes:
            self._full.add(filled[:1], weights[:1])
            self._columns[:, self._missing], columns = columns[:, 0], columns[:, 1:]
        columns -= self._columns[:, None, self._missing]
        self._changes.append(columns @ self._model.basis[self._missing])
        shares = self._shares[self._missing, self._done : self._done + columns.shape[1]]
        self._own_changes[:, self._missing] += np.einsum("mp,cpm->cm", shares, columns)
        self._done += columns.shape[1]

    def fits(self) -> ShiftedFits:
        model, full = self._model, self._full.fits()
        moves = (self._shares @ np.concatenate(self._changes, axis=1)).swapaxes(0, 1)
        residuals = self._columns - self._columns @ model.basis @ model.basis.T + self._own_changes
        moves -= _deletion_change(model, np.arange(len(moves)), residuals.T, moves)
        refits = full.estimates + np.tensordot(moves, model.targets, (2, 1)).mT
        return replace(full, estimates=np.concatenate([full.estimates, refits]))


def fit_complete(model: LeastSquares, outcome: Floats, shifts: int = 0) -> ShiftedFits:
    """The plain analysis of an outcome with nothing missing."""
    fitter = Fitter(model, outcome, np.empty((0, shifts)), "single")
    fitter.add(np.empty((1, 0)), np.empty((1, 0)))
    return fitter.fits()


def _weighted(left: Floats, right: Floats, weights: Floats) -> Floats:
    """(replicates, targets): the weighted sums of their products. One row on the right joins the weights."""
    return np.asarray(left @ (right.T * weights) if len(right) == 1 else (left * right) @ weights)


def _deletion_change(model: LeastSquares, subject: Ints, own: Floats, coordinates: Floats) -> Floats:
    """What leaving each subject out takes from the fit's coordinates: the subject's DFBETA."""
    rows = model.basis[subject]
    residual = own - np.einsum("kcr,kr->kc", coordinates, rows)
    return np.asarray((residual * model.inflation[subject, None])[:, :, None] * rows[:, None])
