"""A real Dask scheduler and worker processes, on the loopback interface."""

import os
import signal
import socket
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import QUICK, Misbehaving, blobs, command, quick_auto, tickets
from numpy.testing import assert_array_equal

import coensemble as ce
from coensemble._engines.executors import DaskExecutor, _dask
from coensemble.auto._prepare import _embedding

SETTINGS = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


@pytest.fixture(scope="module")
def client():
    environment = {"PYTHONPATH": str(Path(__file__).parents[1])}
    with (
        LocalCluster(n_workers=2, env=environment, **SETTINGS) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_killed_worker_costs_time_but_not_the_result(client):
    X, y, _ = blobs(spread=4)
    victims = list(client.run(os.getpid).values())

    def kill_one(stage, done, total):
        if done == 8 and victims[1:]:
            os.kill(victims.pop(), signal.SIGKILL)

    model = ce.AutoCoEnsembleClassifier(n_trials=4, time_limit=None)
    remote = model.fit(X, y, client=client, progress=kill_one).label_distributions_
    assert len(victims) == 1
    assert model.summary_["fallbacks"] == []
    assert_array_equal(remote, model.fit(X, y).label_distributions_)


def test_the_workers_embed_the_texts(client, monkeypatch):
    X, truth = tickets(200)
    y = np.where(np.arange(200) < 40, truth, None)
    model = quick_auto(candidates=[ce.Candidate("ridge", blocks=["embedding"])])
    local = model.fit(X, y).label_distributions_
    monkeypatch.setattr(_embedding, "_BATCH_ROWS", 50)
    monkeypatch.setattr(_embedding, "embed_column", lambda *_: pytest.fail("embedded here"))
    assert_array_equal(model.fit(X, y, client=client).label_distributions_, local)
    assert model.summary_["fallbacks"] == []


def test_a_failing_candidate_is_listed(client):
    model = quick_auto(candidates=[*QUICK, Misbehaving()]).fit(*blobs()[:2], client=client)
    assert "no luck" in model.summary_["fallbacks"][0]


def test_the_command_labels_and_predicts_a_partitioned_data_set(client, tmp_path):
    X, y, truth = blobs(600)
    frame = (
        pd.DataFrame(X).add_prefix("x").assign(y=pd.array(y, "Int64"), part=np.arange(600) // 200)
    )
    frame.to_parquet(tmp_path / "data", partition_cols=["part"])
    cluster = ["--cluster", client.scheduler.address]
    options = ["-t", "y", "--trials", "0", "--save", "m"]
    result = command("label", "data", *options, *cluster, cwd=tmp_path)
    assert "Filled 480 rows" in result.stdout, result.stderr
    assert np.mean(pd.read_parquet(tmp_path / "data.labeled").y == truth) > 0.97
    model = ce.load(tmp_path / "m")
    model.predict_parquet(tmp_path / "data", tmp_path / "local")
    command("predict", "m", "data", "-o", "remote", *cluster, cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("remote/part=*/*.parquet"))) == 3
    pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / n) for n in ("local", "remote")))


def test_an_unreachable_scheduler_gets_one_line(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n3,\n")
    with socket.socket() as ours:
        # The port is ours, and nothing listens on it.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        result = command("label", "t.csv", "-t", "y", "--cluster", address, cwd=tmp_path)
    assert result.stderr.startswith(f"Error: No Dask scheduler answers at {address}.")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    ("n_workers", "ruin", "cause"),
    [
        (0, lambda cluster: None, "has no workers"),
        (1, lambda cluster: cluster.scale(0), "lost every worker"),
        (1, lambda cluster: cluster.close(), "scheduler was lost"),
    ],
    ids=["no workers", "workers lost", "scheduler lost"],
)
def test_the_work_of_a_lost_cluster_is_finished_locally(n_workers, ruin, cause, monkeypatch):
    monkeypatch.setattr(_dask, "_RESTART_SECONDS", 0.5)
    monkeypatch.setattr(_dask, "_WORKER_SECONDS", 2)
    tasks = [lambda shared, k=k: time.sleep(0.3) or shared + k for k in range(6)]
    found = []
    with (
        LocalCluster(n_workers=n_workers, **SETTINGS) as cluster,
        Client(cluster.scheduler_address, timeout=2, set_as_default=False) as client,
        closing(DaskExecutor(10, client)) as executor,
    ):
        for pair in executor.run(tasks, np.inf, np.inf):
            if not found:
                ruin(cluster)
            found.append(pair)
        assert list(executor.run(tasks[:1], np.inf, np.inf)) == [(0, 10)]
    assert sorted(found) == [(k, 10 + k) for k in range(6)]
    [said] = executor.fallbacks
    assert said.endswith(f"{cause}, so the work went on locally.")
