"""The passive parts of the per-cycle model: streams, memories with their locks, and bank arbiters."""

from collections import deque
from typing import NamedTuple

import numpy as np

PAD = "pad"  # the origin of a zero that a read pattern adds


class Byte(NamedTuple):
    value: int | None  # None where the model cannot know it
    origin: tuple[str, int] | str | None  # a source, and the byte's place in its stream


PAD_WORD = (Byte(0, PAD),) * 4


def to_words(data):
    return [tuple(data[at : at + 4]) for at in range(0, len(data), 4)]


def to_bytes(words):
    return [byte for word in words for byte in word]


class Fifo:
    """A stream to one consumer."""

    def __init__(self, link):
        self.link = link
        self.words = deque()  # each with the cycle of its arrival
        self.sent = self.taken = 0
        self.freed = 0  # `taken` as the cycle began

    def has_room(self, count):
        return self.sent - self.freed + count <= self.link.capacity

    def put(self, word, cycle):
        self.words.append((word, cycle + self.link.latency))
        self.sent += 1

    def arrival(self, count):
        return self.words[count - 1][1]

    def take(self, count):
        self.taken += count
        return [self.words.popleft()[0] for _ in range(count)]


class Store:
    """A buffer's cells and locks. Pass n of every port goes over copy n modulo the number of copies."""

    def __init__(self, memory, host_word):
        self.memory = memory
        self.host_word = host_word  # gives the words of a buffer that the host fills, else None
        self.cells = {}
        self.releases = {port: [] for port in (*memory.writers, *memory.readers)}  # the cycle of each

    def opened(self, writing, number):
        """The cycle of the release that lets pass `number` begin, or None while it has not happened."""
        memory = self.memory
        others, needed = (memory.readers, number - memory.copies) if writing else (memory.writers, number)
        if not others and (writing or self.host_word) and len(self.releases) > 1:  # the host waits for all ports
            others, needed = list(self.releases), number - memory.copies
        if needed < 0 or not others:
            return 0
        if any(len(self.releases[port]) <= needed for port in others):
            return None
        return max(self.releases[port][needed] for port in others)

    def _copy(self, number):
        # The host empties a buffer that nothing reads at once, so each pass finds it fresh.
        return number % self.memory.copies if self.memory.readers else number

    def write(self, number, address, word):
        self.cells[self._copy(number), address] = word

    def read(self, number, address):
        if self.host_word:
            return self.host_word(number * self.memory.words + address)
        return self.cells.get((self._copy(number), address)) or self._initial(address)

    def _initial(self, address):
        initial = self.memory.initial
        word = np.uint32(0) if initial is None else initial[address % len(initial)]
        return tuple(Byte(value, None) for value in word.tobytes())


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
                seat = 2 * self.channels + 2 * request.writes + (request.side > 0)
            else:
                seat = self.channels * request.writes + request.number
            banks.setdefault(((column + request.side, row), request.bank), {})[seat] = request
        return self._winners(banks)

    def _winners(self, contests):
        winners = []
        for arbiter, seats in contests.items():
            later = [seat for seat in seats if seat > self.last_winner.get(arbiter, -1)]
            self.last_winner[arbiter] = min(later or seats)
            winners.append(seats[self.last_winner[arbiter]])
        return winners
