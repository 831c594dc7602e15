"""Routing problems from mlir-aie's tests, with known answers. The file is not part of the project."""

import json
from pathlib import Path

import pytest

from aiesim.compile.route.flows import Flow, SwitchPort
from aiesim.compile.route.router import route
from tests.oracles.switches import check_routing
from tests.route.designs import device_of

FILE = Path(__file__).parents[3] / "shared" / "cases" / "routing.json"
CASES = json.loads(FILE.read_text()) if FILE.exists() else []


def port(column, row, bundle, number):
    return SwitchPort(column, row, bundle.lower().removeprefix("tile"), number)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_published_case_gets_its_answer(case):
    flows = [
        Flow(f"f{place}", port(*flow["from"]), tuple(port(*to) for to in flow["to"]), flow.get("packet_id"))
        for place, flow in enumerate(case["flows"])
    ]
    names = {flow.packet_id: flow.name for flow in flows}
    apart = [(names[first], names[second]) for first, second in case.get("keep_apart", [])]
    routing = route(flows, device_of(case["device"]), apart)
    if case["routable"]:
        hops = check_routing(case["device"], flows, routing, apart)
        assert hops <= case.get("hops", hops)
    else:
        assert routing.proved and "wires lead" in routing.problem.cause
