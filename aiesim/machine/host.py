"""The host's sequence, which it runs once and in order."""

from dataclasses import dataclass, field

from aiesim.machine.dma import Task
from aiesim.machine.marks import NAME, untimed

HOST = "the host"  # its name as an actor, which no user's name can be


@dataclass(frozen=True)
class Push:
    """Queues a task, as soon as the channel's queue has room for it."""

    channel: str = field(metadata=NAME)
    task: Task
    where: str = untimed("")


@dataclass(frozen=True)
class Sync:
    """Waits for the channel's oldest token, and takes it."""

    channel: str = field(metadata=NAME)
    where: str = untimed("")


@dataclass(frozen=True)
class SetLock:
    lock: str = field(metadata=NAME)
    value: int
    where: str = untimed("")


@dataclass(frozen=True)
class WriteBd:
    """The host overwrites a BD of a tile, whatever its channel is doing."""

    before: int  # the place in the sequence of the operation that follows
    channel: str
    place: int  # in the channel's `bds`
    number: int  # in the tile
    where: str = ""


@dataclass(frozen=True)
class WriteWord:
    """The host sets a run-time parameter."""

    before: int
    buffer: str
    word: int
    value: int | None  # None if it is not known
    where: str = ""


HostWrite = WriteBd | WriteWord  # these wait for nothing, and take no time
HostOp = Push | Sync | SetLock
