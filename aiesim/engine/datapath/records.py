"""The datapath's state, as the named records that the compiled stepper works on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NEVER = 1 << 62
NO_BANK = 0xFFFF
RANKS = 16  # places in a bank's round robin: 12 local channels, and a read and a write from each side
PORT_BITS = 16  # of a bid for a bank; memory-tile channels have the lowest port numbers
TAGS = 60  # enough to tell apart the channels of five neighbouring tiles

MM2S, S2MM, SENDER, RECEIVER, CORE = range(5)  # kinds of port
IDLE, BLOCKED, WOKEN, DUE = range(4)  # states of a port


# Numba wraps negative indices around, at a cost on every use. It leaves unsigned ones alone.
_INDICES = {"first_link", "end_link", "cursor", "end", "size", "bank", "producer", "consumer", "ring", "mask", "tag"}
_INDICES |= {"woken", "listed"}


def _record(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.uint32 if name in _INDICES else np.int64) for name in names], align=True)


PORT = _record(
    "kind",
    "state",
    "lazy",  # has one link and no bank, so it may be run late, in long bursts
    "broadcast",  # has more links than the first
    "first_link",
    "end_link",
    # The job: a BD's accesses, a block of words, or the half steps of a kernel call.
    "cursor",
    "end",
    "left",  # words
    "size",  # words in the planned action
    "ready",  # the earliest cycle of the next action
    "watched",  # the cycle of the next action is to be noted
    "began",  # the cycle of the job's first action
    "slot",  # when the stream port is next free, in word times
    "gap",  # word times that the stream port idles after a BD
    "log",  # where the cycle of the next word goes; -1 for nowhere
    "log_start",
    # Memory-tile channels.
    "banked",
    "listed",
    "due",
    "bank",
    "first_bank",  # of its own tile
    "rank",
    "bank_rank",  # its place at the bank that it wants, which may be a neighbour's
    "tag",
    "gate",  # the interface to the western neighbour; the eastern one follows it
    "lost",  # cycles of memory stall
    # Clocked ports. The period is period_num / period_den cycles, and the interval beat_cost / edge_gain edges.
    "beat_words",
    "beat_left",
    "edge",  # the cycle of the next usable edge
    "phase",  # how far that edge lies before its cycle, in 1 / period_den
    "period_num",
    "period_den",
    "period_whole",
    "period_rest",
    "beat_cost",
    "edge_gain",
    "lag",  # behind real time, in 1 / beat_cost beats
    "max_lag",
    "lag_limit",
    "overrun_at",  # when the lag first reached its limit
    "waits",  # how often it was ahead of real time
    "started",
    "stall_every",
    "stall_edges",
    "stall_in",
    # Kernel calls.
    "first_share",
    "end_share",
    "duration",
)

# A word's place in the ring holds its arrival cycle while it travels, and then the cycle from which it is free.
LINK = _record(
    "producer",
    "consumer",
    "latency",
    "capacity",
    "ring",
    "mask",
    "sent",
    "taken",
    "consumer_needs",  # `sent` at which the blocked consumer can go on
    "consumer_wakes",  # `sent` at which it must
    "producer_needs",
    "producer_wakes",
)

ARBITER = _record("last", "bid", "conflicts")
ACCESS = np.dtype([("bank", np.uint16), ("words", np.uint16)])
SHARE = _record("link", "words", "output", "steps")  # what one kernel call moves on one link
JOB = _record("port", "start", "first", "stop", "amount")
DONE = _record("port", "at")
SHARED = _record(
    "shift", "fifo_words", "banks", "spills", "round", "done", "woken", "listed", "soonest", "horizon", "eager"
)


class State(NamedTuple):
    shared: NDArray[Any]
    ports: NDArray[Any]
    links: NDArray[Any]
    arbiters: NDArray[Any]
    accesses: NDArray[Any]
    shares: NDArray[Any]
    jobs: NDArray[Any]
    done: NDArray[Any]
    ring: NDArray[np.int64]
    log: NDArray[np.int64]
    woken: NDArray[np.uint32]  # ports to look at
    listed: NDArray[np.uint32]  # memory-tile channels with an access coming
    requests: NDArray[np.uint32]  # those of them that want a bank in this cycle
    collisions: NDArray[np.int64]  # [loser, the winner's tag]


def blank_state(ports: int = 0) -> State:
    """A state with room for so many ports' jobs and lists, and nothing else in it."""
    return State(
        shared=np.zeros(1, SHARED),
        ports=np.zeros(ports, PORT),
        links=np.zeros(0, LINK),
        arbiters=np.zeros(0, ARBITER),
        accesses=np.zeros(0, ACCESS),
        shares=np.zeros(0, SHARE),
        jobs=np.zeros(ports, JOB),
        done=np.zeros(ports, DONE),
        ring=np.zeros(0, np.int64),
        log=np.zeros(0, np.int64),
        woken=np.zeros(ports, np.uint32),
        listed=np.zeros(ports, np.uint32),
        requests=np.zeros(ports, np.uint32),
        collisions=np.zeros((0, TAGS), np.int64),
    )
