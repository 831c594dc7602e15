"""Packet connections that are refused."""

import pytest

from aiesim.compile.pipeline import compile_scenario
from aiesim.errors import InputError
from aiesim.scenario.load import load
from tests.packets.designs import between_buffers, fan, rows, side_by_side

ROW = {"tiling_dimension": [16, 1]}
TWO_BDS = [{"tiling_dimension": [size], "offset": [start]} for size, start in ((3, 13), (13, 0))]


def changed(design, changes):
    for number, keys in changes.items():
        design["connections"][number] |= keys
    return load(design)


def cascade():
    port = {"dtype": "int32", "size": 16, "kind": "cascade"}
    return {"kernels": {"a": {"outputs": [port]}, "b": {"inputs": [port]}}, "connections": [{"from": "a", "to": "b"}]}


def straight():
    return fan() | {"kernels": {}, "connections": [{"from": "din", "to": "dout", "packet_id": 0}]}


def twice():
    design = fan(1)
    design["connections"].append({"from": "din", "to": "k0", "packet_id": 1})
    return design


def every(numbers, **keys):
    return dict.fromkeys(numbers, keys)


@pytest.mark.parametrize(
    ("design", "changes", "message"),
    [
        (fan(), {0: {"packet_id": None}}, "some connections of din carry packets and some do not"),
        (fan(1), {1: {"packet_id": None}}, "`merge_order` applies only to packets"),
        (fan(2, False), every((2, 3), packet_id=None), "To merge packets, give each connection a packet_id"),
        (fan(), {3: {"merge_order": 2}}, "into dout have the merge_order 2, 1, 2"),
        (fan(), {3: {"packet_size": 4}}, r"k0.out\[0\] is a buffer port, whose pattern decides the size"),
        (fan(), {3: {"shared_stream": "wire"}}, "an ordered merge on a shared stream is not modelled"),
        (fan(), {3: {"read": TWO_BDS}}, r"k0.out\[0\] takes 2 BDs for its turn in an ordered merge"),
        (fan(source={"sample_rate": "1 MSa/s", "bursts": {"samples": 4, "period": "1 ms"}}), {}, "with bursts"),
        (fan(source={"dtype": "int16"}), {0: {"packet_size": 3}}, "a packet of 3 int16 samples is not whole"),
        (fan(), {0: {"packet_size": 4}, 1: {"packet_id": 0, "packet_size": 8}}, "its connections differ in size"),
        (fan(kind="stream"), {3: {"packet_size": 5}}, "a call sends 16 words on k0.out.0., but a packet to each"),
        (straight(), {}, "nothing says how long the packets from din to dout are"),
        (twice(), {}, "this is a second connection from din to k0"),
        (cascade(), {0: {"packet_id": 0}}, "a cascade cannot carry packets"),
        (between_buffers(), every((1, 2, 3), read=None), "nothing says which part of the buffer each gets"),
        (between_buffers(), every((1, 2, 3), read=rows((0, 1, 1))), "for the branches 0, 1, but its connections"),
        (between_buffers(), {1: {"read": rows((2, 1, 0))}}, "one broadcast stream, but they differ in `read`"),
        (between_buffers(), every((4, 5, 6), merge_order=None), "but its connection has no merge_order"),
        (between_buffers(), every((4, 5, 6), write=rows((1, 0, 2))), "in the order 1, 0, 2, which is not modelled"),
        (
            between_buffers(),
            {4 + n: {"merge_order": None, "write": ROW | {"offset": [0, n]}} for n in range(3)},
            "one merged stream, but they differ in `write`",
        ),
        (side_by_side(shared_stream="wire"), {1: {"packet_id": 0}}, "din0 and din1 both send the id 0 on wire"),
    ],
)
def test_wiring_that_cannot_mean_anything(design, changes, message):
    with pytest.raises(InputError, match=message):
        compile_scenario(changed(design, changes))
