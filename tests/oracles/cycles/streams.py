"""Words, and the streams that carry them."""

from collections import deque
from typing import NamedTuple

PAD = "pad"  # the origin of a zero that a read pattern adds


class Byte(NamedTuple):
    value: int | None  # None where the model cannot know it
    origin: tuple[str, int] | str | None  # a source, and the byte's place in its stream


PAD_WORD = (Byte(0, PAD),) * 4


class Header(tuple):
    """The first word of a packet, which here also tells its length, in place of TLAST."""

    def __new__(cls, packet_id, words):
        header = super().__new__(cls, (Byte(None, None),) * 4)
        header.id, header.words = packet_id, words
        return header


def with_headers(packets):
    """For each word that a port sends, a header or None."""
    while packets:
        for packet in packets:
            yield Header(packet.id, packet.words)
            yield from [None] * (packet.words - 1)
    while True:
        yield None


def to_words(data):
    return [tuple(data[at : at + 4]) for at in range(0, len(data), 4)]


def to_bytes(words):
    return [byte for word in words for byte in word]


class Fifo:
    """A stream to one consumer."""

    def __init__(self, latency, capacity):
        self.latency, self.capacity = latency, capacity
        self.words = deque()  # each with the cycle of its arrival
        self.sent = self.taken = 0
        self.freed = 0  # `taken` as the cycle began

    def has_room(self, count):
        return self.sent - self.freed + count <= self.capacity

    def put(self, word, cycle):
        self.words.append((word, cycle + self.latency))
        self.sent += 1

    def arrival(self, count):
        return self.words[count - 1][1]

    def take(self, count):
        self.taken += count
        return [self.words.popleft()[0] for _ in range(count)]
