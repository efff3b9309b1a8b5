"""Tables for the terminal. When piped they are plain text, and no name or number is cut."""

from collections.abc import Iterable

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from mrfbench.report.ranking import Ranking
from mrfbench.report.tables import Table, grids, overall, printable
from mrfbench.report.trials import headline, prepare

_MAX_GRIDS = 6


def print_leaderboard(results: pd.DataFrame, score: str = "rel_error") -> None:
    """Print the overall table, then the medians across the grid of betas."""
    trials = headline(prepare(results), score)
    ranking = Ranking(trials)
    print_table(overall(ranking))
    if trials.cells["cell"].nunique() < 2 or not trials.is_measured:
        return
    tables = list(grids(ranking))
    shown = tables
    if len(tables) > _MAX_GRIDS:
        # Places are sorted, so the last of each problem and size has the most samples.
        shown = list({(at["setting"], at["n"]): (at, table) for at, table in tables}.values())
    if len(shown) < len(tables):
        shown[-1][1].notes.append("`mrfbench report` shows every cell, with intervals.")
    print()
    print_grids(table for _, table in shown)


def print_grids(tables: Iterable[Table]) -> None:
    """Print tables with a row for each learner, each in as many parts as the width requires."""
    parts: list[Table] = []
    for table in tables:
        name, *others = _widths(table)
        parts += table.split((Console().width - name) // (max(others) + 2))
    for index, part in enumerate(parts):
        if index:
            print()
        print_table(part)


def _widths(table: Table) -> list[int]:
    columns = zip(table.header, *table.rows, strict=True)
    return [max(cell_len(printable(text)) for text in column) for column in columns]


def print_table(table: Table) -> None:
    """Print aligned columns. A long line is left whole, so that it can be searched and copied."""
    console = Console(highlight=False)
    widths = _widths(table)

    def print_row(row: list[str], style: str = "") -> None:
        texts = [Text(printable(text), style) for text in row]
        for column, text in enumerate(texts):
            text.align("left" if table.is_text(column) else "right", widths[column])
        line = Text("  ").join(texts)
        line.rstrip()
        console.print(line, soft_wrap=True)

    console.print(Text(printable(table.title), "bold"))
    print_row(table.header, "cyan")
    for heading, rows in table.sections.items():
        if heading:
            console.print(Text(f"{printable(heading)}:", "italic"))
        for row in rows:
            print_row(row)
    for note in table.notes:
        console.print(Text(printable(note), "dim"))
