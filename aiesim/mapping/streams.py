"""The latency and depth of each stream. Routes are not modelled: a stream is taken to run straight up or down."""

import math

from aiesim.device.model import Device
from aiesim.errors import InputError, Problem
from aiesim.mapping.netlist import Netlist
from aiesim.mapping.program import Channel, KernelPort, Link, PlPort, StreamEnd
from aiesim.scenario.ports import node_of

MAX_FIFO_WORDS = 1 << 20
SWITCH_FIFO_WORDS = 16  # UG1603, Stream Switch FIFO: a fifo_depth is made of these, one in each switch
COMPILER_FIFO_WORDS = 40  # the same page: the compiler's default limit


def size_link(link: Link, netlist: Netlist) -> None:
    device = netlist.program.device
    timing = device.timing
    if link.cascade:
        latency, capacity = timing.cascade_cycles, timing.cascade_beats * device.cascade_words
    else:
        hops = max(1, abs(_row(link.producer, netlist) - _row(link.consumer, netlist)))
        latency = hops * timing.switch_cycles + timing.local_switch_cycles
        capacity = hops * timing.switch_words + timing.local_switch_words
        for end in (link.producer, link.consumer):
            cycles, words = _end(end, netlist)
            latency, capacity = latency + cycles, capacity + words
    # Whatever the constants, a word takes a cycle, and both ends can make their largest move.
    link.latency = max(latency, 1)
    moves = _largest_move(link.producer, device) + _largest_move(link.consumer, device)
    link.capacity = max(capacity, moves) + link.fifo_words
    if link.capacity > MAX_FIFO_WORDS:
        cause = (
            f"the stream into {link.consumer.name} holds {link.capacity:,} words, past the limit of {MAX_FIFO_WORDS:,}."
        )
        raise InputError(cause, "Lower its fifo_depth or latency.", link.where)
    if link.fifo_words > COMPILER_FIFO_WORDS:
        cause = (
            f"the fifo_depth of {link.fifo_words:,} words into {link.consumer.name} takes the FIFOs of "
            f"{-(-link.fifo_words // SWITCH_FIFO_WORDS):,} stream switches, and may not route. "
            f"AMD's compiler allows {COMPILER_FIFO_WORDS} words by default."
        )
        fix = "Hold the data in a shared buffer instead, or raise the compiler's --swfifo-threshold."
        netlist.program.warnings.append(Problem("resources", cause, fix, link.consumer.name, link.where))


def _largest_move(end: StreamEnd, device: Device) -> int:
    if isinstance(end, KernelPort):
        return device.cascade_words if end.kind == "cascade" else 1
    return end.pace.beat_words if end.pace else device.bank_words


def _row(end: StreamEnd, netlist: Netlist) -> int:
    if isinstance(end, Channel) and end.memory.site:
        return 1 + end.memory.site.row
    if isinstance(end, PlPort) or (isinstance(end, Channel) and end.memory.tile == "shim"):
        return 0
    tile = netlist.tile_of(node_of(end.name))
    return 1 + netlist.program.device.memory_rows + (tile[1] if tile else 0)


def _end(end: StreamEnd, netlist: Netlist) -> tuple[int, int]:
    """The cycles and words that one end adds."""
    scenario, program = netlist.scenario, netlist.program
    timing = program.device.timing
    if isinstance(end, KernelPort):
        return 0, 0
    if isinstance(end, Channel) and not end.pace:
        spills = end.memory.site is not None and end.memory.site.spills
        return timing.read_cycles * (not end.writes) + timing.neighbour_cycles * spills, timing.dma_fifo_words
    assert end.pace
    if isinstance(end, PlPort) and not end.gmio:
        return timing.crossing_cycles, timing.crossing_beats * end.pace.beat_words
    node = node_of(end.name)
    latency = (scenario.sources.get(node) or scenario.sinks.get(node) or scenario.buffers[node]).latency
    cycles = timing.external_cycles if latency is None else math.ceil(latency * program.clock)
    # Enough requests are outstanding to keep up the stated bandwidth.
    return cycles, timing.dma_fifo_words + math.ceil(cycles / end.pace.period)
