"""Placing and routing whole scenarios, against an independent checker."""

import json

import pytest

import aiesim
from aiesim.compile.layout import attempts
from aiesim.engine.islands import islands, signature
from aiesim.machine.delays import route_fifo
from tests.compile.common import compiled
from tests.oracles.layout import check_layout
from tests.oracles.switches import check_wires
from tests.route.graphs import chains, graph, kernel, port, random_graph

HALF = 8192  # words: two such copies fill a compute tile


def laid_out(scenario):
    found = compiled(scenario)
    assert found.machine, [*found.problems, *found.undecided]
    check_layout(found.machine)
    return found.machine


def refusal(scenario, kind="routing"):
    problem = compiled(scenario).problems[0]
    assert problem.kind == kind and problem.fix
    return problem.cause


def sites(machine):
    return {actor.name: tuple(actor.site) for actor in machine.actor.values()}


def lane(tile=None, source=(), sink=(), **keys):
    scenario = graph({"k": kernel(**{"tile": tile} if tile else {})}, [("din", "k"), ("k", "dout")], **keys)
    scenario["sources"]["din"] |= dict(source)
    scenario["sinks"]["dout"] |= dict(sink)
    return scenario


@pytest.mark.parametrize(
    "scenario",
    [
        *(random_graph(seed, 30, pins=0.2 * seed) for seed in range(3)),
        random_graph(3, 40, size=3000),
        random_graph(4, 20, device="xcve2302"),
        random_graph(5, 16, device="npu2", terminal={"interface": "gmio"}),
        random_graph(6, 30, device="xc2ve3858", terminal={"width": 128}),
        chains(17, 2, "cascade", device="xcve2302"),
        chains(2, 17, "cascade", device="xcve2302"),
        chains(2, 17, device="xcve2302"),
        chains(2, 5, size=HALF),
    ],
    ids=range(11),
)
def test_a_layout_keeps_every_rule(scenario):
    laid_out(scenario)


@pytest.mark.parametrize(("name", "kinds"), [("fft128_4d", 2), ("fft128_3d", 1)])
def test_the_flagships_route_straight_and_their_lanes_stay_alike(name, kinds):
    found = compiled(name)
    check_layout(found.machine)
    assert {wire.side for route in found.machine.routes for wire in route.wires} == {"north", "south"}
    assert len({signature(island, found.conditions) for island in islands(found.machine)}) == kinds


def test_a_design_starts_at_the_first_pl_column_and_follows_a_pin():
    assert sites(laid_out(lane()))["k"] == (5, 3)
    pinned = sites(laid_out(lane(source={"column": 20}, sink={"column": 20})))
    assert (pinned["din"], pinned["k"], pinned["dout"]) == ((20, 0), (20, 3), (20, 0))
    assert sites(laid_out(lane(terminal={"interface": "gmio"})))["din"] == (2, 0)


def test_latency_follows_the_route():
    def first(tile):
        return aiesim.run(lane(tile), nominal=True).ports["dout"].latency_ns.first

    assert first([1, 1]) - first([5, 0]) == pytest.approx(2 * 5 * 4 / 1.25, abs=3.2)  # a beat of the PLIO


def test_the_json_lists_every_route(cli):
    printed = json.loads(cli("run", "beamformer", "--json", "--nominal").out)
    assert "routing" not in printed["unchecked"]
    assert [*printed["routes"][0]] == ["from", "to", "packet_id", "wires"]
    assert len(printed["routes"]) == len(compiled("beamformer").machine.routes)
    check_wires("xcve2802", printed["routes"])


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (lane(source={"column": 4}), "din is pinned to column 4, which is not one of the PL columns of xcve2802."),
        (lane(sink={"column": 99}), "dout is pinned to column 99, which is not one of the PL columns"),
        (lane(sink={"column": 5, "interface": "gmio"}), "dout is pinned to column 5, which has no interface DMA"),
        (chains(3, 1, terminal={"column": 9, "width": 128}), "3 PLIOs lead into the array and need 6 ports"),
    ],
)
def test_columns_that_cannot_be(scenario, cause):
    assert refusal(scenario).startswith(cause)


def test_a_column_that_may_or_may_not_reach_the_pl_is_unknown():
    scenario = lane(source={"column": 30}, device="xc2ve3858")
    assert "as far as they are known" in compiled(scenario).undecided[0].cause
    assert compiled(scenario | {"pl_columns": [4, 31]}).machine


@pytest.mark.parametrize(("device", "most"), [("xcve2802", 176), ("xcve2302", 80)])
def test_as_many_streams_come_from_the_pl_as_the_data_sheet_says(device, most):
    def inputs(count):
        kernels = {f"k{n}": kernel(2, 0) for n in range(30)}
        buffers = {f"m{n}": {"dtype": "int32", "shape": [64]} for n in range(count - 60)}
        connections = [(f"din{n}", f"k{n // 2}.in[{n % 2}]") for n in range(60)]
        connections += [pair for n, name in enumerate(buffers, 60) for pair in ((f"din{n}", name), (name, f"dout{n}"))]
        return graph(kernels, connections, buffers, {"clock": "100 MHz"}, device=device)

    laid_out(inputs(most))
    assert f"and only {most} wires lead out" in refusal(inputs(most + 1))


def corner(rows):
    kernels = {f"k{c}_{r}": kernel(2, 1, tile=[c, r]) for c in range(3) for r in range(rows)}
    ends = [(f"din{n}_{name}", f"{name}.in[{n}]") for name in kernels for n in range(2)]
    return graph(kernels, ends + [(name, f"dout_{name}") for name in kernels])


def test_a_congested_corner_is_illegal_with_its_boundary_and_streams():
    laid_out(corner(5))
    result = aiesim.run(corner(7))
    assert (result.verdict, result.checks[0].kind) == ("illegal", "routing")
    assert result.checks[0].message.startswith(
        "42 streams must enter the tiles of columns 0 to 2 from the interface row to compute row 7, and only 36 wires "
        "lead in: din0_k0_0, "
    )
    assert "Take 6 streams off that boundary" in result.checks[0].message


def test_unpinned_nodes_move_when_the_first_placement_does_not_route(monkeypatch):
    """The corner's own streams take every wire into it, and the last kernel is drawn there with one more."""
    scenario = corner(6)
    scenario["kernels"]["last"] = kernel(4, 1)
    scenario["sources"]["din"], scenario["sinks"]["dout"] = {"dtype": "int32"}, {"dtype": "int32"}
    scenario["connections"] += [{"from": f"k0_{row}", "to": f"last.in[{row - 2}]"} for row in (3, 4, 5)]
    scenario["connections"] += [{"from": "din", "to": "last.in[0]"}, {"from": "last", "to": "dout"}]
    assert sites(laid_out(scenario))["last"][0] > 2
    monkeypatch.setattr(attempts, "_ATTEMPTS", attempts._ATTEMPTS[:1])
    (doubt,) = compiled(scenario).undecided
    assert doubt.kind == "routing" and "though one may exist" in doubt.cause


def shared(machine):
    """The kernels' outputs that need no DMA."""
    outputs = [port.name for core in machine.cores for port in core.ports if port.output and port.kind == "buffer"]
    return [name for name in outputs if name not in machine.actor]


def test_kernels_share_memory_where_they_can_lie_side_by_side():
    assert len(shared(laid_out(chains(4, 6)))) == 20
    kernels = {"hub": kernel(12, 1), **{f"k{n}": kernel() for n in range(12)}}
    connections = [pair for n in range(12) for pair in ((f"din{n}", f"k{n}"), (f"k{n}", f"hub.in[{n}]"))]
    found = laid_out(graph(kernels, [*connections, ("hub", "dout")]))
    assert len(shared(found)) == 10  # so many other cores address one of a core's four memories
    assert aiesim.run(graph(kernels, [*connections, ("hub", "dout")]), nominal=True).ok


def test_a_kernel_between_two_distant_pins_shares_with_one_of_them():
    scenario = chains(1, 3)
    scenario["kernels"]["k0_0"]["tile"], scenario["kernels"]["k0_2"]["tile"] = [6, 0], [20, 0]
    assert len(shared(laid_out(scenario))) == 1


def test_a_pinned_buffer_draws_its_kernel():
    scenario = lane()
    scenario["kernels"]["k"]["inputs"][0]["tile"] = [30, 6]
    assert sites(laid_out(scenario))["k.in[0]"] == (30, 9)
    scenario["kernels"]["k"]["outputs"][0]["tile"] = [30, 2]
    assert refusal(scenario, "resources").startswith("no free core addresses all the tiles")


def test_cascades_run_east_and_south_between_their_pins():
    scenario = chains(1, 4, "cascade")
    scenario["kernels"]["k0_0"]["tile"], scenario["kernels"]["k0_3"]["tile"] = [10, 3], [11, 1]
    laid_out(scenario)
    scenario["kernels"]["k0_3"]["tile"] = [12, 1]
    assert "has no such run that agrees with the pins" in refusal(scenario, "resources")
    laid_out(chains(1, 18, "cascade", device="xcve2302"))
    assert "needs 19 cores" in refusal(chains(1, 19, "cascade", device="xcve2302"), "resources")


def test_a_ring_of_cascades_is_illegal():
    ends = [port(), port(kind="cascade")]
    connections = [("din", "a.in[0]"), ("a.out[0]", "b.in[0]"), ("b.out[0]", "dout")]
    connections += [("a.out[1]", "b.in[1]"), ("b.out[1]", "a.in[1]")]
    assert "form a ring" in refusal(graph({"a": kernel(ends, ends), "b": kernel(ends, ends)}, connections), "resources")


def block(columns, inputs, **keys):
    kernels = {f"k{c}_{r}": kernel(inputs, 1, tile=[c, r], **keys) for c in range(columns) for r in range(2)}
    ends = [(f"din{n}", f"{name}.in[{n}]") for name in kernels for n in range(inputs)]
    return graph(kernels, ends + [(name, f"dout_{name}") for name in kernels], device="xcve2302")


def test_pinned_kernels_that_outnumber_their_tiles_channels_are_illegal():
    assert "need 6 input DMA channels, and the 2 tiles that their pinned cores address have 4" in refusal(
        block(2, 3), "resources"
    )


def test_buffers_that_cannot_be_packed_round_a_core_are_illegal():
    inputs = [port(size, single_buffer=True) for size in (9000, 9000, 9000, 7500, 7500, 7500)]
    scenario = graph({"k": kernel(inputs, 1)}, [*((f"din{n}", f"k.in[{n}]") for n in range(6)), ("k", "dout")])
    assert "cannot be packed into the tiles that k addresses" in refusal(scenario, "resources")


def test_a_core_that_finds_no_place_without_a_proof_is_unknown():
    scenario = chains(11, 1, size=HALF, device="xcve2302")
    for number in range(11):  # three tiles each, but a column has only two
        scenario["kernels"][f"k{number}_0"]["inputs"].append(port(HALF))
        scenario["sources"][f"more{number}"] = {"dtype": "int32"}
        scenario["connections"].append({"from": f"more{number}", "to": f"k{number}_0.in[1]"})
    for connection in scenario["connections"]:
        if connection["from"].startswith("din"):
            connection["to"] += ".in[0]"
    assert "though one may exist" in compiled(scenario).undecided[0].cause


def with_fifo(words):
    memory = {"m": {"dtype": "int32", "shape": [64]}}
    return graph({}, [("din", "m", {"fifo_depth": words}), ("m", "dout")], memory)


@pytest.mark.parametrize(("words", "hops"), [(0, 1), (16, 1), (17, 2), (32, 2), (40, 5)])
def test_a_fifo_takes_a_route_through_the_switches_or_the_tile_that_hold_it(words, hops):
    assert laid_out(with_fifo(words)).routes[0].hops == hops


def test_a_fifo_adds_its_crossings_to_the_latency():
    def latency(words):
        machine = laid_out(with_fifo(words))
        return route_fifo(machine.routes[0], machine, machine.device.timing).latency

    assert [latency(words) - latency(0) for words in (16, 32, 40)] == [3, 4 + 2 * 3, 4 * 4 + 3 + 8 + 5]


def test_external_buffers_with_many_bds_get_interface_tiles_of_their_own():
    def readers(count, **keys):
        buffer = {"dtype": "int32", "shape": [64], "external": True, "num_buffers": 10, **keys}
        return graph({}, [(f"e{n}", f"dout{n}") for n in range(count)], {f"e{n}": buffer for n in range(count)})

    assert len({channel.site for channel in laid_out(readers(12)).channels}) == 12
    assert "need 130 BDs, and each interface tile has 16" in refusal(readers(13), "resources")
    assert "need 20 BDs, and column 6 has 16" in refusal(readers(2, column=6), "resources")


def two_paths(words, tile):
    """`a` sends a whole stream before its buffer, and `b` reads that buffer first: the stream must hold it all."""
    stream, steps = port(words, kind="stream"), [{"ports": ["out[0]"]}, {"ports": ["out[1]"]}]
    a = kernel(1, [stream, port()], steps=steps, **{"tile": [6, 0]} if tile else {})
    b = kernel(
        [stream, port()], 1, steps=[{"ports": ["in[1]"]}, {"ports": ["in[0]"]}], **{"tile": tile} if tile else {}
    )
    connections = [("din", "a"), ("a.out[0]", "b.in[0]"), ("a.out[1]", "b.in[1]", {"fifo_depth": 1}), ("b", "dout")]
    return graph({"a": a, "b": b}, connections)


def test_a_design_does_not_pass_on_the_slack_of_a_long_route():
    pinned_apart = two_paths(64, [16, 0])
    assert aiesim.run(pinned_apart).ok
    drawn_apart = two_paths(64, None)
    drawn_apart["kernels"]["a"]["tile"] = [6, 0]
    drawn_apart["sinks"]["dout"]["column"] = 16
    for name in ("x", "y", "z"):  # more sinks that draw b east
        drawn_apart["kernels"]["b"]["outputs"].append(port())
        drawn_apart["sinks"][name] = {"dtype": "int32", "column": 16}
        drawn_apart["connections"].append({"from": f"b.out[{len(drawn_apart['sinks']) - 1}]", "to": name})
    drawn_apart["connections"][3]["from"] = "b.out[0]"
    machine = laid_out(drawn_apart)
    (stream,) = (route for route in machine.routes if route.source == "a.out[0]")
    assert route_fifo(stream, machine, machine.device.timing).capacity > 64
    assert aiesim.run(drawn_apart, nominal=True).ok
    result = aiesim.run(drawn_apart)
    assert result.verdict == "deadlock"
    assert aiesim.run(drawn_apart, set=result.conditions.witness, nominal=True).verdict == "deadlock"


@pytest.mark.parametrize(
    ("limit", "keys", "verdict"), [(1.01, {}, "unknown"), (1.03, {}, "pass"), (1.01, {"latency_error": "1 ns"}, "pass")]
)
def test_max_latency_respects_the_models_error(limit, keys, verdict):
    scenario = graph({}, [("din", "m"), ("m", "dout")], {"m": {"dtype": "int32", "shape": [4096], "num_buffers": 2}})
    latency = aiesim.run(scenario, nominal=True).ports["dout"].latency_ns
    scenario["expect"] = [{"at": "dout", "max_latency": f"{limit * max(latency.first, latency.last):.0f} ns", **keys}]
    result = aiesim.run(scenario)
    assert result.verdict == verdict and aiesim.run(scenario, nominal=True).ok
    assert verdict == "pass" or "within the model's error of" in result.headline
