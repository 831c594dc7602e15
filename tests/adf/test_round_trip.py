"""Export, import, and the overlay give the same machine again, for designs that nobody chose."""

import pytest

from aiesim.api.export import export_graph
from aiesim.compile.pipeline import compile_scenario
from aiesim.scenario.load import load
from tests.adf.sources import import_together, through
from tests.oracles.random_graphs import random_scenario
from tests.packets.designs import between_buffers, fan, side_by_side

INT32 = {"dtype": "int32"}


def through_kernel(**kernel):
    return {
        "sources": {"din": INT32},
        "kernels": {"k": {"cycles": 90} | kernel},
        "sinks": {"dout": INT32},
        "connections": [{"from": "din", "to": "k"}, {"from": "k", "to": "dout"}],
    }


BLOCK, STREAM = INT32 | {"size": 16}, INT32 | {"size": 16, "kind": "stream"}
CHOSEN = {
    "external_4d": through(INT32 | {"shape": [4, 4, 4, 4], "external": True}),
    "external_box": through(
        INT32 | {"shape": [4, 4, 4, 4], "external": True}, read={"sizes": [2, 2, 2], "strides": [64, 16, 1]}
    ),
    "rows_of_half_words": through({"dtype": "int16", "shape": [3, 4]}),
    "copy_in_the_neighbour": through(INT32 | {"shape": [70_000], "num_buffers": 3}),
    "borrowed_channels": through(INT32 | {"shape": [64]}, writers=8),
    "rearrange": through(INT32 | {"shape": [32]}, read={"rearrange": "(n i) -> (i n)", "axes": {"i": 4, "n": 8}}),
    "order": through(INT32 | {"shape": [8]}, read={"order": [0, 4, 1, 5, 2, 6, 3, 7, -1, -1]}),
    "initial_fills": through(INT32 | {"shape": [8], "num_buffers": 2, "initial_fills": 1, "initial_value": 0}),
    "source_keys": through(
        INT32 | {"shape": [64]}, terminal={"instances": 4, "group": 2, "start": "40 ns", "sample_rate": "10 MSa/s"}
    ),
    "bursts": through(
        INT32 | {"shape": [64]}, terminal={"sample_rate": "100 MSa/s", "bursts": {"samples": 64, "period": "2 us"}}
    )
    | {"pl_columns": [8, 12], "buffers_per_tile": 1},
    "window": through_kernel(inputs=[BLOCK | {"num_buffers": 4, "window": 3}], outputs=[BLOCK | {"num_buffers": 3}]),
    "steps_past_a_parameter": through_kernel(
        inputs=[STREAM],
        outputs=[INT32 | {"kind": "parameter"}, STREAM],
        steps=[{"ports": ["in[0]"], "cycles": 20}, {"cycles": 30}, {"ports": ["out[1]"]}],
    ),
}
CHOSEN |= {
    "ordered_fan": fan(),
    "fan_of_streams": fan(ordered=False, kind="stream", source={"dtype": "cint16"}),
    "rows_as_packets": between_buffers(),
    "shared_stream": side_by_side(shared_stream="wire"),
    "one_write_for_a_merge": between_buffers(),
    "one_branch": side_by_side(),
    "splits_on_a_shared_stream": fan(4, ordered=False),
}
for number, connection in enumerate(CHOSEN["splits_on_a_shared_stream"]["connections"][:4]):
    connection |= {"packet_size": 32} | ({"shared_stream": "wire"} if number > 1 else {})
for connection in CHOSEN["one_write_for_a_merge"]["connections"][4:7]:
    del connection["write"]
DESIGNS = CHOSEN | {f"random{seed}": random_scenario(seed) for seed in range(24)}


@pytest.fixture(scope="module")
def again(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    exported = [export_graph(design, folder / f"g{number}.h") for number, design in enumerate(DESIGNS.values())]
    return dict(zip(DESIGNS, import_together(folder, exported), strict=True))


def facts(compiled):
    """All that decides when words move, and where. Ports go by their kernels, since parameters renumber them."""
    machine = compiled.machine
    return {
        "conditions": compiled.conditions,
        "buffers": [(each.site, each.address, each.words, each.linear) for each in machine.buffers],
        "locks": [lock.initial for lock in machine.locks],
        "channels": [(each.site, each.number, each.pace, each.words, addresses(each)) for each in machine.channels],
        "steps": [
            [(step.cycles, len(step.acquires), [move.words for move in step.moves]) for step in core.program.written()]
            for core in machine.cores
        ],
        "sites": [each.site for each in (*machine.cores, *machine.pl_ports)],
        "pl_ports": [(each.pace, each.words, sorted(p.words for p in each.packets)) for each in machine.pl_ports],
        "routes": [(route.hops, route.fifo_words, route.packet_id is None) for route in machine.routes],
        "arbiters": [(len(each.inputs), len(each.outputs), each.ordered, each.words) for each in machine.arbiters],
        "sources": [(end.instances, end.group) for graph in machine.graphs for end in graph.endpoints],
    }


def addresses(channel):
    runs = [(bd.addressing.offsets(), bd.addressing.base) for bd in channel.bds if bd.addressing.length]
    return [int(offset if offset < 0 else base + offset) for offsets, base in runs for offset in offsets[:99]]


@pytest.mark.parametrize("name", DESIGNS)
def test_the_machine_is_the_same(again, name):
    first, second = compile_scenario(load(DESIGNS[name])), compile_scenario(again[name]())
    assert bool(second.problems) == bool(first.problems), second.problems
    assert first.machine or name not in CHOSEN, first.problems
    if first.machine:
        assert facts(second) == facts(first)
