"""Each spin's loss to second order, with a Hessian of the form BᵀB + diag(D).

The Hessian is exact in the rows of a few *anchor* slots and on the diagonal. The other features
count as uncorrelated once the anchors are regressed out, as in Snelson and Ghahramani (2006).
A spin with few slots has them all as anchors.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np

import mrfbench as mb
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.joint import JointFit
from mrfbench_plugins.learners.nodewise.losses import Floats, Indices, Singles

ANCHORS = 16
_HELD_VALUES = 2**25
_BLOCK_ROWS = 512
_ROUNDING = 2e-6
"""The share of a spin's curvature that single precision cannot resolve."""


class Quadratic(NamedTuple):
    """The last axis of each array runs over the slots."""

    centre: Floats
    gradient: Floats
    factor: Floats
    diagonal: Floats


def expand(fit: JointFit, samples: mb.Spins, importance: Floats) -> Quadratic:
    """Expand the loss about the fit's weights, anchored on each spin's most important terms."""
    design, features = fit.design, fit.design.features
    centre = fit.weights[features.slot_term]
    rank = min(ANCHORS, int(design.sizes.max()), max(_HELD_VALUES // len(centre), 1))
    priority = np.where(features.slot_feature == 0, np.inf, importance[features.slot_term])
    ranked = np.lexsort((-priority, features.slot_spin))
    places = np.minimum(np.arange(rank), design.sizes[:, None] - 1)
    anchors = ranked[features.first_slot[:-1, None] + places]
    factor = _hessian_rows(design, samples, centre, anchors)
    diagonal = np.empty_like(centre)
    _factorise(features.first_slot, anchors, factor, diagonal)
    return Quadratic(centre, fit.last.gradient, factor, diagonal)


def _hessian_rows(design: Design, samples: mb.Spins, weights: Floats, anchors: Indices) -> Floats:
    features, rank = design.features, anchors.shape[1]
    rows = np.zeros((rank, len(weights)))
    curvatures = design.row_curvatures(weights)
    if not design.dense:
        for spin, curvature in curvatures:
            first, last = features.first_slot[spin : spin + 2]
            gram = design.gram(spin, np.arange(design.rows), curvature)
            rows[:, first:last] = gram[anchors[spin] - first]
        return rows
    # Spins that share their features also share one matrix product.
    while group := dict(islice(curvatures, max(min(_HELD_VALUES // design.rows, 64), 1))):
        spins = np.array(list(group))
        products = _weighted_products(
            design, samples, np.stack(list(group.values())), features.slot_feature[anchors[spins]]
        )
        slots = slice(features.first_slot[spins[0]], features.first_slot[spins[-1] + 1])
        rows[:, slots] = products[
            features.slot_spin[slots] - spins[0], :, features.slot_feature[slots]
        ].T
    return rows


def _weighted_products(
    design: Design, samples: mb.Spins, curvatures: Singles, anchors: Indices
) -> Floats:
    """Σ_rows curvature × anchor × feature, by spin, anchor and feature."""
    sums = np.zeros((anchors.size, len(design.features.features)))
    for start in range(0, len(samples), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        values = design.features.evaluate(samples[block]).astype(np.float32)
        weighted = values[anchors]
        weighted *= curvatures[:, None, block]
        sums += weighted.reshape(anchors.size, -1) @ values.T
    return sums.reshape(*anchors.shape, -1)


@mb.kernel(fastmath=True)
def _factorise(first_slot: Indices, anchors: Indices, rows: Floats, diagonal: Floats) -> None:
    """Turn the Hessian's rows into B by Cholesky's method, and leave the rest in D."""
    for spin in range(len(anchors)):
        first, last = first_slot[spin], first_slot[spin + 1]
        # Features are ±1, so the whole diagonal equals the field's entry.
        curvature, left = rows[0, first], diagonal[first:last]
        for j in range(len(left)):
            left[j] = curvature
        for k in range(min(len(rows), len(left))):
            row, anchor = rows[k, first:last], anchors[spin, k] - first
            for earlier in range(k):
                above = rows[earlier, first:last]
                overlap = above[anchor]
                for j in range(len(row)):
                    row[j] -= overlap * above[j]
            scale = 1 / np.sqrt(row[anchor]) if row[anchor] > _ROUNDING * curvature else 0.0
            for j in range(len(row)):
                row[j] *= scale
                left[j] = max(left[j] - row[j] * row[j], _ROUNDING * curvature / 8)
