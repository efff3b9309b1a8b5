"""A picture of a fitted model: its couplings as a matrix, and its strongest terms as bars."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from mrfbench.data.export import printable, strongest_terms
from mrfbench.errors import Error
from mrfbench.model import MRF

_FORMATS = (".png", ".svg", ".pdf")
_COLOURS = colormaps["RdBu_r"]
_BARS = 20
_LABELLED_SPINS = 120
_LABEL_LENGTH = 28


def refuse_unknown_format(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise Error(f"Cannot tell the format of {path}. End its name in {', '.join(_FORMATS)}.")


def draw_model(model: MRF, path: Path, names: Sequence[str], title: str) -> None:
    labels = [
        printable(name if len(name) <= _LABEL_LENGTH else f"{name[: _LABEL_LENGTH - 1]}…")
        for name in names
    ]
    side = float(np.clip(2 + 0.1 * model.n, 5.5, 12)) if model.n <= _LABELLED_SPINS else 8
    # Names are text: a $ in one must not start a formula.
    with rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9}):
        figure = Figure(figsize=(side + 6.5, side), layout="constrained")
        matrix, bars = figure.subplots(1, 2, width_ratios=[side, 3.5])
        _draw_couplings(matrix, model.couplings(), labels)
        _draw_terms(bars, strongest_terms(model, labels, _BARS))
        figure.suptitle(printable(title), fontsize=12)
        figure.savefig(path, dpi=150)


def _draw_couplings(axes: Axes, J: NDArray[np.float64], labels: Sequence[str]) -> None:
    largest = float(np.abs(J).max()) or 1.0
    order = np.arange(len(J))
    if len(J) > 2:
        order = leaves_list(linkage(squareform(largest - J, checks=False), "average"))
    image = axes.imshow(J[np.ix_(order, order)], cmap=_COLOURS, vmin=-largest, vmax=largest)
    axes.figure.colorbar(image, ax=axes, shrink=0.6, label="coupling J (positive: tend to agree)")
    axes.set_title("Couplings, with spins that agree placed together")
    shown = [labels[spin] for spin in order] if len(J) <= _LABELLED_SPINS else []
    size = 9 if len(J) <= 30 else 6
    axes.set_xticks(range(len(shown)), shown, rotation=90, fontsize=size)
    axes.set_yticks(range(len(shown)), shown, fontsize=size)
    axes.tick_params(length=0)


def _draw_terms(axes: Axes, terms: list[tuple[float, str]]) -> None:
    weights = [weight for weight, _ in terms]
    axes.barh(
        range(len(terms)), weights, color=[_COLOURS(0.85 if w > 0 else 0.15) for w in weights]
    )
    axes.set_yticks(range(len(terms)), [label for _, label in terms])
    axes.set(title="Strongest interactions", xlabel="weight", ylim=(max(len(terms), 8) - 0.4, -0.6))
    axes.axvline(0, color="black", linewidth=0.6)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(axis="y", length=0)
