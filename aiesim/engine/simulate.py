"""Simulates a machine program: every island of it, and those that are alike only once."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import partial

from aiesim.engine.events import GraphRecord, Recording
from aiesim.engine.island_run import Simulation
from aiesim.engine.islands import Likeness, for_timing, islands, likeness
from aiesim.engine.options import Options
from aiesim.engine.slices import joined, slice_counts, sliced
from aiesim.machine.conditions import Conditions
from aiesim.machine.memory import Site
from aiesim.machine.program import Machine, delivered_words
from aiesim.workers import run_in_order

PARALLEL_WORDS = 1 << 27  # a few seconds of simulation, which repays starting a process on each core
_PLAIN = Options()

Run = Callable[[Machine, Conditions, Options], Recording]


def simulate(machine: Machine, conditions: Conditions, options: Options = _PLAIN) -> Recording:
    """The same arguments always give the same record, and none of them is changed."""
    return by_island(_run, machine, conditions, options)


def by_island(run: Run, machine: Machine, conditions: Conditions, options: Options) -> Recording:
    """The whole machine's record, from what `run` records of its islands."""
    whole, each = Recording(), _each_alone if options.full else _alike_once
    for part in each(partial(_in_slices, run), islands(machine), conditions, options):
        whole.graphs |= part.graphs
        whole.conflicts |= part.conflicts
        whole.collisions |= part.collisions
        whole.grants |= part.grants
        whole.holds |= part.holds
        whole.cycles, whole.words = max(whole.cycles, part.cycles), whole.words + part.words
    whole.graphs = {graph.name: whole.graphs[graph.name] for graph in machine.graphs}
    return whole


def _run(island: Machine, conditions: Conditions, options: Options) -> Recording:
    return Simulation(island, conditions, options).run()


def _in_slices(run: Run, island: Machine, conditions: Conditions, options: Options) -> Recording:
    sources = {port.name for port in island.pl_ports if port.sends}
    every_word = (
        options.full or options.until is not None or not options.logged.isdisjoint(island.actor.keys() - sources)
    )
    if not every_word and (counts := slice_counts(island)):
        # `joined` reads the first and last cycle of every judged slice, so none may be left unfinished.
        recording = run(sliced(island, counts), conditions, replace(options, delays=True))
        if all(record.runs_for_ever for record in recording.graphs.values()):
            for graph in island.graphs:
                if graph.name in counts:
                    recording.graphs[graph.name] = joined(recording.graphs[graph.name], graph, counts[graph.name])
            return recording
    return run(island, conditions, options)


def _with_share(options: Options, done: int, count: int) -> Options:
    """Progress within one island, as a part of them all."""
    progress = options.progress
    return replace(options, progress=lambda part: progress((done + part) / count)) if progress else options


def _each_alone(run: Run, parts: list[Machine], conditions: Conditions, options: Options) -> Iterator[Recording]:
    iterations = {graph.name: graph.iterations for part in parts for graph in part.graphs}
    words = sum(count * iterations[name] for part in parts for name, count in delivered_words(part).items())
    if len(parts) == 1 or words <= PARALLEL_WORDS:
        yield from (run(part, conditions, _with_share(options, n, len(parts))) for n, part in enumerate(parts))
        return
    work = partial(_run_with, run, conditions, replace(options, progress=None))
    yield from run_in_order(work, list(map(for_timing, parts)), options.progress, long=True)


def _run_with(run: Run, conditions: Conditions, options: Options, island: Machine) -> Recording:
    return run(island, conditions, options)


def _alike_once(run: Run, parts: list[Machine], conditions: Conditions, options: Options) -> Iterator[Recording]:
    if len(parts) == 1:
        yield run(parts[0], conditions, options)
        return
    alike: dict[Hashable, list[tuple[Machine, Likeness]]] = {}
    for part in parts:
        like = likeness(part, conditions)
        alike.setdefault((like.signature, *(name in options.logged for name in like.names)), []).append((part, like))
    for done, ((first, original), *others) in enumerate(alike.values()):
        recording = run(first, conditions, _with_share(options, done, len(alike)))
        yield recording
        # Waits and doubts speak of their own island's names and lines.
        named = any(graph.halt or graph.undecided for graph in recording.graphs.values())
        for part, like in others:
            if named:
                yield run(part, conditions, replace(options, progress=None))
            else:
                yield renamed(recording, original, like)


def renamed(recording: Recording, original: Likeness, like: Likeness) -> Recording:
    """What an island would record, from the record of one that is like it."""
    names, east = dict(zip(original.names, like.names, strict=True)), like.west - original.west

    def graph(record: GraphRecord) -> GraphRecord:
        actors = {names[name]: actor for name, actor in record.actors.items()}
        return replace(record, actors=actors, probes=list(map(graph, record.probes)))

    return Recording(
        graphs={names[name]: graph(record) for name, record in recording.graphs.items()},
        conflicts={Site(site.column + east, site.row): banks for site, banks in recording.conflicts.items()},
        collisions={(names[loser], names[winner]): count for (loser, winner), count in recording.collisions.items()},
        grants={names[lock]: [names[taker] for taker in takers] for lock, takers in recording.grants.items()},
        holds={
            names[buffer]: [hold._replace(actor=names[hold.actor]) for hold in holds]
            for buffer, holds in recording.holds.items()
        },
    )
