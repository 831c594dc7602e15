"""The locks that keep a buffer's readers and writers apart, under any timing. docs/machine.md explains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.compile.netlist.parts import BufferPort, NetBuffer
from aiesim.machine.memory import LockOp


class CopyPass(NamedTuple):
    """A port's use of one copy."""

    copy: int
    acquire: LockOp | None = None
    releases: tuple[LockOp, ...] = ()


@dataclass(frozen=True)
class Locking:
    locks: Mapping[str, int]  # their initial values
    passes: Mapping[BufferPort, tuple[CopyPass, ...]]  # each port goes round and round its own


def unlocked(buffer: NetBuffer) -> Locking:
    return Locking({}, dict.fromkeys(buffer.ports, tuple(map(CopyPass, range(buffer.copies)))))


def lock_buffer(buffer: NetBuffer, barrier: bool) -> Locking:
    """With several ports on a side, a barrier costs passes, and a lock for each port costs releases."""
    if buffer.read_only or len(buffer.ports) == 1:
        return unlocked(buffer)
    if not barrier or len(buffer.ports) == 2:
        return _lock_for_each_port(buffer)
    return _host_barrier(buffer) if buffer.hosted else _barrier(buffer)


def _lock_for_each_port(buffer: NetBuffer) -> Locking:
    """A port takes from its own lock what the ports that it waits for have each given to it."""
    copies = range(buffer.copies)

    def awaited(port: BufferPort) -> tuple[BufferPort, ...]:
        if buffer.hosted:
            return tuple(other for other in buffer.ports if other is not port)
        return buffer.readers if port in buffer.writers else buffer.writers

    def lock_names(port: BufferPort) -> list[str]:
        """By copy."""
        side, state = (buffer.writers, "free") if port in buffer.writers else (buffer.readers, "full")
        suffix = state if len(side) == 1 else f"{state}[{side.index(port)}]"
        # One giver's counts come in the order of the copies. Of several, a fast one must not count for a slow one.
        if len(awaited(port)) == 1:
            return [f"{buffer.name}.{suffix}"] * buffer.copies
        return [f"{buffer.copy_name(copy)}.{suffix}" for copy in copies]

    names = {port: lock_names(port) for port in buffer.ports}
    locks: dict[str, int] = {}
    passes = {}
    for port, own in names.items():
        others = awaited(port)
        for copy, name in enumerate(own):
            ready = buffer.hosted or (copy < buffer.initial_fills) == (port in buffer.readers)
            locks[name] = locks.get(name, 0) + (len(others) if ready else 0)
        first = buffer.initial_fills if port in buffer.writers else 0
        passes[port] = tuple(
            CopyPass(copy, LockOp(own[copy], -len(others)), tuple(LockOp(names[other][copy], 1) for other in others))
            for copy in ((first + n) % buffer.copies for n in copies)
        )
    return Locking(locks, passes)


def _barrier(buffer: NetBuffer) -> Locking:
    """Each side counts a copy's lock up in its even fills and down in its odd ones. The other waits for the total."""
    writers, readers = len(buffer.writers), len(buffer.readers)
    locks = {}
    for copy in range(buffer.copies):
        locks[f"{buffer.copy_name(copy)}.written"] = writers if copy < buffer.initial_fills else 0
        locks[f"{buffer.copy_name(copy)}.read"] = 0

    def one_pass(writes: bool, fill: int) -> CopyPass:
        lap, copy = divmod(fill, buffer.copies)
        written, read, even = f"{buffer.copy_name(copy)}.written", f"{buffer.copy_name(copy)}.read", lap % 2 == 0
        count = 1 if even else -1
        if writes:
            return CopyPass(copy, LockOp(read, 0 if even else readers), (LockOp(written, count),))
        return CopyPass(copy, LockOp(written, writers if even else 0), (LockOp(read, count),))

    fills = range(2 * buffer.copies)
    writing = tuple(one_pass(True, buffer.initial_fills + fill) for fill in fills)
    reading = tuple(one_pass(False, fill) for fill in fills)
    return Locking(locks, {port: writing if port in buffer.writers else reading for port in buffer.ports})


def _host_barrier(buffer: NetBuffer) -> Locking:
    """The host takes no time, so the ports wait for each other: a copy's odd fills wait for its even ones."""
    total = len(buffer.ports)
    # For four fills of a copy: the lock to wait for and its value, then the lock to count and the direction.
    laps = ("odd", 0, "even", 1), ("even", total, "odd", 1), ("odd", total, "even", -1), ("even", 0, "odd", -1)
    names = buffer.copy_names
    passes = tuple(
        CopyPass(copy, LockOp(f"{name}.{awaited}", value), (LockOp(f"{name}.{counted}", count),))
        for awaited, value, counted, count in laps
        for copy, name in enumerate(names)
    )
    locks = {f"{name}.{lock}": 0 for name in names for lock in ("even", "odd")}
    return Locking(locks, dict.fromkeys(buffer.ports, passes))
