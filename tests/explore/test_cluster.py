"""Sweeps on a real Dask scheduler and worker processes, all on the loopback interface."""

import logging
import os
import signal
import socket
import sys

import pytest

from aiesim import InputError
from aiesim.explore.sweeping import cluster as on_dask
from aiesim.explore.sweeping.sweep import sweep
from tests.explore.designs import chain, with_files

distributed = pytest.importorskip("distributed")
CYCLES = "kernels.k.cycles=300..400:5"


def start(workers):
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, processes=True, host="127.0.0.1", scheduler_port=0,
        dashboard_address="127.0.0.1:0", worker_dashboard_address=None, scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )  # fmt: skip


@pytest.fixture(scope="module")
def client():
    import dask

    patience = dask.config.set({"distributed.comm.timeouts.connect": "4s"})  # with a worker that has died
    with patience, start(2) as cluster, distributed.Client(cluster, set_as_default=False) as client:
        yield client


def test_workers_that_cannot_see_the_files_give_the_same_rows_though_one_is_lost(client, tmp_path):
    def hide(folder):
        def refuse(event, arguments):
            if event == "open" and str(arguments[0]).startswith(folder):
                raise FileNotFoundError(2, "No such file or directory")

        sys.addaudithook(refuse)

    path = with_files(tmp_path)
    (tmp_path / "data/bad.txt").write_text("1\nnonsense\n")
    client.register_worker_callbacks(lambda: hide(str(tmp_path)))  # also in the worker that replaces the lost one
    with pytest.raises(FileNotFoundError):
        client.submit(path.read_text).result()
    files = [str(tmp_path / f"data/{name}.txt") for name in ("in", "other", "bad", "absent")]
    vary = {"kernels.k.cycles": range(340, 400, 10), "sources.din.file": files}
    victim, killed = next(iter(client.run(os.getpid).values())), []

    def kill_midway(what, fraction):
        if fraction > 0.4 and not killed:
            killed.append(os.kill(victim, signal.SIGKILL))

    found = sweep(path, vary=vary, scheduler=client.scheduler.address, progress=kill_midway)
    assert killed and found.runs == sweep(path, vary=vary, jobs=1).runs
    assert [row.verdict for row in found.runs[:4]] == ["pass", "fail", "error", "error"]
    assert f"{files[2]}:2" in found.runs[2].message


def test_the_command_runs_on_a_cluster(client, cli, tmp_path):
    arguments = ("sweep", with_files(tmp_path), "--vary", CYCLES, "--csv")
    on_cluster = cli(*arguments, "--scheduler", client.scheduler.address)
    assert on_cluster.status == 0 and on_cluster.out == cli(*arguments, "--jobs", "1").out


def test_workers_must_have_this_release(client, monkeypatch):
    here = os.getpid()
    monkeypatch.setattr(on_dask, "version", lambda name: "2" if os.getpid() == here else "1")
    with pytest.raises(InputError, match=r"has aiesim 1\.\nInstall aiesim 2"):
        sweep(chain(), vary=CYCLES, scheduler=client.scheduler.address)


def test_a_cluster_without_workers_is_not_waited_on_for_ever(monkeypatch):
    monkeypatch.setattr(on_dask, "WORKERS_SECONDS", 0)
    with start(0) as cluster, pytest.raises(InputError, match="has had no worker"):
        sweep(chain(), vary=CYCLES, scheduler=cluster.scheduler_address)


def test_rows_outlive_the_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(on_dask, "CONNECT_SECONDS", 2)
    options = {"vary": CYCLES, "resume": tmp_path / "journal"}
    with start(1) as cluster, pytest.raises(InputError, match="was lost"):
        sweep(chain(), scheduler=cluster.scheduler_address, progress=lambda *_: cluster.close(), **options)
    assert sweep(chain(), **options).resumed >= 1


def test_no_scheduler_at_the_address(monkeypatch):
    monkeypatch.setattr(on_dask, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{unanswered.getsockname()[1]}", "nonsense://"):
            with pytest.raises(InputError, match="no Dask scheduler answers"):
                sweep(chain(), vary=CYCLES, scheduler=address)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"aiesim\[dask\]"):
        sweep(chain(), vary=CYCLES, scheduler="unused")
