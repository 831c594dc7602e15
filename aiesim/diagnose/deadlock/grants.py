"""Deadlocks that need another order of grants than the simulated one: each input of an arbiter comes late in turn."""

from collections.abc import Iterator
from dataclasses import replace

from aiesim.checks.result import Check
from aiesim.diagnose.what_if import BRIEF, alike_islands, graph_alone, with_routes
from aiesim.engine.events import Recording
from aiesim.engine.simulate import simulate
from aiesim.errors import Problem
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, CorePort
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Machine, packets_sent
from aiesim.machine.routes import Route
from aiesim.phrases import listed

_LATE_PERIODS = 4  # so that the other inputs fill every buffer that they can
_LATEST = 1 << 20  # cycles


def grant_doubts(machine: Machine, conditions: Conditions, recording: Recording) -> Iterator[Check]:
    """For a machine that ran without deadlock."""
    for island, *_ in alike_islands(machine, conditions) if machine.arbiters else ():
        for graph in island.graphs:
            alone, record = graph_alone(island, graph), recording.graphs[graph.name]
            if not (arbiters := [arbiter for arbiter in alone.arbiters if _may_hold_others_up(arbiter, alone)]):
                continue
            cycles = min(_LATEST, record.span(graph.actors, 0)[1] + int(_LATE_PERIODS * record.period))
            for place in range(max(len(arbiter.inputs) for arbiter in arbiters)):
                late = [arbiter.inputs[place] for arbiter in arbiters if place < len(arbiter.inputs)]
                delayed = _delayed(alone, late, cycles // max(1, conditions.timing.switch_cycles))
                if halt := simulate(delayed, conditions, BRIEF).graphs[graph.name].halt:
                    stuck = [r for r in late if r.target in halt.waits and halt.waits[r.target].reason == "full"]
                    yield Check.undecided(_doubt(stuck or late))
                    break


def _may_hold_others_up(arbiter: Arbiter, machine: Machine) -> bool:
    """Every grant ends if the packet goes to sinks, and its sender waits for nothing but that packet's own input."""
    if arbiter.ordered or len(arbiter.inputs) < 2:
        return False
    if not all(isinstance(machine.end[branch.route.target], PlPort) for branch in arbiter.outputs):
        return True
    return not all(_finishes_its_packets(route.source, machine) for route in arbiter.inputs)


def _finishes_its_packets(sender: str, machine: Machine) -> bool:
    port = machine.end[sender]
    if not isinstance(port, CorePort):
        return not isinstance(port, Arbiter)
    core = machine.actor[machine.owner[sender]]
    assert isinstance(core, Core)
    others = [each for each in core.ports if each.kind != "buffer" and each is not port]
    if any(each.output for each in others) or len(others) > 1:
        return False
    feeding = [route for route in machine.routes if others and route.target == others[0].name]
    packets = [
        packet
        for route in feeding
        for packet in packets_sent(machine.end[route.source])
        if packet.id == route.packet_id
    ]
    return all(packet.words - 1 == others[0].words for packet in packets)


def _delayed(machine: Machine, late: list[Route], hops: int) -> Machine:
    return with_routes(machine, lambda route: replace(route, hops=route.hops + hops) if route in late else route)


def _doubt(late: list[Route]) -> Problem:
    senders, first = listed([route.source for route in late], 2), late[0]
    cause = f"the graph runs as simulated, but deadlocks if the packets of {senders} come late to {first.target}, "
    cause += "which grants whoever asks first."
    fix = "Give the merge an order, or the connections streams of their own. If timing rules it out, use --nominal."
    return Problem("deadlock", cause, fix, first.source, first.where)
