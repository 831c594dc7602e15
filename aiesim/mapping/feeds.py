"""Gives each source the data that it is to send, and each graph its number of iterations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError, Problem, suggest
from aiesim.formats.plio.read import read_plio
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Endpoint, Graph, PlPort

DEFAULT_ITERATIONS = 8


def feed(graphs: list[Graph], netlist: Netlist, inputs: Mapping[str, ArrayLike]) -> None:
    sources = [endpoint.name for graph in graphs for endpoint in graph.endpoints if endpoint.sends]
    for name in inputs.keys() - sources:
        raise InputError(f"there is data for '{name}', which is not a source.", suggest(name, sources))
    for graph in graphs:
        given = {e: where for e in graph.endpoints if e.sends and (where := _load(e, netlist, inputs)) is not None}
        holds = {e: _samples(e) // (e.words * WORD_BYTES // e.dtype.bytes) for e in given}
        graph.iterations = netlist.scenario.iterations or max(1, min(holds.values(), default=DEFAULT_ITERATIONS))
        for endpoint, where in given.items():
            each, has = endpoint.words * WORD_BYTES // endpoint.dtype.bytes, _samples(endpoint)
            asked = (
                f"{graph.iterations:,} iterations of {each:,} take" if graph.iterations > 1 else "an iteration takes"
            )
            counts = f"{has:,} samples, and {asked} {each * graph.iterations:,}"
            if has < each * graph.iterations:
                fix = "Add samples" + (f", or set iterations: {holds[endpoint]}." if holds[endpoint] else ".")
                raise InputError(f"the data for {endpoint.name} is too short: it has {counts}.", fix, where)
            if has > each * graph.iterations and not netlist.scenario.iterations:
                cause = f"the end of the data for {endpoint.name} is not used: it has {counts}."
                netlist.program.warnings.append(Problem("data", cause, "", endpoint.name, where))


def _samples(endpoint: Endpoint) -> int:
    return 0 if endpoint.values is None else len(endpoint.values) // endpoint.dtype.components


def _load(endpoint: Endpoint, netlist: Netlist, inputs: Mapping[str, ArrayLike]) -> str | None:
    """Reads a source's data, if it has any, and says where that ends."""
    name, port = endpoint.name, endpoint.holder
    if name in inputs:
        endpoint.values = _exact_components(inputs[name], endpoint)
        return ""
    source = netlist.scenario.sources.get(name)
    path = (source or netlist.scenario.buffers[name]).file
    if path is None:
        return None
    width = endpoint.width if isinstance(port, PlPort) and not port.gmio else None
    data = read_plio(path, endpoint.dtype, width, hex=bool(source and source.hex), where=netlist.where(name, "file"))
    endpoint.values = data.values
    if data.stalls:
        if not width or not isinstance(port, PlPort) or port.pace.interval:
            cause = f"{path} has STALL rows, but {name} is real-time or not a PLIO, so it cannot rest."
            raise InputError(cause, "Remove the STALL rows, or the sample_rate.", netlist.where(name, "file"))
        port.pace = replace(port.pace, pauses=tuple(sorted(data.stalls.items())))
    return f"{path}:{data.lines}"


def _exact_components(samples: ArrayLike, endpoint: Endpoint) -> NDArray[Any]:
    dtype, given = endpoint.dtype, np.asarray(samples).reshape(-1)
    if given.dtype.kind in "biufcV" and (dtype.components == 2 or given.dtype.kind != "c"):
        values = dtype.from_samples(given)
        if dtype.is_float or np.array_equal(dtype.to_samples(values), given):
            return values
    raise InputError(f"the data for {endpoint.name} has values that are not {dtype.name}.", "Round or scale them.")
