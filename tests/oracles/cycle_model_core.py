"""A core of the per-cycle model. Its kernels all have the function `copy`."""

from collections import Counter
from itertools import cycle

from tests.oracles.cycle_model_parts import PAD, Byte, to_bytes, to_words
from tests.oracles.cycle_model_ports import Actor, Span


class Core(Actor):
    def run(self):
        self.uses = Counter()  # by port, those that have begun
        self.blocks = {}  # by input, the words of its latest use
        calls = Counter()
        for turn in cycle(self.part.turns):
            kernel = self.part.kernels[turn]
            yield from self.call(kernel, calls[kernel])
            calls[kernel] += 1
            if calls.total() % sum(kernel.calls for kernel in self.part.kernels) == 0:
                self.iteration_ends.append(self.model.now)

    def call(self, kernel, number):
        model, timing = self.model, self.timing
        used = [port for port in kernel.ports if number % port.every == port.at_call]
        buffers, streams = [port for port in used if port.memory], [port for port in used if not port.memory]
        for port in buffers:
            opened = yield from self.lock(port.memory, port.output, self.uses[port])
            yield from self.until(opened + timing.lock_cycles * port.locked)
        start = model.now
        for port in used:
            if not port.output:
                store, words = model.stores.get(port.memory), range(port.words if port.memory else 0)
                self.blocks[port] = [store.read(self.uses[port], address) for address in words]
                model.passed[port] += self.blocks[port]
        yield from self.until(start + timing.call_cycles + timing.port_cycles * sum(port.locked for port in buffers))
        for port in buffers:
            if port.hold == 0:
                self.write(kernel, port)
                self.release(port)
        yield from self.steps(kernel, streams) if streams else self.until(model.now + kernel.cycles)
        yield from self.until(start + 1)
        for port in buffers:
            if port.hold:
                self.write(kernel, port)
        self.uses.update(used)
        for port in kernel.ports:
            acquired = number - (port.hold - 1)
            if port.memory and port.hold and acquired >= 0 and acquired % port.every == port.at_call:
                self.release(port)
        self.spans.append(Span(start, model.now, 0))

    def write(self, kernel, port):
        for address, word in enumerate(self.result(kernel, port, 0, port.words) if port.output else []):
            self.model.stores[port.memory].write(self.uses[port], address, word)

    def steps(self, kernel, streams):
        model = self.model
        beat = {"stream": 1, "cascade": model.device.cascade_words}
        steps = max(-(-port.words // beat[port.kind]) for port in streams)
        body = max(kernel.cycles, steps)
        for step in range(steps):
            for port in streams:
                if not port.output and (words := -(-(step + 1) * port.words // steps) - len(self.blocks[port])):
                    yield from self.arrival(port, words)
            for port in streams:
                if not port.output:
                    taken = model.inputs[port].take(-(-(step + 1) * port.words // steps) - len(self.blocks[port]))
                    self.blocks[port] += taken
                    model.passed[port] += taken
            yield from self.until(model.now + (step + 1) * body // steps - step * body // steps - 1)
            shares = {p: (step * p.words // steps, (step + 1) * p.words // steps) for p in streams if p.output}
            for port, (first, end) in shares.items():
                yield from self.room(port, end - first)
            for port, (first, end) in shares.items():
                for word in self.result(kernel, port, first, end):
                    for fifo in model.outputs[port]:
                        fifo.put(word, model.now)
            yield from self.until(model.now + 1)

    def result(self, kernel, port, first, end):
        """Some words of an output, from as much of the first input as has been read."""
        source = kernel.inputs[0] if kernel.inputs else None
        block, data = to_bytes(self.blocks.get(source, [])), []
        for place in range(4 * first, 4 * end):
            taken_from = place % (4 * source.words) if source else 0
            if port.order is not None:
                sample, within = divmod(place, source.dtype.bytes)
                taken_from = int(port.order[sample]) * source.dtype.bytes + within
            byte = (
                Byte(0, PAD) if taken_from < 0 else block[taken_from] if taken_from < len(block) else Byte(None, None)
            )
            new = port.name, 4 * port.words * self.uses[port] + place
            data.append(byte if port.keeps_origins else byte._replace(origin=new))
        words = to_words(data)
        self.model.passed[port] += words
        return words
