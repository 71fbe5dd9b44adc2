"""What a matrix holds more than once: equal rows, and columns that earlier ones determine."""

import numpy as np

from reporting.stats.arrays import Bools, Floats, Ints


def distinct_rows(matrix: Floats) -> tuple[Floats, Ints]:
    """The distinct rows in order of appearance, and each row's position among them."""
    positions: dict[bytes, int] = {}
    position = np.array([positions.setdefault(row.tobytes(), len(positions)) for row in matrix], np.intp)
    return matrix[np.unique(position, return_index=True)[1]], position


def group_rows(keys: Bools | Ints) -> list[Ints]:
    """The positions of each distinct row, the groups in sorted order."""
    if not len(keys):
        return []
    order = np.lexsort(keys.T[::-1])
    ordered = keys[order]
    return np.split(order, np.flatnonzero((ordered[1:] != ordered[:-1]).any(axis=1)) + 1)


def independent_columns(matrix: Floats) -> Bools:
    """(terms,): the columns that are not combinations of earlier ones."""
    products = matrix.T @ matrix
    return ~redundant_terms(products, 1e-11 * np.diag(products))


def redundant_terms(cross_products: Floats, tolerance: Floats | float) -> Bools:
    """(terms,): those with no more than `tolerance` of their sum of squares left, given the earlier ones."""
    left, least = cross_products.copy(), np.broadcast_to(tolerance, len(cross_products))
    redundant = np.zeros(len(left), bool)
    for term, row in enumerate(left):
        redundant[term] = not row[term] > least[term]
        if not redundant[term]:
            left[term + 1 :] -= np.outer(row[term + 1 :], row) / row[term]
    return redundant
