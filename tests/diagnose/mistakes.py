"""Designs that pass their order checks, and copies of them with one number of one tiling changed."""

import copy

from tests.designs.graphs import SAME, buffer, chain, changed, columns, graph, kernel, plio, port, tiles, wire


def fold(rng):
    """Instances take turns on a kernel. The read sorts them, or the write."""
    batch, turns, points = rng.choice([1, 2]), rng.choice([2, 3, 4]), rng.choice([8, 16, 24])
    expect = {"expect": [{"at": "k", "contiguous": points}]}
    din, k = plio(instances=batch * turns), kernel(20, points * batch)
    if rng.random() < 0.6:
        scenario = chain(expect, din=din, mem=buffer(batch, turns, points), k=k)
        return changed(scenario, to_k={"read": tiles([1, 1, points], (0, 1, batch), (1, 1, turns), offset=[0, 0, 0])})
    scenario = chain(expect, din=din, mem=buffer(points, batch * turns), k=k)
    return changed(scenario, to_mem={"write": columns(points, batch * turns) | {"offset": [0, 0]}})


def split(rng):
    """Each kernel gets some instances, and a second buffer puts them back."""
    kernels, each, points = rng.choice([2, 3]), rng.choice([1, 2]), rng.choice([8, 12])
    nodes = {"din": plio(instances=kernels * each), "dout": plio()}
    nodes |= {name: buffer(kernels * each, points) for name in ("mem", "back")}
    wires = ["din > mem", "back > dout"]
    for n in range(kernels):
        nodes[f"k{n}"] = kernel(20, points)
        own = tiles([1, points], (0, 1, each), offset=[n * each, 0])
        wires += [wire(f"mem.out[{n}]", f"k{n}", read=own), wire(f"k{n}", f"back.in[{n}]", write=copy.deepcopy(own))]
    checks = rng.choice([[{"at": "k*", "contiguous": points}, SAME], [SAME]])
    return graph(nodes, wires, expect=checks)


def blocks(rng):
    """A matrix in blocks, with each row of blocks repeated, as for a GeMM."""
    dtype = rng.choice(["int8", "int16", "int32", "cint32"])
    sizes = {"m": rng.choice([2, 3]), "r": rng.choice([2, 4]), "k": rng.choice([2, 4]), "s": 8, "n": rng.choice([1, 3])}
    m, r, k, s, n = sizes.values()
    check = {"at": "k", "same_as": "din", "rearrange": "(m r k s) -> (m n k r s)", "axes": sizes}
    nodes = {"mem": buffer(k * s, m * r, dtype=dtype), "k": kernel(20, port(r * s, dtype=dtype))}
    scenario = chain({"expect": [check]}, din=plio(dtype=dtype), **nodes, dout=plio(dtype=dtype))
    return changed(scenario, to_k={"read": tiles([s, r], (0, s, k), (0, 0, n), (1, r, m), offset=[0, 0])})


def two_stages(rng):
    """Blocks are written into a matrix, which is transposed, widened and transposed back."""
    width, height = rng.choice([(8, 4), (8, 12), (16, 6)])
    check = SAME | {"rearrange": "(m k r s) -> (m r k s)", "axes": {"m": height // 2, "k": width // 4, "r": 2, "s": 4}}
    widening = kernel(20, height, port(height, dtype="int64", origins="keep"))
    nodes = {"a": buffer(width, height), "k": widening, "b": buffer(height, width, dtype="int64")}
    return changed(
        chain({"expect": [check]}, **nodes, dout=plio(dtype="int64")),
        to_a={"write": tiles([4, 2], (0, 4, width // 4), (1, 2, height // 2))},
        to_k={"read": columns(width, height)},
        to_dout={"read": columns(height, width)},
    )


def overlapping(rng):
    run, hop, runs = rng.choice([(16, 12, 4), (8, 4, 5), (20, 14, 3)])
    frame, instances = run + hop * (runs - 1), rng.choice([1, 2])
    expect = {"expect": [{"at": "k", "contiguous": run, "hop": hop, "frame": frame}]}
    scenario = chain(expect, din=plio(instances=instances), mem=buffer(instances, frame), k=kernel(20, run))
    return changed(scenario, to_k={"read": tiles([1, run], (1, hop, runs), (0, 1, instances))})


def padded(rng):
    width, height = rng.choice([(8, 4), (6, 6)])
    scenario = chain({"expect": [SAME | {"ignore_padding": True}]}, mem=buffer(width, height))
    return changed(scenario, to_dout={"read": tiles([width + 2, 1], (1, 1, height), offset=[-1, 0])})


def at_the_edges(rng):
    """The pattern is that of external memory, or of a kernel's own buffer."""
    width, height = rng.choice([(4, 6), (8, 4)])
    check, turned = SAME | {"transposed": [height, width]}, columns(width, height)
    if rng.random() < 0.5:
        return changed(chain({"expect": [check]}, mem=buffer(width, height, external=True)), to_dout={"read": turned})
    into = columns(height, width) | {"buffer_dimension": [height, width]}
    return changed(chain({"expect": [check]}, k=kernel(20, width * height)), to_k={"write": into})


DESIGNS = fold, split, blocks, two_stages, overlapping, padded, at_the_edges


def mistaken(rng):
    """A scenario, and the port whose tiling is wrong."""
    scenario = copy.deepcopy(rng.choice(DESIGNS)(rng))
    stated = [(each, key) for each in scenario["connections"] for key in ("read", "write") if key in each]
    connection, key = rng.choice(stated)
    tiling = connection[key]
    lists = [tiling[name] for name in ("tiling_dimension", "offset", "buffer_dimension") if name in tiling]
    fields = [(numbers, place) for numbers in lists for place in range(len(numbers))]
    fields += [(loop, name) for loop in tiling["tile_traversal"] for name in loop]
    holder, field = rng.choice([*fields, (tiling, "repetition")])
    old = holder.get(field, 1) if isinstance(holder, dict) else holder[field]
    holder[field] = rng.choice([new for new in (old - 1, old + 1, old * 2, old // 2, rng.randrange(9)) if new != old])
    return scenario, connection["from" if key == "read" else "to"]
