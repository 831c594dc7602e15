"""The BDs and tasks with which a buffer's channels run their patterns over its copies, for ever."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from aiesim.access.descriptor import Addressing
from aiesim.compile.locking import CopyPass, Locking, lock_buffer, unlocked
from aiesim.compile.netlist.parts import DmaPort, NetBuffer
from aiesim.device.model import Device
from aiesim.machine.dma import Bd, Task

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


def program_buffer(buffer: NetBuffer, style: Style, device: Device, locked: bool = True) -> BufferProgram:
    locking = lock_buffer(buffer, style.barrier) if locked else unlocked(buffer)
    most = device.dma(buffer.tile).pool_bds if style.written_out else 0
    return BufferProgram(locking, {p: _chains(p, buffer, locking.passes[p], most) for p in buffer.dma_ports})


def _chains(port: DmaPort, buffer: NetBuffer, passes: tuple[CopyPass, ...], most: int) -> Chains:
    """A ring if it takes at most so many BDs, or no more than tasks would."""
    tasks, first = port.transfer.tasks, passes[0]
    runs = sum(task.repeat * len(task.chain) for task in tasks) + max(0, len(first.releases) - 1)
    if len(tasks) == len(passes) == 1 and not first.acquire:  # nothing marks the end of a pass
        return _ring([Bd(buffer.copy_name(0), each, where=port.where) for each in tasks[0].chain], runs)
    if len(tasks) > 1 or tasks[0].repeat > 1:
        queued = _queued(port, buffer, passes)
        if runs * len(passes) > max(most, len(queued.bds)):
            return queued
    written_out = [replace(bd, base=origin, iteration_step=1, iteration_wrap=1) for bd, origin in port.transfer.runs()]
    bds = []
    for each in passes:
        chain = [Bd(buffer.copy_name(each.copy), addressing, where=port.where) for addressing in written_out]
        bds += _releasing(_acquiring(chain, each), each)
    return _ring(bds, runs)


def _acquiring(chain: list[Bd], each: CopyPass) -> list[Bd]:
    return [replace(chain[0], acquire=each.acquire), *chain[1:]]


def _releasing(chain: list[Bd], each: CopyPass) -> list[Bd]:
    """A BD has one release, so any others go on BDs of length 0."""
    if not each.releases:
        return chain
    last, (release, *others) = chain[-1], each.releases
    extra = [Bd(last.buffer, _NO_WORDS, release=other, where=last.where) for other in others]
    return [*chain[:-1], replace(last, release=release), *extra]


def _ring(bds: list[Bd], runs: int) -> Chains:
    linked = tuple(replace(bd, next=(place + 1) % len(bds)) for place, bd in enumerate(bds))
    return Chains(linked, (Task(0),), False, runs)


def _queued(port: DmaPort, buffer: NetBuffer, passes: tuple[CopyPass, ...]) -> Chains:
    """A BD takes its locks each time it runs, so a repeated chain has them in tasks before and after it."""
    bds: list[Bd] = []
    starts: dict[tuple[Bd, ...], int] = {}
    tasks, runs = [], 0
    for each in passes:
        name = buffer.copy_name(each.copy)
        chains = [[Bd(name, addressing, where=port.where) for addressing in t.chain] for t in port.transfer.tasks]
        repeats = [task.repeat for task in port.transfer.tasks]
        if each.acquire and repeats[0] > 1:
            chains, repeats = [[Bd(name, _NO_WORDS, where=port.where)], *chains], [1, *repeats]
        if each.releases and repeats[-1] > 1:
            chains, repeats = [*chains, [Bd(name, _NO_WORDS, where=port.where)]], [*repeats, 1]
        chains[0] = _acquiring(chains[0], each)
        chains[-1] = _releasing(chains[-1], each)
        for chain, repeat in zip(map(tuple, chains), repeats, strict=True):
            if chain not in starts:
                starts[chain] = start = len(bds)
                bds += [*(replace(bd, next=start + n + 1) for n, bd in enumerate(chain[:-1])), chain[-1]]
            tasks.append(Task(starts[chain], repeat))
            runs += repeat * len(chain)
    return Chains(tuple(bds), tuple(tasks), True, runs // len(passes))
