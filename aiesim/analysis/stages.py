"""Says why a stage or a buffer takes the time that it does, and how to relieve it."""

from dataclasses import dataclass

from aiesim.device.model import Device
from aiesim.engine.observation import IslandTiming
from aiesim.engine.summary import kernel_cycles
from aiesim.mapping.program import Actor, Core, Island, Link, Memory, PlPort
from aiesim.phrases import listed

NOISE = 0.005  # of a period: what bank conflicts move it by from one run to the next
_SHORT_RUNS = 1.05  # times the cycles that the stream alone needs


@dataclass(frozen=True)
class Bottleneck:
    name: str
    reason: str
    fix: str


def buffer_limit(memory: Memory) -> Bottleneck:
    if memory.copies > 1:
        fix = "Add fifo_depth to its connection." if memory.tile == "compute" else "Raise its num_buffers."
        return Bottleneck(memory.name, f"its {memory.copies} copies are too few to keep both of its sides busy", fix)
    ports = list(dict.fromkeys(port.name for port in (*memory.writers, *memory.readers)))
    fix = f"Remove single_buffer from {listed(ports)}." if memory.tile == "compute" else "Give it num_buffers: 2."
    return Bottleneck(memory.name, "it has one copy, so it cannot be written while it is read", fix)


def fifo_limit(link: Link) -> Bottleneck:
    reason = f"the stream from {link.producer.name} holds too little, so its ends wait for each other"
    return Bottleneck(link.consumer.name, reason, "Add fifo_depth to that connection.")


def stage_limit(actor: Actor, island: Island, timing: IslandTiming, number: int, device: Device) -> Bottleneck:
    place = island.graphs[number].actors.index(actor)
    seen = timing.graphs[number].actors[place]
    cycles = f"{float(seen.demand):,.0f} cycles an iteration"
    if isinstance(actor, Core):
        return _core_limit(actor, cycles, device)
    at_full_rate = actor.pace is None or actor.pace.cycles(actor.words) * device.stream_words <= actor.words
    if isinstance(actor, PlPort) and actor.pace.stall[0] and not at_full_rate:
        reason, fix = f"with its stalls it takes {cycles}", "Let it stall less."
    elif isinstance(actor, PlPort) and not actor.gmio and not at_full_rate:
        reason, fix = f"at its width and clock it takes {cycles}", "Widen it, or raise its clock."
    elif not at_full_rate:
        reason, fix = f"at its bandwidth it takes {cycles}", "Raise the bandwidth, or add channels."
    elif seen.demand - seen.moving > max(NOISE * seen.moving, seen.moving - actor.words / device.stream_words):
        rivals = [(n, winner) for (loser, winner), n in timing.collisions.items() if loser == (number, place)]
        names = [island.graphs[g].actors[a].name for _, (g, a) in sorted(rivals, reverse=True)]
        reason = f"it loses {float(seen.memory_stall):,.0f} of its {cycles} to bank conflicts with {listed(names, 3)}"
        fix = "Move longer contiguous runs, change a stride, or put a buffer in another tile."
    elif seen.moving * device.stream_words > _SHORT_RUNS * actor.words:
        reason = f"it takes {cycles} for {actor.words:,} words, because its runs or its BDs are short"
        fix = "Move longer contiguous runs, in larger blocks."
    else:
        reason, fix = f"its stream runs at the full rate, for {cycles}", "Spread the data over more ports."
    return Bottleneck(actor.name, reason, fix)


def _core_limit(core: Core, cycles: str, device: Device) -> Bottleneck:
    kernel = max(core.kernels, key=lambda kernel: kernel_cycles(kernel, device))
    overhead = device.timing.call_cycles + device.timing.port_cycles * sum(bool(p.memory) for p in kernel.ports)
    if len(core.kernels) > 1:
        reason, fix = f"its core, {core.name}, computes for {cycles}", "Give it its own core."
    elif kernel_cycles(kernel, device) > kernel.calls * (kernel.cycles + overhead):
        reason, fix = f"its streams move one word a cycle, for {cycles}", "Use buffer ports, or larger calls."
    elif kernel.cycles < overhead:
        reason = f"it spends {cycles}, most of them entering calls and taking locks"
        fix = "Give it larger blocks, in fewer calls."
    else:
        reason, fix = f"it computes for {cycles}", "Shorten its cycles, or share its work among more kernels."
    return Bottleneck(kernel.name, reason, fix)
