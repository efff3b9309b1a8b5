"""Sparsitron, the learners built on it, and GLMtron."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.learners.sparsitron import glmtron, median, plain, staged


@mb.hookimpl
def mrfbench_learners() -> dict[str, Callable[..., mb.MRF]]:
    return {
        "sparsitron": plain.sparsitron,
        "sparsitron-textbook": plain.sparsitron_textbook,
        "sparsitron-offset": staged.sparsitron_offset,
        "exact-rademacher": staged.exact_rademacher,
        "sparsitron-median": median.sparsitron_median,
        "glmtron": glmtron.glmtron,
    }
