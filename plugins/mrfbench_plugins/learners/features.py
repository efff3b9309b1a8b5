"""The monomial feature map that every nodewise learner shares, at every order.

Spin i is predicted from ∂_iψ(x) = Σ_{S∋i} w_S χ_{S∖i}(x). Each pair of a term S and one of its
spins is a *slot*: one weight in one spin's regression. Its *feature* is the monomial χ_{S∖i}.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.cliques import cliques, refuse_too_many_subsets


def refuse_too_many_features(n: int, order: int, graph: NDArray[np.bool_] | None = None) -> None:
    """The precheck of a learner that fits every candidate term."""
    if graph is None:
        refuse_too_many_subsets(n, order)


@dataclass(frozen=True)
class FeatureMap:
    n: int
    terms: list[NDArray[np.int32]]
    """The candidate terms of each degree from 1 up. They are numbered in this order."""
    features: NDArray[np.int32]
    """A row of spins for each monomial, padded with n. The constant is first, then each spin."""
    slot_spin: NDArray[np.int32]
    """Slots are sorted by spin, then by feature, so each spin's first slot is its field."""
    slot_feature: NDArray[np.int32]
    slot_term: NDArray[np.int32]
    first_slot: NDArray[np.int64]
    """Spin i has the slots from first_slot[i] up to first_slot[i + 1]."""

    @classmethod
    def build(cls, n: int, order: int, graph: NDArray[np.bool_] | None = None) -> "FeatureMap":
        """All terms of degree up to `order`; with a graph, its cliques only."""
        edges = None
        if graph is not None:
            pairs = np.column_stack(np.divmod(np.flatnonzero(graph), n))
            edges = pairs[pairs[:, 0] < pairs[:, 1]]
        terms = cliques(n, order, edges)
        starts = np.cumsum([0, *map(len, terms)])
        features = np.full((1 + starts[-2], max(order - 1, 1)), n, np.int32)
        spin, feature, term = [terms[0][:, 0]], [np.zeros(n, np.int64)], [np.arange(n)]
        for degree in range(2, order + 1):
            faces, block = terms[degree - 2], terms[degree - 1]
            first_face = 1 + starts[degree - 2]
            features[first_face : first_face + len(faces), : degree - 1] = faces
            for position in range(degree):
                spin.append(block[:, position])
                feature.append(first_face + _row_numbers(np.delete(block, position, 1), terms, n))
                term.append(starts[degree - 1] + np.arange(len(block)))
        spins, slot_terms = np.concatenate(spin), np.concatenate(term)
        slot_features = np.concatenate(feature)
        by_spin = np.argsort(spins.astype(np.int64) * len(features) + slot_features, kind="stable")
        return cls(
            n,
            terms,
            features,
            spins[by_spin].astype(np.int32),
            slot_features[by_spin].astype(np.int32),
            slot_terms[by_spin].astype(np.int32),
            np.append(0, np.bincount(spins, minlength=n).cumsum()),
        )

    def evaluate(self, samples: mb.Spins) -> mb.Spins:
        """Every feature on a block of rows: a row for each feature, a column for each draw."""
        columns = np.ones((self.n + 1, len(samples)), np.int8)
        columns[: self.n] = samples.T
        values: mb.Spins = columns[self.features[:, 0]]
        for spins in self.features.T[1:]:
            values *= columns[spins]
        return values

    def average(self, slot_weights: NDArray[np.floating]) -> NDArray[np.float64]:
        """Each term's weight, as the mean of the estimates that its spins made."""
        return np.bincount(self.slot_term, slot_weights) / np.bincount(self.slot_term)

    def model(self, term_weights: NDArray[np.floating]) -> mb.MRF:
        """The model with one weight for each candidate term."""
        by_degree = np.split(term_weights, np.cumsum([len(block) for block in self.terms[:-1]]))
        return mb.MRF.from_arrays(self.n, zip(self.terms, by_degree, strict=True))


def _row_numbers(
    rows: NDArray[np.int32], terms: list[NDArray[np.int32]], n: int
) -> NDArray[np.int64]:
    """Where each clique stands among those of its size, found one prefix at a time."""
    numbers = rows[:, 0].astype(np.int64)
    for size in range(2, rows.shape[1] + 1):
        listed = terms[size - 1]
        keys = _row_numbers(listed[:, :-1], terms, n) * n + listed[:, -1]
        numbers = np.searchsorted(keys, numbers * n + rows[:, size - 1])
    return numbers
