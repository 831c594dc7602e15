"""The datapath's state, as the named records that the compiled stepper works on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.counts import Counts

REQUESTERS = 16  # in a bank's round robin: 12 local channels, and a read and a write from each side
NO_GRANT = -1
COST_BITS = 32  # after the point, in the cycles of external memory that a word takes
PART_BITS = 8  # external memory counts time in 256ths of a cycle
TAGS = 60  # enough to tell apart the channels of five neighbouring tiles

CHANNEL, CLOCKED, CORE, WATCHER = range(4)  # kinds of port
IDLE, BLOCKED, WOKEN, DUE = range(4)  # states of a port

# Numba wraps negative indices around, at a cost on every use. It leaves unsigned ones alone.
_INDICES = {"port", "end", "cursor", "end_row", "arbiter", "ring", "mask", "tag", "woken", "done"}

MARKS: dict[np.dtype[np.void], dict[str, Counts]] = {}


def _record(*fields: str | tuple[str, Counts]) -> np.dtype[np.void]:
    names = [field if isinstance(field, str) else field[0] for field in fields]
    record = np.dtype([(name, np.uint32 if name in _INDICES else np.int64) for name in names], align=True)
    MARKS[record] = dict(field for field in fields if not isinstance(field, str))
    return record


PORT = _record(
    "kind",
    "state",
    "sends",
    "end",  # of its link
    "branches",  # the further links of a broadcast, which follow that one
    "patience",  # the words that it may fall behind, if it is lazy: it has one link, and shares no bank or memory
    # The job: a BD's accesses, a block of words, or the half beats of a core's step.
    "cursor",
    "end_row",
    "left",  # words
    ("ready", Counts.NOT_BEFORE),  # the earliest cycle of the next action
    ("watched", Counts.RECORD),  # the cycle of the next action is to be noted
    ("began", Counts.RECORD),  # the cycle of the job's first action
    ("slot", Counts.SLOT),  # when the stream port is next free
    "gap",  # word times that the stream port idles after a BD
    ("log", Counts.RECORD),  # where the cycle of the next word goes; -1 for nowhere
    "log_start",
    "memory_leads",  # slots by which an access may come before the stream port has moved its words
    "memory_trails",  # slots by which the stream port may have moved on when the access comes
    # Memory-tile channels.
    "banked",  # it has rivals, and goes cycle by cycle
    "bank_wait",  # for every access, where it does not
    "arbiter",  # that it has asked
    "requester",  # its number in the round robin
    "granted",  # the cycle of a grant that it has yet to use
    "tag",  # by which its rivals count the cycles that they lose to it
    ("lost", Counts.RECORD),  # cycles of memory stall
    # Clocked ports. The period is period_num / period_den cycles.
    "beat_words",
    "beat_left",
    ("edge", Counts.TIME),  # the cycle of the next usable edge
    "phase",  # how far that edge lies before its cycle, in 1 / period_den
    "period_num",
    "period_den",
    "period_whole",
    "period_part",
    "first_rest",
    "end_rest",
    "rest",  # the next one
    "rest_in",  # beats until then; 0 for a port that never rests
    # Real-time ports. Each of these times is whole edges, and a part of one in 1 / interval_den.
    "interval_den",  # 0 for a port that is not real-time
    "interval",
    "interval_part",
    ("lag", Counts.LAG),  # behind real time
    ("lag_part", Counts.LAG),
    ("max_lag", Counts.RECORD),
    ("max_lag_part", Counts.RECORD),
    "lag_limit",
    "lag_limit_part",
    ("overrun_at", Counts.RECORD),  # when the lag first reached its limit
    ("waits", Counts.RECORD),  # how often it was ahead of real time
    "started",
    "burst_beats",  # 0 for a port without bursts
    "burst_in",  # beats until this burst ends
    "burst_gap",  # in 1 / interval_den
    # Ports that share external memory.
    "memory_cost",  # of a word of this job
    "credit",  # words of its burst that it has yet to move
    # A core's step.
    "first_share",
    "end_share",
    "duration",
)

# Link n has the ends 2n, its producer's, and 2n + 1. They share a ring, in which a word's place holds its arrival cycle
# while it travels, and then the cycle from which the place is free.
END = _record(
    "port",
    "ring",
    "mask",
    "lead",  # the words by which it may be ahead of the other end: the capacity, or 0
    "latency",  # from its move until the other end can use the place
    ("count", Counts.WORDS),  # that it has moved
    ("peer_needs", Counts.SCRATCH),  # the count at which the other end, if it is blocked, can go on
    ("peer_wakes", Counts.SCRATCH),  # the count at which it must
)

# Of a bank, or of an interface to a neighbour's banks.
ARBITER = _record(
    "last",  # the requester that won, or is winning
    "beyond",  # an interface's number as a requester in the neighbouring tile; 0 for a bank
    ("claimed_in", Counts.SCRATCH),  # this cycle
    ("port", Counts.SCRATCH),  # by this port
    ("before", Counts.SCRATCH),  # the requester that had won until then
    ("conflicts", Counts.RECORD),
)
ACCESS = np.dtype(
    [
        ("arbiter", np.uint16),  # the first
        ("bank", np.uint16),  # and the last
        ("words", np.uint16),
        ("alike", np.uint16),  # the same, if the BD's next access has as many; else 0
    ]
)
SHARE = _record("end", "words", "output", "beats")  # what a core's step moves on one link; inputs come first
REST = _record("edges", "beats_to_next")
JOB = _record(
    "port",
    "first_row",  # of its accesses, or of its shares
    "end_row",
    "words",  # of a BD or a PL port
    "cycles",  # of a step's body
    "memory_cost",
)
POST = _record("job", "start")
DONE = np.dtype([("port", np.int64), ("at", np.int64)])
SHARED = _record(
    "shift",  # a stream moves 2 ** shift words in a cycle
    "spills",  # some channel uses a neighbour's banks
    "external_ports",  # that share external memory, and follow the memory-tile channels
    "burst_words",
    "ahead_cycles",
    ("memory_free", Counts.NOT_BEFORE),  # when external memory has served all bursts so far
    "memory_part",
    *((name, Counts.SCRATCH) for name in ("done", "woken", "next_access", "next_burst", "horizon", "eager")),
)


class State(NamedTuple):
    shared: NDArray[Any]
    ports: NDArray[Any]
    ends: NDArray[Any]
    arbiters: NDArray[Any]
    accesses: NDArray[Any]
    shares: NDArray[Any]
    rests: NDArray[Any]
    jobs: NDArray[Any]
    posts: NDArray[Any]
    done: NDArray[Any]
    ring: NDArray[np.int64]
    log: NDArray[np.int64]
    woken: NDArray[np.uint32]  # ports to look at
    dues: NDArray[np.int64]  # by memory-tile channel: the cycle in which it wants its bank
    collisions: NDArray[np.int64]  # [loser, the winner's tag]


ARRAY_MARKS = {
    "ring": Counts.TIME,
    "dues": Counts.TIME,
    **dict.fromkeys(("accesses", "shares", "rests", "jobs"), Counts.FIXED),
    **dict.fromkeys(("log", "collisions"), Counts.RECORD),
    **dict.fromkeys(("posts", "done", "woken"), Counts.SCRATCH),
}


def blank_state(ports: int = 0) -> State:
    """A state with room for so many ports, and nothing in it."""
    return State(
        shared=np.zeros(1, SHARED),
        ports=np.zeros(ports, PORT),
        ends=np.zeros(0, END),
        arbiters=np.zeros(0, ARBITER),
        accesses=np.zeros(0, ACCESS),
        shares=np.zeros(0, SHARE),
        rests=np.zeros(0, REST),
        jobs=np.zeros(0, JOB),
        posts=np.zeros(ports, POST),
        done=np.zeros(ports, DONE),
        ring=np.zeros(0, np.int64),
        log=np.zeros(0, np.int64),
        woken=np.zeros(ports, np.uint32),
        dues=np.zeros(0, np.int64),
        collisions=np.zeros((0, TAGS), np.int64),
    )
