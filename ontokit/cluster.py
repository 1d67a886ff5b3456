"""Spread calls of one function over a Dask cluster. Nothing else knows of Dask."""

from __future__ import annotations

import logging
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from learner.errors import InputError
from learner.progress import log

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
# Calls under way for each thread of the cluster: enough to keep it busy, and a bound on memory.
_AHEAD = 4


def cluster_map(
    address: str, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order. What the function holds is sent once."""
    with _silenced("distributed.client"), _client(address) as client:
        # Unlike scattered data, a task is kept by the scheduler, so it outlives any worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(pickle.loads, pickle.dumps(function), pure=False)
        running: deque[Any] = deque()
        waiting = iter(items)
        while True:
            room = _AHEAD * max(sum(client.nthreads().values()), 1) - len(running)
            for item in islice(waiting, max(room, 0)):
                key = f"ontokit-{uuid4().hex}"
                running.append(client.submit(_call, shared, pickle.dumps(item), key=key))
            if not running:
                return
            result = running.popleft().result()
            if isinstance(result, InputError):
                raise result
            yield result


def _call(function: Callable[[Item], Result], item: bytes) -> Result | InputError:
    try:
        return function(pickle.loads(item))
    except InputError as error:
        return error  # raised here, it would put a value of the data in the worker's log


@contextmanager
def _client(address: str) -> Iterator[Client]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError as error:
        raise InputError("--cluster needs Dask. Install ontokit with its dask extra.") from error
    if not address.rpartition(":")[2].isdigit():
        raise InputError(f"--cluster is a scheduler's HOST:PORT, not {address!r}.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, TypeError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "--cluster the address that it prints."
        ) from error
    try:
        _check_workers(client)
        yield client
    except KilledWorker as error:
        raise InputError(
            "One task ended several workers in turn, most likely for want of memory. Give each "
            "worker more, or use smaller parts."
        ) from error
    except Exception as error:  # which one depends on the call that first misses the scheduler
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise InputError(
            f"The scheduler at {address} went away. Start it, and run the command again."
        ) from error
    finally:
        client.close()


@contextmanager
def _silenced(name: str) -> Iterator[None]:
    """Dask logs tracebacks for a lost scheduler, which is reported here in one line."""
    logger = logging.getLogger(name)
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


def _check_workers(client: Client) -> None:
    """Another version could give other results, and say nothing."""
    own = version("ontokit")
    found = client.run(version, "ontokit", on_error="return")
    for worker, theirs in found.items():
        if isinstance(theirs, PackageNotFoundError) or (isinstance(theirs, str) and theirs != own):
            raise InputError(f"The worker at {worker} lacks ontokit {own}. Install it there.")
    if not found:
        log.warning("The cluster has no workers yet. The work will start when one joins.")
