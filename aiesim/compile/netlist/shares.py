"""What share of a split or a merge each branch has, for the balance equations."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from aiesim.compile.netlist.parts import NetEdge, NetNode, NetPacket, NetStream, NetTerminal
from aiesim.connectivity import spread

Ratios = dict[str, list[tuple[str, Fraction]]]  # a node's neighbours, with their firings for one of its own


def share_packets(
    edges: Sequence[NetEdge],
    streams: Sequence[NetStream],
    rounds: Mapping[str, tuple[NetPacket, ...]],
    nodes: Mapping[str, NetNode],
) -> tuple[tuple[NetEdge, ...], tuple[NetEdge, ...]]:
    """The edges with their shares, and ties between the senders of each shared stream, which iterate together."""
    packets = {(stream.source.name, stream.target.name): stream for stream in streams if stream.packet_id is not None}
    shared, sizes = list(edges), dict[int, Fraction]()
    merges: dict[str, list[int]] = defaultdict(list)
    sharers: dict[str, list[int]] = defaultdict(list)
    ordered = set()
    for place, edge in enumerate(edges):
        if stream := packets.get((edge.output.name, edge.input.name)):
            everything = rounds[edge.output.name]
            own = [packet.words for packet in everything if packet.id == stream.packet_id]
            shared[place] = replace(edge, supplied=edge.supplied * sum(own) / sum(each.words for each in everything))
            sizes[place] = Fraction(sum(own), len(own))
            merges[edge.input.name].append(place)
            if stream.merge_order is not None:
                ordered.add(edge.input.name)
            if stream.shared_stream:
                sharers[stream.shared_stream].append(place)
    merges = {name: places for name, places in merges.items() if len(places) > 1}
    ratios = firing_ratios(edge for edge in shared if edge.input.name not in merges)
    for name in sorted(merges, key=lambda name: name not in ordered):
        own_edges, own_sizes = [shared[place] for place in merges[name]], [sizes[place] for place in merges[name]]
        flows = own_sizes if name in ordered else _flows(own_edges, own_sizes, ratios, nodes)
        for place, edge, flow in zip(merges[name], own_edges, flows, strict=True):
            shared[place] = replace(edge, needed=edge.needed * flow / sum(flows))
            _add_ratio(ratios, shared[place])
    ties = []
    for places in sharers.values():
        flows = _flows([shared[place] for place in places], [sizes[place] for place in places], ratios, nodes)
        for (first, flow), (second, other_flow) in pairwise(zip((shared[n] for n in places), flows, strict=True)):
            tie = replace(
                first, consumer=second.producer, input=second.output, needed=second.supplied * flow / other_flow
            )
            ties.append(tie)
            _add_ratio(ratios, tie)
    return tuple(shared), tuple(ties)


def firing_ratios(edges: Iterable[NetEdge]) -> Ratios:
    ratios: Ratios = defaultdict(list)
    for edge in edges:
        _add_ratio(ratios, edge)
    return ratios


def _add_ratio(ratios: Ratios, edge: NetEdge) -> None:
    ratios[edge.producer].append((edge.consumer, edge.supplied / edge.needed))
    ratios[edge.consumer].append((edge.producer, edge.needed / edge.supplied))


def _flows(edges: list[NetEdge], sizes: list[Fraction], ratios: Ratios, nodes: Mapping[str, NetNode]) -> list[Fraction]:
    """The words of each branch in the same time. Where neither the graph nor sample rates decide, a packet of each."""
    firings: dict[str, Fraction] = {}
    timed: dict[str, Fraction | None] = {}  # by node: the cycles of those firings, if it is tied to a real-time port
    for edge, size in zip(edges, sizes, strict=True):
        if edge.producer not in firings:
            tied = spread(ratios.__getitem__, {edge.producer: size / edge.supplied})
            ports = (node for name in tied if isinstance(node := nodes[name], NetTerminal))
            due = next((tied[port.name] * cycles for port in ports if (cycles := port.pace.due_cycles(1))), None)
            firings, timed = firings | tied, timed | dict.fromkeys(tied, due)
    longest = max((cycles for edge in edges if (cycles := timed[edge.producer])), default=Fraction(1))
    return [firings[edge.producer] * edge.supplied * longest / (timed[edge.producer] or longest) for edge in edges]
