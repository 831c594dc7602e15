"""Runs a machine's dispatches word by word in one random order of events, with data. It shares no code with the checks.

A program is sound if every order ends, and gives every core and the host the same data.
"""

import random
from collections import deque

import numpy as np

from aiesim.machine.host import Push, SetLock, Sync

PRIME = 1_000_003


class RandomRun:
    def __init__(self, machine, seed, stream_words, dispatches=2):
        self.machine, self.random, self.stream_words = machine, random.Random(seed), stream_words
        self.locks = {lock.name: lock.initial for lock in machine.locks}
        self.memory = {buffer.name: np.zeros(buffer.words, np.int64) for buffer in machine.buffers}
        self.queues = {channel.name: deque(channel.tasks) for channel in machine.channels}
        self.open_tasks = {channel.name: len(channel.tasks) for channel in machine.channels}
        self.tokens = dict.fromkeys(self.queues, 0)
        self.streams = {name: deque() for name in self.queues}
        self.holder = dict.fromkeys(self.queues)
        self.seen = {core.name: [] for core in machine.cores}
        self.outputs, self.faults, self.moves = [], set(), 0
        actors = [*map(self.channel, machine.channels), *map(self.core, machine.cores)]
        self.settle(actors)
        self.race([*actors, self.host(dispatches)], dispatches)

    def settle(self, actors):
        before = None
        while before != self.moves:
            before = self.moves
            for actor in actors:
                next(actor, None)

    def race(self, actors, dispatches):
        """The first actor that can move does, and the ranking changes now and then."""
        patience = self.random.choice([3, 30, 10**9])
        self.random.shuffle(actors)
        while len(self.outputs) < dispatches:
            before = self.moves
            for actor in actors:
                next(actor, None)
                if self.moves != before:
                    break
            else:
                self.faults.add("hang")
                return
            if not self.random.randrange(patience):
                self.random.shuffle(actors)

    def moved(self):
        self.moves += 1

    def acquire(self, op):
        while not (self.locks[op.lock] == op.value if op.value >= 0 else self.locks[op.lock] >= -op.value):
            yield
        self.locks[op.lock] += min(op.value, 0)
        yield self.moved()

    def channel(self, channel):
        runs = [0] * len(channel.bds)
        while True:
            while not self.queues[channel.name]:
                yield
            task = self.queues[channel.name].popleft()
            for place in channel.chain(task):
                bd = channel.bds[place]
                if bd.acquire:
                    yield from self.acquire(bd.acquire)
                addressing, offsets = bd.addressing, bd.addressing.offsets() if bd.addressing.length else []
                base = addressing.base + runs[place] % addressing.iteration_wrap * addressing.iteration_step
                runs[place] += 1
                if len(offsets):
                    yield from (self.receive if channel.writes else self.send)(channel.name, bd, base, offsets)
                if bd.release:
                    self.locks[bd.release.lock] += bd.release.value
                    self.moved()
            self.tokens[channel.name] += task.token
            self.open_tasks[channel.name] -= 1
            self.moved()

    def receive(self, name, bd, base, offsets):
        stream = self.streams[name]
        while len(offsets):
            if words := min(len(stream), len(offsets)):
                self.memory[bd.buffer][base + offsets[:words]] = [stream.popleft() for _ in range(words)]
                offsets = offsets[words:]
                self.moved()
            if len(offsets):
                yield

    def send(self, name, bd, base, offsets):
        routes = [r for r in self.machine.routes if r.source == name and r.packet_id in (None, bd.packet_id)]
        while not routes or any(self.holder[route.target] for route in routes):
            yield
        for route in routes:
            self.holder[route.target] = name
            self.streams[route.target].extend([bd.packet_id] * route.keeps_header)
        while len(offsets):
            room = min(self.stream_words - len(self.streams[route.target]) for route in routes)
            if room > 0:
                words = np.where(offsets[:room] < 0, 0, self.memory[bd.buffer][base + offsets[:room].clip(0)]).tolist()
                for route in routes:
                    self.streams[route.target].extend(words)
                offsets = offsets[room:]
                self.moved()
            if len(offsets):
                yield
        for route in routes:
            self.holder[route.target] = None
        self.moved()

    def core(self, core):
        for step in core.program.steps():
            for op in step.acquires:
                yield from self.acquire(op)
            for _ in ("begins", "ends") if step.touches else ():
                read = [self.memory[t.buffer][t.start : t.stop] for t in step.touches if not t.writes]
                digest = hash((len(self.seen[core.name]), *(each.tobytes() for each in read))) % PRIME
                self.seen[core.name].append(digest)
                for touch in (touch for touch in step.touches if touch.writes):
                    self.memory[touch.buffer][touch.start : touch.stop] = digest + np.arange(touch.stop - touch.start)
                yield self.moved()
            for op in step.releases:
                self.locks[op.lock] += op.value
                self.moved()

    def host(self, dispatches):
        external = [buffer.name for buffer in self.machine.buffers if buffer.tile == "shim"]
        for dispatch in range(dispatches):
            for number, name in enumerate(external):
                self.memory[name][:] = (dispatch * 100 + number + 1) * PRIME + np.arange(len(self.memory[name]))
            for op in self.machine.host:
                if isinstance(op, Push):
                    if self.open_tasks[op.channel] > 4:
                        self.faults.add("queue")
                    self.queues[op.channel].append(op.task)
                    self.open_tasks[op.channel] += 1
                elif isinstance(op, SetLock):
                    self.locks[op.lock] = op.value
                elif isinstance(op, Sync):
                    while not self.tokens[op.channel]:
                        yield
                    self.tokens[op.channel] -= 1
                yield self.moved()
            if any(self.open_tasks[channel.name] for channel in self.machine.channels if channel.tile == "shim"):
                self.faults.add("in flight")
            self.outputs.append(hash(tuple(self.memory[name].tobytes() for name in external)))
            yield self.moved()


def goes_wrong(machine, seeds, stream_words, dispatches=2, like=None):
    """What some order of events shows; `like` is a machine that should give the same outputs."""
    runs = [RandomRun(machine, seed, stream_words, dispatches) for seed in seeds]
    faults = {fault for run in runs for fault in run.faults}
    others = [RandomRun(like, 0, stream_words, dispatches)] if like else []
    if not faults and len({tuple(run.outputs) for run in (*runs, *others)}) > 1:
        faults.add("data")
    return faults
