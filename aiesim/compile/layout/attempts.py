"""Places a design and routes it. When the routing fails, what is not pinned is placed again, further apart."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from aiesim.compile.design import BalancedDesign
from aiesim.compile.layout.freedom import Freedom
from aiesim.compile.layout.streams import stream_branches, stream_flows, stream_route, with_interface
from aiesim.compile.netlist.build import build_netlist
from aiesim.compile.netlist.parts import Netlist, NetStream
from aiesim.compile.place.buffers import place_buffers
from aiesim.compile.place.cores import PlacedCores, place_cores
from aiesim.compile.place.interface import (
    Interface,
    check_pinned_columns,
    interface_ports,
    possible_pl_columns,
    share_out_bds,
)
from aiesim.compile.place.ties import Attempt, Ties
from aiesim.compile.placement import Placement
from aiesim.compile.refusal import NoProgram, refuse_if_any
from aiesim.compile.route.flows import Flow, Routing, SwitchPort
from aiesim.compile.route.proof import Proof
from aiesim.compile.route.router import route
from aiesim.compile.scheduled import Scheduled, schedule
from aiesim.device.catalog import load_device
from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.machine.routes import Route

_ATTEMPTS = (
    Attempt(),
    Attempt(),  # as tight, but away from where the first was congested
    Attempt(fill=0.75, spread=0.3),
    Attempt(fill=0.5, spread=1.0),
    Attempt(fill=0.25, spread=3.0),
)
_MANY = 200  # streams, from which a proof is looked for before anything is placed
_AVOID = 6.0  # added to the cost of a tile each time that a stream of a congested place ends there


class Layout(NamedTuple):
    scheduled: Scheduled  # as it was given, but with DMAs between kernels that turned out unable to share a buffer
    placement: Placement
    routes: tuple[Route, ...]
    without_cores: Placement  # of the design as it was given, with only its shared buffers placed


class _Placed(NamedTuple):
    scheduled: Scheduled
    placement: Placement
    interface: Interface
    without_cores: Placement


def lay_out(given: Scheduled) -> Layout:
    """Raises NoProgram."""
    design, device = given.design, given.design.netlist.device
    if pins := [*check_pinned_columns(design, device.plio_columns)]:
        _refuse_unroutable(design, [replace(p, cause=f"{p.cause[:-1]}, as far as they are known.") for p in pins])
    if len(design.streams) > _MANY:
        _refuse_unroutable(design)
    interface = interface_ports(design, device.plio_columns)
    failures: list[Routing] = []
    avoid, hints = Counter[Site](), dict[str, Site]()
    for attempt in _ATTEMPTS:
        attempt = replace(attempt, avoid={site: _AVOID * count for site, count in avoid.items()}, hints=hints)
        try:
            scheduled, placement, ports, without_cores = _place(given, interface, attempt)
        except NoProgram as refusal:
            if failures:  # an earlier attempt found places, so a later one may too
                continue
            if not refusal.proved:
                _refuse_unroutable(design, refusal.problems)
            raise
        flows = stream_flows(scheduled.design, placement, ports)
        routing = _routed(tuple(flow for own in flows.values() for flow in own), device.name)
        if routing.problem is None:
            branches = stream_branches(flows, routing)
            routes = tuple(stream_route(stream, own) for stream, own in branches.items())
            return Layout(
                scheduled, with_interface(scheduled.design, placement, ports, branches), routes, without_cores
            )
        if not failures:
            _refuse_unroutable(design)
        failures.append(routing)
        avoid.update(set(_crowded_sites(flows, routing)))
        hints = dict(placement.cores)
    raise NoProgram(_gave_up(failures), proved=False)


@lru_cache(maxsize=8)
def _routed(flows: tuple[Flow, ...], device: str) -> Routing:
    """Attempts on a pinned design, and most points of a search or a sweep, ask for the same flows again."""
    return route(flows, load_device(device), strangers_share=False)


def _refuse_unroutable(design: BalancedDesign, doubts: Sequence[Problem] = ()) -> None:
    """Raises NoProgram with the proofs that no placement can be routed, or else with the doubts, if there are any."""
    netlist, device = design.netlist, design.netlist.device
    possible = possible_pl_columns(netlist)
    refuse_if_any(*(_problem(proof, netlist) for proof in Freedom(design, possible).proofs()))
    if not doubts and possible != device.plio_columns:
        fix = f"More than these {device.pl_columns} columns may reach the PL: state them as pl_columns: [first, last]."
        doubts = [replace(_problem(proof, netlist), fix=fix) for proof in Freedom(design, device.plio_columns).proofs()]
    if doubts:
        raise NoProgram(*doubts, proved=False)


def _place(given: Scheduled, interface: Interface, attempt: Attempt) -> _Placed:
    """Buffers that two kernels turn out unable to share change the design, which is then placed again."""
    scheduled, unshared = given, frozenset[str]()
    without_cores = None
    while True:
        design, ties = scheduled.design, Ties(scheduled.design, interface)
        placement, lanes = place_buffers(scheduled, ties, attempt)
        without_cores = without_cores or placement
        placed = place_cores(design, placement, ties, lanes, attempt)
        if isinstance(placed, PlacedCores):
            ports = share_out_bds(design, placement, interface, placed.columns)
            return _Placed(scheduled, placed.placement, ports, without_cores)
        unshared |= placed.buffers
        scheduled, attempt = _with_dmas(given.design, unshared), replace(attempt, keep=placed.cores)


def _with_dmas(design: BalancedDesign, unshared: frozenset[str]) -> Scheduled:
    """The rates stay as they are."""
    netlist, problems, _ = build_netlist(design.netlist.scenario, design.netlist.device, unshared)
    if netlist is None:
        raise NoProgram(*problems, proved=False)
    return schedule(BalancedDesign(netlist, design.counts))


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
