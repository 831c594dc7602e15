"""The untimed run: steps, windows and loops, many laps at once, and orders that arbitration decides."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import aiesim
from aiesim.checks.contents import check_contents
from aiesim.checks.expectations import resolve
from aiesim.checks.values import takes_packets
from aiesim.compile.pipeline import compile_scenario
from aiesim.engine.simulate import simulate
from aiesim.engine.values.flow import Dataflow
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.side_by_side import SideBySide
from aiesim.engine.values.words import Words
from aiesim.machine.core import Move, Step, StepLoop
from aiesim.machine.memory import Lock, LockOp
from benchmarks import designs
from tests.designs.graphs import buffer, chain, graph, kernel, plio, port, tiles, wire
from tests.engine.seeds import seeds
from tests.oracles.random_graphs import random_scenario
from tests.packets import designs as packets

RAMP = plio(data="ramp")


def at_every_port(machine, iterations, with_values=True):
    found = {}
    for each in machine.graphs:
        parts = GraphParts(machine, each)
        pieces = {place: [] for place, endpoint in parts.endpoints.items() if not endpoint.sends}
        pieces |= {
            Place("packets", place.name): [] for place in pieces if takes_packets(parts.endpoints[place], machine)
        }
        pieces |= {Place("port", name): [] for name in parts.ports}
        observers = {place: [own.append] for place, own in pieces.items()}
        list(Dataflow(parts, observers, with_values=with_values).run(iterations))
        found |= {at: Words.joined(own).part(0, iterations * parts.words_at(at)) for at, own in pieces.items() if own}
    return found


def side_by_side_equals_one_by_one(scenarios, monkeypatch, with_values=True):
    """Returns what was tried side by side: whether it moved, and whether it had carried buffers and loops."""
    compiled = [compile_scenario(aiesim.load(scenario)) for scenario in scenarios]
    machines, move, tried = [each.machine for each in compiled if each.machine], SideBySide.move, Counter()

    def noted(laps, count):
        moved = move(laps, count)
        tried[moved, bool(laps.carried), bool(laps.loops)] += 1
        return moved

    monkeypatch.setattr(SideBySide, "move", noted)
    together = [at_every_port(machine, 96, with_values) for machine in machines]
    monkeypatch.setattr(Dataflow, "laps_at_once", lambda *_: 0)
    for machine, fast in zip(machines, together, strict=True):
        slow = at_every_port(machine, 96, with_values)
        assert slow.keys() == fast.keys()
        for place, words in slow.items():
            assert np.array_equal(words.values, fast[place].values)
            assert np.array_equal(words.origins, fast[place].origins)
    return tried


@pytest.mark.parametrize("origins", [1 << 10, 1 << 19])
def test_laps_side_by_side_equal_laps_one_by_one(origins, monkeypatch, tmp_path):
    monkeypatch.setattr("aiesim.engine.values.flow._BATCH_ORIGINS", origins)
    scenarios = [random_scenario(seed, tmp_path) for seed in seeds(0, 16)]
    assert side_by_side_equals_one_by_one(scenarios, monkeypatch)[True, False, False] > len(scenarios)


@pytest.mark.parametrize("words", [16, 1 << 17])
def test_however_an_external_buffer_is_held(words, monkeypatch):
    monkeypatch.setattr("aiesim.engine.values.endpoints._SMALL_FILL", 8)
    fed = graph(
        {"ddr": buffer(words, external=True), "k": kernel(9, min(words, 2048)), "dout": plio()}, ["ddr > k", "k > dout"]
    )
    assert aiesim.run(fed | {"expect": [{"at": "dout", "same_as": "ddr"}]}, iterations=24, full=True).ok
    monkeypatch.setattr("aiesim.engine.values.flow._BATCH_ORIGINS", 1 << 10)
    side_by_side_equals_one_by_one([random_scenario(seed) for seed in seeds(words, 8)], monkeypatch, with_values=False)


def remembering(rng):
    """A kernel with a window, and then one whose state goes round through a memory tile. Either may be missing."""
    fills = rng.randint(1, 3)
    turned = {"origins": {"order": [1, 2, 3, 0]}}
    nodes = {"din": RAMP, "dout": plio()}
    taken = port(4, window=rng.randint(1, 4), **rng.choice([{}, {}, {"every": 2, "hold": 2, "at_call": 1}]))
    nodes["w"] = kernel(9, taken, port(4, **rng.choice([{}, turned, {"origins": "new"}])))
    if rng.random() < 0.3:
        return graph(nodes, ["din > w", "w > dout"])
    fresh, old = rng.sample([0, 1], 2)  # only the first input reaches the outputs
    inputs = [port(4, kind=rng.choice(["buffer", "buffer", "stream"])) for _ in range(2)]
    outputs = [port(4, **rng.choice([{}, turned, {"origins": "new"}])) for _ in range(2)]
    nodes["k"] = kernel(9, inputs, outputs)
    nodes["state"] = buffer(4, initial_value=[5, 6, 7, 8], initial_fills=fills, num_buffers=fills + rng.randint(0, 1))
    wires = ["din > w", f"w > k.in[{fresh}]", f"state > k.in[{old}]", "k.out[0] > dout", "k.out[1] > state"]
    return graph(nodes, wires)


@pytest.mark.parametrize("with_values", [True, False])
@pytest.mark.parametrize("origins", [1 << 10, 1 << 19])
def test_so_do_laps_that_read_what_the_one_before_left(origins, with_values, monkeypatch):
    monkeypatch.setattr("aiesim.engine.values.flow._BATCH_ORIGINS", origins)
    scenarios = [remembering(random.Random(seed)) for seed in seeds(0, 40)]
    tried = side_by_side_equals_one_by_one(scenarios, monkeypatch, with_values)
    assert tried[True, True, False] and tried[True, True, True] and tried[False, True, True]


def switched(rng):
    """Splits and merges by packets, from and to the PL or memory tiles, with and without an order."""
    if rng.random() < 0.3:
        design = packets.between_buffers()
        design["buffers"]["a"]["num_buffers"] = rng.randint(1, 3)
    elif rng.random() < 0.2:
        design = packets.side_by_side()
    else:
        kind = rng.choice(["buffer", "buffer", "stream"])
        design = packets.fan(rng.randint(2, 6), rng.random() < 0.8, size=rng.choice([4, 16]), kind=kind)
    return design | {"iterations": 96}


@pytest.mark.parametrize("origins", [1 << 10, 1 << 19])
def test_so_do_laps_of_packets(origins, monkeypatch):
    monkeypatch.setattr("aiesim.engine.values.flow._BATCH_ORIGINS", origins)
    forwarded, rows = Dataflow.forwarded, set()
    monkeypatch.setattr(Dataflow, "forwarded", lambda flow, *given: (rows.add(flow._rows), forwarded(flow, *given)))
    side_by_side_equals_one_by_one([switched(random.Random(seed)) for seed in seeds(0, 24)], monkeypatch)
    assert max(rows) > 8


@pytest.mark.parametrize(
    "design",
    [
        designs.frame(1920, 540),
        packets.between_buffers() | {"iterations": 5000},
        designs.differing_lanes(1, iterations=600),
        chain({"iterations": 5000}, k=kernel(9, port(4, window=3), 4)),
        graph(
            {
                "din": RAMP,
                "k": kernel(9, [4, 4], [4, 4]),
                "state": buffer(4, initial_value=0, initial_fills=1),
                "dout": plio(),
            },
            ["din > k.in[0]", "state > k.in[1]", "k.out[0] > dout", "k.out[1] > state"],
        )
        | {"iterations": 5000},
    ],
)
def test_however_long_the_run_only_a_few_laps_go_one_by_one(design, monkeypatch):
    machine, runs, transferred = compile_scenario(aiesim.load(design)).machine, [], Dataflow.transferred
    monkeypatch.setattr(Dataflow, "transferred", lambda *given: (runs.append(1), transferred(*given)))
    (graph,) = machine.graphs
    list(Dataflow(GraphParts(machine, graph), {}, with_values=False).run(graph.iterations))
    assert 0 < len(runs) < graph.iterations * sum(channel.runs for channel in machine.channels) / 20


def test_a_function_gets_its_window_joined_and_keep_passes_on_the_oldest_block():
    summing = kernel(9, port(4, window=3), 4, function=lambda window: window.reshape(3, 4).sum(axis=0))
    rows = np.arange(4 * 52).reshape(-1, 4)
    got = aiesim.run(chain(din=RAMP, k=summing), keep_data=True, iterations=50).data["dout"]
    assert np.array_equal(got, (rows[:-2] + rows[1:-1] + rows[2:]).ravel())
    copying = chain({"expect": [{"at": "dout", "same_as": "din"}]}, din=RAMP, k=kernel(9, port(4, window=3), 4))
    result = aiesim.run(copying, keep_data=True, iterations=50)
    assert result.ok
    assert np.array_equal(result.data["dout"], np.arange(200))


@pytest.mark.parametrize("delay", [1, 2])
def test_a_loop_through_a_buffer_that_starts_full(delay):
    adding = kernel(9, [4, 4], [4, 4], function=lambda block, total: (block + total,) * 2)
    nodes = {"din": RAMP, "k": adding, "state": buffer(4, initial_value=7, initial_fills=delay, num_buffers=2)}
    wires = ["din > k.in[0]", "state > k.in[1]", "k.out[0] > dout", "k.out[1] > state"]
    got = aiesim.run(graph(nodes | {"dout": plio()}, wires), keep_data=True, iterations=40).data["dout"]
    assert np.array_equal(got, 7 + np.arange(160).reshape(-1, 4 * delay).cumsum(axis=0).ravel())


def test_samples_that_a_full_buffer_holds_back_still_count_as_delivered():
    delay = buffer(8, initial_value=0, initial_fills=3, num_buffers=4)
    assert aiesim.run(chain(din=plio(sample_rate="10 MSa/s"), mem=delay), iterations=1).ok


def test_an_output_that_leaves_before_a_reply_is_made_of_what_has_come():
    stream, replies = port(1, kind="stream"), []

    def worker(block, total):
        replies.append(int(total[0]))
        return block + total, [block.sum()]

    steps = [{"ports": ["in[0]", "out[1]"]}, {"ports": ["in[0]", "in[1]", "out[0]"]}]
    nodes = {"din": RAMP, "k": kernel(9, [4, stream], [4, stream], function=worker, steps=steps), "dout": plio()}
    nodes["hub"] = kernel(9, stream, function=lambda total: 10 * total)
    wires = ["din > k.in[0]", "k.out[1] > hub", "hub > k.in[1]", "k.out[0] > dout"]
    got = aiesim.run(graph(nodes, wires), keep_data=True, iterations=2).data["dout"]
    assert list(got) == [60, 61, 62, 63, 224, 225, 226, 227]
    assert replies == [0, 60, 60, 220]


def test_a_step_that_feeds_itself_moves_in_pieces():
    """It sends two words ahead, and then each step of eight needs six of its own."""
    stream = port(8, kind="stream")
    nodes = {"k": kernel(9, stream), "echo": kernel(9, port(1, kind="stream")), "dout": plio()}
    machine = compile_scenario(aiesim.load(graph(nodes, ["k > echo", "echo > k", "k > dout"]))).machine
    core = machine.actor["k"]
    primed = replace(core, program=StepLoop((Step("k", moves=(Move("k.out[0]", 2),)), core.program)))
    machine = replace(machine, cores=(primed, machine.actor["echo"]))
    assert at_every_port(machine, 3)[Place("stream", "dout")].length == 3 * machine.words("dout")


def test_an_order_that_rests_on_a_contested_lock_is_undecided():
    nodes = {"din": plio(), "mem": buffer(8), "dout": plio(), "copy": plio()}
    wires = ["din > mem", "mem.out[0] > dout", "mem.out[1] > copy"]
    scenario = aiesim.load(graph(nodes, wires, expect=[{"at": "dout", "same_as": "din"}]))
    compiled = compile_scenario(scenario)

    def counting(channel):
        """Either reader takes whichever fill is ready."""
        taken, given = ("free", "full") if channel.writes else ("full", "free")
        count = 2 if channel.writes else 1
        bd = replace(channel.bds[0], acquire=LockOp(taken, -count), release=LockOp(given, count), next=0)
        return replace(channel, bds=(bd,), runs=1)

    channels = tuple(map(counting, compiled.machine.channels))
    machine = replace(compiled.machine, channels=channels, locks=(Lock("free", 2), Lock("full")))
    contents = check_contents(scenario, machine, simulate(machine, compiled.conditions), resolve(scenario, machine))
    (check,) = contents.checks
    assert not check.decided
    assert "holds as simulated, but mem.out[0], mem.out[1] compete for full" in check.message


def test_each_writer_of_an_external_buffer_keeps_to_its_own_fills():
    nodes = {"a": RAMP, "b": plio(data="ramp", clock="100 MHz"), "out": buffer(8, external=True, initial_value=-1)}
    wires = [wire("a", "out.in[0]", write=tiles([4])), wire("b", "out.in[1]", write=tiles([2], offset=[6]))]
    got = aiesim.run(graph(nodes, wires), keep_data=True, iterations=100).data["out"].reshape(100, 8)
    assert np.array_equal(
        got, np.c_[np.arange(400).reshape(-1, 4), np.full((100, 2), -1), np.arange(200).reshape(-1, 2)]
    )


@pytest.mark.parametrize(
    ("level", "output", "warns"), [(2047, "cint16", False), (2048, "cint16", True), (2048, "cint32", False)]
)
def test_the_fft_says_when_it_saturates(level, output, warns):
    fft = kernel(9, port(16, dtype="cint16"), port(16, dtype=output), function="fft")
    scenario = chain(din=plio(dtype="cint16"), k=fft, dout=plio(dtype=output))
    warnings = aiesim.run(scenario, inputs={"din": np.r_[np.zeros(160), np.full(16, level)]}).warnings
    text = "the fft of k saturates: a value at k.out[0] reaches 32,768, and cint16 ends at 32,767."
    assert [each[: len(text)] for each in warnings] == [text] * warns
