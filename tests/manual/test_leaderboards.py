"""What is published agrees with the stored results, and those with the code."""

import pytest

import mrfbench as mb
from leaderboards.boards import BOARDS, FOLDER
from leaderboards.pages import PAGES, refreshed


@pytest.mark.parametrize("name", BOARDS)
def test_the_report_matches_the_stored_results(name, tmp_path):
    board = BOARDS[name]
    for fresh in board.write_report(tmp_path):
        stored = board.folder / "report" / fresh.relative_to(tmp_path)
        assert stored.is_file(), f"run: python -m leaderboards {name} --no-run"
        # A drawing's bytes depend on the version of matplotlib. Its numbers are in cells.csv.
        if fresh.suffix in (".md", ".csv", ".tex"):
            assert fresh.read_bytes() == stored.read_bytes(), f"{stored} is out of date"


@pytest.mark.parametrize("page", PAGES, ids=["index", "claims", "readme"])
def test_the_pages_match_the_stored_results(page):
    assert refreshed(page) == page.read_text("utf-8")


@pytest.mark.filterwarnings("ignore")
def test_the_learners_still_give_the_stored_numbers():
    board = BOARDS["sk"]
    rows = board.results().query("n == 16 and beta == 1 and samples == 1000 and replicate == 0")
    assert len(rows) > 15
    for row in rows.itertuples():
        truth, _, estimate = mb.replay(board.folder / "results", row.trial)
        # Single-precision sums differ a little between processors.
        stored = pytest.approx(row.rel_error, rel=0.01)
        assert mb.score(truth, estimate)["rel_error"] == stored, f"rerun {row.learner}"


def test_every_board_is_listed_and_all_fit_in_10_mb():
    assert {path.parent.name for path in FOLDER.glob("*/suite.toml")} == set(BOARDS)
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) < 10**7
