"""docs/timing.md as a slow, plain program: every actor acts in every cycle, and every word really moves.

It executes a machine program, and shares no code with the engine but `route_fifo`, which test_latencies.py holds.
"""

from collections import defaultdict

from aiesim.machine.delays import route_fifo
from aiesim.machine.host import HOST
from tests.oracles.cycles.actors import BUSY, LOCKED, Arbiter, Host
from tests.oracles.cycles.cores import Core
from tests.oracles.cycles.locks import make_locks
from tests.oracles.cycles.memories import Banks, Burst, ExternalMemory, Request, Store
from tests.oracles.cycles.ports import Channel, PlPort
from tests.oracles.cycles.streams import Byte, Fifo, to_bytes

PATIENCE = 50_000  # cycles; an actor of a small graph that waits so long for another waits for ever


def _then_idle(program):
    yield from program
    while True:
        yield LOCKED


class CycleModel:
    def __init__(self, machine, conditions, data=None):
        """`data` has the bytes that each source sends. The values that follow them are unknown."""
        self.machine, self.device, self.conditions, self.data = machine, machine.device, conditions, data or {}
        self.now = 0
        self.banks, self.external = Banks(self.device), ExternalMemory(conditions.timing)
        self.locks = make_locks(machine)
        self.fifos, self.inputs, self.outputs = {}, {}, defaultdict(list)
        self.passed = defaultdict(list)  # the words through each PL port, channel and port of a core
        for route in machine.links:
            self.fifos[route] = self.inputs[route.target] = Fifo(*route_fifo(route, machine, conditions.timing))
            self.outputs[route.source].append(self.fifos[route])
        self.stores = {buffer.name: Store(buffer) for buffer in machine.buffers}
        self.hosted = {name: e for graph in machine.graphs for e in graph.endpoints if e.buffers for name in e.actors}
        self.emptied = {}  # what the host finds, by buffer, fill and cell
        kinds = (PlPort, machine.pl_ports), (Channel, machine.channels), (Core, machine.cores)
        kinds += ((Arbiter, machine.arbiters),)
        self.actors = {part.name: kind(self, part) for kind, parts in kinds for part in parts}
        if machine.host:
            self.actors[HOST] = Host(self, machine.host)
        self.programs = {name: _then_idle(actor.run()) for name, actor in self.actors.items()}
        self.last_busy = dict.fromkeys(self.actors, 0)
        self.changed = False

    def source_word(self, name, position):
        data, places = self.data.get(name, b""), range(4 * position, 4 * position + 4)
        return tuple(Byte(data[place] if place < len(data) else None, (name, place)) for place in places)

    def step(self):
        for fifo in self.fifos.values():
            fifo.freed = fifo.taken
        for lock in self.locks.values():
            lock.begin_cycle(self.now)
        states, acting = {}, list(self.programs)
        while acting:  # with latencies of zero, a lock can be released and taken in one cycle
            self.changed = False
            states |= {name: next(self.programs[name]) for name in acting}
            acting = [name for name, state in states.items() if state is LOCKED] if self.changed else []
            if not acting:  # a burst that is served at once lets its port go on, and release, in this very cycle
                self.changed = False
                for name in [name for name, state in states.items() if isinstance(state, Burst)]:
                    states[name] = self.programs[name].send(self.external.serve(states[name], self.now))
                acting = [name for name, state in states.items() if state is LOCKED] if self.changed else []
        requests = {name: state for name, state in states.items() if isinstance(state, Request)}
        winners = self.banks.grant(requests.values()) if requests else []
        for name, request in requests.items():
            states[name] = self.programs[name].send(request in winners)
        for name, state in states.items():
            if state is BUSY:
                self.last_busy[name] = self.now
        self.now += 1

    def completed(self, graph):
        return min(len(self.actors[name].iteration_ends) for name in graph.actors)

    def stuck(self, graph):
        waits = [self.now - self.last_busy[name] for name in graph.actors]
        return min(waits) > 3 or max(waits) > PATIENCE

    def run(self, iterations=0, cycles=0):
        """Goes on until so many cycles have passed, and each graph has done so many iterations or is stuck."""
        graphs = self.machine.graphs
        while self.now < cycles or (
            iterations and not all(self.completed(g) >= iterations or self.stuck(g) for g in graphs)
        ):
            for _ in range(16):
                self.step()
        return self

    def received(self, endpoint):
        """The bytes that a sink has taken, or that the host has found in an external buffer."""
        if not endpoint.buffers:
            return to_bytes(self.passed[endpoint.name])
        fills = min(self.actors[name].fill(finished=True) for name in endpoint.actors)
        store, cells = self.stores[endpoint.buffers[0]], range(endpoint.words // endpoint.fills)
        return to_bytes(
            self.emptied.get((endpoint.name, n, c)) or store.initial(c) for n in range(fills) for c in cells
        )
