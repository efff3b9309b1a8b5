import numpy as np
import pandas as pd
import pytest

import mrfbench as mb

SAMPLES = np.random.default_rng(0).choice(np.array([-1, 1], np.int8), (300, 4))


def first_row(samples):
    """A learner that depends on the order of the rows as much as any can."""
    return mb.MRF(4, {(i,): float(x) + samples.mean() for i, x in enumerate(samples[0])})


def test_coding_row_order_and_histograms_make_no_difference():
    expected = mb.learn(first_row, SAMPLES)
    rows, counts = np.unique(SAMPLES, axis=0, return_counts=True)
    assert mb.learn(first_row, rows, counts=counts) == expected
    for same in (SAMPLES[::-1], SAMPLES > 0, (SAMPLES + 1) / 2, pd.DataFrame(SAMPLES)):
        assert mb.learn(first_row, same) == expected


def test_asking_for_counts_gives_the_histogram():
    def learner(samples, counts):
        assert len(samples) == len(np.unique(SAMPLES, axis=0))
        assert samples.dtype == np.int8 and not samples.flags.writeable
        return mb.MRF.from_couplings(np.zeros((4, 4)), counts @ samples)

    np.testing.assert_array_equal(mb.learn(learner, SAMPLES).fields(), SAMPLES.sum(axis=0))


@pytest.mark.parametrize("n", [3, 64, 65, 200])
def test_distinct_rows_match_numpy(n):
    rng = np.random.default_rng(n)
    samples = rng.choice(np.array([-1, 1], np.int8), (20, n))[rng.integers(20, size=100)]
    histograms = mb.distinct_rows(samples), np.unique(samples, axis=0, return_counts=True)
    ours, theirs = (dict(zip(map(bytes, r), c, strict=True)) for r, c in histograms)
    assert ours == theirs


def test_draw_sample_and_learn_use_different_streams():
    seen = []

    def family(rng, n):
        seen.append(rng.random())
        return mb.MRF(n, {})

    def sampler(model, count, rng):
        seen.append(rng.random())
        return np.ones((count, model.n))

    def learner(samples, rng, counts):
        seen.append(rng.random())
        return mb.MRF(2, {})

    mb.learn(learner, mb.sample(mb.draw(family, 2), 5, sampler=sampler))
    assert len(set(seen)) == 3


def test_tune_picks_by_held_out_loss():
    truth = mb.draw("sk", 6, 1.5)

    def scaled(samples, *, factor=0.0):
        return truth * factor

    samples = mb.sample(truth, 5000, sampler="exact")
    assert mb.learn(scaled, samples, tune={"factor": [0.3, 1.0, 3.0]}) == truth


def test_tune_takes_a_histogram_of_billions_of_draws():
    def coupled(samples, counts, *, weight=0.0):
        return mb.MRF(2, {(0, 1): weight})

    rows, counts = [[1, 1], [1, -1]], [9 * 10**9, 10**9]
    estimate = mb.learn(coupled, rows, counts=counts, tune={"weight": [0.5, np.log(3), 2]})
    assert estimate.terms == {(0, 1): np.log(3)}


def needs_width(samples, width):
    return mb.MRF(4, {})


@pytest.mark.parametrize(
    ("learner", "keywords", "message"),
    [
        ("zeroo", {}, "Did you mean 'zero'"),
        (needs_width, {}, "needs the hint `width`"),
        (needs_width, {"width": -1}, "0 or more"),
        (first_row, {"order": 3}, "Ising models only"),
        (first_row, {"graph": np.ones((3, 3))}, "4 × 4"),
        (first_row, {"counts": [1, 2]}, "one number for each"),
        (lambda samples, widht: None, {}, "Did you mean 'width'"),
        (lambda samples, *, seed=0: None, {}, "reserved"),
        (lambda samples, *, width=0: None, {}, "before the"),
        (lambda samples: np.eye(4), {}, "from_couplings"),
        (lambda samples: mb.MRF(5, {}), {}, "5 spins"),
    ],
)
def test_a_wrong_call_names_the_fix(learner, keywords, message):
    with pytest.raises(mb.Error, match=message):
        mb.learn(learner, SAMPLES, **keywords)


@pytest.mark.parametrize("samples", [[[1, 0], [-1, 1]], [[1, np.nan]], [1, -1], [], [["a"]]])
def test_samples_that_are_not_spins_are_refused(samples):
    with pytest.raises(mb.Error, match=r"[Ss]amples"):
        mb.learn("zero", samples)
