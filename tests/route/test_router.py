"""The router, against an independent checker."""

import random
from dataclasses import replace

import pytest

from aiesim.compile.route.flows import Flow, InterfacePort, SwitchPort
from aiesim.compile.route.router import route
from tests.oracles.switches import check_routing
from tests.route.designs import device_of, dma, random_flows

PL = tuple(range(5, 33))


def routed(device, flows, keep_apart=(), **options):
    routing = route(flows, device_of(device), keep_apart, **options)
    check_routing(device, flows, routing, keep_apart)
    return routing


def refusal(device, flows, keep_apart=(), proved=True, **options):
    routing = route(flows, device_of(device), keep_apart, **options)
    assert (routing.problem.kind, routing.proved, routing.branches) == ("routing", proved, ())
    assert routing.problem.fix
    return routing.problem.cause


def circuits(pairs):
    return [Flow(f"f{place}", source, (target,)) for place, (source, target) in enumerate(pairs)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("device", "count", "packets", "fifos"),
    [
        ("npu1_1col", 5, 0.3, 0),
        ("npu1", 25, 0.5, 0.1),
        ("npu2", 45, 0, 0),
        ("xcve2302", 35, 0.2, 0.2),
        ("xc2ve3858", 30, 0.2, 0.1),
        ("xcve2802", 40, 0, 0.1),
    ],
)
def test_random_designs_get_legal_routes(device, count, packets, fifos, seed):
    routed(device, random_flows(device, seed, count, packets, fifos))


def test_the_checker_notices_a_wire_that_carries_two_circuits():
    flows = circuits([(dma(0, 2), dma(0, 3)), (dma(0, 2, 1), dma(0, 3, 1))])
    routing = routed("npu1", flows)
    (first,), (second,) = routing.branches
    (start, _), (_, end) = second.crossings
    crossings = (start, first.crossings[0].master), (first.crossings[1].slave, end)
    with pytest.raises(AssertionError):
        check_routing("npu1", flows, replace(routing, branches=((first,), (replace(first, crossings=crossings),))))


def test_the_order_of_the_flows_does_not_matter():
    flows = random_flows("npu2", 1, 45, 0.2)
    shuffled = random.Random(0).sample(flows, len(flows))
    first, second = (dict(zip(order, routed("npu2", order).branches, strict=True)) for order in (flows, shuffled))
    assert first == second


@pytest.mark.parametrize(
    ("source", "target", "hops"),
    [
        (dma(3, 3), dma(7, 9), 10),
        (dma(3, 1), dma(4, 1), 3),  # through the interface row
        (dma(3, 2), dma(4, 2), 3),  # through the first compute row
        (dma(3, 1, 2), dma(3, 1, 2), 0),
        (dma(3, 1, 2), dma(3, 1, 3), 2),  # a U-turn in a neighbour
        (InterfacePort("in", PL), dma(0, 3), 8),
    ],
)
def test_a_lone_stream_takes_the_shortest_way(source, target, hops):
    assert len(routed("xcve2802", circuits([(source, target)])).branches[0][0].wires) == hops


def test_a_broadcast_is_a_tree():
    flows = [Flow("all", dma(2, 1), tuple(dma(column, row) for column in range(8) for row in range(2, 6)))]
    assert check_routing("npu2", flows, routed("npu2", flows)) == 32


def test_every_stream_that_the_data_sheet_counts_reaches_the_pl():
    cores = [SwitchPort(column, row, "core") for row in range(3, 7) for column in range(38)]
    cores = [core for core in cores if 4 <= core.column < 34 or core == cores[0]]
    flows = circuits((core, InterfacePort(f"out{n}", PL)) for n, core in enumerate(cores))
    routed("xcve2802", flows[1:])
    assert refusal("xcve2802", flows).startswith(
        "121 streams must enter the tiles of columns 5 to 32 in the interface row, and only 120 wires lead in: f0, f1"
    )


def test_a_split_into_32_fits_the_slots():
    tiles = random.Random(0).sample([(column, row) for column in range(8) for row in range(2, 6)], 32)
    flows = [Flow(f"p{n}", dma(0, 0), (dma(*tile),), n) for n, tile in enumerate(tiles)]
    flows += [Flow(f"q{n}", dma(*tile), (dma(7, 0),), n) for n, tile in enumerate(tiles)]
    routed("npu2", flows, strangers_share=False)


def test_unrelated_packets_share_a_wire_only_where_that_is_allowed():
    flows = [Flow(f"p{n}", dma(0, 2 + n // 2, n % 2), (dma(0, 1, n),), n) for n in range(5)]
    routed("npu1_1col", flows)
    assert "5 streams must" in refusal("npu1_1col", flows, strangers_share=False)
    routed("npu1_1col", [replace(flow, shared_stream="s") for flow in flows], strangers_share=False)


def test_packets_that_are_kept_apart_get_arbiters_of_their_own():
    flows = [Flow(f"p{n}", dma(0, 2 + n // 2, n % 2), (dma(0, 1, n),), n) for n in range(6)]
    pairs = [(a.name, b.name) for a in flows for b in flows if a.name < b.name]
    routed("npu1_1col", flows, [pair for pair in pairs if pair[1] < "p4"])
    assert "6 streams must" in refusal("npu1_1col", flows, pairs)


def test_a_search_that_fails_without_a_proof_says_so():
    # Each boundary has a lane left, but the loop needs one lane in both directions across the same boundary.
    down = [
        (dma(0, 2), dma(0, 1)),
        (dma(0, 2, 1), dma(0, 1, 1)),
        (dma(0, 3), dma(0, 1, 2)),
        (dma(0, 3, 1), dma(0, 1, 3)),
    ]
    out = [(dma(0, 1, n), SwitchPort(0, 0, "south", n)) for n in range(4)]
    cause = refusal("npu1_1col", circuits([*down, *out, (dma(0, 1, 4), dma(0, 1, 5))]), proved=False)
    assert cause.startswith("no routing was found, though one may exist.")


def plios(count, columns, **kind):
    return circuits((InterfacePort(f"in{n}", columns, **kind), dma(5 + n, 3)) for n in range(count))


@pytest.mark.parametrize(
    ("kind", "most"),
    [({}, 8), ({"fast": True}, 6), ({"wide": True}, 4), ({"wide": True, "fast": True}, 2), ({"dma": True}, 2)],
)
def test_a_column_takes_as_many_inputs_as_it_has_ports(kind, most):
    routed("xcve2802", plios(most, (6,), **kind))
    cause = refusal("xcve2802", plios(most + 1, (6,), **kind))
    assert cause.startswith(f"{most + 1} ") and "column 6 has" in cause


@pytest.mark.parametrize(
    ("flows", "cause"),
    [
        (circuits([(dma(0, 2, 2), dma(0, 3))]), "f0 begins at dma port 2 of the switch in column 0, row 2, which npu1"),
        (circuits([(dma(0, 2), dma(0, 4)), (dma(0, 3), dma(0, 4))]), "f0 and f1 both end at dma port 0"),
        ([Flow("c", dma(0, 2), (dma(0, 3),)), Flow("p", dma(0, 2), (dma(0, 4),), 1)], "c and p both begin at"),
        ([Flow("p", dma(0, 2), (dma(0, 3),), 32)], "p has the packet id 32"),
        (circuits([(InterfacePort("in", (9,)), dma(0, 2))]), "in has no column of npu1"),
    ],
)
def test_ends_that_cannot_be_are_refused(flows, cause):
    assert refusal("npu1", flows).startswith(cause)


def test_packets_for_one_port_cannot_be_kept_apart():
    flows = [Flow(name, dma(0, row), (dma(0, 1),), row) for name, row in (("a", 2), ("b", 3))]
    assert "must not share an arbiter" in refusal("npu1", flows, [("a", "b")])


def test_more_fifos_than_the_switches_have_are_not_found():
    flows = [Flow("deep", dma(0, 2), (dma(0, 3),), fifos=(6,))]
    assert "enough of their FIFOs" in refusal("npu1_1col", flows, proved=False)
