"""Rates, latencies and loads, from what a graph's run recorded, and the checks of an expected rate or latency."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from aiesim.checks.expectations import Expected
from aiesim.checks.result import Bottleneck, ChannelFigures, Check, KernelFigures, Latency, PortFigures
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.events import Delay, GraphRecord, Halt
from aiesim.errors import Problem
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.interface import Endpoint, PlPort
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import apart, duration
from aiesim.scenario.ports import node_of


def mb_per_s(words: int, cycles: Fraction, clock: Fraction) -> Fraction:
    return words * WORD_BYTES * clock / cycles / 10**6


def actors_of(endpoints: Iterable[Endpoint]) -> tuple[str, ...]:
    return tuple(actor for endpoint in endpoints for actor in endpoint.actors)


def port_figures(
    endpoint: Endpoint, sources: list[Endpoint], machine: Machine, graph: Graph, record: GraphRecord
) -> PortFigures:
    """`sources` are those that feed a sink."""
    last, words = graph.iterations - 1, endpoint.words * graph.iterations
    port = machine.actor[endpoint.actors[0]]
    # The last beat takes its own time too, so that an unbroken stream has just its clock's rate.
    beat = port.pace.period if isinstance(port, PlPort) else Fraction(1)
    cycles = record.span(endpoint.actors, last)[1] - record.span(endpoint.actors, 0)[0] + beat
    steady, average = mb_per_s(endpoint.words, record.period, machine.clock), mb_per_s(words, cycles, machine.clock)
    latency = None
    if sources:
        delays = (record.span(endpoint.actors, n)[0] - record.span(actors_of(sources), n)[0] for n in (0, last))
        latency = Latency(*(float(delay * 10**9 / machine.clock) for delay in delays))
    samples = endpoint.dtype.samples_in(words)
    return PortFigures("in" if endpoint.sends else "out", samples, float(steady), float(average), latency)


def stopped_port(endpoint: Endpoint, graph: Graph, moved_words: int) -> PortFigures:
    """What had moved when a deadlock ended the run."""
    words = min(moved_words, endpoint.words * graph.iterations)
    return PortFigures("in" if endpoint.sends else "out", endpoint.dtype.samples_in(words), 0.0, 0.0)


def channel_figures(channel: Channel, record: GraphRecord) -> ChannelFigures:
    seen, period = record.actors[channel.name], float(record.period or 1)
    shares, rest = [], period
    # The FIFO lets a channel's states overlap a little. The earlier in this list counts.
    for cycles in (float(seen.moving), float(seen.memory_stall), float(seen.lock_stall), period):
        shares.append(min(cycles, rest) / period)
        rest -= min(cycles, rest)
    moving, memory, lock, stream = shares
    tile, number, bds = channel.tile, channel.number, len(channel.bds)
    if channel.writes:
        return ChannelFigures(tile, "S2MM", number, bds, moving, lock, stream, 0.0, memory)
    return ChannelFigures(tile, "MM2S", number, bds, moving, lock, 0.0, stream, memory)


def kernel_figures(core: Core, graph: Graph, record: GraphRecord) -> dict[str, KernelFigures]:
    return {
        routine.name: KernelFigures(routine.calls * graph.iterations, float(cycles / (record.period or 1)))
        for routine, cycles in zip(core.routines, record.actors[core.name].computing, strict=True)
    }


def latency(expected: Expected, record: GraphRecord) -> Delay:
    assert expected.sink
    return record.delay(actors_of(expected.timed_from), expected.sink.actors)


def timed_checks(
    expected: Expected, record: GraphRecord, clock: Fraction, limit: Callable[[], Bottleneck]
) -> Iterator[Check]:
    """Those of min_mb_per_s and max_latency. `limit` finds what holds the rate where it is."""
    stated, at = expected.stated, expected.at
    if stated.min_mb_per_s:
        steady = mb_per_s(expected.words, record.period, clock)
        has, least = apart(steady, stated.min_mb_per_s, lambda value, digits: f"{float(value):.{digits}g} MB/s", 6)
        text = f"{at} sustains {has}, and at least {least} is expected"
        if float(steady) >= stated.min_mb_per_s:
            check = Check("rate", at, True, text)
        else:
            found = limit()
            cause = f"{text}. The limit is {found.name}: {found.reason}."
            check = Check.failed(Problem("rate", cause, found.fix, at, expected.where), (node_of(found.name),))
        yield replace(check, slack=float(steady) / stated.min_mb_per_s - 1)
    if stated.max_latency is not None and expected.sink:
        delay = latency(expected, record)
        has, most = apart(delay.cycles / clock, stated.max_latency, duration, 4)
        growing = f" and is still growing after {record.judged:,} iterations" if delay.grows else ""
        text = f"the latency at {at} reaches {has}{growing}, and at most {most} is expected"
        if delay.cycles / clock <= stated.max_latency and not delay.grows:
            check = Check("latency", at, True, text)
        else:
            fix = "Use smaller blocks or faster kernels."
            if any(not record.actors[actor].backlog for actor in actors_of(expected.timed_from)):
                fix += " A source with no sample_rate keeps every buffer full."
            check = Check.failed(Problem("latency", f"{text}.", fix, at, expected.where))
        yield replace(check, slack=float(stated.max_latency * clock / max(delay.cycles, 1)) - 1)


def moved_words(endpoint: Endpoint, machine: Machine, halt: Halt) -> int:
    """Until the halt. The host takes and gives only whole fills."""
    if not endpoint.buffers:
        with_headers = machine.words(endpoint.name)
        return halt.moved.get(endpoint.name, 0) * (endpoint.words or 1) // (with_headers or 1)
    fills = min(halt.moved.get(actor, 0) * endpoint.fills // machine.words(actor) for actor in endpoint.actors)
    return fills * machine.buffer[endpoint.buffers[0]].words
