"""The compute tiles' memories while kernels are placed: their words, DMA channels, BDs and locks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from aiesim.compile.netlist.cores import addressable
from aiesim.device.model import Device
from aiesim.scenario.model import Tile

_TRIALS = 2000  # of one search through the ways to place a core's buffers


class Need(NamedTuple):
    words: int
    s2mm: int = 0
    mm2s: int = 0
    bds: int = 0
    locks: int = 0


@dataclass(frozen=True, eq=False)
class Piece:
    """What must lie in one tile: a buffer with its DMA, one copy of a buffer between kernels, or a DMA FIFO."""

    name: str
    copies: range
    need: Need
    cores: tuple[str, ...]  # that must address it
    pin: Tile | None = None


def capacity(device: Device) -> Need:
    dma = device.compute
    return Need(dma.memory_words, dma.channels, dma.channels, dma.bds, dma.locks)


class CoreMemories:
    def __init__(self, device: Device) -> None:
        self.device, self.capacity = device, capacity(device)
        self.cores: dict[str, Tile] = {}
        self.tile_of: dict[Piece, Tile] = {}
        self.held: dict[Tile, list[Piece]] = {}
        self.exhausted = False  # the last search that failed had tried every way
        self._journal: list[tuple[Piece, Tile | None]] = []

    def options(self, piece: Piece) -> list[Tile]:
        """The tiles that all its placed cores address. A core's own comes first, and then the one west of it."""
        tiles = [piece.pin] if piece.pin else None
        for core in filter(self.cores.__contains__, piece.cores):
            around = addressable(self.cores[core], self.device)
            tiles = around if tiles is None else [tile for tile in tiles if tile in around]
        return tiles or []

    def fits(self, piece: Piece, tile: Tile, without: Piece | None = None) -> bool:
        others = [other for other in self.held.get(tile, ()) if other is not without]
        totals = map(sum, zip(piece.need, *(other.need for other in others), strict=True))
        return all(total <= most for total, most in zip(totals, self.capacity, strict=True))

    def move(self, piece: Piece, tile: Tile | None) -> None:
        self._journal.append((piece, self.tile_of.get(piece)))
        self._put(piece, tile)

    def mark(self) -> int:
        return len(self._journal)

    def undo(self, mark: int) -> None:
        while len(self._journal) > mark:
            self._put(*self._journal.pop())

    def settle(self, pieces: Iterable[Piece]) -> bool:
        """Finds these a tile each, and moves others aside if it must. If it cannot, nothing changes."""
        start = self.mark()
        options = {piece: self.options(piece) for piece in pieces}
        order = sorted(options, key=lambda piece: (len(options[piece]), -piece.need.words))
        for piece in order:
            self.move(piece, None)
        trials = iter(range(_TRIALS))
        if self._search(order, options, trials):
            return True
        self.exhausted = next(trials, None) is not None
        if all(self._push_in(piece, set()) for piece in order):
            return True
        self.undo(start)
        return False

    def settle_anywhere(self, piece: Piece, tiles: list[Tile]) -> bool:
        """For a piece that no core addresses: the first of these tiles that is free, or that can be made so."""
        free = next((tile for tile in tiles if self.fits(piece, tile)), None)
        for tile in [free] if free else tiles:
            mark, others = self.mark(), [*self.held.get(tile, ())] if not free else []
            for other in others:
                self.move(other, None)
            self.move(piece, tile)
            if all(other.cores for other in others) and self.settle(others):
                return True
            self.undo(mark)
        return False

    def _search(self, pieces: Sequence[Piece], options: dict[Piece, list[Tile]], trials: Iterator[int]) -> bool:
        if not pieces:
            return True
        for tile in options[pieces[0]]:
            if next(trials, None) is None:
                return False
            if self.fits(pieces[0], tile):
                mark = self.mark()
                self.move(pieces[0], tile)
                if self._search(pieces[1:], options, trials):
                    return True
                self.undo(mark)
        return False

    def _push_in(self, piece: Piece, visited: set[Tile]) -> bool:
        """Takes the place of another piece, which does the same in turn, until one finds free space."""
        tiles = [tile for tile in self.options(piece) if tile not in visited]
        if free := next((tile for tile in tiles if self.fits(piece, tile)), None):
            self.move(piece, free)
            return True
        for tile in tiles:
            if tile not in visited:
                visited.add(tile)
                for other in [other for other in self.held.get(tile, ()) if self.fits(piece, tile, without=other)]:
                    mark = self.mark()
                    self.move(other, None)
                    self.move(piece, tile)
                    if self._push_in(other, visited):
                        return True
                    self.undo(mark)
        return False

    def _put(self, piece: Piece, tile: Tile | None) -> None:
        if piece in self.tile_of:
            self.held[self.tile_of.pop(piece)].remove(piece)
        if tile:
            self.tile_of[piece] = tile
            self.held.setdefault(tile, []).append(piece)
