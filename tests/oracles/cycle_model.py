"""docs/timing.md as a slow, plain program: every actor acts in every cycle, and every word really moves.

It runs one island of a mapped program, and shares no code with the engine.
"""

from collections import defaultdict
from functools import partial

from tests.oracles.cycle_model_core import Core
from tests.oracles.cycle_model_parts import Banks, Byte, Fifo, Request, Store, to_bytes
from tests.oracles.cycle_model_ports import BUSY, LOCKED, Channel, PlPort

PATIENCE = 50_000  # cycles; an actor of a small graph that waits so long for another waits for ever


class CycleModel:
    def __init__(self, island, device, data=None):
        """`data` has the bytes that each source sends. The values that follow them are unknown."""
        self.island, self.device, self.data = island, device, data or {}
        self.now = 0
        self.banks = Banks(device)
        self.fifos, self.inputs, self.outputs, self.stores, self.actors = {}, {}, defaultdict(list), {}, {}
        self.passed = defaultdict(list)  # the words through each PL port, channel and kernel port
        for graph in island.graphs:
            for link in graph.links:
                self.fifos[link] = self.inputs[link.consumer] = Fifo(link)
                self.outputs[link.producer].append(self.fifos[link])
            filled = [endpoint.holder for endpoint in graph.endpoints if endpoint.sends]
            for memory in graph.memories:
                self.stores[memory] = Store(
                    memory, partial(self.source_word, memory.name) if memory in filled else None
                )
            for kind, parts in ((PlPort, graph.pl_ports), (Channel, graph.channels), (Core, graph.cores)):
                self.actors |= {part: kind(self, part) for part in parts}
        self.programs = {part: actor.run() for part, actor in self.actors.items()}
        self.last_busy = dict.fromkeys(self.actors, 0)
        self.released = False

    def source_word(self, name, position):
        data, places = self.data.get(name, b""), range(4 * position, 4 * position + 4)
        return tuple(Byte(data[place] if place < len(data) else None, (name, place)) for place in places)

    def step(self):
        for fifo in self.fifos.values():
            fifo.freed = fifo.taken
        states, acting = {}, list(self.programs)
        while acting:  # with latencies of zero, a lock can be released and taken in one cycle
            self.released = False
            states |= {part: next(self.programs[part]) for part in acting}
            acting = [part for part, state in states.items() if state is LOCKED] if self.released else []
        requests = {part: state for part, state in states.items() if isinstance(state, Request)}
        winners = self.banks.grant(requests.values()) if requests else []
        for part, request in requests.items():
            states[part] = self.programs[part].send(request in winners)
        for part, state in states.items():
            if state is BUSY:
                self.last_busy[part] = self.now
        self.now += 1

    def completed(self, graph):
        return min(len(self.actors[part].iteration_ends) for part in graph.actors)

    def stuck(self, graph):
        waits = [self.now - self.last_busy[part] for part in graph.actors]
        return min(waits) > 3 or max(waits) > PATIENCE

    def run(self, iterations=0, cycles=0):
        """Goes on until so many cycles have passed, and each graph has done so many iterations or is stuck."""
        graphs = self.island.graphs
        while self.now < cycles or not all(self.completed(g) >= iterations or self.stuck(g) for g in graphs):
            for _ in range(16):
                self.step()
        return self

    def received(self, endpoint):
        """The bytes that a sink has taken, or that the host has found in an external buffer."""
        store = self.stores.get(endpoint.holder)
        if store is None:
            return to_bytes(self.passed[endpoint.holder])
        fills = min(map(len, store.releases.values()))
        return to_bytes(store.read(fill, address) for fill in range(fills) for address in range(store.memory.words))
