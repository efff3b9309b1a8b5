"""Users' edge-list files."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def read_edge_list(path: Path, n: int | None) -> tuple[int, NDArray[np.int64]]:
    """The number of spins, and a row of two spins for each edge."""
    edges = np.loadtxt(path, np.int64, delimiter=",", usecols=(0, 1), ndmin=2)
    return n or int(edges.max()) + 1, edges
