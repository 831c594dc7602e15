"""What several tests of compiling need."""

import aiesim
from aiesim.compile.pipeline import compile_scenario
from tests.designs.graphs import graph, plio, port, wire

CALL, PORT, SHARED = 18, 13, 7  # cycles of overhead


def compiled(scenario):
    return compile_scenario(aiesim.load(scenario))


def stream(size, **fields):
    return port(size, kind="stream", **fields)


def fan(name, readers, memory, **read):
    """A buffer with so many read ports, each to a sink."""
    nodes = {f"{name}_in": plio(), name: memory} | {f"{name}_{n}": plio() for n in range(readers)}
    wires = [wire(f"{name}.out[{n}]", f"{name}_{n}", **read) for n in range(readers)]
    return graph(nodes, [f"{name}_in > {name}", *wires])


def in_order(name, readers, memory):
    """The same, where each sink must get what the source sent."""
    return fan(name, readers, memory) | {
        "expect": [{"at": f"{name}_{n}", "same_as": f"{name}_in"} for n in range(readers)]
    }
