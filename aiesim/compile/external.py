"""External memory as one resource: for how long each word of an interface channel keeps it busy."""

from dataclasses import dataclass, replace
from fractions import Fraction

from aiesim.access.descriptor import Addressing
from aiesim.compile.clocks import MEGA
from aiesim.device.dtypes import WORD_BYTES
from aiesim.device.model import Device, Dram
from aiesim.machine.dma import Bd, Channel
from aiesim.machine.program import Machine
from aiesim.scenario.model import ExternalMemory


@dataclass(frozen=True)
class SharedMemory:
    machine: Machine
    caveats: tuple[str, ...] = ()


def channel_period(device: Device, stated: ExternalMemory | None) -> Fraction:
    """The cycles that a word takes on an interface channel that has external memory to itself."""
    share = device.external.channel_share if stated else device.external.least_channel_share
    return 1 / (device.stream_words * Fraction(str(share)))


def share_external_memory(machine: Machine, stated: ExternalMemory | None) -> SharedMemory:
    """Gives each GMIO and interface BD its cost, if together and at their fastest they could ask too much."""
    dram = machine.device.external
    reading = stated.bandwidth if stated else Fraction(dram.mb_per_s * MEGA)
    writing = stated.write_bandwidth if stated and stated.write_bandwidth else reading
    word_cycles = {False: machine.clock * WORD_BYTES / reading, True: machine.clock * WORD_BYTES / writing}
    gmios = {p.name: replace(p, memory_cycles=word_cycles[not p.sends]) for p in machine.pl_ports if p.gmio}
    channels = {c.name: _charged(c, word_cycles[c.writes], dram) for c in machine.channels if c.tile == "shim"}
    if not gmios and not channels:
        return SharedMemory(machine)
    loads = [port.memory_cycles / port.pace.period for port in gmios.values()]
    loads += [bd_cycles / c.pace.period for c in channels.values() if c.pace and (bd_cycles := _dearest(c))]
    if sum(loads) > 1:
        machine = replace(
            machine,
            pl_ports=tuple(gmios.get(port.name, port) for port in machine.pl_ports),
            channels=tuple(channels.get(channel.name, channel) for channel in machine.channels),
        )
    caveat = f"External memory is taken to give {dram.mb_per_s / 1000:g} GB/s in all; state yours as external_memory."
    return SharedMemory(machine, () if stated else (caveat,))


def _dearest(channel: Channel) -> Fraction:
    return max((bd.memory_cycles for bd in channel.bds), default=Fraction(0))


def _charged(channel: Channel, word_cycles: Fraction, dram: Dram) -> Channel:
    def charged(bd: Bd) -> Bd:
        if not bd.addressing.length:
            return bd
        others = [other for other in channel.bds if other.buffer == bd.buffer and other.addressing.length]
        distances = [abs(other.addressing.base - bd.addressing.base) for other in others]
        nearest = min(filter(None, distances), default=0)
        return replace(bd, memory_cycles=word_cycles * slowdown(bd.addressing, nearest, dram))

    return replace(channel, bds=tuple(map(charged, channel.bds)))


def slowdown(addressing: Addressing, next_bd: int, dram: Dram) -> Fraction:
    """The bandwidth that a BD takes, over what it moves. The nearest other BD begins `next_bd` words away."""
    run, stride = 1, addressing.iteration_step if addressing.iteration_wrap > 1 else next_bd
    for step, wrap in zip(addressing.steps, addressing.wraps, strict=True):
        if wrap == 1 or run >= addressing.length:
            continue
        if step != run:
            stride = step
            break
        run = min(run * wrap, addressing.length) if wrap else addressing.length
    size = run * WORD_BYTES
    cost = dram.short_run_cost_bytes if size <= dram.short_run_bytes else max(size, 2 * dram.short_run_bytes)
    if stride and stride * WORD_BYTES % dram.page_bytes == 0:
        cost = max(cost, dram.page_run_cost_bytes)
    return Fraction(cost, size)
