"""The reference tasks, and the public data sets in the folder that ONTOKIT_DATA names.

The tasks are built at first use, in the folder that ONTOKIT_TASKS names or else a temporary one.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from time import perf_counter

import pandas as pd
from make_tasks import make_tasks

FULL = ["death", "care", "stay", "readmit", "admit"]
SMALL = ["care", "stay", "admit", "planted"]


def data_folder():
    if "ONTOKIT_DATA" in os.environ:
        return Path(os.environ["ONTOKIT_DATA"])
    if "ONTOKIT_SHARED" in os.environ:  # as for the tests
        return Path(os.environ["ONTOKIT_SHARED"], "data")
    sys.exit("Set ONTOKIT_DATA to a folder of the public files. See benchmarks/make_tasks.py.")


@cache
def task_folder():
    folder = Path(os.environ.get("ONTOKIT_TASKS") or Path(tempfile.gettempdir(), "ontokit-tasks"))
    if not (folder / "admit" / "test.csv").is_file():
        make_tasks(data_folder(), folder)
    return folder


def codes_of(task):
    """Return the value of `codes` for a task."""
    return "dx*:icd10cm" if task == "admit" else "dx*"


def task_file(task, part):
    """`part` is train, test, or small0 to small9."""
    return task_folder() / task / f"{part}.csv"


@cache
def read_task(task, part):
    """Return X, with codes as text, and whether each outcome is yes."""
    path = task_file(task, part)
    codes = dict.fromkeys(pd.read_csv(path, nrows=0).filter(like="dx"), str)
    table = pd.read_csv(path, dtype=codes, na_values=["?"])
    return table.drop(columns="outcome"), (table.outcome == "yes").to_numpy()


def measured(command):
    """Run a command, and return its output, its seconds and its peak memory in MB."""
    start = perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return output, perf_counter() - start, usage.ru_maxrss / 1024
