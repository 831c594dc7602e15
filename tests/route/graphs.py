"""Scenarios for the placer's tests, as documents."""

import random


def port(size=64, **keys):
    return {"dtype": "int32", "size": size, **keys}


def kernel(inputs=1, outputs=1, size=64, **keys):
    """`inputs` and `outputs` are counts of buffer ports, or lists of ports."""
    inputs, outputs = ([port(size) for _ in range(n)] if isinstance(n, int) else n for n in (inputs, outputs))
    return {"cycles": 64, "inputs": inputs, "outputs": outputs, **keys}


def graph(kernels, connections, buffers=None, terminal=None, **keys):
    """Ends called din... and dout... become sources and sinks. A connection is a pair, and may add a dict of keys."""
    names = [end for connection in connections for end in connection[:2]]
    stated = {"dtype": "int32", **(terminal or {})}
    return {
        "sources": {name: dict(stated) for name in names if name.startswith("din")},
        "sinks": {name: dict(stated) for name in names if name.startswith("dout")},
        "kernels": kernels,
        "buffers": buffers or {},
        "connections": [{"from": a, "to": b, **(more[0] if more else {})} for a, b, *more in connections],
        **keys,
    }


def chains(count, length, kind="buffer", size=64, **keys):
    """So many pipelines of kernels, each between two PLIOs."""
    kernels, connections = {}, []
    for lane in range(count):
        names = [f"k{lane}_{place}" for place in range(length)]
        for name in names:
            first, last = name == names[0], name == names[-1]
            kernels[name] = kernel(
                [port(size, kind="buffer" if first else kind)], [port(size, kind="buffer" if last else kind)]
            )
        path = [f"din{lane}", *names, f"dout{lane}"]
        connections += [(path[place], path[place + 1]) for place in range(length + 1)]
    return graph(kernels, connections, **keys)


def random_graph(seed, count, span=12, pins=0.0, size=64, **keys):
    """Kernels of one or two inputs, each from a source, a shared buffer or one of the `span` kernels before it."""
    rng = random.Random(seed)
    tiles = rng.sample([(column, row) for column in range(38) for row in range(8)], count)
    kernels, buffers, connections, unused = {}, {}, [], set()
    for number in range(count):
        name, inputs = f"k{number}", rng.choice([1, 2])
        kernels[name] = kernel(inputs, 1, size, **({"tile": tiles[number]} if rng.random() < pins else {}))
        for place in range(inputs):
            target, chance = f"{name}.in[{place}]", rng.random()
            if number == 0 or chance < 0.08:
                connections.append((f"din{number}_{place}", target))
                continue
            recent = [f"k{other}" for other in range(max(0, number - span), number)]
            producer = rng.choice([other for other in recent if other in unused] or recent)
            unused.discard(producer)
            if chance < 0.16:
                buffers[shared := f"m{number}_{place}"] = {"dtype": "int32", "shape": [size], "num_buffers": 2}
                connections += [(producer, shared), (shared, target)]
            else:
                connections.append((producer, target, {"fifo_depth": rng.choice([8, 32, 100]) * (chance > 0.95)}))
        unused.add(name)
    connections += [(name, f"dout_{name}") for name in sorted(unused)]
    return graph(kernels, connections, buffers, **keys)
