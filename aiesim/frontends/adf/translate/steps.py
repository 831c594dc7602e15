"""Assumes the order of things within a call, which only a kernel's code decides.

Without `steps`, a call moves all its streams together and holds all its buffers throughout. Where that would make
kernels wait for each other in a circle, their streams, cascades and asynchronous buffers get an order that runs.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import rustworkx as rx

from aiesim.device.dtypes import WORD_BYTES
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Link


@dataclass(eq=False)
class _Event:
    """A block that passes through a stream, the use of a port that is not tied to its stream, or a call's edge."""

    number: int
    after: dict["_Event", int] = field(default_factory=dict)  # with the steps that must lie between: 0 or 1
    made_from: list["_Event"] = field(default_factory=list)  # its kernel's inputs, which come first where they can
    ports: list[AdfPort] = field(default_factory=list)  # whose place in their calls it decides


def assume_steps(graph: AdfGraph) -> None:
    events, used = _events(graph)
    step_of: dict[_Event, int] = {}
    for circle in _circles(events, used):
        step_of |= _steps(circle)
    for kernel, ports in used.items():
        steps: dict[int, list[str]] = defaultdict(list)
        for port, event in ports.items():
            steps[step_of.get(event, 0)].append(f"{port.side}[{port.index}]")
        if len(steps) > 1:
            order = [names for _, names in sorted(steps.items())]
            kernel.entry |= {"steps": [{"ports": names} for names in order], "assumed_order": True}
            told = ", then ".join(" with ".join(names) for names in order)
            graph.assumed.add(kernel.name, f"a call uses {told}, since all at once would deadlock", kernel.where)


def _is_stream(port: AdfPort) -> bool:
    return port.entry.get("kind") in ("stream", "cascade")


def _fifo_holds_a_call(link: Link) -> bool:
    depth = link.entry.get("fifo_depth", 0) * WORD_BYTES
    return bool(depth >= link.end.entry["size"] * link.end.dtype.bytes) or link.start.node is link.end.node


def _events(graph: AdfGraph) -> tuple[list[_Event], dict[AdfNode, dict[AdfPort, _Event]]]:
    """All events, and for each kernel those of the ports that its code may use in any order."""
    events: list[_Event] = []

    def new() -> _Event:
        events.append(_Event(len(events)))
        return events[-1]

    begin, end = defaultdict[AdfNode, _Event](new), defaultdict[AdfNode, _Event](new)
    streams = defaultdict[AdfPort, _Event](new)
    used: dict[AdfNode, dict[AdfPort, _Event]] = defaultdict(dict)
    senders = Counter(link.end for link in graph.links)
    for link in graph.links:
        stream = streams[link.start]
        for port in (link.start, link.end):
            ports, is_input = used[port.node], port is link.end
            if port.argument.get("async"):
                use = ports[port] = ports.get(port) or new()
                earlier, later = (stream, use) if is_input else (use, stream)
                later.after[earlier] = 1
            elif _is_stream(port) and is_input and (senders[port] > 1 or _fifo_holds_a_call(link)):
                ports[port] = ports.get(port) or new()
                ports[port].after[stream] = 0
            elif _is_stream(port):
                ports[port] = stream
            elif is_input and not port.node.is_terminal:
                begin[port.node].after[stream] = 1
            elif not port.node.is_terminal:
                stream.after[end[port.node]] = 0
    for node, ports in used.items():
        end[node].after[begin[node]] = 0
        for port, event in ports.items():
            event.ports.append(port)
            event.after.setdefault(begin[node], 0)
            end[node].after[event] = 1
            event.made_from += [other for each, other in ports.items() if (each.side, port.side) == ("in", "out")]
    return events, used


def _circles(events: list[_Event], used: dict[AdfNode, dict[AdfPort, _Event]]) -> list[list[_Event]]:
    """The sets of events that would wait for each other if each kernel's happened together."""
    waits: rx.PyDiGraph[_Event, None] = rx.PyDiGraph()
    waits.add_nodes_from(events)
    waits.add_edges_from_no_data([(earlier.number, event.number) for event in events for earlier in event.after])
    for ports in used.values():
        for one, other in pairwise(event.number for event in ports.values()):
            waits.add_edges_from_no_data([(one, other), (other, one)])
    return [[events[number] for number in part] for part in rx.strongly_connected_components(waits) if len(part) > 1]


def _steps(circle: list[_Event]) -> dict[_Event, int]:
    """The earliest step of each event, in an order that puts as few outputs before inputs as it finds."""
    step_of: dict[_Event, int] = {}
    answers: dict[_Event, list[_Event]] = defaultdict(list)  # the outputs that are written before this input is read
    for event in _ordered(circle):
        earliest = [step_of[earlier] + gap for earlier, gap in event.after.items() if earlier in step_of]
        earliest += [step_of[earlier] for earlier in event.made_from if earlier in step_of]
        earliest += [step_of[output] + 1 for output in answers[event]]
        step_of[event] = max(earliest, default=0)
        for later in event.made_from:
            answers[later].append(event)
    return step_of


def _ordered(circle: list[_Event]) -> list[_Event]:
    """Empty if no order runs, as in a loop of synchronous buffers."""
    inside = set(circle)
    needs = {event: inside.intersection(event.after) for event in circle}
    wants = {event: inside.intersection(event.made_from) for event in circle}
    followers: dict[_Event, set[_Event]] = defaultdict(set)
    for event in circle:
        for earlier in needs[event] | wants[event]:
            followers[earlier].add(event)
    by_number = {event.number: event for event in circle}
    ready = [(*_rank(event, wants), event.number) for event in circle if not needs[event]]
    heapq.heapify(ready)
    order: dict[_Event, None] = {}
    while ready:
        event = by_number[heapq.heappop(ready)[-1]]
        if event in order:
            continue
        order[event] = None
        for later in followers[event]:
            needs[later].discard(event)
            wants[later].discard(event)
            if not needs[later]:
                heapq.heappush(ready, (*_rank(later, wants), later.number))
    return list(order) if len(order) == len(circle) else []


def _rank(event: _Event, wants: dict[_Event, set[_Event]]) -> tuple[int, ...]:
    """What has all its inputs goes first. Else what has some: a partial sum on a cascade before a broadcast reply."""
    if not wants[event]:
        return (0,)
    writer = next(port for port in event.ports if port.side == "out")
    inputs = [port for port in writer.node.side("in") if not port.is_parameter]
    return 1, len(wants[event]) >= len(inputs), len(wants[event]), writer.entry["kind"] != "cascade", len(event.ports)
