"""Random machine programs that no scenario lowers to: shared locks, chains, finite tasks, a host, and packets."""

import random
from dataclasses import replace
from fractions import Fraction

from aiesim.access.descriptor import Addressing
from aiesim.device.catalog import load_device
from aiesim.machine.conditions import Conditions
from aiesim.machine.core import Core, CorePort, Move, Routine, Step, StepLoop
from aiesim.machine.dma import Bd, Channel, Task
from aiesim.machine.host import HOST, Push, SetLock, Sync
from aiesim.machine.interface import Bursts, Pace, PlPort, Rests
from aiesim.machine.memory import Lock, LockOp, Site, TileBuffer
from aiesim.machine.packets import Arbiter, Branch, Packet
from aiesim.machine.program import Graph, Machine
from aiesim.machine.routes import Route


def random_machine(seed):
    """A machine program and its conditions."""
    return _Builder(random.Random(seed)).build()


class _Builder:
    def __init__(self, rng):
        self.rng, self.device = rng, load_device(rng.choice(["xcve2802", "xcve2802", "xc2ve3858"]))
        self.locks = [Lock(f"lock{n}", rng.randint(1, 4)) for n in range(rng.choice([2, 4, 8, 40]))]
        self.buffers, self.channels, self.pl_ports, self.routes, self.arbiters, self.host = [], [], [], [], [], []
        self.core_ports = [[] for _ in range(rng.randint(1, 2))]
        self.numbers = {(column, writes): rng.sample(range(6), 6) for column in (3, 4) for writes in (False, True)}
        self.linear, self.hosted, self.count = self.chance(0.2), self.chance(0.4), 0
        self.memory_cycles = Fraction(rng.randint(1, 30), 7) if self.chance(0.4) else Fraction(0)

    def chance(self, probability):
        return self.rng.random() < probability

    def name(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def build(self):
        rng = self.rng
        for _ in range(rng.randint(1, 4)):
            source = self.end(sends=True)
            self.routes += [self.route(source, self.end(sends=False)) for _ in range(rng.choice([1, 1, 1, 2]))]
        if self.chance(0.4):
            self.packet_network()
        # Where they iterate, processes may run ahead of the clock.
        cores = [replace(self.core(ports), steps=rng.choice([0, 1, 5, 20])) for ports in self.core_ports]
        self.channels = [replace(channel, runs=rng.choice([0, 1, 5, 20])) for channel in self.channels]
        for _ in range(rng.randint(0, 2) if self.host else 0):
            self.host.insert(rng.randint(0, len(self.host)), SetLock(rng.choice(self.locks).name, rng.randint(0, 3)))
        actors = [part.name for part in (*self.pl_ports, *self.channels, *cores, *self.arbiters)]
        graph = Graph("all", (*actors, HOST) if self.host else tuple(actors))
        parts = self.buffers, self.locks, self.channels, cores, self.pl_ports, self.routes, self.host, self.arbiters
        return Machine(self.device, Fraction(10**9), (graph,), *map(tuple, parts)), self.conditions(cores)

    def conditions(self, cores):
        rng, timing = self.rng, self.device.timing
        timing = replace(timing, external_cycles=rng.randint(1, 30), external_burst_words=rng.choice([2, 8, 64]))
        timing = replace(timing, external_ahead_cycles=rng.choice([0, 5, 40]))
        if self.chance(0.5):
            names = [name for name, value in vars(timing).items() if name.endswith("_cycles")]
            timing = replace(timing, **{name: rng.choice([0, 0, 1, 3, 7]) for name in names})
        starts = {port.name: rng.randint(0, 60) for port in self.pl_ports if self.chance(0.4)}
        return Conditions(timing, starts, {core.name: Fraction(24, 25) for core in cores if self.chance(0.3)})

    def route(self, source, target):
        return Route(source, target, self.rng.randint(0, 3), self.rng.choice([0, 0, 0, 5]))

    def packet_network(self):
        """Senders merge at one arbiter, and split there and at a second."""
        rng, first, second = self.rng, self.name("arbiter"), self.name("arbiter")
        inputs = [self.route(self.end(sends=True, packets=True), first) for _ in range(rng.randint(1, 3))]
        onward = self.route(first, second)

        def branch(arbiter, *ids):
            return Branch(self.route(arbiter, self.end(sends=False)), ids, self.chance(0.6))

        outputs = Branch(onward, (0, 1)), branch(first, *rng.choice([(2,), (1, 2)]))
        self.arbiters.append(Arbiter(first, tuple(inputs), outputs, ordered=self.chance(0.3)))
        self.arbiters.append(Arbiter(second, (onward,), (branch(second, 0), branch(second, 1))))

    def end(self, sends, packets=False):
        kind = self.rng.choice(["pl", "core", "memory", "memory", "memory", "compute", "shim"])
        rounds = tuple(Packet(self.rng.randrange(3), self.rng.randint(1, 12)) for _ in range(3 * packets))
        if kind == "pl":
            return self.pl_port(sends, rounds)
        if kind == "core":
            port = CorePort(self.name("stream"), sends, "stream", self.rng.randint(1, 9), packets=rounds)
            self.rng.choice(self.core_ports).append(port)
            return port.name
        return self.channel(kind, sends, packets)

    def pl_port(self, sends, packets):
        rng, gmio = self.rng, self.chance(0.3)
        pace = Pace(1 if gmio else rng.choice([1, 2, 4]), Fraction(rng.randint(7, 30), rng.choice([5, 6, 7])))
        if self.chance(0.3):
            every = rng.randint(1, 9)
            places = sorted(rng.sample(range(every + 1), 2))
            pace = replace(pace, rests=Rests(every, tuple((place, rng.randint(1, 9)) for place in places)))
        if self.chance(0.4):
            pace = replace(pace, interval=Fraction(rng.randint(4, 20), rng.randint(3, 5)), fifo_beats=rng.randint(0, 5))
            if sends and self.chance(0.5):
                beats, gap = rng.randint(1, 9), rng.randint(0, 90)
                pace = replace(pace, bursts=Bursts(beats, Fraction(gap, 7), skipped=gap % beats))
        port = PlPort(self.name("pl"), sends, pace, rng.randint(1, 20), gmio, packets, self.memory_cycles * gmio)
        self.pl_ports.append(port)
        return port.name

    def lock_pair(self):
        """An acquire and a release that mostly keep the sum of the locks, so that the program goes on for a while."""
        rng, first, second = self.rng, *(self.rng.choice(self.locks).name for _ in range(2))
        second = first if self.chance(0.5) else second
        value = rng.choice([1, 1, 1, 1, 2])
        if self.chance(0.06):
            return LockOp(first, rng.randint(0, 2)), LockOp(second, rng.choice([1, -1]))
        return rng.choices(
            [(None, None), (LockOp(first, -value), LockOp(second, value)), (None, LockOp(first, 1))], [3, 6, 1]
        )[0]

    def addressing(self, pads):
        rng, kind = self.rng, self.rng.random()
        iteration = {"iteration_step": rng.choice([1, 4, 64]), "iteration_wrap": rng.choice([1, 1, 2, 3])}
        if kind < 0.1:
            return Addressing(0, 0)
        if kind < 0.5:
            return Addressing(rng.randint(0, 9), rng.randint(1, 30), **iteration)
        padding = (rng.randint(0, 2), rng.randint(0, 2)) if pads else (0, 0)
        steps, wraps = (rng.choice([1, 2, 64]), rng.choice([1, 64])), (rng.randint(1, 6), 0)
        return Addressing(rng.randint(0, 9), rng.randint(1, 30), steps, wraps, (padding, (0, 0)), **iteration)

    def channel(self, tile, sends, packets):
        rng, name, site, number, pace = self.rng, self.name(tile), None, None, None
        if tile == "memory":
            site = Site(max((3, 4), key=lambda c: (bool(self.numbers[c, not sends]), rng.random() + (c == 3) / 2)), 1)
            number = self.numbers[site.column, not sends].pop()
        elif tile == "shim":
            pace = Pace(1, Fraction(rng.randint(2, 7), 2), latency=rng.choice([None, 3]))
        home = site and (Site(7 - site.column, 1) if self.chance(0.25) else site)
        self.buffers.append(TileBuffer(f"{name} data", tile, 4096, home, rng.choice([0, 2, 4096]), self.linear))
        chains, bds = [], []
        for _ in range(rng.randint(1, 2)):
            first, length = len(bds), rng.randint(1, 3)
            for place in range(first, first + length):
                following = place + 1 if place + 1 < first + length else None
                bd = Bd(f"{name} data", self.addressing(tile == "memory" and sends), *self.lock_pair(), following)
                cycles = self.memory_cycles * (tile == "shim")
                bds.append(replace(bd, packet_id=rng.randrange(3) if packets else None, memory_cycles=cycles))
            chains.append(first)
        tasks = [Task(rng.choice(chains), rng.randint(1, 3), self.chance(0.5)) for _ in range(rng.randint(1, 3))]
        kind = rng.choice(["ring", "ring", "requeued", "finite"] + ["pushed"] * 3 * self.hosted)
        if kind == "ring":
            bds[-1] = replace(bds[-1], next=rng.randint(chains[-1], len(bds) - 1))
            tasks[-1] = Task(chains[-1])
        if kind == "pushed":
            for task in tasks * rng.randint(1, 4):
                self.host.append(Push(name, task))
                if task.token and self.chance(0.5):
                    self.host.append(Sync(name))
            tasks = []
        self.channels.append(
            Channel(name, tile, not sends, tuple(bds), tuple(tasks), kind == "requeued", site, number, pace)
        )
        return name

    def core(self, ports):
        rng, name = self.rng, self.name("core")

        def step():
            pairs = [self.lock_pair() for _ in range(rng.randint(0, 2))]
            acquires, releases = (tuple(pair[side] for pair in pairs if pair[side]) for side in (0, 1))
            moves = tuple(Move(port.name, rng.randint(1, 9)) for port in ports if self.chance(0.6))
            return Step(name, self.chance(0.5), acquires, rng.choice([0, 1, 5, 30]), moves, releases)

        def loop(times, depth):
            items = (loop(rng.randint(0, 3), depth - 1) if depth and self.chance(0.3) else step() for _ in range(2))
            return StepLoop((step(), *items), times)

        return Core(name, (Routine(name, tuple(ports)),), StepLoop((step(), loop(rng.choice([None, None, 4]), 2))))
