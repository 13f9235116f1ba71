"""A real Dask scheduler and two worker processes, on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from pandas.testing import assert_frame_equal

import squeakscope
from tests.conftest import needs

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture(autouse=True)
def needs_dask():
    needs("distributed")


@pytest.fixture
def cluster(needs_dask, tmp_path):
    from distributed import Client, LocalCluster

    scheduler = LocalCluster(
        n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address="127.0.0.1:0", silence_logs=50
    )
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
    command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
    with scheduler, ExitStack() as stack:
        workers = []
        for number in range(2):
            workers.append(stack.enter_context(subprocess.Popen([*command, f"--name=w{number}"])))
            stack.callback(workers[-1].kill)
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield scheduler, workers


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, audio, tmp_path, whistles):
    scheduler, workers = cluster
    for number in range(24):
        whistles(audio / f"d{number}.wav", [0.1 + number / 100, 0.7], seed=10 + number, duration_s=1)
    lost_tasks = []

    def kill_a_busy_worker(task, done, total):
        for worker in list(scheduler.scheduler.workers.values()):
            if not lost_tasks and worker.processing:
                lost_tasks.append(len(worker.processing))
                workers[int(worker.name[1])].kill()

    options = {"scheduler": scheduler.scheduler_address, "progress": kill_a_busy_worker}
    remote = squeakscope.run(audio, tmp_path / "remote", method="threshold", **options).study
    local = squeakscope.run(audio, tmp_path / "local", method="threshold").study
    assert lost_tasks and len(scheduler.scheduler.workers) == 1
    assert len(local.calls()) == 54
    assert_frame_equal(remote.calls(all_rows=True), local.calls(all_rows=True), check_exact=True)
    assert_frame_equal(remote.recordings(), local.recordings())


def test_a_scheduler_that_is_not_there_is_reported_before_any_work(audio, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("squeakscope.pipeline.dask_workers._CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        status, printed = cli(
            "run", audio, "-o", tmp_path / "s", "--method=threshold", "--scheduler", address
        )
    assert status == 1 and "no Dask scheduler answers" in printed
    assert not (tmp_path / "s").exists()
