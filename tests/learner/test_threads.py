import subprocess
import sys
import threading

import numpy as np
import pytest

from learner.threads import ahead, alongside, chunks, parallel, summed, threads


def test_results_keep_their_order_and_nested_work_stays_in_its_thread():
    def inner(number):
        return number, {*parallel(lambda _: threading.get_ident(), range(5))}

    with threads(2):
        found = parallel(inner, range(20))
    assert [number for number, _ in found] == [*range(20)]
    assert all(len(own) == 1 and threading.get_ident() not in own for _, own in found)


@pytest.mark.parametrize("jobs", [1, 2])
def test_work_that_runs_ahead_keeps_its_order_and_reads_little_of_a_stream(jobs):
    stream = iter(range(9))
    with threads(jobs):
        found = ahead(str, stream)
        assert (next(found), next(stream)) == ("0", jobs)
        assert list(found) == [str(each) for each in range(1, 9) if each != jobs]


def test_a_sum_is_rounded_alike_on_any_number_of_threads():
    amounts = np.random.default_rng(0).lognormal(0, 9, 1000)

    def total(jobs):
        with threads(jobs):
            return summed(lambda start, end: amounts[start:end].sum(), 3, 1000, 10)

    assert total(1) == total(2) == total(5) == pytest.approx(amounts[3:].sum(), rel=1e-12)


@pytest.mark.parametrize("size", [0, 1, 6, 7])
def test_chunks_hold_every_row_once(size):
    assert [row for part in chunks(size, 3) for row in range(size)[part]] == [*range(size)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_in_the_other_thread_reaches_the_caller(jobs):
    with threads(jobs):
        assert alongside(lambda: 1, lambda: 2) == (1, 2)
        with pytest.raises(ZeroDivisionError):
            alongside(lambda: 1, lambda: 1 / 0)


def test_a_study_imports_nothing_in_its_other_threads(tmp_path):
    """Two threads that import one package can deadlock, or see half of it."""
    code = f"""
import sys, threading
import ontokit
from tests.stays import DESIGN, stays

def note(event, arguments):
    if event == "import" and threading.current_thread() is not threading.main_thread():
        print(arguments[0])

sys.addaudithook(note)
ontokit.learn(stays(), "died=yes", holdout=0.2, jobs=2, output={str(tmp_path)!r}, **DESIGN)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not run.stdout
