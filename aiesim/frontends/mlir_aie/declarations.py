"""Goes through a device's ops, and gathers what they declare."""

from collections import ChainMap, Counter
from collections.abc import MutableMapping, Sequence

from aiesim.errors import Problem
from aiesim.formats.mlir.syntax import Items, Op, after, unquoted
from aiesim.formats.mlir.types import dense_literals, memref
from aiesim.frontends.mlir_aie.arithmetic import evaluate
from aiesim.frontends.mlir_aie.code.structure import CALLS, parameters
from aiesim.frontends.mlir_aie.design import Allocation, DeclaredBuffer, DeclaredLock, ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.dma.tile_dma import read_tile_dma
from aiesim.frontends.mlir_aie.fifos.declared import ObjectFifo
from aiesim.frontends.mlir_aie.fifos.pools import MemorySharing, make_ends
from aiesim.frontends.mlir_aie.fifos.reading import read_fifos
from aiesim.frontends.mlir_aie.fifos.rings import connect_fifos
from aiesim.frontends.mlir_aie.flows import read_flows
from aiesim.frontends.mlir_aie.operands import is_s2mm, packet_id_in
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.frontends.mlir_aie.placing import Placer
from aiesim.frontends.mlir_aie.refusals import Illegal, not_modelled
from aiesim.frontends.mlir_aie.source import ProgramText
from aiesim.frontends.mlir_aie.tiles import declare_tile
from aiesim.machine.memory import Site

_DMAS = ("aie.mem", "aie.memtile_dma", "aie.shim_dma")
_READ_LATER = (
    *_DMAS, "aie.core", "aie.shim_dma_allocation", "aie.bd_chain", "aie.cascade_flow", "aie.objectfifo",
    "aie.objectfifo.link", "aie.objectfifo.allocate", "aie.objectfifo.register_external_buffers",
)  # fmt: skip
_IN_A_DMA = ("aie.dma_start", "aie.dma", "aie.use_lock", "aie.dma_bd", "aie.dma_bd_packet", "aie.next_bd", "aie.end")
_PASSED_OVER = ("aie.end", "memref.global", "aiex.scratchpad_parameter", "aie.trace", "aie.trace.config")


def declare(
    design: ProgramDesign, text: ProgramText, overlay: ProgramOverlay, sharing: MemorySharing
) -> list[ObjectFifo]:
    """All but the code of the cores and the host."""
    design.arguments = {name.lstrip("%") for name in (parameters(text.sequence) if text.sequence else ())}
    ops = [op for op in text.device.body if op not in text.sequences.values()]
    for op in ops:
        if op.name in ("aie.tile", "aie.logical_tile"):
            design.values.update(dict.fromkeys(op.results, declare_tile(design, op)))
        elif op.name in ("aie.flow", "aie.packet_flow"):
            design.flows += read_flows(design, op)
        elif op.name == "func.func":
            design.functions[op.symbol()] = op
        elif not _declare_value(design, op, design.values) and op.name not in (*_READ_LATER, *_PASSED_OVER):
            raise not_modelled(op)
    cores, fifos = [op for op in ops if op.name == "aie.core"], read_fifos(design, ops, overlay)
    for op in (op for core in cores for op in core.walk() if op.name in ("aie.buffer", "aie.lock")):
        local = ChainMap[str, object]({}, design.values)
        _declare_value(design, op, local)
        design.declared_in_cores[op] = [local[name] for name in op.results]
    if any(tile.logical for tile in design.tiles):
        Placer(design, fifos, [pair for core in cores for pair in _addressed(design, core)]).place()
    _check_cores(design, cores)
    for op in (op for op in ops if op.name == "aie.shim_dma_allocation"):
        design.allocations[op.symbol()] = _allocation(design, op)
    for op in (op for op in ops if op.name in _DMAS):
        _read_dma(design, op)
    connect_fifos(design, make_ends(design, fifos, _largest_acquires(design, cores), sharing))
    if cascade := next((op for op in ops if op.name == "aie.cascade_flow"), None):
        cause = "kernels use a cascade, and the file does not say when they read or write it."
        design.undecided.append(
            Problem("unknown", cause, "Check the design with objectFIFOs in its place.", where=cascade.where)
        )
    return fifos


def _declare_value(design: ProgramDesign, op: Op, values: MutableMapping[str, object]) -> bool:
    name = op.text("sym_name") or "".join(op.results[:1]).lstrip("%") or op.name.removeprefix("aie.")
    name = f"{op.name.removeprefix('aie.')}{name}" if name.isdigit() else name
    value: object
    if op.name.startswith("arith."):
        value = evaluate(op, [values.get(operand) for operand in op.operands])
    elif op.name == "aie.lock":
        number = op.integer(op.argument(1)) if op.arguments[1:] else None
        value = design.add_lock(
            DeclaredLock(name, design.tile(op, op.operand()), op.number("init", 0), op.where, number=number)
        )
    elif op.name in ("aie.buffer", "aie.external_buffer"):
        tile = design.tile(op, op.operand()) if op.name == "aie.buffer" else None
        address, bank = (op.number(key) if key in op.attributes and tile else None for key in ("address", "mem_bank"))
        initial = "".join(dense_literals(after(op.items, "="))[:1])
        value = design.add_buffer(
            DeclaredBuffer(name, tile, memref(op, op.items), op.where, name, 0, initial, address, bank)
        )
    else:
        return False
    values.update(dict.fromkeys(op.results, value))
    return True


def _addressed(design: ProgramDesign, core: Op) -> list[tuple[ProgramTile, ProgramTile]]:
    used = (design.values.get(name) for op in core.walk() for name in op.operands)
    tiles = dict.fromkeys(each.tile for each in used if isinstance(each, DeclaredBuffer | DeclaredLock))
    return [(design.tile(core, core.operand()), tile) for tile in tiles if tile]


def _check_cores(design: ProgramDesign, cores: Sequence[Op]) -> None:
    taken = set()
    for op in cores:
        tile = design.tile(op, op.operand())
        if tile.kind != "compute" or tile.site in taken:
            cause = f"{tile} has {'a core already' if tile.site in taken else 'no core'}."
            raise Illegal("placement", cause, "Put this one on a free compute tile.", op.where)
        if "elf_file" in op.attributes and not op.body[1:]:
            cause = f"the core of {tile} runs {op.text('elf_file')}, whose lock steps are not in the file."
            design.undecided.append(Problem("unknown", cause, "Write those steps into its body.", where=op.where))
        taken.add(tile.site)


def _allocation(design: ProgramDesign, op: Op) -> Allocation:
    """`(%tile, MM2S, 0)`, or until December 2025 `(MM2S, 0, column)`."""
    if unquoted(op.argument(0)[0]).startswith("%"):
        tile, direction, number = design.tile(op, op.operand()), op.argument(1), op.argument(2)
    else:
        direction, number, site = op.argument(0), op.argument(1), Site(op.integer(op.argument(2)), 0)
        tile = next((tile for tile in design.tiles if tile.site == site), ProgramTile("shim", *site, op.where))
    if tile.kind != "shim" or op.flag("plio"):
        raise not_modelled(op, "an allocation that is not an interface tile's DMA", "Name a tile in row 0.")
    channel = design.channel(tile, is_s2mm(op, direction), op.integer(number), op.where, design.symbol(op.symbol()))
    return Allocation(channel, packet_id_in(op, op.items))


def _read_dma(design: ProgramDesign, op: Op) -> None:
    values = ChainMap[str, object]({}, design.values)

    def resolve(user: Op, items: Items) -> int:
        value = values.get(items[0]) if items and isinstance(items[0], str) else None
        return value if isinstance(value, int) else user.integer(items)

    for each in op.body:
        known = _declare_value(design, each, values) or each.name[0] == "^"
        if not known and each.name not in _IN_A_DMA:
            raise not_modelled(each)
    read_tile_dma(design, op, values, resolve)


def _largest_acquires(design: ProgramDesign, cores: Sequence[Op]) -> Counter[tuple[str, Site]]:
    most = Counter[tuple[str, Site]]()
    for core in cores:
        site, ops = design.tile(core, core.operand()).site, list(core.walk())
        called = {op.symbol() for op in ops if op.name in CALLS} & design.functions.keys()
        for op in (*ops, *(each for name in called for each in design.functions[name].walk())):
            if op.name == "aie.objectfifo.acquire":
                most[op.symbol(), site] = max(most[op.symbol(), site], min(op.integer(op.argument(1)), 64))
    return most
