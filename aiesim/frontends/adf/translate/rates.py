"""Assumes how much each stream and asynchronous port moves, which only a kernel's code decides.

As in ADF, the synchronous ports and the repetition counts set how often each node fires. The other ports then get the
rates that balance. Where no whole numbers do, a part of the graph without repetition counts fires more often.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

from aiesim.connectivity import spread
from aiesim.device.dtypes import WORD_BYTES
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Entry, Link

_STREAM_SAMPLES = 256  # a call, where nothing suggests a number
_PASSES = 32


@dataclass(eq=False)
class _Part:
    """Nodes whose firings are tied together by synchronous ports."""

    firings: dict[AdfNode, int]
    stated: bool


@dataclass(eq=False)
class _Net:
    """An output, or one branch of its split, and its inputs. `known` has the bytes of one use of each sized port."""

    known: dict[AdfPort, int] = field(default_factory=dict)
    streams: list[AdfPort] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    @property
    def synchronous(self) -> list[AdfPort]:
        return [port for port in self.known if not port.argument.get("async")]

    @property
    def asynchronous(self) -> list[AdfPort]:
        return [port for port in self.known if port.argument.get("async")]


def assume_rates(graph: AdfGraph) -> None:
    nets = _nets(graph)
    parts = _parts(graph, nets)

    def firings(port: AdfPort) -> int:
        return parts[port.node].firings[port.node]

    def setter(net: _Net) -> AdfPort:
        """The port that decides the bytes of an iteration."""
        return min(net.synchronous[:1] or net.known, key=lambda port: firings(port) * net.known[port])

    def fire_more(port: AdfPort, other: AdfPort, multiple: int, now: int) -> bool:
        part, factor = parts[port.node], multiple // math.gcd(multiple, now)
        if factor == 1 or part.stated or part is parts[other.node]:
            return False
        part.firings = {node: count * factor for node, count in part.firings.items()}
        return True

    def adjust(net: _Net) -> bool:
        first = setter(net)
        flow = firings(first) * net.known[first]
        return any(fire_more(p, first, flow, firings(p) * net.known[p]) for p in net.asynchronous) or any(
            fire_more(first, p, firings(p) * _grain(p), flow) for p in net.streams
        )

    sized = [net for net in nets if net.known]
    for _ in range(_PASSES):
        if not sum(map(adjust, sized)):
            break
    flows: dict[_Net, int] = {}
    sizes: dict[AdfPort, list[int]] = defaultdict(list)  # of a stream, for each of its branches
    free = [net for net in nets if not net.known and net.streams]
    for net in [*sized, *sorted(free, key=lambda net: not net.links[0].packet_words)]:
        if net.known:
            flow = firings(setter(net)) * net.known[setter(net)]
        else:
            step = math.lcm(*(firings(port) * _grain(port) for port in net.streams))
            packet = firings(net.streams[0]) * net.links[0].packet_words * WORD_BYTES
            flow = step * -(-(packet or _likely_bytes(net.streams, parts)) // step)
        flows[net] = flow
        for port in net.streams:
            port.entry["size"] = max(1, flow // (firings(port) * port.dtype.bytes))
            sizes[port].append(port.entry["size"])
        for port in net.asynchronous:
            _assume_use(port, max(1, firings(port) * net.known[port] // flow), graph)
    for port, own in sizes.items():
        port.entry |= {"size": sum(own), "assumed": True}
        graph.assumed.add(str(port), f"a {port.entry['kind']}, moving {sum(own)} samples a call", port.node.where)
    _size_packets(flows, firings)


def _size_packets(flows: dict[_Net, int], firings: Callable[[AdfPort], int]) -> None:
    """A stream or a source sends to its branches in turn, so those that take more need longer packets."""
    splits: dict[AdfPort, list[_Net]] = defaultdict(list)
    for net in flows:
        splits[net.links[0].start].append(net)
    for sender, nets in splits.items():
        if sender in nets[0].streams:
            packets, usual = firings(sender), [flows[nets[0]] // firings(sender)] * len(nets)
        elif sender.node.is_terminal and "file" not in sender.node.entry:
            usual = [_block_bytes(net.links[0]) for net in nets]
            packets = math.gcd(*(max(1, flows[net] // size) for net, size in zip(nets, usual, strict=True)))
        else:
            continue
        sizes = [flows[net] // packets for net in nets]
        for net, size in zip(nets, sizes, strict=True) if len(nets) > 1 and sizes != usual else ():
            net.links[0].entry["packet_size"] = max(1, size // sender.dtype.bytes)


def _block_bytes(link: Link) -> int:
    return max(1, _samples(link.end, link.entry.get("write", []))) * link.end.dtype.bytes


def _assume_use(port: AdfPort, every: int, graph: AdfGraph) -> None:
    port.entry["assumed"], use = True, "used in every call"
    if every > 1 and port.side == "in":
        port.entry |= {"every": every, "hold": every}
        use = f"acquired once and kept for {every} calls"
    elif every > 1:
        port.entry |= {"every": every, "at_call": every - 1}
        use = f"written in the last of every {every} calls"
    graph.assumed.add(str(port), f"asynchronous, and {use}", port.node.where)


def _grain(port: AdfPort) -> int:
    return max(port.dtype.bytes, WORD_BYTES)


def _likely_bytes(streams: list[AdfPort], parts: dict[AdfNode, _Part]) -> int:
    """A stream is taken to move as many samples as another port of its kernel."""
    for port in streams:
        for other in port.node.ports.values():
            if "size" in other.entry:
                return int(parts[port.node].firings[port.node] * other.entry["size"] * port.dtype.bytes)
    return parts[streams[0].node].firings[streams[0].node] * _STREAM_SAMPLES * streams[0].dtype.bytes


def _samples(port: AdfPort, tilings: list[Entry]) -> int:
    if not tilings:
        return int(port.entry.get("size") or math.prod(port.node.entry.get("shape", ())))
    return sum(
        math.prod(each.get("sizes") or each["tiling_dimension"])
        * math.prod(loop["wrap"] for loop in each.get("tile_traversal", ()))
        * each.get("repetition", 1)
        for each in tilings
    )


def _nets(graph: AdfGraph) -> list[_Net]:
    nets: dict[tuple[AdfPort, int | None], _Net] = defaultdict(_Net)
    branches: dict[AdfPort, set[object]] = defaultdict(set)
    for link in graph.links:
        branches[link.start].add(link.entry.get("packet_id"))
        branches[link.end].add(link)
    for link in graph.links:
        net = nets[link.start, link.entry.get("packet_id")]
        net.links.append(link)
        for port, key, branch in ((link.start, "read", "packet_id"), (link.end, "write", "merge_order")):
            tilings = link.entry.get(key, [])
            own = [each for each in tilings if each.get("packet_port_id", -1) == link.entry.get(branch)]
            if port.node.kind == "kernel" and "size" not in port.entry:
                if port not in net.streams[:1]:  # the sender comes first, and is on each link
                    net.streams.append(port)
            elif not port.node.is_terminal:
                shared_by = 1 if own else len(branches[port])
                # A size of 0 is refused later.
                net.known[port] = max(1, _samples(port, own or tilings) * port.dtype.bytes // shared_by)
    return list(nets.values())


def _parts(graph: AdfGraph, nets: list[_Net]) -> dict[AdfNode, _Part]:
    ratios: dict[AdfNode, list[tuple[AdfNode, Fraction]]] = defaultdict(list)
    for net in nets:
        tied = net.synchronous
        for one, two in pairwise(tied):
            ratios[one.node].append((two.node, Fraction(net.known[one], net.known[two])))
            ratios[two.node].append((one.node, Fraction(net.known[two], net.known[one])))
    parts: dict[AdfNode, _Part] = {}
    for first in sorted(graph.nodes, key=lambda node: "repetition_count" not in node.entry):
        if first in parts:
            continue
        rates = spread(ratios.__getitem__, {first: Fraction(max(1, first.entry.get("repetition_count", 1)))})
        scale = math.lcm(*(rate.denominator for rate in rates.values()))
        part = _Part({node: int(rate * scale) for node, rate in rates.items()}, "repetition_count" in first.entry)
        parts |= dict.fromkeys(rates, part)
    return parts
