"""Make Ctrl-C end a command wherever it lands."""

import signal
import sys
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Timer, current_thread, main_thread
from typing import Any

import click

_RETRY_SECONDS = 0.05


@contextmanager
def interruptible() -> Iterator[None]:
    """Make Ctrl-C abort the block even inside a finaliser or C callback, where Python drops it."""
    handler, hook, pressed = signal.getsignal(signal.SIGINT), sys.unraisablehook, False
    if handler is not signal.default_int_handler or current_thread() is not main_thread():
        yield
        return

    def press(*_: Any) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def dropped(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            retry = Timer(_RETRY_SECONDS, interrupt_main)
            undo.callback(retry.cancel)
            retry.start()
        elif not pressed:
            hook(unraisable)

    with ExitStack() as undo:
        undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, press))
        undo.callback(setattr, sys, "unraisablehook", hook)
        sys.unraisablehook = dropped
        try:
            yield
        except Exception:
            if pressed:
                raise click.Abort from None
            raise
