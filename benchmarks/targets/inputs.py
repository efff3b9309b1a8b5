"""Inputs that several topics share."""

import os
from pathlib import Path

import mrfbench as mb

DATA = Path(os.environ.get("MRFBENCH_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
"""The public reference data, which is not part of the repository."""
DWAVE = DATA / "lokhov" / "dwave_samples.zip"


def copies(part: mb.MRF, number: int, count: int) -> tuple[mb.MRF, mb.Spins]:
    """A large model with exact samples: independent copies of a small one."""
    blocks = [(i + k * part.n, w) for k in range(number) for i, w in part.blocks.values()]
    samples = mb.sample(part, number * count, sampler="exact").reshape(count, -1)
    return mb.MRF.from_arrays(number * part.n, blocks), samples
