"""Scoring, the runner's overhead, loading, reporting and start-up."""

import subprocess
import sys
import tempfile
from pathlib import Path

import mrfbench as mb

from .cases import ORDERS, SIZES
from .stored_results import tiny_suite, write_rows

BOARD = Path(__file__).resolve().parents[2] / "leaderboards" / "sk" / "results"


class Scoring:
    params = (ORDERS, SIZES)
    param_names = ("order", "size")

    def setup(self, order: int, size: str) -> None:
        n = 16 if size == "small" else {2: 1000, 3: 120}[order]
        self.pair = [mb.draw("pure-spin", n, order=order, seed=seed) for seed in (0, 1)]
        mb.score(*self.pair)

    def time_score(self, order: int, size: str) -> None:
        mb.score(*self.pair)

    peakmem_score = time_score


class Running:
    params = ([1, 1000],)
    param_names = ("trials",)

    def setup(self, trials: int) -> None:
        self.time_no_op_trials(1)

    def time_no_op_trials(self, trials: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            mb.run(tiny_suite(trials), folder, jobs=1, progress=False)

    peakmem_no_op_trials = time_no_op_trials


class StoredResults:
    params = ([1000, 50_000],)
    param_names = ("rows",)

    def setup_cache(self) -> Path:
        for rows in self.params[0]:
            write_rows(Path(str(rows)), rows)
        return Path.cwd()

    def time_load(self, root: Path, rows: int) -> None:
        mb.load(root / str(rows))

    def time_resume(self, root: Path, rows: int) -> None:
        mb.run(tiny_suite(rows), root / str(rows), progress=False)

    peakmem_load = time_load


class Reporting:
    def setup(self) -> None:
        self.results = mb.load(BOARD)

    def time_leaderboard(self) -> None:
        mb.leaderboard(self.results)

    def time_report(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            mb.write_report(self.results, folder)

    peakmem_report = time_report


class StartUp:
    params = (["--help", "list"],)
    param_names = ("argument",)

    def time_command(self, argument: str) -> None:
        subprocess.run(
            [sys.executable, "-m", "mrfbench", argument], check=True, capture_output=True
        )
