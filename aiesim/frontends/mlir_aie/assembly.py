"""Freezes what was gathered of a program into the machine program."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from aiesim.compile.arbiters import add_arbiters
from aiesim.compile.external import SharedMemory, channel_period, share_external_memory
from aiesim.device.dtypes import WORD_BYTES
from aiesim.frontends.mlir_aie.code.sequence import HostSequence
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, DmaChannel, ProgramDesign
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.interface import Endpoint, Pace
from aiesim.machine.memory import Lock, TileBuffer
from aiesim.machine.program import Graph, Machine
from aiesim.machine.routes import Route
from aiesim.scenario.model import ExternalMemory

GRAPH = "the dispatch"


def assemble(
    design: ProgramDesign, clock: Fraction, cores: list[Core], routes: list[Route], host: HostSequence
) -> Machine:
    used = {name for route in routes for name in (route.source, route.target)}
    used |= {op.channel for op in host.ops if not isinstance(op, SetLock)}
    channels = [_channel(design, each) for each in design.channels.values() if each.bds or each.name in used]
    cores = [core for core in cores if core.program.body]
    channels.sort(key=lambda channel: channel.tile != "shim" or channel.writes)
    actors = (*([HOST] if host.ops else []), *(each.name for each in channels), *(core.name for core in cores))
    locks = (Lock(k.name, k.initial, k.tile.kind, k.tile.site, k.label, k.where) for k in design.locks.values())
    return Machine(
        design.device,
        clock,
        (Graph(GRAPH, actors, endpoints=tuple(_endpoints(host, channels))),) if actors else (),
        tuple(map(_buffer, design.buffers.values())),
        tuple(locks),
        tuple(channels),
        tuple(cores),
        routes=tuple(routes),
        host=tuple(host.ops),
        host_writes=tuple(host.writes),
    )


def with_shared_parts(machine: Machine, memory: ExternalMemory | None) -> SharedMemory | None:
    """Adds what only timing needs: the packets' arbiters, and the pace of external memory.

    A channel without a flow can move nothing, and is left out. None if the host uses one.
    """
    routed = {name for route in machine.routes for name in (route.source, route.target)}
    if any(op.channel not in routed for op in machine.host if not isinstance(op, SetLock)):
        return None
    pace = Pace(1, channel_period(machine.device, memory))
    channels = tuple(replace(each, pace=each.pace and pace) for each in machine.channels if each.name in routed)
    actors = (HOST, *(each.name for each in channels), *(core.name for core in machine.cores))
    timed = replace(machine, channels=channels, graphs=(replace(machine.graphs[0], actors=actors),))
    return share_external_memory(add_arbiters(timed), memory)


def _channel(design: ProgramDesign, channel: DmaChannel) -> Channel:
    tile = channel.tile
    return Channel(
        channel.name,
        tile.kind,
        channel.writes,
        tuple(channel.bds),
        tuple(channel.tasks),
        site=tile.site,
        number=channel.number,
        pace=Pace(design.device.stream_words, Fraction(1)) if tile.kind == "shim" else None,
        patterned=channel.patterned,
        where=channel.where,
    )


def _buffer(buffer: DeclaredBuffer) -> TileBuffer:
    """Only order is followed through these programs, so initial values are noted as zeros."""
    return TileBuffer(
        buffer.name,
        buffer.tile.kind if buffer.tile else "shim",
        buffer.type.words,
        buffer.tile.site if buffer.tile else None,
        (buffer.address or 0) // WORD_BYTES,
        label=buffer.label,
        copy=buffer.copy,
        dtype=buffer.type.dtype,
        shape=buffer.type.shape[::-1] or (1,),
        initial=np.zeros(1, np.uint32) if buffer.initial else None,
        where=buffer.where,
    )


def _endpoints(host: HostSequence, channels: list[Channel]) -> Iterator[Endpoint]:
    """A buffer that is both read and written is `name.in` before the dispatch, and `name` after it."""
    users = defaultdict[tuple[str, bool], list[str]](list)
    for channel in channels:
        for buffer in dict.fromkeys(bd.buffer for bd in channel.bds):
            users[buffer, channel.writes].append(channel.name)
    for argument in host.arguments:
        for writes in (False, True):
            if actors := users[argument.name, writes]:
                name = f"{argument.name}.in" if not writes and users[argument.name, True] else argument.name
                kind, buffers = argument.type, (argument.name,)
                yield Endpoint(
                    name, not writes, kind.dtype, kind.words, tuple(actors), buffers, 1, where=argument.where
                )
