import numpy as np
import pytest

from reporting.stats.inference import Replicates, jackknife_covariance


def test_rubin_and_barnard_rubin_by_hand():
    pooled = Replicates(np.array([1.0, 2.0, 3.0]), np.array([3.0, 4.0, 5.0]), complete_df=10).pooled()
    # Within 4 and between 1 give a total of 16/3, a quarter of it from the missing data.
    old, observed = 2 / 0.25**2, 11 / 13 * 10 * 0.75
    df = old * observed / (old + observed)
    assert pooled.value == pytest.approx(2)
    assert pooled.se == pytest.approx(np.sqrt(16 / 3))
    assert pooled.df == pytest.approx(df)
    assert pooled.missing_information == pytest.approx((1 / 3 + 2 / (df + 3)) / (1 / 3 + 1))
    assert pooled.mc_error == pytest.approx(np.sqrt(1 / 3))


def test_infinite_complete_data_df_gives_rubins_own():
    assert Replicates(np.array([1.0, 2.0, 3.0]), np.full(3, 4.0)).pooled().df == pytest.approx(32)


@pytest.mark.parametrize("df", [17, np.inf])
def test_imputations_that_agree_give_the_plain_analysis(df):
    pooled = Replicates(np.full(7, 0.1), np.full(7, 0.25), df).pooled()
    assert (pooled.se, pooled.df, pooled.missing_information) == (0.5, df, 0)


def test_leaving_each_out_equals_pooling_the_rest():
    rng = np.random.default_rng(1)
    estimates, variances = rng.normal(size=6), rng.uniform(1, 2, 6)
    quick = Replicates(estimates, variances, 30).leaving_each_out()
    for k in range(6):
        slow = Replicates(np.delete(estimates, k), np.delete(variances, k), 30).pooled()
        np.testing.assert_allclose([quick.value[k], quick.se[k], quick.df[k]], [slow.value, slow.se, slow.df])


def test_the_jackknife_of_a_mean_is_its_usual_variance():
    values = np.random.default_rng(2).normal(size=20)
    left_out = np.array([[np.delete(values, k).mean()] for k in range(20)])
    assert jackknife_covariance(left_out)[0, 0] == pytest.approx(values.var(ddof=1) / 20)
