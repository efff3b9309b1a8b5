"""Independent draws from the list of all states."""

import numpy as np

import mrfbench as mb

MAX_SPINS = 26


def refuse_too_many_spins(n: int) -> None:
    if n > MAX_SPINS:
        raise mb.TooLarge(
            f"The exact sampler lists all 2ⁿ states, so its limit is n = {MAX_SPINS}, "
            f"but n = {n}. Use the sampler 'auto'."
        )


@mb.precheck(refuse_too_many_spins)
def exact(model: mb.MRF, count: int, rng: np.random.Generator) -> mb.Draws:
    """Draw exactly by listing all states, for n up to 26."""
    weights = mb.log_weights(model)
    weights -= weights.max()
    cumulative = np.exp(weights, out=weights).cumsum(out=weights)
    numbers = cumulative.searchsorted(rng.random(count) * cumulative[-1], side="right")
    return mb.Draws(mb.states(numbers, model.n), certified=True)
