"""The cells of buffers, the arbiters of the banks, and external memory."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tests.oracles.cycles.streams import Byte


class Store:
    def __init__(self, buffer):
        self.buffer, self.cells = buffer, {}

    def write(self, address, word):
        self.cells[address] = word

    def read(self, address):
        return self.cells.get(address) or self.initial(address)

    def initial(self, address):
        initial = self.buffer.initial
        word = np.uint32(0) if initial is None else initial[address % len(initial)]
        return tuple(Byte(value, None) for value in word.tobytes())


class Burst(NamedTuple):
    words: int
    cycles_a_word: Fraction


class ExternalMemory:
    def __init__(self, timing):
        self.ahead, self.free = timing.external_ahead_cycles, 0

    def serve(self, burst, now):
        """The cycle from which the burst's words may move."""
        exact = Fraction(math.ceil(burst.cycles_a_word * 2**32), 2**32) * burst.words
        self.free = max(self.free, now) + Fraction(math.ceil(exact * 256), 256)
        return math.floor(self.free) - self.ahead


class Request(NamedTuple):
    tile: tuple[int, int]  # the channel's own
    side: int  # where the bank lies: -1 to the west, 1 to the east
    bank: int
    writes: bool
    number: int


class Banks:
    """All the arbiters of the memory tiles."""

    def __init__(self, device):
        self.channels = device.memory.channels
        self.last_winner = {}

    def grant(self, requests):
        """The requests of one cycle that win."""
        interfaces, banks = {}, {}
        for request in requests:
            if request.side:
                interfaces.setdefault((request.tile, request.side, request.writes), {})[request.number] = request
        for request in [*(request for request in requests if not request.side), *self._winners(interfaces)]:
            column, row = request.tile
            if request.side:
                requester = 2 * self.channels + 2 * request.writes + (request.side > 0)
            else:
                requester = self.channels * request.writes + request.number
            banks.setdefault(((column + request.side, row), request.bank), {})[requester] = request
        return self._winners(banks)

    def _winners(self, contests):
        winners = []
        for arbiter, requesters in contests.items():
            later = [requester for requester in requesters if requester > self.last_winner.get(arbiter, -1)]
            self.last_winner[arbiter] = min(later or requesters)
            winners.append(requesters[self.last_winner[arbiter]])
        return winners
