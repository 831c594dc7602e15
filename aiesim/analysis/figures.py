"""Rates, latencies and loads, from an island's timing."""

from fractions import Fraction

from aiesim.analysis.expectations import Expected
from aiesim.analysis.phrases import duration
from aiesim.analysis.result import ChannelFigures, Check, Collision, Latency, PortFigures, TileFigures
from aiesim.analysis.upstream import Upstream
from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.islands import first_column
from aiesim.engine.observation import GraphTiming, IslandTiming
from aiesim.errors import InputError, Problem
from aiesim.mapping.program import Channel, Endpoint, Graph, Memory, PlPort, Program


class Figures:
    def __init__(self, graph: Graph, timing: GraphTiming, clock: Fraction) -> None:
        self.graph, self.timing, self.clock = graph, timing, clock
        self.place = {actor: number for number, actor in enumerate(graph.actors)}
        self.upstream = Upstream(graph)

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
        seen, rest = self.timing.actors[self.place[channel]], self.timing.period
        shares = []
        # The FIFO lets a channel's states overlap a little. The earlier in this list counts.
        for cycles in (seen.moving, seen.memory_stall, seen.lock_stall, rest):
            shares.append(float(min(cycles, rest) / self.timing.period))
            rest -= min(cycles, rest)
        moving, memory, lock, stream = shares
        direction, starved, held_up = ("S2MM", stream, 0.0) if channel.writes else ("MM2S", 0.0, stream)
        return ChannelFigures(
            channel.memory.tile, direction, channel.number, channel.bds, moving, lock, starved, held_up, memory
        )  # type: ignore[arg-type]

    def checks(self, expected: Expected) -> list[Check]:
        stated, place, found = expected.stated, expected.place, []

        def add(kind: str, ok: bool, text: str, fix: str) -> None:
            problem = Problem(kind, f"{text}.", fix, place.name, expected.where)
            found.append(Check(kind, place.name, True, text) if ok else Check.failed(problem))

        if stated.min_mb_per_s:
            words = place.words * place.fills if isinstance(place, Memory) else self.graph.port_words()[place]
            steady = self.mb_per_s(words, self.timing.period)
            text = f"{place.name} sustains {steady:.6g} MB/s, and at least {stated.min_mb_per_s:g} MB/s is expected"
            add("rate", steady >= stated.min_mb_per_s, text, "Relieve the bottleneck.")
        if stated.max_latency is not None and expected.sink:
            # Once the timing repeats, the judged iterations stand for all.
            seconds = self._latencies(expected.sink, (*range(self.timing.judged), self.graph.iterations - 1))
            if not seconds:
                raise InputError(
                    f"no source feeds {place.name}, so it has no latency.", "Remove max_latency.", expected.where
                )
            text = f"the latency at {place.name} reaches {duration(max(seconds))}, and at most {duration(stated.max_latency)} is expected"
            add("latency", max(seconds) <= stated.max_latency, text, "Use smaller buffers, or relieve the bottleneck.")
        return found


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


def tile_figures(program: Program, timings: list[IslandTiming]) -> list[TileFigures]:
    conflicts: dict[tuple[int, int], list[float]] = {}
    collisions: dict[tuple[int, int], list[Collision]] = {}
    for island, timing in zip(program.islands, timings, strict=True):
        west, actors = first_column(island), [graph.actors for graph in island.graphs]
        conflicts |= {(west + column, row): banks for (column, row), banks in timing.conflicts.items()}
        for pair, count in sorted(timing.collisions.items(), key=lambda item: -item[1]):
            loser, winner = (actors[graph][actor] for graph, actor in pair)
            assert isinstance(loser, Channel) and loser.memory.site
            tile = loser.memory.site.column, loser.memory.site.row
            collisions.setdefault(tile, []).append(Collision(loser.name, winner.name, count))
    sites = {memory.name: memory.site for graph in program.graphs() for memory in graph.memories if memory.site}
    size, figures = program.device.memory.memory_bytes, []
    for use in program.tiles:
        tile = use.column, use.row
        addresses = {
            name: sites[name].address * WORD_BYTES + (sites[name].column - use.column) * size for name in use.buffers
        }
        banks = tuple(conflicts.get(tile, [0.0] * program.device.banks))
        figures.append(
            TileFigures(
                *tile,
                addresses,
                use.bytes,
                use.s2mm,
                use.mm2s,
                use.bds,
                use.locks,
                banks,
                tuple(collisions.get(tile, ())),
            )
        )
    return figures
