"""Runs an experiment's trials side by side."""

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any


@contextmanager
def spread_over(jobs: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over so many processes. Leaving it drops the trials that have not begun."""
    if jobs == 1:
        yield map
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
