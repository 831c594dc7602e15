"""An mlir-aie program and one of its runtime sequences -> the machine program."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from aiesim.compile.clocks import array_clock
from aiesim.compile.compiled import Compiled
from aiesim.errors import Problem
from aiesim.frontends.mlir_aie.assembly import assemble
from aiesim.frontends.mlir_aie.code.cores import CoreReader
from aiesim.frontends.mlir_aie.code.origins import Writer, refuse_idle_origins
from aiesim.frontends.mlir_aie.code.sequence import HostSequence, SequenceReader
from aiesim.frontends.mlir_aie.code.structure import locking_ops
from aiesim.frontends.mlir_aie.code.usage import Usage
from aiesim.frontends.mlir_aie.declarations import declare
from aiesim.frontends.mlir_aie.design import PatternSite, PoolDepth, ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.fifos.links import uneven_parts
from aiesim.frontends.mlir_aie.fifos.pools import MemorySharing, unplaced_between_cores
from aiesim.frontends.mlir_aie.flows import (
    data_routes,
    refuse_control_packets,
    refuse_unrouted_packets,
    route_flows,
    routes_of,
)
from aiesim.frontends.mlir_aie.host_buffers import fit_host_buffers, missing_repeats
from aiesim.frontends.mlir_aie.limits import assign_addresses, channel_problems, lock_problems, missing_dmas
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.frontends.mlir_aie.refusals import PLACE_THEM, Illegal, Undecidable
from aiesim.frontends.mlir_aie.source import ProgramText
from aiesim.frontends.mlir_aie.tiles import named_device
from aiesim.machine.conditions import Conditions
from aiesim.machine.host import Sync, WriteWord
from aiesim.machine.routes import Route

_STACK_BYTES = 1024  # unless a core states its stack_size


@dataclass(frozen=True)
class LoweredProgram:
    compiled: Compiled
    routes: tuple[Route, ...] = ()  # of all its flows, also those that carry no data of the design
    only_flows: bool = False
    reloads: bool = False  # each dispatch loads the configuration afresh
    placed: bool = False  # aiesim placed some of its tiles
    open_fifos: tuple[str, ...] = ()  # that are in shared memory or not, as the placer has it
    untimed: tuple[str, ...] = ()  # functions that the overlay gives no cycles
    pools: Mapping[str, PoolDepth] = field(default_factory=dict)  # by the lock that counts their free buffers
    calls: Mapping[tuple[str, str], int] = field(default_factory=dict)  # that one step stands for, by routine and line
    pattern_sites: Mapping[str, PatternSite] = field(default_factory=dict)  # by channel
    writers: Mapping[str, Writer] = field(default_factory=dict)  # by the output of a core
    uneven_links: tuple[str, ...] = ()  # a sentence on each whose offsets do not suit its objects
    swapped_calls: tuple[Problem, ...] = ()
    writes_in_doubt: tuple[str, ...] = ()  # functions that are given an input after their outputs


def lower_program(text: ProgramText, overlay: ProgramOverlay, sharing: MemorySharing = "placed") -> LoweredProgram:
    """With any other `sharing` than as placed, neither limits nor routes are checked."""
    device = named_device(text.device, overlay.device)
    device = replace(device, timing=replace(device.timing, **device.mlir_aie_timing | overlay.timing))
    compiled = Compiled(device, array_clock(overlay, device), Conditions(device.timing))
    older = bool(text.sequences) and all(op.name != "aie.runtime_sequence" for op in text.sequences.values())
    design = ProgramDesign(device, sharing == "placed", spelt_as_of_2024=older)
    try:
        return _lower(design, text, overlay, sharing, compiled)
    except Illegal as error:
        return LoweredProgram(replace(compiled, problems=(error.problem,)))
    except Undecidable as error:
        return LoweredProgram(replace(compiled, undecided=(error.problem,)))


def _lower(
    design: ProgramDesign,
    text: ProgramText,
    overlay: ProgramOverlay,
    sharing: MemorySharing,
    compiled: Compiled,
) -> LoweredProgram:
    fifos, ops = declare(design, text, overlay, sharing), text.device.body
    sequence = text.sequence
    host = HostSequence()
    if sequence:
        refuse_control_packets(design)
        chains = {op.symbol(): op for op in ops if op.name == "aie.bd_chain"}
        host = SequenceReader(design, sequence, chains, text.name).read(overlay.host.arguments)
        refuse_unrouted_packets(design)
    caveats = fit_host_buffers(design, host, fifos)
    bodies = [op for op in ops if op.name == "aie.core"]
    usage = Usage(
        design, bodies, locking_ops(bodies, design.functions), (fifo.name for fifo in fifos), _parameters(host)
    )
    readers = [CoreReader(design, op, usage, overlay) for op in bodies]
    cores = [reader.read() for reader in readers]
    swapped = tuple(problem for reader in readers for problem in reader.arguments.swapped.values())
    if not design.undecided and not swapped:
        refuse_idle_origins(overlay, [reader.origins for reader in readers])
    only_flows = bool(design.flows) and not (sequence or design.buffers or any(core.program.body for core in cores))
    stacks = {design.tile(op, op.operand()).site: op.number("stack_size", _STACK_BYTES) for op in bodies}
    open_fifos = [fifo for fifo in fifos if unplaced_between_cores(fifo)]
    exceeded = [*assign_addresses(design, stacks), *channel_problems(design), *lock_problems(design)]
    routing = None
    unserved = missing_dmas(design)
    if unserved and (sequence or exceeded):
        return LoweredProgram(replace(compiled, problems=(*(problem for _, problem in exceeded), *unserved)))
    if unserved:
        design.undecided += unserved  # such a test may mean a PLIO, so its buffers and locks are still given
    elif design.placement_counts:
        movable = {tile.site for fifo in open_fifos for tile in (fifo.producer, fifo.consumers[0].tile)}
        movable |= {tile.site for tile in design.tiles if tile.logical and _shares_site(design, tile)}
        if certain := tuple(problem for tile, problem in exceeded if tile.site not in movable):
            return LoweredProgram(replace(compiled, problems=certain))
        if exceeded:
            return LoweredProgram(replace(compiled, undecided=(replace(exceeded[0][1], fix=PLACE_THEM),)))
        if (routing := route_flows(design)).problem:
            return LoweredProgram(_unrouted(design, compiled, routing.problem, routing.proved))
    routes = list(routes_of(design, routing))
    machine = assemble(design, compiled.clock, cores, [] if only_flows else data_routes(design, routes), host)
    warnings = [*missing_repeats(design, host), *(each for reader in readers for each in reader.warnings())]
    compiled = replace(compiled, undecided=tuple(design.undecided), caveats=tuple(caveats))
    called = dict.fromkeys(step.routine.partition(".")[2] for core in cores for step in core.program.written())
    return LoweredProgram(
        replace(compiled, machine=machine, warnings=() if design.undecided else tuple(warnings)),
        routes=tuple(route for _, _, route in routes),
        only_flows=only_flows,
        reloads=host.reloads,
        placed=any(tile.logical for tile in design.tiles),
        open_fifos=tuple(fifo.name for fifo in open_fifos),
        untimed=tuple(name for name in called if name and overlay.cycles(name) is None),
        pools=design.pools,
        calls=design.calls,
        pattern_sites=design.pattern_sites,
        writers={output: writer for reader in readers for output, writer in reader.origins.writers.items()},
        uneven_links=tuple(uneven_parts(fifos)),
        swapped_calls=swapped,
        writes_in_doubt=tuple(dict.fromkeys(name for reader in readers for name in reader.arguments.in_doubt)),
    )


def _parameters(host: HostSequence) -> list[WriteWord]:
    """A core may have read a word long before the host sets it, if the host first waits for something."""
    first_wait = next((place for place, op in enumerate(host.ops) if isinstance(op, Sync)), len(host.ops))
    writes = [write for write in host.writes if isinstance(write, WriteWord)]
    early = {(write.buffer, write.word) for write in writes if write.before <= first_wait}
    return [write if (write.buffer, write.word) in early else replace(write, value=None) for write in writes]


def _shares_site(design: ProgramDesign, tile: ProgramTile) -> bool:
    return any(other is not tile and other.site == tile.site for other in design.tiles)


def _unrouted(design: ProgramDesign, compiled: Compiled, problem: Problem, proved: bool) -> Compiled:
    if any(tile.logical for tile in design.tiles):
        return replace(compiled, undecided=(replace(problem, fix=PLACE_THEM),))
    return replace(compiled, problems=(problem,)) if proved else replace(compiled, undecided=(problem,))
