"""What must hold for any scenario. Each function asserts one property."""

import copy
import random
import re
from fractions import Fraction

import numpy as np

from aiesim.api.run import run
from aiesim.engine.simulation import Options, Simulation
from aiesim.engine.steady import Bound
from aiesim.mapping.build import map_scenario
from aiesim.mapping.program import Core, PlPort
from aiesim.scenario.load import load
from tests.oracles.cycle_model import CycleModel

SHORT = Bound(fewest=8, most=8, patience=1)


def mapped(scenario):
    return map_scenario(load(scenario))


def simulate(island, device):
    logged = [port for graph in island.graphs for port in (*graph.pl_ports, *graph.channels)]
    return Simulation(island, device, Options(full=True, trace=True, bound=SHORT), logged).run()


def same_cycles(scenario):
    """Every word moves, and every BD and call starts and ends, in the model's cycle."""
    program = mapped(scenario)
    for island in program.islands:
        timing = simulate(island, program.device)
        model = CycleModel(island, program.device).run(1, timing.cycles + 1)
        if timing.outcome == "deadlock":
            model.run(12)
        assert any(map(model.stuck, island.graphs)) == (timing.outcome == "deadlock")
        for graph, seen in zip(island.graphs, timing.graphs, strict=True):
            for part, own in zip(graph.actors, seen.actors, strict=True):
                _same_actor(part, own, model.actors[part], graph.iterations * (timing.outcome != "deadlock"))
            if seen.stuck:
                assert model.stuck(graph)
                assert seen.stuck.sent == [model.fifos[link].sent for link in graph.links]
                assert seen.stuck.taken == [model.fifos[link].taken for link in graph.links]


def _same_actor(part, seen, actor, iterations):
    if not isinstance(part, Core):
        cycles = np.concatenate([[], *seen.logs]).astype(int).tolist()
        assert len(cycles) >= iterations * part.words
        _model_reaches(actor, lambda: len(actor.cycles) >= len(cycles))
        assert cycles == actor.cycles[: len(cycles)], part.name
    if not isinstance(part, PlPort):
        spans = [(span.start, span.end, span.lost) for span in seen.trace]
        assert len(spans) >= iterations
        assert spans == actor.spans[: len(spans)], part.name


def _model_reaches(actor, condition):
    """The engine runs some ports ahead of its own clock."""
    limit = actor.model.now + 10_000
    while not condition() and actor.model.now < limit:
        actor.model.step()


def same_values(scenario):
    """Sinks get the model's words, and all of them."""
    program, result = mapped(scenario), run(scenario, keep_data=True)
    endpoints = [endpoint for graph in program.graphs() for endpoint in graph.endpoints]
    data = {e.name: e.dtype.from_samples(result.data[e.name]).tobytes() for e in endpoints if e.name in result.data}
    for island in program.islands:
        model = CycleModel(island, program.device, data).run(scenario["iterations"])
        for graph in island.graphs:
            # A deadlock ends the run of the graphs that share its tiles too, and they have no data.
            for sink in (e for e in graph.endpoints if not e.sends and (e.name in data or not result.deadlock)):
                got, wanted = data[sink.name], model.received(sink)
                assert len(got) == min(len(wanted), 4 * sink.words * graph.iterations), sink.name
                assert all(byte.value in (None, value) for value, byte in zip(got, wanted, strict=False)), sink.name
                assert result.ports[sink.name].samples * sink.dtype.bytes == len(got)


def same_steady_state(scenario, laps=4):
    """What is proved holds in a run of the model that goes on for several more periods."""
    program = mapped(scenario)
    for island in program.islands:
        timing = Simulation(island, program.device, Options(bound=Bound(most=48, patience=1))).run()
        if timing.outcome != "proved":
            continue
        model = CycleModel(island, program.device).run(cycles=laps * timing.cycles + 500)
        for graph, seen in zip(island.graphs, timing.graphs, strict=True):
            repeat = seen.repeat
            assert seen.period == Fraction(repeat.cycles, repeat.iterations)
            for number, part in enumerate(graph.actors):
                actor = model.actors[part]
                assert actor.iteration_ends == [seen.span(number, n)[1] for n in range(len(actor.iteration_ends))]
                if not isinstance(part, Core):
                    firsts = actor.cycles[:: part.words]
                    assert firsts == [seen.span(number, n)[0] for n in range(len(firsts))]
                if backlog := seen.actors[number].backlog:
                    _same_backlog(part, backlog, actor.backlogs, timing.cycles, repeat.cycles)
                if not isinstance(part, PlPort | Core):
                    start, end = (actor.iteration_ends[repeat.first + n] for n in (0, repeat.iterations))
                    lost = sum(span.lost for span in actor.spans if start < span.end <= end)
                    assert seen.actors[number].memory_stall * repeat.iterations == lost, part.name


def _same_backlog(port, backlog, history, proved_at, period):
    most = max(beats for _, beats in history)
    overrun_at = next((cycle for cycle, beats in history if beats > port.pace.fifo_beats), None)
    if backlog.grows:
        assert most >= backlog.beats
        assert overrun_at is None or abs(backlog.overrun_at - overrun_at) <= period, port.name
    else:
        assert most == backlog.beats, port.name
    if not backlog.grows or (overrun_at or proved_at) < proved_at:
        assert backlog.overrun_at == overrun_at, port.name


def same_with_full(scenario, folder, iterations):
    results = [run(scenario, full=full, iterations=iterations, out=folder / str(full)) for full in (False, True)]
    assert results[0].to_dict() == results[1].to_dict()
    files = [{path.name: path.read_bytes() for path in (folder / str(full)).glob("*")} for full in (False, True)]
    assert files[0] == files[1]
    assert results[0].to_dict() == run(scenario, iterations=iterations).to_dict()


def same_when_shuffled(scenario, seed):
    rng, shuffled = random.Random(seed), dict(scenario)
    for section in ("sources", "buffers", "kernels", "sinks"):
        shuffled[section] = dict(rng.sample(list(scenario[section].items()), len(scenario[section])))
    shuffled["connections"] = rng.sample(scenario["connections"], len(scenario["connections"]))
    assert run(shuffled).to_dict() == run(scenario).to_dict()


def advised_depths(scenario):
    """The fifo_depth that deadlock messages give, by the ports of a connection."""
    text = " ".join(check.message for check in run(scenario).checks if check.kind == "deadlock")
    port = r"(\w+(?:\.\w+\[\d+\])?)"
    return {(a, b): int(depth) for depth, a, b in re.findall(rf"fifo_depth: (\d+) from {port} to {port}", text)}


def with_depths(scenario, depths):
    changed = copy.deepcopy(scenario)
    connections = {(connection["from"], connection["to"]): connection for connection in changed["connections"]}
    for ports, depth in depths.items():
        connections[ports]["fifo_depth"] = depth
    return changed


def hangs_at(scenario, port):
    """Whether the model's graph with this port deadlocks."""
    program = mapped(scenario)
    for island in program.islands:
        for graph in island.graphs:
            if program.ports[port] in graph.port_words():
                return CycleModel(island, program.device).run(4).stuck(graph)
    raise AssertionError(f"no graph has {port}: {program.problems}")


def advice_is_exact(scenario):
    """Says if there was any."""
    depths, links = advised_depths(scenario), [link for g in mapped(scenario).graphs() for link in g.links]
    for ports, depth in depths.items():
        assert not hangs_at(with_depths(scenario, depths), ports[0]), depths
        if ports in {(link.producer.name, link.consumer.name) for link in links}:  # not a buffer that kernels share
            assert hangs_at(with_depths(scenario, depths | {ports: depth - 1}), ports[0]), depths
    return bool(depths)
