"""Names what limits a graph's rate."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from aiesim.analysis.experiments import Change, what_if, with_copies
from aiesim.analysis.phrases import listed
from aiesim.device.model import Device
from aiesim.engine.observation import GraphTiming, IslandTiming
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Actor, Channel, Core, Graph, Island, KernelPort, Link, Memory, PlPort

_SATURATED = 0.97  # of the period: what is left is hand-overs
_TRIALS = 4  # of each kind of relief
_SHORT_RUNS = 1.05  # times the cycles that the stream alone needs
_GAIN = 0.005  # less is the noise of bank conflicts


@dataclass(frozen=True)
class Bottleneck:
    name: str
    reason: str
    fix: str


def saturated(timing: GraphTiming) -> bool:
    """Whether one stage works all the time. If none does, stages are waiting for each other in turn."""
    return max(actor.demand for actor in timing.actors) >= _SATURATED * timing.period


def find_bottleneck(island: Island, timing: IslandTiming, number: int, device: Device) -> Bottleneck:
    graph, seen = island.graphs[number], timing.graphs[number]
    demand = {actor: own.demand for actor, own in zip(graph.actors, seen.actors, strict=True)}
    busiest = max(demand, key=demand.__getitem__)
    turns = _turns(graph, demand)
    memories = sorted(turns, key=turns.__getitem__, reverse=True)[:_TRIALS]
    longest_turn = turns[memories[0]] if memories else 0
    if saturated(seen):
        # A stage can be nearly always busy, and yet wait for a single buffer elsewhere.
        elsewhere = longest_turn > (1 + _GAIN) * demand[busiest] and not _uses(busiest, memories[0], graph)
        return _buffer(memories[0]) if elsewhere else _stage(busiest, island, timing, number, device)
    if longest_turn >= _SATURATED * seen.period:
        return _buffer(memories[0])

    words = graph.port_words()
    branches = Counter(link.producer for link in graph.links)
    fanned = [link for link in graph.links if isinstance(link.consumer, KernelPort) or branches[link.producer] > 1]
    trials: list[tuple[Bottleneck, list[Change]]] = [(_buffer(m), with_copies(m, m.copies + 1)) for m in memories]
    trials += [(_fifo(k), [(k, "capacity", k.capacity + min(words[k.consumer], 1 << 16))]) for k in fanned[:_TRIALS]]
    periods = [what_if([island], device, changes)[0].graphs[number].period for _, changes in trials]
    if periods and min(periods) < (1 - _GAIN) * seen.period:
        return trials[periods.index(min(periods))][0]
    # No room helps, so the stages of a loop take turns, and the longest turn counts most.
    longest = max(graph.cores, key=demand.__getitem__, default=busiest)
    return _stage(longest, island, timing, number, device)


def _uses(actor: Actor, memory: Memory, graph: Graph) -> bool:
    """Whether an actor's work is one of the buffer's turns."""
    ports: set[object] = {*memory.writers, *memory.readers}
    ends = {end for k in graph.links if ports & {k.producer, k.consumer} for end in (k.producer, k.consumer)}
    own = [port for kernel in actor.kernels for port in kernel.ports] if isinstance(actor, Core) else [actor]
    return not ports.union(ends).isdisjoint(own)


def _turns(graph: Graph, demand: dict[Actor, Fraction]) -> dict[Memory, Fraction]:
    """The cycles an iteration that each buffer's writing and reading take, spread over its copies."""
    own = dict[object, Fraction](demand.items())
    own |= {port: demand[core] for core in graph.cores for kernel in core.kernels for port in kernel.ports}
    held = dict(own)
    for link in graph.links:  # a channel goes no faster than the other end of its stream
        for end, other in (link.producer, link.consumer), (link.consumer, link.producer):
            if isinstance(end, Channel):
                held[end] = max(held[end], own[other])
    return {
        memory: (max(map(held.__getitem__, memory.writers)) + max(map(held.__getitem__, memory.readers)))
        / memory.copies
        for memory in graph.memories
        if memory.writers and memory.readers and getattr(memory.writers[0], "locked", True)
    }


def _buffer(memory: Memory) -> Bottleneck:
    if memory.copies > 1:
        fix = "Add fifo_depth to its connection." if memory.tile == "compute" else "Raise its num_buffers."
        return Bottleneck(memory.name, f"its {memory.copies} copies are too few to keep both of its sides busy", fix)
    fix = "Remove single_buffer." if memory.tile == "compute" else "Give it num_buffers: 2."
    return Bottleneck(memory.name, "it has one copy, so it cannot be written while it is read", fix)


def _fifo(link: Link) -> Bottleneck:
    reason = f"the stream from {link.producer.name} holds too little, so its ends wait for each other"
    return Bottleneck(link.consumer.name, reason, "Add fifo_depth to that connection.")


def _stage(actor: Actor, island: Island, timing: IslandTiming, number: int, device: Device) -> Bottleneck:
    graph = island.graphs[number]
    place = graph.actors.index(actor)
    seen = timing.graphs[number].actors[place]
    cycles = f"{float(seen.demand):,.0f} cycles an iteration"
    if isinstance(actor, Core):
        kernel = max(actor.kernels, key=lambda kernel: kernel_cycles(kernel, device))
        if len(actor.kernels) > 1:
            return Bottleneck(kernel.name, f"its core, {actor.name}, computes for {cycles}", "Give it its own core.")
        if kernel_cycles(kernel, device) > kernel.calls * (kernel.cycles + _overhead(kernel.ports, device)):
            return Bottleneck(kernel.name, f"its streams move one word a cycle, for {cycles}", "Use buffer ports.")
        if kernel.cycles < _overhead(kernel.ports, device):
            reason = f"it spends {cycles}, most of them entering calls and taking locks"
            return Bottleneck(kernel.name, reason, "Give it larger blocks, in fewer calls.")
        return Bottleneck(
            kernel.name, f"it computes for {cycles}", "Shorten its cycles, or share its work among more kernels."
        )
    at_full_rate = actor.pace is None or actor.pace.cycles(actor.words) * device.stream_words <= actor.words
    if isinstance(actor, PlPort) and actor.pace.stall[0]:
        return Bottleneck(actor.name, f"with its stalls it takes {cycles}", "Let it stall less.")
    if isinstance(actor, PlPort) and not actor.gmio and not at_full_rate:
        return Bottleneck(actor.name, f"at its width and clock it takes {cycles}", "Widen it, or raise its clock.")
    if not at_full_rate:
        return Bottleneck(actor.name, f"at its bandwidth it takes {cycles}", "Raise the bandwidth, or add channels.")
    if seen.demand > (1 + _GAIN) * seen.moving:
        rivals = [(n, winner) for (loser, winner), n in timing.collisions.items() if loser == (number, place)]
        names = [island.graphs[g].actors[a].name for _, (g, a) in sorted(rivals, reverse=True)]
        reason = f"it loses {float(seen.memory_stall):,.0f} of its {cycles} to bank conflicts with {listed(names, 3)}"
        return Bottleneck(
            actor.name, reason, "Read longer contiguous runs, change a stride, or move a buffer to another tile."
        )
    if seen.moving * device.stream_words > _SHORT_RUNS * actor.words:
        reason = f"it takes {cycles} for {actor.words:,} words, because its runs or its BDs are short"
        return Bottleneck(actor.name, reason, "Move longer contiguous runs, in larger blocks.")
    return Bottleneck(actor.name, f"its stream runs at the full rate, for {cycles}", "Spread the data over more ports.")


def _overhead(ports: list[KernelPort], device: Device) -> int:
    return device.timing.call_cycles + device.timing.port_cycles * len(ports)
