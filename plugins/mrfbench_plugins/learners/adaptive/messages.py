"""Gaussian belief propagation between the spins' losses, which meet in the terms that they share."""

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.adaptive.quadratic import Quadratic
from mrfbench_plugins.learners.features import FeatureMap
from mrfbench_plugins.learners.nodewise.losses import Floats, Indices


class Messages:
    """What each spin's loss says about each of its terms, with its other terms integrated out.

    A Gaussian is held as two rows: its precision, and its precision times its mean.
    """

    def __init__(self, features: FeatureMap) -> None:
        self._features = features
        self._by_slot = np.zeros((2, len(features.slot_term)))
        self._by_term = np.zeros((2, sum(map(len, features.terms))))

    def sweep(self, loss: Quadratic, sites: Floats) -> Floats:
        """Update each spin in turn under the Gaussian prior `sites`. Returns the terms' sums."""
        layout = self._features.first_slot, self._features.slot_term
        _sweep(*layout, *loss, sites, self._by_slot, self._by_term, self._scratch(loss))
        return self._by_term

    def _scratch(self, loss: Quadratic) -> Floats:
        return np.empty((len(loss.factor) + 4, int(np.diff(self._features.first_slot).max())))


@mb.kernel(fastmath=True)
def _sweep(
    first_slot: Indices,
    slot_term: NDArray[np.int32],
    centre: Floats,
    gradient: Floats,
    factor: Floats,
    diagonal: Floats,
    sites: Floats,
    by_slot: Floats,
    by_term: Floats,
    scratch: Floats,
) -> None:
    """Invert P + BᵀB, with P diagonal, as P⁻¹ − P⁻¹UᵀUP⁻¹.

    Here U = L⁻¹B and LLᵀ = I + BP⁻¹Bᵀ. It is built a row at a time, by Gram–Schmidt.
    """
    variance, force, explained, reaction = scratch[-1], scratch[-2], scratch[-3], scratch[-4]
    for spin in range(len(first_slot) - 1):
        first, size = first_slot[spin], first_slot[spin + 1] - first_slot[spin]
        for j in range(size):
            slot, term = first + j, slot_term[first + j]
            precision = sites[0, term] + max(by_term[0, term] - by_slot[0, slot], 0.0)
            shift = sites[1, term] + by_term[1, term] - by_slot[1, slot]
            variance[j] = 1 / (precision + diagonal[slot])
            force[j] = shift - precision * centre[slot] - gradient[slot]
            explained[j] = reaction[j] = 0.0
        for k in range(min(len(factor), size)):
            source, row = factor[k, first : first + size], scratch[k]
            pivot = 1.0
            for j in range(size):
                row[j] = source[j]
                pivot += source[j] * source[j] * variance[j]
            for earlier in range(k):
                above, overlap = scratch[earlier], 0.0
                for j in range(size):
                    overlap += source[j] * variance[j] * above[j]
                for j in range(size):
                    row[j] -= overlap * above[j]
                pivot -= overlap * overlap
            scale, along = 1 / np.sqrt(max(pivot, 1.0)), 0.0
            for j in range(size):
                row[j] *= scale
                along += row[j] * variance[j] * force[j]
            for j in range(size):
                explained[j] += row[j] * row[j]
                reaction[j] += row[j] * along
        for j in range(size):
            slot, term = first + j, slot_term[first + j]
            through_others = explained[j] / max(1 - explained[j] * variance[j], 1e-13)
            step = variance[j] * (force[j] - reaction[j])
            precision = diagonal[slot] + through_others
            shift = precision * centre[slot] + through_others * step - gradient[slot] - reaction[j]
            by_term[0, term] += precision - by_slot[0, slot]
            by_term[1, term] += shift - by_slot[1, slot]
            by_slot[0, slot], by_slot[1, slot] = precision, shift
