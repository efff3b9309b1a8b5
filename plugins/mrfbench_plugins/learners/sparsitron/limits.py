"""The largest set of regressions that the Sparsitron learners take."""

from math import comb

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.features import FeatureMap, refuse_too_many_features

Graph = NDArray[np.bool_] | None
MAX_WEIGHTS = 10_000_000


def refuse_too_many_weights(n: int, order: int, graph: Graph = None) -> None:
    refuse_too_many_features(n, order, graph)
    if graph is None:
        _refuse_above_limit(n * sum(comb(n - 1, degree) for degree in range(min(order, n))))


def checked_layout(n: int, order: int, graph: Graph) -> FeatureMap:
    layout = FeatureMap.build(n, min(order, n), graph)
    _refuse_above_limit(len(layout.slot_spin))
    return layout


def _refuse_above_limit(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise mb.TooLarge(
            f"The spins' regressions would have {weights:,} weights in all, past the limit of "
            f"{MAX_WEIGHTS:,}. Lower n or the order, or use (and reveal) a sparse graph."
        )
