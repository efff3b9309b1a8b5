"""The joint learners, `pseudolikelihood` and `mpf`, and how the data set their ridge."""

from math import inf

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.features import FeatureMap
from mrfbench_plugins.learners.nodewise.cautions import warn_if_runaway
from mrfbench_plugins.learners.nodewise.curvature import Blocks
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.joint import JointFit
from mrfbench_plugins.learners.nodewise.limits import checked_features, refuse_wide_regressions
from mrfbench_plugins.learners.nodewise.losses import (
    LOGISTIC,
    SCREENING,
    Floats,
    Indices,
    Loss,
    Singles,
)

FIELD_PRECISION = 0.25
_MAX_UPDATES = 60


def _precheck(
    n: int, order: int, graph: NDArray[np.bool_] | None = None, ridge: float | None = None
) -> None:
    if ridge is not None and not 0 < ridge < inf:
        raise mb.Error(
            f"ridge must be finite and above 0, not {ridge}. Leave it out to have the data set it."
        )
    refuse_wide_regressions(n, order, graph)


@mb.precheck(_precheck)
def pseudolikelihood(
    samples: mb.Spins,
    counts: Indices,
    order: int,
    graph: NDArray[np.bool_] | None = None,
    *,
    ridge: float | None = None,
) -> mb.MRF:
    """Maximise the joint pseudolikelihood, with a ridge whose strength the data set.

    With z_i = x_i ∂_iψ(x), it minimises::

        Σ_draws Σ_i log(1 + exp(−2 z_i)) + (ridge / 2) Σ_{|S|>1} |S| w_S² + Σ_i h_i² / 8

    Besag (1975), The Statistician 24(3), 179.
    """
    return _fit(checked_features(samples, order, graph), samples, counts, LOGISTIC, ridge)


@mb.precheck(_precheck)
def mpf(
    samples: mb.Spins,
    counts: Indices,
    order: int,
    graph: NDArray[np.bool_] | None = None,
    *,
    ridge: float | None = None,
) -> mb.MRF:
    """Minimise the probability flow from the samples to states one flip away.

    The flow is Σ_draws Σ_i exp(−x_i ∂_iψ(x)). We add the ridge of `pseudolikelihood`.

    Sohl-Dickstein, Battaglino and DeWeese (2011), Physical Review Letters 107, 220601.
    """
    return _fit(checked_features(samples, order, graph), samples, counts, SCREENING, ridge)


def _fit(
    features: FeatureMap, samples: mb.Spins, counts: Indices, loss: Loss, ridge: float | None
) -> mb.MRF:
    fit = JointFit(Design(features, samples, counts), loss)
    precision = ridge_precision(features, ridge or choose_ridge(fit))
    weights = fit.solve(precision)
    pull = precision * np.abs(weights)
    warn_if_runaway(fit.design, weights[features.slot_term], pull[features.slot_term], "ridge")
    return features.model(weights)


def ridge_precision(features: FeatureMap, ridge: float) -> Floats:
    """Each term's precision in `JointFit`, if interactions have the variance 1 / ridge."""
    precision = ridge * np.bincount(features.slot_term).astype(np.float64)
    precision[: features.n] = FIELD_PRECISION
    return precision


def choose_ridge(fit: JointFit) -> float:
    """Step a new fit until ridge ≈ (interactions that the data determine) / Σ w_S².

    This is the evidence rule of MacKay (1992). A direction in which a spin's features have
    the variance v counts as determined by the share c v / (c v + ridge), for a curvature c.
    """
    design, n = fit.design, fit.design.features.n
    slots = int(design.sizes.sum()) - n
    if not slots:
        return 1.0
    if isinstance(fit.hessians, Blocks):
        spectra = [_variances(fit.hessians.block(spin)) for spin in range(n)]
    else:
        spectra = [_variances(design.moments)] * n
    lengths = np.array([len(spectrum) for spectrum in spectra])
    variances = np.concatenate(spectra)
    terms_per_direction = (len(fit.weights) - n) / len(variances)
    ridge = slots / n
    for _ in range(_MAX_UPDATES):
        gain = fit.step(ridge_precision(design.features, ridge))
        information = fit.last.curvature.repeat(lengths) * variances
        determined = terms_per_direction * (information / (information + ridge)).sum()
        # The constants keep the ridge finite and positive when the data determine nothing.
        previous, ridge = ridge, (determined + 0.1) / ((fit.weights[n:] ** 2).sum() + 0.001)
        if abs(ridge / previous - 1) < 0.01 and gain < 0.01 * (determined + 1):
            break
    return float(ridge)


def _variances(moments: Singles) -> Floats:
    """The principal variances of the features after the first, which is the constant."""
    means = moments[0, 1:].astype(np.float64)
    variances = np.linalg.eigvalsh(moments[1:, 1:] - np.outer(means, means))
    return np.asarray(np.maximum(variances, 0.0))
