"""The losses of a margin z = x_i ∂_iψ(x), and the kernel that applies them to a block of rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int64]
f32 = np.float32


@dataclass(frozen=True)
class Loss:
    exponential: bool
    """Whether a row costs e^(−z), and not log(1 + e^(−2z))."""
    logarithmic: bool = False
    """Whether a spin's loss is the logarithm of the mean cost. `Design` sums plain costs."""


LOGISTIC = Loss(exponential=False)
SCREENING = Loss(exponential=True)
LOG_SCREENING = Loss(exponential=True, logarithmic=True)


@mb.kernel(fastmath=True)
def _exp(x: np.float32) -> np.float32:
    """e^x as 2^k times a Taylor series: unlike the library's, it vectorises.

    The argument is clipped, so that sums neither overflow nor meet slow subnormal numbers.
    """
    x = min(max(x, f32(-50)), f32(40))
    k = np.floor(x * f32(1.4426950408889634) + f32(0.5))
    r = x - k * f32(0.6931471805599453)
    tail = f32(1 / 24) + r * (f32(1 / 120) + r * (f32(1 / 720) + r * f32(1 / 5040)))
    series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * tail)))
    return f32(series * np.int32((np.int32(k) + 127) << 23).view(np.float32))


@mb.kernel(fastmath=True)
def _log1p(x: np.float32) -> np.float32:
    """log(1 + x) for x from 0 to 1, as the series of 2 artanh(x / (2 + x))."""
    s = x / (f32(2) + x)
    q = s * s
    tail = f32(2 / 7) + q * (f32(2 / 9) + q * (f32(2 / 11) + q * f32(2 / 13)))
    return f32(s * (f32(2) + q * (f32(2 / 3) + q * (f32(2 / 5) + q * tail))))


@mb.kernel(fastmath=True)
def apply_loss(
    exponential: bool,
    columns: mb.Spins,
    counts: Singles,
    start: int,
    spins: Indices,
    fields: Singles,
    curvatures: Singles,
    totals: Floats,
) -> None:
    """Replace each local field by the loss's slope in it, and note the second derivative.

    `totals` gains each spin's loss in its first row, and its curvature in its second.
    """
    size = fields.shape[1]
    count = counts[start : start + size]
    for k in range(len(spins)):
        label, field, curvature = columns[spins[k], start : start + size], fields[k], curvatures[k]
        loss, bend = f32(0), f32(0)
        if exponential:
            for row in range(size):
                x = f32(label[row])
                cost = count[row] * _exp(-x * field[row])
                field[row] = -x * cost
                curvature[row] = cost
                loss += cost
            bend = loss
        else:
            for row in range(size):
                x = f32(label[row])
                z = f32(2) * x * field[row]
                odds = _exp(-abs(z))
                likelier = f32(1) / (f32(1) + odds)
                rarer = odds * likelier
                field[row] = f32(-2) * x * count[row] * (rarer if z > 0 else likelier)
                second = f32(4) * count[row] * rarer * likelier
                curvature[row] = second
                loss += count[row] * (_log1p(odds) + max(-z, f32(0)))
                bend += second
        totals[0, spins[k]] += loss
        totals[1, spins[k]] += bend
