"""Small scenarios whose timing can be worked out by hand."""

from tests.engine.agreement import compiled, recorded

INT32 = {"dtype": "int32"}
FAST = {**INT32, "width": 128, "clock": "500 MHz"}  # faster than a stream, at the array clock below


def port(size, **fields):
    return {**INT32, "size": size, **fields}


def scenario(*connections, **sections):
    """A connection is (from, to), or (from, to, its other keys)."""
    listed = [{"from": source, "to": target, **dict(*rest)} for source, target, *rest in connections]
    return {"aie_clock": "500 MHz", "connections": listed, **sections}


def observed(design):
    """What the engine saw of each actor, by name."""
    program = compiled(design)
    assert not program.problems
    graphs = recorded(program.machine, program.conditions).graphs
    return {name: actor for graph in graphs.values() for name, actor in graph.actors.items()}
