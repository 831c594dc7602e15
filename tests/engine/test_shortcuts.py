"""Reusing like lanes and computing repeated iterations change nothing."""

import inspect
import json
import sys
from dataclasses import replace

import pytest

from aiesim.api.run import run
from aiesim.engine.control.island import ControlPlane
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.engine.steady_state import History
from aiesim.machine.core import Step, StepLoop
from aiesim.scenario.bundled import bundled
from benchmarks import designs
from tests.engine.agreement import compiled, same_with_full
from tests.engine.designs import FAST, INT32, port, scenario
from tests.engine.seeds import seeds
from tests.oracles.random_graphs import random_scenario
from tests.oracles.random_graphs_patterns import transposition

CONFIGS = [name for name in bundled() if not name.startswith("requirements/")]  # those are for `plan` to complete


@pytest.mark.parametrize("config", CONFIGS)
def test_full_changes_no_bundled_result(config):
    assert run(config, full=True).to_dict() == run(config).to_dict()


def lane(name, column):
    return scenario(
        (f"{name}_in", f"{name}_mem"),
        (f"{name}_mem", f"{name}_k", {"read": transposition(4, 16, 1)}),
        (f"{name}_k", f"{name}_out", {"fifo_depth": 2}),
        sources={f"{name}_in": {**INT32, "clock": "250 MHz", "sample_rate": "200 MSa/s", "fifo_depth": 1}},
        buffers={f"{name}_mem": {**INT32, "shape": [64], "num_buffers": 2, "tile": [column, 0], "address": 0}},
        kernels={f"{name}_k": {"cycles": 30, "inputs": [port(32)], "outputs": [port(32)]}},
        sinks={f"{name}_out": {**FAST, "stall": {"every": 4, "cycles": 9}}},
    )


def joined(first, second):
    sections = {key: first[key] | second[key] for key in ("sources", "buffers", "kernels", "sinks") if key in first}
    return first | sections | {"connections": first["connections"] + second["connections"]}


CHANGES = [
    ('"cycles": 30', '"cycles": 31'),
    ('"clock": "250 MHz"', '"clock": "200 MHz"'),
    ('"200 MSa/s"', '"250 MSa/s"'),
    ('"num_buffers": 2', '"num_buffers": 1'),
    ('"address": 0', '"address": 4'),
    ('"address": 0', '"address": 524200'),
    ('"address": 0', '"address": 0, "banks": "linear"'),
    ("[5, 0]", "[5, 1]"),
    ('"cycles": 9', '"cycles": 90'),
    ('"width": 128', '"width": 32'),
    ('"size": 32', '"size": 32, "single_buffer": true'),
    ('"size": 32', '"size": 32, "kind": "stream"'),
    ('"size": 32', '"size": 32, "every": 2'),
    (json.dumps(transposition(4, 16, 1)), json.dumps(transposition(4, 4, 4))),
]


def test_a_like_lane_is_simulated_once():
    both = joined(lane("a", 10), lane("b", 15))  # both above the PL, so that their routes are alike too
    assert run(both).effort == run(lane("a", 10)).effort
    assert run(both).to_dict() == run(both, full=True).to_dict()


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_lane_that_differs_gives_what_it_gives_alone(old, new):
    text = json.dumps(lane("b", 5))
    assert old in text
    lanes = lane("a", 0), json.loads(text.replace(old, new))
    together, alone = run(joined(*lanes)), [run(one) for one in lanes]
    for field in ("ports", "budgets", "kernels", "channels"):
        assert getattr(together, field) == getattr(alone[0], field) | getattr(alone[1], field)
    assert together.effort.stream_words == sum(one.effort.stream_words for one in alone)


def test_lanes_that_share_only_a_table_keep_their_own_rates():
    design = scenario(
        *((f"table.out[{number}]", f"k{number}") for number in (0, 1)),
        *((f"k{number}", f"dout{number}") for number in (0, 1)),
        buffers={"table": {**INT32, "shape": [8], "initial_value": 1}},
        kernels={f"k{n}": {"cycles": c, "inputs": [port(8)], "outputs": [port(8)]} for n, c in enumerate([56, 956])},
        sinks={"dout0": FAST, "dout1": FAST},
    )
    assert sorted(period.cycles for period in run(design).periods) == [100, 1000]


def test_full_changes_nothing_when_nothing_repeats(tmp_path):
    design = scenario(("din", "dout"), sources={"din": {**FAST, "clock": "99.9973 MHz"}}, sinks={"dout": FAST})
    assert run(design).steady_state == "measured"
    same_with_full(design, tmp_path, iterations=1500)


def test_counting_only_some_of_the_later_iterations_changes_no_record(tmp_path, monkeypatch):
    programs = [compiled(random_scenario(seed, tmp_path) | {"iterations": 200}) for seed in seeds(300, 12)]
    options = Options(full=True, bound=Bound(words=0, most=16, patience=1))

    def records():
        graphs = [simulate(each.machine, each.conditions, options).graphs for each in programs if each.machine]
        return graphs, [seen.later_backlog for own in graphs for each in own.values() for seen in each.actors.values()]

    some = records()
    monkeypatch.setattr("aiesim.engine.progress._WATCH_EVERY", 1)
    assert records() == some and any(some[1])


@pytest.mark.parametrize(("cycles", "outcome"), [(100, "measured"), (400, "proved")])
def test_no_repeat_is_looked_for_while_a_port_keeps_a_pace_that_cannot_repeat(cycles, outcome, monkeypatch):
    source = {**INT32, "clock": "250 MHz", "sample_rate": "199.9873 MSa/s"}
    kernels = {"k": {"cycles": cycles, "inputs": [port(64)], "outputs": [port(64)]}}
    program = compiled(
        scenario(("din", "k"), ("k", "dout"), sources={"din": source}, kernels=kernels, sinks={"dout": FAST})
    )
    fingerprint, looks = ControlPlane.fingerprint, []
    monkeypatch.setattr(ControlPlane, "fingerprint", lambda *given: looks.append(1) or fingerprint(*given))

    def found():
        looks.clear()
        (record,) = simulate(program.machine, program.conditions).graphs.values()
        return record.outcome, record.period

    skipping = found()
    assert skipping[0] == outcome
    assert len(looks) < 30
    monkeypatch.setattr(History, "kept_pace", lambda *_: False)
    assert found() == skipping


def test_a_short_search_measures_over_more_than_one_beat():
    kernels = {"k": {"outputs": [port(1, kind="stream")]}}
    program = compiled(scenario(("k", "dout"), kernels=kernels, sinks={"dout": {**FAST, "clock": "3.33 MHz"}}))
    options = Options(bound=Bound(words=0, fewest=4, most=4, patience=1))
    [record] = simulate(program.machine, program.conditions, options).graphs.values()
    assert record.outcome == "measured"


def test_a_run_without_delays_ends_at_its_proof_with_the_same_rates():
    program = compiled(designs.differing_lanes(2))
    whole, short = (
        simulate(program.machine, program.conditions, Options(rates_only=True, delays=delays))
        for delays in (True, False)
    )
    assert short.words < whole.words
    for name, graph in whole.graphs.items():
        assert (short.graphs[name].outcome, short.graphs[name].period) == ("proved", graph.period)
        assert all(short.graphs[name].actors[actor].backlog == seen.backlog for actor, seen in graph.actors.items())


def test_a_core_that_nothing_holds_up_does_not_run_ahead_for_ever():
    program = compiled(designs.kernel_chain(1))
    (graph,), (core,) = program.machine.graphs, program.machine.cores
    free = replace(core, name="free", routines=(), program=StepLoop((Step("", cycles=1),), None), steps=1)
    machine = replace(program.machine, cores=(core, free), graphs=(replace(graph, actors=(*graph.actors, "free")),))
    assert simulate(machine, program.conditions, Options(until=5000)).cycles == 5000


def test_a_chain_over_the_whole_array_does_not_overflow_the_stack():
    """Each kernel frees the one before it, which then frees its own, all the way back from the slow last one."""
    design = designs.kernel_chain(300, sample_rate=None)
    for kernel in design["kernels"].values():
        kernel["cycles"] = 300
    design["kernels"]["k299"]["cycles"] = 20_000
    program = compiled(design)
    depth, limit = len(inspect.stack(0)), sys.getrecursionlimit()
    sys.setrecursionlimit(depth + 200)
    try:
        assert simulate(program.machine, program.conditions, Options(until=2_000_000)).cycles == 2_000_000
    finally:
        sys.setrecursionlimit(limit)
