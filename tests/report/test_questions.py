"""`compare` and `complexity`."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import mrfbench as mb
from benchmarks.synthetic_results import store, synthetic_results
from mrfbench.cli import main

COUNTS = [100, 1000, 10_000, 100_000]


def test_pairing_finds_a_gap_far_below_the_spread_of_instances():
    results = synthetic_results({"a": 1, "b": 1.02}, noise=0)
    results["rel_error"] *= 2.0 ** results["replicate"]
    found = mb.compare(results.sample(frac=1, random_state=0), "a", "b")
    np.testing.assert_allclose(found[["ratio", "low", "high"]], 1 / 1.02)
    assert set(found["better"]) == {"a"}
    assert found["first_wins"].tolist() == [10] * 6 + [60]


def test_each_learner_wins_in_its_own_cells():
    results = synthetic_results({"a": 1, "b": 2}, beta=[1.0, 2.0], samples=[1000])
    results.loc[results.eval("learner == 'a' and beta == 2"), "rel_error"] *= 4
    assert mb.compare(results, "a", "b")["better"].tolist() == ["a", "b", ""]


def test_a_score_that_can_be_zero_gives_a_difference():
    results = synthetic_results({"a": 0, "b": 1}, beta=[1.0], samples=[100], noise=0)
    assert mb.compare(results, "a", "b")["difference"].tolist() == pytest.approx([-0.4 * np.e] * 2)
    assert mb.compare(results, "a", "b", "exact")["difference"].tolist() == [1, 1]


def test_a_failure_loses_its_pair():
    results = synthetic_results({"a": 1, "b": 2}, beta=[1.0], samples=[100])
    results.loc[results.eval("learner == 'a' and replicate > 0"), "status"] = "timeout"
    total = mb.compare(results, "a", "b").iloc[-1]
    assert total[["ratio", "first_failed", "better"]].tolist() == [np.inf, 9, "b"]


def test_times_are_compared_on_one_machine_only():
    results = synthetic_results(dict.fromkeys("abcde", 1.0))
    results.loc[results["learner"].isin(["a", "b"]), "machine"] = "laptop"
    assert mb.compare(results, "a", "b", "seconds")["pairs"].iloc[-1] == 60
    with pytest.raises(mb.Error, match="machine"):
        mb.compare(results, "a", "c", "seconds")


def test_other_data_is_never_paired():
    results = synthetic_results({"a": 1, "b": 2})
    results.loc[results.eval("learner == 'a' and beta == 1"), "data_hash"] = "other"
    assert mb.compare(results, "a", "b")["pairs"].iloc[-1] == 40


def test_complexity_solves_a_power_law():
    results = synthetic_results({"a": 1}, n=[8, 16], beta=[0.5, 1.0], samples=COUNTS, noise=0)
    found = mb.complexity(results, below=0.1)
    np.testing.assert_allclose(found["samples"], found["n"] * np.exp(2 * found["beta"]) / 0.1**2)


def test_complexity_brackets_the_truth_under_noise():
    results = synthetic_results({"a": 1}, beta=[1.0], samples=COUNTS, replicates=30)
    for score, target in [("rel_error", {"below": 0.2}), ("exact", {"above": 0.5})]:
        row = mb.complexity(results, score, **target).iloc[0]
        assert row["more_than"] == 1000 < row["low"] < row["samples"] < row["high"] < row["at_most"]
        assert row["low"] < 16 * np.e**2 / 0.2**2 < row["high"]


def test_complexity_never_extrapolates():
    results = synthetic_results({"early": 0.001, "never": 100}, beta=[1.0], samples=COUNTS)
    found = mb.complexity(results, below=0.1)[["samples", "low", "high", "more_than", "at_most"]]
    np.testing.assert_equal(found.to_numpy(), [[*[np.nan] * 4, 100], [*[np.nan] * 3, 1e5, np.nan]])


def test_a_target_must_stay_reached():
    results = synthetic_results({"a": 0.001}, beta=[1.0], samples=COUNTS)
    results.loc[results["samples"] == 10_000, "rel_error"] = 1
    assert mb.complexity(results, below=0.1)["more_than"].tolist() == [10_000]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    results = synthetic_results({"=a": 1, "b": 2}, beta=[1.0], samples=[1000, 123_456], noise=0)
    return str(store(results, tmp_path_factory.mktemp("results")))


def test_the_commands_print_tables_and_csv(folder):
    def run(*arguments):
        result = CliRunner(charset="ascii" if "--csv" not in arguments else "utf-8").invoke(
            main, arguments
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "all cells 0.500 [0.500, 0.500] 20:0 =a" in " ".join(
        run("compare", folder, "=a", "b").split()
    )
    assert "=a 12,000 b 47,000" in " ".join(run("complexity", folder, "--below", "0.1").split())
    table = pd.read_csv(io.StringIO(run("complexity", folder, "--below", "0.1", "--csv")))
    assert table[["learner", "at_most"]].to_numpy().tolist() == [["'=a", 123_456], ["b", 123_456]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare b nobody", "Unknown learner"),
        ("compare b b", "two different"),
        ("complexity", "one finite target"),
        ("complexity --above 0.1", "Lower is better"),
        ("complexity --score exact --below 0.5", "Higher is better"),
        ("report --score nothing", "Unknown score"),
    ],
)
def test_a_wrong_call_is_explained(folder, arguments, message):
    command, *rest = arguments.split()
    result = CliRunner().invoke(main, [command, folder, *rest])
    assert result.exit_code == 2 and message in result.stderr
