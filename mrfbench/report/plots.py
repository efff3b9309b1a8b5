"""Drawing scores against an axis of the grid, and against time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mrfbench.report import canvas
from mrfbench.report.looks import Looks
from mrfbench.report.ranking import Ranking
from mrfbench.report.statistics import Floats
from mrfbench.report.trials import Trials
from mrfbench.report.wording import place_label, sentence

Plot = tuple[Figure, str]
"""A figure and its caption."""

_AXIS_NAMES = {"n": "spins n", "beta": "inverse temperature β", "samples": "samples"}
_LARGEST_RELATIVE_ERROR = 10
_RIVALS: Any = {"color": "#d6d6d6", "linewidth": 0.6, "zorder": 1}
_ZERO: Any = {"color": "#555555", "linestyle": ":", "linewidth": 1.1}
_BOUND: Any = {"color": "black", "linewidth": 0.9}
_BAR: Any = {"linewidth": 0.8, "alpha": 0.5}
_FRONT: Any = {"color": "#999999", "linewidth": 1, "drawstyle": "steps-post", "zorder": 1}


class Painter:
    """Draws one report's figures."""

    def __init__(self, ranking: Ranking) -> None:
        self.hinted = {name for name, group in ranking.groups.items() if group == "hinted"}
        self.names = [name for name in ranking.groups if name != "zero"]
        self.looks = Looks(self.names)
        self.bounds = _cramer_rao(ranking.trials.everything)

    def curves(self, trials: Trials, setting: str, axis: str) -> Plot:
        cells = self._cells(trials, setting)
        caption = f"{sentence(trials.statistic)}, with 95% intervals."
        if trials.score.yes_no and trials.score.higher_is_better and cells["value"].any():
            succeeded = cells["learner"].isin(cells["learner"][cells["value"] > 0])
            caption += "" if succeeded.all() else " Learners that never succeed are left out."
            cells = cells[succeeded]
        if trials.score.higher_is_better and axis != "n" and len(self._batches(cells)) > 1:
            cells = cells[cells["n"] == cells["n"].max()]
        present, batches = set(cells["learner"][cells["value"].notna()]), self._batches(cells)
        is_split = len(batches) > 1
        slices = _slices(cells, axis, is_split)
        if is_split:
            grid = [[(part, batch) for batch in batches] for row in slices for part in row]
        else:
            grid = [[(part, batches[0]) for part in row] for row in slices]
        legends = [[self._entry(name) for name in batch] for batch in batches]
        references = {}
        if trials.name == "rel_error" or "zero" in present:
            references["zero"] = _ZERO
        if trials.name == "rel_error" and cells["cramer_rao"].notna().any():
            references["Cramér–Rao"] = _BOUND
        for index, (name, style) in enumerate(references.items()):
            legends[-1 - index % len(legends)].append((Line2D([], [], **style), name))
        figure, panels = canvas.panels(grid, legends, _AXIS_NAMES[axis], trials.statistic)
        others = [name for name in _AXIS_NAMES if name != axis]
        for row, axes_row in zip(grid, panels, strict=True):
            shown = pd.concat([part for part, _ in row])
            for (part, batch), axes in zip(row, axes_row, strict=True):
                self._draw_curves(axes, trials, part, axis, batch)
                _scale_score(axes, trials, shown)
                canvas.grid_axis(axes, np.unique(cells[axis]), logarithmic=axis != "beta")
                if not is_split or axes is axes_row[0]:
                    axes.set_title(place_label(others, part[others].to_numpy(object)[0]))
        if is_split:
            caption += " Each column shows some of the learners, with the rest in grey."
        if "Cramér–Rao" in references:
            caption += " The Cramér–Rao bound is a floor for unbiased learners only."
        if cells["value"][cells["learner"].isin(present)].isna().any():
            caption += " A point is missing where most trials failed or were skipped."
        return figure, caption + _off_scale(trials, cells)

    def _draw_curves(
        self, axes: Axes, trials: Trials, cells: pd.DataFrame, axis: str, batch: list[str]
    ) -> None:
        wide = cells.pivot(index=axis, columns="learner", values=["value", "low", "high"])
        x, value = wide.index.to_numpy(float), wide["value"]
        if rest := [name for name in value if name in self.names and name not in batch]:
            broken = np.vstack([value[rest], np.full(len(rest), np.nan)]).T.ravel()
            axes.plot(np.tile([*x, np.nan], len(rest)), broken, **_RIVALS)
        if trials.name == "rel_error":
            axes.axhline(1, **_ZERO)
            _reference(axes, x, cells.groupby(axis)["cramer_rao"].first().to_numpy(float), _BOUND)
        elif "zero" in value:
            _reference(axes, x, value["zero"].to_numpy(float), _ZERO)
        for place, name in reversed([pair for pair in enumerate(batch) if pair[1] in value]):
            y, low, high = (wide[part, name].to_numpy(float) for part in ("value", "low", "high"))
            # An end that falls on a failure is unbounded: the band runs off the panel.
            reach = 1e3 * np.nanmax(np.abs([*y, 1]))
            low, high = np.where(np.isnan(y), np.nan, np.clip([low, high], -reach, reach))
            look = self.looks[name]
            if len(x) > 1 and not trials.score.yes_no:
                axes.fill_between(x, low, high, color=look["color"], alpha=0.11, linewidth=0)
                axes.plot(x, y, **look)
                continue
            # Rates often coincide, and a lone x has no room for a band: use bars, side by side.
            beside = canvas.beside(
                axes, (2.5 if len(x) > 1 else 9) * (place - len(batch) / 2 + 0.5)
            )
            ends = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
            axes.plot(x.repeat(3), ends, color=look["color"], transform=beside, **_BAR)
            axes.plot(x, y, **look, transform=beside)

    def trade_off(self, error: Trials, times: Trials, setting: str) -> Plot:
        seconds = times.cells[["cell", "learner", "value"]].rename(columns={"value": "seconds"})
        cells = self._cells(error, setting).merge(seconds, "left")
        cells = cells.assign(low=np.nan, high=np.nan, cramer_rao=np.nan)
        drawn = cells["learner"].isin(self.names) & np.isfinite(cells["seconds"] + cells["value"])
        cells[["seconds", "value"]] = cells[["seconds", "value"]].where(drawn, axis=0)
        grid = _slices(cells[cells["samples"] == cells["samples"].max()], "samples", False)
        present = set(cells["learner"][drawn])
        entries = [self._entry(name, linestyle="") for name in self.names if name in present]
        entries.append((Line2D([], [], **_FRONT), "Pareto front"))
        entries += [(Line2D([], [], **_ZERO), "zero")] * (error.name == "rel_error")
        figure, panels = canvas.panels(grid, [entries], "median seconds", error.statistic)
        for row, axes_row in zip(grid, panels, strict=True):
            shown = pd.concat(row)
            for part, axes in zip(row, axes_row, strict=True):
                points = part.dropna(subset="value")
                for name, x, y in points[["learner", "seconds", "value"]].to_numpy(object):
                    axes.plot([x], [y], **self.looks[name], markersize=6)
                front = pareto_front(points[~points["learner"].isin(self.hinted)])
                axes.plot(front["seconds"], front["value"], **_FRONT)
                if error.name == "rel_error":
                    axes.axhline(1, **_ZERO)
                _scale_score(axes, error, shown)
                canvas.scale(axes, "x", shown["seconds"].to_numpy(float), logarithmic=True)
                axes.set_title(place_label(_AXIS_NAMES, part[[*_AXIS_NAMES]].to_numpy(object)[0]))
        return figure, (
            f"{sentence(error.statistic)} against median time, on one machine. The Pareto front "
            "joins the learners that no other beats on both; hinted learners take no part in it."
        ) + _off_scale(error, cells)

    def _batches(self, cells: pd.DataFrame) -> list[list[str]]:
        present = set(cells["learner"][cells["value"].notna()])
        return self.looks.batches([name for name in self.names if name in present])

    def _entry(self, learner: str, **changes: Any) -> tuple[Line2D, str]:
        label = canvas.short(learner) + " (hinted)" * (learner in self.hinted)
        return Line2D([], [], **self.looks[learner] | changes), label

    def _cells(self, trials: Trials, setting: str) -> pd.DataFrame:
        cells = trials.cells[trials.cells["setting"] == setting].merge(self.bounds, "left")
        has_value = np.isfinite(cells["value"]) & (cells["skipped"] < cells["trials"])
        return cells.assign(value=cells["value"].where(has_value))


def _cramer_rao(rows: pd.DataFrame) -> pd.DataFrame:
    """Each cell's median bound. One too large to compute counts as infinite, not as absent."""
    usable = rows[rows["outcome"] != "no_data"].astype({"cramer_rao": float})
    each = usable.groupby(["cell", "instance"])["cramer_rao"].first().fillna(np.inf)
    return each.groupby("cell").median().replace(np.inf, np.nan).reset_index()


def pareto_front(points: pd.DataFrame) -> pd.DataFrame:
    """The points that no other beats on both `seconds` and `value`, quickest first."""
    points = points.sort_values(["seconds", "value"])
    return points[points["value"] < points["value"].cummin().shift(fill_value=np.inf)]


def _slices(cells: pd.DataFrame, axis: str, is_split: bool) -> list[list[pd.DataFrame]]:
    """Rows of panels, over a spread of the two axes that are not drawn. The last value is kept."""

    def spread(part: pd.DataFrame, name: str) -> list[pd.DataFrame]:
        values = np.unique(part[name])
        most = min(len(values), (1 if name == "samples" else 2) if is_split else 3)
        places = np.linspace(len(values) - 1, 0, most).round().astype(int)[::-1]
        return [part[part[name] == value] for value in values[places]]

    outer, inner = (name for name in ("n", "samples", "beta") if name != axis)
    rows = [spread(part, inner) for part in spread(cells, outer)]
    return [[row[0] for row in rows]] if max(map(len, rows)) == 1 else rows


def _reference(axes: Axes, x: Floats, y: Floats, style: dict[str, Any]) -> None:
    if len(x) > 1:
        axes.plot(x, y, **style)
    elif np.isfinite(y[0]):
        axes.axhline(y[0], **style)


def _scale_score(axes: Axes, trials: Trials, cells: pd.DataFrame) -> None:
    """Fit the medians and the bands, but let a wild band or bound run off the panel."""
    values = cells["value"].dropna().to_numpy(float)
    if trials.score.yes_no:
        values = np.array([0.0, 1.0])
    elif len(values):
        bounds = ["cramer_rao"] * (trials.name == "rel_error")
        others = cells[["low", "high", *bounds]].to_numpy(float).ravel()
        least = min(values[values != 0], default=0)
        values = np.append(values, others[(others > least / 2) & (others < 2 * values.max())])
    if trials.name == "rel_error":
        values = np.append(np.minimum(values, _LARGEST_RELATIVE_ERROR), 1)
    canvas.scale(axes, "y", values, logarithmic=not trials.score.higher_is_better)


def _off_scale(trials: Trials, cells: pd.DataFrame) -> str:
    is_cut = trials.name == "rel_error" and (cells["value"] > _LARGEST_RELATIVE_ERROR).any()
    return f" Errors above {_LARGEST_RELATIVE_ERROR} are off the scale." if is_cut else ""
