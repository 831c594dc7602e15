"""The engine against the per-cycle model, on machine programs. AIESIM_SEEDS=50 tries fifty times as many."""

from collections import Counter

import pytest

from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.host import HOST
from tests.engine.seeds import seeds
from tests.engine.twins import agrees_with_the_model, recorded_until
from tests.oracles.random_machines import random_machine

CYCLES = 700
SEEDS = seeds(0, 80)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_engine_equals_the_model_cycle_for_cycle(seed):
    agrees_with_the_model(*random_machine(seed), CYCLES)


def test_those_programs_get_far_enough_to_use_every_feature():
    counts = Counter()
    for seed in SEEDS[:80]:
        machine, conditions = random_machine(seed)
        recording = recorded_until(machine, conditions, CYCLES)
        graph = recording.graphs["all"]
        ran = {c: [c.bds[span.part] for span in graph.actors[c.name].trace if span.finished] for c in machine.channels}
        bds = [bd for run in ran.values() for bd in run]
        contested = [name for name, winners in recording.grants.items() if len(set(winners)) > 1]
        counts.update(
            {
                "halts": bool(graph.halt),
                "goes on": not graph.halt,
                "several takers": any(name in machine.lock for name in contested),
                "merged packets": any(name not in machine.lock for name in contested),
                "equal acquire": any(bd.acquire and bd.acquire.value >= 0 for bd in bds),
                "negative release": any(bd.release and bd.release.value < 0 for bd in bds),
                "empty BD": any(not bd.words for bd in bds),
                "iteration counter": any(bd.addressing.iteration_wrap > 1 for bd in bds),
                "external memory": any(bd.memory_cycles for bd in bds),
                "bank conflicts": bool(recording.collisions),
                "host ends": HOST in graph.actors and bool(graph.actors[HOST].iterations),
                "channel ends": bool(graph.halt)
                and any(run and c.name not in graph.halt.waits for c, run in ran.items()),
            }
        )
    assert {feature: count for feature, count in counts.items() if count < 3} == {}


def test_simulating_twice_gives_the_same_and_changes_nothing():
    machine, conditions = random_machine(3)
    first, second = (simulate(machine, conditions, Options(trace=True, until=CYCLES)) for _ in range(2))
    assert first == second
    assert (machine, conditions) == random_machine(3)
