"""The built-in samplers."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.samplers.auto import auto
from mrfbench_plugins.samplers.elimination import elimination
from mrfbench_plugins.samplers.exact import exact
from mrfbench_plugins.samplers.glauber import glauber
from mrfbench_plugins.samplers.tempering import tempering


@mb.hookimpl
def mrfbench_samplers() -> dict[str, Callable[..., mb.Draws]]:
    return {
        "auto": auto,
        "exact": exact,
        "elimination": elimination,
        "tempering": tempering,
        "glauber": glauber,
    }
