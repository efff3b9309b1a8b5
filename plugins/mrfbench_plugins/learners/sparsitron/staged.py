"""The learners that hold some terms fixed, as a known offset in every logit.

Both are from "Learning the Sherrington-Kirkpatrick Model Even at Low Temperature", Appendix D.
"""

from collections.abc import Mapping

import numpy as np

import mrfbench as mb
from mrfbench_plugins.learners.sparsitron.limits import Graph, refuse_too_many_weights
from mrfbench_plugins.learners.sparsitron.plain import fit_terms


def _check_offset(
    n: int,
    order: int,
    known_terms: mb.MRF,
    textbook: bool,
    width: float | None = None,
    graph: Graph = None,
) -> None:
    if max(order, known_terms.order) < 2:
        raise mb.NotApplicable("At order 1 no degree lies below the known terms. Use sparsitron.")
    if 0 < known_terms.order < order:
        raise mb.Error(
            f"known_terms must hold the terms of the top degree, {order}, but its order is "
            f"{known_terms.order}. Pass model.select([{order}]), or lower the order."
        )
    _textbook_width(textbook, width)
    refuse_too_many_weights(n, _unknown_order(order, known_terms), graph)


@mb.precheck(_check_offset)
@mb.reads_only_if("width", "textbook")
def sparsitron_offset(
    samples: mb.Spins,
    order: int,
    known_terms: mb.MRF,
    width: float | None = None,
    graph: Graph = None,
    *,
    textbook: bool = False,
) -> mb.MRF:
    """Sparsitron for the lower degrees, when the terms of the top degree are known.

    Spin i's logit is w·f + 2∂_i(known terms), as in Theorem D.1. Only `textbook` reads `width`.
    """
    lower = _unknown_order(order, known_terms)
    found = fit_terms(samples, lower, graph, known_terms, _textbook_width(textbook, width))
    return known_terms + found


def _check_exact(
    n: int,
    order: int,
    magnitudes: Mapping[int, float],
    textbook: bool,
    width: float | None = None,
    graph: Graph = None,
) -> None:
    _textbook_width(textbook, width)
    refuse_too_many_weights(n, max([order, *magnitudes]), graph)


@mb.precheck(_check_exact)
@mb.reads_only_if("width", "textbook")
def exact_rademacher(
    samples: mb.Spins,
    order: int,
    magnitudes: Mapping[int, float],
    width: float | None = None,
    graph: Graph = None,
    *,
    textbook: bool = False,
) -> mb.MRF:
    """Exact recovery of weights of known size, by rounding one degree at a time.

    From the top degree down: fit with the terms found so far as the offset, and round that degree
    to −size, 0 or +size (Theorem 4.13). A degree with no size stays unrounded. `textbook` gives
    each stage rows of its own, and only it reads `width`.
    """
    count, n = samples.shape
    stages = min(max([order, *magnitudes]), n)
    fresh = textbook and count >= stages
    parts = np.array_split(samples, stages) if fresh else [samples] * stages
    found = mb.MRF(n, {})
    for degree, rows in zip(range(stages, 0, -1), parts, strict=True):
        size = magnitudes.get(degree)
        if size != 0:
            fitted = fit_terms(rows, degree, graph, found, _textbook_width(textbook, width))
            top = fitted.select([degree])
            found += top if size is None else _rounded(top, size)
    return found


def _rounded(model: mb.MRF, size: float) -> mb.MRF:
    blocks = model.blocks.values()
    return mb.MRF.from_arrays(
        model.n, [(spins, size * np.sign(w) * (np.abs(w) > size / 2)) for spins, w in blocks]
    )


def _unknown_order(order: int, known_terms: mb.MRF) -> int:
    return max(order, known_terms.order) - 1


def _textbook_width(textbook: bool, width: float | None) -> float | None:
    if textbook and width is None:
        raise mb.NotApplicable(
            "The textbook form takes its radius from the hint `width`, which is withheld. "
            "Add it to the problem's `reveal` list, or pass width= to mb.learn."
        )
    return width if textbook else None
