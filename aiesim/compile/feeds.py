"""Gives each source the data that it is to send, and each graph its endpoints and its number of iterations."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aiesim.compile.design import BalancedDesign, NetGraph
from aiesim.compile.netlist.parts import NetBuffer, Netlist, NetTerminal
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import InputError, Problem, suggest
from aiesim.formats.plio.read import read_plio
from aiesim.machine.interface import Endpoint, Rests

DEFAULT_ITERATIONS = 8


@dataclass(frozen=True)
class Feed:
    """Of one graph."""

    endpoints: tuple[Endpoint, ...]
    iterations: int
    rests: Mapping[str, Rests]  # by source: the pauses of its file
    warnings: tuple[Problem, ...]
    filled: Mapping[str, Fraction]  # by source: the share of its file's beats that is data, if TLAST cuts some short


class _Data(NamedTuple):
    values: NDArray[Any]
    end: str = ""  # where its file ends
    rests: Rests | None = None
    warnings: tuple[Problem, ...] = ()
    filled: Fraction = Fraction(1)


def feed_graphs(design: BalancedDesign, inputs: Mapping[str, ArrayLike]) -> list[Feed]:
    endpoints = [list(_endpoints(graph, design)) for graph in design.graphs]
    sources = [endpoint.name for own in endpoints for endpoint in own if endpoint.sends]
    if (name := next((name for name in inputs if name not in sources), None)) is not None:
        raise InputError(f"there is data for '{name}', which is not a source.", suggest(name, sources))
    return [_feed(own, design.netlist, inputs) for own in endpoints]


def _endpoints(graph: NetGraph, design: BalancedDesign) -> Iterator[Endpoint]:
    scenario = design.netlist.scenario
    for node in graph.nodes:
        name = node.name
        if isinstance(node, NetTerminal):
            source = scenario.sources.get(name)
            width = max((source or scenario.sinks[name]).width, 8 * node.dtype.bytes)
            own = Endpoint(name, node.sends, node.dtype, design.counts[name], (name,), width=width, where=node.where)
            if source:
                own = replace(
                    own, instances=source.instances, group=source.group, unused=source.unused, data=source.data
                )
            yield own
        elif isinstance(node, NetBuffer) and node.hosted:
            fills, copies = design.counts[name], node.copy_names
            actors, width = tuple(port.name for port in node.ports), 8 * max(WORD_BYTES, node.dtype.bytes)
            words = node.words * fills
            yield Endpoint(name, not node.writers, node.dtype, words, actors, copies, fills, width, where=node.where)


def _feed(endpoints: list[Endpoint], netlist: Netlist, inputs: Mapping[str, ArrayLike]) -> Feed:
    given = {e: data for e in endpoints if e.sends and (data := _load(e, netlist, inputs))}
    samples = {e: len(data.values) // e.dtype.components for e, data in given.items()}
    holds = {e: samples[e] // e.samples for e in given}
    iterations = netlist.scenario.iterations or max(1, min(holds.values(), default=DEFAULT_ITERATIONS))
    warnings = [warning for data in given.values() for warning in data.warnings]
    for endpoint, data in given.items():
        each, has = endpoint.samples, samples[endpoint]
        asked = f"{iterations:,} iterations of {each:,} take" if iterations > 1 else "an iteration takes"
        counts = f"{has:,} samples, and {asked} {each * iterations:,}"
        if has < each * iterations:
            fix = "Add samples" + (f", or set iterations: {holds[endpoint]}." if holds[endpoint] else ".")
            raise InputError(f"the data for {endpoint.name} is too short: it has {counts}.", fix, data.end)
        if has > each * iterations and not netlist.scenario.iterations:
            cause = f"the end of the data for {endpoint.name} is not used: it has {counts}."
            warnings.append(Problem("data", cause, "", endpoint.name, data.end))
    fed = tuple(replace(e, values=given[e].values) if e in given else e for e in endpoints)
    rests = {e.name: data.rests for e, data in given.items() if data.rests}
    filled = {e.name: data.filled for e, data in given.items() if data.filled < 1}
    return Feed(fed, iterations, rests, tuple(warnings), filled)


def _load(endpoint: Endpoint, netlist: Netlist, inputs: Mapping[str, ArrayLike]) -> _Data | None:
    name, node = endpoint.name, netlist.nodes[endpoint.name]
    if name in inputs:
        return _Data(_exact_components(inputs[name], endpoint))
    source = netlist.scenario.sources.get(name)
    path = (source or netlist.scenario.buffers[name]).file
    if path is None:
        return None
    plio = node if isinstance(node, NetTerminal) and not node.gmio else None
    width, where = endpoint.width if plio else None, netlist.where(name, "file")
    if packets := netlist.packet_files.get(name):
        data, values = packets.data, packets.components(endpoint.dtype.component)
    else:
        data = read_plio(path, endpoint.dtype, width, hex=bool(source and source.hex), where=where)
        values = data.values
    filled = Fraction(len(data.values), len(data.values) + data.missing) if len(values) else Fraction(1)
    rests = None
    if data.stalls:
        if not plio or plio.pace.interval:
            cause = f"{path} has STALL rows, but {name} is real-time or not a PLIO, so it cannot rest."
            raise InputError(cause, "Remove the STALL rows, or the sample_rate.", where)
        # They come round with the file's whole iterations, so that they keep their phase.
        words = values.nbytes // WORD_BYTES // endpoint.words * endpoint.words
        beats = -(-words * data.values.nbytes // max(1, values.nbytes) // plio.pace.beat_words)
        rests = _rests(data.stalls, beats, filled)
    return _Data(values, f"{path}:{data.lines}", rests, data.warnings, filled if plio and not packets else Fraction(1))


def _rests(stalls: Mapping[int, int], beats: int, filled: Fraction) -> Rests | None:
    """The stalls within so many beats. Short beats count as fewer full ones, on a clock that is as much slower."""
    edges = Counter[int]()
    for beat, count in stalls.items():
        edges[math.floor(beat * filled)] += math.ceil(count * filled)
    pauses = tuple(sorted((beat, count) for beat, count in edges.items() if beat <= beats))
    return Rests(beats, pauses) if pauses else None


def _exact_components(samples: ArrayLike, endpoint: Endpoint) -> NDArray[Any]:
    dtype = endpoint.dtype
    try:
        given = np.asarray(samples).reshape(-1)
    except ValueError:
        cause = f"the data for {endpoint.name} has rows of different lengths."
        raise InputError(cause, "Give one flat list or array of samples.") from None
    if np.can_cast(given.dtype, np.complex128 if dtype.components == 2 else np.float64, "same_kind"):
        with np.errstate(invalid="ignore"):  # of a NaN, which the comparison refuses
            values = dtype.from_samples(given)
        if dtype.is_float or np.array_equal(dtype.to_samples(values), given):
            return values
    raise InputError(f"the data for {endpoint.name} has values that are not {dtype.name}.", "Round or scale them.")
