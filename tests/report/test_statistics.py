from itertools import product

import numpy as np
import pytest
from scipy import stats

from mrfbench.report import statistics


def one_group(values):
    return np.asarray(values, float), np.zeros(len(values), np.int64)


@pytest.mark.parametrize("size", [3, 5, 7, 11, 21, 51])
def test_the_interval_is_that_of_a_resampled_bootstrap(size):
    rng = np.random.default_rng(size)
    values = rng.lognormal(size=size)
    resampled = np.median(rng.choice(values, (40_000, size)), axis=1)
    expected = [np.median(values), *np.quantile(resampled, [0.025, 0.975], method="nearest")]
    np.testing.assert_allclose(np.ravel(statistics.medians(*one_group(values))), expected)


@pytest.mark.parametrize("size", [6, 10, 20, 100])
def test_the_interval_covers_the_true_median(size):
    _, low, high = statistics.medians(*one_group(np.arange(size)))
    # The number of values below the true median is binomial, whatever their distribution.
    coverage = np.diff(stats.binom.cdf([low[0], high[0]], size, 0.5))[0]
    assert 0.94 < coverage < 0.99


def test_medians_keep_groups_apart_and_put_failures_last():
    values = np.array([3, 10, np.inf, 1, np.inf, np.inf, 2, 7.0])
    middle, low, high = statistics.medians(values, np.array([0, 1, 1, 0, 1, 0, 0, 2]))
    assert middle.tolist() == [2.5, np.inf, 7]
    assert np.isnan([low[2], high[2]]).all()


@pytest.mark.parametrize("successes", [0, 3, 10])
def test_rates_have_wilsons_interval(successes):
    expected = stats.binomtest(successes, 10).proportion_ci(method="wilson")
    found = statistics.rates(*one_group(np.arange(10) < successes))
    np.testing.assert_allclose(np.ravel(found), [successes / 10, *expected], atol=1e-12)


def test_the_sign_flip_test_agrees_with_enumeration():
    leads = np.random.default_rng(0).choice([-1, 0, 1], (60, 24), p=[0.25, 0.1, 0.65])
    totals = leads.reshape(60, 8, 3).sum(axis=2)
    flipped = np.array(list(product([-1, 1], repeat=8))) @ totals.T
    expected = (flipped >= totals.sum(axis=1)).mean(axis=0) <= 0.025
    assert 0 < expected.sum() < len(expected)
    assert (statistics.is_ahead(leads, np.arange(24) // 3) == expected).all()


@pytest.mark.parametrize("units", [10, 30, 200])
def test_equal_learners_are_seldom_separated(units):
    leads = np.random.default_rng(1).choice([-1, 1], (400, units))
    # Copies within a unit add no evidence. 2.5% of 400 is 10, with a deviation of 3.
    assert statistics.is_ahead(leads.repeat(4, axis=1), np.arange(units).repeat(4)).sum() < 20
