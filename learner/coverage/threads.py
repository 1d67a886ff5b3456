"""Run kernels side by side. They release the interpreter's lock, so threads are enough."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads:
    """`jobs` threads, of which the caller is one."""

    def __init__(self, jobs: int) -> None:
        self._others = jobs - 1
        self._pool = ThreadPoolExecutor(jobs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return the results in the order of the items, whichever thread took each."""
        results, waiting = {}, iter(range(len(items)))

        def work() -> None:
            for index in waiting:
                results[index] = function(items[index])

        helpers = [self._pool.submit(work) for _ in range(self._others)]
        work()
        for helper in helpers:
            helper.result()
        return [results[index] for index in range(len(items))]
