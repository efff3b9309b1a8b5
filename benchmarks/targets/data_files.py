"""From the zipped D-Wave histogram to a fitted model, beside pandas and scikit-learn."""

import sys
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

import mrfbench as mb
from benchmarks.targets.figure import Figure, best_seconds
from benchmarks.targets.inputs import DWAVE
from benchmarks.targets.peers import nodewise_scikit_learn


def _ours() -> mb.MRF:
    rows, counts = mb.read_samples(DWAVE, histogram=True, quiet=True)
    return mb.learn("pseudolikelihood", rows, counts=counts)


def _theirs() -> mb.MRF:
    """The peer at its fastest: float32, with the counts as weights rather than repeated rows."""
    table = pd.read_csv(DWAVE, header=None).to_numpy(np.float32)
    return nodewise_scikit_learn(table[:, 1:], table[:, 0], max_iter=1000)


def _loss(model: mb.MRF) -> float:
    table = pd.read_csv(DWAVE, header=None).to_numpy()
    losses = np.logaddexp(0, -2 * model.margins(table[:, 1:])).mean(axis=1)
    return float(np.average(losses, weights=table[:, 0]))


def measure() -> Iterator[Figure]:
    if not DWAVE.is_file():
        print(f"{DWAVE} is absent; set MRFBENCH_DATA to the reference data.", file=sys.stderr)
        return
    our_loss = _loss(_ours())
    ours = best_seconds(_ours)
    start = time.process_time()
    peer_model = _theirs()
    theirs = time.process_time() - start
    their_loss = _loss(peer_model)
    yield Figure(
        "D-Wave zip to fitted model: speed-up over pandas and nodewise scikit-learn",
        theirs / ours,
        at_least=2,
        detail=f"500,000 × 62; {ours:.2f} s against {theirs:.1f} s",
    )
    yield Figure(
        "D-Wave: our −log pseudolikelihood over the peer's",
        our_loss / their_loss,
        at_most=1.001,
        detail=f"{our_loss:.5f} against {their_loss:.5f} a spin, on the fitted data",
    )
    reading = best_seconds(lambda: mb.read_samples(DWAVE, histogram=True, quiet=True))
    parsing = best_seconds(lambda: pd.read_csv(DWAVE, header=None))
    yield Figure(
        "D-Wave, reading alone: speed-up over `pandas.read_csv`",
        parsing / reading,
        detail=f"{reading:.2f} s with layout checks and recoding, against {parsing:.2f} s to parse",
    )
