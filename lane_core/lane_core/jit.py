"""Numba's compiler, with a cache that also works in a read-only install."""

from collections.abc import Callable
from typing import Any

import numba

from lane_core.scratch import scratch_folder


def cached_jit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Use this in place of `njit(cache=True, ...)`, which fails on import if it finds nowhere to write."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(function, cache=True, **options)
        except RuntimeError:  # Neither beside the source, nor in the home folder.
            pass
        try:
            numba.config.CACHE_DIR = str(scratch_folder() / "numba")  # type: ignore[attr-defined]
            return numba.njit(function, cache=True, **options)
        except (OSError, RuntimeError):  # Nor in a temporary folder.
            return numba.njit(function, **options)

    return decorate


compiled = cached_jit(nogil=True, error_model="numpy")
"""The usual options: other threads run meanwhile, and a division by zero gives what it does in NumPy."""
