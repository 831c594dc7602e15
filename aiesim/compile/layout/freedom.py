"""What holds for every placement that the pins allow: the boundaries that streams must cross, and their least hops."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from aiesim.compile.design import BalancedDesign
from aiesim.compile.layout.streams import stream_route
from aiesim.compile.netlist.cores import addressable
from aiesim.compile.netlist.parts import DmaPort, NetEnd, NetPort, NetStream, NetTerminal
from aiesim.compile.place.interface import interface_ports
from aiesim.compile.placement import compute_site, memory_site
from aiesim.compile.route.flows import Flow, SwitchPort
from aiesim.compile.route.proof import Proof, Rectangle, StreamDemand, crowded_boundary, crowded_interface
from aiesim.compile.route.switches import rows_between, rows_of
from aiesim.connectivity import connected
from aiesim.machine.memory import Site
from aiesim.machine.routes import Route

_ANYWHERE = SwitchPort(0, 0, "core")  # stands for an end inside the array, where only interface ports are counted


class Freedom:
    def __init__(self, design: BalancedDesign, pl_columns: tuple[int, ...]) -> None:
        self.design, self.interface = design, interface_ports(design, pl_columns)
        self.netlist, self.device = design.netlist, design.netlist.device

    def block(self, end: NetEnd) -> Rectangle:
        """The switch of this end lies somewhere in it."""
        device, netlist, east = self.device, self.netlist, self.device.columns - 1
        if port := self.interface.get(end.name):
            return Rectangle(Site(min(port.columns), 0), Site(max(port.columns), 0))
        buffer = netlist.buffer_of[end] if isinstance(end, DmaPort) else None
        if buffer and buffer.tile == "memory":
            if not buffer.pin:
                return Rectangle(memory_site((0, 0)), Site(east, device.memory_rows))
            column, row = memory_site(buffer.pin)
            if max(len(buffer.writers), len(buffer.readers)) > device.memory.channels:  # it borrows its neighbours'
                return Rectangle(Site(max(column - 1, 0), row), Site(min(column + 1, east), row))
            return Rectangle(Site(column, row), Site(column, row))
        assert not isinstance(end, NetTerminal)
        core = netlist.kernels[end.node].pin
        if buffer and buffer.pin:
            tiles = [buffer.pin]
        elif core:
            tiles = addressable(core, device) if buffer else [core]
        else:
            return Rectangle(compute_site((0, 0), device), Site(east, rows_of(device) - 1))
        columns, rows = zip(*tiles, strict=True)
        return Rectangle(
            compute_site((min(columns), min(rows)), device), compute_site((max(columns), max(rows)), device)
        )

    def proofs(self) -> list[Proof]:
        """Those that no placement can be routed."""
        demands = list(self._demands())
        found = crowded_boundary(demands, self.device), crowded_interface([d.flow for d in demands], self.device)
        return [proof for proof in found if proof]

    def _demands(self) -> Iterator[StreamDemand]:
        streams = [stream for stream in self.design.streams if not stream.cascade]
        # Packets may share a wire if they have one source, one target or one shared stream.
        links = [(s.source.name, s.target.name) for s in streams if s.packet_id is not None]
        links += [(s.source.name, f"stream {s.shared_stream}") for s in streams if s.shared_stream]
        families = connected([*(s.source.name for s in streams), *(second for _, second in links)], links)
        group = {name: number for number, names in enumerate(families) for name in names}
        for stream in streams:
            source, target = (self.interface.get(end.name, _ANYWHERE) for end in (stream.source, stream.target))
            flow = Flow(stream.source.name, source, (target,), where=stream.where)
            yield StreamDemand(flow, self.block(stream.source), (self.block(stream.target),), group[flow.name])

    def least_hops(self, stream: NetStream) -> int:
        first, second = self.block(stream.source), self.block(stream.target)
        columns = max(first.first.column - second.last.column, second.first.column - first.last.column, 0)
        rows = [range(block.first.row, block.last.row + 1) for block in (first, second)]
        hops = columns + min(rows_between(self.device, a, b, columns > 0) for a in rows[0] for b in rows[1])
        between_cores = isinstance(stream.source, NetPort) and isinstance(stream.target, NetPort)
        return max(hops, 1) if between_cores else hops

    def shortest_routes(self) -> tuple[Route, ...]:
        """Each holds the fewest words that any router could leave it. A broadcast may fork in its consumer's switch."""
        branches = Counter((stream.source, stream.packet_id) for stream in self.design.streams)
        routes = []
        for stream in self.design.streams:
            forked = branches[stream.source, stream.packet_id] > 1
            hops = 0 if forked or stream.cascade else self.least_hops(stream)
            routes.append(replace(stream_route(stream, []), hops=hops, forked=forked))
        return tuple(routes)


def has_loops(design: BalancedDesign) -> bool:
    """Whether two paths join any two nodes, in either direction. If not, no stream's depth can cause a deadlock."""
    netlist = design.netlist
    joins = len(netlist.edges) + len(netlist.ties)
    return joins + len(design.graphs) > len(netlist.nodes) - len(netlist.kernels) + len(netlist.cores)
