"""An arbiter that has no choice runs ahead of the clock, and keeps its timing."""

import random

import pytest

from aiesim.engine.control.island import ControlPlane
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from tests.engine.agreement import compiled
from tests.engine.seeds import seeds
from tests.engine.twins import agrees_with_the_model
from tests.packets import designs


def switched(seed):
    rng = random.Random(seed)
    clocks = [{"clock": f"{rng.choice([100, 250, 333, 500])} MHz", "width": rng.choice([32, 128])} for _ in range(2)]
    fan = designs.fan(rng.randint(2, 6), rng.random() < 0.7, *clocks, kind=rng.choice(["buffer", "stream"]))
    design = rng.choice([fan, fan, designs.between_buffers(), designs.side_by_side()])
    for kernel in design["kernels"].values():
        kernel["cycles"] = rng.randint(1, 90)
    design["timing"] = {f"{name}_cycles": rng.choice([0, 1, 5]) for name in ("packet", "chain", "lock")}
    program = compiled(design | {"iterations": 70})
    return program.machine, program.conditions


@pytest.mark.parametrize("seed", seeds(0, 20))
def test_the_engine_equals_the_model(seed):
    machine, conditions = switched(seed)
    processes = ControlPlane(machine, conditions, (), False, None).processes
    assert [processes[each.name].ahead for each in machine.arbiters] == [not each.chooses for each in machine.arbiters]
    agrees_with_the_model(machine, conditions, 900)


@pytest.mark.parametrize("seed", seeds(0, 12))
def test_its_steady_state_is_that_of_a_run_by_the_clock(seed, monkeypatch):
    machine, conditions = switched(seed)

    def ends(full):
        graphs = simulate(machine, conditions, Options(full=full)).graphs
        return {name: (record.period, record.span(record.actors, 69)) for name, record in graphs.items()}

    computed = ends(full=False)
    monkeypatch.setattr(ControlPlane, "_may_run_ahead", lambda _: [])
    assert ends(full=True) == computed
