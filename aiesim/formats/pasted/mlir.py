"""Finds the access patterns in a piece of MLIR."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from aiesim.errors import InputError
from aiesim.formats.arithmetic import evaluate_c
from aiesim.formats.mlir.parse import parse_mlir
from aiesim.formats.mlir.patterns import Dimension, decode_bd, decode_memcpy, dimensions, pads
from aiesim.formats.mlir.syntax import Group, Items, Op, after, groups, spelt, tokens
from aiesim.formats.mlir.types import Memref, memrefs
from aiesim.formats.pasted.patterns import PastedPattern, with_length, with_offsets

_WITHOUT_DIALECT = re.compile(r"(?<![\w.])(?=(?:dma_bd|dma_memcpy_nd)\s*\(|objectfifo\s+@)")
_SIDES = {"dimensionsToStream": "read", "toStream": "read", "dimensionsFromStream": "write", "fromStream": "write"}
_DIRECTIONS = {"MM2S": "read", "S2MM": "write"}
_TILES = {"memtile_dma": "memory", "mem": "compute", "shim_dma": "shim", "dma_configure_task_for": "shim"}
_UNTYPED = parse_mlir(": memref<i32>").items  # for an op that was pasted without its type


def _tile_named(value: str) -> str:
    """From the names that mlir-aie prints, such as %mem_tile_0_1."""
    name = value.lower()
    if "shim" in name or re.fullmatch(r"%tile_\d+_0", name):
        return "shim"
    return "compute" if re.fullmatch(r"%tile_\d+_[2-9]", name) else ""


def _pattern(op: Op, listed: tuple[Dimension, ...], buffer: Memref | None) -> PastedPattern:
    sizes, strides = tuple(each.size for each in listed), tuple(each.stride for each in listed)
    pattern = PastedPattern(sizes, strides, where=op.where)
    return replace(pattern, shape=buffer.shape, dtype=buffer.dtype.name) if buffer else pattern


class _Reader:
    def __init__(self, defines: Mapping[str, str]) -> None:
        self.defines = defines
        self.constants: dict[str, int] = {}
        self.directions: dict[str, str] = {}  # of the shim's channels, by their symbols

    def number(self, op: Op, items: Items) -> int:
        if not items or not isinstance(value := items[0], str) or not value.startswith("%"):
            return op.integer(items)
        if value[1:] in self.defines:
            return evaluate_c(self.defines[value[1:]], {}, f"-D {value[1:]}")
        if value in self.constants:
            return self.constants[value]
        if printed := re.fullmatch(r"%c(-?\d{1,12})(?:_i\d+)?(?:_\d+)?", value):  # as MLIR names its constants
            return int(printed[1])
        fix = f"Paste its arith.constant above, or give it with -D {value[1:100]}=VALUE."
        raise op.error(f"uses {value[:100]}, whose value is not known.", fix)

    def read(self, ops: tuple[Op, ...], tile: str = "", direction: str = "") -> Iterator[PastedPattern]:
        starts: dict[object, str] = {}  # the direction of each block that a channel starts with or goes on to
        for op in ops:
            kind, words = op.name.rpartition(".")[2], list(tokens(op.items))
            stated = next((_DIRECTIONS[word] for word in words if isinstance(word, str) and word in _DIRECTIONS), "")
            if kind == "constant" and op.results and words and isinstance(words[0], int):
                self.constants[op.results[0]] = words[0]
            elif kind == "shim_dma_allocation" and op.symbols:
                self.directions[op.symbol()] = stated
            elif kind in ("dma_start", "next_bd"):
                starts[next((word for word in words if str(word).startswith("^")), None)] = stated or direction
                direction = stated or direction
            elif op.name.startswith("^"):
                direction = starts.get(op.name, direction)
            elif kind == "dma_bd":
                yield replace(self.bd(op, tile), direction=direction)
            elif kind == "dma_memcpy_nd":
                yield self.memcpy(op)
            elif kind == "objectfifo":
                yield from self.lists(op)
            inner = _TILES.get(kind) or (_tile_named(op.operands[0]) if "task" in kind and op.operands else "")
            for region in op.regions:
                yield from self.read(region, inner or tile, stated or direction)

    def bd(self, op: Op, tile: str) -> PastedPattern:
        bd = decode_bd(op, self.number)
        tile = tile or ("shim" if re.fullmatch(r"%arg\d+", bd.buffer) else "")  # an argument of the host's sequence
        listed = bd.dimensions or (Dimension(bd.length or bd.type.elements - bd.offset, 1),)
        pattern = replace(_pattern(op, listed, bd.type), offset=bd.offset, pad=bd.pads, tile=tile, port=bd.buffer)
        return with_length(pattern, bd.length)

    def memcpy(self, op: Op) -> PastedPattern:
        typed = bool(memrefs(op, op.items))
        bd, offsets = decode_memcpy(op if typed else replace(op, items=op.items + _UNTYPED), self.number)
        channel = op.text("metadata")
        pattern = _pattern(op, bd.dimensions, bd.type if typed else None)
        pattern = replace(pattern, tile="shim", direction=self.directions.get(channel, ""), port=channel + bd.buffer)
        return with_offsets(pattern, offsets)

    def lists(self, op: Op) -> Iterator[PastedPattern]:
        """Of an objectFIFO, or of any part of one."""
        buffer = next(iter(memrefs(op, op.items)), None)
        for items in _item_lists(op.items):
            for place, item in enumerate(items):
                if not isinstance(item, str) or item not in _SIDES:
                    continue
                if listed := dimensions(op, after(items[place:], item)[:1]):
                    read = _SIDES[item] == "read"
                    pattern = replace(_pattern(op, listed, buffer), direction=_SIDES[item])
                    tile = _tile_named(spelt(items[place - 1 : place]))
                    yield replace(pattern, tile=tile, pad=pads(op, op.items) if read else ())


def _item_lists(items: Items) -> Iterator[Items]:
    yield items
    for group in (*groups(items, "("), *groups(items, "{")):
        yield from _item_lists(group.items)


def mlir_patterns(text: str, filename: str, defines: Mapping[str, str]) -> list[PastedPattern]:
    parsed = parse_mlir(_WITHOUT_DIALECT.sub("aie.", text), filename)
    reader = _Reader(defines)
    found = list(reader.read(parsed.ops))
    # What stands before the first op is a part of one: a list of dimensions, or the operand of a dma_memcpy_nd.
    part = Op("the pattern", (), parsed.items, f"{filename}:1")
    if named := list(reader.lists(part)):
        found += named
    elif listed := dimensions(part, parsed.items):
        found.append(replace(_pattern(part, listed, None), pad=pads(part, parsed.items)))
    elif len(groups(parsed.items, "[")) == 3:
        operand = Group("(", ("%buffer", *groups(parsed.items, "[")))
        found.append(reader.memcpy(replace(part, items=(operand, *parsed.items))))
    if not found:
        fix = "Paste an aie.objectfifo with its dimensions, an aie.dma_bd or a dma_memcpy_nd."
        raise InputError("there is no access pattern in this MLIR.", fix, filename)
    return found
