"""Says why a stage or a buffer takes the time that it does, and how to relieve it."""

from aiesim.checks.buffers import BufferUse
from aiesim.checks.result import Bottleneck
from aiesim.engine.events import ActorRecord, Recording
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core
from aiesim.machine.delays import step_costs
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Actor, Machine
from aiesim.machine.routes import Route
from aiesim.phrases import listed

NOISE = 0.005  # of a period: what bank conflicts move it by from one run to the next
_SHORT_RUNS = 1.05  # times the cycles that the stream alone needs


def buffer_limit(buffer: BufferUse) -> Bottleneck:
    if buffer.copies > 1:
        reason = f"its {buffer.copies} copies are too few to keep both of its sides busy"
        return Bottleneck(buffer.label, reason, "Raise its num_buffers.", too_few_copies=True)
    fix = (
        f"Remove single_buffer from {listed(buffer.ports)}." if buffer.tile == "compute" else "Give it num_buffers: 2."
    )
    return Bottleneck(
        buffer.label, "it has one copy, so it cannot be written while it is read", fix, too_few_copies=True
    )


def fifo_limit(route: Route) -> Bottleneck:
    reason = f"the stream from {route.source} holds too little, so its ends wait for each other"
    return Bottleneck(route.target, reason, "Add fifo_depth to that connection.")


def stage_limit(actor: Actor, machine: Machine, conditions: Conditions, recording: Recording) -> Bottleneck:
    graph, stream_words = machine.graph_of[actor.name], machine.device.stream_words
    seen = recording.graphs[graph.name].actors[actor.name]
    cycles = f"{float(seen.demand):,.0f} cycles{' an iteration' if graph.iterations else ''}"
    if isinstance(actor, Core):
        return _core_limit(actor, seen, cycles, machine, conditions)
    if isinstance(actor, Arbiter):
        return Bottleneck(actor.name, f"its packets share one stream, for {cycles}", "Merge fewer streams into one.")
    at_full_rate = actor.pace is None or actor.pace.cycles(stream_words) <= 1
    transferring = actor.words / stream_words if actor.words else seen.moving  # a run that ends states no words
    if isinstance(actor, PlPort) and actor.pace.rests and not at_full_rate:
        rests, fix = ("pauses", "Shorten the pauses in its file.") if actor.sends else ("stalls", "Let it stall less.")
        reason = f"with its {rests} it takes {cycles}"
    elif isinstance(actor, PlPort) and not actor.gmio and not at_full_rate:
        reason, fix = f"at its width and clock it takes {cycles}", "Raise the width or the clock of that PLIO."
    elif not at_full_rate:
        reason, fix = f"at its bandwidth it takes {cycles}", "Raise the bandwidth, or add channels."
    elif seen.demand - seen.moving > max(NOISE * seen.moving, seen.moving - transferring):
        rivals = {winner: lost for (loser, winner), lost in recording.collisions.items() if loser == actor.name}
        names = sorted(rivals, key=rivals.__getitem__, reverse=True)
        reason = f"it loses {float(seen.memory_stall):,.0f} of its {cycles} to bank conflicts with {listed(names, 3)}"
        fix = "Move longer contiguous runs, change a stride, or put a buffer in another tile."
    elif seen.moving > _SHORT_RUNS * transferring:
        reason = f"it takes {cycles} for {actor.words:,} words, because its runs or its BDs are short"
        fix = "Move longer contiguous runs, in larger blocks."
    else:
        reason, fix = f"its stream runs at the full rate, for {cycles}", "Spread the data over more ports."
    return Bottleneck(actor.name, reason, fix)


def _core_limit(core: Core, seen: ActorRecord, cycles: str, machine: Machine, conditions: Conditions) -> Bottleneck:
    if not core.routines:
        return Bottleneck(core.name, f"it spends {cycles} taking locks", "Give it larger blocks.")
    busiest = seen.computing.index(max(seen.computing))
    routine = core.routines[busiest]
    costs = step_costs(core, machine.device, conditions)
    if len(core.routines) > 1 and core.steps:  # else they are the calls of one program, not kernels that could part
        reason, fix = f"its core, {core.name}, computes for {cycles}", "Give it its own core."
    elif any(cost.beats > step.cycles for step, cost in costs.items()):
        reason, fix = f"its streams move one word a cycle, for {cycles}", "Use buffer ports, or larger calls."
    elif 2 * seen.overhead[busiest] > seen.computing[busiest]:
        reason = f"it spends {cycles}, most of them entering calls and taking locks"
        fix = "Give it larger blocks, in fewer calls."
    else:
        reason, fix = f"it computes for {cycles}", "Shorten its cycles, or share its work among more kernels."
    return Bottleneck(routine.name, reason, fix)
