"""Fills in the scenario's entry for each PLIO and GMIO."""

import os
from collections.abc import Sequence
from pathlib import Path

from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.notes import DEFAULT_MEMORY
from aiesim.frontends.adf.translate.parts import AdfNode, refusal

_OPEN_PORT_WIDTH = 128  # at the default clock this is the stream's own rate, so the guess holds nothing back


def describe_terminals(graph: AdfGraph, data_folders: Sequence[Path]) -> None:
    """Data files are looked for in these folders, in turn."""
    dtypes: dict[AdfNode, str] = {}
    for link in graph.links:
        for port, other in ((link.start, link.end), (link.end, link.start)):
            if not other.node.is_terminal:
                dtypes.setdefault(port.node, other.dtype.name)
    for link in graph.links:  # packets are words, whatever their kernels make of them
        for port, other in ((link.start, link.end), (link.end, link.start)):
            if link.branches and port.node.is_terminal and not other.node.is_terminal:
                too_wide = 8 * other.dtype.bytes > port.node.details.get("width", _OPEN_PORT_WIDTH)
                if too_wide or other.dtype.name != dtypes[port.node]:
                    dtypes[port.node] = "int32"
    for link in graph.links:  # a source that also goes straight to a sink
        if link.start.node in dtypes:
            dtypes.setdefault(link.end.node, dtypes[link.start.node])
    for node in graph.nodes:
        if not node.is_terminal:
            continue
        if node not in dtypes:
            graph.assumed.add(node.name, "int32, since it connects to nothing with a type", node.where)
        node.entry["dtype"] = dtypes.get(node, "int32")
        if node.kind.endswith("gmio"):
            node.entry["interface"] = "gmio"
            graph.assumed.add(node.name, DEFAULT_MEMORY)
        else:
            _plio(node, graph, data_folders)
        if node.kind.startswith("input"):
            graph.assumed.add(node.name, "one instance, sent as fast as the graph takes it")


def _plio(node: AdfNode, graph: AdfGraph, data_folders: Sequence[Path]) -> None:
    details, entry = node.details, node.entry
    entry["width"] = details.get("width", _OPEN_PORT_WIDTH)
    if details.get("open"):
        graph.assumed.add(node.name, f"an open port of the top graph is a PLIO of {_OPEN_PORT_WIDTH} bits")
    if details.get("mhz"):
        entry["clock"] = f"{details['mhz']} MHz"
    else:
        graph.assumed.add(node.name, "the clock is a quarter of the array's")
    file = details.get("file", "")
    if node.kind == "output_plio":
        if file.lower().endswith(".csv"):
            entry["format"] = "csv"
    elif found := next((folder / file for folder in data_folders if file and os.path.isfile(folder / file)), None):
        if details["binary"]:
            raise refusal("a PLIO's binary data file", node.where)
        entry["file"] = found.absolute()
        if details["hex"]:
            entry["hex"] = True
    else:
        reason = "its data file does not exist" if file else "it has no data file"
        graph.assumed.add(node.name, f"generated data, since {reason}", node.where)
