"""The tables that the index, the claims page and the README take from stored results.

A page marks a table's place with `<!-- NAME -->` and `<!-- end -->`. The prose is not generated.
"""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import mrfbench as mb
from leaderboards import local_fields
from leaderboards.boards import BOARDS, FOLDER
from mrfbench.report.formats import markdown_table
from mrfbench.report.sample_complexity import samples_text
from mrfbench.report.tables import Table
from mrfbench.report.wording import NOTHING

PAGES = [FOLDER / "README.md", FOLDER / "claims.md", FOLDER.parent / "README.md"]
_PLACE = re.compile(r"(<!-- ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_FAMILIES = ["sk", "ea", "random-mrf", "pure-spin"]


def refreshed(page: Path) -> str:
    def fill(place: re.Match[str]) -> str:
        grid = _TABLES[place[2]]().reset_index()
        rows = grid.astype(str).to_numpy().tolist()
        table = markdown_table(Table("", list(map(str, grid.columns)), {"": rows}))
        return f"{place[1]}{table.strip()}\n{place[3]}"

    return _PLACE.sub(fill, page.read_text("utf-8"))


def _headline() -> pd.DataFrame:
    columns = {}
    for name in _FAMILIES:
        board = mb.leaderboard(BOARDS[name].results()).set_index("learner")
        columns[name] = board["rel_error"][board["skipped"] == 0]
    table = pd.DataFrame(columns).dropna(subset="sk").sort_values("sk", kind="stable")
    return table.map(lambda value: NOTHING if math.isnan(value) else f"{value:.3f}")


def _across(rows: pd.DataFrame, index: list[str], axis: str, text: pd.Series) -> pd.DataFrame:
    grid = rows.assign(text=text).pivot(index=index, columns=axis, values="text").fillna(NOTHING)
    return grid.rename(columns=lambda value: f"{axis.replace('beta', 'β')} = {value:g}")


def _samples_needed(
    results: pd.DataFrame, index: list[str], axis: str, **goal: Any
) -> pd.DataFrame:
    needed = mb.complexity(results, **goal)
    return _across(needed, index, axis, needed.apply(samples_text, axis=1))


def _barrier() -> pd.DataFrame:
    rows = BOARDS["transition"].results().query("samples == 10_000 and n >= 32")
    # As on the boards, a failed trial counts as the worst.
    rows = rows[rows["status"] != "unconverged"].fillna({"max_error": math.inf})
    medians = rows.groupby(["learner", "n", "beta"], as_index=False)[["max_error"]].median()
    return _across(medians, ["learner", "n"], "beta", medians["max_error"].map("{:.3f}".format))


def _growth() -> pd.DataFrame:
    results = BOARDS["transition"].results().query("beta <= 2")
    return _samples_needed(results, ["learner", "n"], "beta", score="max_error", below=0.1)


def _local_fields() -> pd.DataFrame:
    medians = pd.read_csv(local_fields.PATH).groupby(["beta", "n"], as_index=False).median()
    text = medians.apply(lambda row: f"{row['field_99']:.1f} of {row['width']:.1f}", axis=1)
    return _across(medians, ["beta"], "n", text)


def _exact(board: str) -> pd.DataFrame:
    results = BOARDS[board].results()
    return _samples_needed(results, ["learner", "beta"], "n", score="exact", above=0.9)


def _known_graph() -> pd.DataFrame:
    results = BOARDS["known-graph"].results()
    return _samples_needed(results, ["learner", "problem"], "n", score="rel_error", below=0.25)


_TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "headline": _headline,
    "barrier": _barrier,
    "growth": _growth,
    "local-fields": _local_fields,
    "exact-ising": lambda: _exact("exact-ising"),
    "exact-order-3": lambda: _exact("exact-order-3"),
    "known-graph": _known_graph,
}
