"""Heat-bath sweeps of 64 chains at once, at any order. `glauber` and `tempering` share them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.samplers.lanes import LANES, load, multiply_add, splat, store
from mrfbench_plugins.samplers.wiring import PANEL, Wiring

Floats = NDArray[np.float32]

_CACHE_LINE = 64


def random_states(blocks: int, n: int, rng: np.random.Generator) -> Floats:
    """Uniform spins of shape (blocks, n + 1, LANES). Row n of each block is the constant."""
    states = empty_states(blocks, n)
    states[:] = 2 * rng.integers(2, size=states.shape, dtype=np.int8) - 1
    states[:, n] = 1
    return states


def empty_states(blocks: int, n: int) -> Floats:
    # A load that straddles two cache lines takes twice as long.
    size = 4 * blocks * (n + 1) * LANES
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(blocks, n + 1, LANES)


def seed_lanes(rng: np.random.Generator) -> NDArray[np.uint32]:
    """The states of one xoshiro128++ generator for each lane, as four words × LANES."""
    return rng.integers(1, 2**32, 4 * LANES, dtype=np.uint32)


@mb.kernel(fastmath={"contract"})
def sweep(
    wiring: Wiring,
    x: Floats,
    scales: Floats,
    generators: NDArray[np.uint32],
    psi: NDArray[np.float64],
    sweeps: int | np.int64,
) -> None:
    """Redraw each spin in turn, with P(x_i = +1 | rest) = σ(2 s ∂_iψ) for its lane's scale s.

    Leaves each lane's ψ in `psi`. That is summed afresh in each sweep, so no error builds up.
    """
    n = len(x) - 1
    outside = np.zeros((2 * PANEL, LANES), np.float32)  # From the earlier panels, then the later.
    scratch = np.empty((1, LANES), np.float32)
    for _ in range(sweeps):
        for lane in range(LANES):
            psi[lane] = 0.0
        for first in range(0, n, PANEL):
            if len(wiring.panels):
                panel = wiring.panels[first // PANEL]
                _multiply(panel, x, np.int64(0), first, outside[:PANEL])
                _multiply(panel, x, first + PANEL, n, outside[PANEL:])
            panel_psi = splat(0.0)
            for i in range(first, min(first + PANEL, n)):
                earlier = _add_run(wiring, x, 2 * i, load(outside, i - first))
                field = multiply_add(splat(1.0), earlier, load(outside, PANEL + i - first))
                store(scratch, 0, _add_run(wiring, x, 2 * i + 1, field))
                for lane in range(LANES):
                    pull = scales[lane] * scratch[0, lane]
                    odds = fast_exp(np.float32(2) * abs(pull))
                    against = uniform(generators, lane) * (np.float32(1) + odds) < 1
                    x[i, lane] = np.float32(1) if (pull < 0) == against else np.float32(-1)
                panel_psi = multiply_add(load(x, i), earlier, panel_psi)
            store(scratch, 0, panel_psi)
            for lane in range(LANES):
                psi[lane] += scratch[0, lane]


@mb.kernel(forceinline=True)
def _add_run(wiring: Wiring, x: Floats, run: int, field: Any) -> Any:
    """`field` plus the terms of one run."""
    run_starts, factors, group_starts, sources, weights, _ = wiring
    one, two = np.uint32(1), np.uint32(2)  # Unsigned indices spare numba its test for negatives.
    for group in range(run_starts[run], run_starts[run + 1]):
        k, stop = np.uint64(group_starts[group]), group_starts[group + one]
        # Two sums, so that an addition need not wait for the one before.
        even = odd = splat(0.0)
        while k + one < stop:
            even = multiply_add(splat(weights[k]), load(x, sources[k]), even)
            odd = multiply_add(splat(weights[k + one]), load(x, sources[k + one]), odd)
            k += two
        if k < stop:
            even = multiply_add(splat(weights[k]), load(x, sources[k]), even)
        total = multiply_add(splat(1.0), even, odd)
        for place in range(factors.shape[1]):
            total = multiply_add(load(x, factors[group, place]), total, splat(-0.0))
        field = multiply_add(splat(1.0), total, field)
    return field


@mb.kernel()
def _multiply(panel: Floats, x: Floats, start: int | np.int64, stop: int, out: Floats) -> None:
    """out = panel[start:stop].T @ x[start:stop], using each row of x four times once loaded."""
    for i in range(0, PANEL, 4):
        a = b = c = d = splat(0.0)
        for j in range(np.uint64(start), np.uint64(stop)):
            row = load(x, j)
            a = multiply_add(splat(panel[j, i]), row, a)
            b = multiply_add(splat(panel[j, i + 1]), row, b)
            c = multiply_add(splat(panel[j, i + 2]), row, c)
            d = multiply_add(splat(panel[j, i + 3]), row, d)
        store(out, i, a)
        store(out, i + 1, b)
        store(out, i + 2, c)
        store(out, i + 3, d)


@mb.kernel(fastmath={"contract"}, forceinline=True)
def fast_exp(z: Any) -> Any:
    """exp(z/32) by its series, to the 32nd power. For z ≥ 0, σ(−z) is then within 1e-6."""
    t = z * np.float32(1 / 32)
    value = np.float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        value = value * t + np.float32(coefficient)
    for _ in range(5):
        value *= value
    return value


@mb.kernel(forceinline=True)
def uniform(generators: NDArray[np.uint32], lane: int) -> Any:
    """A step of xoshiro128++ (Blackman and Vigna 2021), as a float32 in (0, 1]."""
    a, b = generators[lane], generators[LANES + lane]
    c, d = generators[2 * LANES + lane] ^ a, generators[3 * LANES + lane]
    total = np.uint32(a + d)
    bits = np.uint32(np.uint32(total << 7 | total >> 25) + a)
    d ^= b
    generators[lane], generators[LANES + lane] = a ^ d, b ^ c
    generators[2 * LANES + lane], generators[3 * LANES + lane] = c ^ b << 9, d << 11 | d >> 21
    return (np.float32(np.int32(bits >> 1)) + np.float32(0.5)) * np.float32(2.0**-31)
