"""Independent draws by variable elimination: sum the spins out, then draw them in reverse."""

from collections import defaultdict
from itertools import chain

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.samplers.ordering import MAX_ENTRIES, MAX_SPINS, Plan, plan_elimination

_CHUNK_VALUES = 2**17


def required_plan(model: mb.MRF) -> Plan:
    if model.n > MAX_SPINS:
        raise mb.TooLarge(f"The limit of elimination is n = {MAX_SPINS:,}, but n = {model.n:,}.")
    if plan := plan_elimination(model):
        return plan
    raise mb.TooLarge(
        f"The treewidth of this model of {model.n:,} spins is too large for the sampler "
        f"'elimination': its tables would pass the limit of {MAX_ENTRIES:,} entries. "
        "Use the sampler 'auto', or a thinner graph such as a tree or a strip."
    )


@mb.precheck(required_plan)
def elimination(model: mb.MRF, count: int, rng: np.random.Generator) -> mb.Draws:
    """Draw exactly, at any n and β, if the graph's treewidth is below about 20.

    Bucket elimination in the log domain: Dechter (1999), Artificial Intelligence 113, 41.
    """
    plan = required_plan(model)
    order = np.array(list(plan.scopes))
    rank = np.argsort(order)
    scopes = [sorted(rank[list(scope)].tolist()) for scope in plan.scopes.values()]
    sizes = np.array([len(scope) for scope in scopes])
    table_starts = np.append(0, np.cumsum(2**sizes))
    down_probability, log_partition = _conditionals(model, rank, scopes, table_starts)

    parents = order[np.fromiter(chain.from_iterable(scopes), np.int64)]
    scope_starts = np.append(0, np.cumsum(sizes))
    samples = np.empty((count, model.n), np.int8)
    step = max(1, _CHUNK_VALUES // model.n)
    for start in range(0, count, step):
        rows = samples[start : start + step]
        uniform = rng.random(rows.shape)
        _draw(order, parents, scope_starts, down_probability, table_starts, uniform, rows)
    diagnostics = {"treewidth_bound": int(sizes.max()), "log_partition": log_partition}
    return mb.Draws(samples, certified=True, diagnostics=diagnostics)


def _conditionals(
    model: mb.MRF, rank: NDArray[np.intp], scopes: list[list[int]], starts: NDArray[np.int64]
) -> tuple[NDArray[np.float64], float]:
    """P(spin = −1 | its scope) for every spin, end to end, and log Z.

    Spins go by their rank. A table's axes are the spin and then its scope; index 1 means −1.
    """
    terms = defaultdict(list)
    for indices, weights in model.blocks.values():
        for spins, weight in zip(np.sort(rank[indices]).tolist(), weights.tolist(), strict=True):
            terms[spins[0]].append((spins, weight))
    messages: dict[int, list[tuple[list[int], NDArray[np.float64]]]] = defaultdict(list)
    down_probability, log_partition = np.empty(starts[-1]), 0.0
    for spin, scope in enumerate(scopes):
        axes = [spin, *scope]
        bit = {axis: 1 << place for place, axis in enumerate(reversed(axes))}
        table = np.zeros(2 ** len(axes))
        for spins, weight in terms.pop(spin, ()):
            table[sum(bit[s] for s in spins)] = weight
        cube = mb.walsh_hadamard(table).reshape([2] * len(axes))
        for spins, message in messages.pop(spin, ()):
            cube += message.reshape([2 if axis in spins else 1 for axis in axes])
        up, down = table.reshape(2, -1)
        message = np.logaddexp(up, down, out=up)
        down -= message
        np.exp(down, out=down_probability[starts[spin] : starts[spin + 1]])
        peak = float(message.max())
        log_partition += peak
        if scope:
            messages[scope[0]].append((scope, message - peak))
    return down_probability, log_partition


@mb.kernel()
def _draw(
    order: NDArray[np.int64],
    parents: NDArray[np.int64],
    scope_starts: NDArray[np.int64],
    down_probability: NDArray[np.float64],
    table_starts: NDArray[np.int64],
    uniform: NDArray[np.float64],
    rows: mb.Spins,
) -> None:
    for step in range(len(order) - 1, -1, -1):
        for r in range(len(rows)):
            entry = 0
            for k in range(scope_starts[step], scope_starts[step + 1]):
                entry = 2 * entry + (rows[r, parents[k]] < 0)
            down = uniform[r, step] < down_probability[table_starts[step] + entry]
            rows[r, order[step]] = 1 - 2 * down
