"""A core of the per-cycle model. Its routines all have the function `copy`."""

import math
from collections import Counter, defaultdict

from tests.oracles.cycles.actors import Actor, Span
from tests.oracles.cycles.streams import PAD, Byte, to_bytes, to_words, with_headers


class Core(Actor):
    def run(self):
        self.ports = {port.name: (port, routine) for routine in self.part.routines for port in routine.ports}
        self.headers = {name: with_headers(port.packets) for name, (port, _) in self.ports.items()}
        self.done = Counter()  # words, by port
        self.blocks = defaultdict(list)  # by input, the words of its latest block
        for step in self.part.program.steps():
            yield from self.step(step)
            if self.part.steps and len(self.spans) % self.part.steps == 0:
                self.iteration_ends.append(self.model.now)

    def step(self, step):
        model, timing, start = self.model, self.timing, self.model.now
        for acquire in step.acquires:
            start = max(start, (yield from self.acquire(acquire, timing.lock_cycles)))
        yield from self.until(start)
        moves = {self.ports[move.port][0]: move.words for move in step.moves}
        for port in moves:
            if port.kind == "buffer" and not port.output:
                self.read(port, [self.store(port).read(address) for address in self.cells(port)])
        call = timing.call_cycles + timing.shared_call_cycles * (len(self.part.routines) > 1)
        yield from self.until(start + call * step.enters + timing.port_cycles * len(step.acquires))
        cycles = math.floor(step.cycles * model.conditions.speeds.get(step.routine, 1))
        streams = {port: words for port, words in moves.items() if port.kind != "buffer"}
        yield from self.beats(cycles, streams) if streams else self.until(max(model.now + cycles, start + 1))
        for port in moves:
            if port.kind == "buffer" and port.output:
                store = self.store(port)
                for address, word in zip(self.cells(port), self.result(port, port.words), strict=True):
                    store.write(address, word)
        for release in step.releases:
            self.release(release)
        self.spans.append(Span(start, model.now))

    def store(self, port):
        return self.model.stores[port.buffers[self.done[port.name] // port.words % len(port.buffers)]]

    def cells(self, port):
        """A margin lies in front of the block."""
        words = self.store(port).buffer.words
        return range(words - port.words, words)

    def read(self, port, words):
        for word in words:
            if self.done[port.name] % port.words == 0:
                self.blocks[port.name] = []
            self.blocks[port.name].append(word)
            self.done[port.name] += 1
        self.model.passed[port.name] += words

    def beats(self, cycles, streams):
        model = self.model
        width = {"stream": 1, "cascade": model.device.cascade_words}
        beats = max(-(-words // width[port.kind]) for port, words in streams.items())
        body = max(cycles, beats)
        for beat in range(beats):
            inputs = {p: -(-(beat + 1) * n // beats) + (-beat * n // beats) for p, n in streams.items() if not p.output}
            outputs = {p: (beat + 1) * n // beats - beat * n // beats for p, n in streams.items() if p.output}
            for port, words in inputs.items():
                yield from self.arrival(model.inputs[port.name], words) if words else ()
            for port, words in inputs.items():
                self.read(port, model.inputs[port.name].take(words))
            yield from self.until(model.now + (beat + 1) * body // beats - beat * body // beats - 1)
            for port, words in outputs.items():
                yield from self.room(model.outputs[port.name], words)
            for port, words in outputs.items():
                for word in self.result(port, words):
                    word = next(self.headers[port.name]) or word
                    for fifo in model.outputs[port.name]:
                        fifo.put(word, model.now)
            yield from self.until(model.now + 1)

    def result(self, port, count):
        """The next words of an output, from as much of the first input as has been read."""
        inputs, done = self.ports[port.name][1].inputs, self.done[port.name]
        source = inputs[0] if inputs else None
        block, data = to_bytes(self.blocks[source.name]) if source else [], []
        for position in range(4 * done, 4 * (done + count)):
            place = position % (4 * port.words)
            taken_from = place % (4 * source.words) if source else 0
            if port.order is not None:
                sample, within = divmod(place, source.dtype.bytes)
                taken_from = int(port.order[sample]) * source.dtype.bytes + within
            byte = (
                Byte(None, None) if taken_from >= len(block) else Byte(0, PAD) if taken_from < 0 else block[taken_from]
            )
            data.append(byte if port.keeps_origins else byte._replace(origin=(port.name, position)))
        self.done[port.name] += count
        words = to_words(data)
        self.model.passed[port.name] += words
        return words
