"""Learners that see the samples only through their moments, and the row that ignores them."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.learners.moments.inversions import bethe, mean_field, sessak_monasson, tap
from mrfbench_plugins.learners.moments.likelihood import max_likelihood


def zero(samples: mb.Spins, order: int) -> mb.MRF:
    """The model with no terms. Its relative error is 1: the score to beat."""
    return mb.MRF(samples.shape[1], {})


@mb.hookimpl
def mrfbench_learners() -> dict[str, Callable[..., mb.MRF]]:
    return {
        "zero": zero,
        "mean-field": mean_field,
        "tap": tap,
        "sessak-monasson": sessak_monasson,
        "bethe": bethe,
        "max-likelihood": max_likelihood,
    }
