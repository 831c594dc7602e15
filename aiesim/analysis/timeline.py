"""A run's spans as tracks in the direction of the data, and each real-time source's backlog over time."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise, zip_longest

import numpy as np

from aiesim.analysis.activity import channel_intervals, kernel_intervals, port_intervals, stream_wait
from aiesim.analysis.arrivals import find_arrivals
from aiesim.analysis.tracks import Coverage, Interval, State, Timeline, Track, TrackKind
from aiesim.device.model import Device
from aiesim.engine.observation import ActorTiming, GraphTiming, IslandTiming, Span
from aiesim.engine.records import NEVER
from aiesim.engine.simulation import MAX_SPANS
from aiesim.mapping.program import Actor, Channel, Core, Graph, KernelPort, Memory, PlPort, Program

_BACKLOG_POINTS = 512  # of one source
_DEADLOCK_SHARE = 6  # a deadlock lasts for ever, and is drawn for this fraction of the time before it
Intervals = tuple[Interval, ...]
Holder = Channel | KernelPort
Hold = tuple[int, int]  # from a lock's acquisition to its release, or to NEVER


def build_timeline(program: Program, timings: list[IslandTiming]) -> Timeline:
    """Lanes that shared a simulation share their intervals too."""
    last, traced = _last_cycle(timings), {}
    tracks: list[Track] = []
    backlog, coverage = {}, {}
    for island, timing in zip(program.islands, timings, strict=True):
        overflowed = sum(len(actor.trace) for graph in timing.graphs for actor in graph.actors) > MAX_SPANS
        for graph, seen in zip(island.graphs, timing.graphs, strict=True):
            if id(seen) not in traced:
                traced[id(seen)] = _Traced(graph, seen, program.device, last, overflowed)
            trace, group = traced[id(seen)], (graph.endpoints or graph.memories or graph.kernels)[0].name
            names = list(_names(graph))
            tracks += [Track(*names[place], group, trace.intervals[place]) for place in trace.order]
            backlog |= {graph.pl_ports[place].name: points for place, points in trace.backlog.items()}
            coverage[group] = trace.coverage
    return Timeline(tuple(tracks), backlog, coverage, find_arrivals(program))


def _last_cycle(timings: list[IslandTiming]) -> int:
    """Where the trace must end for all lanes together to stay within the limit."""
    ends = {id(t): np.array([s.end for g in t.graphs for a in g.actors for s in a.trace], np.int64) for t in timings}
    every = np.concatenate([ends[id(timing)] for timing in timings])
    return int(np.partition(every, MAX_SPANS)[MAX_SPANS]) if len(every) > MAX_SPANS else NEVER


def _names(graph: Graph) -> Iterator[tuple[str, TrackKind]]:
    yield from ((port.name, "source" if port.sends else "sink") for port in graph.pl_ports)
    yield from ((channel.name, "channel") for channel in graph.channels)
    yield from ((kernel.name, "kernel") for kernel in graph.kernels)
    yield from ((f"{memory.name} copy {copy}", "lock") for memory in graph.memories for copy in range(memory.copies))


def _order(graph: Graph) -> list[int]:
    """The places in `_names` in the direction of the data: each buffer stands between its writers and its readers."""
    place = {part: number for number, part in enumerate([*graph.pl_ports, *graph.channels, *graph.kernels])}
    track: dict[object, int] = {port: place[kernel] for kernel in graph.kernels for port in kernel.ports}
    track |= {channel: place[channel] for channel in graph.channels}
    order, first = [place[port] for port in graph.pl_ports if port.sends], len(place)
    for memory in graph.memories:
        order += [*(track[port] for port in memory.writers), *range(first, first + memory.copies)]
        order += [track[port] for port in memory.readers if isinstance(port, Channel)]
        first += memory.copies
    return list(dict.fromkeys([*order, *(place[kernel] for kernel in graph.kernels), *range(len(place))]))


class _Traced:
    """One graph's trace, by place rather than by name. `intervals` is in the order of `_names`."""

    def __init__(self, graph: Graph, timing: GraphTiming, device: Device, last: int, overflowed: bool) -> None:
        self.device, self.order = device, _order(graph)
        self.spans: dict[Actor, list[Span]] = {
            actor: seen.trace[: bisect_right(seen.trace, last, key=lambda span: span.end)]
            for actor, seen in zip(graph.actors, timing.actors, strict=True)
        }
        cut = overflowed or any(seen.trace and seen.trace[-1].end > last for seen in timing.actors)
        self.halt = self.end = max((spans[-1].end for spans in self.spans.values() if spans), default=0)
        # For each actor of a graph that is seen to deadlock: whether it waits for a lock.
        self.locked_out: dict[Actor, bool] = {}
        if timing.stuck and not cut:
            self.halt = max(self.halt, timing.stuck.cycle + 1)
            self.end = self.halt + self.halt // _DEADLOCK_SHARE + 1
            self.locked_out = {a: port is not None for a, port in zip(graph.actors, timing.stuck.waiting, strict=True)}
        self.holds: dict[Holder, list[Hold]] = {}
        self.known: dict[Holder, int] = {}  # up to which cycle all of a port's holds are known
        self.intervals = [self._ended(actor, found) for actor in graph.actors for found in self._activity(actor)]
        self.intervals += [self._lock(memory, copy) for memory in graph.memories for copy in range(memory.copies)]
        iterations = min(len(spans) // _spans_an_iteration(actor) for actor, spans in self.spans.items())
        self.coverage = Coverage(self.end, iterations, cut, self.halt if self.locked_out else None)
        self.backlog = {
            place: _backlog(port, seen, self.end, bool(self.locked_out))
            for place, (port, seen) in enumerate(zip(graph.pl_ports, timing.actors, strict=False))
            if port.sends and port.pace.interval and seen.logs
        }

    def _activity(self, actor: Actor) -> Iterator[list[Interval]]:
        spans = self.spans[actor]
        if isinstance(actor, PlPort):
            yield port_intervals(actor, spans, self.device)
        elif isinstance(actor, Channel):
            runs = _spans_an_iteration(actor) // actor.memory.fills
            self._note_holds(actor, spans, self._at_work(actor), 0, runs, runs)
            yield channel_intervals(actor, spans, self.device)
        else:
            for number, kernel in enumerate(actor.kernels):
                calls = [span for span in spans if span.kernel == number]
                at_work = self._at_work(actor) and actor.turns[len(spans) % len(actor.turns)] == number
                for port in kernel.ports:
                    self._note_holds(port, calls, at_work, port.at_call, port.every, port.hold)
                yield kernel_intervals(actor, number, spans, self.device)

    def _at_work(self, actor: Actor) -> bool:
        """Whether a deadlock caught it within a BD or a call."""
        return self.locked_out.get(actor) is False

    def _note_holds(self, port: Holder, spans: list[Span], at_work: bool, first: int, every: int, length: int) -> None:
        """A hold begins with one span in `every`, and lasts for `length` of them."""
        since = spans[-1].end if spans else 0
        starts = [span.start for span in spans] + [since] * at_work
        ends = [span.end for span in spans[first + length - 1 :: every]]
        self.holds[port] = list(zip_longest(starts[first::every], ends, fillvalue=NEVER))
        self.known[port] = self.halt if self.locked_out else since

    def _ended(self, actor: Actor, intervals: list[Interval]) -> Intervals:
        """In a deadlock, the wait or the work that never ends leaves no span."""
        if not self.locked_out:
            return tuple(intervals)
        since = intervals[-1].end if intervals else 0
        if self.locked_out[actor]:
            last = Interval(since, self.halt, "lock stall", "never ends")
        else:
            wait: State = "stream stall" if isinstance(actor, Core) else stream_wait(actor)
            last = Interval(since, self.halt, wait, "never ends; includes any work or lock stall since the last bar")
        return (*intervals, *[last] * (since < self.halt), Interval(self.halt, self.end, "deadlock"))

    def _lock(self, memory: Memory, copy: int) -> Intervals:
        # A side that has no ports never holds up the other.
        written: State = "full" if memory.readers else "free"
        read: State = "free" if memory.writers else "full"
        changes: dict[int, State] = {0: read}
        writing, reading = (self._side(ports, copy, memory.copies) for ports in (memory.writers, memory.readers))
        released = 0
        for write, take in zip_longest(writing, reading):
            # The start of a hold that never ends is only known to follow the release before it.
            if write:
                changes[max(write[0], released)] = "writing"
                changes[released := max(write[1], released)] = written
            if take:
                changes[max(take[0], released)] = "reading"
                changes[released := max(take[1], released)] = read
        known = min(self.known[port] for port in (*memory.writers, *memory.readers))
        cycles = sorted(cycle for cycle in changes if cycle < known)
        intervals = [Interval(start, end, changes[start]) for start, end in pairwise([*cycles, known])]
        if self.locked_out:
            intervals.append(Interval(self.halt, self.end, "deadlock"))
        return tuple(intervals)

    def _side(self, ports: list[Holder], copy: int, copies: int) -> Iterator[Hold]:
        """From the first port's acquisition of a copy to the last one's release."""
        for holds in zip_longest(*(self.holds[port][copy::copies] for port in ports), fillvalue=(NEVER, NEVER)):
            yield min(start for start, _ in holds), max(end for _, end in holds)


def _spans_an_iteration(actor: Actor) -> int:
    if isinstance(actor, Core):
        return sum(kernel.calls for kernel in actor.kernels)
    if isinstance(actor, Channel):
        return actor.memory.fills * sum(task.repeat * len(task.chain) for task in actor.transfer.tasks)
    return 1


def _backlog(port: PlPort, seen: ActorTiming, end: int, stuck: bool) -> tuple[tuple[int, int], ...]:
    pace = port.pace
    assert pace.interval
    moved = np.concatenate([log for log in seen.logs if not len(log) or log[0] <= end] or [np.zeros(0, np.int64)])
    moved = moved[pace.beat_words - 1 :: pace.beat_words]
    moved = moved[moved <= end]
    if stuck:  # samples keep coming, and the next beat still waits at the end
        moved = np.append(moved, end)
    edges = np.floor(moved / float(pace.period) + 1e-9)
    waiting = np.maximum(np.floor(edges / float(pace.interval) + 1e-9) - np.arange(len(moved)), 0)
    # Even steps of time, so that a long stall shows; each has the largest backlog of a beat that moved in it.
    firsts = np.flatnonzero(np.diff(moved * _BACKLOG_POINTS // max(end, 1), prepend=-1))
    peaks = np.maximum.reduceat(waiting, firsts) if len(firsts) else firsts
    return tuple(zip(moved[firsts].tolist(), peaks.astype(int).tolist(), strict=True))
