"""Rates, latencies and loads, from an island's timing."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from aiesim.analysis.expectations import Expected
from aiesim.analysis.stages import Bottleneck
from aiesim.analysis.upstream import Upstream
from aiesim.checks.result import ChannelFigures, Check, Latency, PortFigures
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.observation import GraphTiming
from aiesim.errors import InputError, Problem
from aiesim.mapping.program import Channel, Endpoint, Graph, Memory, PlPort
from aiesim.phrases import apart, duration


class Figures:
    def __init__(self, graph: Graph, timing: GraphTiming, clock: Fraction) -> None:
        self.graph, self.timing, self.clock = graph, timing, clock
        self.place = {actor: number for number, actor in enumerate(graph.actors)}
        self.upstream, self.words = Upstream(graph), graph.port_words()

    def mb_per_s(self, words: int, cycles: Fraction) -> float:
        return float(words * WORD_BYTES * self.clock / cycles / 10**6)

    def _span(self, endpoints: list[Endpoint], iteration: int) -> tuple[int, int]:
        spans = [self.timing.span(self.place[actor], iteration) for e in endpoints for actor in e.actors]
        return min(first for first, _ in spans), max(last for _, last in spans)

    def _latencies(self, sink: Endpoint, iterations: range | tuple[int, ...]) -> list[Fraction]:
        """In seconds; none if no source feeds the sink."""
        feeding = set(self.upstream.of(sink.holder, "all"))
        sources = [endpoint for endpoint in self.graph.endpoints if endpoint.sends and endpoint.holder in feeding]
        return [(self._span([sink], i)[0] - self._span(sources, i)[0]) / self.clock for i in iterations if sources]

    def port(self, endpoint: Endpoint) -> PortFigures:
        iterations, words = self.graph.iterations, endpoint.words * self.graph.iterations
        samples = words * WORD_BYTES // endpoint.dtype.bytes
        pace = endpoint.holder.pace if isinstance(endpoint.holder, PlPort) else None
        # The last beat takes its own time too, so that an unbroken stream has just its clock's rate.
        cycles = self._span([endpoint], iterations - 1)[1] - self._span([endpoint], 0)[0] + (pace.period if pace else 1)
        steady, average = self.mb_per_s(endpoint.words, self.timing.period), self.mb_per_s(words, Fraction(cycles))
        if endpoint.sends:
            return PortFigures("in", samples, steady, average)
        seconds = self._latencies(endpoint, (0, iterations - 1))
        return PortFigures(
            "out", samples, steady, average, Latency(*(float(s * 10**9) for s in seconds)) if seconds else None
        )

    def channel(self, channel: Channel) -> ChannelFigures:
        seen, period = self.timing.actors[self.place[channel]], float(self.timing.period)
        shares, rest = [], period
        # The FIFO lets a channel's states overlap a little. The earlier in this list counts.
        for cycles in (float(seen.moving), float(seen.memory_stall), float(seen.lock_stall), period):
            shares.append(min(cycles, rest) / period)
            rest -= min(cycles, rest)
        moving, memory, lock, stream = shares
        tile, number, bds = channel.memory.tile, channel.number, channel.bds
        if channel.writes:
            return ChannelFigures(tile, "S2MM", number, bds, moving, lock, stream, 0.0, memory)
        return ChannelFigures(tile, "MM2S", number, bds, moving, lock, 0.0, stream, memory)

    def checks(self, expected: Expected, limit: Callable[[], Bottleneck]) -> Iterator[Check]:
        stated, place, at = expected.stated, expected.place, expected.place.name
        if stated.min_mb_per_s:
            words = place.words * place.fills if isinstance(place, Memory) else self.words[place]
            steady = self.mb_per_s(words, self.timing.period)
            has, least = apart(steady, stated.min_mb_per_s, lambda value, digits: f"{value:.{digits}g} MB/s", 6)
            text = f"{at} sustains {has}, and at least {least} is expected"
            if steady >= stated.min_mb_per_s:
                yield Check("rate", at, True, text)
            else:
                cause = f"{text}. The limit is {limit().name}: {limit().reason}."
                yield Check.failed(Problem("rate", cause, limit().fix, at, expected.where))
        if stated.max_latency is not None and expected.sink:
            yield self._latency_check(expected.sink, stated.max_latency, expected.where)

    def _latency_check(self, sink: Endpoint, limit: Fraction, where: str) -> Check:
        # Once the timing repeats, the judged iterations stand for all.
        judged, quarter = self.timing.judged, self.timing.judged // 4
        later = [n for n in self.timing.actors[self.place[sink.actors[0]]].spans if judged <= n < self.graph.iterations]
        seconds = self._latencies(sink, (*range(judged), *later, self.graph.iterations - 1))
        if not seconds:
            raise InputError(f"no source feeds {sink.name}, so it has no latency.", "Remove max_latency.", where)
        grows = not self.timing.repeat and min(seconds[judged - quarter : judged]) > max(seconds[: 2 * quarter])
        has, most = apart(max(seconds), limit, duration, 4)
        has += f" and is still growing after {judged:,} iterations" * grows
        text = f"the latency at {sink.name} reaches {has}, and at most {most} is expected"
        if max(seconds) <= limit and not grows:
            return Check("latency", sink.name, True, text)
        fix = "Use smaller blocks or faster kernels. A source with no sample_rate keeps every buffer full."
        return Check.failed(Problem("latency", f"{text}.", fix, sink.name, where))


def stuck_port(endpoint: Endpoint, graph: Graph, timing: GraphTiming) -> PortFigures:
    """What had moved when a deadlock ended the run."""
    words = min(moved_words(endpoint, graph, timing), endpoint.words * graph.iterations)
    return PortFigures("in" if endpoint.sends else "out", words * WORD_BYTES // endpoint.dtype.bytes, 0.0, 0.0)


def moved_words(endpoint: Endpoint, graph: Graph, timing: GraphTiming) -> int:
    stuck, holder = timing.stuck, endpoint.holder
    if stuck is None:
        return 0
    if isinstance(holder, Memory):
        return holder.words * min(stuck.released[graph.actors.index(actor)] for actor in endpoint.actors)
    link = next(n for n, link in enumerate(graph.links) if holder in (link.producer, link.consumer))
    return stuck.sent[link] if endpoint.sends else stuck.taken[link]
