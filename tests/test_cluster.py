import operator
import os
import re
import signal
import socket
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from learner.errors import InputError
from ontokit import cluster
from ontokit.api import predict
from ontokit.api.comparison import compare
from ontokit.api.study import learn
from ontokit.cluster import cluster_map
from ontokit.resources import EXAMPLES

distributed = pytest.importorskip("distributed")

COHORT = EXAMPLES / "cohort.csv"
FLAGS = {"structured": "site", "id": "patient", "ignore": ["*_after", "conditions"]}


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        host="127.0.0.1",
        dashboard_address=None,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as running, distributed.Client(running, set_as_default=False) as client:
        yield client


@pytest.fixture
def address(client):
    client.wait_for_workers(2, timeout=60)
    return client.scheduler.address


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    learn(COHORT, "walking_after=yes", output=folder, **FLAGS)
    return folder


def notes(result, kind):
    """A progress bar may appear among them, if the work is slow."""
    return re.findall(f"{kind}: .*", result.stderr)


def killing_a_worker(client, after):
    """Return `cluster_map`, but with one of this cluster's workers killed after some results."""

    def interrupted(*arguments):
        for count, result in enumerate(cluster_map(*arguments), start=1):
            if count == after:
                os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
            yield result

    return interrupted


def test_the_function_is_sent_once_and_results_keep_their_order(address):
    sent = []

    class Lookup:
        def __reduce__(self):
            sent.append(self)
            return partial, (operator.getitem, "abcdefghijklmnopqrstuvwxyz")

    assert "".join(cluster_map(address, Lookup(), range(26))) == "abcdefghijklmnopqrstuvwxyz"
    assert len(sent) == 1


def test_every_worker_gets_work(client, address):
    def executed():
        return client.run(lambda dask_worker: dask_worker.state.executed_count)

    before = executed()
    list(cluster_map(address, time.sleep, [0.1] * 20))
    assert min(count - before[worker] for worker, count in executed().items()) > 2


def test_compare_gives_the_local_result_though_a_worker_dies(client, address, monkeypatch):
    target = "walking_after=yes"
    options = {"folds": 2, "repeats": 1, "max_rules": 3, "method": "aq,ensemble,logistic", **FLAGS}
    before = set(client.run(os.getpid).values())
    monkeypatch.setattr("ontokit.comparison.run.cluster_map", killing_a_worker(client, after=3))
    assert compare(COHORT, target, cluster=address, **options) == compare(COHORT, target, **options)
    assert len(before & set(client.run(os.getpid).values())) == 1


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_predict_scores_a_parquet_folder_as_one_machine_does(run, address, cli, output):
    table = pd.read_csv(COHORT, dtype={"site": str})
    table.loc[5, "site"] = "XYZ"
    table.to_parquet("parts", partition_cols=["walking_before", "race"])
    table[:0].drop(columns=["walking_before", "race"]).to_parquet(
        "parts/walking_before=no/race=asian/0.parquet"
    )
    here = cli("predict", run, "parts", "-o", f"local-{output}")
    there = cli("predict", run, "parts", "-o", output, "--cluster", address)
    read = pd.read_csv if output.endswith("csv") else pd.read_parquet
    pd.testing.assert_frame_equal(read(output), read(f"local-{output}"))
    assert read(output).prediction.value_counts().sum() == 723
    assert "XYZ" in notes(there, "Warning")[0]
    assert notes(there, "Warning") == notes(here, "Warning")


def test_predict_loses_no_row_when_a_worker_dies(run, client, address, cli, monkeypatch):
    cli("predict", run, COHORT, "-o", "local.csv")
    monkeypatch.setattr(predict, "CHUNK_ROWS", 30)
    monkeypatch.setattr(predict, "cluster_map", killing_a_worker(client, after=2))
    cli("predict", run, COHORT, "--cluster", address)
    assert Path("predictions.csv").read_bytes() == Path("local.csv").read_bytes()


def test_a_fault_in_a_part_is_one_line_and_leaves_no_file(run, address, cli):
    pd.read_csv(COHORT)[["patient", "race"]].to_parquet("parts", partition_cols=["race"])
    result = cli("predict", run, "parts", "--cluster", address, status=1)
    (line,) = notes(result, "Error")
    assert [line] == notes(cli("predict", run, "parts", status=1), "Error")
    assert not Path("predictions.csv").exists()


def test_the_cluster_keeps_no_data_afterwards(client, address):
    assert list(cluster_map(address, abs, [-1, -2])) == [1, 2]
    deadline = time.monotonic() + 10
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(client.has_what().values())


def test_a_scheduler_that_goes_away_is_one_line(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with local_cluster(1) as running:
        results = cluster_map(running.scheduler_address, time.sleep, [0.1] * 100)
        next(results)
    with pytest.raises(InputError, match="went away"):
        list(results)


def test_an_unreachable_scheduler_is_one_line(run, cli, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = cli("predict", run, COHORT, "--cluster", address, status=1)
    (line,) = result.stderr.splitlines()
    assert f"No Dask scheduler answers at {address}" in line


@pytest.mark.parametrize("address", ["", "127.0.0.1"])
def test_an_address_needs_a_port(run, cli, address):
    assert "HOST:PORT" in cli("predict", run, COHORT, "--cluster", address, status=1).stderr


def test_a_missing_extra_is_one_line(run, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    (line,) = cli("predict", run, COHORT, "--cluster", "", status=1).stderr.splitlines()
    assert "dask extra" in line
