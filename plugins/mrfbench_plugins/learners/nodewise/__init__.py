"""Learners that minimise a convex loss of each spin given the others."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.learners.nodewise.ebic import elasso
from mrfbench_plugins.learners.nodewise.ridge import mpf, pseudolikelihood
from mrfbench_plugins.learners.nodewise.screening import logrise, rise, rple


@mb.hookimpl
def mrfbench_learners() -> dict[str, Callable[..., mb.MRF]]:
    return {
        "pseudolikelihood": pseudolikelihood,
        "rise": rise,
        "logrise": logrise,
        "rple": rple,
        "elasso": elasso,
        "mpf": mpf,
    }
