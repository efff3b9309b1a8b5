"""The learner `adaptive`."""

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.adaptive.messages import Messages
from mrfbench_plugins.learners.adaptive.priors import Prior
from mrfbench_plugins.learners.adaptive.quadratic import expand
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.joint import JointFit
from mrfbench_plugins.learners.nodewise.limits import checked_features, refuse_wide_regressions
from mrfbench_plugins.learners.nodewise.losses import Indices
from mrfbench_plugins.learners.nodewise.ridge import choose_ridge, ridge_precision

ROUNDS, SWEEPS, DAMP, FLOOR, REL, EM, TEMPER, FINAL, TOL = 3, 8, 0.5, 0.5, 1.0, 2, 1.0, 1, 1e-2


@mb.precheck(refuse_wide_regressions)
def adaptive(
    samples: mb.Spins, counts: Indices, order: int, graph: NDArray[np.bool_] | None = None
) -> mb.MRF:
    """Posterior means under a prior that is fitted to the data."""
    features = checked_features(samples, order, graph)
    fit = JointFit(Design(features, samples, counts))
    ridge = choose_ridge(fit)
    degrees = np.bincount(features.slot_term).astype(np.float64) * TEMPER
    ends = np.cumsum([0, *map(len, features.terms)])
    spans = [slice(a, b) for a, b in zip(ends, ends[1:]) if b > a]
    sites = np.stack([ridge_precision(features, ridge), np.zeros_like(degrees)])
    priors = [Prior(float(np.mean(fit.weights[span] ** 2)) * 2 + 1e-4) for span in spans]
    messages = Messages(features)
    importance = fit.weights**2
    moments = None
    for round_ in range(ROUNDS):
        loss = expand(fit, samples, importance)
        messages.sweep(loss, sites)
        for sweep in range(SWEEPS):
            precision, shift = messages.sweep(loss, sites)
            precision = np.maximum(precision, 1e-9)
            seen, noise = shift / precision, degrees / precision
            new, floor = np.empty((2, len(seen))), np.empty(len(seen))
            for prior, span in zip(priors, spans):
                if sweep == 0:
                    if round_ == 0:
                        prior.posterior(seen[span], noise[span], 8)
                    prior.refresh()
                new[:, span] = prior.posterior(seen[span], noise[span], EM if sweep else 4)
                floor[span] = FLOOR / prior.scale
            moments = new if moments is None else DAMP * moments + (1 - DAMP) * new
            own = 1 / np.maximum(moments[1], 1e-4 * np.minimum(noise, 1 / floor)) - 1 / noise
            sites[0] = degrees * np.maximum(np.maximum(own, -REL * own), floor)
            sites[1] = moments[0] * (sites[0] + precision) - shift
        importance = moments[0] ** 2 + moments[1]
        if round_ < ROUNDS - 1 or FINAL == 0:
            fit.solve(sites[0], sites[1] / sites[0], TOL)
    return features.model([fit.weights, new[0], moments[0]][FINAL])
