"""`full` simulates every cycle that was asked for, and changes no result."""

import pytest

import aiesim
from aiesim.checks.endless.probes import iteration_words
from aiesim.diagnose import placement
from aiesim.engine.islands import islands
from aiesim.scenario.bundled import bundled
from benchmarks import designs
from tests.diagnose.test_conditions import crowded
from tests.engine.agreement import same_with_full
from tests.engine.designs import FAST, scenario

CONFIGS = [name for name in bundled() if not name.startswith("requirements/")]  # those are for `plan` to complete


@pytest.mark.parametrize("config", CONFIGS)
def test_full_changes_no_bundled_result(config):
    assert aiesim.run(config, full=True).to_dict() == aiesim.run(config).to_dict()


def test_full_changes_nothing_when_nothing_repeats(tmp_path):
    design = scenario(("din", "dout"), sources={"din": {**FAST, "clock": "99.9973 MHz"}}, sinks={"dout": FAST})
    assert aiesim.run(design).steady_state == "measured"
    same_with_full(design, tmp_path, iterations=1500)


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
