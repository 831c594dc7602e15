"""Places kernels one after another, each with its buffers on the cheapest tile that has room for them."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from aiesim.compile.design import BalancedDesign
from aiesim.compile.netlist.parts import NetBuffer, NetStream
from aiesim.compile.place.cascades import Costs, allowed_tiles, cascade_chains, cheapest_chain
from aiesim.compile.place.core_costs import CoreCosts
from aiesim.compile.place.core_memories import CoreMemories, Piece
from aiesim.compile.place.fifos import deep_fifos, fifo_piece, with_memory_fifos
from aiesim.compile.place.lanes import Lanes
from aiesim.compile.place.no_room import no_room_for_core
from aiesim.compile.place.pieces import buffer_pieces, split_pieces, with_pieces
from aiesim.compile.place.ties import Attempt, Ties
from aiesim.compile.placement import Placement, compute_site
from aiesim.compile.refusal import NoProgram
from aiesim.device.model import Device
from aiesim.machine.memory import Site
from aiesim.scenario.model import Tile

_SCAN = 1e3  # more than the streams of any core cost


class PlacedCores(NamedTuple):
    placement: Placement
    columns: dict[str, int]  # where each interface port would best lie


class Unshared(NamedTuple):
    """With the cores on these sites, these buffers between kernels need DMAs."""

    cores: dict[str, Site]
    buffers: frozenset[str]


def place_cores(
    design: BalancedDesign, placement: Placement, ties: Ties, lanes: Lanes, attempt: Attempt
) -> PlacedCores | Unshared:
    """Raises NoProgram."""
    device = design.netlist.device
    failures: list[NoProgram] = []
    for scan in _scans(device):
        placer = _Placer(design, placement, CoreCosts(design, placement, ties, deepcopy(lanes), attempt), scan)
        try:
            placer.place_all(longest_first=bool(failures))
        except NoProgram as failure:
            if failure.proved:
                raise
            failures.append(failure)
            continue
        if placer.unshared:
            cores = {core: compute_site(tile, device) for core, tile in placer.memories.cores.items()}
            return Unshared(cores, frozenset(buffer.name for buffer in placer.unshared))
        left = {}  # the deep FIFOs that no compute tile takes, with their consumers' columns
        for stream in deep_fifos(design):
            if not placer.place_fifo(stream):
                left[stream] = placer.costs.site_of(stream.target).column
        filled = with_memory_fifos(design, with_pieces(placement, placer.memories, design.netlist), left)
        columns = {name: port.columns[0] for name, port in ties.interface.items()} | placer.costs.lanes.ports
        return PlacedCores(filled, columns)
    raise failures[0]


def _scans(device: Device) -> Iterator[Costs]:
    """Costs that outweigh all others, for arrays that are too full for the shortest streams."""
    columns, rows = np.indices((device.columns, device.compute_rows), np.float64)
    yield np.zeros(columns.shape)
    yield _SCAN * (device.compute_rows * columns + rows)
    yield _SCAN * (device.columns * rows + columns)
    for phase in range(4):  # on every fourth tile, no two cores address the same memory
        yield _SCAN * ((rows + 2 * columns) % 4 != phase)


class _Placer:
    def __init__(self, design: BalancedDesign, placement: Placement, costs: CoreCosts, scan: Costs) -> None:
        self.design, self.netlist, self.costs, self.scan = design, design.netlist, costs, scan
        self.memories = CoreMemories(self.netlist.device)
        self.buffers = {core: self.netlist.core_buffers(core) for core in self.netlist.cores}
        self.pieces = {b: buffer_pieces(b, design, placement) for own in self.buffers.values() for b in own}
        self.whole = [piece for pieces in self.pieces.values() for piece in pieces]
        self.unshared: dict[NetBuffer, list[Piece]] = {}
        self.refused: dict[tuple[object, ...], Costs] = {}  # tiles without room, for cores with the same needs

    def place_all(self, longest_first: bool) -> None:
        netlist, chains = self.netlist, cascade_chains(self.design)
        pinned = {core: pin for core in self._order() if (pin := netlist.core_pins.get(core))}
        self.memories.cores |= pinned
        for core, tile in pinned.items():
            self.costs.placed(core, tile)
        self.memories.settle(piece for piece in self.whole if piece.pin)
        for core, tile in pinned.items():
            if not self._settle(core, tile, []) and not self._settle_unshared(core, tile):
                raise no_room_for_core(core, self.whole, netlist)

        def tied_down(core: str) -> bool:
            return core in pinned or any(buffer.pin for buffer in self.buffers[core])

        waiting = [chain for chain in dict.fromkeys(map(chains.__getitem__, self._order())) if set(chain) - {*pinned}]
        for chain in sorted(waiting, key=lambda c: (not any(map(tied_down, c)), -len(c) if longest_first else 0)):
            self._place_chain(chain)

    def _partners(self, core: str) -> list[tuple[NetBuffer, str]]:
        """The buffers that it may still share with another core, and that core."""
        shared = [buffer for buffer in self.buffers[core] if buffer not in self.unshared]
        return [(buffer, other) for buffer in shared for other in self.pieces[buffer][0].cores if other != core]

    def _order(self) -> Iterator[str]:
        """Along the data, but those who would share memory with a core come straight after it."""
        seen: set[str] = set()
        for graph in self.design.graphs:
            # A core with more partners than one in a chain has is harder to fit, so it goes first.
            for first in sorted(graph.cores, key=lambda core: -max(len(self._partners(core)), 2)):
                queue = [first]
                for core in queue:
                    if core not in seen:
                        seen.add(core)
                        yield core
                        queue += [other for _, other in self._partners(core)]

    def _place_chain(self, chain: Sequence[str]) -> None:
        costs, refused = [], []
        for core in chain:
            partners = [other for _, other in self._partners(core)]
            own = allowed_tiles(core, self.netlist)
            if core not in self.costs.tiles:
                own += np.where(self.costs.free, self.scan + self.costs.of(core, partners), np.inf)
            costs.append(own)
            needs = tuple((p.need, p.pin) for buffer in self.buffers[core] for p in self.pieces[buffer])
            alone = len(chain) == 1 and self.costs.tiles.keys().isdisjoint(partners)
            refused.append(self.refused.setdefault(needs, np.zeros(own.shape)) if alone else np.zeros(own.shape))
        while tiles := cheapest_chain([own + more for own, more in zip(costs, refused, strict=True)]):
            new = {core: tile for core, tile in zip(chain, tiles, strict=True) if core not in self.costs.tiles}
            mark, unshared = self.memories.mark(), dict(self.unshared)
            failed = next((core for core, tile in new.items() if not self._settle(core, tile, [])), None)
            if failed is None:
                for core, tile in new.items():
                    self.costs.placed(core, tile)
                return
            refused[chain.index(failed)][new[failed]] = np.inf
            self.memories.undo(mark)
            self.unshared = unshared
            for core in new:
                self.memories.cores.pop(core, None)
        raise no_room_for_core(chain[0], self.whole, self.netlist)

    def _settle_unshared(self, core: str, tile: Tile) -> bool:
        """A pinned core whose shared memories are full may still use DMAs: for one buffer, or for all."""
        buffers = [buffer for buffer, _ in self._partners(core)]
        return any(self._settle(core, tile, given_up) for given_up in (*([each] for each in buffers), buffers))

    def _settle(self, core: str, tile: Tile, given_up: list[NetBuffer]) -> bool:
        """Puts the core there with its buffers. Those that no memory can then share get DMAs."""
        memories = self.memories
        memories.cores[core] = tile
        apart = [buffer for buffer, _ in self._partners(core) if not memories.options(self.pieces[buffer][0])]
        split = {buffer: split_pieces(buffer, self.netlist) for buffer in (*given_up, *apart)}
        mark = memories.mark()
        for buffer in split:
            for piece in self.pieces[buffer]:
                memories.move(piece, None)
        own = [split.get(buffer) or self.unshared.get(buffer) or self.pieces[buffer] for buffer in self.buffers[core]]
        if memories.settle(p for pieces in own for p in pieces if not memories.cores.keys().isdisjoint(p.cores)):
            self.unshared |= split
            return True
        memories.undo(mark)
        return False

    def place_fifo(self, stream: NetStream) -> bool:
        """On the way between the stream's ends, and near its consumer."""
        ends = [self.costs.site_of(end) for end in (stream.source, stream.target)]
        costs = sum(weight * self.costs.hops(site) for weight, site in zip((1, 1.1), ends, strict=True))
        order = np.unravel_index(np.argsort(costs, axis=None, kind="stable"), self.scan.shape)
        tiles = [(int(column), int(row)) for column, row in zip(*order, strict=True)]
        small = stream.fifo_words <= self.memories.capacity.words
        return small and self.memories.settle_anywhere(fifo_piece(stream), tiles)
