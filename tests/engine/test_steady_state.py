"""The search for a steady state, and the work that it leaves out."""

import pytest

from aiesim.engine.control.island import ControlPlane
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.engine.steady_state import History
from benchmarks import designs
from tests.engine.agreement import compiled
from tests.engine.designs import FAST, INT32, port, scenario
from tests.engine.seeds import seeds
from tests.oracles.random_graphs import random_scenario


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
