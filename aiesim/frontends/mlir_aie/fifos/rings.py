"""Gives the ends of objectFIFOs their channels, BD rings and flows, and the cores their ports."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count

from aiesim.access.descriptor import Addressing
from aiesim.errors import Problem
from aiesim.formats.mlir.patterns import WrittenBd
from aiesim.frontends.mlir_aie.design import (
    Allocation,
    DeclaredBuffer,
    DeclaredFlow,
    DmaChannel,
    FifoPort,
    FlowPort,
    PatternSite,
    ProgramDesign,
    ProgramTile,
)
from aiesim.frontends.mlir_aie.dma.addressing import Encoder
from aiesim.frontends.mlir_aie.dma.chains import check_bounds, checked_repeat
from aiesim.frontends.mlir_aie.fifos.declared import ObjectFifo
from aiesim.frontends.mlir_aie.fifos.pools import FifoEnd, Pool, Segment
from aiesim.machine.core import CorePort
from aiesim.machine.dma import Bd, Task
from aiesim.machine.memory import LockOp


def connect_fifos(design: ProgramDesign, ends: Mapping[ObjectFifo, list[FifoEnd]]) -> None:
    moving = [end for each in ends.values() for end in each if not end.shared and not end.streamed]
    channels = {}
    # Pinned channels go first, and then those that need one of the low channels, which address the neighbours.
    for end in sorted(moving, key=lambda end: (end.pinned < 0, not _spills(end))):
        channels[end] = channel = _channel(design, end)
        if end.pool:
            _fill_ring(design, end, end.pool, channel)
        if end.tile.kind == "shim":
            design.allocations[end.fifo.name] = Allocation(channel)
        else:
            link = end.fifo.link.site if end.fifo.link and end.segment is not None else None
            design.pattern_sites[channel.name] = PatternSite(end.fifo.name, end.name.rpartition(".")[2], link)
    for fifo, (producer, *consumers) in ends.items():
        if any(end.streamed for end in (producer, *consumers)):
            cause = f"objectFIFO {fifo.name} ends at a PLIO or a core's stream port, whose use is not in the file."
            design.undecided.append(
                Problem("unknown", cause, "Check it with buffers at both ends.", fifo.name, fifo.op.where)
            )
        elif consumers:
            source, *targets = (FlowPort(end.tile, "dma", channels[end].number) for end in (producer, *consumers))
            design.flows.append(DeclaredFlow(source, tuple(targets), fifo.op.where))
        _add_port(design, producer, fifo.producer, produces=True)
        for end, consumer in zip(consumers or [producer], fifo.consumers, strict=True):
            _add_port(design, end, consumer.tile, produces=False)


def _spills(end: FifoEnd) -> bool:
    return bool(end.pool and any(each.tile and each.tile.site != end.tile.site for each in end.pool.buffers))


def _channel(design: ProgramDesign, end: FifoEnd) -> DmaChannel:
    site, writes = end.tile.site, not end.produces
    ports = (port for flow in design.flows for port in (flow.targets if writes else (flow.source,)))
    flowing = {port.number for port in ports if port.tile.site == site and port.bundle == "dma"}
    free = (number for number in count() if (site, writes, number) not in design.channels and number not in flowing)
    number = next(free) if end.pinned < 0 else end.pinned
    if taken := design.channels.get((site, writes, number)):
        cause = f"is pinned to {taken.direction} channel {number} of {end.tile}, which {taken.name} has."
        raise end.fifo.illegal(cause, "Pin it to another, or leave the choice open.")
    if _spills(end) and number >= design.device.neighbour_channels:
        cause = f"has buffers in a neighbour of {end.tile}, but no channel that addresses it is left."
        raise end.fifo.illegal(cause, "Make the objects on that tile smaller, or move a link to another tile.")
    return design.channel(end.tile, writes, number, end.fifo.op.where, end.name)


def _fill_ring(design: ProgramDesign, end: FifoEnd, pool: Pool, channel: DmaChannel) -> None:
    fifo = end.fifo
    passes = fifo.op.number("iter_count", 0) if end.tile.kind == "memory" else 0
    sends = pool.repeat if end.produces else 1
    if len(pool.buffers) == len(pool.segments) == 1 and not passes:
        sends = 1  # a ring of one BD sends its buffer again by itself
    bds = [bd for buffer in pool.buffers for bd in list(_buffer_bds(design, end, pool, buffer)) * sends]
    following = [*range(1, len(bds)), None if passes else 0]
    channel.bds = [replace(bd, next=place) for bd, place in zip(bds, following, strict=True)]
    channel.tasks = [Task(0, checked_repeat(fifo.op.where, design, channel, passes or 1))]
    channel.loaded_bds = sum(bd.addressing.length > 0 for bd in bds)
    channel.patterned = bool(end.dimensions)


def _buffer_bds(design: ProgramDesign, end: FifoEnd, pool: Pool, buffer: DeclaredBuffer) -> Iterator[Bd]:
    fifo, where = end.fifo, end.fifo.op.where
    segments = pool.segments if end.segment is None else [pool.segments[end.segment]]

    def bd(addressing: Addressing, segment: Segment) -> Bd:
        acquired, released = (segment.full, segment.free) if end.produces else (segment.free, segment.full)
        counts = 1 if end.produces else pool.repeat
        if not acquired:
            return Bd(buffer.name, addressing, where=where)
        acquire, release = LockOp(acquired, -counts, where=where), LockOp(released, counts, where=where)
        return Bd(buffer.name, addressing, acquire, release, where=where)

    def encoded(offset: int, length: int) -> Addressing:
        written = WrittenBd(buffer.name, buffer.type, offset, length, end.dimensions, fifo.pads if end.produces else ())
        addressing = Encoder(end.name, where, written, design.dma(end.tile), not end.produces).encode()
        check_bounds(end.name, where, buffer, addressing, 1)
        return addressing

    if len(pool.segments) == 1:
        own = end.type.bytes // buffer.type.dtype.bytes
        lengths = {"memory": max(own, buffer.type.elements), "compute": own, "shim": buffer.type.elements}
        yield bd(encoded(0, lengths[end.tile.kind]), segments[0])
        return
    extent = 1 + sum((dimension.size - 1) * dimension.stride for dimension in end.dimensions)
    if len(segments) > 1 and extent > min(segment.length for segment in segments):
        if not design.spelt_as_of_2024:
            cause = f"has dimensions that span {extent:,} elements, but they apply to each part of its link in turn."
            raise fifo.illegal(cause, "Write them for one part.")
        # At that time one BD moved the whole object. It waits for all the parts, as it was meant to.
        idle = [bd(Addressing(0, 0), segment) for segment in segments]
        yield from (replace(each, release=None) for each in idle)
        yield Bd(buffer.name, encoded(0, buffer.type.elements), where=where)
        yield from (replace(each, acquire=None) for each in idle)
        return
    for segment in segments:
        padded = end.type.elements if fifo.pads and end.produces and end.segment is not None else segment.length
        yield bd(encoded(segment.offset, padded), segment)


def _add_port(design: ProgramDesign, end: FifoEnd, tile: ProgramTile, produces: bool) -> None:
    fifo, pool = end.fifo, end.pool
    if not pool or tile.kind != "compute" or (fifo.link and fifo.link.tile.site == tile.site):
        return
    name = f"{fifo.name}.{'prod' if produces else 'cons'}" if end.shared else end.name
    first, segment = pool.buffers[0].type, pool.segments[0]
    buffers = tuple(buffer.name for buffer in pool.buffers)
    port = CorePort(name, produces, "buffer", first.words, buffers, dtype=first.dtype, where=fifo.op.where)
    locks = (segment.free, segment.full) if produces else (segment.full, segment.free)
    design.fifo_ports[fifo.name, produces, tile.site] = FifoPort(port, *locks, pool.repeat if produces else 1)
