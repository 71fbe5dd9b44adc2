"""Inverses of symmetric matrices, by whichever method is quickest for their size and number."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from reporting.stats.arrays import Floats

# Up to this size LAPACK spends its time between matrices, so many are better eliminated side by side.
_SMALL, _MANY = 32, 150
_WORTH_A_CALL = 12  # of its own, to the routine for triangular matrices


class Inverted(NamedTuple):
    inverse: Floats  # exactly symmetric, so that its rounding errors cancel in later products
    log_determinant: Floats  # of the matrix, in absolute value


def inverted(matrices: Floats) -> Inverted:
    """(..., size, size). Raises LinAlgError if one is singular."""
    size = matrices.shape[-1]
    if size > _SMALL:
        with suppress(np.linalg.LinAlgError):  # rounding can leave a nearly singular one indefinite
            roots = inverse_roots(matrices)
            return Inverted(roots.mT @ roots, -2 * np.log(np.diagonal(roots, 0, -2, -1)).sum(axis=-1))
    elif size and matrices.size >= _MANY * size**2:
        return _by_bordering(matrices)
    inverse = np.linalg.inv(matrices)
    return Inverted((inverse + inverse.mT) / 2, np.linalg.slogdet(matrices).logabsdet)


def inverse_roots(matrices: Floats) -> Floats:
    """The inverses of their Cholesky factors. Raises LinAlgError unless all are positive definite."""
    roots, size = np.linalg.cholesky(matrices), matrices.shape[-1]
    if size < _WORTH_A_CALL:
        return np.asarray(np.linalg.inv(roots))
    flat = roots.reshape(-1, size, size)
    for root in flat:
        root[:] = lapack.dtrtri(root.T, overwrite_c=True)[0].T
    return np.asarray(flat.reshape(roots.shape))


def _by_bordering(matrices: Floats) -> Inverted:
    """Each step adds a row and a column to the inverse of the leading block."""
    entries = np.moveaxis(matrices, (-2, -1), (0, 1)).copy()
    pivots = np.empty(entries.shape[1:])
    for row in range(len(entries)):
        inverse, edge = entries[:row, :row], entries[row, :row]
        slopes = np.einsum("ab...,b...->a...", inverse, edge)
        pivots[row] = entries[row, row] - np.einsum("a...,a...->...", slopes, edge)
        if not pivots[row].all():
            raise np.linalg.LinAlgError("Singular matrix")
        entries[row, row] = reciprocal = 1 / pivots[row]
        entries[row, :row] = entries[:row, row] = -slopes * reciprocal
        update = slopes[:, None] * slopes
        update *= reciprocal
        inverse += update
    return Inverted(np.moveaxis(entries, (0, 1), (-2, -1)).copy(), np.log(np.abs(pivots)).sum(axis=0))
