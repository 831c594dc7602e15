"""Holds a lowered program against each tile's channels, BDs, locks and memory, and gives buffers their addresses."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import Problem
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, ProgramDesign, ProgramTile
from aiesim.machine.memory import Site
from aiesim.phrases import listed, plural
from aiesim.scenario.limits import MAX_LOCK_VALUE

T = TypeVar("T")
_BANKS = {"compute": 4, "memory": 8}  # as mlir-aie's `mem_bank` counts them
_CORRECT = "Correct it, or leave it out."


class _Extent(NamedTuple):
    start: int
    end: int
    name: str


def _by_tile(items: Iterable[T], tile_of: Callable[[T], ProgramTile | None]) -> Iterator[tuple[ProgramTile, list[T]]]:
    found: dict[Site, tuple[ProgramTile, list[T]]] = {}
    for item in items:
        if tile := tile_of(item):
            found.setdefault(tile.site, (tile, []))[1].append(item)
    return iter(found.values())


def channel_problems(design: ProgramDesign) -> Iterator[tuple[ProgramTile, Problem]]:
    for tile, channels in _by_tile(design.channels.values(), lambda channel: channel.tile):
        dma = design.dma(tile)
        for channel in (channel for channel in channels if not 0 <= channel.number < dma.channels):
            rivals = [each.name for each in channels if each.writes == channel.writes]
            cause = (
                f"{channel.name} needs {channel.direction} channel {channel.number} of {tile}, which has {dma.channels}"
            )
            cause += f": {listed(rivals)} compete for them." if len(rivals) > dma.channels else ", counted from 0."
            fix = "Join or split streams in a memory tile, or move one of them to another tile."
            yield tile, Problem("resources", cause, fix, channel.name, channel.where)
        for channel in (channel for channel in channels if len(channel.tasks) > dma.queue_depth + 1):
            cause = (
                f"{channel.name} is started {len(channel.tasks)} times, but its queue holds {dma.queue_depth} tasks."
            )
            yield tile, Problem("resources", cause, "Chain the BDs with aie.next_bd.", channel.name, channel.where)
        for pool in range(dma.bd_pools):
            users = [channel for channel in channels if channel.number % dma.bd_pools == pool and channel.loaded_bds]
            if (needed := sum(channel.loaded_bds for channel in users)) > dma.pool_bds:
                whose = (
                    f"the {('even', 'odd')[pool]} channels of {tile}" if dma.bd_pools > 1 else f"the channels of {tile}"
                )
                uses = listed([f"{channel.name} {channel.loaded_bds}" for channel in users], 12)
                cause = f"{whose} need {needed} BDs, but have {dma.pool_bds}: {uses}."
                fix = "A channel takes a BD for each object, part of a link and repeat. Use fewer of those."
                yield tile, Problem("resources", cause, fix, users[-1].name, users[-1].where)


def missing_dmas(design: ProgramDesign) -> list[Problem]:
    columns = design.device.dma_columns
    fix = f"Use one of the columns {listed(columns, 16)}."
    lacking = (
        each for each in design.channels.values() if each.tile.kind == "shim" and each.tile.column not in columns
    )
    return [Problem("placement", f"{each.tile} has no DMA for {each.name}.", fix, where=each.where) for each in lacking]


def lock_problems(design: ProgramDesign) -> Iterator[tuple[ProgramTile, Problem]]:
    for tile, locks in _by_tile(design.locks.values(), lambda lock: lock.tile):
        count, numbered = design.dma(tile).locks, dict[int, str]()
        if len(locks) > count:
            cause = f"{tile} needs {len(locks)} locks, but has {count}."
            yield tile, Problem("resources", cause, "Move some buffers to another tile.", where=locks[count].where)
        for lock in locks:
            if not 0 <= lock.initial <= MAX_LOCK_VALUE:
                cause = f"lock {lock.name} starts at {lock.initial}, but a lock counts from 0 to {MAX_LOCK_VALUE}."
                yield tile, Problem("resources", cause, "Use fewer objects or repeats.", lock.name, lock.where)
            if lock.number is None:
                continue
            owner = numbered.setdefault(lock.number, lock.name)
            if owner != lock.name or not 0 <= lock.number < count:
                why = f"which {owner} has too" if owner != lock.name else f"but {tile} has ids 0 to {count - 1}"
                cause = f"lock {lock.name} has the id {lock.number}, {why}."
                yield tile, Problem("resources", cause, "Give it another, or leave the id out.", lock.name, lock.where)


def assign_addresses(design: ProgramDesign, stacks: Mapping[Site, int]) -> Iterator[tuple[ProgramTile, Problem]]:
    """Stated addresses stand, and the other buffers take the first gap that holds them, the largest first."""
    for tile, buffers in _by_tile(design.buffers.values(), lambda buffer: buffer.tile):
        capacity, used = design.dma(tile).memory_bytes, [_Extent(0, stacks.get(tile.site, 0), "the stack")]
        for buffer in sorted(buffers, key=lambda buffer: (buffer.address is None, -buffer.type.words)):
            size = buffer.type.words * WORD_BYTES
            if buffer.address is None:
                buffer.address = _first_gap(used, size)
            elif cause := _misplaced(buffer, buffer.address, used, capacity // _BANKS.get(tile.kind, 1)):
                yield tile, Problem("placement", cause, _CORRECT, buffer.name, buffer.where)
            if buffer.bank is not None and not 0 <= buffer.bank < _BANKS.get(tile.kind, 0):
                cause = f"{buffer.name} asks for bank {buffer.bank}, which {tile} lacks."
                yield tile, Problem("placement", cause, _CORRECT, buffer.name, buffer.where)
            used.append(_Extent(buffer.address, buffer.address + size, buffer.name))
        if (needed := max(end for _, end, _ in used)) > capacity:
            sizes = listed([f"{name} {end - start:,}" for start, end, name in used if end > start])
            cause = f"{tile} needs {plural(needed, 'byte')}, but has {capacity:,}: {sizes}."
            largest = max(buffers, key=lambda buffer: buffer.type.words)
            yield tile, Problem("resources", cause, "Use smaller or fewer objects.", largest.name, largest.where)


def _first_gap(used: list[_Extent], size: int) -> int:
    address = 0
    for extent in sorted(used):
        if address + size <= extent.start:
            break
        address = max(address, extent.end)
    return address


def _misplaced(buffer: DeclaredBuffer, address: int, used: list[_Extent], bank_bytes: int) -> str:
    if address < 0 or address % WORD_BYTES:
        return f"{buffer.name} has the address {address}, which is not that of a 32-bit word."
    if buffer.bank not in (None, address // max(bank_bytes, 1)):
        return f"{buffer.name} asks for bank {buffer.bank}, but its address {address} is in another."
    others = [name for start, end, name in used if start < address + buffer.type.bytes and address < end]
    return f"{buffer.name}, at address {address}, overlaps {others[0]}." if others else ""
