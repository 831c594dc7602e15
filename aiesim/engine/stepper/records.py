"""The datapath's state, as the named records that the compiled stepper works on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.engine.counts import NEVER, Counts

NO_BANK = 0xFFFF
RANKS = 16  # places in a bank's round robin: 12 local channels, and a read and a write from each side
PORT_BITS = 16  # of a bid for a bank; memory-tile channels have the lowest port numbers
COST_BITS = 32  # after the point, in the cycles of external memory that a word takes
PART_BITS = 8  # external memory counts time in 256ths of a cycle
TAGS = 60  # enough to tell apart the channels of five neighbouring tiles

MM2S, S2MM, SENDER, RECEIVER, CORE, WATCHER = range(6)  # kinds of port
IDLE, BLOCKED, WOKEN, DUE = range(4)  # states of a port

# Numba wraps negative indices around, at a cost on every use. It leaves unsigned ones alone.
_INDICES = {"first_link", "end_link", "cursor", "end", "bank", "producer", "consumer", "ring", "mask", "tag"}
_INDICES |= {"woken"}

MARKS: dict[np.dtype[np.void], dict[str, Counts]] = {}


def _record(*fields: str | tuple[str, Counts]) -> np.dtype[np.void]:
    names = [field if isinstance(field, str) else field[0] for field in fields]
    record = np.dtype([(name, np.uint32 if name in _INDICES else np.int64) for name in names], align=True)
    MARKS[record] = dict(field for field in fields if not isinstance(field, str))
    return record


PORT = _record(
    "kind",
    "state",
    "lazy",  # has one link and no bank, so it may be run late, in long bursts
    "broadcast",  # has more links than the first
    "first_link",
    "end_link",
    # The job: a BD's accesses, a block of words, or the half beats of a core's step.
    "cursor",
    "end",
    "left",  # words
    ("ready", Counts.NOT_BEFORE),  # the earliest cycle of the next action
    ("watched", Counts.RECORD),  # the cycle of the next action is to be noted
    ("began", Counts.RECORD),  # the cycle of the job's first action
    ("slot", Counts.SLOT),  # when the stream port is next free
    "gap",  # word times that the stream port idles after a BD
    ("log", Counts.RECORD),  # where the cycle of the next word goes; -1 for nowhere
    "log_start",
    # Memory-tile channels.
    "banked",  # it has rivals, and goes cycle by cycle
    "bank_wait",  # for every access, where it does not
    "bank",
    "first_bank",  # of its own tile
    "rank",
    "bank_rank",  # its place at the bank that it wants, which may be a neighbour's
    "tag",
    "gate",  # the interface to the western neighbour; the eastern one follows it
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

# A word's place in the ring holds its arrival cycle while it travels, and then the cycle from which it is free.
LINK = _record(
    "producer",
    "consumer",
    "latency",
    "capacity",
    "ring",
    "mask",
    ("sent", Counts.WORDS),
    ("taken", Counts.WORDS),
    ("consumer_needs", Counts.SCRATCH),  # `sent` at which the blocked consumer can go on
    ("consumer_wakes", Counts.SCRATCH),  # `sent` at which it must
    ("producer_needs", Counts.SCRATCH),
    ("producer_wakes", Counts.SCRATCH),
)

ARBITER = _record("last", ("bid", Counts.SCRATCH), ("conflicts", Counts.RECORD))
ACCESS = np.dtype([("bank", np.uint16), ("words", np.uint16)])
SHARE = _record("link", "words", "output", "beats")  # what one step of a core moves on one link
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
DONE = _record("port", "at")
SHARED = _record(
    "shift",
    "fifo_words",
    "banks",
    "spills",
    "contenders",  # the first ports, among which are all that ask for banks or external memory
    "burst_words",
    "ahead_cycles",
    ("memory_free", Counts.NOT_BEFORE),  # when external memory has served all bursts so far
    "memory_part",
    *((name, Counts.SCRATCH) for name in ("round", "done", "woken", "soonest", "horizon", "eager")),
)


class State(NamedTuple):
    shared: NDArray[Any]
    ports: NDArray[Any]
    links: NDArray[Any]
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
    dues: NDArray[np.int64]  # by port: the cycle in which it asks for a bank or for external memory
    requests: NDArray[np.uint64]  # the set of ports that ask in this cycle
    collisions: NDArray[np.int64]  # [loser, the winner's tag]


ARRAY_MARKS = {
    "ring": Counts.TIME,
    "dues": Counts.TIME,
    **dict.fromkeys(("accesses", "shares", "rests", "jobs"), Counts.FIXED),
    **dict.fromkeys(("log", "collisions"), Counts.RECORD),
    **dict.fromkeys(("posts", "done", "woken", "requests"), Counts.SCRATCH),
}


def blank_state(ports: int = 0) -> State:
    """A state with room for so many ports, and nothing in it."""
    return State(
        shared=np.zeros(1, SHARED),
        ports=np.zeros(ports, PORT),
        links=np.zeros(0, LINK),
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
        dues=np.full(ports, NEVER, np.int64),
        requests=np.zeros(0, np.uint64),
        collisions=np.zeros((0, TAGS), np.int64),
    )
