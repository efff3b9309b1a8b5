"""The arithmetic of all the spins' regressions, with sixteen spins along the vector lanes.

A *group* is sixteen spins. It has a *line* of sixteen weights for each feature that any of them
uses, and the weights of the others stay 0. So dense and sparse graphs share one code path.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.sparsitron.lanes import LANES, Lanes, load, maximum, minimum, store

Singles = NDArray[np.float32]
MAX_STEP = 0.7
"""Up to this step the series for sinh and cosh hold, and every factor is positive."""


class Block(NamedTuple):
    """Some rows of the samples. Arrays by spin are padded to whole groups."""

    size: int
    values: mb.Spins
    """By feature and row, padded to whole tiles of sixteen rows."""
    spins: mb.Spins
    """By row and spin."""
    offsets: Singles
    """The known part g of each logit, by row and spin. A single row stands for all."""
    first_line: NDArray[np.int64]
    line_feature: NDArray[np.int64]
    centres: Singles
    """What to subtract from each feature."""
    tile: Singles
    """Room for one group's features on sixteen rows."""


@mb.kernel()
def multiplicative_weights(
    block: Block,
    plus: Singles,
    minus: Singles,
    slack: Singles,
    radius: Singles,
    step: Singles,
    total: Singles,
) -> None:
    """Sparsitron's update for each row in turn, in place.

    `plus`, `minus` and `slack` are the distribution p over (f, −f, 0). With the residual
    r = σ(radius p·f + g) − y, each entry is multiplied by exp(−step r f). After each tile,
    p is normalised and `total` gains the iterate radius (plus − minus) once for each row.
    """
    tile, stride, only_signs = block.tile, block.spins.shape[1], not block.centres.any()
    for group in range(len(block.first_line) - 1):
        spin = LANES * group
        first, lines = (
            block.first_line[group],
            block.first_line[group + 1] - block.first_line[group],
        )
        scale, rate, idle = load(radius, spin), load(step, spin), load(slack, spin)
        zero = 0 * rate
        for start in range(0, block.size, LANES):
            _fill_tile(block, group, start)
            dot, mass = zero, idle
            for j in range(lines):
                up, down = load(plus, LANES * (first + j)), load(minus, LANES * (first + j))
                dot, mass = dot + (up - down) * tile[j, 0], mass + (up + down)
            rows = min(LANES, block.size - start)
            for row in range(rows):
                offset = load(
                    block.offsets, min(start + row, len(block.offsets) - 1) * stride + spin
                )
                label = 0.5 + 0.5 * load(block.spins, (start + row) * stride + spin)
                a = rate * (label - _sigmoid(scale * dot / mass + offset))
                # exp(a f) − 1 = f sinh a + f² (cosh a − 1): exactly for f = ±1, and up to terms
                # in a³ for a centred f. So no weight needs an exponential of its own.
                square = a * a
                odd = a + a * square * (1 / 6 + square * (1 / 120))
                even = square * (1 / 2 + square * (1 / 24 + square * (1 / 720)))
                # `dot` and `spare` take turns, so that no addition waits for the one before.
                following, spare = (row + 1) % LANES, zero
                if only_signs:  # With f² = 1, half the arithmetic falls away.
                    dot, mass = zero, mass + even * (mass - idle) + odd * dot
                    for j in range(lines):
                        f = tile[j, row]
                        up, down = _grow(plus, minus, first + j, even + odd * f, even - odd * f)
                        dot, spare = spare + (up - down) * tile[j, following], dot
                else:
                    dot, mass = zero, idle
                    for j in range(lines):
                        f = tile[j, row]
                        both = even * (f * f)
                        up, down = _grow(plus, minus, first + j, both + odd * f, both - odd * f)
                        dot, spare = spare + (up - down) * tile[j, following], dot
                        mass = mass + (up + down)
                dot = dot + spare
            shrink = 1 / mass
            idle = maximum(idle * shrink, 1e-20)
            for j in range(lines):
                at = LANES * (first + j)
                up, down = _revived(load(plus, at) * shrink), _revived(load(minus, at) * shrink)
                store(plus, at, up)
                store(minus, at, down)
                store(total, at, load(total, at) + scale * rows * (up - down))
        store(slack, spin, idle)


@mb.kernel()
def predict(block: Block, weights: Singles, sums: Singles) -> None:
    """Set `sums`, by spin and padded row, to w·f."""
    tile = block.tile
    for group in range(len(block.first_line) - 1):
        first, lines = (
            block.first_line[group],
            block.first_line[group + 1] - block.first_line[group],
        )
        for start in range(0, block.size, LANES):
            _fill_tile(block, group, start)
            for lane in range(0, LANES, 4):
                a = b = c = d = 0 * load(tile, 0)
                for j in range(lines):
                    f, line = load(tile, LANES * j), first + j
                    a, b = a + f * weights[line, lane], b + f * weights[line, lane + 1]
                    c, d = c + f * weights[line, lane + 2], d + f * weights[line, lane + 3]
                for k, value in enumerate((a, b, c, d)):
                    store(sums, (LANES * group + lane + k) * sums.shape[1] + start, value)


@mb.kernel()
def correlate(block: Block, residuals: Singles, sums: Singles) -> None:
    """Add Σ_rows r f to `sums`, by line. `residuals` is by padded row and spin."""
    tile, stride = block.tile, residuals.shape[1]
    for group in range(len(block.first_line) - 1):
        first, lines = (
            block.first_line[group],
            block.first_line[group + 1] - block.first_line[group],
        )
        for start in range(0, block.size, LANES):
            _fill_tile(block, group, start)
            for j in range(lines):
                total = load(sums, LANES * (first + j))
                for row in range(LANES):
                    at = (start + row) * stride + LANES * group
                    total = total + load(residuals, at) * tile[j, row]
                store(sums, LANES * (first + j), total)


@mb.kernel()
def _fill_tile(block: Block, group: int, start: int) -> None:
    first = block.first_line[group]
    for line in range(first, block.first_line[group + 1]):
        feature = block.line_feature[line]
        values = load(block.values, feature * block.values.shape[1] + start)
        store(block.tile, LANES * (line - first), values - block.centres[feature])


@mb.kernel()
def _grow(plus: Singles, minus: Singles, line: int, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """Multiply a line of `plus` by 1 + a and of `minus` by 1 + b, and return both."""
    up, down = load(plus, LANES * line), load(minus, LANES * line)
    up, down = up + up * a, down + down * b
    store(plus, LANES * line, up)
    store(minus, LANES * line, down)
    return up, down


@mb.kernel()
def _sigmoid(logit: Lanes) -> Lanes:
    # exp(x) = exp(x / 32)³², which is good to about 1e-6 in σ.
    x = maximum(minimum(logit, 20), -20) * (-1 / 32)
    square = x * x
    e = 1 + x + square * (1 / 2 + x * (1 / 6) + square * (1 / 24 + x * (1 / 120)))
    for _ in range(5):
        e = e * e
    return 1 / (1 + e)


@mb.kernel()
def _revived(share: Lanes) -> Lanes:
    """Lift a share off underflow, from which it could never grow back. An unused one stays 0."""
    return maximum(share, minimum(share * 1e18, 1e-18))
