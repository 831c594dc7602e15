"""Like islands are simulated once, and those that differ each on their own."""

import json

import pytest

import aiesim
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.conditions import survey
from aiesim.diagnose.design import Design
from aiesim.diagnose.judge import result_if_passing
from aiesim.diagnose.request import Request
from benchmarks import designs
from tests.engine.designs import FAST, INT32, port, scenario
from tests.oracles.random_graphs_patterns import transposition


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
    assert aiesim.run(both).effort == aiesim.run(lane("a", 10)).effort
    assert aiesim.run(both).to_dict() == aiesim.run(both, full=True).to_dict()


@pytest.mark.parametrize(("old", "new"), CHANGES)
def test_a_lane_that_differs_gives_what_it_gives_alone(old, new):
    text = json.dumps(lane("b", 5))
    assert old in text
    lanes = lane("a", 0), json.loads(text.replace(old, new))
    together, alone = aiesim.run(joined(*lanes)), [aiesim.run(one) for one in lanes]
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
    assert sorted(period.cycles for period in aiesim.run(design).periods) == [100, 1000]


def test_a_changed_design_is_searched_only_where_it_changed(monkeypatch):
    scenario, request = aiesim.load(designs.differing_lanes(3) | {"buffers_per_tile": 2}), Request()
    design, examined, examine = Design(scenario, compile_scenario(scenario)), [], survey.examine
    monkeypatch.setattr(survey, "examine", lambda *given: examined.append(1) or examine(*given))
    assert result_if_passing(design, request) and len(examined) == 3
    assert result_if_passing(design.amended({"kernels": {"k1": {"cycles": 2100}}}), request) and len(examined) == 4
    assert not result_if_passing(design.amended({"kernels": {"k1": {"cycles": 2510}}}), request)
