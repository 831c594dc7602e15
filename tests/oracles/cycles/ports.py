"""PL ports and DMA channels of the per-cycle model."""

import math
from collections import Counter, deque
from itertools import count

from tests.oracles.cycles.actors import BUSY, LOCKED, Actor, Span
from tests.oracles.cycles.memories import Burst, Request
from tests.oracles.cycles.streams import PAD_WORD, Header, with_headers
from tests.oracles.patterns import walk_bd

HEADER = -2  # in place of an address


class Port(Actor):
    """What PL ports and DMA channels have in common."""

    slot = 0  # the stream port's next free one
    edge = 0  # of its own clock, the first that it may use
    credit = 0  # words of a burst of external memory

    def send(self, words):
        width = self.model.device.stream_words
        self.slot = max(self.slot, self.model.now * width)
        for word in words:
            for fifo in self.model.outputs[self.part.name]:
                fifo.put(word, self.slot // width)
            self.slot += 1
        self.moved(words)

    def receive(self, count):
        words = self.model.inputs[self.part.name].take(count)
        self.moved(words)
        return words

    def moved(self, words):
        self.cycles += [self.model.now] * len(words)
        if getattr(self.part, "tile", None) != "compute":  # such a channel has the name of the kernel's port
            self.model.passed[self.part.name] += words
        self.model.last_busy[self.part.name] = self.model.now

    def stream(self, sends, words):
        model, name = self.model, self.part.name
        yield from self.room(model.outputs[name], words) if sends else self.arrival(model.inputs[name], words)

    def next_edge(self):
        period, start = self.part.pace.period, self.model.conditions.starts.get(self.part.name, 0)
        while (cycle := start - (-self.edge * period.numerator // period.denominator)) < self.model.now:
            self.edge += 1
        yield from self.until(cycle)

    def beat(self, sends, words, memory_cycles, left):
        """Waits until so many words can move, of the `left` that its BD or iteration still has."""
        yield from self.stream(sends, words)
        yield from self.next_edge()
        if memory_cycles:
            if self.credit <= 0:
                self.credit = min(self.timing.external_burst_words, left)
                yield from self.until((yield Burst(self.credit, memory_cycles)))
                yield from self.next_edge()
            self.credit -= words


class PlPort(Port):
    def __init__(self, model, part):
        super().__init__(model, part)
        self.backlogs = []  # as each beat moved: (cycle, beats)

    def due(self, beat):
        interval, bursts = self.part.pace.interval, self.part.pace.bursts
        return beat * interval + ((beat + bursts.skipped) // bursts.beats * bursts.gap if bursts else 0)

    def run(self):
        port, pace, headers, rests = self.part, self.part.pace, with_headers(self.part.packets), Counter()
        for beats, edges in pace.rests.after if pace.rests else ():
            rests[beats] += edges
        first_edge, latest_due = 0 if port.sends else None, 0
        for beat in count():
            if pace.rests:
                self.edge += rests[beat % pace.rests.every]
                self.edge += rests[pace.rests.every] if beat and beat % pace.rests.every == 0 else 0
            if pace.interval and first_edge is not None:
                self.edge = max(self.edge, math.ceil(first_edge + self.due(beat)))
            left = pace.beat_words
            while left:
                position = len(self.cycles)
                words = min(left, to_go := port.words - position % port.words)
                yield from self.beat(port.sends, words, port.memory_cycles, to_go)
                if port.sends:
                    self.send([next(headers) or self.model.source_word(port.name, position + n) for n in range(words)])
                else:
                    self.receive(words)
                left -= words
                if len(self.cycles) % port.words == 0:
                    self.iteration_ends.append(self.model.now)
            if first_edge is None:
                first_edge = self.edge
            if pace.interval:
                while first_edge + self.due(latest_due + 1) <= self.edge:
                    latest_due += 1
                self.backlogs.append((self.model.now, latest_due - beat))
            self.edge += 1


class Channel(Port):
    def __init__(self, model, part):
        super().__init__(model, part)
        self.queue = deque((task, 0) for task in part.tasks)  # each with the cycle of its push
        self.tokens = self.finished_words = 0
        self.counters = [0] * len(part.bds)

    def run(self):
        model, channel, timing = self.model, self.part, self.timing
        waking, ready = timing.start_cycles + 2 * timing.lock_cycles, timing.chain_cycles
        while True:
            while not self.queue:
                yield LOCKED
            task, pushed = self.queue.popleft()
            ready, model.changed = max(ready, pushed + waking), True
            for _ in range(task.repeat):
                place = task.start
                while place is not None:
                    bd = channel.bds[place]
                    if bd.acquire:
                        ready = max(ready, (yield from self.acquire(bd.acquire, waking)))
                    yield from self.until(ready)
                    yield from self.run_bd(bd, place)
                    ready, place = model.now + timing.chain_cycles, bd.next
            self.tokens += task.token
            model.changed = True
            if channel.requeued:
                self.queue.append((task, -waking))

    def run_bd(self, bd, place):
        model, addressing, start, self.lost = self.model, bd.addressing, self.model.now, 0
        addresses = [] if bd.packet_id is None else [HEADER]
        if addresses or addressing.length:
            addresses += walk_bd(addressing, addressing.base + self.counters[place] * addressing.iteration_step)
            self.counters[place] = (self.counters[place] + 1) % addressing.iteration_wrap
        if not addresses:
            yield BUSY
        else:
            yield from self.paced_bd(bd, addresses) if self.part.pace else self.tile_bd(bd, addresses)
        self.finished_words += len(addresses)
        self.spans.append(Span(start, model.now, self.lost))
        if bd.release:
            self.release(bd.release)
        if self.part.runs and len(self.spans) % self.part.runs == 0:
            self.iteration_ends.append(model.now)

    def fill(self, finished=False):
        """Which of the host's fills of its external buffer it is at."""
        endpoint = self.model.hosted[self.part.name]
        return (self.finished_words if finished else len(self.cycles)) * endpoint.fills // self.part.words

    def move(self, bd, addresses):
        model, store, host = self.model, self.model.stores[bd.buffer], self.model.hosted.get(self.part.name)
        fill = host and self.fill()

        def read(address):
            if address < 0:
                return PAD_WORD if address != HEADER else Header(bd.packet_id, bd.addressing.length + 1)
            return model.source_word(host.name, fill * store.buffer.words + address) if host else store.read(address)

        if not self.part.writes:
            self.send(list(map(read, addresses)))
            return
        for address, word in zip(addresses, self.receive(len(addresses)), strict=True):
            store.write(address, word)
            if host:
                model.emptied[host.name, fill, address] = word

    def paced_bd(self, bd, addresses):
        for done, address in enumerate(addresses):
            yield from self.beat(not self.part.writes, 1, bd.memory_cycles, len(addresses) - done)
            self.move(bd, [address])
            self.edge += 1

    def tile_bd(self, bd, addresses):
        model, channel, buffer = self.model, self.part, self.model.stores[bd.buffer].buffer
        width, depth = model.device.stream_words, max(self.timing.dma_fifo_words, model.device.bank_words)
        banked, base = channel.tile == "memory", buffer.address
        if banked:
            base += (buffer.site.column - channel.site.column) * model.device.memory.memory_bytes // 4
        for access in self.accesses(addresses, base):
            words = len(access)
            yield from self.stream(not channel.writes, words)
            if channel.writes:
                arrived = model.inputs[channel.name].arrival(words)
                yield from self.until((self.slot + words - 1) // width)
            else:
                while self.slot + words > model.now * width + depth:
                    yield BUSY
            if banked and access[0] >= 0:
                while not (yield self.request(base + access[0], buffer.linear)):
                    self.lost += 1
                    yield BUSY
            self.move(bd, access)
            if channel.writes:
                self.slot = max(self.slot + words, arrived * width + 1, model.now * width - depth + words)
            yield BUSY
        self.slot += width * (self.timing.memory_gap_cycles if banked else self.timing.compute_gap_cycles)

    def accesses(self, addresses, base):
        """A BD's addresses, in the groups that move together."""
        groups, before = [[HEADER]] if addresses[0] == HEADER else [], None
        for place, address in enumerate(addresses[len(groups) :]):
            pad = address < 0
            at = place if pad else base + address
            if before != (pad, at - 1) or at % self.model.device.bank_words == 0:
                groups.append([])
            groups[-1].append(address)
            before = pad, at
        return groups

    def request(self, address, linear):
        device = self.model.device
        tile_words = device.memory.memory_bytes // 4
        side, address = divmod(address, tile_words)
        bank = address // (tile_words // device.banks) if linear else address // device.bank_words % device.banks
        return Request(self.part.site, side, bank, self.part.writes, self.part.number)
