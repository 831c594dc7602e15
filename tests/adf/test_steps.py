import pytest

from aiesim.compile.pipeline import compile_scenario
from aiesim.engine.simulate import simulate
from aiesim.frontends.adf.importing import import_graph
from aiesim.scenario.load import load
from tests.adf.sources import GRAPHS, uncommented_starter

ORDERS = {
    "sum_0": [["out[1]"], ["in[1]"]],
    "sum_1": [["in[2]", "out[1]"], ["in[1]"]],
    "sum_2": [["in[2]", "out[1]"], ["in[1]"]],
    "sum_3": [["in[1]"], ["out[1]"]],
    "worker": [["out[1]"], ["in[1]"]],
    "hub": [["in[0]"], ["out[0]"]],
    "joiner": [["in[0]"], ["in[1]", "out[0]"]],
    "fir_0": [["out[1]"], ["out[0]"]],
    "keeper": [["out[1]"], ["in[1]"]],
}


@pytest.fixture(scope="module")
def circles():
    return import_graph(GRAPHS / "circles.h")


def stuck(scenario):
    compiled = compile_scenario(scenario)
    graphs = simulate(compiled.machine, compiled.conditions).graphs.values()
    return {name for graph in graphs if graph.halt for name in graph.actors if name in scenario.kernels}


def test_only_kernels_that_would_deadlock_get_steps(circles):
    kernels = circles.scenario.kernels
    assert {name: [list(step.ports) for step in each.steps] for name, each in kernels.items() if each.steps} == ORDERS
    assert {name for name, each in kernels.items() if each.assumed_order} == set(ORDERS)
    assert any("worker: a call uses out[1], then in[1], since" in note for note in circles.assumed)


def test_the_assumed_order_runs_and_none_was_assumed_in_vain(circles):
    assert stuck(load(circles.scenario, set=["kernels.*.cycles=300"])) == {"adder"}
    assert stuck(load(circles.scenario, [{"kernels": {"*": {"steps": None}}}])) == {*ORDERS, "slow", "fir_1", "adder"}


def test_the_starter_overlay_confirms_the_order(circles):
    starter = uncommented_starter(circles.scenario)
    kernels = load(circles.scenario, [{"kernels": starter["kernels"]}]).kernels
    assert not any(each.assumed_order for each in kernels.values())
    assert [list(step.ports) for step in kernels["sum_3"].steps] == ORDERS["sum_3"]
