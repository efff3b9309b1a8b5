"""Intervals and the paired test. All are 95%, and give the same answer on every machine."""

from bisect import bisect_left
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

TAIL = 0.025
MIN_UNITS = 6
"""With fewer independent units, even winning them all happens by chance more often than `TAIL`."""
_NORMAL_QUANTILE = 1.959963984540054
_FLIP_BITS = 14
_BLOCKS = 64


def medians(values: Floats, groups: Integers) -> tuple[Floats, Floats, Floats]:
    """The median of each group 0, 1, …, and the ends of its percentile bootstrap interval."""
    ordered = values[np.lexsort((values, groups))]
    sizes = np.bincount(groups)
    first = sizes.cumsum() - sizes
    with np.errstate(invalid="ignore"):
        middle = ordered[first + (sizes - 1) // 2] / 2 + ordered[first + sizes // 2] / 2
    depth = np.array([_bootstrap_depth(size) for size in sizes.tolist()], int)
    low, high = np.where(sizes > 1, ordered[[first + depth, first + sizes - 1 - depth]], np.nan)
    return middle, low, high


@cache
def _bootstrap_depth(size: int) -> int:
    """How many of the sorted values lie below the interval, with infinitely many resamples.

    A resample's lower middle value is among the k smallest if at least half of its draws are,
    which is a binomial tail (Efron 1982, The Jackknife, the Bootstrap and Other Resampling Plans).
    """
    draws = np.arange(1, size + 1)
    log_choose = np.log((size + 1 - draws) / draws).cumsum()

    def chance(k: int) -> float:
        log_terms = log_choose + draws * np.log(k / size) + (size - draws) * np.log1p(-k / size)
        return float(np.exp(log_terms[(size - 1) // 2 :]).sum())

    return bisect_left(range(1, size), TAIL, key=chance)


def rates(successes: Floats, groups: Integers) -> tuple[Floats, Floats, Floats]:
    """Each group's rate and Wilson interval. A bootstrap would claim certainty at 0 and 1."""
    sizes = np.bincount(groups)
    rate = np.bincount(groups, successes) / sizes
    pull = _NORMAL_QUANTILE**2 / sizes
    centre = (rate + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return rate, np.where(rate > 0, centre - reach, 0.0), np.where(rate < 1, centre + reach, 1.0)


def mean_differences(differences: Floats, groups: Integers) -> tuple[Floats, Floats, Floats]:
    """Each group's mean of differences between −1 and 1, such as those of paired yes/no scores.

    The interval is Wald's, after adding a −1 and a 1 (Bonett and Price 2012).
    """
    sizes, total = np.bincount(groups), np.bincount(groups, differences)
    centre = total / (sizes + 2)
    variance = (np.bincount(groups, differences**2) + 2) / (sizes + 2) - centre**2
    reach = _NORMAL_QUANTILE * np.sqrt(variance / (sizes + 2))
    return total / sizes, np.maximum(centre - reach, -1), np.minimum(centre + reach, 1)


def is_ahead(leads: Integers, units: Integers, rivals: int = 1) -> NDArray[np.bool_]:
    """Whether each row of `leads` sums to more than chance allows: a sign-flip test.

    The columns of one unit depend on each other, so they flip together. The level is shared
    among the rivals, but to be ahead in every unit is always enough.
    """
    count = int(units.max(initial=-1)) + 1
    if count < MIN_UNITS:
        return np.zeros(len(leads), bool)
    # Merged units are still independent, and merging bounds the work.
    blocks, merged = min(count, _BLOCKS), units % _BLOCKS
    totals = np.array([np.bincount(merged, row, blocks) for row in leads]).reshape(-1, blocks)
    flips = _flips(blocks)
    as_good = (flips @ totals.T <= 0).sum(axis=0)
    ahead: NDArray[np.bool_] = as_good <= max(1, len(flips) * TAIL / max(rivals, 1))
    return ahead


@cache
def _flips(units: int) -> Floats:
    """Which units to flip: every subset, or else a fixed random choice and the empty one."""
    if units <= _FLIP_BITS:
        subsets = np.arange(2**units, dtype=np.uint64)
    else:
        subsets = np.random.PCG64(0).random_raw(2**_FLIP_BITS)
        subsets[0] = 0
    return (subsets[:, None] >> np.arange(units, dtype=np.uint64) & 1).astype(float)
