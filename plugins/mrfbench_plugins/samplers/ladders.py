"""Independent ladders of parallel tempering, one along each lane.

The rung of scale s samples P(x) ∝ exp(s ψ(x)). Scales rise to 1, the model itself. Even and odd
neighbours swap in turn: Syed, Bouchard-Côté, Deligiannidis and Doucet (2022), JRSS B 84, 321.
"""

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.samplers.lanes import LANES
from mrfbench_plugins.samplers.sweeps import (
    Floats,
    empty_states,
    fast_exp,
    random_states,
    seed_lanes,
    sweep,
    uniform,
)
from mrfbench_plugins.samplers.wiring import Wiring

MAX_CHAIN_SPINS = 2**27
_MAX_RUNGS = 256
# The gap between scales, times the standard deviation of ψ. About half of the swaps then succeed.
_GAP = 1.0
# How far a replica is on a round trip from the hottest rung to the coldest and back.
_NOT_STARTED, _COOLING, _WARMING = 0, 1, 2


class Ladders:
    """A swap exchanges two replicas' scales. Their states stay in their blocks of memory."""

    def __init__(
        self, wiring: Wiring, scales: list[float], starts: mb.Spins, rng: np.random.Generator
    ) -> None:
        """The first ladders begin at the columns of `starts`, and the others at random."""
        n, started = starts.shape
        self._wiring, self._generators = wiring, seed_lanes(rng)
        states = random_states(len(scales), n, rng)
        states[:, :n, :started] = starts
        self._arrange(np.array(scales), states, np.full((len(scales), LANES), _NOT_STARTED))

    def _arrange(
        self, scales: NDArray[np.float64], states: Floats, legs: NDArray[np.int64]
    ) -> None:
        self.scales, self._states, self._legs = scales, states, legs
        self._blocks = np.arange(len(scales)).repeat(LANES).reshape(-1, LANES)
        self._psi = np.zeros(self._blocks.shape)
        self._psi_sums = np.zeros(len(scales))
        self._swaps = np.zeros(len(scales) - 1)
        self._sweeps = 0
        self.round_trips = np.zeros(LANES, np.int64)

    def advance(self, sweeps: int) -> None:
        _advance(
            self._wiring,
            self._generators,
            self.scales,
            (self._states, self._psi, self._legs, self._blocks),
            (self._psi_sums, self._swaps, self.round_trips),
            self._sweeps,
            sweeps,
        )
        self._sweeps += sweeps

    def coldest(self) -> tuple[Floats, NDArray[np.float64]]:
        """Each ladder's state at scale 1, as a row, and its ψ."""
        blocks, lanes = self._blocks[-1], np.arange(LANES)
        return self._states[blocks, :-1, lanes], self._psi[blocks, lanes]

    def swap_rates(self) -> NDArray[np.float64]:
        return self._swaps / (LANES * self._sweeps / 2)

    def respace(self, hottest: float) -> None:
        """Choose rungs from `hottest` to 1 that the sweeps so far say are equally far apart.

        The squared distance of two rungs is their symmetrised KL divergence, Δs × Δ⟨ψ⟩.
        """
        means = self._psi_sums / (LANES * self._sweeps)
        distances = np.sqrt(np.diff(self.scales) * np.abs(np.diff(means))) + 1e-9
        knots, positions = self.scales, np.append(0, distances.cumsum())
        if hottest < knots[0]:
            slope = distances[0] / (knots[1] - knots[0]) if len(distances) else _GAP
            positions = np.append(-slope * (knots[0] - hottest), positions)
            knots = np.append(hottest, knots)
        most = min(_MAX_RUNGS, MAX_CHAIN_SPINS // self._states[0].size)
        rungs = min(most, 1 + int(np.ceil(np.ptp(positions) / _GAP)))
        scales = np.interp(np.linspace(positions[-1], positions[0], rungs)[::-1], positions, knots)

        states, lanes = empty_states(rungs, self._states.shape[1] - 1), np.arange(LANES)
        sources = self._blocks[np.abs(scales[:, None] - self.scales).argmin(axis=1)]
        for state, blocks in zip(states, sources, strict=True):
            state[:] = self._states[blocks, :, lanes].T
        self._arrange(scales, states, self._legs[sources, lanes])


@mb.kernel(fastmath={"contract"})
def _advance(
    wiring: Wiring,
    generators: NDArray[np.uint32],
    scales: NDArray[np.float64],
    replicas: tuple[Floats, NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]],
    tallies: tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]],
    done: int,
    sweeps: int,
) -> None:
    states, psi, legs, blocks = replicas
    psi_sums, swaps, round_trips = tallies
    rungs = len(scales)
    block_scales = np.empty((rungs, LANES), np.float32)
    losses = np.empty(LANES, np.float32)
    for step in range(done, done + sweeps):
        for rung in range(rungs):
            for lane in range(LANES):
                block_scales[blocks[rung, lane], lane] = scales[rung]
        for block in range(rungs):
            psi[block, 0] = _warm_cache(states[block])  # Stored so that it is not optimised away.
            sweep(wiring, states[block], block_scales[block], generators, psi[block], np.int64(1))
        for hot in range(step % 2, rungs - 1, 2):
            gap, hotter, colder = scales[hot + 1] - scales[hot], blocks[hot], blocks[hot + 1]
            for lane in range(LANES):
                psi_hot, psi_cold = psi[hotter[lane], lane], psi[colder[lane], lane]
                losses[lane] = max(gap * (psi_cold - psi_hot), 0.0)
            accepted = 0
            for lane in range(LANES):
                swapped = uniform(generators, lane) * fast_exp(losses[lane]) <= 1
                shift = swapped * (colder[lane] - hotter[lane])
                hotter[lane] += shift
                colder[lane] -= shift
                accepted += swapped
            swaps[hot] += accepted
        for rung in range(rungs):
            total = 0.0
            for lane in range(LANES):
                total += psi[blocks[rung, lane], lane]
            psi_sums[rung] += total
        for lane in range(LANES):
            hottest, coldest = blocks[0, lane], blocks[rungs - 1, lane]
            round_trips[lane] += legs[hottest, lane] == _WARMING
            legs[hottest, lane] = _COOLING
            if legs[coldest, lane] == _COOLING:
                legs[coldest, lane] = _WARMING


@mb.kernel()
def _warm_cache(x: Floats) -> float:
    """Read each cache line in order. A sparse sweep's jumps would fetch them three times slower."""
    total = 0.0
    for i in range(len(x)):
        total += (x[i, 0] + x[i, 16]) + (x[i, 32] + x[i, 48])
    return total
