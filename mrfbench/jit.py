"""One way to compile a numerical kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a disk cache and unchecked division, keeping the function's type.

    Call each kernel with one signature only: numba's cache can be corrupted by processes
    that compile different signatures at once.
    """
    compiler = numba.njit(**{"cache": True, "error_model": "numpy", **options})
    return cast(Callable[[Function], Function], compiler)
