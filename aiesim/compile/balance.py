"""The balance equations: how often each node fires in one iteration."""

import math
from collections.abc import Iterable
from fractions import Fraction

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetEdge, NetEnd, NetKernel, Netlist, NetNode, NetTerminal
from aiesim.compile.netlist.shares import Ratios, firing_ratios
from aiesim.compile.refusal import refuse_if_any
from aiesim.connectivity import connected, spread
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem

_CHANGE = "Change or remove repetition_count."


def _least_whole(shares: Iterable[Fraction]) -> Fraction:
    """The least factor that makes whole numbers of them all."""
    shares = list(shares)
    return Fraction(math.lcm(*(s.denominator for s in shares)), math.gcd(*(s.numerator for s in shares)))


def balance(netlist: Netlist) -> BalancedDesign:
    """Raises NoProgram."""
    counts: dict[str, int] = {}
    problems = []
    edges = (*netlist.edges, *netlist.ties)
    ratios = firing_ratios(edges)
    for names in connected(netlist.nodes, [(edge.producer, edge.consumer) for edge in edges]):
        solved = _solve(names, ratios, netlist)
        if isinstance(solved, Problem):
            problems.append(solved)
        else:
            counts |= solved
    refuse_if_any(*problems)
    return BalancedDesign(netlist, counts)


def _solve(names: list[str], ratios: Ratios, netlist: Netlist) -> dict[str, int] | Problem:
    scenario, nodes = netlist.scenario, [netlist.nodes[name] for name in names]
    entries = {name: scenario.kernels.get(name) or scenario.buffers.get(name) for name in names}
    stated = {name: Fraction(e.repetition_count) for name, e in entries.items() if e and e.repetition_count}
    firings = spread(ratios.__getitem__, stated or {names[0]: Fraction(1)})
    units = {node.name: _unit(node, netlist) for node in nodes}
    if not stated:
        scale = _least_whole(firings[name] / units[name] for name in names)
        terminals = [node for node in nodes if isinstance(node, NetTerminal)]
        # Where nothing has a block size, a beat is the iteration.
        if len(terminals) == len(nodes) and not any(name in netlist.packets for name in names):
            scale *= max(node.pace.beat_words // units[node.name] for node in terminals) or 1
        firings = {name: count * scale for name, count in firings.items()}
    for edge in (edge for name in names for edge in netlist.edges_at[name] if edge.producer == name):
        supplied, needed = firings[edge.producer] * edge.supplied, firings[edge.consumer] * edge.needed
        if supplied != needed:
            return _unbalanced(edge, supplied, needed, bool(stated))
    for name, count in firings.items():
        if count % units[name]:
            if name in stated:
                cause = f"{name} makes {count} calls an iteration, but its asynchronous ports repeat every "
                return Problem(
                    "rates", f"{cause}{units[name]}.", _CHANGE, name, netlist.where(name, "repetition_count")
                )
            # The edge to blame is the one by which the count was derived.
            edges = (edge for known in firings for edge in _edges_and_ties(known, netlist))
            return _fractional(name, count, units[name], next(e for e in edges if name in (e.producer, e.consumer)))
    return {name: int(count) for name, count in firings.items()}


def _edges_and_ties(name: str, netlist: Netlist) -> list[NetEdge]:
    return [*netlist.edges_at[name], *(tie for tie in netlist.ties if name in (tie.producer, tie.consumer))]


def _unit(node: NetNode, netlist: Netlist) -> int:
    """An iteration holds whole samples, and whole rounds of a kernel's asynchronous ports or a source's packets."""
    if isinstance(node, NetKernel):
        return node.round
    packets = sum(packet.words for packet in netlist.packets.get(node.name, ())) or 1
    return math.lcm(packets, max(1, node.dtype.bytes // WORD_BYTES)) if isinstance(node, NetTerminal) else 1


def _samples(words: Fraction, end: NetEnd) -> str:
    return f"{float(words * WORD_BYTES / end.dtype.bytes):.10g}"


def _unbalanced(edge: NetEdge, supplied: Fraction, needed: Fraction, stated: bool) -> Problem:
    cause = (
        f"{edge.output.name} supplies {_samples(supplied, edge.input)} samples an iteration, "
        f"but {edge.input.name} needs {_samples(needed, edge.input)}."
    )
    fix = "Change a port's size or pattern on one of the paths that meet here."
    if stated:
        fix = "Change a size or a pattern, or remove repetition_count so that the counts follow from the rates."
    return Problem("rates", cause, fix, edge.input.name, edge.where)


def _fractional(name: str, count: Fraction, unit: int, edge: NetEdge) -> Problem:
    end, words = (edge.input, edge.needed) if edge.consumer == name else (edge.output, edge.supplied)
    moved, block = _samples(count * words, end), _samples(unit * words, end)
    cause = f"{edge.output.name} supplies {moved} samples an iteration, but {end.name} needs a multiple of {block}."
    if end is edge.output:
        cause = f"{edge.input.name} needs {moved} samples an iteration, but {end.name} supplies a multiple of {block}."
    return Problem("rates", cause, _CHANGE, end.name, edge.where)
