"""A machine program as plain values, which `aiesim machine --json` prints. Sizes and addresses count 32-bit words."""

from dataclasses import asdict
from typing import Any

from aiesim.compile.route.switches import tile_type
from aiesim.machine.core import Core, Step, StepLoop
from aiesim.machine.dma import Bd, Channel
from aiesim.machine.host import HostOp, Push, Sync
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import LockOp, Site
from aiesim.machine.program import Machine
from aiesim.machine.routes import Route

JsonObject = dict[str, Any]


def machine_data(machine: Machine) -> JsonObject:
    return {
        "tiles": [{"site": list(site), "kind": tile_type(machine.device, site.row)} for site in _sites(machine)],
        "buffers": [
            {
                "name": buffer.name,
                "of": buffer.label,
                "tile": buffer.tile,
                "site": _site(buffer.site),
                "address": buffer.address if buffer.site else None,
                "words": buffer.words,
            }
            for buffer in machine.buffers
        ],
        "locks": [
            {"name": lock.name, "tile": lock.tile, "site": _site(lock.site), "initial": lock.initial}
            for lock in machine.locks
        ],
        "channels": list(map(_channel, machine.channels)),
        "cores": list(map(_core, machine.cores)),
        "pl_ports": [_pl_port(port, machine) for port in machine.pl_ports],
        "routes": list(map(_route, machine.routes)),
        "host": list(map(_host_operation, machine.host)),
    }


def _sites(machine: Machine) -> list[Site]:
    parts = (machine.buffers, machine.locks, machine.channels, machine.cores, machine.pl_ports)
    return sorted({part.site for listed in parts for part in listed if part.site})


def _site(site: Site | None) -> list[int] | None:
    return list(site) if site else None


def _lock_operation(operation: LockOp | None) -> JsonObject | None:
    return {"lock": operation.lock, "value": operation.value} if operation else None


def _bd(bd: Bd) -> JsonObject:
    addressing = bd.addressing
    return {
        "buffer": bd.buffer,
        "base": addressing.base,
        "length": addressing.length,
        "steps": list(addressing.steps),
        "wraps": list(addressing.wraps),
        "pads": list(map(list, addressing.pads)),
        "iteration_step": addressing.iteration_step,
        "iteration_wrap": addressing.iteration_wrap,
        "acquire": _lock_operation(bd.acquire),
        "release": _lock_operation(bd.release),
        "next": bd.next,
        "packet_id": bd.packet_id,
    }


def _channel(channel: Channel) -> JsonObject:
    return {
        "name": channel.name,
        "tile": channel.tile,
        "site": _site(channel.site),
        "direction": "S2MM" if channel.writes else "MM2S",
        "number": channel.number,
        "bds": list(map(_bd, channel.bds)),
        "tasks": list(map(asdict, channel.tasks)),
        "requeued": channel.requeued,
    }


def _core(core: Core) -> JsonObject:
    return {"name": core.name, "site": _site(core.site), "program": _program(core.program)}


def _program(item: Step | StepLoop) -> JsonObject:
    if isinstance(item, StepLoop):
        return {"times": item.times, "body": list(map(_program, item.body))}
    return {
        "routine": item.routine,
        "enters": item.enters,
        "acquires": list(map(_lock_operation, item.acquires)),
        "cycles": item.cycles,
        "moves": [{"port": move.port, "words": move.words} for move in item.moves],
        "releases": list(map(_lock_operation, item.releases)),
    }


def _pl_port(port: PlPort, machine: Machine) -> JsonObject:
    return {
        "name": port.name,
        "site": _site(port.site),
        "interface": "gmio" if port.gmio else "plio",
        "direction": "in" if port.sends else "out",
        "width": 32 * port.pace.beat_words,
        "clock_mhz": float(machine.clock / port.pace.period / 10**6),
    }


def _route(route: Route) -> JsonObject:
    return {
        "from": route.source,
        "to": route.target,
        "cascade": route.cascade,
        "packet_id": route.packet_id,
        "fifo_words": route.fifo_words,
        "wires": list(map(list, route.wires)),
    }


def _host_operation(operation: HostOp) -> JsonObject:
    if isinstance(operation, Push):
        return {"does": "push", "channel": operation.channel, **asdict(operation.task)}
    if isinstance(operation, Sync):
        return {"does": "sync", "channel": operation.channel}
    return {"does": "set", "lock": operation.lock, "value": operation.value}
