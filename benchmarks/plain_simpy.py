"""The baseline: one θ-fold lane as anyone would first write it in SimPy, with events for every word."""

import time

import simpy

POINTS, SLOTS, CALLS, CALL_CYCLES, ITERATIONS = 1024, 8, 4, 2400, 2
FRAME = POINTS * SLOTS
STREAMS = 4  # PL to tile, tile to kernel, kernel to tile, tile to PL


class PingPong:
    def __init__(self, env, banks):
        self.env, self.banks = env, banks
        self.free, self.full = simpy.Store(env), simpy.Store(env)
        self.free.items += [{}, {}]

    def s2mm(self, stream, addresses):
        while True:
            copy = yield self.free.get()
            for address in addresses:
                copy[address] = yield stream.get()
                yield from self.bank_cycle(address)
            yield self.full.put(copy)

    def mm2s(self, stream, addresses):
        while True:
            copy = yield self.full.get()
            for address in addresses:
                yield from self.bank_cycle(address)
                yield stream.put(copy[address])
            yield self.free.put(copy)

    def bank_cycle(self, address):
        with self.banks[address // 4 % len(self.banks)].request() as request:
            yield request
            yield self.env.timeout(1)


def words_per_second():
    env = simpy.Environment()
    tile, west, east = ([simpy.Resource(env) for _ in range(16)] for _ in range(3))
    first, last, inlet, outlet = (PingPong(env, banks) for banks in (tile, tile, west, east))
    streams = [simpy.Store(env, capacity=16) for _ in range(STREAMS)]
    rows, block = range(FRAME), range(FRAME // CALLS)
    columns = [slot + SLOTS * point for slot in range(SLOTS) for point in range(POINTS)]

    def writer():
        for sample in range(ITERATIONS * FRAME):
            yield streams[0].put(sample)
            yield env.timeout(1)

    def kernel():
        while True:
            samples, results = (yield inlet.full.get()), (yield outlet.free.get())
            yield env.timeout(CALL_CYCLES)
            results.update(samples)
            yield inlet.free.put(samples) & outlet.full.put(results)

    def reader():
        for sample in range(ITERATIONS * FRAME):
            assert (yield streams[3].get()) == sample

    channels = [first.s2mm(streams[0], rows), first.mm2s(streams[1], columns), inlet.s2mm(streams[1], block)]
    channels += [outlet.mm2s(streams[2], block), last.s2mm(streams[2], columns), last.mm2s(streams[3], rows)]
    for process in (writer(), kernel(), *channels):
        env.process(process)
    start = time.perf_counter()
    env.run(env.process(reader()))
    return STREAMS * ITERATIONS * FRAME / (time.perf_counter() - start)
