import numpy as np
import pytest
from numpy.testing import assert_allclose

from reporting.stats.inverses import inverse_roots, inverted

# Few and small, many and small, and large: each has its own method.
SHAPES = pytest.mark.parametrize(
    ("lead", "size"), [((), 3), ((40, 5), 6), ((2, 3), 13), ((), 40), ((3,), 40)]
)


def covariances(lead, size):
    values = (
        np.random.default_rng(size).normal(size=(*lead, size, size + 2)) * np.logspace(-3, 3, size)[:, None]
    )
    return values @ values.mT


@SHAPES
def test_inverses_and_determinants_are_numpys_and_exactly_symmetric(lead, size):
    matrices = covariances(lead, size)
    before, found = matrices.copy(), inverted(matrices)
    assert_allclose(found.inverse, np.linalg.inv(matrices), rtol=1e-7)
    assert_allclose(found.log_determinant, np.linalg.slogdet(matrices).logabsdet, atol=1e-9)
    assert (found.inverse == found.inverse.mT).all()
    assert (matrices == before).all()


@SHAPES
def test_an_inverse_root_whitens_however_the_matrices_lie_in_memory(lead, size):
    matrices = np.asfortranarray(covariances(lead, size))
    roots = inverse_roots(matrices)
    assert_allclose(roots @ matrices @ roots.mT, np.broadcast_to(np.eye(size), matrices.shape), atol=1e-9)
    assert_allclose(np.triu(roots, 1), 0, atol=1e-9)


@SHAPES
def test_a_singular_matrix_is_refused_and_an_indefinite_one_is_not(lead, size):
    matrices = np.broadcast_to(np.eye(size), (*lead, size, size)).copy()
    matrices[..., 1, 1] = -2
    assert_allclose(inverted(matrices).inverse[..., 1, 1], -0.5)
    matrices[..., 1, 1] = 0
    with pytest.raises(np.linalg.LinAlgError):
        inverted(matrices)
