"""Which columns of a design are combinations of earlier ones."""

import numpy as np

from reporting.stats.arrays import Bools, Floats

# The share of a column's sum of squares that the earlier columns must leave unexplained.
INDEPENDENT = 1e-11


def independent_columns(matrix: Floats) -> Bools:
    """(terms,): the columns that are not combinations of earlier ones."""
    return independent_terms(matrix.T @ matrix)


def independent_terms(cross_products: Floats) -> Bools:
    """The same, from their cross-products."""
    return ~redundant_terms(cross_products, INDEPENDENT * np.diag(cross_products))


def redundant_terms(cross_products: Floats, tolerance: Floats | float) -> Bools:
    """(terms,): those with no more than `tolerance` of their sum of squares left, given the earlier ones."""
    left, least = cross_products.copy(), np.broadcast_to(tolerance, len(cross_products))
    redundant = np.zeros(len(left), bool)
    for term, row in enumerate(left):
        redundant[term] = not row[term] > least[term]
        if not redundant[term]:
            left[term + 1 :] -= np.outer(row[term + 1 :], row) / row[term]
    return redundant
