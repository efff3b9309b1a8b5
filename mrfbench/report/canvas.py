"""How figures look, and how they become small files with the same bytes every time."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from mrfbench.report.statistics import Floats
from mrfbench.report.wording import printable

Entries = Sequence[tuple[Artist, str]]

_NAME_LENGTH = 30
_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#666666",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "xtick.major.size": 2.5,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "legend.labelspacing": 0.35,
    "legend.columnspacing": 1.2,
    "legend.borderaxespad": 0,
    "legend.handlelength": 2.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mrfbench",
    "pdf.fonttype": 42,
    "pdf.compression": 9,
}
_SVG = "{http://www.w3.org/2000/svg}"
_LINK = "{http://www.w3.org/1999/xlink}href"


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # An SVG's text is drawn by the viewer, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def short(name: str, length: int = _NAME_LENGTH) -> str:
    text = printable(name)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def panels(
    grid: Sequence[Sized], legends: Sequence[Entries], x_label: str, y_label: str
) -> tuple[Figure, list[list[Axes]]]:
    """A panel for each item of the grid, below one legend or a legend for each column.

    The margins are fixed, which is several times quicker than a layout engine.
    """
    rows, columns = len(grid), max(map(len, grid))
    legend_columns = 1 if len(legends) > 1 else columns + (columns < 3)
    lines = math.ceil(max(map(len, legends)) / legend_columns)
    left, right, bottom, top = 0.75, 0.2, 0.5, 0.4 + 0.165 * lines
    width = left + right + {1: 4.8, 2: 6.8}.get(columns, 2.85 * columns)
    height = bottom + top + (2.9 if rows == 1 else 2.4 * rows)
    figure = Figure(figsize=(width, height))
    margins = {"left": left / width, "right": 1 - right / width, "wspace": 0.08}
    margins |= {"bottom": bottom / height, "top": 1 - top / height, "hspace": 0.27}
    places = figure.add_gridspec(rows, columns, **margins)
    axes = [
        [figure.add_subplot(places[r, c]) for c in range(len(row))] for r, row in enumerate(grid)
    ]
    for first, *others in axes:
        first.set_ylabel(short(y_label, 40))
        for panel in others:
            panel.tick_params(labelleft=False)
    for panel in axes[-1]:
        panel.set_xlabel(x_label)
    for entries, panel in zip(legends, axes[0], strict=False):
        corner = (panel.get_position().x0, 1 - 0.05 / height)
        handles, blanks = [handle for handle, _ in entries], [""] * len(entries)
        box = figure.legend(
            handles, blanks, loc="upper left", bbox_to_anchor=corner, ncols=legend_columns
        )
        # Given at once, a label that begins with an underscore may be dropped.
        for text, (_, label) in zip(box.get_texts(), entries, strict=True):
            text.set_text(label)
    return figure, axes


def beside(axes: Axes, points: float) -> Transform:
    """Data coordinates, moved sideways, so that marks at one x do not hide each other."""
    return axes.transData + ScaledTranslation(points / 72, 0, axes.figure.dpi_scale_trans)


def grid_axis(axes: Axes, values: Floats, logarithmic: bool) -> None:
    """An x axis that is marked at the measured values, where there is room for them."""
    scale(axes, "x", values.astype(float), logarithmic)
    gaps = np.diff(np.log(values) if logarithmic else values)
    if not len(gaps) or gaps.min() > gaps.sum() / (8 if values.max() >= 1000 else 11):
        axes.xaxis.set_major_locator(FixedLocator(values.tolist()))


def _tick_text(value: float, _: object = None) -> str:
    if 1000 <= value < 1e6 and not value % 100:
        return f"{value / 1000:g}k"
    if value and not 1e-3 <= abs(value) < 1e6:
        return re.sub(r"\.?0*e\+?(-?)0*", r"e\1", f"{value:.2e}")
    return f"{value:,.6g}"


def scale(axes: Axes, which: str, values: Floats, logarithmic: bool) -> None:
    """Fit an axis to the values. A logarithmic one gets a place for 0 if it needs one."""
    axis = getattr(axes, f"{which}axis")
    set_scale, set_limits = getattr(axes, f"set_{which}scale"), getattr(axes, f"set_{which}lim")
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if not logarithmic or not len(positive) or values.min() < 0:
        low, high = (values.min(), values.max()) if len(values) else (0, 1)
        margin = 0.05 * (high - low) or 0.05
        set_limits(low - margin, high + margin)
        axis.get_major_locator().set_params(nbins=5)
    else:
        margin = max(1.15, (positive.max() / positive.min()) ** 0.05)
        low, high = positive.min() / margin, positive.max() * margin
        ticks = _log_ticks(low, high)
        if len(positive) < len(values):
            room = max(0.2, 0.12 * math.log10(high / low))
            set_scale("symlog", linthresh=low, linscale=room)
            ticks, low = [0, *ticks], -0.3 * low
        else:
            set_scale("log")
        set_limits(low, high)
        axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(_tick_text)


def _log_ticks(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ([1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7], np.arange(1, 10, 0.5)):
        ticks = [
            t for power in powers for step in steps if low <= (t := step * 10.0**power) <= high
        ]
        if len(ticks) >= 3:
            break
    return ticks[:: math.ceil(len(ticks) / 7) or 1]


def files(figure: Figure) -> dict[str, bytes]:
    """The figure in each format, with no date in it."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    figure.savefig(
        pdf, format="pdf", metadata=dict.fromkeys(["CreationDate", "Creator", "Producer"])
    )
    return {"svg": _compact(svg.getvalue()), "pdf": pdf.getvalue()}


def _compact(svg: bytes) -> bytes:
    """Round coordinates, shorten ids, name each style once, and drop the groups that do nothing."""
    root = ElementTree.fromstring(svg)
    styles: dict[str, str] = {}
    ids: dict[str, str] = {}

    def short_id(found: re.Match[str]) -> str:
        return ids.setdefault(found[0], f"i{len(ids)}")

    for element in reversed(list(root.iter())):
        element.tag, element.tail = element.tag.removeprefix(_SVG), None
        if element.tag not in ("text", "style"):
            element.text = None
        if element.tag == "g":
            element.attrib.pop("id", None)
        element[:] = [
            part
            for child in element
            for part in (child if child.tag == "g" and not child.attrib else [child])
        ]
        if style := element.attrib.pop("style", None):
            style = re.sub(r"'DejaVu Sans'[^;]*", "'DejaVu Sans', Verdana, sans-serif", style)
            element.set("class", styles.setdefault(style, f"s{len(styles)}"))
        if _LINK in element.attrib:
            element.set("href", element.attrib.pop(_LINK))
        for name in sorted({"id", "href", "clip-path"} & set(element.attrib)):
            element.set(name, re.sub(r"\w{11}", short_id, element.attrib[name]))
        if element.get("transform", "").startswith("rotate(-0 "):
            del element.attrib["transform"]
        for name in {"d", "x", "y"} & set(element.attrib):
            rounded = re.sub(
                r"-?\d+\.\d+", lambda x: f"{round(float(x[0]), 1):g}", element.attrib[name]
            )
            element.set(name, re.sub(r"\s*([A-Za-z])\s*", r"\1", rounded).strip())
    sheet = ElementTree.SubElement(root, "style")
    sheet.text = "".join(f".{name}{{{style}}}" for style, name in styles.items())
    root.set("xmlns", _SVG.strip("{}"))
    return ElementTree.tostring(root, "unicode").replace(" />", "/>").encode() + b"\n"
