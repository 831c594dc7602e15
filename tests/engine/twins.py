"""Compares what the engine recorded with what the per-cycle model did."""

import numpy as np

from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter
from tests.oracles.cycles.model import CycleModel


def word_movers(machine):
    return frozenset(part.name for part in (*machine.pl_ports, *machine.channels))


def recorded_until(machine, conditions, cycles):
    return simulate(machine, conditions, Options(trace=True, logged=word_movers(machine), until=cycles))


def agrees_with_the_model(machine, conditions, cycles):
    recording = recorded_until(machine, conditions, cycles)
    same_record(machine, recording, CycleModel(machine, conditions).run(cycles=cycles + 1), cycles)


def same_record(machine, recording, model, cycles):
    """Up to that cycle, every word moves, and every BD, step and packet starts and ends, in the model's cycle."""
    for graph in machine.graphs:
        record = recording.graphs[graph.name]
        for name, seen in record.actors.items():
            _same_actor(name, seen, model.actors[name], cycles)
        if record.halt:
            _same_halt(machine, graph, record.halt, model)
    for name, winners in recording.grants.items():
        granted = (model.locks.get(name) or model.actors[name]).grants
        assert winners[: len(granted)] == granted[: len(winners)], name


def _same_actor(name, seen, actor, cycles):
    moved = np.concatenate([[], *seen.logs]).astype(int).tolist()
    # The engine runs some ports ahead of its own clock.
    assert [cycle for cycle in moved if cycle < cycles] == [c for c in actor.cycles[: len(moved)] if c < cycles], name
    if isinstance(actor.part, PlPort):
        ends = [span.end - 1 for span in seen.trace if span.finished and span.end <= cycles]
        assert ends == [end for end in actor.iteration_ends if end < cycles], name
    else:
        spans = [(span.start, span.end, span.lost) for span in seen.trace if span.finished and span.end < cycles]
        assert spans == [span for span in actor.spans if span.end < cycles], name


def _same_halt(machine, graph, halt, model):
    model.run(cycles=halt.cycle + 500)
    assert model.stuck(graph)
    for route in machine.links:
        if machine.owner[route.source] in graph.actors:
            for end, words in (route.source, model.fifos[route].sent), (route.target, model.fifos[route].taken):
                assert isinstance(machine.end[end], Arbiter) or halt.moved[end] == words, end
    assert halt.locks == {name: model.locks[name].value for name in halt.locks}
    for name, wait in halt.waits.items():
        if wait.reason == "full":
            fifos = [fifo for route, fifo in model.fifos.items() if (route.source, route.target) == wait.route]
            assert not fifos[0].has_room(machine.device.cascade_words), name
        elif wait.reason == "lock":
            asked = wait.acquire.value
            assert wait.value < -asked if asked < 0 else wait.value != asked, name
