"""Simulates a huge iteration, such as a video frame, as the many like slices that it is made of.

Often only the length of a BD in external memory makes an iteration huge. Such a channel takes no lock and no bank, so
its BD can be cut into pieces without making anything happen sooner.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from aiesim.access.descriptor import Addressing
from aiesim.engine.events import ActorRecord, GraphRecord, Repetition
from aiesim.engine.options import Bound
from aiesim.engine.values.untimed.lap_lengths import shortest_period
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel, Task
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Actor, Graph, Machine, delivered_words

HUGE_WORDS = 1 << 22  # through a graph's streams in one iteration
SLICE_WORDS = 1 << 16  # the least that a slice has


def slice_counts(island: Machine) -> dict[str, int]:
    """By graph, for those that can be sliced and are worth it."""
    words = delivered_words(island)
    if sum(words.values()) <= HUGE_WORDS or island.host:
        return {}
    counts = {}
    for graph in island.graphs:
        most = math.gcd(*(_like_parts(island.actor[name]) for name in graph.actors))
        counts[graph.name] = max(
            (n for n in range(1, words[graph.name] // SLICE_WORDS + 1) if most % n == 0), default=1
        )
    return {name: count for name, count in counts.items() if count > 1}


def _can_be_cut(channel: Channel) -> bool:
    plain = not any(bd.acquire or bd.release or bd.packet_id is not None for bd in channel.bds)
    long = channel.words >= channel.runs * SLICE_WORDS  # so that the pieces are no longer than its own BDs
    return channel.tile == "shim" and plain and long and len({bd.memory_cycles for bd in channel.bds}) == 1


def _like_parts(actor: Actor) -> int:
    """Into how many parts of the same work its iteration falls."""
    if isinstance(actor, PlPort):
        return 1 if actor.packets or actor.words % actor.pace.beat_words else actor.words // actor.pace.beat_words
    if isinstance(actor, Core):
        return math.gcd(actor.steps, *(each.calls for each in actor.routines), *(port.uses for port in actor.ports))
    if not isinstance(actor, Channel) or not actor.runs:
        return 1
    if _can_be_cut(actor):
        return actor.words
    chains = (islice(actor.chain(task), task.repeat * len(actor.bds)) for task in actor.tasks)
    lap = [actor.bds[place].words for chain in chains for place in chain]
    period = shortest_period(lap)
    return 1 if actor.runs % period else actor.runs // period


def sliced(island: Machine, counts: dict[str, int]) -> Machine:
    """The same island, with each slice as an iteration."""

    def count(actor: Actor) -> int:
        return counts.get(island.graph_of[actor.name].name, 1)

    def channel(whole: Channel, slices: int) -> Channel:
        if slices == 1 or not _can_be_cut(whole):
            return replace(whole, runs=whole.runs // slices, words=whole.words // slices)
        bd = replace(whole.bds[0], addressing=Addressing(0, whole.words // slices), next=0)
        return replace(whole, bds=(bd,), tasks=(Task(0),), requeued=False, runs=1, words=bd.words)

    def core(whole: Core, slices: int) -> Core:
        routines = (
            replace(
                each, calls=each.calls // slices, ports=tuple(replace(p, uses=p.uses // slices) for p in each.ports)
            )
            for each in whole.routines
        )
        return replace(whole, routines=tuple(routines), steps=whole.steps // slices)

    return replace(
        island,
        graphs=tuple(replace(graph, iterations=1) if graph.name in counts else graph for graph in island.graphs),
        channels=tuple(channel(each, count(each)) for each in island.channels),
        cores=tuple(core(each, count(each)) for each in island.cores),
        pl_ports=tuple(replace(port, words=port.words // count(port)) for port in island.pl_ports),
    )


def joined(record: GraphRecord, graph: Graph, slices: int) -> GraphRecord:
    """A graph's record in whole iterations, from that of its slices."""
    repeat, judged = None, Bound().fewest
    if record.repeat:
        together = math.lcm(record.repeat.iterations, slices)
        cycles = record.repeat.cycles * together // record.repeat.iterations
        repeat = Repetition(-(-record.repeat.first // slices), together // slices, cycles)
        judged = repeat.first + repeat.iterations

    def span(name: str, number: int) -> tuple[int, int]:
        known = number if record.repeat else min(number, record.judged - 1)
        first, last = record.span((name,), known)
        later = round((number - known) * record.period)
        return first + later, last + later

    def actor(name: str, seen: ActorRecord) -> ActorRecord:
        wanted = [*range(judged), graph.iterations - 1]
        return replace(
            seen,
            iterations={n: (span(name, n * slices)[0], span(name, (n + 1) * slices - 1)[1]) for n in wanted},
            moving=seen.moving * slices,
            accessing=seen.accessing * slices,
            demand=seen.demand * slices,
            lock_stall=seen.lock_stall * slices,
            memory_stall=seen.memory_stall * slices,
            peak_memory_stall=seen.peak_memory_stall * slices,
            computing=tuple(cycles * slices for cycles in seen.computing),
            overhead=tuple(cycles * slices for cycles in seen.overhead),
        )

    actors = {name: actor(name, seen) for name, seen in record.actors.items()}
    period: Fraction = record.period * slices
    return replace(record, actors=actors, period=period, judged=judged, repeat=repeat, probes=[record])
