"""The largest regression that the nodewise learners take: each keeps its Hessian."""

from math import comb

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.features import FeatureMap, refuse_too_many_features

MAX_FEATURES = 6_000
MAX_SLOTS = 10_000_000
MAX_HESSIAN_VALUES = 2**28


def refuse_wide_regressions(n: int, order: int, graph: NDArray[np.bool_] | None = None) -> None:
    refuse_too_many_features(n, order, graph)
    if graph is None:
        features = sum(comb(n - 1, degree) for degree in range(min(order, n)))
        _refuse_above_limit(features, n * features)


def checked_features(samples: mb.Spins, order: int, graph: NDArray[np.bool_] | None) -> FeatureMap:
    n = samples.shape[1]
    features = FeatureMap.build(n, min(order, n), graph)
    _refuse_above_limit(int(np.diff(features.first_slot).max()), len(features.slot_spin))
    return features


def refuse_large_hessians(values: int) -> None:
    if values > MAX_HESSIAN_VALUES:
        raise mb.TooLarge(
            f"On this graph the spins' Hessians would hold {values:,} values, past the limit of "
            f"{MAX_HESSIAN_VALUES:,}. Lower the order, or use rple, which needs less."
        )


def _refuse_above_limit(features: int, slots: int) -> None:
    for who, weights, limit in (
        ("One spin", features, MAX_FEATURES),
        ("The spins together", slots, MAX_SLOTS),
    ):
        if weights > limit:
            raise mb.TooLarge(
                f"{who} would have {weights:,} weights, past the limit of {limit:,}. "
                "Lower n or the order, or use (and reveal) a sparse graph."
            )
