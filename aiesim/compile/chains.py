"""The BDs and tasks with which a buffer's channels run their patterns over its copies, for ever."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.access.descriptor import Addressing, written_out
from aiesim.compile.locking import CopyPass, Locking, lock_buffer, unlocked
from aiesim.compile.netlist.parts import DmaPort, NetBuffer
from aiesim.device.model import Device
from aiesim.machine.dma import Bd, Task
from aiesim.machine.memory import LockOp

_NO_WORDS = Addressing(0, 0)


class Style(NamedTuple):
    barrier: bool  # else a lock for each port
    written_out: bool  # repeats become BDs wherever a channel can hold them, so that no host is needed


# The first that fits is used. The later ones save BDs, and cost cycles or need a host.
RING_STYLES = Style(barrier=True, written_out=True), Style(barrier=False, written_out=True)
QUEUE_STYLES = Style(barrier=True, written_out=False), Style(barrier=False, written_out=False)
STYLES = (*RING_STYLES, *QUEUE_STYLES)


@dataclass(frozen=True)
class Chains:
    bds: tuple[Bd, ...]
    tasks: tuple[Task, ...]
    requeued: bool
    runs: int  # of BDs, in one pass


@dataclass(frozen=True)
class BufferProgram:
    locking: Locking
    chains: Mapping[DmaPort, Chains]

    @property
    def bds(self) -> int:
        return sum(len(chains.bds) for chains in self.chains.values())


Programs = Mapping[str, BufferProgram]  # by buffer


def program_buffer(buffer: NetBuffer, style: Style, device: Device, locked: bool = True) -> BufferProgram:
    locking = lock_buffer(buffer, style.barrier) if locked else unlocked(buffer)
    most = device.dma(buffer.tile).pool_bds if style.written_out else 0
    return BufferProgram(locking, {p: _chains(p, buffer, locking.passes[p], most) for p in buffer.dma_ports})


class _Link(NamedTuple):
    """A BD that has no place in its channel yet. Copying a `Bd` for each field that it gains would be slow."""

    buffer: str
    addressing: Addressing = _NO_WORDS
    acquire: LockOp | None = None
    release: LockOp | None = None


def _chains(port: DmaPort, buffer: NetBuffer, passes: tuple[CopyPass, ...], most: int) -> Chains:
    """A ring if it takes at most so many BDs, or no more than tasks would."""
    tasks, first = port.transfer.tasks, passes[0]
    runs = sum(task.repeat * len(task.chain) for task in tasks) + max(0, len(first.releases) - 1)
    if len(tasks) == len(passes) == 1 and not first.acquire:  # nothing marks the end of a pass
        return _ring([_Link(buffer.copy_name(0), addressing) for addressing in tasks[0].chain], runs, port.where)
    if len(tasks) > 1 or tasks[0].repeat > 1:
        queued = _queued(port, buffer, passes)
        if runs * len(passes) > max(most, len(queued.bds)):
            return queued
    addressings, links = written_out(port.transfer), []
    for each in passes:
        chain = [_Link(buffer.copy_name(each.copy), addressing) for addressing in addressings]
        links += _releasing(_acquiring(chain, each), each)
    return _ring(links, runs, port.where)


def _acquiring(chain: list[_Link], each: CopyPass) -> list[_Link]:
    first = chain[0]
    return [_Link(first.buffer, first.addressing, each.acquire), *chain[1:]]


def _releasing(chain: list[_Link], each: CopyPass) -> list[_Link]:
    """A BD has one release, so any others go on BDs of length 0."""
    if not each.releases:
        return chain
    last, (release, *others) = chain[-1], each.releases
    extra = [_Link(last.buffer, release=other) for other in others]
    return [*chain[:-1], _Link(last.buffer, last.addressing, last.acquire, release), *extra]


def _ring(links: list[_Link], runs: int, where: str) -> Chains:
    bds = tuple(Bd(*link, next=(place + 1) % len(links), where=where) for place, link in enumerate(links))
    return Chains(bds, (Task(0),), False, runs)


def _queued(port: DmaPort, buffer: NetBuffer, passes: tuple[CopyPass, ...]) -> Chains:
    """A BD takes its locks each time it runs, so a repeated chain has them in tasks before and after it."""
    bds: list[Bd] = []
    starts: dict[tuple[_Link, ...], int] = {}
    tasks, runs = [], 0
    for each in passes:
        name = buffer.copy_name(each.copy)
        chains = [[_Link(name, addressing) for addressing in task.chain] for task in port.transfer.tasks]
        repeats = [task.repeat for task in port.transfer.tasks]
        if each.acquire and repeats[0] > 1:
            chains, repeats = [[_Link(name)], *chains], [1, *repeats]
        if each.releases and repeats[-1] > 1:
            chains, repeats = [*chains, [_Link(name)]], [*repeats, 1]
        chains[0] = _acquiring(chains[0], each)
        chains[-1] = _releasing(chains[-1], each)
        for chain, repeat in zip(map(tuple, chains), repeats, strict=True):
            if chain not in starts:
                starts[chain] = start = len(bds)
                successors = [*range(start + 1, start + len(chain)), None]
                bds += [Bd(*link, next=n, where=port.where) for link, n in zip(chain, successors, strict=True)]
            tasks.append(Task(starts[chain], repeat))
            runs += repeat * len(chain)
    return Chains(tuple(bds), tuple(tasks), True, runs // len(passes))
