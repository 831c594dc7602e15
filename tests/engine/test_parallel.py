"""A long run on several cores, and the designs that the speed benchmark runs."""

import pytest

import aiesim
from aiesim.checks.endless.probes import iteration_words
from aiesim.diagnose import placement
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


def test_full_does_not_repeat_a_run_that_left_nothing_out(timed_in_full):
    design = designs.frame(64, 2, sink_clock="297.013 MHz") | {"iterations": 3000, "expect": []}
    full = aiesim.run(design | {"sinks": {"dout": design["sinks"]["dout"] | {"width": 32}}}, full=True)
    assert full.steady_state == "measured" and timed_in_full == [False]
    assert full.effort.stream_words >= 3000 * sum(map(iteration_words, islands(full.machine)))
