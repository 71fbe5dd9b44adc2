"""Matrices that are mostly zeros, as the indicators of a hundred sites are."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from reporting.stats.arrays import Bools, Floats, Ints

# Narrower matrices are quicker in full, whatever they hold.
WIDEST_DENSE = 16

Matrix = Any  # an array, or SciPy's sparse one. Keep it on the left of a product, where both are quick.


def compact(matrix: Floats) -> Matrix:
    """Sparse if that is quicker."""
    wide = matrix.shape[1] > WIDEST_DENSE
    return csr_array(matrix) if wide and 8 * np.count_nonzero(matrix) < matrix.size else matrix


def in_full(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix)


def weighted_rows(matrix: Matrix, weights: Floats) -> Matrix:
    if not issparse(matrix):
        return matrix * weights[:, None]
    values = matrix.data * np.repeat(weights, np.diff(matrix.indptr))
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def weighted_cross(left: Matrix, weights: Floats, right: Matrix) -> Floats:
    """left' W right"""
    if left.size > right.size:
        return weighted_cross(right, weights, left).T
    return in_full(weighted_rows(left, weights).T @ right)


def scattered(rows: Floats, places: Ints, count: int) -> csr_array:
    """Each row in the block of columns that is its place, of `count` blocks."""
    width = rows.shape[1]
    columns = (places * width).repeat(width) + np.tile(np.arange(width), len(rows))
    starts = np.arange(len(rows) + 1) * width
    return csr_array((rows.ravel(), columns, starts), shape=(len(rows), count * width))


def disjoint_columns(matrix: Floats) -> Bools:
    """(terms,): many columns that share no row, the emptiest taken first."""
    filled = np.ascontiguousarray(matrix.T != 0)
    chosen, taken = np.zeros(len(filled), bool), np.zeros(len(matrix), bool)
    for term in np.argsort(filled.sum(axis=1), kind="stable"):
        if not (filled[term] & taken).any():
            chosen[term] = True
            taken |= filled[term]
    return chosen
