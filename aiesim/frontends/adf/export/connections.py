"""A scenario's connections, with their access patterns and channels, as statements of an ADF graph."""

from aiesim.access.spellings import Tiling
from aiesim.device.dtypes import DTYPES
from aiesim.device.model import TileType
from aiesim.errors import InputError
from aiesim.formats.cpp.write import tilings_cpp
from aiesim.frontends.adf.export.members import Members
from aiesim.frontends.adf.export.packets import SplitsAndMerges
from aiesim.frontends.adf.export.patterns import as_adf
from aiesim.frontends.adf.export.pins import Lines, Pins
from aiesim.frontends.adf.export.spelling import fresh
from aiesim.scenario.packets import port_patterns
from aiesim.scenario.ports import PortRef


def connection_lines(number: int, members: Members, pins: Pins, switches: SplitsAndMerges) -> Lines:
    connection, ends = members.scenario.connections[number], members.wiring.ends[number]
    ports = ", ".join(switches.ends(number))
    if connection.fifo_depth:
        net = fresh(f"net{number}", members.taken)
        yield f"adf::connect<> {net}({ports});"
        yield f"adf::fifo_depth({net}) = {connection.fifo_depth};"
    else:
        yield f"adf::connect({ports});"
    for ref, key in zip(ends, ("read", "write"), strict=True):
        if members.wiring.users[ref][0] == number:  # a port states its pattern and channel only once
            yield from _access(ref, key, members, pins, switches)


def _access(ref: PortRef, key: str, members: Members, pins: Pins, switches: SplitsAndMerges) -> Lines:
    scenario, numbers = members.scenario, members.wiring.users[ref]
    buffer, port = scenario.buffers.get(ref.node), members.port(ref)
    number = next((n for n in numbers if getattr(scenario.connections[n], key)), numbers[0])
    connections, element = [scenario.connections[n] for n in numbers], members.element(ref)
    parts = port_patterns(connections, key)
    if not element or not (parts[0].patterns or buffer):
        return
    tile: TileType = "compute" if not buffer else "shim" if buffer.external else "memory"
    (dtype, shape), tilings = element, list[Tiling]()
    for branch, patterns in parts:
        if not (own := as_adf(patterns, shape, DTYPES[dtype], pins.device.dma(tile), key == "write")):
            where = scenario.where("connections", number, key)
            raise InputError(f"ADF has no tiling for this pattern of {port}.", "Write it as a tiling.", where)
        if key == "read":
            branch = switches.splits.get(ref, {}).get(branch)
        tilings += [each.model_copy(update={"packet_port_id": -1 if branch is None else branch}) for each in own]
    yield f"adf::{key}_access({port}) = {tilings_cpp(tilings)};"
    channels = (getattr(connection, f"{key}_channel") for connection in connections)
    yield from pins.channel(ref, next((channel for channel in channels if channel is not None), None))
