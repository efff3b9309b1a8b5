"""Independent random streams and short fingerprints, both derived from plain values."""

import hashlib
from numbers import Integral

import msgspec
import numpy as np

from mrfbench.errors import Error


def digest(*parts: object) -> str:
    """A fingerprint of JSON-like values that is the same on every machine."""
    text = msgspec.json.encode(parts, order="sorted", enc_hook=str)
    return hashlib.sha256(text).hexdigest()[:16]


def stream(seed: int, *purpose: object) -> np.random.Generator:
    """A generator for one purpose. Hashing hides the seed, so one stream cannot rebuild another."""
    if not isinstance(seed, Integral):
        raise Error(f"The seed must be a whole number, not {seed!r}.")
    return np.random.default_rng(int(digest(int(seed), *purpose), 16))
