"""Checks the array clock, the interface row and the columns' streams against the device."""

from collections import Counter

from aiesim.errors import Problem
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.pacing import MEGA, highest_clocks
from aiesim.mapping.program import Channel, Graph, PlPort, StreamEnd


def check_clock(netlist: Netlist) -> None:
    program = netlist.program
    grade, highest, _ = highest_clocks(netlist.scenario, program.device)
    if program.clock > highest:
        cause = (
            f"the array runs at {float(program.clock / MEGA):g} MHz, but grade {grade} allows {highest // MEGA} MHz."
        )
        fix = "Lower aie_clock, or choose a faster speed_grade."
        program.problems.append(Problem("resources", cause, fix, "aie_clock", netlist.scenario.where("aie_clock")))


def check_interface(graphs: list[Graph], netlist: Netlist) -> None:
    program, device = netlist.program, netlist.program.device
    for channel in (channel for graph in graphs for channel in graph.channels if channel.pace):
        if channel.bds > device.shim.bds:
            cause = (
                f"{channel.name} needs {channel.bds} BDs for its copies, and an interface tile has {device.shim.bds}."
            )
            fix = "Simplify its pattern, or lower num_buffers."
            program.problems.append(Problem("resources", cause, fix, channel.name, channel.where))
    for sends, way in ((True, "into"), (False, "out of")):
        ports = [port for graph in graphs for port in graph.pl_ports if port.sends == sends]
        plios = [port for port in ports if not port.gmio]
        external = [port.name for port in ports if port.gmio]
        external += [c.name for graph in graphs for c in graph.channels if c.pace and c.writes != sends]
        if len(external) > (limit := device.shim.channels * device.shim_dma_columns):
            cause = f"{len(external)} ports lead {way} the array through interface DMAs, and {device.name} has {limit}."
            fix = "Use fewer, and split or join their streams in a memory tile."
            program.problems.append(Problem("resources", cause, fix, external[-1], netlist.where(external[-1])))
        if not plios:
            continue
        # A 128-bit PLIO takes two interface ports, and only so many streams leave the interface row.
        interface = device.plio_in_per_column if sends else device.plio_out_per_column
        vertical = device.streams_up if sends else device.streams_down
        columns = max(-(-sum(max(1, p.pace.beat_words // 2) for p in plios) // interface), -(-len(plios) // vertical))
        at, where = plios[-1].name, netlist.where(plios[-1].name)
        needs = f"the {len(plios)} PLIOs {way} the array need {columns} columns"
        if not device.max_pl_columns:
            cause = f"{at} is a PLIO, but {device.name} has no programmable logic."
            program.problems.append(Problem("resources", cause, "Give it interface: gmio.", at, where))
        elif columns > device.max_pl_columns:
            cause = f"{needs}, and {device.name} has {device.max_pl_columns}."
            program.problems.append(Problem("resources", cause, "Use fewer, faster PLIOs.", at, where))
        elif columns > device.pl_columns:
            cause = f"{needs}, and only {device.pl_columns} are known to reach the PL."
            program.warnings.append(Problem("resources", cause, "Use fewer, faster PLIOs.", at, where))


def check_columns(graphs: list[Graph], netlist: Netlist) -> None:
    def column(end: StreamEnd) -> int | None:
        return end.memory.site.column if isinstance(end, Channel) and end.memory.site else None

    crossing = [link for graph in graphs for link in graph.links if column(link.producer) != column(link.consumer)]
    limit = netlist.program.device.streams_per_column
    for way, ends in (("out of", [k.producer for k in crossing]), ("into", [k.consumer for k in crossing])):
        streams = [end for end in dict.fromkeys(ends) if column(end) is not None]
        for crowded, count in Counter(map(column, streams)).items():
            if count > limit:
                at = [end.name for end in streams if column(end) == crowded][-1]
                cause = f"{count} streams lead {way} the memory tiles of column {crowded}, which can reach {limit}."
                fix = "Pin one of the buffers to another column."
                netlist.program.problems.append(Problem("resources", cause, fix, at, netlist.where(at)))


def check_rows(graphs: list[Graph], netlist: Netlist) -> None:
    """However they are routed, only so many streams cross from one kind of row to the next. A broadcast counts once."""
    device, links = netlist.program.device, [link for graph in graphs for link in graph.links]
    for border, rows in enumerate(("the interface row and the memory tiles", "the memory tiles and the compute tiles")):
        for upward, way, each in (True, "up", device.streams_up), (False, "down", device.streams_down):
            crossing = [k for k in links if (_level(k.producer) <= border) == upward == (_level(k.consumer) > border)]
            if (count := len({link.producer for link in crossing})) > (limit := each * device.columns):
                cause = f"{count} streams lead {way} between {rows}, and {device.name} has {limit} ({each} a column)."
                fix = "Use fewer, fuller streams: broadcast one port, or chain kernels through their own buffers."
                at = crossing[-1].producer.name
                netlist.program.problems.append(Problem("resources", cause, fix, at, crossing[-1].where))


def _level(end: StreamEnd) -> int:
    if isinstance(end, Channel):
        return ("shim", "memory", "compute").index(end.memory.tile)
    return 0 if isinstance(end, PlPort) else 2
