"""Numbers and names as readers see them, in every format."""

import math
import re
from collections.abc import Iterable
from typing import Any

NOTHING = "–"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Spell out control characters, which would break a line or drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def number(value: float) -> str:
    """Three significant digits, or two if the value is tiny or huge."""
    if not math.isfinite(value):
        return NOTHING if math.isnan(value) else f"{value}"
    if value == 0 or 99.95 <= abs(value) < 1e6:
        return f"{value + 0.0:,.0f}"
    if 1e-3 <= abs(value) < 1e6:
        return f"{value:#.3g}"
    if 1e-4 <= abs(value) < 1e-3:
        return f"{value:.5f}"
    mantissa, exponent = f"{value:.1e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def percent(value: float) -> str:
    """A share, which is shown as 0% or 100% only if it is exactly that."""
    if math.isnan(value):
        return NOTHING
    return f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.0%}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def axis_label(axis: str, value: Any) -> str:
    if axis == "samples":
        return plural(int(value), "sample")
    if axis == "beta":
        return f"β={value:.12g}"
    return f"n={value}" if axis == "n" else str(value)


def place_label(axes: Iterable[str], values: Iterable[Any]) -> str:
    return ", ".join(axis_label(*pair) for pair in zip(axes, values, strict=True))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
