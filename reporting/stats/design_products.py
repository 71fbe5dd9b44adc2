"""The products of one design matrix with many weight vectors, each as a single matrix multiplication."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from reporting.stats.arrays import Floats
from reporting.stats.sparse import WIDEST_DENSE, disjoint_columns


class Design:
    """A (rows, terms) matrix of full rank. Leave indicators uncentred, so that it stays sparse.

    `levels` are columns that share no row, as a site's indicators do, and `others` are the rest. X'WX is
    diagonal among the levels, so only the entries that can be other than zero are held, as `pairs`: first
    each of the others with every level, then the levels' diagonal, then the others among themselves.
    """

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self.rows, self.terms = matrix.shape
        wide = self.terms > WIDEST_DENSE
        is_level = disjoint_columns(matrix) if wide else np.zeros(self.terms, bool)
        self.levels, self.others = np.flatnonzero(is_level), np.flatnonzero(~is_level)
        others, levels = self.others, self.levels
        upper = np.triu_indices(len(others))
        first = np.concatenate([np.repeat(others, len(levels)), levels, others[upper[0]]])
        second = np.concatenate([np.tile(levels, len(others)), levels, others[upper[1]]])
        self.pairs = first, second = np.minimum(first, second), np.maximum(first, second)
        self.position = np.zeros((self.terms, self.terms), np.intp)  # of each held entry, in `pairs`
        self.position[first, second] = self.position[second, first] = np.arange(len(first))
        self._repeats = np.where(first == second, 1.0, 2.0)
        self._columns, self._products = map(
            _Multiplier, self._sparse() if wide else (matrix, matrix[:, first] * matrix[:, second])
        )

    def _sparse(self) -> tuple[Any, Any]:
        columns = csr_array(self.matrix)
        # Pair each stored entry with itself and with those after it in its row.
        entry, lengths = np.arange(columns.nnz), np.diff(columns.indptr)
        partners = np.repeat(columns.indptr[1:], lengths) - entry
        first = np.repeat(entry, partners)
        second = first + np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
        places = self.position[columns.indices[first], columns.indices[second]]
        starts = np.append(0, np.cumsum(lengths * (lengths + 1) // 2))
        values = columns.data[first] * columns.data[second]
        return columns, csr_array((values, places, starts), shape=(self.rows, len(self.pairs[0])))

    def predictor(self, coefficients: Floats) -> Floats:
        """X b: (fits, terms) to (fits, rows)."""
        return self._columns.to_rows(coefficients)

    def totals(self, values: Floats) -> Floats:
        """X'v: (fits, rows) to (fits, terms)."""
        return self._columns.over_rows(values)

    def weighted_products(self, weights: Floats) -> Floats:
        """X'WX: (fits, rows) to (fits, pairs)."""
        return self._products.over_rows(weights)

    def quadratic_forms(self, entries: Floats) -> Floats:
        """The diagonal of X C X', for symmetric C: (fits, pairs) to (fits, rows)."""
        return self._products.to_rows(entries * self._repeats)


class _Multiplier:
    """A dense or sparse matrix. SciPy is quick only with a sparse one on the left: keep its transpose."""

    def __init__(self, matrix: Any) -> None:
        self._matrix, self._transposed, self._dense = matrix, matrix.T, isinstance(matrix, np.ndarray)

    def over_rows(self, values: Floats) -> Floats:
        return np.ascontiguousarray(values @ self._matrix if self._dense else (self._transposed @ values.T).T)

    def to_rows(self, values: Floats) -> Floats:
        return np.ascontiguousarray(values @ self._transposed if self._dense else (self._matrix @ values.T).T)
