"""What must hold for any scenario. Each function asserts one property."""

import copy
import random
import re
from fractions import Fraction

from aiesim.api.run import run
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.deadlock.tightest import tightest
from aiesim.diagnose.design import Design
from aiesim.engine.islands import islands
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.scenario.load import load
from tests.engine.twins import same_record, word_movers
from tests.oracles.cycles.model import CycleModel

SHORT = Bound(fewest=8, most=8, patience=1)


def compiled(scenario):
    return compile_scenario(load(scenario))


def recorded(machine, conditions):
    return simulate(machine, conditions, Options(full=True, trace=True, logged=word_movers(machine), bound=SHORT))


def same_cycles(scenario):
    """Every word moves, and every BD and step starts and ends, in the model's cycle."""
    program = compiled(scenario)
    for island in islands(program.machine):
        recording = recorded(island, program.conditions)
        model = CycleModel(island, program.conditions).run(cycles=recording.cycles + 1)
        same_record(island, recording, model, recording.cycles)
        for graph in island.graphs:
            record = recording.graphs[graph.name]
            if record.outcome in ("proved", "measured"):
                assert model.completed(graph) >= graph.iterations
                for name in word_movers(island).intersection(graph.actors):
                    assert sum(map(len, record.actors[name].logs)) >= graph.iterations * island.words(name), name


def same_values(scenario):
    """Sinks get the model's words, and all of them."""
    program, result = compiled(scenario), run(scenario, keep_data=True)
    endpoints = [endpoint for graph in program.machine.graphs for endpoint in graph.endpoints]
    data = {e.name: e.dtype.from_samples(result.data[e.name]).tobytes() for e in endpoints if e.name in result.data}
    for island in islands(program.machine):
        model = CycleModel(island, program.conditions, data).run(scenario["iterations"])
        for graph in island.graphs:
            # A deadlock ends the run of the graphs that share its tiles too, and they have no data.
            for sink in (e for e in graph.endpoints if not e.sends and (e.name in data or not result.deadlock)):
                got, wanted = data[sink.name], model.received(sink)
                assert len(got) == min(len(wanted), 4 * sink.words * graph.iterations), sink.name
                assert all(byte.value in (None, value) for value, byte in zip(got, wanted, strict=False)), sink.name
                assert result.ports[sink.name].samples * sink.dtype.bytes == len(got)


def same_steady_state(scenario, laps=4):
    """What is proved holds in a run of the model that goes on for several more periods."""
    program = compiled(scenario)
    for island in islands(program.machine):
        recording = simulate(island, program.conditions, Options(bound=Bound(most=48, patience=1)))
        if any(record.outcome != "proved" for record in recording.graphs.values()):
            continue
        model = CycleModel(island, program.conditions).run(cycles=laps * recording.cycles + 500)
        for record in recording.graphs.values():
            repeat = record.repeat
            assert record.period == Fraction(repeat.cycles, repeat.iterations)
            for name, seen in record.actors.items():
                part, actor = island.actor[name], model.actors[name]
                assert actor.iteration_ends == [record.span((name,), n)[1] for n in range(len(actor.iteration_ends))]
                if isinstance(part, PlPort | Channel):
                    firsts = actor.cycles[:: part.words]
                    assert firsts == [record.span((name,), n)[0] for n in range(len(firsts))]
                if seen.backlog:
                    _same_backlog(part, seen.backlog, actor.backlogs, recording.cycles, repeat.cycles)
                if isinstance(part, Channel):
                    start, end = (actor.iteration_ends[repeat.first + n] for n in (0, repeat.iterations))
                    lost = sum(span.lost for span in actor.spans if start < span.end <= end)
                    assert seen.memory_stall * repeat.iterations == lost, name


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
    results = [run(design).to_dict() for design in (shuffled, scenario)]
    for result in results:  # an overlay names a connection by its place in the list
        result["fixes"] = [fix["why"] for fix in result["fixes"]]
    assert [key for key in results[0] if results[0][key] != results[1][key]] == []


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
    """Whether the model's graph with this port deadlocks, on the shortest routes and with the smallest FIFOs."""
    program = compiled(scenario)
    assert program.machine, program.problems
    if least := tightest(Design(load(scenario), program)):
        program = least.design.compiled
    owners = program.machine.owner | {own.name: core.name for core in program.machine.cores for own in core.ports}
    [island] = [island for island in islands(program.machine) if owners[port] in island.actor]
    return CycleModel(island, program.conditions).run(4).stuck(island.graph_of[owners[port]])


def advice_is_exact(scenario):
    """Says if there was any."""
    depths, links = advised_depths(scenario), compiled(scenario).machine.routes
    for ports, depth in depths.items():
        assert not hangs_at(with_depths(scenario, depths), ports[0]), depths
        if ports in {(link.source, link.target) for link in links}:  # not a buffer that kernels share
            assert hangs_at(with_depths(scenario, depths | {ports: depth - 1}), ports[0]), depths
    return bool(depths)
