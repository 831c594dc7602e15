"""Whether it is external memory, which all interface channels share, that limits a graph."""

from fractions import Fraction

from aiesim.checks.result import Bottleneck
from aiesim.compile.external import slowdown
from aiesim.engine.events import Recording
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Actor, Graph, Machine, uses_external_memory
from aiesim.phrases import plural

_SATURATED = 0.97  # of the memory's time
_COSTLY = 1.5  # times the bandwidth that long runs would take


def external_limit(machine: Machine, recording: Recording, graph: Graph) -> Bottleneck | None:
    loads = {
        name: _memory_cycles(actor) / period
        for name, actor in machine.actor.items()
        if uses_external_memory(actor) and (period := recording.graphs[machine.graph_of[name].name].period)
    }
    own = [name for name in graph.actors if name in loads]
    if not own or sum(loads.values()) < _SATURATED:
        return None
    name = max(own, key=loads.__getitem__)
    actor = machine.actor[name]
    bds = [bd.addressing for bd in actor.bds if bd.addressing.length] if isinstance(actor, Channel) else []
    if (factor := max((slowdown(bd, 0, machine.device.external) for bd in bds), default=1)) >= _COSTLY:
        reason = f"its short runs of addresses take {float(factor):.3g} times their size of external memory's bandwidth"
        fix = "Move whole rows of 128 bytes or more, not a multiple of 4 KiB apart, and reorder them in a memory tile."
    else:
        reason = f"external memory is busy all the time, with {plural(len(loads), 'channel')}"
        fix = "Move less through it, or state a higher bandwidth in external_memory."
    return Bottleneck(name, reason, fix)


def _memory_cycles(actor: Actor) -> Fraction:
    """In one iteration; for a graph that does not iterate, in one run of each BD."""
    if isinstance(actor, PlPort):
        return actor.memory_cycles * actor.words
    assert isinstance(actor, Channel)
    words = sum(bd.addressing.length for bd in actor.bds)
    return sum(bd.memory_cycles * bd.addressing.length for bd in actor.bds) * Fraction(actor.words or words, words)
