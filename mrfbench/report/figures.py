"""Which figures a report has, and the numbers behind them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from mrfbench.report import canvas
from mrfbench.report.plots import Painter, Plot
from mrfbench.report.ranking import Ranking
from mrfbench.report.tables import data_notes
from mrfbench.report.trials import AXES, Trials, headline
from mrfbench.seeds import digest


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    files: dict[str, bytes]


def draw_figures(ranking: Ranking) -> tuple[list[Picture], pd.DataFrame]:
    """The figures of each problem, and a row of their numbers for each learner in each cell."""
    rows, score = ranking.trials.everything, ranking.trials.score
    is_error = not (score.yes_no or score.timing or score.higher_is_better)
    error = ranking.trials if is_error else headline(rows)
    views = {error.name: error, ranking.trials.name: ranking.trials}
    painter, settings = Painter(ranking), rows.groupby("setting")

    def view(name: str) -> Trials:
        return views.setdefault(name, Trials.of(rows, name))

    def plots(setting: str, part: pd.DataFrame) -> Iterator[tuple[str, str, Plot]]:
        for name, title, shown, axis in _wanted(part, error.name):
            if axis != "seconds":
                yield name, title, painter.curves(view(shown), setting, axis)
            elif view(axis).rows.query("setting == @setting")["scored"].any():
                yield name, title, painter.trade_off(error, view(axis), setting)

    pictures = []
    with canvas.house_style():
        for setting, part in settings:
            suffix = "" if len(settings) == 1 else f"_{_slug(str(setting))}"
            for name, title, (figure, caption) in plots(str(setting), part):
                caption = " ".join([caption, *data_notes(part)])
                heading = f"{title}: {setting}" if suffix else title
                pictures.append(Picture(name + suffix, heading, caption, canvas.files(figure)))
    return pictures, _numbers(list(views.values()), painter.bounds)


def _wanted(rows: pd.DataFrame, error: str) -> Iterator[tuple[str, str, str, str]]:
    """The name, title, score and axis of each figure that one problem's results can fill."""
    done = rows[rows["outcome"] == "ok"]

    def has(score: str) -> bool:
        return score in done and bool(done[score].notna().any())

    if not has(error):
        return
    varying = [axis for axis in ("samples", "beta", "n") if rows[axis].nunique() > 1]
    many_sizes = rows["n"].nunique() > 2
    for axis in ["beta", *["samples"] * ("samples" in varying), *["n"] * many_sizes]:
        yield f"error_vs_{axis}", f"Error against {axis}", error, axis
    axis = next(iter(varying), "beta")
    # With Gaussian weights the threshold is tiny, and rewards mere pruning.
    weights = json.loads(rows["problem_options"].iloc[0]).get("weights")
    one_size = weights == "rademacher" or rows["family"].iloc[0] == "ferromagnet"
    if has(graph := "graph_exact" if one_size else "graph_ap"):
        yield "graph_recovery", "Graph recovery", graph, axis
    if has("exact") and done["exact"][done["beta"] != 0].any():
        yield "exact_recovery", "Exact recovery", "exact", axis
        if many_sizes and axis != "n":
            yield "exact_recovery_vs_n", "Exact recovery against n", "exact", "n"
    if has("seconds"):
        yield "error_vs_time", "Error against time", error, "seconds"


def _slug(setting: str) -> str:
    """A safe file name. One that had to be changed gets a fingerprint, to keep it distinct."""
    safe = re.sub(r"[^a-z0-9]+", "-", setting.lower()).strip("-")[:40]
    return safe if safe == setting else f"{safe}-{digest(setting)[:6]}"


def _numbers(views: list[Trials], bounds: pd.DataFrame) -> pd.DataFrame:
    rows, keys = views[0].everything, ["cell", "learner"]
    flags = {name: rows["outcome"] == name for name in ("failed", "skipped", "no_data")}
    flags["uncertified"] = rows["certified"].isin([False])
    groups = rows[[*keys, *AXES]].assign(trials=1, **flags).groupby(keys, as_index=False)
    table = groups.agg(dict.fromkeys(AXES, "first") | dict.fromkeys(["trials", *flags], "sum"))
    for view in views:
        names = {"value": view.name, "low": f"{view.name}_low", "high": f"{view.name}_high"}
        table = table.merge(view.cells[[*keys, *names]].rename(columns=names), "left", keys)
    table = table.merge(bounds, "left", "cell", suffixes=("", "_bound"))
    first = [*AXES, "learner"]
    table = table[[*first, *table.columns.drop([*first, "cell"])]]
    return table.rename(columns={"setting": "problem"})
