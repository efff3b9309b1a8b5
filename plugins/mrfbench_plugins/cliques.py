"""The sets of spins that may carry a term."""

from math import comb

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb

MAX_TERMS = 20_000_000


def refuse_too_many_subsets(n: int, order: int) -> None:
    """Refuse to list every set of up to `order` spins out of `n`, if there are too many."""
    total = 0
    for size in range(1, min(order, n) + 1):
        total += comb(n, size)
        if total > MAX_TERMS:
            raise mb.TooLarge(
                f"Order {order} on {n:,} spins means at least {total:,} terms, past the limit of "
                f"{MAX_TERMS:,}. Lower n or the order, or use (and reveal) a sparse graph."
            )


def cliques(
    n: int, order: int, edges: NDArray[np.integer] | None = None
) -> list[NDArray[np.int32]]:
    """The cliques of each size from 1 to `order`, as sorted rows in lexicographic order.

    `edges` has a row (i, j) with i < j for each edge. None stands for the complete graph.
    """
    if edges is None:
        refuse_too_many_subsets(n, order)
        edges = np.column_stack(np.triu_indices(n if order > 1 else 0, 1))
    keys = np.sort(edges[:, 0].astype(np.int64) * n + edges[:, 1])
    complete = len(keys) == comb(n, 2)
    starts = np.searchsorted(keys, np.arange(n + 1) * n)
    found = [np.arange(n, dtype=np.int32)[:, None]]
    for size in range(2, order + 1):
        # Extend each clique by the later neighbours of its last spin.
        last = found[-1][:, -1]
        choices = starts[last + 1] - starts[last]
        if choices.sum() > MAX_TERMS:
            raise mb.TooLarge(
                f"The graph has {choices.sum():,} candidate cliques of size {size}, past the "
                f"limit of {MAX_TERMS:,}. Lower the order, or use a sparser graph."
            )
        smaller = found[-1].repeat(choices, axis=0)
        offsets = (starts[last] - choices.cumsum() + choices).repeat(choices)
        added = (keys[offsets + np.arange(len(smaller))] % n).astype(np.int32)
        larger = np.column_stack([smaller, added])
        for position in range(0 if complete else size - 2):
            larger = larger[np.isin(larger[:, position].astype(np.int64) * n + larger[:, -1], keys)]
        found.append(larger)
    return found
