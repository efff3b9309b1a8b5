"""Random weights and external fields."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb

Weights = Literal["gaussian", "rademacher"]
Field = Literal["gaussian", "rademacher", "none"]


def unit_weights(rng: np.random.Generator, kind: Weights, count: int) -> NDArray[np.float64]:
    """Independent draws of mean 0 and variance 1."""
    normal = rng.standard_normal(count)
    return normal if kind == "gaussian" else np.copysign(1.0, normal)


def external_field(
    rng: np.random.Generator, n: int, kind: Field, mean: float, std: float
) -> mb.Terms:
    """h = mean + std·Z, which beta does not scale."""
    if not (np.isfinite(mean) and 0 <= std < np.inf):
        raise mb.Error(
            f"field_mean must be finite and field_std 0 or more, but they are {mean} and {std}."
        )
    if kind == "none" and (mean, std) != (0, 1):
        raise mb.Error(
            "field_mean and field_std have no effect with field=none. Set field=gaussian; "
            "for a uniform field add field_std=0."
        )
    values = np.zeros(n) if kind == "none" else mean + std * unit_weights(rng, kind, n)
    return mb.Terms(np.arange(n, dtype=np.int32)[:, None], values)
