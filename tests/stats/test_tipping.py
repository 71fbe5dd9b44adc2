import numpy as np
import pytest
from scipy import stats

from reporting.stats.inference import Replicates, plain
from reporting.stats.roots import Search
from reporting.stats.tipping import Criterion, tipping_point

Z = stats.norm.isf(0.025)
NOISE = 0.1 * stats.zscore(np.arange(20.0), ddof=1)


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


class Levelling:
    """An effect of 1 that a falling shift can lower by at most `fall`, as with responders."""

    def __init__(self, fall):
        self.fall = fall

    def replicates(self, shift):
        estimates = 1 + self.fall * np.tanh(shift[..., :1]) + NOISE
        return Replicates(estimates, np.full(estimates.shape, 0.04))

    def at(self, shifts):
        return self.replicates(shifts).pooled()


def solved(fall):
    return tipping_point(Levelling(fall), np.ones(1), Criterion(0.05, 0, 1), Search(1.0, reach=16), 0.1)


def test_a_bounded_effect_may_never_tip():
    assert solved(0.3).status == "never_tips"


def test_the_monte_carlo_interval_follows_a_curved_limit():
    point, half_width = solved(0.7), Levelling(0).at(np.zeros((1, 1))).half_width(0.05)[0]
    assert point.value == pytest.approx(np.arctanh((half_width - 1) / 0.7))
    # Both ends move the limit by one Monte Carlo margin, so the end on the flatter side lies further out.
    moved = 0.7 * (np.tanh([point.mc_lower, point.mc_upper]) - np.tanh(point.value))
    assert moved[0] == pytest.approx(-moved[1], rel=0.01)
    assert point.value - point.mc_lower > 1.1 * (point.mc_upper - point.value)


def test_the_interval_has_no_end_where_the_limit_levels_off_near_the_margin():
    point = solved(0.57)
    assert point.status == "tips"
    assert point.mc_lower == -np.inf
    assert point.value < point.mc_upper < 0
