"""The information matrices of many fits to one design, solved by eliminating its levels first.

With a hundred sites, that leaves a matrix the size of the arms and the other covariates to factorise.
"""

import numpy as np

from reporting.stats.arrays import Floats
from reporting.stats.design_products import Design


class Information:
    """X'WX, for weights of shape (fits, rows), with `ridge`, (terms,), added to its diagonal."""

    def __init__(self, design: Design, weights: Floats, ridge: Floats) -> None:
        self._design = design
        self._entries = entries = design.weighted_products(weights)
        if ridge.any():
            entries[:, design.position.diagonal()] += ridge
        others, levels = len(design.others), len(design.levels)
        self._corner = design.position[design.others[:, None], design.others]
        corner = entries.take(self._corner, axis=1)
        edge = entries[:, : others * levels].reshape(len(entries), others, levels)
        diagonal = entries[:, others * levels : (others + 1) * levels]
        # A level whose chances all round to 0 or 1 has no weight left.
        self._diagonal = np.maximum(diagonal, 1e-300)
        self._slopes = edge / self._diagonal[:, None]
        self._reduced = corner - self._slopes @ edge.mT if levels else corner

    def solve(self, vectors: Floats) -> Floats:
        """(fits, terms) to the same."""
        others, levels = self._design.others, self._design.levels
        on_levels, solved = vectors[:, levels], np.empty_like(vectors)
        rest = np.linalg.solve(self._reduced, vectors[:, others, None] - self._slopes @ on_levels[..., None])
        solved[:, others] = rest[..., 0]
        solved[:, levels] = on_levels / self._diagonal - (rest.mT @ self._slopes)[:, 0]
        return solved

    def leading(self, terms: int) -> Floats:
        """(fits, terms, terms): the information in the first terms alone."""
        first, second = self._design.pairs
        wanted = second < terms
        matrix = np.zeros((len(self._entries), terms, terms))
        first, second = first[wanted], second[wanted]
        matrix[:, first, second] = matrix[:, second, first] = self._entries[:, wanted]
        return matrix

    def log_determinant(self) -> Floats:
        return np.asarray(np.linalg.slogdet(self._reduced).logabsdet + np.log(self._diagonal).sum(axis=1))

    def inverse(self, terms: int | None = None) -> Floats:
        """(fits, terms, terms): the covariance of the first terms, by default of all."""
        design, fits = self._design, len(self._entries)
        loadings = np.zeros((fits, len(design.others), design.terms))
        loadings[:, np.arange(len(design.others)), design.others] = 1
        loadings[:, :, design.levels] = -self._slopes
        own = np.zeros((fits, design.terms))
        own[:, design.levels] = 1 / self._diagonal
        loadings, own = loadings[:, :, :terms], own[:, :terms]
        inverse = loadings.mT @ np.linalg.inv(self._reduced) @ loadings
        inverse[:, range(own.shape[1]), range(own.shape[1])] += own
        return np.asarray(inverse)

    def predictor_variance(self) -> Floats:
        """(fits, rows): the variance of each row's linear predictor."""
        inverse, entries = np.linalg.inv(self._reduced), np.empty_like(self._entries)
        carried = inverse @ self._slopes
        edge = carried[0].size
        entries[:, :edge] = -carried.reshape(len(entries), edge)
        own = 1 / self._diagonal + np.einsum("fol,fol->fl", carried, self._slopes)
        entries[:, edge : edge + own.shape[1]] = own
        entries[:, self._corner] = inverse
        return self._design.quadratic_forms(entries)
