"""Share work among `--jobs` threads. Kernels and numpy release the interpreter's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from operator import add
from typing import Any, TypeVar

Result = TypeVar("Result")
Other = TypeVar("Other")

_MOST_PARTS = 16
# The workers do not inherit it, so work that they meet is not shared out again.
_pool: ContextVar[tuple[ThreadPoolExecutor | None, int]] = ContextVar("pool", default=(None, 1))


@contextmanager
def threads(jobs: int) -> Iterator[None]:
    """Let `parallel` use this many threads within the block."""
    with ThreadPoolExecutor(jobs) as pool:
        token = _pool.set((pool, jobs))
        try:
            yield
        finally:
            _pool.reset(token)


def parallel(function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """Return what `map` would, as a list."""
    (pool, jobs), lists = _pool.get(), [list(each) for each in arguments]
    return list((pool.map if pool and min(jobs, len(lists[0])) > 1 else map)(function, *lists))


def ahead(function: Callable[[Other], Result], items: Iterable[Other]) -> Iterator[Result]:
    """Yield what `map` would. Given threads, the next result is made while this one is used."""
    pool, jobs = _pool.get()
    if pool is None or jobs == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > 1:
            yield pending.popleft().result()
    yield from (last.result() for last in pending)


def summed(function: Callable[[int, int], Result], start: int, end: int, least: int) -> Result:
    """Add up the function's results for parts of a range, none of which is shorter than `least`.

    The parts do not depend on the number of threads, so neither does the rounding of the sum.
    """
    count = min(max((end - start) // least, 1), _MOST_PARTS)
    if count == 1:
        return function(start, end)
    ends = [start + (end - start) * part // count for part in range(count + 1)]
    total: Result = reduce(add, parallel(function, ends[:-1], ends[1:]))
    return total


def chunks(size: int, step: int) -> list[slice]:
    """Cut so many rows into chunks of `step`. No rows give one empty chunk."""
    return [slice(start, min(start + step, size)) for start in range(0, size or 1, step)]


def alongside(main: Callable[[], Result], other: Callable[[], Other]) -> tuple[Result, Other]:
    """Return both results. Given threads, `other` has its own, and fills the gaps of `main`."""
    if _pool.get()[1] == 1:
        return main(), other()
    with ThreadPoolExecutor(1) as extra:
        later = extra.submit(other)
        return main(), later.result()
