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


def dealing(rng):
    """The machine program and conditions of a split among unlike kernels, and their join."""
    count, size = rng.randint(2, 4), rng.choice([4, 8])
    parts = [{"tiling_dimension": [1, size], "offset": [n, 0]} for n in range(count)]
    buffer = {**INT32, "shape": [count, size]}
    design = scenario(
        ("din", "deal"),
        *((f"deal.out[{n}]", f"k{n}", {"read": part}) for n, part in enumerate(parts)),
        *((f"k{n}", f"join.in[{n}]", {"write": part}) for n, part in enumerate(parts)),
        ("join", "dout"),
        sources={"din": FAST},
        buffers={name: {**buffer, "num_buffers": rng.randint(1, 2)} for name in ("deal", "join")},
        kernels={
            f"k{n}": {"cycles": rng.randint(1, 70), "inputs": [port(size)], "outputs": [port(size)]}
            for n in range(count)
        },
        sinks={"dout": FAST},
    )
    design["timing"] = {f"{name}_cycles": rng.choice([0, 1, 1, 3]) for name in ("chain", "start", "lock")}
    program = compiled(design)
    return program.machine, program.conditions
