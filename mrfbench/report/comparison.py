"""Two learners, paired by instance."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mrfbench.errors import Error, unknown_name
from mrfbench.report.statistics import MIN_UNITS, Floats, is_ahead, mean_differences, medians
from mrfbench.report.tables import Table, data_notes
from mrfbench.report.trials import AXES, Trials, independent_units, prepare
from mrfbench.report.wording import NOTHING, number, place_label, plural


def compare(
    results: pd.DataFrame,
    first: str,
    second: str,
    score: str = "rel_error",
    *,
    higher_is_better: bool | None = None,
) -> pd.DataFrame:
    """Compare two learners on the same instances: a row for each cell, then one for all cells.

    `ratio` is the median of first / second, with the 95% interval `low` to `high`. Where the score
    can be 0 the column is `difference`, first − second. `better` names the winner, if the data
    show one. A trial that failed or was skipped loses its pair, and is counted in `*_failed`.
    """
    trials = Trials.of(_rows_of(results, first, second), score, higher_is_better)
    return _compare(trials, first, second)


def _rows_of(results: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    rows = prepare(results)
    learners = set(rows["learner"])
    for name in (first, second):
        if name not in learners:
            raise unknown_name("learner", name, learners)
    if first == second:
        raise Error(f"Name two different learners, not '{first}' twice.")
    return rows[rows["learner"].isin([first, second])]


def _pairs(trials: Trials, first: str, second: str) -> pd.DataFrame:
    """The instances that both learners met with the same data, and at least one has scored."""
    trials.refuse_unmeasured()
    ours, theirs = (trials.rows[trials.rows["learner"] == name] for name in (first, second))
    theirs = theirs[["instance", "loss", "scored", "data_hash"]]
    pairs = ours.merge(theirs, on="instance", suffixes=("", "_2"))
    same_data = (pairs["data_hash"] == pairs["data_hash_2"]) | (
        pairs["scored"] != pairs["scored_2"]
    )
    pairs = pairs[same_data & (pairs[["loss", "loss_2"]] < np.inf).any(axis=1)]
    if pairs.empty:
        raise Error(
            f"'{first}' and '{second}' share no scored instance with the same data"
            f"{' and machine' * trials.score.timing}. Run both in one suite, into one folder."
        )
    return pairs


def _gaps(trials: Trials, losses: Floats) -> tuple[str, Floats]:
    """The kind of comparison, and each pair's difference: of logarithms, for a ratio."""
    values = trials.values(losses)
    finite = values[np.isfinite(values)]
    score = trials.score
    is_ratio = finite.min() > 0 and not (score.yes_no or score.higher_is_better)
    first, second = (np.log(values) if is_ratio else values).T
    return "ratio" if is_ratio else "difference", first - second


def _compare(trials: Trials, first: str, second: str) -> pd.DataFrame:
    pairs = _pairs(trials, first, second)
    losses = pairs[["loss", "loss_2"]].to_numpy()
    kind, gaps = _gaps(trials, losses)
    leads = (losses[:, 0] < losses[:, 1]).astype(np.int64) - (losses[:, 0] > losses[:, 1])
    summarise = mean_differences if trials.score.yes_no else medians

    def judge(chosen: Any, units: Any) -> dict[str, Any]:
        by_unit = summarise(gaps[chosen], units)[0]
        # A unit in which each learner failed half of the time is even.
        by_unit[np.isnan(by_unit)] = 0
        summary = np.ravel(summarise(by_unit, np.zeros(len(by_unit), np.int64)))
        own = leads[chosen]
        ahead = is_ahead(np.array([own, -own]), units)
        estimate = np.exp(summary) if kind == "ratio" else summary
        return dict(zip([kind, "low", "high"], estimate, strict=True)) | {
            "pairs": len(own),
            "first_wins": int((own > 0).sum()),
            "second_wins": int((own < 0).sum()),
            "first_failed": int(np.isinf(losses[chosen, 0]).sum()),
            "second_failed": int(np.isinf(losses[chosen, 1]).sum()),
            "better": first if ahead[0] else second if ahead[1] else "",
        }

    places = pairs[AXES].to_numpy(object)
    rows = [
        dict(zip(AXES, places[chosen[0]], strict=True)) | judge(chosen, np.arange(len(chosen)))
        for chosen in pairs.groupby("cell").indices.values()
    ]
    rows.append({"setting": "all"} | judge(slice(None), independent_units(pairs)[0]))
    table = pd.DataFrame(rows).astype({"n": "Int64", "samples": "Int64"})
    return table.rename(columns={"setting": "problem"})


def _estimate(row: Mapping[Hashable, Any], kind: str) -> list[str]:
    """The value and its interval, unless the value only says that one learner had no score."""
    if not np.isfinite(row[kind]) or (kind == "ratio" and row[kind] == 0):
        return ["no score", NOTHING]
    interval = f"[{number(row['low'])}, {number(row['high'])}]"
    return [number(row[kind]), NOTHING if np.isnan(row["low"]) else interval]


def comparison_table(results: pd.DataFrame, first: str, second: str, score: str) -> Table:
    trials = Trials.of(_rows_of(results, first, second), score)
    found = _compare(trials, first, second).rename(columns={"problem": "setting"})
    kind, sign = ("ratio", "/") if "ratio" in found else ("difference", "−")
    varying = [axis for axis in AXES if found[axis][:-1].nunique() > 1] or AXES
    fixed = [axis for axis in AXES if axis not in varying]
    labels = [place_label(varying, place) for place in found[varying][:-1].to_numpy(object)]
    body = [
        [
            label,
            *_estimate(row, kind),
            f"{row['first_wins']}:{row['second_wins']}",
            row["better"] or "tied",
        ]
        for label, row in zip([*labels, "all cells"], found.to_dict("records"), strict=True)
    ]
    notes = [
        f"{kind}: the {'mean' if trials.score.yes_no else 'median'} over instances; "
        f"{'higher' if trials.score.higher_is_better else 'lower'} favours {first}. "
        f"wins: {first} to {second}; a trial that failed or was skipped loses."
    ]
    total = found.iloc[-1]
    notes += [
        f"{name} has no score in {count:,} of {plural(total['pairs'], 'pair')}."
        for name, count in ((first, total["first_failed"]), (second, total["second_failed"]))
        if count
    ]
    if found["pairs"].min() < MIN_UNITS:
        notes.append(
            f"With fewer than {MIN_UNITS} pairs a cell is tied, and its interval is short of 95%."
        )
    if unpaired := trials.usable_instances - total["pairs"]:
        notes.append(
            f"Not paired: {plural(unpaired, 'instance')}, where neither has a score, one was not "
            f"run, or the data{' or the machines' * trials.score.timing} differ."
        )
    place = f" ({place_label(fixed, found[fixed].iloc[0])})" if fixed else ""
    return Table(
        f"{first} {sign} {second}: {trials.score.label}{place}",
        ["cell", kind, "95% interval", "wins", "better"],
        {"": body},
        notes + data_notes(trials.everything),
    )
