"""The products of one design matrix with many weight vectors, each as a single matrix multiplication."""

from typing import Any

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints

# Wider designs are mostly indicators (sites), whose zeros are worth skipping.
WIDEST_DENSE = 16


class Design:
    """A (rows, terms) matrix of full rank. Leave indicators uncentred, so that it stays sparse."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix = matrix
        self.rows, self.terms = matrix.shape
        self._upper = first, second = np.triu_indices(self.terms)
        self._pair = np.empty((self.terms, self.terms), np.intp)
        self._pair[first, second] = self._pair[second, first] = np.arange(len(first))
        self._columns: Any
        self._products: Any
        if self.terms <= WIDEST_DENSE:
            self._columns, self._products = matrix, matrix[:, first] * matrix[:, second]
        else:
            self._columns, self._products = self._sparse()

    def _sparse(self) -> tuple[Any, Any]:
        from scipy.sparse import csr_array

        columns = csr_array(self.matrix)
        # Pair each stored entry with itself and with those after it in its row.
        entry, lengths = np.arange(columns.nnz), np.diff(columns.indptr)
        partners = np.repeat(columns.indptr[1:], lengths) - entry
        first = np.repeat(entry, partners)
        second = first + np.arange(len(first)) - np.repeat(np.cumsum(partners) - partners, partners)
        places = self._pair[columns.indices[first], columns.indices[second]]
        starts = np.append(0, np.cumsum(lengths * (lengths + 1) // 2))
        values = columns.data[first] * columns.data[second]
        return columns, csr_array((values, places, starts), shape=(self.rows, len(self._upper[0])))

    def predictor(self, coefficients: Floats) -> Floats:
        """X b: (fits, terms) to (fits, rows)."""
        return np.ascontiguousarray(coefficients @ self._columns.T)

    def totals(self, values: Floats) -> Floats:
        """X'v: (fits, rows) to (fits, terms)."""
        return np.asarray(values @ self._columns)

    def information(self, weights: Floats) -> Floats:
        """X'WX: (fits, rows) to (fits, terms, terms)."""
        return np.asarray((weights @ self._products)[:, self._pair])

    def predictor_variance(self, covariance: Floats) -> Floats:
        """The diagonal of X C X': (fits, terms, terms) to (fits, rows)."""
        first, second = self._upper
        return np.asarray((covariance[:, first, second] * np.where(first == second, 1, 2)) @ self._products.T)


def independent_columns(matrix: Floats) -> Bools:
    """(terms,): the columns that are not combinations of earlier ones."""
    left = matrix.T @ matrix
    size = np.diag(left).copy()
    kept = np.zeros(len(left), bool)
    for term in range(len(left)):
        kept[term] = left[term, term] > 1e-11 * size[term]
        if kept[term]:
            left -= np.outer(left[term], left[term]) / left[term, term]
    return kept


def distinct_rows(matrix: Floats) -> tuple[Floats, Ints]:
    """The distinct rows in order of appearance, and each row's position among them."""
    positions: dict[bytes, int] = {}
    position = np.array([positions.setdefault(row.tobytes(), len(positions)) for row in matrix], np.intp)
    return matrix[np.unique(position, return_index=True)[1]], position
