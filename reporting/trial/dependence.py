"""Which columns of a design are exact combinations of earlier ones, by name."""

from collections.abc import Sequence

import numpy as np

from reporting.stats.arrays import Floats

# The share of a column's sum of squares that the earlier columns must leave unexplained.
_INDEPENDENT = 1e-11
_NEGLIGIBLE = 1e-8


def dependent_columns(gram: Floats, scale: Floats | None = None) -> dict[int, list[int]]:
    """Each determined column, with the earlier ones that it needs. `scale` is each one's sum of squares."""
    scale = np.diag(gram) if scale is None else scale
    inverse = np.zeros_like(gram)  # of the Cholesky factor of the independent columns
    dependent = {}
    for k in range(len(gram)):
        projection = inverse[:k, :k] @ gram[:k, k]
        weights, left = projection @ inverse[:k, :k], gram[k, k] - projection @ projection
        if left <= _INDEPENDENT * scale[k]:
            dependent[k] = np.flatnonzero(weights**2 * scale[:k] > _NEGLIGIBLE * scale[k]).tolist()
        else:
            inverse[k, : k + 1] = np.append(-weights, 1) / np.sqrt(left)
    return dependent


def ties(gram: Floats, owners: Sequence[str]) -> dict[str, str]:
    """Each determined variable, and in words what determines it. The intercept's owner is blank."""
    partners: dict[str, list[str]] = {}
    for column, needed in dependent_columns(gram).items():
        others = [owners[k] for k in needed if owners[k] not in ("", owners[column])]
        partners.setdefault(owners[column], []).extend(others)
    return {
        owner: f"is determined by {' and '.join(dict.fromkeys(others))}" if others else "is constant"
        for owner, others in partners.items()
    }
