import signal
import subprocess
import sys
import threading

import click
import pytest

from ontokit.cli.interrupt import interruptible

pytestmark = pytest.mark.usefixtures("_terminal")
FOREVER = 60


@pytest.fixture
def _terminal():
    """A job in the background starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


class PressedInFinaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def test_an_interrupt_that_python_drops_comes_again():
    def work():
        PressedInFinaliser()
        for _ in range(FOREVER * 100):
            threading.Event().wait(0.01)

    with pytest.raises(KeyboardInterrupt), interruptible():
        work()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_an_error_that_follows_from_an_interrupt_is_the_interrupt():
    def work():
        PressedInFinaliser()
        raise RuntimeError("no compiled object yet")

    with pytest.raises(click.Abort), interruptible():
        work()
    with pytest.raises(RuntimeError), interruptible():
        raise RuntimeError("a bug")


def test_compare_does_not_wait_for_its_threads(tmp_path):
    code = """
import os, signal, threading
from ontokit.cli import main
from ontokit.comparison.tasks import FitRunner, FitTask
from tests.stays import FLAGS, stays

def endless(_, task):
    if task == FitTask(0, "aq21", 0):
        os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait()

FitRunner.__call__ = endless
stays().to_csv(r"{0}/stays.csv", index=False)
main(["compare", r"{0}/stays.csv", *FLAGS, "--jobs", "2", "-o", r"{0}/out"])
"""
    command = [sys.executable, "-c", code.format(tmp_path)]
    run = subprocess.run(command, capture_output=True, text=True, timeout=FOREVER)
    assert (run.returncode, run.stderr.splitlines()[-1]) == (1, "Aborted!")
    assert not (tmp_path / "out").exists()
