"""The balance equations: how often each node fires in one iteration."""

import math
from collections import deque
from fractions import Fraction

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.mapping.netlist import Edge, Netlist, Node
from aiesim.mapping.program import Channel, Kernel, KernelPort, Memory, PlPort, StreamEnd


def words_per_firing(end: StreamEnd) -> Fraction:
    """A PL port fires once a word, a buffer once a fill, and a kernel once a call."""
    if isinstance(end, KernelPort):
        dma = end.memory and (end.memory.readers if end.output else end.memory.writers)[0]
        return Fraction(dma.transfer.words if isinstance(dma, Channel) else end.words, end.every)
    return Fraction(end.transfer.words if isinstance(end, Channel) else 1)


def balance(nodes: list[Node], edges: dict[Node, list[Edge]], netlist: Netlist) -> Problem | None:
    """Sets the firing counts of one connected graph."""
    stated = {node: given for node in nodes if (given := _repetition_count(node, netlist))}
    firings = {node: Fraction(count) for node, count in (stated or {nodes[0]: 1}).items()}
    derived_from: dict[Node, Edge] = {}
    queue = deque(firings)
    while queue:
        for edge in edges[queue.popleft()]:
            ratio = words_per_firing(edge.output) / words_per_firing(edge.input)
            for new, known, factor in (edge.consumer, edge.producer, ratio), (edge.producer, edge.consumer, 1 / ratio):
                if new not in firings:
                    firings[new], derived_from[new] = firings[known] * factor, edge
                    queue.append(new)
    units = {node: _unit(node, netlist) for node in nodes}
    if not stated:
        shares = [firings[node] / units[node] for node in nodes]
        scale = Fraction(math.lcm(*(s.denominator for s in shares)), math.gcd(*(s.numerator for s in shares)))
        if all(isinstance(node, PlPort) for node in nodes):  # nothing has a block size, so a beat is the iteration
            scale *= max(node.pace.beat_words // units[node] for node in nodes if isinstance(node, PlPort)) or 1
        firings = {node: count * scale for node, count in firings.items()}
    for edge in (edge for node in nodes for edge in edges[node] if edge.producer is node):
        supplied = firings[edge.producer] * words_per_firing(edge.output)
        needed = firings[edge.consumer] * words_per_firing(edge.input)
        if supplied != needed:
            return _unbalanced(edge, supplied, needed, bool(stated), netlist)
    for node, count in firings.items():
        if count % units[node]:
            return _fractional(node, count, units[node], derived_from.get(node), netlist)
    for node, count in firings.items():
        _set_firings(node, int(count))
    return None


def _repetition_count(node: Node, netlist: Netlist) -> int | None:
    if isinstance(node, PlPort):
        return None
    stated = netlist.scenario.kernels if isinstance(node, Kernel) else netlist.scenario.buffers
    return stated[node.name].repetition_count


def _unit(node: Node, netlist: Netlist) -> int:
    """An iteration holds whole samples, and whole rounds of a kernel's asynchronous ports."""
    if isinstance(node, Kernel):
        return node.round
    return max(1, netlist.endpoints[node].dtype.bytes // WORD_BYTES) if isinstance(node, PlPort) else 1


def _set_firings(node: Node, count: int) -> None:
    if isinstance(node, PlPort):
        node.words = count
    elif isinstance(node, Memory):
        node.fills = count
    else:
        node.calls = count
        for port in node.ports:
            if port.memory:
                port.memory.fills = port.uses(count)


def _samples(words: Fraction, end: StreamEnd, netlist: Netlist) -> str:
    holder = netlist.endpoints[end] if isinstance(end, PlPort) else end.memory if isinstance(end, Channel) else end
    return f"{float(words * WORD_BYTES / holder.dtype.bytes):.10g}"


def _unbalanced(edge: Edge, supplied: Fraction, needed: Fraction, stated: bool, netlist: Netlist) -> Problem:
    cause = (
        f"{edge.output.name} supplies {_samples(supplied, edge.input, netlist)} samples an iteration, "
        f"but {edge.input.name} needs {_samples(needed, edge.input, netlist)}."
    )
    fix = "Change a port's size or pattern on one of the paths that meet here."
    if stated:
        fix = "Change a size or a pattern, or remove repetition_count so that the counts follow from the rates."
    return Problem("rates", cause, fix, edge.input.name, edge.where)


def _fractional(node: Node, count: Fraction, unit: int, edge: Edge | None, netlist: Netlist) -> Problem:
    fix = "Change or remove repetition_count."
    if edge is None:
        cause = f"{node.name} makes {count} calls an iteration, but its asynchronous ports repeat every {unit}."
        return Problem("rates", cause, fix, node.name, netlist.where(node.name, "repetition_count"))
    end = edge.input if edge.consumer is node else edge.output
    moved, block = (_samples(firings * words_per_firing(end), end, netlist) for firings in (count, Fraction(unit)))
    cause = f"{edge.output.name} supplies {moved} samples an iteration, but {end.name} needs a multiple of {block}."
    if end is edge.output:
        cause = f"{edge.input.name} needs {moved} samples an iteration, but {end.name} supplies a multiple of {block}."
    return Problem("rates", cause, fix, end.name, edge.where)
