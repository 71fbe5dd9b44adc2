import numpy as np
import pytest
from scipy import stats

from reporting.stats.inference import plain
from reporting.stats.roots import Search
from reporting.stats.tipping import Criterion, tipping_point

Z = stats.norm.isf(0.025)


class Widening:
    """A shift of -1 takes 1 from the confidence limit: `share` through the estimate, the rest as width."""

    def __init__(self, share, benefit):
        self.share, self.benefit = share, benefit

    def at(self, shifts):
        size = -shifts[:, 0]
        return plain(self.benefit * (3 - self.share * size), (1 + (1 - self.share) * np.maximum(size, 0)) / Z)

    def replicates(self, shift):
        return None


@pytest.mark.parametrize("benefit", [1, -1])
@pytest.mark.parametrize(("share", "by_interval"), [(0.45, True), (0.55, False)])
def test_a_root_is_put_down_to_the_interval_when_its_width_did_most(share, by_interval, benefit):
    point = tipping_point(Widening(share, benefit), np.ones(1), Criterion(0.05, 0, benefit), Search(1), 0.1)
    assert (point.value, point.to_margin) == pytest.approx((-2, -3 / share))
    assert point.by_interval == by_interval
