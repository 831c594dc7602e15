"""Places a design and routes it. When the routing fails, what is not pinned is placed again, further apart."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from aiesim.compile.chains import Programs
from aiesim.compile.core_schedule import Schedules
from aiesim.compile.design import BalancedDesign
from aiesim.compile.layout.freedom import Freedom
from aiesim.compile.layout.streams import stream_branches, stream_flows, stream_route, with_interface
from aiesim.compile.netlist.parts import Netlist, NetStream
from aiesim.compile.place.buffers import place_buffers
from aiesim.compile.place.cores import place_cores
from aiesim.compile.place.interface import (
    Interface,
    check_pinned_columns,
    interface_ports,
    possible_pl_columns,
    share_out_bds,
)
from aiesim.compile.place.no_room import NoRoom
from aiesim.compile.place.ties import Attempt, Ties
from aiesim.compile.place.tile_order import TileOrder
from aiesim.compile.placement import Placement
from aiesim.compile.route.flows import Flow, Routing, SwitchPort
from aiesim.compile.route.proof import Proof
from aiesim.compile.route.router import route
from aiesim.device.catalog import load_device
from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.machine.routes import Route

_ATTEMPTS = (
    Attempt(),
    Attempt(),
    Attempt(fill=0.75, spread=0.3),
    Attempt(fill=0.5, spread=1.0),
    Attempt(fill=0.25, spread=3.0),
)
_MANY = 200  # streams, from which a proof is looked for before anything is placed
_AVOID = 6.0  # added to the cost of a tile each time that a stream of a congested place ends there


class Scheduled(NamedTuple):
    design: BalancedDesign
    schedules: Schedules
    programs: Programs  # of all but the memory tiles' buffers


Redesign = Callable[[frozenset[str]], Scheduled]  # gives these buffers between kernels DMAs


@dataclass(frozen=True)
class Layout:
    scheduled: Scheduled
    placement: Placement
    routes: tuple[Route, ...] = ()
    unplaced: Placement = field(default_factory=Placement)  # of the design as it was given, before any core was placed
    problems: tuple[Problem, ...] = ()  # no layout exists
    undecided: tuple[Problem, ...] = ()  # none was found

    @property
    def refused(self) -> bool:
        return bool(self.problems or self.undecided)


class _Placed(NamedTuple):
    scheduled: Scheduled
    placement: Placement
    interface: Interface
    unplaced: Placement


def lay_out(first: Scheduled, redesign: Redesign) -> Layout:
    design, known = first.design, first.design.netlist.device.plio_columns
    if doubts := [*check_pinned_columns(design, known)]:
        return _refused(first, [replace(p, cause=f"{p.cause[:-1]}, as far as they are known.") for p in doubts])
    if len(design.streams) > _MANY and (refusal := _refused(first)).refused:
        return refusal
    interface = interface_ports(design, known)
    failures: list[Routing] = []
    avoid, hints = Counter[Site](), dict[str, Site]()
    for attempt in _ATTEMPTS:
        attempt = replace(attempt, avoid={site: _AVOID * count for site, count in avoid.items()}, hints=hints)
        try:
            scheduled, placement, ports, unplaced = _place(first, redesign, interface, attempt)
        except NoRoom as failure:
            if failures:
                continue
            if failure.proved:
                return Layout(first, Placement(), problems=failure.problems)
            return _refused(first, failure.problems)
        flows = stream_flows(scheduled.design, placement, ports)
        routing = _routed(tuple(flow for own in flows.values() for flow in own), design.netlist.device.name)
        if routing.problem is None:
            branches = stream_branches(flows, routing)
            routes = tuple(stream_route(stream, own) for stream, own in branches.items())
            return Layout(scheduled, with_interface(scheduled.design, placement, ports, branches), routes, unplaced)
        if not failures and (refusal := _refused(first)).refused:
            return refusal
        failures.append(routing)
        avoid.update(set(_crowded_sites(flows, routing)))
        hints = dict(placement.cores)
    return Layout(first, Placement(), undecided=(_gave_up(failures),))


@lru_cache(maxsize=8)
def _routed(flows: tuple[Flow, ...], device: str) -> Routing:
    """Attempts on a pinned design, and most points of a search or a sweep, ask for the same flows again."""
    return route(flows, load_device(device), strangers_share=False)


def _refused(first: Scheduled, doubts: Sequence[Problem] = ()) -> Layout:
    """With the proofs that no placement can be routed, or else with the doubts."""
    design, netlist, device = first.design, first.design.netlist, first.design.netlist.device
    possible = possible_pl_columns(netlist)
    if proofs := Freedom(design, possible).proofs():
        return Layout(first, Placement(), problems=tuple(_problem(proof, netlist) for proof in proofs))
    if not doubts and possible != device.plio_columns:
        fix = f"More than these {device.pl_columns} columns may reach the PL: state them as pl_columns: [first, last]."
        doubts = [replace(_problem(proof, netlist), fix=fix) for proof in Freedom(design, device.plio_columns).proofs()]
    return Layout(first, Placement(), undecided=tuple(doubts))


def _place(first: Scheduled, redesign: Redesign, interface: Interface, attempt: Attempt) -> _Placed:
    """Buffers that two kernels turn out unable to share change the design, which is then placed again."""
    scheduled, unshared = first, frozenset[str]()
    unplaced = None
    while True:
        design, ties = scheduled.design, Ties(scheduled.design, interface)
        order = TileOrder(design, ties, attempt)
        placement = place_buffers(design, order)
        if placement.problems:
            raise NoRoom(*placement.problems, proved=True)
        placement = replace(placement, programs={**placement.programs, **scheduled.programs})
        unplaced = unplaced or placement
        placed = place_cores(design, placement, ties, order.lanes, attempt)
        if not placed.unshared:
            return _Placed(
                scheduled, placed.placement, share_out_bds(design, placement, interface, placed.columns), unplaced
            )
        unshared |= placed.unshared
        scheduled, attempt = redesign(unshared), replace(attempt, keep=placed.placement.cores)


def _crowded_sites(flows: dict[NetStream, list[Flow]], routing: Routing) -> Iterator[Site]:
    crowded = set(routing.crowded)
    for flow in (flow for own in flows.values() for flow in own if flow.name in crowded):
        yield from (end.site for end in (flow.source, *flow.targets) if isinstance(end, SwitchPort))


def _problem(proof: Proof, netlist: Netlist) -> Problem:
    *others, last = proof.ports or dict.fromkeys(flow.name for flow in proof.flows)
    where = netlist.where(last) if proof.ports else proof.flows[-1].where
    return Problem("routing", proof.cause, proof.fix, last, where, tuple(others))


def _gave_up(failures: list[Routing]) -> Problem:
    """A proof about one placement says nothing of the others."""
    routing = min(failures, key=lambda routing: (routing.proved, len(routing.crowded)))
    assert routing.problem
    if not routing.proved:
        return routing.problem
    cause = f"no placement that routes was found, though one may exist. In the best one, {routing.problem.cause}"
    return replace(routing.problem, cause=cause, fix="Pin the kernels and buffers with `tile`, or use fewer streams.")
