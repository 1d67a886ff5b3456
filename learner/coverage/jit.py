"""Compile kernels at their first use, and keep the machine code for later runs."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core import event

from learner.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """numba keeps the code beside the source or, if that is read-only, in the user's cache."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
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
        if started.data["dispatcher"].__module__.startswith("learner."):
            _note("Compiling the parts of the learner that this run is the first to use.")

    def on_end(self, _ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
