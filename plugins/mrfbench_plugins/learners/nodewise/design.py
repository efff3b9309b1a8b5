"""The pass over the data that every nodewise learner shares: slot weights to losses and slopes."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.features import FeatureMap
from mrfbench_plugins.learners.nodewise import loops
from mrfbench_plugins.learners.nodewise.losses import (
    LOGISTIC,
    Floats,
    Indices,
    Loss,
    Singles,
    apply_loss,
)

# A matrix product is about this many times faster, for each weight, than the loop over slots.
_PRODUCT_ADVANTAGE = 6
_BLOCK_VALUES = 2**16
_HELD_VALUES = 2**24


class Pass(NamedTuple):
    """Sums over all draws, not means. Spins that were not asked for have zeros."""

    loss: Floats
    """For each spin."""
    gradient: Floats
    """For each slot."""
    curvature: Floats
    """For each spin. Features are ±1, so this is also the Hessian's diagonal at its slots."""


class Design:
    """Distinct rows and their counts. Features are made a block of rows at a time."""

    def __init__(self, features: FeatureMap, samples: mb.Spins, counts: Indices) -> None:
        self.features = features
        self.rows, n = samples.shape
        self.spins = np.arange(n)
        self.sizes = np.diff(features.first_slot)
        """How many slots each spin has."""
        width = len(features.features)
        self.dense = n * width <= _PRODUCT_ADVANTAGE * len(features.slot_spin)
        blocks = -(-self.rows // max(_BLOCK_VALUES // width, 512 if self.dense else 128))
        self._block = 32 * -(-self.rows // (32 * blocks))
        # The last block is filled up with rows that were drawn 0 times.
        self._counts = np.zeros(blocks * self._block, np.float32)
        self._counts[: self.rows] = counts
        self.total = float(self._counts.sum(dtype=np.float64))
        self._columns = np.ones((n + 1, len(self._counts)), np.int8)
        for start in range(0, self.rows, 512):
            piece = samples[start : start + 512]
            self._columns[:n, start : start + len(piece)] = piece.T
        self._cells = features.slot_spin.astype(np.int64) * width + features.slot_feature

    def thinned(self, factor: int) -> "Design":
        """A systematic sample of the draws, in about `factor` times fewer rows, scaled back up."""
        counts = self._counts[: self.rows].astype(np.int64)
        stride = max(int(np.median(counts)), 1) * factor
        kept = np.diff(counts.cumsum() // stride, prepend=0)
        rows = np.flatnonzero(kept)
        return Design(self.features, self._columns[:-1].take(rows, 1).T, kept[rows] * stride)

    def spread(self, slot_values: Floats) -> Singles:
        """Slot values as a matrix, with a row for each spin and a column for each feature."""
        matrix = np.zeros((self.features.n, len(self.features.features)), np.float32)
        matrix.ravel()[self._cells] = slot_values
        return matrix

    def collect(self, matrix: NDArray[np.floating]) -> Floats:
        """The inverse of `spread`."""
        return matrix.take(self._cells).astype(np.float64, copy=False)

    def by_spin(self, slot_values: Floats) -> Floats:
        """The sum over each spin's slots."""
        return np.add.reduceat(slot_values, self.features.first_slot[:-1])

    def feature_sums(self, row_weights: Floats) -> Floats:
        """Σ weight × feature over the distinct rows, for each feature."""
        sums = np.zeros(len(self.features.features))
        for start, values in self._blocks():
            loops.add_sums(values, row_weights[start : start + self._block], sums)
        return sums

    @cached_property
    def means(self) -> Floats:
        """Each feature's mean."""
        return self.feature_sums(self._counts[: self.rows].astype(np.float64)) / self.total

    @cached_property
    def moments(self) -> Singles:
        """The mean product of each two features."""
        width = len(self.features.features)
        sums = np.zeros((width, width))
        for start, values in self._blocks():
            values *= np.sqrt(self._counts[start : start + self._block])
            sums += values @ values.T
        sums /= self.total
        return sums.astype(np.float32)

    @property
    def spin_means(self) -> Floats:
        if len(self.means) > 1:
            return self.means[1 : 1 + self.features.n]
        # At order 1 the spins are not among the features.
        return np.asarray(self._columns[:-1] @ self._counts.astype(np.float64) / self.total)

    def independent_fields(self) -> Floats:
        """The best fields without interactions. One that never flips gets half a flip."""
        rarest = 0.5 / (self.total + 1)
        up = np.clip((1 + self.spin_means) / 2, rarest, 1 - rarest)
        return np.log(up / (1 - up)) / 2

    def evaluate(
        self,
        weights: Floats,
        loss: Loss = LOGISTIC,
        spins: Indices | None = None,
        row_curvatures: Singles | None = None,
    ) -> Pass:
        """One pass at these slot weights. `row_curvatures` is filled in place of the gradient."""
        spins = self.spins if spins is None else spins
        slots = self.features.first_slot, self.features.slot_feature
        totals = np.zeros((2, self.features.n))
        fields, curvatures = np.empty((2, len(spins), self._block), np.float32)
        matrix = self.spread(weights)[spins] if self.dense else weights.astype(np.float32)
        gradient = np.zeros(matrix.shape)
        for start, values in self._blocks():
            if self.dense:
                np.matmul(matrix, values, out=fields)
            else:
                loops.local_fields(*slots, spins, matrix, values, fields)
            apply_loss(
                loss.exponential,
                self._columns,
                self._counts,
                start,
                spins,
                fields,
                curvatures,
                totals,
            )
            if row_curvatures is not None:
                row_curvatures[:, start : start + self._block] = curvatures
            elif self.dense:
                gradient += fields @ values.T
            else:
                loops.add_slopes(*slots, spins, fields, values, gradient)
        if self.dense:
            every_spin = np.zeros((self.features.n, matrix.shape[1]))
            every_spin[spins] = gradient
            gradient = self.collect(every_spin)
        return Pass(totals[0], gradient, totals[1])

    def row_curvatures(
        self, weights: Floats, loss: Loss = LOGISTIC, spins: Indices | None = None
    ) -> Iterator[tuple[int, Singles]]:
        """Each spin, with the curvature that each row gives it. `gram` makes that its Hessian."""
        spins = self.spins if spins is None else spins
        step = max(_HELD_VALUES // len(self._counts), 8)
        for first in range(0, len(spins), step):
            group = spins[first : first + step]
            curvatures = np.empty((len(group), len(self._counts)), np.float32)
            self.evaluate(weights, loss, group, curvatures)
            yield from zip(group.tolist(), curvatures[:, : self.rows], strict=True)

    def gram(
        self, spin: int, rows: Indices, row_weights: Singles, *, centred: bool = False
    ) -> Singles:
        """Σ weight × f fᵀ over the given rows, where f holds the features of one spin's slots.

        If `centred`, x_spin f has its weighted mean taken off first.
        """
        needed, monomials = self._neighbourhoods[spin]
        gram = np.zeros((len(monomials), len(monomials)), np.float32)
        for start in range(0, len(rows), 2048):
            chosen = rows[start : start + 2048]
            columns = np.empty((len(needed), len(chosen)), np.int8)
            loops.gather(self._columns, needed, chosen, columns)
            values = np.empty((len(monomials), len(chosen)), np.float32)
            loops.multiply_out(columns, monomials, 0, values)
            values *= np.sqrt(row_weights[start : start + 2048])
            gram += values @ values.T
        # The last feature is the spin itself.
        if centred:
            return gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1] / gram[0, 0])
        return gram[:-1, :-1]

    @cached_property
    def _neighbourhoods(self) -> list[tuple[NDArray[np.int32], NDArray[np.int32]]]:
        """For each spin, the columns that its features need, and the features in those terms."""
        features, n = self.features, self.features.n
        found = []
        for spin, own in enumerate(np.split(features.slot_feature, features.first_slot[1:-1])):
            monomials = np.full((len(own) + 1, features.features.shape[1]), n, np.int32)
            monomials[:-1], monomials[-1, 0] = features.features[own], spin
            needed = np.bincount(monomials.ravel()).nonzero()[0].astype(np.int32)
            found.append((needed, needed.searchsorted(monomials).astype(np.int32)))
        return found

    def _blocks(self) -> Iterator[tuple[int, Singles]]:
        values = np.empty((len(self.features.features), self._block), np.float32)
        for start in range(0, len(self._counts), self._block):
            loops.multiply_out(self._columns, self.features.features, start, values)
            yield start, values
