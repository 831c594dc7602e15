"""Adds headers and arbiters to a machine program whose ports count only the data of their packets."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import cycle

from aiesim.compile.arbiters import Sharing, add_arbiters
from aiesim.compile.netlist.pacing import narrowed_pace, scaled_pace
from aiesim.compile.netlist.parts import DmaPort, Netlist, NetPacket
from aiesim.machine.core import Core, CorePort, Step, StepLoop
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Packet
from aiesim.machine.program import Machine

Rounds = Mapping[str, tuple[NetPacket, ...]]

_ORDERED_INPUTS = 4  # that one arbiter's list can hold


def switch_packets(machine: Machine, netlist: Netlist) -> Machine:
    if not (rounds := netlist.packets):
        return machine
    streams = {(stream.source.name, stream.target.name): stream for stream in netlist.streams}
    routes, sharing = [], {}
    crossing: dict[str, Counter[int]] = {port.name: Counter() for port in machine.pl_ports}  # packets, by their size
    for route in machine.routes:
        stream = streams[route.source, route.target]
        if stream.packet_id is not None:
            route = replace(route, keeps_header=route.target in crossing)
            sharing[route] = Sharing(stream.merge_order, stream.shared_stream)
            if route.keeps_header:
                crossing[route.target] += _sizes(route.source, machine, rounds, stream.packet_id)
        routes.append(route)
    crossing |= {name: _sizes(name, machine, rounds) for name in crossing if name in rounds}
    with_headers = replace(
        machine,
        channels=tuple(_channel(each, rounds[each.name]) if each.name in rounds else each for each in machine.channels),
        cores=tuple(_core(core, rounds) for core in machine.cores),
        pl_ports=tuple(_pl_port(port, crossing[port.name], rounds.get(port.name, ())) for port in machine.pl_ports),
        routes=tuple(routes),
    )
    return add_arbiters(with_headers, sharing)


def end_beats_with_passes(machine: Machine, netlist: Netlist) -> Machine:
    """A channel ends each pass with TLAST even on a circuit, so a PLIO may get a short beat there."""
    passes = {
        stream.target.name: stream.source.transfer.words
        for stream in netlist.streams
        if isinstance(stream.source, DmaPort) and stream.packet_id is None
    }

    def paced(port: PlPort) -> PlPort:
        words = passes.get(port.name, 0)
        return _pl_port(port, Counter({words: port.words // words}), header=0) if words % port.pace.beat_words else port

    return replace(machine, pl_ports=tuple(map(paced, machine.pl_ports)))


def packet_caveats(machine: Machine) -> Iterator[str]:
    for arbiter in machine.arbiters:
        if arbiter.ordered and len(arbiter.inputs) > _ORDERED_INPUTS:
            merge = f"the ordered merge into {arbiter.outputs[0].route.target}"
            yield f"AMD's compiler may refuse {merge}, since one arbiter orders at most {_ORDERED_INPUTS} inputs."
            return


def _sizes(sender: str, machine: Machine, rounds: Rounds, packet_id: int | None = None) -> Counter[int]:
    """How many packets of each size it sends in an iteration."""
    times = machine.words(sender) // sum(packet.words for packet in rounds[sender])
    sizes = Counter(packet.words for packet in rounds[sender] if packet_id in (None, packet.id))
    return Counter({size: count * times for size, count in sizes.items()})


def _with_headers(packets: tuple[NetPacket, ...]) -> tuple[Packet, ...]:
    return tuple(Packet(packet.id, 1 + packet.words) for packet in packets)


def _grown(words: int, packets: tuple[NetPacket, ...]) -> int:
    return words + words // sum(packet.words for packet in packets) * len(packets) if packets else words


def _channel(channel: Channel, packets: tuple[NetPacket, ...]) -> Channel:
    """Where the ids differ, the BDs stand in the order of the packets."""
    ids = cycle(packet.id for packet in packets)
    bds = tuple(replace(bd, packet_id=next(ids)) if bd.addressing.length else bd for bd in channel.bds)
    return replace(channel, bds=bds, words=_grown(channel.words, packets))


def _core(core: Core, rounds: Rounds) -> Core:
    sending = {port.name: rounds[port.name] for port in core.ports if port.kind == "stream" and port.name in rounds}

    def port(old: CorePort) -> CorePort:
        packets = sending.get(old.name, ())
        return replace(old, words=_grown(old.words, packets), packets=_with_headers(packets))

    def item(old: Step | StepLoop) -> Step | StepLoop:
        if isinstance(old, StepLoop):
            return replace(old, body=tuple(map(item, old.body)))
        moves = (replace(move, words=_grown(move.words, sending.get(move.port, ()))) for move in old.moves)
        return replace(old, moves=tuple(moves))

    if not sending:
        return core
    routines = tuple(replace(routine, ports=tuple(map(port, routine.ports))) for routine in core.routines)
    return replace(core, routines=routines, program=replace(core.program, body=tuple(map(item, core.program.body))))


def _pl_port(port: PlPort, sizes: Counter[int], sent: tuple[NetPacket, ...] = (), header: int = 1) -> PlPort:
    """A packet ends its beat, however short that is."""
    if not sizes:
        return port
    width, words = port.pace.beat_words, port.words + header * sizes.total()
    filled = width * sum(count * -(-(header + size) // width) for size, count in sizes.items())
    pace = scaled_pace(port.pace, Fraction(filled, words), Fraction(port.words, words))
    if not (port.sends or pace.interval):
        pace = narrowed_pace(pace, math.gcd(width, *(header + size for size in sizes)))
    return replace(port, pace=pace, words=words, packets=_with_headers(sent))
