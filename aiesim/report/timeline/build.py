"""A recording's spans and holds as tracks, in the direction of the data."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice

import rustworkx

from aiesim.checks.buffers import BufferUse, buffer_uses
from aiesim.checks.tracks import Interval, Timeline, TraceCoverage, Track, TrackKind
from aiesim.engine.counts import NEVER
from aiesim.engine.events import Recording, Span
from aiesim.engine.options import MAX_SPANS
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph, Machine
from aiesim.report.timeline.activity import channel_intervals, host_intervals, kernel_intervals, port_intervals
from aiesim.report.timeline.arrivals import find_arrivals
from aiesim.report.timeline.backlog import backlog_points, real_time_sources
from aiesim.report.timeline.causes import Causes
from aiesim.report.timeline.copies import copy_intervals

_DEADLOCK_SHARE = 2  # a deadlock lasts for ever, and is drawn for this fraction of the time before it


def build_timeline(machine: Machine, recording: Recording, deadlock: bool, starts: Mapping[str, int]) -> Timeline:
    """The run had `trace`, and logged the `real_time_sources`. Without `deadlock`, a halt is the program's end."""
    last, causes, sources = _last_cycle(recording), Causes(machine), real_time_sources(machine)
    tracks: list[Track] = []
    backlog: dict[str, tuple[tuple[int, int], ...]] = {}
    coverage = {}
    for graph in machine.graphs:
        traced = _Traced(machine, graph, recording, last, deadlock)
        tracks += traced.tracks(causes)
        coverage[graph.name] = traced.coverage()
        for name in graph.actors:
            port, seen = machine.actor.get(name), traced.record.actors[name]
            if name in sources and isinstance(port, PlPort) and seen.logs:
                backlog[name] = backlog_points(port, seen, starts.get(name, 0), traced.end, traced.stuck)
    return Timeline(tuple(tracks), backlog, coverage, find_arrivals(machine, recording))


def _last_cycle(recording: Recording) -> int:
    """Where the trace must end for all lanes together to stay within the limit."""
    traces = [actor.trace for graph in recording.graphs.values() for actor in graph.actors.values()]
    if sum(map(len, traces)) <= MAX_SPANS:
        return NEVER
    return next(islice(heapq.merge(*((span.end for span in trace) for trace in traces)), MAX_SPANS, None))


class _Traced:
    """One graph's part of the trace."""

    def __init__(self, machine: Machine, graph: Graph, recording: Recording, last: int, deadlock: bool) -> None:
        self.machine, self.graph, self.holds = machine, graph, recording.holds
        self.record = record = recording.graphs[graph.name]
        self.spans = {
            name: seen.trace[: bisect_right(seen.trace, last, key=lambda span: span.end)]
            for name, seen in record.actors.items()
        }
        self.cut = record.cut or any(len(self.spans[name]) < len(seen.trace) for name, seen in record.actors.items())
        self.halt = None if self.cut else record.halt
        self.stuck = deadlock and self.halt is not None
        self.stops = max((spans[-1].end for spans in self.spans.values() if spans), default=0)
        self.end = self.stops + self.stops // _DEADLOCK_SHARE + 1 if self.stuck else self.stops

    def coverage(self) -> TraceCoverage:
        iterations = min(map(self._iterations, self.spans)) if self.graph.iterations else None
        return TraceCoverage(self.end, iterations, self.cut, self.stops if self.stuck else None)

    def tracks(self, causes: Causes) -> Iterator[Track]:
        """A buffer's copies follow its last writer, or stand before its first reader if it has no writer."""
        uses = list(buffer_uses(self.machine, self.graph).values())
        places = {name: place for place, name in enumerate(_feeders_first(self.machine, self.graph, uses))}
        guarded = {lock.label for lock in self.machine.locks}
        following: dict[int, list[BufferUse]] = defaultdict(list)
        for use in uses:
            if use.label in guarded or not use.names.isdisjoint(self.holds):
                first = min(places[user.actor] for user in use.users)
                following[max((places[user.actor] for user in use.writers), default=first - 1)].append(use)
        yield from self._copies(following[-1])
        for name, place in places.items():
            for track in self._activity(name, causes):
                yield (whole := self._to_the_end(track, causes))
                yield from self._stuck_ports(whole)
            yield from self._copies(following[place])

    def _activity(self, name: str, causes: Causes) -> Iterator[Track]:
        """One track, or one for each kernel of a core."""
        actor, spans, group = self.machine.actor.get(name), self.spans[name], self.graph.name
        if isinstance(actor, PlPort):
            kind: TrackKind = "source" if actor.sends else "sink"
            yield Track(name, kind, group, tuple(port_intervals(actor, spans)), name, causes.of_port(actor))
        elif isinstance(actor, Channel):
            intervals = channel_intervals(actor, spans, self.machine.device.timing)
            yield Track(name, "channel", group, tuple(intervals), name, causes.of_port(actor))
        elif isinstance(actor, Core):
            for place, routine in enumerate(actor.routines):
                intervals = kernel_intervals(place, spans)
                yield Track(routine.name, "kernel", group, tuple(intervals), name, causes.of_kernel(actor, routine))
        elif name == HOST:
            yield Track(HOST, "host", group, tuple(host_intervals(self.machine.host, spans)), name)

    def _to_the_end(self, track: Track, causes: Causes) -> Track:
        """After a halt nothing changes, so the rest of the track is known."""
        if self.halt is None:
            return track
        known, wait = list(track.intervals), self.halt.waits.get(track.actor)
        since = known[-1].end if known else 0
        if wait is None:
            rest = [Interval(since, self.end, "idle", "it has ended")]
        else:
            cause = causes.for_ever(wait)
            if wait.routine not in ("", track.name):
                cause = f"{wait.routine} has the core, and {cause.removeprefix('it ')}"
            if known and not known[-1].detail:
                known[-1] = known[-1]._replace(detail=cause)
            rest = [Interval(since, self.stops, "idle", cause), Interval(self.stops, self.end, "deadlock", cause)]
        return replace(track, intervals=(*known, *(each for each in rest if each.start < each.end)))

    def _stuck_ports(self, kernel: Track) -> Iterator[Track]:
        """A kernel's ports move in its calls. Each that a deadlock names gets a track, unless a channel has it."""
        if not (self.stuck and self.halt and kernel.kind == "kernel"):
            return
        waits = self.halt.waits.values()
        named = {wait.acquire.port for wait in waits if wait.acquire} | {end for w in waits for end in w.route or ()}
        for port in self.machine.routine[kernel.name].ports:
            if port.name in named and port.name not in self.spans:
                yield replace(kernel, name=port.name, kind="port")

    def _copies(self, uses: list[BufferUse]) -> Iterator[Track]:
        for use in uses:
            known = self.end if self.halt else min(_end(self.spans[user.actor]) for user in use.users)
            for buffer in sorted(map(self.machine.buffer.__getitem__, use.names), key=lambda b: (b.copy, b.name)):
                intervals = copy_intervals(use, self.holds.get(buffer.name, []), known)
                yield Track(f"{use.label} copy {buffer.copy}", "lock", self.graph.name, intervals, buffer=use.label)

    def _iterations(self, name: str) -> int:
        """That this actor has finished within the trace."""
        actor = self.machine.actor.get(name)
        if actor is None:
            return NEVER
        each = actor.steps if isinstance(actor, Core) else actor.runs if isinstance(actor, Channel) else 1
        return sum(span.finished for span in self.spans[name]) // each


def _feeders_first(machine: Machine, graph: Graph, uses: list[BufferUse]) -> list[str]:
    """Each actor comes after all that feed it. Those on a loop, and those side by side, keep the graph's order."""
    places = {name: place for place, name in enumerate(graph.actors)}
    pairs = [(machine.owner[route.source], machine.owner[route.target]) for route in machine.routes]
    pairs += [(writer.actor, reader.actor) for use in uses for writer in use.writers for reader in use.readers]
    flow: rustworkx.PyDiGraph[str, None] = rustworkx.PyDiGraph()
    flow.add_nodes_from(graph.actors)
    flow.add_edges_from_no_data([(places[tail], places[head]) for tail, head in pairs if tail in places])
    condensed = rustworkx.condensation(flow)
    assert isinstance(condensed, rustworkx.PyDiGraph)
    loops = rustworkx.lexicographical_topological_sort(condensed, lambda names: f"{min(places[n] for n in names):09}")
    return [name for names in loops for name in sorted(names, key=places.__getitem__)]


def _end(spans: list[Span]) -> int:
    return spans[-1].end if spans else 0
