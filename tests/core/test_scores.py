import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr
from sklearn.metrics import average_precision_score

import mrfbench as mb
from mrfbench.cramer_rao import one_sample_error
from mrfbench.hints import reveal
from mrfbench.losses import pseudolikelihood_loss
from mrfbench.scores import Judge
from oracles import all_states, probabilities, psi

TRUTH = mb.MRF(4, {(0,): 1.0, (0, 1): 0.6, (1, 2): -0.8})


def test_scores_worked_out_on_paper():
    scores = mb.score(TRUTH, mb.MRF(4, {(0,): 0.5, (0, 1): 0.6, (1, 2): -0.2, (2, 3): 0.8}))
    expected = {
        "rel_error": 1.0,
        "max_error": 0.8,
        "field_error": 0.5,
        "l1_error": 1.9,
        "exact": False,
        "graph_precision": 0.5,
        "graph_recall": 0.5,
        "graph_f1": 0.5,
        "graph_exact": False,
        "graph_ap": (1 / 2 + 2 / 3) / 2,
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_the_truth_and_the_empty_model():
    perfect, empty = mb.score(TRUTH, TRUTH), mb.score(TRUTH, mb.MRF(4, {}))
    assert (perfect["exact"], perfect["graph_exact"], perfect["kl"]) == (True, True, 0)
    assert (empty["rel_error"], empty["graph_f1"], empty["graph_precision"]) == (1, 0, None)
    assert empty["graph_ap"] == pytest.approx(2 / 6)


@given(st.integers(0, 1000))
def test_distances_match_brute_force_and_the_papers_bounds(seed):
    truth, estimate = mb.draw("mixed-spin", 6, seed=seed), mb.draw("sk", 6, 0.3, seed=seed)
    p, q, scores = probabilities(truth), probabilities(estimate), mb.score(truth, estimate)
    assert scores["kl"] == pytest.approx(rel_entr(p, q).sum())
    assert scores["tv"] == pytest.approx(np.abs(p - q).sum() / 2)
    assert scores["kl"] <= 2 * scores["l1_error"]


@given(st.lists(st.sampled_from([0, 0, 0.1, -0.1, 0.5, 2]), min_size=28, max_size=28))
def test_average_precision_matches_scikit_learn_with_ties(values):
    truth, pairs = mb.draw("ea", 8), list(itertools.combinations(range(8), 2))
    expected = average_precision_score([pair in truth.terms for pair in pairs], np.abs(values))
    estimate = mb.MRF(8, dict(zip(pairs, values, strict=True)))
    assert mb.score(truth, estimate)["graph_ap"] == pytest.approx(expected)


def test_a_score_with_no_meaning_is_missing():
    dense, large = mb.draw("sk", 5), mb.draw("ea", 22)
    assert mb.score(dense, dense)["graph_f1"] is None
    assert mb.score(large, large)["kl"] is None
    assert mb.score(large, large, graph_revealed=True)["graph_ap"] is None
    assert mb.score(mb.draw("sk", 5, 0.0), dense)["rel_error"] is None


def test_known_terms_are_left_out():
    known = TRUTH.select([2])
    scores = mb.score(TRUTH, known + mb.MRF(4, {(0,): 0.75}), known_terms=known)
    assert (scores["rel_error"], scores["l1_error"], scores["graph_ap"]) == (0.25, 0.25, None)


def test_excess_loss_estimates_the_exact_gap_in_pseudolikelihood():
    truth, estimate = mb.draw("mixed-spin", 5, seed=1), mb.draw("sk", 5, 0.5)
    states = all_states(5)

    def loss(model):
        flips = [states * np.where(np.arange(5) == i, -1, 1) for i in range(5)]
        gaps = [psi(model.terms, flip) - psi(model.terms, states) for flip in flips]
        return probabilities(truth) @ np.logaddexp(0, gaps).mean(axis=0)

    judge = Judge(truth, held_out=mb.sample(truth, 50_000, sampler="exact"))
    exact = loss(estimate) - loss(truth)
    assert judge.scores(estimate)["excess_loss"] == pytest.approx(exact, rel=0.02)


def test_the_loss_of_independent_spins_has_a_closed_form_across_blocks():
    rng = np.random.default_rng(0)
    h, counts = rng.normal(size=3000), rng.integers(1, 9, 800)
    rows = rng.choice(np.array([-1, 1], np.int8), (800, 3000))
    model = mb.MRF(3000, {(i,): field for i, field in enumerate(h)})
    expected = np.average(np.logaddexp(0, -2 * h * rows).mean(axis=1), weights=counts)
    assert pseudolikelihood_loss(model, rows, counts) == pytest.approx(expected)


def test_the_cramer_rao_floor_of_one_coupling_has_a_closed_form():
    # The Fisher information of J is 1/cosh²J, and with no field it is orthogonal to the fields.
    assert one_sample_error(Judge(mb.MRF(2, {(0, 1): 0.7}))) == pytest.approx(np.cosh(0.7) / 0.7)


def test_hints():
    terms = {(0,): 0.01, (1,): 0.3, (0, 1): 0.05, (3, 4): -0.05, (0, 1, 2): 0.4, (1, 2, 3): -0.4}
    names = ["width", "min_weight", "magnitudes", "known_terms"]
    assert reveal(mb.MRF(5, terms), names) == {
        "order": 3,
        "width": pytest.approx(1.15),
        "min_weight": 0.05,
        "magnitudes": {2: 0.05, 3: 0.4},
        "known_terms": mb.MRF(5, {(0, 1, 2): 0.4, (1, 2, 3): -0.4}),
    }
    del terms[3, 4]
    assert reveal(mb.MRF(5, terms), ["min_weight"])["min_weight"] == 0.4
    assert "magnitudes" not in reveal(mb.draw("sk", 5), names)
