"""PL ports and DMA channels of the per-cycle model. Each is a generator that yields once in every cycle."""

import math
from itertools import count
from typing import NamedTuple

from tests.oracles.cycle_model_parts import PAD_WORD, Request
from tests.oracles.patterns import walk

# What an actor yields, if not a bank Request: it waits for time to pass, for a stream, or for a lock.
BUSY, BLOCKED, LOCKED = "busy", "blocked", "locked"


class Span(NamedTuple):
    start: int
    end: int
    lost: int


class Actor:
    def __init__(self, model, part):
        self.model, self.part, self.timing = model, part, model.device.timing
        self.iteration_ends = []
        self.cycles = []  # of each word
        self.spans = []  # of each BD or call

    def until(self, cycle):
        while self.model.now < cycle:
            yield BUSY

    def room(self, end, words):
        while not all(fifo.has_room(words) for fifo in self.model.outputs[end]):
            yield BLOCKED

    def arrival(self, end, words):
        fifo = self.model.inputs[end]
        while len(fifo.words) < words:
            yield BLOCKED
        yield from self.until(fifo.arrival(words))

    def lock(self, memory, writing, number):
        """Returns the cycle of the release that opened it."""
        while (opened := self.model.stores[memory].opened(writing, number)) is None:
            yield LOCKED
        return opened

    def release(self, port):
        self.model.stores[port.memory].releases[port].append(self.model.now)
        self.model.released = True


class Port(Actor):
    """What PL ports and DMA channels have in common."""

    slot = 0  # the stream port's next free one
    edge = 0  # of its own clock, the first that it may use

    def send(self, words):
        width = self.model.device.stream_words
        self.slot = max(self.slot, self.model.now * width)
        for word in words:
            for fifo in self.model.outputs[self.part]:
                fifo.put(word, self.slot // width)
            self.slot += 1
        self.moved(words)

    def receive(self, count):
        words = self.model.inputs[self.part].take(count)
        self.moved(words)
        return words

    def moved(self, words):
        self.cycles += [self.model.now] * len(words)
        self.model.passed[self.part] += words
        self.model.last_busy[self.part] = self.model.now

    def next_edge(self):
        period = self.part.pace.period
        while (cycle := -(-self.edge * period.numerator // period.denominator)) < self.model.now:
            self.edge += 1
        yield from self.until(cycle)


class PlPort(Port):
    def __init__(self, model, part):
        super().__init__(model, part)
        self.backlogs = []  # as each beat moved: (cycle, beats)

    def run(self):
        port, pace = self.part, self.part.pace
        pauses, (stall_every, stall_edges) = dict(pace.pauses), pace.stall
        first_edge = 0 if port.sends else None
        for beat in count():
            self.edge += pauses.get(beat, 0)
            if pace.interval and first_edge is not None:
                self.edge = max(self.edge, math.ceil(first_edge + beat * pace.interval))
            left = pace.beat_words
            while left:
                position = len(self.cycles)
                words = min(left, port.words - position % port.words)
                yield from self.room(port, words) if port.sends else self.arrival(port, words)
                yield from self.next_edge()
                if port.sends:
                    self.send([self.model.source_word(port.name, position + word) for word in range(words)])
                else:
                    self.receive(words)
                left -= words
                if len(self.cycles) % port.words == 0:
                    self.iteration_ends.append(self.model.now)
            if first_edge is None:
                first_edge = self.edge
            if pace.interval:
                self.backlogs.append((self.model.now, (self.edge - first_edge) // pace.interval - beat))
            self.edge += 1
            if stall_every and (beat + 1) % stall_every == 0:
                self.edge += stall_edges


class Channel(Port):
    def run(self):
        channel, memory, timing = self.part, self.part.memory, self.timing
        addresses = iter(walk(channel.transfer))
        lengths = [bd.length for task in channel.transfer.tasks for _ in range(task.repeat) for bd in task.chain]
        bds = [[next(addresses) for _ in range(length)] for length in lengths]
        ended = 0
        for number in count():
            opened = yield from self.lock(memory, channel.writes, number)
            yield from self.until(opened + timing.start_cycles + 2 * timing.lock_cycles)
            for bd in bds:
                yield from self.until(ended + timing.chain_cycles)
                start, self.lost = self.model.now, 0
                yield from self.paced_bd(bd, number) if channel.pace else self.tile_bd(bd, number)
                ended = self.model.now
                self.spans.append(Span(start, ended, self.lost))
            self.release(channel)
            if (number + 1) % memory.fills == 0:
                self.iteration_ends.append(ended)

    def move(self, addresses, number):
        store = self.model.stores[self.part.memory]
        if self.part.writes:
            for address, word in zip(addresses, self.receive(len(addresses)), strict=True):
                store.write(number, address, word)
        else:
            self.send([PAD_WORD if address < 0 else store.read(number, address) for address in addresses])

    def paced_bd(self, bd, number):
        for address in bd:
            yield from self.arrival(self.part, 1) if self.part.writes else self.room(self.part, 1)
            yield from self.next_edge()
            self.move([address], number)
            self.edge += 1

    def tile_bd(self, bd, number):
        model, channel, site = self.model, self.part, self.part.memory.site
        width, depth = model.device.stream_words, max(self.timing.dma_fifo_words, model.device.bank_words)
        base = site.address + number % channel.memory.copies * site.pitch if site else 0
        for access in self.accesses(bd, base):
            words = len(access)
            if channel.writes:
                yield from self.arrival(channel, words)
                arrived = model.inputs[channel].arrival(words)
                yield from self.until((self.slot + words - 1) // width)
            else:
                yield from self.room(channel, words)
                while self.slot + words > model.now * width + depth:
                    yield BUSY
            if site and access[0] >= 0:
                while not (yield self.request(base + access[0])):
                    self.lost += 1
                    yield BUSY
            self.move(access, number)
            if channel.writes:
                self.slot = max(self.slot + words, arrived * width + 1, model.now * width - depth + words)
            yield BUSY
        self.slot += width * (self.timing.memory_gap_cycles if site else self.timing.compute_gap_cycles)

    def accesses(self, bd, base):
        """A BD's addresses, in the groups that move together."""
        groups, before = [], None
        for place, address in enumerate(bd):
            pad = address < 0
            at = place if pad else base + address
            if before != (pad, at - 1) or at % self.model.device.bank_words == 0:
                groups.append([])
            groups[-1].append(address)
            before = pad, at
        return groups

    def request(self, address):
        device, site = self.model.device, self.part.memory.site
        tile_words = device.memory.memory_bytes // 4
        side, address = divmod(address, tile_words)
        bank = address // (tile_words // device.banks) if site.linear else address // device.bank_words % device.banks
        return Request((site.column, site.row), side, bank, self.part.writes, self.part.number)
