import numpy as np
import pytest

from reporting.stats.roots import Search, nearest_root


@pytest.mark.parametrize(
    ("f", "root"),
    [
        (lambda t: 3 - t, 3),
        (lambda t: (t + 2.9) * (3.1 - t), -2.9),
        (lambda t: (t + 3.1) * (2.9 - t), 2.9),
        (lambda t: t + 1e-7, -1e-7),
        (lambda t: 5e4 - t, 5e4),
        (lambda t: t, 0),
        (lambda t: 0.01 - np.abs(t - 5.5), 5.49),
        (lambda t: 0.01 - np.abs(t + 5.5), -5.49),
        (lambda t: np.where(t > 1.7, -1.0, 2.0), 1.7),
    ],
)
def test_finds_the_root_nearest_zero(f, root):
    assert nearest_root(lambda t, _: f(t), 1, Search(1.0))[0] == pytest.approx(root, rel=1e-8)


def test_solves_many_problems_and_leaves_those_with_no_root_blank():
    heights = np.array([4.0, -1.0, 100.0])
    roots = nearest_root(lambda t, which: heights[which] - (t - 1) ** 2, 3, Search(1.0))
    assert roots == pytest.approx([-1, np.nan, -9], nan_ok=True)
