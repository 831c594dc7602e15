"""Holds the host's transfers against the sizes of its buffers."""

from collections.abc import Iterator
from dataclasses import replace

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.formats.mlir.types import Memref
from aiesim.frontends.mlir_aie.code.sequence import HostSequence
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, DmaChannel, ProgramDesign
from aiesim.frontends.mlir_aie.dma.addressing import last_word
from aiesim.frontends.mlir_aie.dma.chains import check_bounds
from aiesim.frontends.mlir_aie.fifos.declared import ObjectFifo
from aiesim.frontends.mlir_aie.refusals import Illegal
from aiesim.machine.dma import Bd, bd_chain
from aiesim.machine.host import Push
from aiesim.phrases import listed, plural

_MANY = 8  # objects: a type that is short by this factor was not meant as the buffer's size


def fit_host_buffers(design: ProgramDesign, host: HostSequence, fifos: list[ObjectFifo]) -> list[str]:
    """Sizes the arguments whose types do not, and gives what the verdict has to add about that.

    Raises Illegal for a transfer that leaves its buffer.
    """
    needed: dict[DeclaredBuffer, int] = {}
    for _, bd, runs in _transfers(design, host):
        if (buffer := design.buffers[bd.buffer]) in host.arguments:
            needed[buffer] = max(needed.get(buffer, 0), last_word(bd.addressing, runs) + 1)
    objects, caveats = {fifo.type for fifo in fifos} | {each.type for each in design.buffers.values() if each.tile}, []
    # The compiler ignores these types, and some designs give every argument that of one object.
    placeholders = all(each.type in objects and words >= _MANY * each.type.words for each, words in needed.items())
    if unsized := [buffer for buffer in needed if placeholders or not buffer.type.sized]:
        for buffer in unsized:
            buffer.type = Memref((-(-needed[buffer] * WORD_BYTES // buffer.type.dtype.bytes),), buffer.type.dtype)
        sizes = listed([f"{buffer.type.elements:,} for {buffer.name}" for buffer in unsized])
        caveats.append(f"The arguments' types do not give their sizes, so the host must allocate elements: {sizes}.")
    for channel, bd, runs in _transfers(design, host):
        try:
            check_bounds(f"a transfer of {channel.name}", bd.where, design.buffers[bd.buffer], bd.addressing, runs)
        except Illegal as error:
            error.problem = replace(error.problem, fix=host.starts.get(bd.where, "") + error.problem.fix)
            raise
    return caveats


def missing_repeats(design: ProgramDesign, host: HostSequence) -> list[Problem]:
    """Warnings, for the BDs that do not get through their outermost dimension in a dispatch."""
    totals = {(channel.name, bd): runs for channel, bd, runs in _transfers(design, host)}
    problems = {}
    for (name, bd), runs in totals.items():
        if runs < (size := bd.addressing.iteration_wrap):
            cause = f"this BD has an outermost size of {size}, but a dispatch gives it {plural(runs, 'run')}."
            fix = f"That size only steps the address from run to run. Give the task repeat_count = {size - 1}."
            problems[bd.where] = Problem("tiling", cause, fix, name, bd.where)
    return list(problems.values())


def _transfers(design: ProgramDesign, host: HostSequence) -> Iterator[tuple[DmaChannel, Bd, int]]:
    """Each BD that a task runs, and how often it has run by the end of that task."""
    channels, runs = {channel.name: channel for channel in design.channels.values()}, dict[tuple[str, int], int]()
    for push in (op for op in host.ops if isinstance(op, Push)):
        channel = channels[push.channel]
        places, back_to = bd_chain(channel.bds, push.task.start)
        for each in places:
            more = push.task.repeat if back_to is None else channel.bds[each].addressing.iteration_wrap
            runs[channel.name, each] = runs.get((channel.name, each), 0) + more
            yield channel, channel.bds[each], runs[channel.name, each]
