"""Starting states that lie in different phases, so that chains which cannot cross disagree.

At a first-order transition, chains that all start at random can stay disordered for ever, and
agree with each other, while an ordered phase holds nearly all the probability.
"""

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.samplers.lanes import LANES

_POWER_STEPS = 40
_COPIES = LANES // 8


def ordered_starts(model: mb.MRF, rng: np.random.Generator) -> mb.Spins:
    """Guesses at an ordered phase, with their opposites, as columns for half of the lanes."""
    guesses = [np.ones(model.n), _leading_direction(model, rng)]
    signs = np.where(np.column_stack(guesses) < 0, -1, 1).astype(np.int8)
    return np.hstack([signs, -signs]).repeat(_COPIES, axis=1)


def _leading_direction(model: mb.MRF, rng: np.random.Generator) -> NDArray[np.float64]:
    """The top eigenvector of AAᵀ less its diagonal, where A[i, S∖i] = w_S unfolds the weights.

    It finds a pattern planted in a dense model long before a Markov chain would: Richard and
    Montanari (2014), A statistical model for tensor PCA.
    """
    direction = rng.standard_normal(model.n)
    unfoldings = [_unfold(block) for degree, block in model.blocks.items() if degree > 1]
    diagonal = np.zeros(model.n)
    for spins, _, weights in unfoldings:
        diagonal += np.bincount(spins, weights**2, model.n)
    for _ in range(_POWER_STEPS):
        # The shift keeps every eigenvalue positive.
        image = (diagonal.max() - diagonal) * direction
        for spins, rests, weights in unfoldings:
            through = np.bincount(rests, weights * direction[spins])
            image += np.bincount(spins, weights * through[rests], model.n)
        direction = image / (np.abs(image).max() or 1.0)
    return direction


def _unfold(terms: mb.Terms) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """The row, column and value of each entry of A."""
    degree = terms.indices.shape[1]
    others = np.concatenate([np.delete(terms.indices, place, axis=1) for place in range(degree)])
    rests = others[:, 0].astype(np.intp)
    for column in others.T[1:]:
        rests = np.unique(rests << 32 | column, return_inverse=True)[1]
    return terms.indices.T.ravel().astype(np.intp), rests, np.tile(terms.weights, degree)
