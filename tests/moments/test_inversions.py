"""The closed-form inversions, on the exact distribution of small models."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mrfbench as mb
from oracles import all_states, probabilities

INVERSIONS = ["mean-field", "tap", "sessak-monasson", "bethe"]


def error_without_noise(name, model):
    """The largest errors in the couplings and in the fields, from 1e12 ideal draws."""
    counts = np.round(1e12 * probabilities(model))
    gap = mb.learn(name, all_states(model.n), counts=counts) - model
    return np.abs(gap.couplings()).max(), np.abs(gap.fields()).max()


def test_mean_field_is_minus_the_inverse_covariance():
    x = mb.sample(mb.draw("sk", 16, 0.3, field="none"), 6000, sampler="exact")
    J = -np.linalg.inv(np.cov(x.T, bias=True) + 3 / 6000 * np.eye(16))
    np.fill_diagonal(J, 0)
    m = x.sum(axis=0) / 6001
    estimate = mb.learn("mean-field", x, ridge=3)
    np.testing.assert_allclose(estimate.couplings(), J, atol=1e-12)
    np.testing.assert_allclose(estimate.fields(), np.arctanh(m) - J @ m, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "power"), [("mean-field", 2), ("tap", 3), ("sessak-monasson", 4), ("bethe", 3)]
)
def test_the_bias_falls_as_the_first_neglected_power_of_beta(name, power):
    models = [mb.draw("sk", 5, beta, field_std=0.5) for beta in (0.04, 0.02)]
    (coarse, coarse_field), (fine, fine_field) = (error_without_noise(name, m) for m in models)
    assert np.log2(coarse / fine) > power - 0.2
    assert np.log2(coarse_field / fine_field) > min(power, 3) - 0.2


def test_bethe_is_exact_on_a_tree():
    assert max(error_without_noise("bethe", mb.draw("ea", 8, 1.5, graph="tree"))) < 1e-6


def test_sessak_monasson_is_exact_on_a_pair():
    pair = mb.MRF(2, {(0,): 0.3, (1,): -0.8, (0, 1): 1.2})
    assert error_without_noise("sessak-monasson", pair)[0] < 1e-8


@pytest.mark.filterwarnings("ignore:A coupling of size")
def test_clipped_radicands_are_reported():
    with pytest.warns(UserWarning, match="no real solution for 1 of 1 pairs"):
        error_without_noise("tap", mb.MRF(2, {(0,): 1.5, (1,): 1.5, (0, 1): -0.7}))


def test_a_duplicated_spin_is_reported_and_needs_a_ridge():
    x = [[1, 1], [-1, -1]] * 50
    with pytest.warns(UserWarning, match="more than 100 samples can support"):
        mb.learn("mean-field", x)
    with pytest.raises(mb.Error, match="Raise ridge"):
        mb.learn("mean-field", x, ridge=0)


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", [*INVERSIONS, "max-likelihood"])
@given(arrays(bool, st.tuples(st.integers(1, 10), st.integers(1, 5))))
def test_few_samples_and_frozen_spins_give_finite_weights(name, x):
    assert np.isfinite(mb.learn(name, x).width)


@pytest.mark.parametrize("name", INVERSIONS)
def test_higher_orders_and_negative_ridges_are_refused(name):
    with pytest.raises(mb.NotApplicable, match="Ising models only"):
        mb.learn(name, all_states(3), order=3)
    with pytest.raises(mb.Error, match="ridge must be"):
        mb.learn(name, all_states(3), ridge=-1)


def test_zero_scores_one_at_any_order():
    estimate = mb.learn("zero", all_states(5), order=3)
    assert mb.score(mb.draw("pure-spin", 5), estimate)["rel_error"] == 1
