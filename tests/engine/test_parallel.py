"""Work that goes to other cores gives what it gives on one."""

import os
import threading
import time
from types import SimpleNamespace

import pytest

import aiesim
from aiesim import workers
from aiesim.engine import simulate
from benchmarks import designs


def test_several_cores_give_the_same_result_and_files(monkeypatch, tmp_path):
    design = designs.differing_lanes(4, iterations=5)
    serial = aiesim.run(design, full=True, out=tmp_path / "serial")
    calls, in_parallel = [], simulate.run_in_order
    monkeypatch.setattr(simulate, "PARALLEL_WORDS", 0)
    monkeypatch.setattr(
        simulate, "run_in_order", lambda *given, **named: calls.append(1) or in_parallel(*given, **named)
    )
    assert aiesim.run(design, full=True, out=tmp_path / "parallel") == serial and calls
    for lane in range(4):
        assert len({(tmp_path / way / f"dout{lane}.txt").read_text() for way in ("serial", "parallel")}) == 1


@pytest.fixture
def eager_workers(monkeypatch):
    """Every task but the first goes to a worker. Gives a list that grows by one whenever workers are started."""
    started, start = [], workers._in_workers
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(workers, "_WORTH_WORKERS_SECONDS", 0)
    monkeypatch.setattr(workers, "_in_workers", lambda *given: started.append(1) or start(*given))
    return started


def test_outcomes_come_in_order_and_a_task_starts_no_workers_of_its_own(eager_workers):
    def work(seconds):
        time.sleep(seconds)
        return seconds, set(workers.run_in_order(lambda _: os.getpid(), range(3), long=True)) == {os.getpid()}

    assert list(workers.run_in_order(work, [0, 0.3, 0.1, 0])) == [(0, True), (0.3, True), (0.1, True), (0, True)]
    assert len(eager_workers) == 1


def test_a_worker_of_a_callers_pool_starts_none(eager_workers, monkeypatch):
    monkeypatch.setattr("multiprocessing.current_process", lambda: SimpleNamespace(daemon=True))
    assert list(workers.run_in_order(abs, [-1, -2, -3], long=True)) == [1, 2, 3] and not eager_workers


def test_bad_input_in_a_worker_keeps_its_message(eager_workers):
    def refuse(_):
        raise aiesim.InputError("too unlike.", "Pin them apart.", "design.yaml:3")

    with pytest.raises(aiesim.InputError, match=r"design.yaml:3: too unlike.\nPin them apart."):
        list(workers.run_in_order(refuse, range(2), long=True))


@pytest.mark.parametrize(("cycles", "verdict"), [(2000, "pass"), (2510, "fail")])
def test_a_search_of_conditions_finds_the_same_in_workers(request, cycles, verdict):
    lock = threading.Lock()  # which cannot be sent to another process
    design = designs.differing_lanes(3, function=lambda samples: lock and samples) | {"buffers_per_tile": 2}
    design["kernels"]["k1"]["cycles"] = cycles
    serial = aiesim.run(design, fixes=False)
    started = request.getfixturevalue("eager_workers")
    assert aiesim.run(design, fixes=False) == serial and serial.verdict == verdict and started
