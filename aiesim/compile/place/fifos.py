"""Places deep FIFOs. AMD's compiler builds each in a tile's memory, with a DMA channel each way and two locks."""

from collections.abc import Iterator
from dataclasses import replace

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetStream
from aiesim.compile.place.addresses import footprint, pieces
from aiesim.compile.place.core_memories import Need, Piece
from aiesim.compile.placement import DmaFifo, Placement, memory_site
from aiesim.compile.refusal import NoProgram
from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.machine.memory import Site
from aiesim.phrases import listed

_LOCKS = _BDS = 2
_FIX = "Lower it, or hold the data in shared buffers."


def fifo_name(stream: NetStream) -> str:
    return f"{stream.source.name} to {stream.target.name}"


def deep_fifos(design: BalancedDesign) -> list[NetStream]:
    """The deepest first."""
    least = design.netlist.device.switches.dma_fifo_words
    deep = [stream for stream in design.streams if stream.fifo_words >= least and not stream.cascade]
    return sorted(deep, key=lambda stream: -stream.fifo_words)


def fifo_piece(stream: NetStream) -> Piece:
    return Piece(fifo_name(stream), range(1), Need(stream.fifo_words, 1, 1, _BDS, _LOCKS), cores=())


def check_fifos(design: BalancedDesign) -> Iterator[Problem]:
    device = design.netlist.device
    for stream in deep_fifos(design):
        if stream.fifo_words > device.memory.memory_words:
            yield _problem(stream, design, f"a memory tile has {device.memory.memory_bytes:,}.")


def with_memory_fifos(design: BalancedDesign, placement: Placement, columns: dict[NetStream, int]) -> Placement:
    """Puts those that found no compute tile in memory tiles, each near the given column. Raises NoProgram."""
    if not columns:
        return placement
    device, dma = design.netlist.device, design.netlist.device.memory
    sites = [memory_site((column, row)) for row in range(device.memory_rows) for column in range(device.columns)]
    words, locks = dict.fromkeys(sites, dma.memory_words), dict.fromkeys(sites, dma.locks)
    bds = {(site, pool): dma.pool_bds for site in sites for pool in range(dma.bd_pools)}
    taken: set[tuple[Site, bool, int]] = set()
    for buffer in (buffer for buffer in design.buffers if buffer.tile == "memory"):
        (site, address), program = placement.buffers[buffer.name][0], placement.programs[buffer.name]
        locks[site] -= len(program.locking.locks)
        for side, (start, end) in pieces(address, footprint(buffer), dma.memory_words).items():
            words[Site(site.column + side, site.row)] -= end - start
        for port, chains in program.chains.items():
            site, number = placement.channels[port.name]
            taken.add((site, port.writes, number))
            bds[site, number % dma.bd_pools] -= len(chains.bds)

    def channels(site: Site, writes: bool) -> list[int]:
        return [
            n for n in range(dma.channels) if (site, writes, n) not in taken and bds[site, n % dma.bd_pools] >= _BDS
        ]

    fifos = dict(placement.fifos)
    for stream, column in columns.items():
        roomy = [site for site in sites if words[site] >= stream.fifo_words and locks[site] >= _LOCKS]
        if not (free := [site for site in roomy if channels(site, True) and channels(site, False)]):
            problem = _problem(stream, design, "no tile was found with that much left, and a DMA channel each way.")
            raise NoProgram(problem, proved=_too_many(design))
        site = min(free, key=lambda site: abs(site.column - column))
        fifo = fifos[fifo_name(stream)] = DmaFifo(site, channels(site, True)[0], channels(site, False)[0])
        words[site], locks[site] = words[site] - stream.fifo_words, locks[site] - _LOCKS
        for writes, number in (True, fifo.s2mm), (False, fifo.mm2s):
            taken.add((site, writes, number))
            bds[site, number % dma.bd_pools] -= 1
    names = listed([stream.target.name for stream in columns], 2)
    caveat = f"The FIFO into {names} fits only a memory tile, where AMD's compiler needs a location constraint."
    return replace(placement, fifos=fifos, caveats=(*placement.caveats, caveat))


def _too_many(design: BalancedDesign) -> bool:
    """Those that only a memory tile can hold need more than the shared buffers leave, or more than half a tile each."""
    device, size = design.netlist.device, design.netlist.device.memory.memory_words
    blocks = [stream.fifo_words for stream in deep_fifos(design) if stream.fifo_words > device.compute.memory_words]
    shared, tiles = sum(footprint(b) for b in design.buffers if b.tile == "memory"), device.columns * device.memory_rows
    return shared + sum(blocks) > tiles * size or sum(2 * block > size for block in blocks) > tiles


def _problem(stream: NetStream, design: BalancedDesign, lack: str) -> Problem:
    cause = (
        f"the fifo_depth of {stream.fifo_words:,} words into {stream.target.name} takes "
        f"{stream.fifo_words * WORD_BYTES:,} bytes of one tile, as any of "
        f"{design.netlist.device.switches.dma_fifo_words} words or more does, and {lack}"
    )
    return Problem("resources", cause, _FIX, stream.target.name, stream.where)
