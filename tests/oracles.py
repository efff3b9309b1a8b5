"""Slow, plain statements of the mathematics, which share no code with the product."""

import itertools
import math

import numpy as np


def all_states(n):
    return np.array(list(itertools.product([-1, 1], repeat=n)), dtype=np.int8)


def psi(terms, states):
    total = np.zeros(len(states))
    for spins, weight in terms.items():
        total += weight * math.prod(states[:, i].astype(float) for i in spins)
    return total


def probabilities(model):
    """P of each row of all_states(model.n)."""
    log_weights = psi(model.terms, all_states(model.n))
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()
