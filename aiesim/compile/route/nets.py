"""Flows as the router works on them: one net for each source and packet id, in an order of their own."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from aiesim.compile.route.flows import Flow, FlowEnd, InterfacePort, SwitchPort
from aiesim.compile.route.switches import SwitchGraph, hops_between, south_ports
from aiesim.device.model import MAX_PACKET_ID
from aiesim.errors import Problem
from aiesim.machine.memory import Site

Ports = tuple[int, ...]  # what an end occupies: the port that carries its stream, and the other one of a pair
Path = list[tuple[int, int]]  # a slave and a master for each crossing


@dataclass(eq=False)
class NetPin:
    """An end of one or more nets, as in a circuit's netlist. It need not be pinned to a tile."""

    end: FlowEnd
    choices: list[Ports]
    row: int
    columns: tuple[int, ...]
    nets: list["Net"] = field(default_factory=list)

    @property
    def fixed(self) -> bool:
        return isinstance(self.end, SwitchPort)


@dataclass(eq=False)
class Net:
    source: NetPin
    packet_id: int | None
    flows: list[Flow] = field(default_factory=list)
    targets: dict[NetPin, int] = field(default_factory=dict)  # with the switch FIFOs on the branch to each
    apart: set["Net"] = field(default_factory=set)  # may share no arbiter with it
    least_hops: int = 0  # to its furthest target

    @property
    def name(self) -> str:
        return self.flows[0].name

    def belongs_with(self, other: "Net") -> bool:
        stream = self.flows[0].shared_stream
        if self.source is other.source or (stream and stream == other.flows[0].shared_stream):
            return True
        return not self.targets.keys().isdisjoint(other.targets)

    def may_join(self, other: "Net") -> bool:
        """Packets of one id cannot be told apart, so they may meet only if they never part again."""
        same = self.packet_id == other.packet_id and self.targets == other.targets
        return same and list(self.targets.values()) == [0]


class Unroutable(Exception):
    def __init__(self, cause: str, fix: str, flows: Sequence[Flow], proved: bool = True) -> None:
        super().__init__(cause)
        self.problem = Problem("routing", cause, fix, flows[-1].name, flows[-1].where)
        self.names, self.proved = tuple(dict.fromkeys(flow.name for flow in flows)), proved


class Nets:
    def __init__(self, flows: Sequence[Flow], graph: SwitchGraph, keep_apart: Iterable[Sequence[str]]) -> None:
        self.graph = graph
        self.pins: dict[tuple[int | InterfacePort, bool], NetPin] = {}
        self.by_source: dict[tuple[NetPin, int | None], Net] = {}
        self._choices: dict[tuple[InterfacePort, bool], list[Ports]] = {}
        for flow in flows:
            self._add(flow)
        for (_, sends), pin in self.pins.items():
            _check_users(pin, sends)
        self._keep_apart(keep_apart)
        for net in self.by_source.values():
            distances = {target: self._least_hops(net.source, target) for target in net.targets}
            net.least_hops = max(distances.values(), default=0)
            # A branch with FIFOs comes last, so that no other branch grows out of it.
            order = sorted(net.targets, key=lambda t: (net.targets[t] > 0, distances[t], _pin_order(t)))
            net.targets = {target: net.targets[target] for target in order}
        self.ordered = sorted(self.by_source.values(), key=_net_order)

    def net_of(self, flow: Flow) -> Net:
        return self.by_source[self.pin(flow.source, True, flow), flow.packet_id]

    def pin(self, end: FlowEnd, sends: bool, flow: Flow) -> NetPin:
        if isinstance(end, InterfacePort):
            if (end, sends) not in self.pins:
                self.pins[end, sends] = NetPin(end, self._south_ports(end, sends, flow), 0, end.columns)
            return self.pins[end, sends]
        port = self.graph.number(end, sends)
        if port is None:
            cause = f"{flow.name} {'begins' if sends else 'ends'} at {end}, which {self.graph.device.name} lacks."
            raise Unroutable(cause, "Choose a port that the switch has.", [flow])
        return self.pins.setdefault((port, sends), NetPin(end, [(port,)], end.row, (end.column,)))

    def _south_ports(self, end: InterfacePort, sends: bool, flow: Flow) -> list[Ports]:
        key = end._replace(name=""), sends
        if key not in self._choices:
            zeros = [self.graph.number(SwitchPort(column, 0, "south"), sends) for column in end.columns]
            ways = south_ports(self.graph.device, end, sends)
            self._choices[key] = [tuple(zero + n for n in way) for zero in zeros if zero is not None for way in ways]
        if not self._choices[key]:
            cause = f"{end.name} has no column of {self.graph.device.name} to connect to."
            raise Unroutable(cause, "Choose a column that has such a port.", [flow])
        return self._choices[key]

    def _add(self, flow: Flow) -> None:
        if flow.packet_id is not None and not 0 <= flow.packet_id <= MAX_PACKET_ID:
            cause = f"{flow.name} has the packet id {flow.packet_id}, and a header has five bits for it."
            raise Unroutable(cause, f"Use ids from 0 to {MAX_PACKET_ID}.", [flow])
        source = self.pin(flow.source, True, flow)
        if (source, flow.packet_id) not in self.by_source:
            source.nets.append(self.by_source.setdefault((source, flow.packet_id), Net(source, flow.packet_id)))
        net = self.by_source[source, flow.packet_id]
        net.flows.append(flow)
        for end, fifos in zip(flow.targets, flow.fifos or [0] * len(flow.targets), strict=True):
            target = self.pin(end, False, flow)
            if target not in net.targets:
                target.nets.append(net)
            net.targets[target] = max(fifos, net.targets.get(target, 0))

    def _keep_apart(self, pairs: Iterable[Sequence[str]]) -> None:
        named: dict[str, list[Net]] = {}
        for net in self.by_source.values():
            for flow in net.flows:
                named.setdefault(flow.name, []).append(net)
        for first, second in ((a, b) for one, other in pairs for a in named[one] for b in named[other] if a is not b):
            if not first.targets.keys().isdisjoint(second.targets):
                cause = f"{first.name} and {second.name} must not share an arbiter, but they end at one port."
                raise Unroutable(cause, "Send them to different channels.", [*first.flows, *second.flows])
            first.apart.add(second)
            second.apart.add(first)

    def _least_hops(self, source: NetPin, target: NetPin) -> int:
        first, second = min(((a, b) for a in source.columns for b in target.columns), key=lambda p: abs(p[0] - p[1]))
        return hops_between(self.graph.device, Site(first, source.row), Site(second, target.row))


def _check_users(pin: NetPin, sends: bool) -> None:
    circuits = [net for net in pin.nets if net.packet_id is None]
    if circuits and len(pin.nets) > 1:
        other = next(net for net in pin.nets if net is not circuits[0])
        port = pin.end.name if isinstance(pin.end, InterfacePort) else pin.end
        cause = f"{circuits[0].name} and {other.name} both {'begin' if sends else 'end'} at {port}"
        fix = "Give each a port of its own, or send both as packets."
        raise Unroutable(f"{cause}, and a circuit needs a port to itself.", fix, [*circuits[0].flows, *other.flows])


def _pin_order(pin: NetPin) -> tuple[Ports, str]:
    return pin.choices[0], pin.end.name if isinstance(pin.end, InterfacePort) else ""


def _net_order(net: Net) -> tuple[object, ...]:
    """Those with the least choice first. The order in which flows were listed plays no part."""
    ends = [net.source, *net.targets]
    fixed = [_pin_order(end) for end in ends if end.fixed]
    freedom = max(len(end.choices) for end in ends)
    return net.packet_id is not None, freedom, net.packet_id, fixed, [*map(_pin_order, ends)]
