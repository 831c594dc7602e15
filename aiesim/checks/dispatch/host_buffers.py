"""Which cells of the host's buffers one dispatch leaves unwritten, or writes twice."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aiesim.checks.dispatch.findings import Findings, line_of
from aiesim.checks.dispatch.runs import channel_named
from aiesim.checks.dispatch.tasks import places_run
from aiesim.engine.values.cells import Cells, bd_cells
from aiesim.errors import Problem
from aiesim.machine.dma import Bd
from aiesim.machine.host import Push
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Machine

MAX_WORDS = 1 << 26  # of a host buffer that is written, and of all that is written to it


class HostRun(NamedTuple):
    """One run of a BD in external memory."""

    bd: Bd
    base: int
    writes: bool

    @property
    def cells(self) -> Cells:
        return bd_cells(self.bd.addressing, self.base)


def host_runs(machine: Machine) -> Iterator[HostRun]:
    """All that the host's tasks make."""
    runs: Counter[tuple[str, int]] = Counter()
    for push in (op for op in machine.host if isinstance(op, Push)):
        channel = channel_named(machine, push.channel)
        for place in places_run(channel, push.task) * push.task.repeat if channel.tile == "shim" else ():
            bd = channel.bds[place]
            iteration = runs[channel.name, place] % bd.addressing.iteration_wrap
            yield HostRun(bd, bd.addressing.base + iteration * bd.addressing.iteration_step, channel.writes)
            runs[channel.name, place] += 1


def check_host_buffers(machine: Machine, meant: Collection[str], findings: Findings) -> list[Problem]:
    """Gives the outputs that are left partly unwritten where that seems meant: an input is then read only in part too.

    A buffer that is both read and written may be a scratch area, so only races count there.
    """
    writes, reads = defaultdict[str, list[HostRun]](list), defaultdict[str, list[HostRun]](list)
    for run in host_runs(machine):
        (writes if run.writes else reads)[run.bd.buffer].append(run)
    partial = []
    for buffer in (machine.buffer[name] for name in writes if name not in reads):
        if _too_large(buffer, writes[buffer.name]):
            cause = f"{buffer.name}, or what is written to it, is over the {MAX_WORDS:,} words that aiesim follows."
            problem = Problem("hazard", cause, "Check the design with smaller sizes.", buffer.name, buffer.where)
            findings.add(problem, certain=False)
            continue
        written = _written_once(buffer, writes[buffer.name], findings)
        if written is not None and not written.all() and buffer.name not in meant:
            partial.append(_unwritten(buffer, written))
    if not partial or any(_partly_read(machine.buffer[name], runs) for name, runs in reads.items()):
        return partial
    for problem in partial:
        findings.add(problem)
    return []


def _unwritten(buffer: TileBuffer, written: NDArray[np.bool_]) -> Problem:
    elements = buffer.dtype.samples_in(buffer.words - int(np.count_nonzero(written)))
    cause = f"no transfer writes {_element(buffer, int(written.argmin()))}, nor {elements - 1:,} more of its elements."
    fix = f"Add a transfer, or correct the sizes. If it is meant, --set host.partly_written=[{buffer.name}]."
    return Problem("unfinished", cause, fix, buffer.name, buffer.where)


def _too_large(buffer: TileBuffer, runs: Iterable[HostRun]) -> bool:
    return max(buffer.words, sum(run.bd.addressing.length for run in runs)) > MAX_WORDS


def _written_once(buffer: TileBuffer, runs: list[HostRun], findings: Findings) -> NDArray[np.bool_] | None:
    """Which words are written; None if one is written twice."""
    written = np.zeros(buffer.words, np.bool_)
    for run in runs:
        if (word := _mark(written, run.cells)) is not None:
            earlier = next(each.bd for each in runs if word in each.cells.addresses())
            cause = f"{_element(buffer, word)} is written twice in one dispatch, first by {line_of(earlier.where)}."
            findings.add(Problem("hazard", cause, "Correct the offset, sizes or strides.", buffer.name, run.bd.where))
            return None
    return written


def _partly_read(buffer: TileBuffer, runs: list[HostRun]) -> bool:
    if _too_large(buffer, distinct := set(runs)):
        return False
    read = np.zeros(buffer.words, np.bool_)
    for run in distinct:
        read[run.cells.addresses()] = True
    return not read.all()


def _mark(written: NDArray[np.bool_], cells: Cells) -> int | None:
    """Gives a word that was marked already."""
    if cells.scattered is None:
        part = written[cells.start : cells.start + cells.length]
        twice = cells.start + np.flatnonzero(part)[:1]
        part[:] = True
    else:
        addresses = np.sort(cells.addresses())
        twice = addresses[written[addresses] | (np.diff(addresses, prepend=-1) == 0)]
        written[addresses] = True
    return int(twice[0]) if len(twice) else None


def _element(buffer: TileBuffer, word: int) -> str:
    return f"element {buffer.dtype.samples_in(word):,} of {buffer.name}"
