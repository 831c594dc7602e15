"""Finds what limits a graph's rate."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

from aiesim.analysis.experiments import Change, what_if, with_copies
from aiesim.analysis.stages import NOISE, Bottleneck, buffer_limit, fifo_limit, stage_limit
from aiesim.device.model import Device
from aiesim.engine.observation import GraphTiming, IslandTiming
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Actor, Channel, Core, Graph, Island, KernelPort, Memory
from aiesim.phrases import listed

_SATURATED = 0.97  # of the period: what is left is hand-overs
_TRIALS = 4  # of each kind of relief
_TRIAL_WORDS = 1 << 16  # of FIFO


def saturated(timing: GraphTiming) -> bool:
    """Whether one stage works all the time. If none does, stages are waiting for each other in turn."""
    return max(actor.demand for actor in timing.actors) >= _SATURATED * timing.period


def find_bottleneck(island: Island, timing: IslandTiming, number: int, device: Device) -> Bottleneck:
    graph, seen = island.graphs[number], timing.graphs[number]
    demand = {actor: own.demand for actor, own in zip(graph.actors, seen.actors, strict=True)}
    busiest = max(demand, key=demand.__getitem__)
    turns = _turns(graph, demand, device)
    memories = sorted(turns, key=turns.__getitem__, reverse=True)
    tight = [memory for memory in memories if turns[memory] >= _SATURATED * seen.period]
    # A stage can be nearly always busy, and yet wait for a single buffer elsewhere.
    elsewhere = tight and turns[tight[0]] > (1 + NOISE) * demand[busiest] and not _uses(busiest, tight[0], graph)
    if saturated(seen) and not elsewhere:
        equals = [actor.name for actor in demand if demand[actor] == demand[busiest] and actor is not busiest]
        return _with_equals(stage_limit(busiest, island, timing, number, device), equals)
    if tight:
        return _with_equals(buffer_limit(tight[0]), [memory.name for memory in tight[1:]])
    # If no room helps, the stages of a loop take turns, and the longest turn counts most.
    longest = max(graph.cores, key=demand.__getitem__, default=busiest)
    relieved = _best_room(island, number, seen, memories[:_TRIALS], device)
    return relieved or stage_limit(longest, island, timing, number, device)


def _with_equals(limit: Bottleneck, equals: list[str]) -> Bottleneck:
    if not equals:
        return limit
    return replace(limit, fix=f"{limit.fix} Then {listed(equals, 3)} would limit it to about the same rate.")


def _best_room(
    island: Island, number: int, seen: GraphTiming, memories: list[Memory], device: Device
) -> Bottleneck | None:
    """The buffer or stream whose enlargement raises the rate most, if any does."""
    graph = island.graphs[number]
    words, branches = graph.port_words(), Counter(link.producer for link in graph.links)
    streams = [link for link in graph.links if isinstance(link.consumer, KernelPort) or branches[link.producer] > 1]
    streams = [link for link in streams if not link.cascade]
    # A stream into a kernel with several inputs is the likeliest to wait for another path.
    joins = {port.name for kernel in graph.kernels if len(kernel.inputs) > 1 for port in kernel.inputs}
    streams.sort(key=lambda link: link.consumer.name not in joins)
    trials: list[tuple[Bottleneck, list[Change]]] = [(buffer_limit(m), with_copies(m, m.copies + 1)) for m in memories]
    for link in streams[:_TRIALS]:
        trials.append((fifo_limit(link), [(link, "capacity", link.capacity + min(words[link.consumer], _TRIAL_WORDS))]))
    periods = [what_if([island], device, changes)[0].graphs[number].period for _, changes in trials]
    if not periods or min(periods) >= (1 - NOISE) * seen.period:
        return None
    return trials[periods.index(min(periods))][0]


def _uses(actor: Actor, memory: Memory, graph: Graph) -> bool:
    """Whether an actor's work is one of the buffer's turns."""
    ports: set[object] = {*memory.writers, *memory.readers}
    ends = {end for k in graph.links if ports & {k.producer, k.consumer} for end in (k.producer, k.consumer)}
    own = [port for kernel in actor.kernels for port in kernel.ports] if isinstance(actor, Core) else [actor]
    return not ports.union(ends).isdisjoint(own)


def _turns(graph: Graph, demand: dict[Actor, Fraction], device: Device) -> dict[Memory, Fraction]:
    """The cycles an iteration that each buffer's writing and reading take, spread over its copies."""
    own = dict[object, Fraction](demand.items())
    for kernel in graph.kernels:
        cycles = kernel_cycles(kernel, device)
        own |= {port: Fraction(cycles * port.hold, port.every) for port in kernel.ports}
    held = dict(own)
    for link in graph.links:  # a channel goes no faster than the other end of its stream
        for end, other in (link.producer, link.consumer), (link.consumer, link.producer):
            if isinstance(end, Channel):
                held[end] = max(held[end], own[other])
    return {
        memory: sum(max(held[port] for port in side) for side in (memory.writers, memory.readers))
        / Fraction(memory.copies)
        for memory in graph.memories
        if memory.writers and memory.readers and memory.locked
    }
