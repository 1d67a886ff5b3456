"""Compile kernels at their first use, and keep the machine code for later runs."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numba
from numba.core import event

from learner.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile lazily, and cache the code beside the source or, if that is read-only, per user."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # numba reads its index before it checks the source, and fails on a type that is since gone.
    source = Path(function.__code__.co_filename).read_bytes()
    function.__qualname__ += f"_{crc32(source):08x}"
    try:
        compiled.enable_caching()
    except RuntimeError:
        _note("No folder can keep compiled code, so every run compiles. Set NUMBA_CACHE_DIR.")
    typed: Function = compiled
    return typed


@cache
def _note(text: str) -> None:
    log.info(text)


class _Notice(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].__module__).startswith("learner."):
            _note("Compiling the parts of the learner that this run is the first to use.")

    def on_end(self, _ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
