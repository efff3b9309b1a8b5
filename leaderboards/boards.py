"""Each board is a folder with `suite.toml`, `results/` and `report/`."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import mrfbench as mb

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Board:
    name: str
    title: str
    score: str = "rel_error"

    @property
    def folder(self) -> Path:
        return FOLDER / self.name

    def run(self) -> None:
        mb.run(self.folder / "suite.toml", self.folder / "results")

    def results(self) -> pd.DataFrame:
        return mb.load(self.folder / "results")

    def write_report(self, out: Path) -> list[Path]:
        return mb.write_report(self.folder / "results", out, score=self.score, title=self.title)


BOARDS = {
    board.name: board
    for board in (
        Board("sk", "The Sherrington–Kirkpatrick model"),
        Board("ea", "The Edwards–Anderson model"),
        Board("random-mrf", "Random MRFs of order 3"),
        Board("pure-spin", "The pure 3-spin model"),
        Board("exact-ising", "Exact recovery of ± Ising models", "exact"),
        Board("exact-order-3", "Exact recovery of ± models of order 3", "exact"),
        Board("known-terms", "With the top degree revealed"),
        Board("known-graph", "With the graph hidden and revealed", "max_error"),
        Board("transition", "SK with no field, across its transition", "max_error"),
    )
}
