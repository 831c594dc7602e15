"""What all actors of the per-cycle model have, and the host and arbiters. Each yields once in every cycle."""

from typing import NamedTuple

from aiesim.machine.host import Push, SetLock

# What an actor yields, if not a request: it waits for time to pass, for a stream, or for a lock, a task or a token.
BUSY, BLOCKED, LOCKED = "busy", "blocked", "locked"


class Span(NamedTuple):
    start: int
    end: int
    lost: int = 0


class Actor:
    def __init__(self, model, part):
        self.model, self.part, self.timing = model, part, model.conditions.timing
        self.iteration_ends = []
        self.cycles = []  # of each word
        self.spans = []  # of each BD, step, packet or operation

    def until(self, cycle):
        while self.model.now < cycle:
            yield BUSY

    def room(self, fifos, words):
        while not all(fifo.has_room(words) for fifo in fifos):
            yield BLOCKED

    def arrival(self, fifo, words):
        while len(fifo.words) < words:
            yield BLOCKED
        yield from self.until(fifo.arrival(words))

    def acquire(self, operation, delay):
        """Returns the cycle from which it may use what it got."""
        lock = self.model.locks[operation.lock]
        lock.ask(self.part.name, operation.value)
        while (answer := lock.answer(self.part.name, self.model.now)) is None:
            yield LOCKED
        self.model.last_busy[self.part.name] = self.model.now
        return max(answer[0], answer[1] + delay)

    def release(self, operation):
        self.model.locks[operation.lock].release(operation.value, self.model.now)
        self.model.changed = True


class Host(Actor):
    def run(self):
        model = self.model
        for command in self.part:
            if isinstance(command, SetLock):
                model.locks[command.lock].set(command.value, model.now)
            elif isinstance(command, Push):
                channel = model.actors[command.channel]
                while len(channel.queue) >= model.device.dma(channel.part.tile).queue_depth:
                    yield LOCKED
                channel.queue.append((command.task, model.now))
                model.changed = True
            else:
                while not model.actors[command.channel].tokens:
                    yield LOCKED
                model.actors[command.channel].tokens -= 1
            self.spans.append(Span(model.now, model.now + 1))
            yield BUSY


class Arbiter(Actor):
    def run(self):
        model, arbiter, last, self.grants = self.model, self.part, -1, []
        inputs, width = [model.fifos[route] for route in arbiter.inputs], model.device.stream_words
        while True:
            turn = [(last + step) % len(inputs) for step in range(1, 2 if arbiter.ordered else len(inputs) + 1)]
            while not (waiting := [n for n in turn if inputs[n].words and inputs[n].arrival(1) < model.now]):
                yield BUSY if any(inputs[n].words for n in turn) else BLOCKED
            last, start = waiting[0], model.now
            self.grants.append(arbiter.inputs[last].source)
            header = inputs[last].words[0][0]
            branches = [branch for branch in arbiter.outputs if header.id in branch.ids]
            yield from self.forward(inputs[last], [model.fifos[b.route] for b in branches if not b.drop_header], 1, 1)
            words, outputs = header.words - 1, [model.fifos[branch.route] for branch in branches]
            yield from self.forward(inputs[last], outputs, words, -(-words // width))
            self.spans.append(Span(start, model.now))
            yield from self.until(model.now + max(1, self.timing.packet_cycles))

    def forward(self, source, outputs, words, beats):
        held = []
        for beat in range(beats):
            if count := -(-(beat + 1) * words // beats) + (-beat * words // beats):
                yield from self.arrival(source, count)
                held += source.take(count)
            if count := (beat + 1) * words // beats - beat * words // beats:
                yield from self.room(outputs, count)
                for word in held[:count]:
                    for fifo in outputs:
                        fifo.put(word, self.model.now)
                del held[:count]
            yield BUSY
