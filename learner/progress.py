"""Notes and progress bars. They go to standard error when the `ontokit` logger is set to INFO."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

log = logging.getLogger("ontokit")


def progress_bar(title: str, total: float | None, unit: str) -> tqdm[NoReturn]:
    """Return a bar that appears only once the work has proved to be long."""
    from tqdm import tqdm

    return tqdm(
        desc=title,
        total=total,
        unit=unit,
        unit_scale=total is None or total > 9_999,
        delay=1 if sys.stderr.isatty() else 60,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 5,  # a log file keeps every refresh
        disable=not log.isEnabledFor(logging.INFO),
    )


@contextmanager
def quiet(level: int = logging.WARNING) -> Iterator[None]:
    """Hold back notes below this level, and new bars, from work that repeats many times."""
    before = log.level
    log.setLevel(max(level, log.getEffectiveLevel()))
    try:
        yield
    finally:
        log.setLevel(before)
