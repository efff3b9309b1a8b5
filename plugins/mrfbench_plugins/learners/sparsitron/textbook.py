"""Sparsitron as Klivans and Meka state it, with the known offset of the paper's Theorem D.1."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from mrfbench_plugins.learners.sparsitron.regressions import Floats, Regressions

CHECKPOINTS = 8


def split(count: int) -> tuple[range, range]:
    """The training rows and the held-out rows. A lone row serves as both."""
    held = min(max(count // 20, 100), count // 4)
    return range(count - held), range(count - held if held else 0, count)


def fit_textbook(regressions: Regressions, width: float) -> Floats:
    """One pass at the radius 2 × width and the step that the proof uses."""
    slots = len(regressions.layout.slot_spin)
    if width == 0:
        return np.zeros(slots)
    training, held_out = split(regressions.count)
    entries = 2 * np.diff(regressions.layout.first_slot) + 1
    # b^ℓ with ℓ = (1 + r f) / 2 is exp(−step r f), up to a factor that normalising removes.
    step = np.log1p(np.sqrt(np.log(entries) / len(training))) / 2
    uniform = 2 * width / entries
    shares = uniform[regressions.layout.slot_spin]
    experts = regressions.experts(shares, shares, uniform)

    def checkpoints() -> Iterable[Floats]:
        marks = {len(training) * k // CHECKPOINTS for k in range(CHECKPOINTS + 1)}
        for start, stop in pairwise(sorted(marks)):
            regressions.train(experts, step, range(start, stop))
            yield regressions.iterate(experts)

    return least_squared_error(regressions, checkpoints(), held_out)


def least_squared_error(
    regressions: Regressions, iterates: Iterable[Floats], rows: range
) -> Floats:
    """For each spin, the iterate with the least sum of (σ(w·f + g) − y)² on these rows."""
    layout = regressions.layout
    best, least = np.zeros(len(layout.slot_spin)), np.full(layout.n, np.inf)
    for weights in iterates:
        error = regressions.squared_errors(weights, rows)
        np.copyto(best, weights, where=(error <= least)[layout.slot_spin])
        least = np.minimum(least, error)
    return best
