"""Puts the machine program together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from aiesim.compile.design import BalancedDesign
from aiesim.compile.feeds import Feed
from aiesim.compile.lower.cores import lower_core
from aiesim.compile.lower.graphs import lower_graphs
from aiesim.compile.lower.packets import end_beats_with_passes, switch_packets
from aiesim.compile.netlist.pacing import scaled_pace
from aiesim.compile.netlist.parts import NetBuffer, NetTerminal
from aiesim.compile.placement import Placement
from aiesim.compile.scheduled import Scheduled
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import Lock, TileBuffer
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route


def lower_design(
    scheduled: Scheduled, feeds: Sequence[Feed], placement: Placement, routes: tuple[Route, ...]
) -> Machine:
    design, schedules = scheduled.design, scheduled.schedules
    netlist, fed = design.netlist, list(zip(design.graphs, feeds, strict=True))
    cores = [core for graph in design.graphs for core in graph.cores]
    machine = Machine(
        device=netlist.device,
        clock=netlist.clock,
        graphs=tuple(part for graph, feed in fed for part in lower_graphs(graph, feed, netlist)),
        buffers=tuple(copy for buffer in design.buffers for copy in _copies(buffer, placement)),
        locks=tuple(lock for buffer in design.buffers for lock in _locks(buffer, placement)),
        channels=tuple(channel for buffer in design.buffers for channel in _channels(buffer, design, placement)),
        cores=tuple(lower_core(core, schedules.calls[core], design, placement) for core in cores),
        pl_ports=tuple(_pl_port(each, feed, design, placement) for graph, feed in fed for each in graph.terminals),
        routes=routes,
    )
    return switch_packets(end_beats_with_passes(machine, netlist), netlist)


def _copies(buffer: NetBuffer, placement: Placement) -> Iterator[TileBuffer]:
    locations = placement.buffers.get(buffer.name)
    for copy in range(buffer.copies):
        site, address = locations[copy] if locations else (None, 0)
        yield TileBuffer(
            buffer.copy_name(copy), buffer.tile, buffer.words, site, address, buffer.linear,
            label=buffer.name, copy=copy, dtype=buffer.dtype, shape=buffer.shape, initial=buffer.initial,
            where=buffer.where,
        )  # fmt: skip


def _locks(buffer: NetBuffer, placement: Placement) -> Iterator[Lock]:
    locations = placement.buffers.get(buffer.name)
    for name, initial in placement.programs[buffer.name].locking.locks.items():
        yield Lock(name, initial, buffer.tile, locations[0].site if locations else None, buffer.name, buffer.where)


def _channels(buffer: NetBuffer, design: BalancedDesign, placement: Placement) -> Iterator[Channel]:
    for port, chains in placement.programs[buffer.name].chains.items():
        site, number = placement.channels.get(port.name, (None, None))
        yield Channel(
            port.name, port.tile, port.writes, chains.bds, chains.tasks, chains.requeued, site, number, port.pace,
            runs=chains.runs * design.fills(buffer), words=design.words(port), patterned=port.patterned,
            where=port.where,
        )  # fmt: skip


def _pl_port(terminal: NetTerminal, feed: Feed, design: BalancedDesign, placement: Placement) -> PlPort:
    name = terminal.name
    pace = replace(terminal.pace, rests=feed.rests[name]) if name in feed.rests else terminal.pace
    pace = scaled_pace(pace, 1 / feed.filled[name]) if name in feed.filled else pace
    site = placement.ports.get(name)
    return PlPort(name, terminal.sends, pace, design.counts[name], terminal.gmio, site=site, where=terminal.where)
