"""The tables and notes that every format shows, as plain text that is not yet escaped."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mrfbench.report.ranking import GROUPS, RANKED_GROUPS, Ranking
from mrfbench.report.statistics import MIN_UNITS
from mrfbench.report.trials import AXES, Trials, independent_units
from mrfbench.report.wording import (
    NOTHING,
    axis_label,
    number,
    percent,
    place_label,
    plural,
    sentence,
)

_TIME_NOTES = (
    "* Timed on only some of the instances, so not comparable with the other times.",
    "† Timed on another machine, so not comparable with the other times.",
)
_SHORT_INTERVALS = (
    f"With fewer than {MIN_UNITS} replicates an interval is the range, and covers under 95%."
)
_TEXT_COLUMNS = {"learner", "hints", "options", "cell", "better", "status", "commonest message"}


@dataclass
class Table:
    title: str
    header: list[str]
    sections: dict[str, list[list[str]]] = field(default_factory=dict)
    """The rows under each heading. A lone section's heading may be empty."""
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[list[str]]:
        return [row for rows in self.sections.values() for row in rows]

    def is_text(self, column: int) -> bool:
        return self.header[column] in _TEXT_COLUMNS

    def widths(self, measure: Callable[[str], int]) -> list[int]:
        return [max(map(measure, column)) for column in zip(self.header, *self.rows, strict=True)]

    def split(self, width: int, measure: Callable[[str], int] = len) -> Iterator["Table"]:
        """Even parts that are at most this many characters wide, each with the first column."""
        first, *others = self.widths(measure)
        count, most = len(others), (width - first) // (max(others) + 2)
        step = math.ceil(count / math.ceil(count / max(most, 1)))
        for start in range(1, count + 1, step):
            kept = [0, *range(start, count + 1)[:step]]
            sections = {
                heading: [[row[column] for column in kept] for row in rows]
                for heading, rows in self.sections.items()
            }
            yield Table(self.title, [self.header[column] for column in kept], sections, self.notes)


def by_group(ranking: Ranking, rows: Mapping[str, list[str]]) -> dict[str, list[list[str]]]:
    """These learners' rows in the order of the ranking, under the headings of their groups."""
    sections: dict[str, list[list[str]]] = {}
    for learner, group in ranking.groups.items():
        if learner in rows:
            sections.setdefault(GROUPS[group], []).append(rows[learner])
    return sections


def _value(trials: Trials, row: Any) -> str:
    """A row's summary; or, if that falls on a trial with no score, why it has none."""
    if trials.score.yes_no and row.skipped < row.trials:
        return percent(row.value)
    if math.isnan(row.value) or (math.isfinite(row.value) and not trials.score.yes_no):
        return number(row.value)
    if row.failed or row.skipped:
        return "failed" if row.failed >= row.skipped else "skipped"
    return NOTHING


def cell_text(trials: Trials, cell: Any, intervals: bool) -> str:
    text = _value(trials, cell)
    if not text[-1].isdigit() and not text.endswith("%"):
        return text
    if intervals and cell.low < cell.high:
        show = percent if trials.score.yes_no else number
        text += f" [{show(cell.low)}, {show(cell.high)}]"
    return text + "*" * bool(cell.failed + cell.skipped)


def data_notes(rows: pd.DataFrame) -> list[str]:
    """What every table must say about the draws."""
    notes = []
    if doubted := rows["instance"][
        rows["certified"].isin([False]) & (rows["outcome"] != "no_data")
    ].nunique():
        notes.append(
            f"The draws of {plural(doubted, 'instance')} are not certified: "
            "they may not follow the model."
        )
    if len(spoilt := rows[rows["outcome"] == "no_data"].drop_duplicates("instance")):
        causes = spoilt["status"].astype(str).value_counts().sort_index()
        notes.append(
            f"Left out: {len(spoilt):,} of {plural(rows['instance'].nunique(), 'instance')}, "
            "where the family or the sampler gave no usable draws "
            f"({', '.join(f'{count:,} {status}' for status, count in causes.items())})."
        )
    return notes


def overall(ranking: Ranking) -> Table:
    """The one overall table."""
    trials, board = ranking.trials, ranking.table
    counts = ["failed", *(name for name in ("skipped", "missing") if board[name].any())]
    hints = ["hints"] * bool((board["hints"] != "").any())
    seconds = ["seconds"] * (trials.name != "seconds")
    rows = {}
    row: Any
    for row in board.itertuples():
        rank = f"{row.rank}" if row.rank == row.worst_rank else f"{row.rank}–{row.worst_rank}"
        rows[row.learner] = (
            [rank if row.group in RANKED_GROUPS else NOTHING, row.learner]
            + [_value(trials, row), percent(row.wins)]
            + [f"{getattr(row, name):,}" for name in counts]
            + [number(row.seconds) + _time_mark(trials, row) for _ in seconds]
            + [row.hints.replace(",", ", ") for _ in hints]
        )
    marks = {_time_mark(trials, row) for row in board.itertuples() for _ in seconds}
    return Table(
        f"Ranked by {trials.score.label} on {plural(len(ranking.instances), 'instance')} "
        f"({'higher' if trials.score.higher_is_better else 'lower'} is better)",
        ["rank", "learner", trials.name, "wins", *counts, *seconds, *hints],
        by_group(ranking, rows),
        [*_ranking_notes(ranking), *(note for note in _TIME_NOTES if note[0] in marks)],
    )


def _time_mark(trials: Trials, row: Any) -> str:
    """The sign of a time that cannot be set beside the others."""
    if math.isnan(row.seconds):
        return ""
    if row.machine != trials.machine:
        return "†"
    return "*" if row.timed < trials.usable_instances else ""


def _ranking_notes(ranking: Ranking) -> Iterator[str]:
    trials, board = ranking.trials, ranking.table
    summary = "mean of the cells' rates" if trials.score.yes_no else "median of the cells' medians"
    yield (
        f"{trials.name}: the {summary}. wins: the share of head-to-head contests won; a trial "
        "with no score loses. A range of ranks is a tie."
    )
    units, are_models = independent_units(ranking.instances)
    if board["group"].isin(RANKED_GROUPS).sum() > 1 and not are_models:
        verdict = "hold for these models only" if units.max() + 1 >= MIN_UNITS else "are all ties"
        yield f"With fewer than {MIN_UNITS} models (replicates) the ranks {verdict}."
    if unscored := trials.usable_instances - len(ranking.instances):
        yield f"Left out: {plural(unscored, 'instance')}, where no learner has this score."
    if strays := int(ranking.strays.sum()):
        yield (
            f"In {plural(strays, 'trial')} the data differ from the other learners'. "
            "These are never paired; run the suite again to replace them."
        )
    done = trials.everything[trials.everything["outcome"] == "ok"]
    if trials.score.timing and done["machine"].nunique() > 1:
        yield f"Only the trials timed on machine {trials.machine} are ranked."
    yield from data_notes(trials.everything)


def notes_by_place(rows: pd.DataFrame, axes: list[str]) -> dict[Any, list[str]]:
    """The notes on the draws, for each combination of these axes."""
    flagged = rows["certified"].isin([False]) | (rows["outcome"] == "no_data")
    remarked = rows[flagged.groupby([rows[axis] for axis in axes]).transform("any")]
    return {place: data_notes(part) for place, part in remarked.groupby(axes)}


def grids(ranking: Ranking, intervals: bool = False) -> Iterator[tuple[dict[str, Any], Table]]:
    """Tables of learners against beta (or samples, if only they vary), each with its place."""
    trials = ranking.trials
    cells, every = trials.cells, trials.everything
    across = "samples" if cells["beta"].nunique() == 1 < cells["samples"].nunique() else "beta"
    others = [axis for axis in AXES if axis != across]
    remarks = notes_by_place(every, others)
    for place, part in cells.groupby(others):
        texts = {
            (cell.learner, getattr(cell, across)): cell_text(trials, cell, intervals)
            for cell in part.itertuples()
        }
        columns = sorted(set(part[across]))
        rows = {
            learner: [learner, *(texts.get((learner, column), NOTHING) for column in columns)]
            for learner in ranking.scorers
        }
        notes = []
        if any(text.endswith("*") for text in texts.values()):
            notes.append("* Some trials failed or were skipped, and count as the worst.")
        if (part.groupby("cell")["trials"].nunique() > 1).any():
            notes.append("Some trials are missing, so the learners' replicates differ.")
        if intervals and 1 < part["trials"].min() < MIN_UNITS and not trials.score.yes_no:
            notes.append(_SHORT_INTERVALS)
        notes += remarks.get(place, [])
        title = f"{sentence(trials.statistic)}: {place_label(others, place)}"
        header = ["learner", *(axis_label(across, column) for column in columns)]
        if rows:
            table = Table(title, header, by_group(ranking, rows), notes)
            yield dict(zip(others, place, strict=True)), table
