"""The built-in families of random models."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.families.all_to_all import mixed_spin, pure_spin, sk
from mrfbench_plugins.families.on_graphs import ea, ferromagnet, random_mrf
from mrfbench_plugins.families.saved import saved_model


@mb.hookimpl
def mrfbench_families() -> dict[str, Callable[..., mb.MRF]]:
    return {
        "sk": sk,
        "ea": ea,
        "random-mrf": random_mrf,
        "pure-spin": pure_spin,
        "mixed-spin": mixed_spin,
        "ferromagnet": ferromagnet,
        "file": saved_model,
    }
