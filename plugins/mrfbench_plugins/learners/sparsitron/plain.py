"""Sparsitron with nothing known beforehand, in its practical and its published form."""

import mrfbench as mb
from mrfbench_plugins.learners.sparsitron.limits import (
    Graph,
    checked_layout,
    refuse_too_many_weights,
)
from mrfbench_plugins.learners.sparsitron.practical import fit_practical
from mrfbench_plugins.learners.sparsitron.regressions import Regressions
from mrfbench_plugins.learners.sparsitron.textbook import fit_textbook


@mb.precheck(refuse_too_many_weights)
def sparsitron(samples: mb.Spins, order: int, graph: Graph = None) -> mb.MRF:
    """Sparsitron's multiplicative update, with its radius and step taken from the data.

    The update is Klivans and Meka's (FOCS 2017). We centre the features, make several passes
    with a falling step, and average the iterates of the last.
    """
    return fit_terms(samples, order, graph)


@mb.precheck(refuse_too_many_weights)
def sparsitron_textbook(samples: mb.Spins, order: int, width: float, graph: Graph = None) -> mb.MRF:
    """Sparsitron as published: one pass, then the best iterate on held-out rows.

    Over the D entries (f, −f, 0), with λ = 2 × width and b = 1 / (1 + √(ln D / T)) for T rows::

        p ∝ p · b^ℓ,    ℓ = (1 + (σ(λ p·f) − y) f) / 2

    Klivans and Meka (2017), Learning graphical models using multiplicative weights, FOCS.
    """
    return fit_terms(samples, order, graph, textbook_width=width)


def fit_terms(
    samples: mb.Spins,
    order: int,
    graph: Graph,
    known: mb.MRF | None = None,
    textbook_width: float | None = None,
) -> mb.MRF:
    """What to add to `known`, in the degrees up to `order`. A width selects the textbook form."""
    layout = checked_layout(samples.shape[1], order, graph)
    regressions = Regressions(samples, layout, known, centred=textbook_width is None)
    if textbook_width is None:
        return regressions.model(fit_practical(regressions))
    return regressions.model(fit_textbook(regressions, textbook_width))
