"""Choose the cheapest sampler that can vouch for its draws."""

from dataclasses import replace

import numpy as np

import mrfbench as mb
from mrfbench_plugins.samplers.elimination import elimination
from mrfbench_plugins.samplers.exact import MAX_SPINS, exact
from mrfbench_plugins.samplers.ordering import plan_elimination
from mrfbench_plugins.samplers.tempering import (
    DEFAULT_BUDGET,
    refuse_bad_budget,
    refuse_hopeless_job,
    tempering,
)

_ALWAYS_ENUMERATED = 16
# An entry of an elimination table takes about as long as this many enumerated states.
_STATES_PER_ENTRY = 4


def _choose(model: mb.MRF) -> str:
    """The choice ignores the number of draws, so that fewer draws are a prefix of more."""
    plan = plan_elimination(model) if model.n > _ALWAYS_ENUMERATED else None
    if model.n <= MAX_SPINS and (not plan or 2**model.n <= _STATES_PER_ENTRY * plan.entries):
        return "exact"
    return "elimination" if plan else "tempering"


def _refuse_hopeless_job(model: mb.MRF, count: int, budget: float) -> None:
    refuse_bad_budget(budget)
    if _choose(model) == "tempering":
        refuse_hopeless_job(model, count, budget)


@mb.precheck(_refuse_hopeless_job)
def auto(
    model: mb.MRF, count: int, rng: np.random.Generator, *, budget: float = DEFAULT_BUDGET
) -> mb.Draws:
    """The cheaper of `exact` and `elimination`; `tempering` if neither applies."""
    name = _choose(model)
    if name == "tempering":
        draws = tempering(model, count, rng, budget=budget)
    else:
        draws = (exact if name == "exact" else elimination)(model, count, rng)
    return replace(draws, diagnostics={"sampler": name, **draws.diagnostics})
