"""Finds routes for flows, or a proof that there are none, or gives up."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import cast

from aiesim.compile.route.flows import Crossing, Flow, FlowPath, Routing, SwitchArbiter
from aiesim.compile.route.negotiation import Negotiation
from aiesim.compile.route.nets import Net, NetPin, Nets, Path, Unroutable
from aiesim.compile.route.occupancy import Occupancy
from aiesim.compile.route.proof import Rectangle, StreamDemand, crowded_boundary, crowded_interface
from aiesim.compile.route.switches import SIDES, SwitchGraph
from aiesim.connectivity import connected
from aiesim.device.model import Device
from aiesim.machine.memory import Site
from aiesim.machine.routes import Side, Wire
from aiesim.phrases import listed, plural

_PATIENCE = 40  # rounds without progress after which the search gives up
_MOST_STEPS = 80_000  # of the search
_STEPS_PER_BRANCH = 150  # on top of those


def route(
    flows: Sequence[Flow],
    device: Device,
    keep_apart: Iterable[Sequence[str]] = (),
    strangers_share: bool = True,
) -> Routing:
    """`keep_apart` holds pairs of names of packet flows that may share no arbiter.

    Unless `strangers_share`, only packets with one source, one target or one `shared_stream` share a wire or arbiter.
    The answer does not depend on the order of the flows.
    """
    try:
        nets = Nets(flows, SwitchGraph(device), keep_apart)
        if proof := crowded_interface(flows, device):
            raise Unroutable(proof.cause, proof.fix, proof.flows)
        return _routing(flows, nets, _negotiate(nets, strangers_share))
    except Unroutable as failure:
        return Routing(problem=failure.problem, proved=failure.proved, crowded=failure.names)


def _negotiate(nets: Nets, strangers_share: bool) -> Occupancy:
    negotiation = Negotiation(nets, strangers_share)
    most_steps = _MOST_STEPS + _STEPS_PER_BRANCH * sum(len(net.targets) for net in nets.ordered)
    fewest, since = None, 0
    for conflicts in negotiation.rounds():
        if fewest is None:
            for demands in _demands(nets, strangers_share):
                if proof := crowded_boundary(demands, nets.graph.device):
                    raise Unroutable(proof.cause, proof.fix, proof.flows)
        since += 1
        if fewest is None or len(conflicts) < len(fewest):
            fewest, since = conflicts, 0
        if since >= _PATIENCE or negotiation.search.steps > most_steps:
            raise _gave_up(fewest, nets.graph)
    negotiation.shorten()
    return negotiation.occupancy


def _gave_up(conflicts: dict[int, list[Net]], graph: SwitchGraph) -> Unroutable:
    port = min(conflicts)
    names = [*dict.fromkeys(net.name for net in conflicts[port])]
    cause = (
        f"no routing was found, though one may exist. At best {plural(len(conflicts), 'port')} stayed over-subscribed, "
        f"such as {graph.port(port)}, by {listed(names)}."
    )
    fix = "Spread the ends of those streams over more columns, or leave them unpinned."
    flows = [flow for other in sorted(conflicts, reverse=True) for net in conflicts[other] for flow in net.flows]
    return Unroutable(cause, fix, flows, proved=False)


def _demands(nets: Nets, strangers_share: bool) -> Iterable[list[StreamDemand]]:
    """Ways to count the streams. Packets count as one, except for those that can never share a wire."""

    def demand(net: Net, group: int) -> StreamDemand:
        targets = tuple(_block(target, nets.graph) for target in net.targets)
        return StreamDemand(net.flows[0], _block(net.source, nets.graph), targets, group)

    circuits = [demand(net, place) for place, net in enumerate(nets.ordered) if net.packet_id is None]
    packets = [net for net in nets.ordered if net.packet_id is not None]
    related = ((a, b) for a, b in combinations(packets, 2) if a.belongs_with(b))
    families = [packets] if strangers_share else connected(packets, related)
    yield circuits + [demand(net, -number) for number, family in enumerate(families, 1) for net in family]
    counted: set[Net] = set()
    for net in packets:
        if net.apart and net not in counted:
            clique = [net]
            for other in packets:
                if other.apart.issuperset(clique):
                    clique.append(other)
            counted.update(clique)
            yield circuits + [demand(member, -number) for number, member in enumerate(clique, 1)]


def _block(pin: NetPin, graph: SwitchGraph) -> Rectangle:
    """A flow that begins or ends at a wire takes that wire, as if its end lay in the tile beyond."""
    beyond = graph.across(pin.choices[0][0])
    if beyond is not None:
        return Rectangle(graph.site(beyond), graph.site(beyond))
    return Rectangle(Site(min(pin.columns), pin.row), Site(max(pin.columns), pin.row))


def _routing(flows: Sequence[Flow], nets: Nets, occupancy: Occupancy) -> Routing:
    graph = nets.graph
    switches = [found for found in map(occupancy.settings, sorted(occupancy.passages)) if found]
    listeners = {master: listener for switch in switches for master, listener in switch.listeners.items()}

    def branch(path: Path) -> FlowPath:
        crossings = tuple(Crossing(graph.port(slave), graph.port(master)) for slave, master in path)
        wires = tuple(
            Wire(port.column, port.row, cast(Side, port.bundle), port.number)
            for _, port in crossings[:-1]
            if port.bundle in SIDES
        )
        arbiters = [SwitchArbiter(*graph.site(m), listeners[m].arbiter) for _, m in path if m in listeners]
        return FlowPath(crossings, wires, tuple(arbiters))

    return Routing(
        branches=tuple(
            tuple(branch(occupancy.paths[nets.net_of(flow)][nets.pin(end, False, flow)]) for end in flow.targets)
            for flow in flows
        ),
        slots={graph.port(slave): slots for switch in switches for slave, slots in switch.slots.items()},
        listeners={graph.port(master): listener for master, listener in listeners.items()},
    )
