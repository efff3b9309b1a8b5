"""How the time of a report grows with its rows, and how large a typical one is."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mrfbench as mb
from benchmarks.synthetic_results import store, synthetic_results
from benchmarks.targets.figure import Figure, best_seconds


def _report(count: int, **grid: Any) -> tuple[float, int]:
    """The CPU seconds and the bytes of a report on the stored results of `count` learners."""
    learners = {f"learner-{index}": 1.08**index for index in range(count)}
    with TemporaryDirectory() as scratch:
        results = store(synthetic_results(learners, **grid), Path(scratch, "results"))
        out = Path(scratch, "report")
        seconds = best_seconds(partial(mb.write_report, results, out), repeats=1)
        return seconds, sum(path.stat().st_size for path in out.rglob("*") if path.is_file())


def measure() -> Iterator[Figure]:
    _report(2, beta=[1.0], samples=[1000])  # Loads the libraries and the fonts.
    betas = [0.5, 1.0, 1.5, 2.0, 3.0]
    small = {"n": [16, 32], "beta": betas, "samples": [1000, 10_000], "replicates": 50}
    base = _report(10, **small)[0]
    growths = {
        "replicates": {"replicates": 500},
        "cells": {"beta": [step / 16 for step in range(1, 51)]},
    }
    for what, change in growths.items():
        seconds = _report(10, **small | change)[0]
        yield Figure(
            f"Time of a report on 100,000 rows over one on 10,000, with 10x the {what}",
            seconds / base,
            at_most=12,
            detail=f"{seconds:.1f} s against {base:.1f} s, reading included",
        )
    seconds, size = _report(18, n=[16, 64], beta=betas, samples=[1000, 10_000, 100_000])
    yield Figure(
        "KB of a report on 18 learners, 30 cells and 10 replicates",
        size / 1000,
        at_most=600,
        detail=f"every score and five figures; {seconds:.1f} s",
    )
