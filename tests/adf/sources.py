import re
from functools import partial
from pathlib import Path

from aiesim.formats.yaml.parse import parse_yaml
from aiesim.frontends.adf.importing import import_graph
from aiesim.frontends.adf.starter import starter_overlay
from aiesim.scenario.load import load
from aiesim.scenario.model import NODE_SECTIONS

GRAPHS = Path(__file__).parent / "graphs"


def line_of(file, text):
    """`file:line` of the first line that holds the text."""
    lines = (GRAPHS / file).read_text().splitlines()
    return f"{file}:{next(number for number, line in enumerate(lines, 1) if text in line)}"


def through(buffer, writers=1, terminal=None, **connection):
    ends = {"dtype": buffer["dtype"]} | (terminal or {})
    return {
        "sources": {f"din{n}": ends for n in range(writers)},
        "buffers": {"mem": buffer},
        "sinks": {"dout": {"dtype": buffer["dtype"]}},
        "connections": [
            *({"from": f"din{n}", "to": f"mem.in[{n}]"} for n in range(writers)),
            {"from": "mem", "to": "dout", **connection},
        ],
    }


def uncommented_starter(scenario):
    """The starter overlay, once a user has removed each '# '."""
    return parse_yaml(re.sub("^# ", "", starter_overlay(scenario), flags=re.M), "starter")


def import_together(folder, exported):
    """The headers g0.h, g1.h, ... in one compilation. For each, a function that loads it with its overlay."""
    lines = [f'namespace n{n} {{\n#include "g{n}.h"\n{each.graph} g{n};\n}}' for n, each in enumerate(exported)]
    (folder / "all.cpp").write_text("\n".join(lines))
    everything = import_graph(folder / "all.cpp", timeout=300).scenario.model_dump(by_alias=True, exclude_defaults=True)
    return [partial(load, _part(everything, f"g{n}_"), [each.overlay]) for n, each in enumerate(exported)]


def _part(everything, prefix):
    part = {
        section: {
            node.removeprefix(prefix): entry for node, entry in everything[section].items() if node.startswith(prefix)
        }
        for section in NODE_SECTIONS
    }
    part["connections"] = [
        entry | {end: entry[end].removeprefix(prefix) for end in ("from", "to")}
        for entry in everything["connections"]
        if entry["from"].startswith(prefix)
    ]
    return part
