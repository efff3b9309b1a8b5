import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrfbench as mb
from oracles import all_states, probabilities, psi

N = 5
term_sets = st.sets(st.integers(0, N - 1), min_size=1, max_size=4).map(lambda s: tuple(sorted(s)))
term_dicts = st.dictionaries(term_sets, st.floats(-3, 3), max_size=12)


@given(term_dicts)
def test_log_weight_is_the_polynomial(terms):
    states = all_states(N)
    np.testing.assert_allclose(mb.MRF(N, terms).log_weight(states), psi(terms, states), atol=1e-12)


@given(term_dicts, st.integers(0, N - 1))
def test_a_margin_is_half_the_change_from_flipping_a_spin(terms, spin):
    states = all_states(N)
    flipped = states * np.where(np.arange(N) == spin, -1, 1)
    expected = (psi(terms, states) - psi(terms, flipped)) / 2
    np.testing.assert_allclose(mb.MRF(N, terms).margins(states)[:, spin], expected, atol=1e-12)


@given(term_dicts)
def test_enumeration_gives_every_state_its_probability(terms):
    model = mb.MRF(N, terms)
    found = np.exp(mb.log_probabilities(model))[mb.state_numbers(all_states(N))]
    np.testing.assert_allclose(found, probabilities(model), rtol=1e-9)


@given(term_dicts)
def test_terms_width_and_order(terms):
    model, kept = mb.MRF(N, terms), {spins: w for spins, w in terms.items() if w}
    assert model.terms == kept
    assert model.order == max(map(len, kept), default=0)
    widths = [sum(abs(w) for spins, w in kept.items() if i in spins) for i in range(N)]
    assert model.width == pytest.approx(max(widths))


@given(term_dicts)
def test_saving_and_pickling_are_exact(tmp_path_factory, terms):
    path, model = tmp_path_factory.mktemp("model") / "model.json", mb.MRF(N, terms)
    model.save(path)
    assert mb.MRF.load(path).terms == pickle.loads(pickle.dumps(model)).terms == model.terms


def test_the_transform_is_right_past_its_cache_block():
    model = mb.draw("pure-spin", 14, order=3)
    numbers = np.arange(0, 2**14, 37)
    expected = psi(model.terms, mb.states(numbers, 14))
    np.testing.assert_allclose(mb.log_weights(model)[numbers], expected, atol=1e-10)


def test_couplings_round_trip():
    J = np.array([[0, 0.5, 0], [0.5, 0, -1], [0, -1, 0]])
    model = mb.MRF.from_couplings(J, [0.1, 0, 0])
    assert model.terms == {(0,): 0.1, (0, 1): 0.5, (1, 2): -1}
    assert model == mb.MRF(3, {(2, 1): -1, (1, 0): 0.5, (0,): 0.1})
    np.testing.assert_array_equal(model.couplings(), J)
    np.testing.assert_array_equal(model.fields(), [0.1, 0, 0])


def test_a_model_cannot_be_changed():
    model = mb.MRF(2, {(0, 1): 1.0})
    model.terms[0, 1] = model.couplings()[0, 1] = 5
    with pytest.raises(AttributeError):
        model.n = 3
    with pytest.raises(ValueError, match="read-only"):
        model.blocks[2].weights[0] = 5
    assert model.terms == {(0, 1): 1.0}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: mb.MRF(2, {(0, 2): 1}), "out of range"),
        (lambda: mb.MRF(2, {(0, -1): 1}), "out of range"),
        (lambda: mb.MRF(2, {(1, 1): 1}), "repeats a spin"),
        (lambda: mb.MRF(2, {(0, 1): 1, (1, 0): 1}), "given twice"),
        (lambda: mb.MRF(2, {(0, 1): np.nan}), "not finite"),
        (lambda: mb.MRF(2, {0: 1}), "tuple"),
        (lambda: mb.MRF(2, np.eye(2)), "from_couplings"),
        (lambda: mb.MRF.from_couplings([[0, 1], [0, 0]]), r"\(J \+ J.T\) / 2"),
        (lambda: mb.MRF.from_couplings([[1, 1], [1, 0]]), "fill_diagonal"),
        (lambda: mb.MRF.from_couplings(np.zeros((2, 2)), [1]), "h must have shape"),
        (lambda: mb.MRF(2, {}).log_weight([[0, 1]]), "0/1"),
        (lambda: mb.MRF.load(__file__), "not a saved model"),
    ],
)
def test_a_wrong_model_names_the_fix(build, message):
    with pytest.raises(mb.Error, match=message):
        build()
