"""Finds what limits a graph's rate."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from aiesim.checks.buffers import BufferUse, buffer_uses
from aiesim.checks.result import Bottleneck
from aiesim.diagnose.bottleneck.external import external_limit
from aiesim.diagnose.bottleneck.stages import NOISE, buffer_limit, fifo_limit, stage_limit
from aiesim.diagnose.what_if import BRIEF, with_fifos
from aiesim.engine.events import GraphRecord, Recording
from aiesim.engine.simulate import simulate
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, CorePort
from aiesim.machine.delays import step_costs
from aiesim.machine.dma import Channel
from aiesim.machine.program import Graph, Machine
from aiesim.phrases import listed

WithAnotherCopy = Callable[[BufferUse], Machine | None]  # None if that does not fit

_SATURATED = 0.97  # of the period: what is left is hand-overs
_TRIALS = 4  # of each kind of relief
_TRIAL_WORDS = 1 << 16  # of FIFO
_SAMPLED_ITERATIONS, _SAMPLED_STEPS = 16, 4096  # of a core's program, whichever is less


def saturated(record: GraphRecord) -> bool:
    """Whether one stage works all the time. If none does, stages are waiting for each other."""
    return max(actor.demand for actor in record.actors.values()) >= _SATURATED * record.period


def find_bottleneck(
    machine: Machine,
    conditions: Conditions,
    recording: Recording,
    graph: Graph,
    with_another_copy: WithAnotherCopy = lambda buffer: None,
) -> Bottleneck:
    """`machine` need be no more than the graph's island."""
    if shared := external_limit(machine, recording, graph):
        return shared
    record = recording.graphs[graph.name]
    demand = {name: record.actors[name].demand for name in graph.actors if name in machine.actor}
    busiest = max(demand, key=demand.__getitem__)
    buffers = [use for use in buffer_uses(machine, graph).values() if use.writers and use.readers and use.locked]
    held = _held_cycles(machine, conditions, graph, record)
    cycle = {buffer.label: _fill_and_empty(buffer, held) for buffer in buffers}
    buffers.sort(key=lambda buffer: cycle[buffer.label], reverse=True)
    tight = [buffer for buffer in buffers if cycle[buffer.label] >= _SATURATED * record.period]
    # A stage can be nearly always busy, and yet wait for a single buffer elsewhere.
    elsewhere = tight and cycle[tight[0].label] > (1 + NOISE) * demand[busiest]
    if saturated(record) and not (elsewhere and busiest not in _users(tight[0], machine)):
        equals = [name for name in demand if demand[name] == demand[busiest] and name != busiest]
        return _with_equals(stage_limit(machine.actor[busiest], machine, conditions, recording), equals)
    if tight:
        return _with_equals(buffer_limit(tight[0]), [buffer.label for buffer in tight[1:]])
    trials = [(buffer_limit(buffer), with_another_copy(buffer)) for buffer in buffers[:_TRIALS]]
    if relieved := _best_relief([*trials, *_deeper_streams(machine, graph)], conditions, busiest, record.period):
        return relieved
    if not graph.iterations:  # in a run that ends, even the busiest stage waits while the others fill and drain
        return stage_limit(machine.actor[busiest], machine, conditions, recording)
    # If nothing larger helps, the stages of a loop follow one another, and the longest counts most.
    cores = [name for name in demand if isinstance(machine.actor[name], Core)]
    longest = max(cores, key=demand.__getitem__, default=busiest)
    limit = stage_limit(machine.actor[longest], machine, conditions, recording)
    waiting = record.period - demand[longest]
    if waiting < (1 - _SATURATED) * record.period:
        return limit
    waits = f"and waits for {float(waiting):,.0f} more while other stages take their turn, as in a feedback loop"
    return replace(limit, reason=f"{limit.reason}, {waits}")


def _with_equals(limit: Bottleneck, equals: list[str]) -> Bottleneck:
    if not equals:
        return limit
    return replace(limit, fix=f"{limit.fix} Then {listed(equals, 3)} would limit it to about the same rate.")


def _deeper_streams(machine: Machine, graph: Graph) -> list[tuple[Bottleneck, Machine]]:
    if not graph.iterations:
        return []
    branches = Counter(route.source for route in machine.routes)
    routes = [
        route
        for route in machine.routes
        if machine.graph_of[machine.owner[route.target]] is graph
        and not route.cascade
        and (isinstance(machine.end[route.target], CorePort) or branches[route.source] > 1)
    ]
    # A stream into a kernel with several inputs is the likeliest to wait for another path.
    joins = {port.name for routine in machine.routine.values() if len(routine.inputs) > 1 for port in routine.inputs}
    routes.sort(key=lambda route: route.target not in joins)
    return [
        (fifo_limit(route), with_fifos(machine, {route.target: min(machine.words(route.target), _TRIAL_WORDS)}))
        for route in routes[:_TRIALS]
    ]


def _best_relief(
    trials: list[tuple[Bottleneck, Machine | None]], conditions: Conditions, actor: str, period: Fraction
) -> Bottleneck | None:
    """The trial that raises the rate of this actor's graph most, if any does."""
    best, shortest = None, period * Fraction(1 - NOISE)
    for limit, machine in trials:
        if machine:
            record = simulate(machine, conditions, BRIEF).graphs[machine.graph_of[actor].name]
            if 0 < record.period < shortest:
                best, shortest = limit, record.period
    return best


def _users(buffer: BufferUse, machine: Machine) -> set[str]:
    """The actors that hold a buffer, and those at the other ends of their streams."""
    ports = set(buffer.ports)
    ends = [(route.source, route.target) for route in machine.routes if ports & {route.source, route.target}]
    return {*(user.actor for user in buffer.users), *(machine.owner[end] for pair in ends for end in pair)}


def _fill_and_empty(buffer: BufferUse, held: dict[tuple[str, str], Fraction]) -> Fraction:
    """The cycles an iteration that writing and reading it take, spread over its copies."""
    sides = (max(held.get((user.actor, user.port), 0) for user in side) for side in (buffer.writers, buffer.readers))
    return Fraction(sum(sides), buffer.copies)


def _held_cycles(
    machine: Machine, conditions: Conditions, graph: Graph, record: GraphRecord
) -> dict[tuple[str, str], Fraction]:
    """By actor and port: the least time that it holds its buffers for in an iteration."""
    own: dict[tuple[str, str], Fraction] = {}
    for name in graph.actors:
        actor, seen = machine.actor.get(name), record.actors.get(name)
        if isinstance(actor, Core) and seen:
            shares = _held_shares(actor, machine, conditions)
            for routine, cycles in zip(actor.routines, seen.computing, strict=True):
                own |= {(name, port.name): cycles * shares.get(port.name, 1) for port in routine.ports}
        elif seen:
            own[name, name] = seen.demand
    held = dict(own)
    for route in machine.routes:  # a channel goes no faster than the other end of its stream
        for end, other in (route.source, route.target), (route.target, route.source):
            if isinstance(machine.end[end], Channel) and (end, end) in own:
                held[end, end] = max(held[end, end], own.get((machine.owner[other], other), Fraction(0)))
    return held


def _held_shares(core: Core, machine: Machine, conditions: Conditions) -> dict[str, Fraction]:
    """By buffer port: how many of its copies it holds, on average over its routine's time."""
    costs = step_costs(core, machine.device, conditions)
    routine_of = {port.name: routine.name for routine in core.routines for port in routine.ports}
    holding, held, spent = Counter[str](), Counter[str](), Counter[str]()
    for step in islice(core.program.steps(), min(_SAMPLED_ITERATIONS * core.steps or _SAMPLED_STEPS, _SAMPLED_STEPS)):
        for acquire in step.acquires:
            holding[acquire.port] += max(1, -acquire.value)
        spent[step.routine] += costs[step].cycles
        for port, copies in holding.items():
            held[port] += copies * costs[step].cycles * (routine_of.get(port) == step.routine)
        for release in step.releases:
            holding[release.port] = max(0, holding[release.port] - max(1, release.value))
    return {port: Fraction(cycles, spent[routine_of[port]]) for port, cycles in held.items() if cycles}
