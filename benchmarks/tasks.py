"""The reference tasks, made from the public data sets in the folder that ONTOKIT_SHARED names."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from time import perf_counter

import pandas as pd

FULL = ["death", "care", "stay", "readmit", "planted"]
SMALL = ["care", "stay", "planted"]


def shared():
    folder = Path(os.environ.get("ONTOKIT_SHARED", ""))
    if not (folder / "tools" / "make_tasks.py").is_file():
        sys.exit("Set ONTOKIT_SHARED to the folder that holds data/ and tools/make_tasks.py.")
    return folder


@cache
def task_folder():
    folder = Path(tempfile.gettempdir(), "ontokit-tasks")
    if not (folder / "readmit" / "small9.csv").is_file():
        subprocess.run([sys.executable, shared() / "tools" / "make_tasks.py", folder], check=True)
    return folder


def task_file(task, part):
    """`part` is train, test, or small0 to small9."""
    return task_folder() / task / f"{part}.csv"


@cache
def read_task(task, part):
    """Return X, with codes as text, and whether each outcome is yes."""
    codes = {f"dx{number:02d}": str for number in range(1, 16)}
    table = pd.read_csv(task_file(task, part), dtype=codes, na_values=["?"])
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
