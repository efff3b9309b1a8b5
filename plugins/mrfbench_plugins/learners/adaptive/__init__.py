"""A learner that fits its prior to the data, and returns posterior means."""

from collections.abc import Callable

import mrfbench as mb
from mrfbench_plugins.learners.adaptive.learner import adaptive


@mb.hookimpl
def mrfbench_learners() -> dict[str, Callable[..., mb.MRF]]:
    return {"adaptive": adaptive}
