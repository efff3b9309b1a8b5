"""The largest regression that the nodewise learners take: each keeps its Hessian."""

from math import comb

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.features import FeatureMap, refuse_too_many_features

MAX_FEATURES = 6_000


def refuse_wide_regressions(n: int, order: int, graph: NDArray[np.bool_] | None = None) -> None:
    refuse_too_many_features(n, order, graph)
    if graph is None:
        _refuse_above_limit(sum(comb(n - 1, degree) for degree in range(min(order, n))))


def checked_features(samples: mb.Spins, order: int, graph: NDArray[np.bool_] | None) -> FeatureMap:
    n = samples.shape[1]
    features = FeatureMap.build(n, min(order, n), graph)
    _refuse_above_limit(int(np.diff(features.first_slot).max()))
    return features


def _refuse_above_limit(features: int) -> None:
    if features > MAX_FEATURES:
        raise mb.TooLarge(
            f"One spin would have {features:,} weights, past the limit of {MAX_FEATURES:,}. "
            "Lower n or the order, or use (and reveal) a sparse graph."
        )
