"""What kernels' buffers ask of the compute tiles, and the addresses and channels that they get."""

from dataclasses import replace
from itertools import count

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetBuffer, Netlist, NetPort
from aiesim.compile.place.core_memories import CoreMemories, Need, Piece
from aiesim.compile.placement import ChannelSlot, DmaFifo, Location, Placement, compute_site


def buffer_pieces(buffer: NetBuffer, design: BalancedDesign, placement: Placement) -> list[Piece]:
    """A DMA reaches only its own tile, so it needs all copies there."""
    program, words = placement.programs[buffer.name], buffer.words + buffer.margin_words
    cores = tuple(dict.fromkeys(design.netlist.actor(port) for port in buffer.ports if isinstance(port, NetPort)))
    locks = len(program.locking.locks)
    if not buffer.dma_ports:
        needs = [Need(words, locks=0 if copy else locks) for copy in range(buffer.copies)]
        return [Piece(buffer.name, range(n, n + 1), need, cores, buffer.pin) for n, need in enumerate(needs)]
    (port,) = buffer.dma_ports
    need = Need(words * buffer.copies, int(port.writes), int(not port.writes), program.bds, locks)
    return [Piece(buffer.name, range(buffer.copies), need, cores, buffer.pin)]


def split_pieces(buffer: NetBuffer, netlist: Netlist) -> list[Piece]:
    """What a buffer between two kernels becomes if each gets its own, with a DMA between them."""
    pieces = []
    for port in buffer.ports:
        assert isinstance(port, NetPort)
        copies = port.dma_copies
        need = Need(
            (port.words + port.margin_words) * copies, int(not port.output), int(port.output), bds=copies, locks=2
        )
        pieces.append(Piece(port.name, range(copies), need, (netlist.actor(port),), port.pin))
    return pieces


def with_pieces(placement: Placement, memories: CoreMemories, netlist: Netlist) -> Placement:
    """Buffers follow each other from the start of a tile, and take its channels in turn."""
    device = netlist.device
    locations: dict[str, dict[int, Location]] = {}
    channels, fifos = {}, {}
    for tile, pieces in memories.held.items():
        site, address = compute_site(tile, device), 0
        s2mm, mm2s = count(), count()
        for piece in sorted(pieces, key=lambda piece: (bool(piece.cores), piece.name, piece.copies.start)):
            if not piece.cores:  # it comes first, so that a stream passes it on one channel number if it can
                fifos[piece.name] = DmaFifo(site, next(s2mm), next(mm2s))
            else:
                buffer, pitch = netlist.buffers[piece.name], piece.need.words // len(piece.copies)
                for place, copy in enumerate(piece.copies):
                    start = address + place * pitch + buffer.margin_words
                    locations.setdefault(buffer.name, {})[copy] = Location(site, start)
                for port in buffer.dma_ports:
                    channels[port.name] = ChannelSlot(site, next(s2mm if port.writes else mm2s))
            address += piece.need.words
    buffers = {name: tuple(copies[copy] for copy in sorted(copies)) for name, copies in locations.items()}
    return replace(
        placement,
        buffers={**placement.buffers, **buffers},
        channels={**placement.channels, **channels},
        cores={core: compute_site(tile, device) for core, tile in memories.cores.items()},
        fifos=fifos,
    )
