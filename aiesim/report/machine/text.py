"""A machine program as a listing, tile by tile."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from aiesim.access.descriptor import Addressing
from aiesim.device.model import TileType
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.dma import Bd, Channel, Task
from aiesim.machine.host import HostOp, Push, Sync
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import LockOp, Site
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route
from aiesim.phrases import plural
from aiesim.report.floorplan import Floorplan
from aiesim.report.machine.floorplan import floorplan_lines

_TILES: dict[TileType, str] = {"shim": "Interface tile", "memory": "Memory tile", "compute": "Compute tile"}


def machine_text(machine: Machine) -> str:
    tiles: dict[tuple[TileType, Site | None], list[str]] = defaultdict(list)
    for port in machine.pl_ports:
        tiles["shim", port.site].append(_pl_port(port, machine))
    for buffer in machine.buffers:
        address = f" at {buffer.address:,}" if buffer.site and buffer.tile != "shim" else ""
        tiles[buffer.tile, buffer.site].append(f"buffer {buffer.name}: {plural(buffer.words, 'word')}{address}")
    for lock in machine.locks:
        tiles[lock.tile, lock.site].append(f"lock {lock.name} = {lock.initial}")
    for channel in machine.channels:
        tiles[channel.tile, channel.site] += _channel(channel)
    for core in machine.cores:
        tiles["compute", core.site] += _core(core)
    sections = {
        f"{_TILES[kind]} {list(site)}" if site else f"{_TILES[kind]}s, not placed": tiles[kind, site]
        for kind, site in sorted(tiles, key=lambda tile: (list(_TILES).index(tile[0]), not tile[1], tile[1]))
    }
    sections |= {"Routes": list(map(_route, machine.routes)), "Arbiters": list(map(_arbiter, machine.arbiters))}
    sections |= {"Host": list(map(_host_operation, machine.host))}
    sections = {"Floorplan": list(floorplan_lines(Floorplan(machine)))} | sections
    heading = f"{machine.device.name} at {float(machine.clock / 10**6):g} MHz. Sizes and addresses count 32-bit words, "
    heading += "and row 0 is the interface row."
    paragraphs = ["\n".join([title, *_indented(lines)]) for title, lines in sections.items() if lines]
    return "\n\n".join([heading, *paragraphs]) + "\n"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _pl_port(port: PlPort, machine: Machine) -> str:
    way = "in" if port.sends else "out"
    if port.gmio:
        return f"GMIO {way} {port.name}"
    megahertz = float(machine.clock / port.pace.period / 10**6)
    return f"PLIO {way} {port.name}: {32 * port.pace.beat_words} bits at {megahertz:g} MHz"


def _acquire(operation: LockOp) -> str:
    if operation.value < 0:
        return f"acquire {operation.lock} >= {-operation.value}"
    return f"acquire {operation.lock} == {operation.value}"


def _release(operation: LockOp) -> str:
    return f"release {operation.lock} {operation.value:+}"


def _task(task: Task) -> str:
    return f"BD {task.start}{f' x {task.repeat}' if task.repeat > 1 else ''}{' with a token' if task.token else ''}"


def _channel(channel: Channel) -> Iterator[str]:
    number = "" if channel.number is None else f" {channel.number}"
    tasks = f"runs {', then '.join(map(_task, channel.tasks))}" if channel.tasks else "waits for the host"
    again = "; the host queues them again" if channel.requeued else ""
    yield f"{'S2MM' if channel.writes else 'MM2S'}{number} {channel.name} {tasks}{again}"
    yield from _indented(f"BD {place}: {_bd(bd)}" for place, bd in enumerate(channel.bds))


def _bd(bd: Bd) -> str:
    parts = [_acquire(bd.acquire)] if bd.acquire else []
    if bd.packet_id is not None:
        parts.append(f"packet {bd.packet_id}")
    parts.append(_addressing(bd.buffer, bd.addressing))
    if bd.release:
        parts.append(_release(bd.release))
    return "; ".join([*parts, "end" if bd.next is None else f"next {bd.next}"])


def _addressing(buffer: str, addressing: Addressing) -> str:
    if not addressing.length:
        return "no words"
    start = f" from {addressing.base:,}" if addressing.base else ""
    parts = [f"{plural(addressing.length, 'word')} of {buffer}{start}"]
    if addressing.steps != (1,):
        parts += [f"steps {list(addressing.steps)}", f"wraps {list(addressing.wraps)}"]
    if any(map(any, addressing.pads)):
        parts.append(f"pads {list(map(list, addressing.pads))}")
    if addressing.iteration_wrap > 1:
        parts.append(f"iteration step {addressing.iteration_step} wrap {addressing.iteration_wrap}")
    return ", ".join(parts)


def _core(core: Core) -> Iterator[str]:
    yield f"core {core.name}"
    yield from _indented(_program(core.program, {port.name for port in core.ports if port.kind != "buffer"}))


def _program(item: Step | StepLoop, streams: set[str]) -> Iterator[str]:
    if isinstance(item, Step):
        parts = [f"call {item.routine}"] if item.enters else []
        parts += map(_acquire, item.acquires)
        if item.routine:
            parts.append(plural(item.cycles, "cycle"))
        parts += [f"{plural(move.words, 'word')} on {move.port}" for move in item.moves if move.port in streams]
        yield "; ".join([*parts, *map(_release, item.releases)])
        return
    lines = (line for each in item.body for line in _program(each, streams))
    if item.times != 1:
        yield "for ever:" if item.times is None else f"{item.times:,} times:"
        lines = (f"  {line}" for line in lines)
    yield from lines


def _arbiter(arbiter: Arbiter) -> str:
    inputs = ", ".join(route.source for route in arbiter.inputs)
    order = "" if len(arbiter.inputs) == 1 else " in turn" if arbiter.ordered else " as they come"
    outputs = (f"{', '.join(map(str, branch.ids))} to {branch.route.target}" for branch in arbiter.outputs)
    return f"{arbiter.name}: takes {inputs}{order}; sends {'; '.join(outputs)}"


def _route(route: Route) -> str:
    parts = ["cascade"] if route.cascade else []
    if route.packet_id is not None:
        parts.append(f"packet {route.packet_id}")
    if route.wires and not route.cascade:
        runs = groupby(route.wires, key=lambda wire: (wire.side, wire.lane))
        moves = ", ".join(f"{len(list(wires))} {side} on lane {lane}" for (side, lane), wires in runs)
        parts.append(f"from {[route.wires[0].column, route.wires[0].row]} {moves}")
    if route.fifo_words:
        parts.append(f"a FIFO of {plural(route.fifo_words, 'word')}")
    return f"{route.source} -> {route.target}{': ' if parts else ''}{'; '.join(parts)}"


def _host_operation(operation: HostOp) -> str:
    if isinstance(operation, Push):
        return f"push {_task(operation.task)} to {operation.channel}"
    if isinstance(operation, Sync):
        return f"wait for a token from {operation.channel}"
    return f"set {operation.lock} = {operation.value}"
