"""The checks of `mrfbench check`, for pytest. Each raises AssertionError with cause and fix.

A plugin is a function, an installed name or "file.py:function". Keywords are its options.
Each check returns its findings, notes included.
"""

from typing import Any

from mrfbench.registry import Reference, find
from mrfbench.testing.families import examine_family
from mrfbench.testing.findings import Finding, assert_passed
from mrfbench.testing.learners import examine_learner
from mrfbench.testing.samplers import examine_sampler

__all__ = ["Finding", "check_family", "check_learner", "check_sampler"]


def check_learner(learner: Reference, /, **options: Any) -> list[Finding]:
    """Fit small known models, and name the mistake if the weights are wrong."""
    __tracebackhide__ = True
    return assert_passed(examine_learner(find("learner", learner), options))


def check_sampler(sampler: Reference, /, **options: Any) -> list[Finding]:
    """Compare the draws with exact enumeration."""
    __tracebackhide__ = True
    return assert_passed(examine_sampler(find("sampler", sampler), options))


def check_family(family: Reference, /, n: int | None = None, **options: Any) -> list[Finding]:
    """Check that the seed alone decides the model."""
    __tracebackhide__ = True
    return assert_passed(examine_family(find("family", family), options, n))
