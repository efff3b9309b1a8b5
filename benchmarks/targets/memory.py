"""The peak memory of large fits, each in a process of its own."""

import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import mrfbench as mb
from benchmarks.targets.figure import Figure
from benchmarks.targets.inputs import copies


def measure() -> Iterator[Figure]:
    cases = [("sparsitron", "pure-spin", 40, 1)]
    cases += [
        (name, "ea", 1000, 2) for name in ("sparsitron", "pseudolikelihood", "rple", "adaptive")
    ]
    for learner, family, n, limit in cases:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            peak, order, detail = fresh.submit(_fit, learner, family, n).result()
        what = f"`{learner}`, order {order}, n = {n:,}, 1e5 samples: process peak, GB"
        yield Figure(what, peak, at_most=limit, detail=detail)


def _fit(learner: str, family: str, n: int) -> tuple[float, int, str]:
    model, samples = copies(mb.draw(family, 10, 0.7), n // 10, 100_000)
    start = time.process_time()
    estimate = mb.learn(learner, samples, order=model.order)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    detail = f"{seconds:.0f} s, error {mb.score(model, estimate)['rel_error']:.3f}"
    return peak / (1e9 if sys.platform == "darwin" else 1e6), model.order, detail
