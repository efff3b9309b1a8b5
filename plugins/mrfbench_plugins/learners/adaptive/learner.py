"""The learner `adaptive`."""

import warnings

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb
from mrfbench_plugins.learners.adaptive.hessians import measure_hessians
from mrfbench_plugins.learners.adaptive.propagation import Propagation
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.joint import JointFit
from mrfbench_plugins.learners.nodewise.limits import checked_features, refuse_wide_regressions
from mrfbench_plugins.learners.nodewise.losses import Indices
from mrfbench_plugins.learners.nodewise.ridge import choose_ridge, ridge_precision

ROUNDS = 3
UPDATES_PER_ROUND = 7


@mb.precheck(refuse_wide_regressions)
def adaptive(
    samples: mb.Spins, counts: Indices, order: int, graph: NDArray[np.bool_] | None = None
) -> mb.MRF:
    """Posterior means under a prior that is learned from the same data.

    The weights of each degree have their own prior: dense, sparse, heavy-tailed, of one size
    or absent, averaged by evidence. The likelihood is the joint pseudolikelihood. The means come
    from expectation propagation, started at the fit of `pseudolikelihood`.
    """
    features = checked_features(samples, order, graph)
    fit = JointFit(Design(features, samples, counts))
    propagation = Propagation(fit, ridge_precision(features, choose_ridge(fit)))
    for round_ in range(ROUNDS):
        updates = propagation.settle(
            measure_hessians(fit.design, samples, fit.weights), UPDATES_PER_ROUND
        )
        if round_ and updates <= 2:
            break
    if propagation.residual > 1:
        warnings.warn(
            "The posterior did not settle: the weights were still moving by "
            f"{propagation.residual**0.5:.2g} times their uncertainty. Use more samples, or "
            "compare with pseudolikelihood.",
            stacklevel=2,
        )
    return features.model(fit.solve(propagation.site_precision, propagation.site_mean, 1e-3))
