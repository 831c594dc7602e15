"""A long run on several cores, and the designs that the speed benchmark runs."""

import os
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import aiesim
from aiesim import workers
from aiesim.checks.endless.probes import iteration_words
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose import placement
from aiesim.diagnose.conditions import survey
from aiesim.diagnose.design import Design
from aiesim.diagnose.judge import result_if_passing
from aiesim.diagnose.request import Request
from aiesim.engine import simulate
from aiesim.engine.islands import islands, signature
from benchmarks import designs, plain_simpy
from tests.diagnose.test_conditions import crowded
from tests.engine.agreement import compiled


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


def test_a_changed_design_is_searched_only_where_it_changed(monkeypatch):
    scenario, request = aiesim.load(designs.differing_lanes(3) | {"buffers_per_tile": 2}), Request()
    design, examined, examine = Design(scenario, compile_scenario(scenario)), [], survey.examine
    monkeypatch.setattr(survey, "examine", lambda *given: examined.append(1) or examine(*given))
    assert result_if_passing(design, request) and len(examined) == 3
    assert result_if_passing(design.amended({"kernels": {"k1": {"cycles": 2100}}}), request) and len(examined) == 4
    assert not result_if_passing(design.amended({"kernels": {"k1": {"cycles": 2510}}}), request)


def test_the_benchmarks_block_filters_pass():
    assert aiesim.run(designs.block_filters(2, 3)).ok


@pytest.mark.parametrize("path", sorted(Path(designs.__file__).parent.glob("workloads/*/*.yaml")), ids=lambda p: p.stem)
def test_the_benchmarks_workloads_pass(path):
    assert aiesim.run(path, nominal=True).ok


def test_the_benchmarks_lanes_all_differ_and_share_tiles():
    program = compiled(designs.differing_lanes(12))
    parts = islands(program.machine)
    assert len({signature(island, program.conditions) for island in parts}) == len(program.tiles) == 4
    assert set(map(iteration_words, parts)) == {3 * plain_simpy.STREAMS * plain_simpy.FRAME}


def test_the_benchmarks_full_device_is_full():
    program = compiled(designs.full_device())
    assert not program.problems
    assert [tile.bytes for tile in program.tiles] == [512 * 1024] * 76
    assert len(program.machine.cores) == 304


@pytest.fixture
def timed_in_full(monkeypatch):
    """Whether `full` was asked of each timed run under the stated conditions."""
    asked, timed = [], placement.run_for_ever

    def noted(machine, conditions, options):
        asked.append(options.full)
        return timed(machine, conditions, options)

    monkeypatch.setattr(placement, "run_for_ever", noted)
    return asked


def test_full_simulates_every_cycle_of_the_chosen_packing_only(timed_in_full):
    full = aiesim.run(crowded(iterations=200), full=True)
    assert full.scenario.buffers_per_tile == 4 and timed_in_full == [False, False, True]
    assert full.effort.stream_words >= 200 * sum(map(iteration_words, islands(full.machine)))
    usual = aiesim.run(crowded(iterations=200))
    assert (full.headline, full.ports, full.budgets) == (usual.headline, usual.ports, usual.budgets)


@pytest.mark.parametrize(("iterations", "runs"), [(1000, [False]), (3000, [False, True])])
def test_full_repeats_a_run_only_if_that_left_something_out(iterations, runs, timed_in_full):
    design = designs.frame(64, 2, sink_clock="297.013 MHz") | {"iterations": iterations, "expect": []}
    full = aiesim.run(design | {"sinks": {"dout": design["sinks"]["dout"] | {"width": 32}}}, full=True)
    assert full.steady_state == "measured" and timed_in_full == runs
    assert full.effort.stream_words >= iterations * sum(map(iteration_words, islands(full.machine)))
