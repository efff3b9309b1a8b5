"""A model laid out for heat-bath sweeps, and what a sweep of it costs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb

PANEL = 16
# Local fields are summed in float32, so their error is about 1e-7 of the width.
MAX_WIDTH = 1e5
_DENSE_SHARE = 0.3
# Work is counted in the time of one listed term's multiply-add.
_WORK_OF_A_REDRAW = 25
_WORK_OF_A_DENSE_COUPLING = 0.5


class Wiring(NamedTuple):
    """Each local field, as ∂_iψ = Σ_groups Π x[factors] × Σ_terms weight × x[source].

    Spin n is a constant +1 that pads short terms. Spin i has two runs of groups, 2i and 2i + 1:
    the terms in which it is the last spin, and the others. The first runs add up to ψ.
    """

    run_starts: NDArray[np.uint32]
    factors: NDArray[np.uint32]
    group_starts: NDArray[np.uint32]
    sources: NDArray[np.uint32]
    weights: NDArray[np.float32]
    panels: NDArray[np.float32]
    """The columns of a dense J, PANEL at a time. Only the pairs within a panel are then listed."""


def wire(model: mb.MRF) -> Wiring:
    n, others = model.n, max(model.order - 1, 1)
    blocks = dict(model.blocks)
    panels = np.zeros((-(-n // PANEL) if _is_dense(model) else 0, n, PANEL), np.float32)
    if len(panels):
        pairs, couplings = blocks[2]
        for i, j in (pairs.T, pairs.T[::-1]):
            panels[i // PANEL, j, i % PANEL] = couplings
        within = pairs[:, 0] // PANEL == pairs[:, 1] // PANEL
        blocks[2] = mb.Terms(pairs[within], couplings[within])

    keys, weights = [np.zeros((0, 1 + others), np.uint32)], [np.zeros(0, np.float32)]
    for degree, block in blocks.items():
        for place in range(degree):
            key = np.full((len(block.weights), 1 + others), n, np.uint32)
            key[:, 0] = 2 * block.indices[:, place] + (place < degree - 1)
            key[:, 2 + others - degree :] = np.delete(block.indices, place, axis=1)
            keys.append(key)
            weights.append(block.weights.astype(np.float32))
    table = np.concatenate(keys)  # Its columns are the run, the factors and the source.
    order = np.lexsort(table.T[:-1][::-1])
    table = table[order]
    opens_group = np.ones(len(table), bool)
    opens_group[1:] = (table[1:, :-1] != table[:-1, :-1]).any(axis=1)
    groups = table[opens_group]
    return Wiring(
        groups[:, 0].searchsorted(np.arange(2 * n + 1)).astype(np.uint32),
        groups[:, 1:-1].copy(),
        np.append(np.flatnonzero(opens_group), len(table)).astype(np.uint32),
        table[:, -1].copy(),
        np.concatenate(weights)[order],
        panels,
    )


def _is_dense(model: mb.MRF) -> bool:
    couplings = model.blocks[2].indices.size if 2 in model.blocks else 0
    return model.n > 2 * PANEL and couplings > _DENSE_SHARE * model.n**2


def work_of_a_sweep(model: mb.MRF) -> int:
    """The multiply-adds, or their equal in time, of one sweep of one chain."""
    terms = {degree: block.indices.size for degree, block in model.blocks.items()}
    if _is_dense(model):
        terms[2] = int(model.n * (PANEL + _WORK_OF_A_DENSE_COUPLING * model.n))
    return sum(terms.values()) + _WORK_OF_A_REDRAW * model.n


def refuse_huge_weights(model: mb.MRF) -> None:
    if model.width > MAX_WIDTH:
        raise mb.TooLarge(
            f"Markov chains work in single precision, so their limit is a width of {MAX_WIDTH:g}, "
            f"but this model's is {model.width:.3g}. Lower beta."
        )
