"""Benchmark learners of Ising models and higher-order Markov random fields.

Public names load on first use, so that `mrfbench --help` imports neither NumPy nor pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
