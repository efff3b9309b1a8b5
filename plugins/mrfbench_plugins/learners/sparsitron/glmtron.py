"""GLMtron: the additive, full-batch ancestor of Sparsitron."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.sparsitron.kernels import Singles
from mrfbench_plugins.learners.sparsitron.limits import (
    Graph,
    checked_layout,
    refuse_too_many_weights,
)
from mrfbench_plugins.learners.sparsitron.regressions import Floats, Regressions
from mrfbench_plugins.learners.sparsitron.textbook import least_squared_error, split

_POWER_ITERATIONS = 10


def _check(n: int, order: int, iterations: int, graph: Graph = None) -> None:
    if iterations < 1:
        raise mb.Error(f"iterations must be at least 1, not {iterations}.")
    refuse_too_many_weights(n, order, graph)


@mb.precheck(_check)
def glmtron(
    samples: mb.Spins,
    counts: NDArray[np.int64],
    order: int,
    rng: np.random.Generator,
    graph: Graph = None,
    *,
    iterations: int = 100,
) -> mb.MRF:
    """GLMtron: additive steps on all rows at once, then the best iterate on held-out rows.

        w ← w + (4 / L) mean((y − σ(w·f)) f)

    Kakade, Kalai, Kanade and Shamir (NeurIPS 2011). Their L bounds ‖f‖². Ours is the top
    eigenvalue of mean(f fᵀ), with centred f, so the iterations needed do not grow with n.
    """
    layout = checked_layout(samples.shape[1], order, graph)
    kept, held = _split_counts(counts, rng)
    both = np.concatenate([samples[kept > 0], samples[held > 0]])
    both_counts = np.concatenate([kept[kept > 0], held[held > 0]])
    regressions = Regressions(both, layout, None, centred=True, counts=both_counts)
    training = range(np.count_nonzero(kept))
    held_out = range(training.stop, len(both))
    step = 4 / _top_eigenvalues(regressions, training, rng)[layout.slot_spin]

    def iterates() -> Iterator[Floats]:
        weights = regressions.independent
        for _ in range(iterations):
            weights = weights + step * regressions.correlation(weights, training, _residual)
            yield weights

    return regressions.model(least_squared_error(regressions, iterates(), held_out))


def _split_counts(
    counts: NDArray[np.int64], rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """How often each row is in training and held out. With too few draws, all serve as both."""
    draws = int(counts.sum())
    training, held_out = split(draws)
    if len(training) == draws:
        return counts, counts
    held = mb.hold_out(counts, len(held_out), rng)
    return counts - held, held


def _residual(logits: Singles, spins: mb.Spins) -> Singles:
    return np.asarray((spins - np.tanh(logits / 2)) / 2, np.float32)


def _top_eigenvalues(regressions: Regressions, rows: range, rng: np.random.Generator) -> Floats:
    """By power iteration, for each spin. It may fall short: the steps are stable down to half."""
    spin = regressions.layout.slot_spin
    direction = rng.standard_normal(len(spin))
    for _ in range(_POWER_ITERATIONS):
        direction = regressions.correlation(direction, rows, lambda sums, _: sums)
        # The constant feature alone has a mean square of 1.
        length: Floats = np.maximum(np.sqrt(regressions.sum_by_spin(direction**2)), 1)
        direction /= length[spin]
    return length
