"""The compiled loops of `Design`. Rows of data run along the last axis, to vectorise."""

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.nodewise.losses import Floats, Indices, Singles


@mb.kernel(fastmath=True)
def add_sums(values: Singles, row_weights: Floats, sums: Floats) -> None:
    for feature in range(len(values)):
        total, value = 0.0, values[feature]
        for row in range(len(row_weights)):
            total += row_weights[row] * value[row]
        sums[feature] += total


@mb.kernel()
def gather(columns: mb.Spins, spins: NDArray[np.int32], rows: Indices, out: mb.Spins) -> None:
    for k in range(len(spins)):
        source, target = columns[spins[k]], out[k]
        for position in range(len(rows)):
            target[position] = source[np.uint64(rows[position])]


@mb.kernel(fastmath=True)
def multiply_out(
    columns: mb.Spins, monomials: NDArray[np.int32], start: int, values: Singles
) -> None:
    size = values.shape[1]
    for feature in range(len(monomials)):
        value, factor = values[feature], columns[monomials[feature, 0], start : start + size]
        for row in range(size):
            value[row] = factor[row]
        for position in range(1, monomials.shape[1]):
            factor = columns[monomials[feature, position], start : start + size]
            for row in range(size):
                value[row] *= np.float32(factor[row])


@mb.kernel(fastmath=True)
def local_fields(
    first_slot: Indices,
    slot_feature: NDArray[np.int32],
    spins: Indices,
    weights: Singles,
    values: Singles,
    fields: Singles,
) -> None:
    for k in range(len(spins)):
        field, first = fields[k], first_slot[spins[k]]
        for row in range(len(field)):
            field[row] = weights[first]
        for slot in range(first + 1, first_slot[spins[k] + 1]):
            weight, value = weights[slot], values[slot_feature[slot]]
            for row in range(len(field)):
                field[row] += weight * value[row]


@mb.kernel(fastmath=True)
def add_slopes(
    first_slot: Indices,
    slot_feature: NDArray[np.int32],
    spins: Indices,
    slopes: Singles,
    values: Singles,
    gradient: Floats,
) -> None:
    for k in range(len(spins)):
        slope = slopes[k]
        for slot in range(first_slot[spins[k]], first_slot[spins[k] + 1]):
            total, value = np.float32(0), values[slot_feature[slot]]
            for row in range(len(slope)):
                total += slope[row] * value[row]
            gradient[slot] += total
