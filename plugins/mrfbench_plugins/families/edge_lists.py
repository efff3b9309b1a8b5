"""Users' edge-list files: two vertices to a line, numbered from 0 or 1, or named."""

from __future__ import annotations

import re
import unicodedata
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import mrfbench as mb

_END_NAMES = [
    {"source", "target"},
    {"from", "to"},
    {"src", "dst"},
    {"head", "tail"},
    {"i", "j"},
    {"u", "v"},
    *({f"{stem}{a}", f"{stem}{b}"} for stem in ("node", "vertex", "spin") for a, b in ("12", "ab")),
]
_WEIGHT_NAMES = {"weight", "weights", "w", "coupling", "value", "strength"}
_TOP_ROWS = 20
_ADD_HEADER = "Put a header above the edges that names their two columns source and target."
_MAX_SPINS = 10**7


def read_edge_list(path: Path, n: int | None) -> tuple[int, NDArray[np.int64]]:
    """The number of spins, and a row of two spins for each edge."""
    table = mb.read_table(path, trailing_comments=True)
    start, ends, weight = _named_layout(table) or _bare_layout(table)
    cells = table.cells[start:, ends]
    if not len(cells):
        raise mb.Error(f"{path} has no edges below its header.")
    numbers = table.numbers[cells]
    # A fraction is no name: it is a weight where a vertex should be.
    is_numbered = 2 * np.isfinite(numbers).sum() > numbers.size or (numbers % 1 > 0).any()
    wrong = ~((numbers >= 0) & (numbers % 1 == 0)) if is_numbered else cells == 0
    for row, end in np.argwhere(wrong)[:1]:
        raise mb.Error(
            f"{path}, {table.place(start + row, ends[end])}: '{table.words[cells[row, end]]}' is "
            "not a vertex. Give each edge two whole numbers, 0 or more, or two names."
        )
    n, edges = _by_number(path, numbers, n) if is_numbered else _by_name(table, cells, n)
    if weight is not None:
        edges = edges[table.numbers[table.cells[start:, weight]] != 0]
        _warn(path, "the family draws its own weights, so a weight only says whether it is 0")
    if (loops := edges[:, 0] == edges[:, 1]).any():
        _warn(path, f"left out {loops.sum()} edge(s) from a vertex to itself")
    if loops.all():
        raise mb.Error(f"{path} has no edge between two different vertices.")
    return n, edges[~loops]


def _warn(path: object, message: str) -> None:
    warnings.warn(f"{path}: {message}.", stacklevel=3)


def _named_layout(table: mb.Table) -> tuple[int, list[int], int | None] | None:
    """The first row of edges, their two columns and that of any weights, by a known header."""
    for row in range(min(_TOP_ROWS, len(table.cells))):
        names = [re.sub(r"[\s_.-]", "", name.casefold()) for name in table.row(row)]
        if not names[-1] and names[0] and table.cells[row + 1 :, -1].all():
            names = ["", *names[:-1]]  # R writes no name above its row names.
        for pair in _END_NAMES:
            if not pair <= set(names):
                continue
            ends = sorted(names.index(name) for name in pair)
            others = np.unique(np.delete(table.cells, row, axis=0)[:, ends])
            # In a graph on the letters, i and j are vertices.
            if not pair & {table.words[code].casefold() for code in others}:
                weights = (j for j, name in enumerate(names) if name in _WEIGHT_NAMES)
                return row + 1, ends, next(weights, None)
    return None


def _bare_layout(table: mb.Table) -> tuple[int, list[int], int | None]:
    """The same where no known header helps: the vertices come first, after any unnamed index."""
    filled = np.count_nonzero(table.cells, axis=1)
    if filled.max() < 2:
        raise mb.Error(f"{table.name} has one column, but each line needs two vertices.")
    start = int((filled >= 2).argmax())
    has_index = table.cells[start, 0] == 0
    first = int(has_index)
    values = table.numbers[table.cells[:, first:]]
    numeric = np.isfinite(values[len(values) // 2 :]).mean(axis=0) > 0.5
    top = start
    while start < len(values) - 1 and numeric.any() and np.isnan(values[start, numeric]).all():
        start += 1
    start += int(has_index and start == top)
    values, width = values[start:], values.shape[1]
    has_attributes = width > 2 and table.row(-1)[first + 2].startswith("{")
    if len(values) == width > 2 and np.array_equal(values, values.T):
        raise mb.Error(f"{table.name} looks like an adjacency matrix. List one edge to a line.")
    if start == top and numeric[:2].all() and _is_size_line(values):
        if width == 2:
            raise mb.Error(
                f"{table.name}, line {table.lines[start]} may count the vertices and edges. If so, "
                f"delete it. If it is an edge: {_ADD_HEADER}"
            )
        start += 1
    elif not has_attributes and (width > 3 or (width == 3 and _may_have_index(values, numeric))):
        raise mb.Error(f"Cannot tell which columns of {table.name} are vertices. {_ADD_HEADER}")
    elif start == top and not numeric.any() and len(values) > 1:
        ends = table.cells[start:, :2]
        if not np.isin(ends[0], ends[1:]).any():
            raise mb.Error(
                f"{table.name}, line {table.lines[start]} may be a header or an edge. {_ADD_HEADER}"
            )
    return start, [first, first + 1], first + 2 if width > 2 and numeric[2] else None


def _is_size_line(values: NDArray[np.float64]) -> bool:
    """Whether the first row counts the vertices and edges, as in Gset or Matrix Market."""
    sizes, edges = values[0][np.isfinite(values[0])], values[1:, :2]
    if len(edges) < 2 or len(sizes) < 2 or (len(sizes) == 3 and sizes[0] != sizes[1]):
        return False
    return bool(sizes[-1] == len(edges) and sizes[0] >= edges.max())


def _may_have_index(values: NDArray[np.float64], numeric: NDArray[np.bool_]) -> bool:
    """Whether three columns might be an index or a weight, and then the two vertices."""
    if numeric[0] != numeric[1]:
        return True
    last = values[:, 2]
    is_vertex = ((last >= 0) & (last % 1 == 0)).all() and len(np.unique(last)) > 2
    return bool(is_vertex and (np.diff(values[:, 0]) == 1).all())


def _by_number(
    path: Path, numbers: NDArray[np.float64], n: int | None
) -> tuple[int, NDArray[np.int64]]:
    base = int(numbers.min() > 0)
    needed, used = int(numbers.max()) + 1 - base, len(np.unique(numbers))
    if needed > (n or _MAX_SPINS):
        limit = f"n = {n}. Leave n out" if n else f"the limit is {_MAX_SPINS:,}. Renumber them"
        raise mb.Error(f"{path} numbers {needed:,} vertices from {base}, but {limit}.")
    if n is None and needed > 2 * used:
        raise mb.Error(
            f"{path} numbers its vertices up to {needed - 1 + base}, but uses only {used}. "
            f"Renumber them, or set n = {needed} to keep the others as spins with no edge."
        )
    _warn_of_lone_spins(f"{path} (numbered from {base})", n or needed, used)
    return n or needed, numbers.astype(np.int64) - base


def _by_name(
    table: mb.Table, cells: NDArray[np.integer], n: int | None
) -> tuple[int, NDArray[np.int64]]:
    codes, where = np.unique(cells, return_inverse=True)
    names = [_plain(table.words[code]) for code in codes]
    # Sorted, with v2 before v10, so that the order of the lines has no effect.
    ordered = sorted(set(names), key=lambda s: (re.sub(r"\d+", lambda m: m[0].zfill(20), s), s))
    if len(ordered) < len({table.words[code] for code in codes}):
        _warn(table.name, "names that differ only in letter case or spacing are one vertex")
    by_letters: dict[str, str] = {}
    for name in ordered:
        if (twin := by_letters.setdefault(name.strip(".,;:'\"*"), name)) != name:
            _warn(table.name, f"'{twin}' and '{name}' are two vertices")
    if n is not None and n < len(ordered):
        raise mb.Error(f"{table.name} names {len(ordered)} vertices, but n = {n}. Leave n out.")
    _warn_of_lone_spins(table.name, n or len(ordered), len(ordered))
    spin_of = {name: spin for spin, name in enumerate(ordered)}
    spins = np.array([spin_of[name] for name in names], np.int64)
    return n or len(ordered), spins[where].reshape(cells.shape)


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _warn_of_lone_spins(source: str, n: int, used: int) -> None:
    if used < n:
        _warn(source, f"{n - used} of the {n} spins are on no edge")
