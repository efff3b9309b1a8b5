"""Plain heat-bath chains, for studying learners on imperfect data."""

import numpy as np

import mrfbench as mb
from mrfbench_plugins.samplers.lanes import LANES
from mrfbench_plugins.samplers.sweeps import random_states, seed_lanes, sweep
from mrfbench_plugins.samplers.wiring import refuse_huge_weights, wire, work_of_a_sweep

MAX_WORK = 2e14
# Python handles Ctrl-C only between calls of a kernel.
_WORK_PER_CALL = 10**8


def _refuse_bad_job(model: mb.MRF, count: int, sweeps: int) -> None:
    if sweeps < 0:
        raise mb.Error(f"sweeps must be 0 or more, not {sweeps}.")
    refuse_huge_weights(model)
    if max(count, LANES) * sweeps * work_of_a_sweep(model) > MAX_WORK:
        raise mb.TooLarge(
            f"{count:,} chains of {sweeps:,} sweeps of this model are past the limit of "
            f"{MAX_WORK:g} multiply-adds, about an hour. Use fewer samples or sweeps."
        )


@mb.precheck(_refuse_bad_job)
def glauber(model: mb.MRF, count: int, rng: np.random.Generator, *, sweeps: int = 100) -> mb.Draws:
    """End each draw's own heat-bath chain after `sweeps` sweeps. Never certified."""
    wiring, generators = wire(model), seed_lanes(rng)
    scales, psi = np.ones(LANES, np.float32), np.empty(LANES)
    step = max(1, _WORK_PER_CALL // work_of_a_sweep(model))
    samples = np.empty((count, model.n), np.int8)
    for start in range(0, count, LANES):
        x = random_states(1, model.n, rng)[0]
        for done in range(0, sweeps, step):
            sweep(wiring, x, scales, generators, psi, min(step, sweeps - done))
        samples[start : start + LANES] = x[:-1, : count - start].astype(np.int8).T
    return mb.Draws(samples, certified=False, diagnostics={"sweeps": sweeps})
