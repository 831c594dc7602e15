"""A run's spans as tracks in the direction of the data, and each real-time source's backlog over time."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

import numpy as np

from aiesim.analysis.activity import OTHER_KERNEL, channel_intervals, kernel_intervals, port_intervals, unfinished
from aiesim.analysis.arrivals import find_arrivals
from aiesim.analysis.holds import Holds
from aiesim.checks.tracks import Coverage, Interval, Timeline, Track, TrackKind
from aiesim.device.model import Device
from aiesim.engine.datapath.records import NEVER
from aiesim.engine.observation import ActorTiming, GraphTiming, IslandTiming, Span, Stuck
from aiesim.engine.simulation import MAX_SPANS
from aiesim.mapping.program import Actor, Channel, Core, Graph, Kernel, PlPort, Program

_BACKLOG_POINTS = 512  # of one source
_DEADLOCK_SHARE = 6  # a deadlock lasts for ever, and is drawn for this fraction of the time before it


def build_timeline(program: Program, timings: list[IslandTiming]) -> Timeline:
    """Lanes that shared a simulation share their intervals too."""
    last, traced = _last_cycle(timings), {}
    tracks: list[Track] = []
    backlog: dict[str, tuple[tuple[int, int], ...]] = {}
    coverage = {}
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
    """The places in `_names`, each after all that feeds it. A loop is cut where it is first entered."""
    parts: list[PlPort | Channel | Kernel] = [*graph.pl_ports, *graph.channels, *graph.kernels]
    place: dict[object, int] = {part: number for number, part in enumerate(parts)}
    place |= {port: place[kernel] for kernel in graph.kernels for port in kernel.ports}
    before: dict[object, int] = {link.consumer: place[link.producer] for link in graph.links}
    copies: list[list[int]] = []
    for memory in graph.memories:
        first = len(parts) + len(copies)
        copies += [[place[port] for port in memory.writers], *([first + n] for n in range(memory.copies - 1))]
        before |= dict.fromkeys(memory.readers, first + memory.copies - 1)
    inputs = [part.inputs if isinstance(part, Kernel) else [part] for part in parts]
    feeding = [[before[port] for port in ports if port in before] for ports in inputs] + copies
    fed = {earlier for each in feeding for earlier in each}
    stack = sorted(range(len(feeding)), key=fed.__contains__)[::-1]
    entered: set[int] = set()
    order: dict[int, None] = {}
    while stack:
        if stack[-1] in entered:
            order[stack.pop()] = None
        else:
            entered.add(stack[-1])
            stack += [earlier for earlier in reversed(feeding[stack[-1]]) if earlier not in entered]
    return list(order)


class _Traced:
    """One graph's trace, by place rather than by name. `intervals` is in the order of `_names`."""

    def __init__(self, graph: Graph, timing: GraphTiming, device: Device, last: int, overflowed: bool) -> None:
        self.graph, self.device, self.order, self.holds = graph, device, _order(graph), Holds()
        self.spans: dict[Actor, list[Span]] = {
            actor: seen.trace[: bisect_right(seen.trace, last, key=lambda span: span.end)]
            for actor, seen in zip(graph.actors, timing.actors, strict=True)
        }
        cut = overflowed or any(seen.trace and seen.trace[-1].end > last for seen in timing.actors)
        stuck = None if cut else timing.stuck
        self.halt = end = max((spans[-1].end for spans in self.spans.values() if spans), default=0)
        activity = [list(self._activity(actor)) for actor in graph.actors]
        if stuck:
            self.halt = max(self.halt, stuck.cycle + 1)
            end = self.halt + self.halt // _DEADLOCK_SHARE + 1
            for actor, tracks, waiting in zip(graph.actors, activity, stuck.waiting, strict=True):
                for number, intervals in enumerate(tracks):
                    since = intervals[-1].end if intervals else 0
                    intervals += self._last_acts(actor, number, since, stuck, waiting is not None)
                    intervals.append(Interval(self.halt, end, "deadlock"))
        self.intervals = [tuple(intervals) for tracks in activity for intervals in tracks]
        self.intervals += [
            self.holds.intervals(memory, copy, end if stuck else None)
            for memory in graph.memories
            for copy in range(memory.copies)
        ]
        iterations = min(len(spans) // _spans_an_iteration(actor) for actor, spans in self.spans.items())
        self.coverage = Coverage(end, iterations, cut, self.halt if stuck else None)
        self.backlog = {
            place: _backlog(port, seen, end, bool(stuck))
            for place, (port, seen) in enumerate(zip(graph.pl_ports, timing.actors, strict=False))
            if port.sends and port.pace.interval and seen.logs
        }

    def _activity(self, actor: Actor) -> Iterator[list[Interval]]:
        """One track, or one for each kernel of a core."""
        spans = self.spans[actor]
        if isinstance(actor, PlPort):
            yield port_intervals(actor, spans, self.device)
        elif isinstance(actor, Channel):
            self.holds.note(actor, spans, 0, _runs(actor), _runs(actor))
            yield channel_intervals(actor, spans, self.device)
        else:
            for number, kernel in enumerate(actor.kernels):
                calls = [span for span in spans if span.kernel == number]
                for port in kernel.ports:
                    self.holds.note(port, calls, port.at_call, port.every, port.hold)
                yield kernel_intervals(actor, number, spans, self.device)

    def _last_acts(self, actor: Actor, number: int, since: int, stuck: Stuck, locked_out: bool) -> list[Interval]:
        """In a deadlock, the wait or the work that never ends leaves no span."""
        spans, halt = self.spans[actor], self.halt
        if isinstance(actor, Core) and actor.turns[len(spans) % len(actor.turns)] != number:
            acts = [Interval(since, halt, "idle", OTHER_KERNEL)]
        elif locked_out:
            acts = [Interval(since, halt, "lock stall")]
        elif isinstance(actor, Core):
            call, ports = sum(span.kernel == number for span in spans), actor.kernels[number].ports
            start = self.holds.take_for_ever([p for p in ports if p.memory and p.used_in(call)], since)
            detail = f"call {call + 1}, which never ends; this includes its work"
            acts = [Interval(since, start, "lock stall"), Interval(start, halt, "stream stall", detail)]
        else:
            link = next(n for n, link in enumerate(self.graph.links) if actor in (link.producer, link.consumer))
            words = (stuck.sent if self.graph.links[link].producer is actor else stuck.taken)[link]
            start = since
            if isinstance(actor, Channel):
                passes, bds = divmod(len(spans), _runs(actor))
                words -= passes * actor.transfer.words + sum(bd.length for bd, _ in islice(actor.transfer.runs(), bds))
                start = since if bds else self.holds.take_for_ever([actor], since)
            else:
                words -= len(spans) * actor.words
            acts = [Interval(since, start, "lock stall")]
            acts += [unfinished(actor, start, halt, words, self.device)] if start < halt else []
        return [act for act in acts if act.start < act.end]


def _runs(channel: Channel) -> int:
    """How many BDs run in one pass."""
    return sum(task.repeat * len(task.chain) for task in channel.transfer.tasks)


def _spans_an_iteration(actor: Actor) -> int:
    if isinstance(actor, Core):
        return sum(kernel.calls for kernel in actor.kernels)
    if isinstance(actor, Channel):
        return actor.memory.fills * _runs(actor)
    return 1


def _backlog(port: PlPort, seen: ActorTiming, end: int, stuck: bool) -> tuple[tuple[int, int], ...]:
    pace = port.pace
    assert pace.interval
    logs = seen.logs
    if stuck and len(logs) <= len(seen.trace):  # the engine kept the first iterations' logs, and the unfinished one's
        logs, stuck = logs[:-1], False
    moved = np.concatenate([np.zeros(0, np.int64), *logs])[pace.beat_words - 1 :: pace.beat_words]
    moved = moved[moved <= end]
    if stuck:  # samples keep coming, and the next beat still waits at the end
        moved = np.append(moved, end)
    edges = np.floor(moved / float(pace.period) + 1e-9)
    waiting = np.maximum(np.floor(edges / float(pace.interval) + 1e-9) - np.arange(len(moved)), 0)
    # Even steps of time, so that a long stall shows; each has the largest backlog of a beat that moved in it.
    firsts = np.flatnonzero(np.diff(moved * _BACKLOG_POINTS // moved.max(initial=1), prepend=-1))
    peaks = np.maximum.reduceat(waiting, firsts) if len(firsts) else firsts
    return tuple(zip(moved[firsts].tolist(), peaks.astype(int).tolist(), strict=True))
