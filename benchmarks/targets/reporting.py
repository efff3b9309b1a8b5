"""How the time of a report grows with its rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mrfbench as mb
from benchmarks.synthetic_results import store, synthetic_results
from benchmarks.targets.figure import Figure, best_seconds


def _report(count: int, **grid: Any) -> float:
    """The CPU seconds of a report on the stored results of `count` learners."""
    learners = {f"learner-{index}": 1.08**index for index in range(count)}
    with TemporaryDirectory() as scratch:
        results = store(synthetic_results(learners, **grid), Path(scratch, "results"))
        out = Path(scratch, "report")
        return best_seconds(partial(mb.write_report, results, out), repeats=1)


def measure() -> Iterator[Figure]:
    _report(2, beta=[1.0], samples=[1000])  # Loads the libraries and the fonts.
    betas = [0.5, 1.0, 1.5, 2.0, 3.0]
    small = {"n": [16, 32], "beta": betas, "samples": [1000, 10_000], "replicates": 50}
    base = _report(10, **small)
    growths: dict[str, dict[str, Any]] = {
        "replicates": {"replicates": 500},
        "cells": {"beta": [step / 16 for step in range(1, 51)]},
    }
    for what, change in growths.items():
        seconds = _report(10, **small | change)
        yield Figure(
            f"Time of a report on 100,000 rows over one on 10,000, with 10x the {what}",
            seconds / base,
            at_most=12,
            detail=f"{seconds:.1f} s against {base:.1f} s, reading included",
        )
