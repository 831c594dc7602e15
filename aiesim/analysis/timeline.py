"""A run's spans as tracks of named states, and each real-time source's backlog over time."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from aiesim.analysis.result import Interval, Timeline, Track
from aiesim.engine.observation import ActorTiming, GraphTiming, IslandTiming, Span
from aiesim.mapping.program import Channel, Core, Graph, Memory, PlPort, Program

_BACKLOG_POINTS = 512  # of one source


def build_timeline(program: Program, timings: list[IslandTiming]) -> Timeline:
    tracks: list[Track] = []
    backlog = {}
    for island, timing in zip(program.islands, timings, strict=True):
        for graph, seen in zip(island.graphs, timing.graphs, strict=True):
            tracks += _tracks(graph, seen, timing.cycles if seen.stuck else 0, program)
            for port, own in zip(graph.pl_ports, seen.actors, strict=False):
                if port.sends and port.pace.interval and own.logs:
                    backlog[port.name] = _backlog(port, own)
    return Timeline(tuple(tracks), backlog)


def _with_gaps(busy: list[Interval], state: str, stuck_until: int) -> tuple[Interval, ...]:
    intervals, end = [], 0
    for interval in busy:
        if interval.start > end + 1:  # the one idle cycle between BDs is not a wait
            intervals.append(Interval(end, interval.start, state))
        intervals.append(Interval(max(interval.start, end), interval.end, interval.state, interval.detail))
        end = interval.end
    if stuck_until:
        intervals.append(Interval(end, max(end, stuck_until) + stuck_until // 8 + 1, "deadlock"))
    return tuple(interval for interval in intervals if interval.end > interval.start)


def _tracks(graph: Graph, timing: GraphTiming, stuck_until: int, program: Program) -> Iterator[Track]:
    group = (graph.endpoints or graph.memories or graph.kernels)[0].name
    stuck_until = max(stuck_until, timing.stuck.cycle if timing.stuck else 0)
    passes: dict[object, list[tuple[int, int]]] = {}
    for actor, seen in zip(graph.actors, timing.actors, strict=True):
        if isinstance(actor, Core):
            for number, kernel in enumerate(actor.kernels):
                spans = [span for span in seen.trace if span.kernel == number]
                calls = [Interval(s.start, s.end, "running", f"call {call}") for call, s in enumerate(spans)]
                yield Track(kernel.name, "kernel", group, _with_gaps(calls, "lock stall", stuck_until))
                for port in kernel.ports:
                    first_calls = range(port.at_call, len(spans) - port.hold + 1, port.every)
                    passes[port] = [(spans[call].start, spans[call + port.hold - 1].end) for call in first_calls]
        elif isinstance(actor, PlPort):
            busy = [Interval(s.start, s.end, "transferring", f"iteration {i}") for i, s in enumerate(seen.trace)]
            wait = "backpressure" if actor.sends else "starvation"
            yield Track(actor.name, "source" if actor.sends else "sink", group, _with_gaps(busy, wait, stuck_until))
        else:
            lengths = [bd.length for bd, _ in actor.transfer.runs()]
            busy = [_bd(actor, span, lengths[run % len(lengths)], program) for run, span in enumerate(seen.trace)]
            yield Track(actor.name, "channel", group, _with_gaps(busy, "lock stall", stuck_until))
            ends = seen.trace[len(lengths) - 1 :: len(lengths)]
            passes[actor] = [(a.start, b.end) for a, b in zip(seen.trace[:: len(lengths)], ends, strict=False)]
    for memory in graph.memories:
        for copy in range(memory.copies):
            yield Track(f"{memory.name} copy {copy}", "lock", group, _lock(memory, copy, passes))


def _bd(channel: Channel, span: Span, words: int, program: Program) -> Interval:
    """A BD has the state in which it spent most of its cycles. Its detail gives them all."""
    cycles = span.end - span.start
    moving = min(cycles, -(-words // program.device.stream_words))
    lost = min(span.lost, cycles - moving)
    states = {
        "transferring": moving,
        "memory stall": lost,
        "starvation" if channel.writes else "backpressure": cycles - moving - lost,
    }
    detail = ", ".join(f"{state} {count}" for state, count in states.items() if count)
    return Interval(span.start, span.end, max(states, key=states.__getitem__), f"{words} words; cycles {detail}")


def _lock(memory: Memory, copy: int, passes: dict[object, list[tuple[int, int]]]) -> tuple[Interval, ...]:
    events = []
    for ports, held, after in (memory.writers, "writing", "full"), (memory.readers, "reading", "free"):
        for fill in zip(*(passes[port][copy :: memory.copies] for port in ports), strict=False):
            events += [(min(start for start, _ in fill), 1, held), (max(end for _, end in fill), 0, after)]
    changes = [list(same)[-1] for _, same in groupby([(0, -1, "free"), *sorted(events)], key=lambda event: event[0])]
    return tuple(Interval(now[0], following[0], now[2]) for now, following in zip(changes, changes[1:], strict=False))  # noqa: RUF007


def _backlog(port: PlPort, seen: ActorTiming) -> tuple[tuple[int, int], ...]:
    pace = port.pace
    assert pace.interval
    accepted = np.concatenate(seen.logs)[pace.beat_words - 1 :: pace.beat_words]
    edges = np.floor(accepted / float(pace.period) + 1e-9)
    waiting = np.maximum(np.floor(edges / float(pace.interval) + 1e-9) - np.arange(len(accepted)), 0)
    starts = np.arange(0, len(accepted), max(1, -(-len(accepted) // _BACKLOG_POINTS)))
    peaks = np.maximum.reduceat(waiting, starts) if len(starts) else starts
    return tuple(zip(accepted[starts].tolist(), peaks.astype(int).tolist(), strict=True))
