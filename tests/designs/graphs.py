"""Short ways to write scenarios, as plain dicts. Samples are int32, so one sample is one word."""

import copy
import json
import re
from itertools import pairwise

import aiesim

FULL_RATE = {"width": 64, "clock": "625 MHz"}  # one word a cycle at 1.25 GHz


def plio(**fields):
    return {"dtype": "int32", **FULL_RATE, **fields}


def gmio(**fields):
    return {"dtype": "int32", "interface": "gmio", **fields}


def buffer(*shape, **fields):
    return {"dtype": "int32", "shape": list(shape), **fields}


def port(size, **fields):
    return {"dtype": "int32", "size": size, **fields}


def kernel(cycles, inputs, outputs=None, **fields):
    """Each side is a size, a port or a list of them. The outputs are like the inputs unless they are given."""

    def side(ports):
        return [port(p) if isinstance(p, int) else dict(p) for p in (ports if isinstance(ports, list) else [ports])]

    return {"cycles": cycles, "inputs": side(inputs), "outputs": side(inputs if outputs is None else outputs), **fields}


def wire(source, target, **fields):
    return {"from": source, "to": target, **fields}


def graph(nodes, connections, **top):
    """A node's section follows from its keys, and a terminal's from whether anything leaves it."""
    scenario = {"sources": {}, "buffers": {}, "kernels": {}, "sinks": {}}
    connections = [wire(*c.split(" > ")) if isinstance(c, str) else c for c in connections]
    senders = {connection["from"] for connection in connections}
    for name, node in nodes.items():
        terminal = "sources" if name in senders else "sinks"
        scenario["buffers" if "shape" in node else "kernels" if "inputs" in node else terminal][name] = node
    return scenario | {"connections": connections, **top}


def chain(top=None, **nodes):
    """din, the nodes in turn, and dout. The connection into each is named to_<node>."""
    din, dout = nodes.pop("din", plio()), nodes.pop("dout", plio())
    nodes = {"din": din, **nodes, "dout": dout}
    return graph(nodes, [wire(a, b, name=f"to_{b}") for a, b in pairwise(nodes)], **top or {})


def lanes(count, lane):
    """So many copies of a scenario, side by side."""
    names = "|".join(name for section in ("sources", "buffers", "kernels", "sinks") for name in lane[section])
    text = json.dumps(lane | {"connections": [c | {"name": None} for c in lane["connections"]]})
    return side_by_side(*(json.loads(re.sub(rf'"({names})(?=[".])', rf'"\g<1>_{n}', text)) for n in range(count)))


def side_by_side(*scenarios):
    merged = copy.deepcopy(scenarios[0])
    for scenario in scenarios[1:]:
        for key in ("sources", "buffers", "kernels", "sinks"):
            merged[key] |= scenario[key]
        for key in ("connections", "expect"):
            merged[key] = merged.get(key, []) + scenario.get(key, [])
    return merged


def changed(scenario, **changes):
    """A copy in which these nodes or named connections have other fields. None removes a field."""
    scenario = copy.deepcopy(scenario)
    entries = {c.get("name"): c for c in scenario["connections"]}
    entries |= {k: v for section in ("sources", "buffers", "kernels", "sinks") for k, v in scenario[section].items()}
    for name, fields in changes.items():
        entries[name] |= fields
        for key in [key for key, value in fields.items() if value is None]:
            del entries[name][key]
    return scenario


def tiles(tile, *loops, **fields):
    """A tiling; each loop is (dimension, stride, wrap)."""
    traversal = [dict(zip(("dimension", "stride", "wrap"), loop, strict=True)) for loop in loops]
    return {"tiling_dimension": tile, "tile_traversal": traversal, **fields}


def columns(width, height):
    """Reads a [width, height] buffer column by column."""
    return tiles([1, height], (0, 1, width))


def failure(result, kind):
    """The message of the one failed check of this kind."""
    (message,) = [check.message for check in result.checks if not check.ok and check.kind == kind]
    return message


def period(scenario):
    result = aiesim.run(scenario)
    assert result.periods, result.checks
    return max(each.cycles for each in result.periods)


class Saved:
    """A scenario as a YAML file with one entry on each line, so that tests can tell where a message points."""

    def __init__(self, scenario, folder):
        self.path, self._lines, text = folder / "design.yaml", {}, []
        for key, value in scenario.items():
            listed = isinstance(value, list | dict) and value and key != "timing"
            text.append(f"{key}:" if listed else f"{key}: {json.dumps(value)}")
            self._lines[key] = len(text)
            for entry, item in (enumerate(value) if isinstance(value, list) else value.items()) if listed else ():
                text.append(f"  - {json.dumps(item)}" if isinstance(entry, int) else f"  {entry}: {json.dumps(item)}")
                self._lines[f"{key}[{entry}]" if isinstance(entry, int) else entry] = len(text)
        self.path.write_text("\n".join(text) + "\n")

    def at(self, entry):
        """The `file:line: ` of a node, a top-level key, or an entry such as connections[1]."""
        return f"{self.path}:{self._lines[entry]}: "

    def run(self, **options):
        return aiesim.run(self.path, **options)


SAME = {"at": "dout", "same_as": "din"}


def paced(msps=500, **fields):
    return plio(sample_rate=f"{msps} MSa/s", **fields)
