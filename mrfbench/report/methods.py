"""What was run: the methods paragraph, and the tables of learners and of their troubles."""

import json
from collections.abc import Container, Iterable, Iterator, Mapping
from textwrap import shorten
from typing import Any

import pandas as pd

from mrfbench.report.ranking import Ranking
from mrfbench.report.statistics import MIN_UNITS
from mrfbench.report.tables import Table, data_notes
from mrfbench.report.trials import commonest, independent_units
from mrfbench.report.wording import plural

_LIBRARIES = ("mrfbench", "numpy", "numba", "scipy")


def _listed(items: Iterable[object]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def _options(texts: Iterable[str], hidden: Container[str] = ()) -> str:
    """Each option with the values that it took."""
    values: dict[str, set[str]] = {}
    for text in set(texts):
        for name, value in json.loads(text).items():
            if value is not None and name not in hidden:
                shown = f"{value:.12g}" if isinstance(value, float) else str(value)
                if name == "reveal":
                    shown = shown.replace(",", "+") or "none"
                values.setdefault(name, set()).add(shown)
    return ", ".join(f"{name}={' or '.join(sorted(values[name]))}" for name in sorted(values))


def _problems(rows: pd.DataFrame) -> Iterator[str]:
    for (problem, family), part in rows.groupby(["problem", "family"], observed=True):
        replicates = part.groupby("cell")["replicate"].nunique()
        fewest, most = replicates.min(), replicates.max()
        options = _options(part["problem_options"].unique(), hidden=["sampler"])
        betas = _listed(f"{beta:.12g}" for beta in sorted(set(part["beta"])))
        counts = _listed(f"{count:,.0f}" for count in sorted(set(part["samples"])))
        yield (
            f"{'We' if problem == family else f'For the problem {problem} we'} drew models from "
            f"the {family} family{f' ({options})' if options else ''} with "
            f"n = {_listed(sorted(set(part['n'])))} spins at "
            f"β = {betas}, and learned them from {counts} samples, with "
            f"{f'{fewest} to ' * int(fewest < most)}{plural(most, 'replicate')} in each cell."
        )


def _machine(key: str, machine: Mapping[str, Any]) -> str:
    versions = machine["libraries"]
    software = [f"{name} {versions[name]}" for name in _LIBRARIES if name in versions]
    details = [machine["cpu"], machine["system"], f"Python {machine['python']}", *software]
    return f"machine {key} ({', '.join(details)})"


def methods(ranking: Ranking, seed: int | None, machines: Mapping[str, Mapping[str, Any]]) -> str:
    """A paragraph for a paper, in which every fact comes from the stored results."""
    trials = ranking.trials
    rows = trials.everything
    ran = rows[rows["outcome"].isin(["ok", "failed"])]
    outcomes = rows["outcome"].value_counts()
    sentences = [
        f"We ran {plural(len(ranking.learners), 'learner')} with mrfbench"
        f"{'' if seed is None else f' (seed {seed})'}.",
        *_problems(rows),
    ]
    if samplers := sorted(set(ran["sampler"]) - {""}):
        sentences.append(
            f"The samples came from the {_listed(samplers)} sampler{'s' * (len(samplers) > 1)}."
        )
    if not ranking.strays.any():
        sentences.append("All learners saw the same samples of each model.")
    sentences += data_notes(rows)
    if trials.name == "rel_error":
        sentences.append(
            "The relative error is the Euclidean norm of the error in the unknown interaction "
            "weights, divided by the norm of those weights."
        )
    summary = "rate, with a 95% Wilson" if trials.score.yes_no else "median, with a 95% bootstrap"
    sentences += [
        f"Each cell gives the {summary} interval, over its replicates.",
        f"Of {plural(len(rows), 'trial')}, {outcomes.get('failed', 0):,} failed and "
        f"{outcomes.get('skipped', 0):,} were skipped; such trials count as the worst.",
        f"Learners were compared by {trials.score.label} on each instance, and a learner's rank is "
        "one more than the number of learners that beat it by a paired sign-flip test (two-sided, "
        "5%, shared among a learner's rivals; a lead on every model always suffices).",
    ]
    if not independent_units(ranking.instances)[1]:
        sentences.append(
            f"With fewer than {MIN_UNITS} models, the test treated the samples at each β as its "
            "units, so the ranks hold for these models only."
        )
    if "hinted" in ranking.groups.values():
        sentences.append("Learners told the width or the size of the weights were ranked apart.")
    if used := [_machine(key, machines[key]) for key in sorted(set(ran["machine"]) & {*machines})]:
        sentences.append(
            f"Times are for the learner's call alone, on one thread of {_listed(used)}."
            + " Times from different machines were not compared." * (len(used) > 1)
        )
    return " ".join(sentences)


def details(rows: pd.DataFrame) -> Iterator[Table]:
    """The learners' options, and why trials gave no score."""
    options = [
        [str(learner), text]
        for learner, texts in rows.groupby("learner")["learner_options"]
        if (text := _options(texts.unique()))
    ]
    if options:
        yield Table("Options of the learners", ["learner", "options"], {"": options})
    troubled = rows[(rows["outcome"] != "ok") | (rows["message"] != "")]
    troubled = troubled.assign(
        learner=troubled["learner"].mask(troubled["outcome"] == "no_data", "(no usable draws)"),
        status=troubled["status"].astype(str).replace("ok", "warning"),
    )
    body = [
        [str(learner), str(status), f"{len(texts):,}", shorten(commonest(texts), 200)]
        for (learner, status), texts in troubled.groupby(["learner", "status"])["message"]
    ]
    if body:
        header = ["learner", "status", "trials", "commonest message"]
        yield Table("Failures, skips and warnings", header, {"": body})
