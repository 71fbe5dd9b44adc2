import numpy as np
import pytest
from numpy.testing import assert_allclose

from reporting.stats.design_products import Design
from reporting.stats.information import Information


@pytest.mark.parametrize("sites", [1, 4, 30])
def test_eliminating_the_levels_equals_plain_linear_algebra(sites):
    rng = np.random.default_rng(sites)
    site, region = rng.permutation(150) % sites, rng.permutation(150) % 3
    indicators = site[:, None] == np.arange(1, sites), region[:, None] == np.arange(1, 3)
    matrix = np.column_stack([np.ones(150), indicators[0], rng.normal(size=150), indicators[1]])
    design, terms = Design(matrix), matrix.shape[1]
    weights, ridge, vectors = rng.random((3, 150)), rng.random(terms), rng.normal(size=(3, terms))
    plain = matrix.T * weights[:, None] @ matrix + np.diag(ridge)
    inverse = np.linalg.inv(plain)

    information = Information(design, weights, ridge)

    assert len(design.levels) == (29 if sites == 30 else 0)
    assert_allclose(information.solve(vectors), (inverse @ vectors[..., None])[..., 0], atol=1e-12)
    assert_allclose(information.inverse(), inverse, atol=1e-12)
    assert_allclose(information.inverse(3), inverse[:, :3, :3], atol=1e-12)
    assert_allclose(information.leading(3), plain[:, :3, :3], atol=1e-12)
    assert_allclose(information.log_determinant(), np.linalg.slogdet(plain).logabsdet)
    assert_allclose(information.predictor_variance(), (matrix @ inverse * matrix).sum(axis=2))
