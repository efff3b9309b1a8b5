"""Sparsitron's update over several passes, with its radius and step taken from the data.

A step is set through its *gain*: how far one row moves its own logit, per unit of residual.
The gains of all passes add up to the *effort*. Stopping there acts like a prior under which the
logit's variance is about the effort, so a short trial first measures that variance.
"""

import numpy as np

from mrfbench_plugins.learners.sparsitron.kernels import MAX_STEP
from mrfbench_plugins.learners.sparsitron.regressions import Experts, Floats, Regressions

_EFFORT_PER_VARIANCE = 3.0
_LEAST_VARIANCE = 0.01
_TRIAL_EFFORT = 2.0
_TRIAL_PASSES = 2
_PASSES = (5, 40)
_MAX_GAIN = 1.5
_RARE_ROW_VARIANCE = 0.1
"""Added to each feature's variance: a nearly frozen spin is far from its mean when it flips."""


def fit_practical(regressions: Regressions) -> Floats:
    """The mean iterate of the last pass."""
    variance = _logit_variance(regressions)
    effort = _EFFORT_PER_VARIANCE * np.maximum(variance, max(variance.mean(), _LEAST_VARIANCE))
    passes = int(np.clip(2 * effort.mean() / _MAX_GAIN, *_PASSES))
    return _anneal(regressions, range(regressions.count), effort, passes)


def _logit_variance(regressions: Regressions) -> Floats:
    """Σ w² var(f) by spin. Taking w² as the product of two halves' fits leaves out their noise."""
    count, effort = regressions.count, np.full(regressions.layout.n, _TRIAL_EFFORT)
    first, second = (
        _anneal(regressions, rows, effort, _TRIAL_PASSES) - regressions.independent
        for rows in (range(max(count // 2, 1)), range(count // 2, count))
    )
    return regressions.sum_by_spin(first * second * regressions.variances)


def _anneal(regressions: Regressions, rows: range, effort: Floats, passes: int) -> Floats:
    """Lower the gain linearly, since a large one inflates the weights."""
    weights = regressions.independent
    for left in range(passes, 0, -1):
        gain = np.minimum(2 * effort / (passes + 1), _MAX_GAIN) * left / passes
        experts, gain_per_step = _restart(regressions, weights)
        mean = regressions.train(experts, np.minimum(gain / gain_per_step, MAX_STEP), rows)
        weights = regressions.iterate(experts)
    return mean


def _restart(regressions: Regressions, weights: Floats) -> tuple[Experts, Floats]:
    """Experts that hold these weights, in a radius that lets their sum at least double.

    A weight learns at a rate in proportion to its share, so no share starts far below the mean.
    """
    layout = regressions.layout
    norms = regressions.sum_by_spin(np.abs(weights)) - np.abs(weights[layout.first_slot[:-1]])
    least = (1 + (norms + norms.mean()) / 2) / np.diff(layout.first_slot)
    shares = np.hypot(weights, least[layout.slot_spin])
    experts = regressions.experts(
        (shares + weights) / 2, (shares - weights) / 2, regressions.sum_by_spin(shares)
    )
    return experts, regressions.sum_by_spin(shares * (regressions.variances + _RARE_ROW_VARIANCE))
