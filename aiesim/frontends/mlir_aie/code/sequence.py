"""The runtime sequence: the host's transfers, tokens and BD ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul

from aiesim.device.dtypes import WORD_BYTES
from aiesim.errors import suggest
from aiesim.formats.mlir.patterns import WrittenBd, decode_memcpy
from aiesim.formats.mlir.syntax import Op, after, groups, unquoted
from aiesim.formats.mlir.types import Memref, memref, memrefs
from aiesim.frontends.mlir_aie.blocks import blocks_of
from aiesim.frontends.mlir_aie.code.interpreter import Interpreter
from aiesim.frontends.mlir_aie.code.registers import Registers
from aiesim.frontends.mlir_aie.code.structure import parameters
from aiesim.frontends.mlir_aie.design import (
    Allocation,
    BufferPart,
    DeclaredBuffer,
    DeclaredLock,
    DmaChannel,
    ProgramDesign,
)
from aiesim.frontends.mlir_aie.dma.chains import (
    ChainReader,
    bd_numbers,
    check_bd_number,
    checked_repeat,
    split_iteration,
)
from aiesim.frontends.mlir_aie.operands import is_s2mm, packet_id_in
from aiesim.frontends.mlir_aie.refusals import Illegal, not_modelled
from aiesim.machine.dma import Bd, Task
from aiesim.machine.host import HostOp, HostWrite, Push, SetLock, Sync, WriteBd, WriteWord
from aiesim.machine.memory import Site
from aiesim.scenario.limits import MAX_LOCK_VALUE

_PASSED_OVER = (
    "memref.assume_alignment",
    "memref.get_global",
    "aiex.sync_scratchpad_parameters_from_host",
    "cf.assert",
)
_FEWER = (
    "Await or free earlier tasks first. Transfers that differ by a constant offset need only one BD: "
    "give it a fourth size and stride, and a repeat_count."
)


@dataclass(eq=False)
class _Configured:
    channel: DmaChannel
    task: Task
    numbers: list[int]  # of the BDs that it has not given back


@dataclass
class HostSequence:
    ops: list[HostOp] = field(default_factory=list)
    writes: list[HostWrite] = field(default_factory=list)
    arguments: list[DeclaredBuffer] = field(default_factory=list)
    starts: dict[str, str] = field(default_factory=dict)  # by line: how a memcpy's offsets add up
    reloads: bool = False  # it loads the configuration afresh for each dispatch


class SequenceReader(Interpreter):
    unknown_fix = "If it is an argument of the sequence, give its value: --set host.arguments.NAME=4."

    def __init__(self, design: ProgramDesign, op: Op, chain_ops: Mapping[str, Op], own_name: str) -> None:
        super().__init__(design)
        self.op, self.chain_ops, self.own_name = op, chain_ops, own_name
        self.sequence, self.registers = HostSequence(), Registers(design)
        self._in_use: dict[Site, set[int]] = {}

    def read(self, scalars: Mapping[str, int]) -> HostSequence:
        """`scalars` has the values of scalar arguments, and the elements that are allocated for buffers."""
        for entry in self.op.arguments:
            name, types = unquoted(entry[0]).lstrip("%"), memrefs(self.op, entry, unsized=True)
            if types:
                allocated = Memref((max(scalars[name], 1),), types[0].dtype) if name in scalars else types[0]
                buffer = self.design.add_buffer(DeclaredBuffer(name, None, allocated, self.op.where))
                self.sequence.arguments.append(buffer)
            self.values[f"%{name}"] = buffer if types else scalars.get(name)
        if (ending := self.run(self.op.body)) and ending.name.startswith("cf."):
            raise not_modelled(ending)
        self.registers.finish()
        return self.sequence

    def effect(self, op: Op) -> list[object]:
        name = op.name.replace(".ipu.", ".npu.").removeprefix("aiex.")
        if name in ("dma_configure_task", "dma_configure_task_for", "dma_start_bd_chain", "dma_start_bd_chain_for"):
            return [self._configure(op)]
        if name in ("dma_start_task", "dma_await_task", "dma_free_task"):
            self._use_task(op)
        elif name == "npu.dma_memcpy_nd":
            self._memcpy(op)
        elif name == "npu.dma_wait":
            self._sync(self._allocation(op, op.text("symbol")).channel, op)
        elif name == "npu.sync":
            self._sync_by_place(op)
        elif name == "npu.rtp_write" or (name == "npu.write32" and "buffer" in op.attributes):
            self._parameter(op)
        elif name == "set_lock":
            self._set_lock(op)
        elif name == "npu.load_pdi" and not self.sequence.ops and not self.sequence.writes:
            self.sequence.reloads = op.text("device_ref") == self.own_name
            self.registers.other_configuration = None if self.sequence.reloads else op
        elif op.name in ("memref.cast", "memref.assume_alignment"):
            return self.operands(op)
        elif op.name in ("memref.subview", "memref.reinterpret_cast", "memref.view"):
            return [self._part(op)]
        elif op.name not in _PASSED_OVER and not op.name.startswith("aie.trace"):
            self.registers.write(op, self.known)
        return []

    def _part(self, op: Op) -> BufferPart:
        """Transfers state their own strides, so only where a view begins counts."""
        whole, kind, lists = self.value(op, (op.operand(),)), memref(op, op.items), op.groups("[")
        buffer, start = whole if isinstance(whole, BufferPart) else (whole, 0)
        offsets = [self.known(op, entry) for entry in lists[0].entries] if lists else []
        if op.name == "memref.subview":
            dense = len(offsets) == len(kind.shape) and (len(offsets) == 1 or not isinstance(whole, BufferPart))
            offsets = [sum(map(mul, offsets, kind.strides))] if dense else []
        if not isinstance(buffer, DeclaredBuffer) or len(offsets) != 1:
            raise not_modelled(op, "this view", "Give the transfer the argument itself, and an offset.")
        words, rest = divmod(offsets[0] * kind.dtype.bytes, WORD_BYTES)
        if rest or words < 0:
            cause = (
                f"this view begins at byte {words * WORD_BYTES + rest} of {buffer.name}, which is not one of its words."
            )
            raise Illegal("tiling", cause, f"Begin it at a multiple of {WORD_BYTES} bytes.", op.where)
        return BufferPart(buffer, words + (0 if op.name == "memref.reinterpret_cast" else start))

    def _allocation(self, op: Op, symbol: str) -> Allocation:
        allocations = self.design.allocations
        if found := allocations.get(symbol) or allocations.get(symbol.removesuffix("_shim_alloc")):
            return found
        cause = f"names @{symbol}, which is no objectFIFO at an interface tile and no shim_dma_allocation."
        raise op.error(cause, suggest(symbol, allocations))

    def _is_trace(self, channel: DmaChannel) -> bool:
        return channel.writes and (channel.tile.site, channel.number) in self.registers.trace_channels

    def _memcpy(self, op: Op) -> None:
        allocation = self._allocation(op, op.text("metadata"))
        if self._is_trace(channel := allocation.channel):
            return
        written, offsets = decode_memcpy(op, self.known)
        runs, stated = written.dimensions[0].size, packet_id_in(op, op.items)
        reader, place = ChainReader(self.design, channel, self.values, self.known, in_task=True), len(channel.bds)
        buffer, addressing = reader.encode(op, *split_iteration(op, written, None))
        packet_id = None if channel.writes else allocation.packet_id if stated is None else stated
        channel.bds.append(Bd(buffer, addressing, packet_id=packet_id, where=op.where))
        number = check_bd_number(op, self.design, channel, op.number("id"))
        self.sequence.writes.append(WriteBd(len(self.sequence.ops), channel.name, place, number, op.where))
        runs = checked_repeat(op.where, self.design, channel, runs)
        self._push(op, channel, Task(place, runs, channel.writes or op.flag("issue_token")))
        self.sequence.starts[op.where] = _start(written, offsets)

    def _configure(self, op: Op) -> _Configured | None:
        given: dict[str, object] = {}
        body: Sequence[Op] = op.body
        place = op.arguments
        if "bd_chain" in op.name:
            if op.symbol() not in self.chain_ops:
                raise op.error(f"names @{op.symbol()}, which is no aie.bd_chain.", suggest(op.symbol(), self.chain_ops))
            chain = self.chain_ops[op.symbol()]
            given = dict(zip(parameters(chain), self.operands(op), strict=False))
            body, place = chain.body, [entry for group in groups(after(op.items, "on"), "(") for entry in group.entries]
        if op.name.endswith("_for"):
            allocation = self._allocation(
                op, op.symbols[1] if "bd_chain" in op.name and op.symbols[1:] else op.symbol()
            )
        elif len(place) < 3:
            raise op.error("needs (tile, direction, channel).")
        else:
            tile = self.design.tile(op, unquoted(place[0][0]))
            allocation = Allocation(self.design.channel(tile, is_s2mm(op, place[1]), op.integer(place[2]), op.where))
        if self._is_trace(channel := allocation.channel):
            return None
        outer, self.values = self.values, self.values.new_child(given)
        self.run([each for each in body if each.name.startswith(("arith.", "index."))])
        stated, blocks, first = packet_id_in(op, op.items), blocks_of(body), len(channel.bds)
        packet_id = allocation.packet_id if stated is None else stated
        reader = ChainReader(self.design, channel, self.values, self.known, True, packet_id)
        transfers = reader.follow(blocks, next(iter(blocks)), {}) if blocks else []
        self.values = outer
        if not transfers or len(transfers) < sum(each.name == "aie.dma_bd" for each in body):
            raise op.error("needs one chain of BDs, from its first block on.", "Join its blocks with aie.next_bd.")
        stated_repeat = op.attributes.get("repeat_count") or after(op.items, "repeat")
        runs = checked_repeat(op.where, self.design, channel, self.known(op, stated_repeat or (0,)) + 1)
        configured = _Configured(channel, Task(first, runs, op.flag("issue_token")), self._numbers(channel, transfers))
        for at, (number, transfer) in enumerate(zip(configured.numbers, transfers, strict=True), first):
            self.sequence.writes.append(WriteBd(len(self.sequence.ops), channel.name, at, number, transfer.where))
        if "bd_chain" in op.name:
            self._push(op, channel, configured.task)
        return configured

    def _numbers(self, channel: DmaChannel, transfers: list[Op]) -> list[int]:
        """As the compiler hands them out: those that are stated, and then the lowest that are free."""
        tile, dma = channel.tile, self.design.dma(channel.tile)
        in_use, numbers = self._in_use.setdefault(tile.site, set()), dict[Op, int]()
        for op in sorted(transfers, key=lambda op: "bd_id" not in op.attributes):
            free = next((number for number in bd_numbers(self.design, channel) if number not in in_use), -1)
            numbers[op] = op.number("bd_id", free)
            if numbers[op] < 0:
                cause = f"the tasks on {tile} need {dma.pool_bds + 1} BDs at once, but it has {dma.pool_bds}."
                raise Illegal("resources", cause, _FEWER, op.where, channel.name)
            if numbers[op] in in_use:
                cause = f"BD {numbers[op]} of {tile} still belongs to another task."
                raise Illegal("resources", cause, "Await or free that task first, or use another bd_id.", op.where)
            in_use.add(numbers[op])
        return [numbers[op] for op in transfers]

    def _use_task(self, op: Op) -> None:
        configured = self.value(op, (op.operand(),))
        if configured is None and self.registers.trace_channels:
            return
        if not isinstance(configured, _Configured):
            raise op.error(f"names {op.operand()}, which is not a task.", "Name the result of a dma_configure_task.")
        if op.name == "aiex.dma_start_task":
            self._push(op, configured.channel, configured.task)
            return
        if op.name == "aiex.dma_await_task":
            self._sync(configured.channel, op)
        self._in_use[configured.channel.tile.site].difference_update(configured.numbers)
        configured.numbers = []

    def _push(self, op: Op, channel: DmaChannel, task: Task) -> None:
        self.sequence.ops.append(Push(channel.name, task, op.where))

    def _sync(self, channel: DmaChannel, op: Op) -> None:
        if not self._is_trace(channel):
            self.sequence.ops.append(Sync(channel.name, op.where))

    def _sync_by_place(self, op: Op) -> None:
        keys = ("column", "row", "direction", "channel", "column_num", "row_num")
        given = [op.argument(at) if op.arguments else (op.number(key),) for at, key in enumerate(keys)]
        column, row, direction, number, columns, rows = (self.known(op, items) for items in given)
        sites = [Site(column + c, row + r) for c in range(min(columns, 64)) for r in range(min(rows, 16))]
        for site in sites:
            tile = next((tile for tile in self.design.tiles if tile.site == site), None)
            if tile is None or direction not in (0, 1):
                raise op.error(f"waits for tile({site.column},{site.row}), which is not declared, or has no direction.")
            self._sync(self.design.channel(tile, direction == 0, number, op.where), op)

    def _parameter(self, op: Op) -> None:
        name = op.text("buffer") or op.text("buffer_sym_name") or op.symbol()
        if name not in self.design.buffers:
            raise op.error(f"names @{name}, which is not a buffer.", suggest(name, self.design.buffers))
        given = op.arguments[-2:] if op.arguments[1:] else [(op.number("address"),), (op.number("value"),)]
        word, value = self.known(op, given[0]), self.value(op, given[1])
        word //= 4 if op.name.endswith("write32") else 1
        if not 0 <= word < (words := self.design.buffers[name].type.words):
            cause = f"the host writes word {word} of {name}, which has {words}."
            raise Illegal("tiling", cause, "Make the buffer larger, or correct the index.", op.where)
        known = value if isinstance(value, int) else None
        self.sequence.writes.append(WriteWord(len(self.sequence.ops), name, word, known, op.where))

    def _set_lock(self, op: Op) -> None:
        lock, value = self.value(op, (op.operand(),)), self.known(op, op.argument(1))
        if not isinstance(lock, DeclaredLock) or not 0 <= value <= MAX_LOCK_VALUE:
            raise op.error(f"needs a lock, and a value from 0 to {MAX_LOCK_VALUE}.")
        self.sequence.ops.append(SetLock(lock.name, value, op.where))


def _start(written: WrittenBd, offsets: tuple[int, ...]) -> str:
    terms = [f"{offset} × {each.stride}" for offset, each in zip(offsets, written.dimensions, strict=True) if offset]
    rule = f"It starts at element {written.offset:,}, since each offset is multiplied by its stride"
    return f"{rule}: {' + '.join(terms)}. " if terms else ""
