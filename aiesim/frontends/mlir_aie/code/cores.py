"""A core's body, reduced to its lock steps, its calls, and the cells that they touch."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from aiesim.errors import Problem, suggest
from aiesim.formats.mlir.syntax import Op, after, tokens, unquoted
from aiesim.formats.mlir.types import dense_integers, memref
from aiesim.frontends.mlir_aie.code.arguments import KernelArguments
from aiesim.frontends.mlir_aie.code.loops import CoreControl, NeverEnds
from aiesim.frontends.mlir_aie.code.origins import PortOrigins
from aiesim.frontends.mlir_aie.code.structure import CALLS, parameters
from aiesim.frontends.mlir_aie.code.usage import Usage
from aiesim.frontends.mlir_aie.code.views import View
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, FifoPort, ProgramDesign, ProgramTile
from aiesim.frontends.mlir_aie.operands import decode_use_lock
from aiesim.frontends.mlir_aie.overlay import INLINE, ProgramOverlay
from aiesim.frontends.mlir_aie.refusals import PLACE_THEM, Illegal, Undecidable, not_modelled
from aiesim.machine.core import Core, Move, Routine, StepLoop, Touch
from aiesim.machine.memory import LockOp

_MAX_CALL_DEPTH = 8
_MAX_KNOWN = 64  # elements of a buffer whose initial values are followed
_RESHAPES = ("cast", "reinterpret_cast", "view", "collapse_shape", "expand_shape", "reshape", "memory_space_cast")
_STREAMS = ("aie.get_stream", "aie.put_stream", "aie.get_cascade", "aie.put_cascade")
_HARMLESS = ("aie.event", "aie.debug", "aiex.read_scratchpad_parameter", "memref.dim", "memref.dealloc")


@dataclass(frozen=True)
class _Held:
    """The objects that a core holds of one objectFIFO."""

    first: int = 0  # the place of the oldest among the port's buffers
    count: int = 0


class CoreReader(CoreControl):
    def __init__(self, design: ProgramDesign, op: Op, usage: Usage, overlay: ProgramOverlay) -> None:
        super().__init__(design, usage.locking)
        self.op, self.usage, self.overlay = op, usage, overlay
        self.origins, self.arguments = PortOrigins(overlay), KernelArguments(overlay)
        self.tile = design.tile(op, op.operand())
        self.name = f"core({self.tile.column},{self.tile.row})"
        self._held: dict[FifoPort, _Held] = {}
        self._routines: dict[str, str] = {}  # where each is first called
        self._depth = 0
        for buffer in usage.private(op):
            if buffer.type.elements <= _MAX_KNOWN and (initial := dense_integers(buffer.initial)):
                self.memory |= {(buffer.name, n): initial[n % len(initial)] for n in range(buffer.type.elements)}

    def read(self) -> Core:
        """If it cannot be decided, that is noted in the design, and the core does nothing."""
        try:
            with suppress(NeverEnds):
                self.run_body(self.op.body)
            self.steps.close()
        except Undecidable as doubt:
            self.design.undecided.append(replace(doubt.problem, at=self.name))
            self.steps.items.clear()
        routines = [Routine(f"{self.name}.{name}", (), where=where) for name, where in self._routines.items()]
        if (ports := self.origins.ports()) and not routines:
            routines = [Routine(self.name, (), where=self.op.where)]
        if routines:
            routines[-1] = replace(routines[-1], ports=ports)
        return Core(self.name, tuple(routines), StepLoop(tuple(self.steps.items)), site=self.tile.site)

    def warnings(self) -> Iterator[Problem]:
        """A core that does no work at all is a sketch, or is there to drain a stream."""
        for port in self.origins.unused_inputs if self._routines else ():
            cause = f"{self.name} acquires objects of {port}, but never gives one to a function or loads from one."
            yield Problem("hazard", cause, "Check the arguments of its calls.", port, self.op.where)

    def held(self) -> Hashable:
        return frozenset((port, held) for port, held in self._held.items() if held != _Held())

    def effect(self, op: Op) -> list[object]:
        if op in self.design.declared_in_cores:
            return self.design.declared_in_cores[op]
        if op.name == "aie.objectfifo.acquire":
            return self._acquire(op)
        if op.name == "aie.objectfifo.subview.access":
            return [self._object(op)]
        if op.name in CALLS:
            return self._call(op)
        if op.name == "aie.objectfifo.release":
            self._release(op)
        elif op.name == "aie.use_lock":
            self._use_lock(op)
        elif op.name in _STREAMS:
            cause = f"{self.name} uses {op.name}, and a core's streams and cascades are not modelled."
            raise Undecidable(cause, "Check the design with buffers in their place.", op.where)
        elif op.name.lower().startswith(("aie.", "aiex.")) and op.name not in _HARMLESS:
            raise not_modelled(op)
        elif op.name == "scf.execute_region":
            return self.run_body(op.body)
        elif op.regions and op in self.locking:
            raise not_modelled(op, "lock operations within it", "Use scf.for, scf.while and scf.if.")
        elif op.regions:
            self._other(op)
            return self._look_at(op, 1, certain=False)
        elif op.name not in _HARMLESS:
            return self._other(op)
        return []

    def _port(self, op: Op) -> tuple[FifoPort, int]:
        side, count = unquoted(op.argument(0)[0]), self.known(op, op.argument(1))
        if side not in ("Produce", "Consume") or not 0 <= count <= 64:
            raise op.error("needs (Produce or Consume, a number of objects up to 64).")
        if port := self.design.fifo_ports.get((op.symbol(), side == "Produce", self.tile.site)):
            return port, count
        if op.symbol() not in self.usage.fifos:
            raise op.error(f"names @{op.symbol()}, which is not an objectFIFO.", suggest(op.symbol(), self.usage.fifos))
        cause = f"{self.name} cannot {side.lower()} {op.symbol()}: it is not at an end that has buffers."
        raise Illegal("placement", cause, "Use it from the tile that it names. A link's tile cannot use it.", op.where)

    def _acquire(self, op: Op) -> list[object]:
        port, count = self._port(op)
        held, name, buffers = self._held.get(port, _Held()), port.port.name, port.port.buffers
        self.origins.acquired(port.port, more := max(0, count - held.count))
        if more:
            operation = LockOp(port.acquires, -more * port.scale, name, op.where) if port.acquires else None
            self.steps.acquire(operation, () if port.port.output else (Move(name, port.port.words),) * more, op.where)
            self._held[port] = _Held(held.first, count)
        objects = [self.design.buffers[buffers[(held.first + place) % len(buffers)]] for place in range(count)]
        views = [View.whole(buffer.name, buffer.type, port.port.output) for buffer in objects]
        return [tuple(views)] if "!aie.objectfifosubview" in op.items else [*views]

    def _object(self, op: Op) -> object:
        views, places = self.value(op, (op.operand(),)), op.groups("[")
        place = op.integer(places[0].items if places else ())
        if not isinstance(views, tuple) or not 0 <= place < len(views):
            raise op.error(f"takes object {place}, which was not acquired.", "Acquire more, or count from 0.")
        return views[place]

    def _release(self, op: Op) -> None:
        port, count = self._port(op)
        held, name = self._held.get(port, _Held()), port.port.name
        if count > held.count:
            cause = f"{self.name} releases {count} of {op.symbol()}, but holds {held.count}."
            raise Illegal("resources", cause, "Acquire each object before it is released.", op.where, self.name)
        self.origins.released(port.port, count)
        self._held[port] = _Held((held.first + count) % len(port.port.buffers), held.count - count)
        operation = LockOp(port.releases, count * port.scale, name, op.where) if port.releases else None
        self.steps.release(operation, (Move(name, port.port.words),) * count if port.port.output else (), op.where)

    def _use_lock(self, op: Op) -> None:
        if (lock := self.value(op, (op.operand(),))) is None:
            self.known(op, (op.operand(),))
        acquires, operation = decode_use_lock(op, lock, self.known)
        self._check_sees(op.where, operation.lock, self.design.locks[operation.lock].tile)
        moves: tuple[Move, ...] = ()
        if port := self.usage.ports.get((operation.lock, acquires)):
            operation = replace(operation, port=port.name)
            (self.origins.acquired if acquires else self.origins.released)(port, abs(operation.value))
            moves = (Move(port.name, port.words),) * abs(operation.value) if acquires != port.output else ()
        (self.steps.acquire if acquires else self.steps.release)(operation, moves, op.where)

    def _check_sees(self, where: str, name: str, tile: ProgramTile | None) -> None:
        if self.design.placement_counts and not (tile and self.tile.sees(tile)):
            cause = f"{self.name} cannot address {name}, which is in {tile or 'external memory'}."
            if tile and (tile.logical or self.tile.logical):
                raise Undecidable(cause, PLACE_THEM, where)
            raise Illegal("placement", cause, "A core addresses its own memory, and that north, south and west.", where)

    def _view(self, op: Op, operand: str) -> View | None:
        value = self.values.get(operand)
        if isinstance(value, DeclaredBuffer):
            self._check_sees(op.where, value.name, value.tile)
            return View.whole(value.name, value.type, self.usage.written_by_kernels(value))
        return value if isinstance(value, View) else None

    def _views(self, op: Op) -> list[View]:
        return [view for operand in op.operands if (view := self._view(op, operand))]

    def _call(self, op: Op) -> list[object]:
        name = op.symbol()
        if name not in self.design.functions:
            raise op.error(f"names @{name}, which is not declared.", suggest(name, self.design.functions))
        function = self.design.functions[name]
        if function in self.locking or (function.body[1:] and name not in self.overlay.functions):
            if self._depth == _MAX_CALL_DEPTH:
                raise not_modelled(op, f"calls nested over {_MAX_CALL_DEPTH} deep", "Write a loop.")
            self.origins.call(name, [])
            outer = self.values
            self.values = outer.new_child(dict(zip(parameters(function), self.operands(op), strict=False)))
            self._depth += 1
            results = self.run_body(function.body)
            self.values, self._depth = outer, self._depth - 1
            return results
        calls, cycles = self.times or 1, self.overlay.cycles(name) or 0
        arguments = [self._view(op, operand) for operand in op.operands]
        ports = [self.origins.port_of(view.buffer) if view else None for view in arguments]
        touches = [
            self._kernel_touch(view, op) for view in self.arguments.call(name, arguments, ports, op.where) if view
        ]
        self.origins.call(name, ports)
        self.design.calls[f"{self.name}.{name}", op.where] = calls
        self._work(name, calls * cycles + (calls - 1) * self.design.device.timing.call_cycles, touches, op)
        return []

    def _kernel_touch(self, view: View, op: Op) -> Touch:
        self._forget(view.buffer)
        certain = self.certain and view.written is not None and view.buffer not in self.usage.moved_in_parts
        return view.touch(view.written is not False, op.where, certain)

    def _work(self, routine: str, cycles: int, touches: list[Touch], op: Op) -> None:
        self._routines.setdefault(routine, op.where)
        if routine == INLINE:
            self.origins.call(INLINE, [self.origins.port_of(touch.buffer) for touch in touches])
        shared = tuple(touch for touch in touches if touch.buffer in self.design.buffers)
        self.steps.work(f"{self.name}.{routine}", cycles, shared, op.where, enters=routine != INLINE)

    def _other(self, op: Op) -> list[object]:
        """An op of `memref`, `vector` or any other dialect."""
        short, views = op.name.rpartition(".")[2], self._views(op)
        if short in ("alloca", "alloc"):
            self._forget(op.where)
            return [View.whole(op.where, memref(op, op.items), True)]
        if not views:
            return []
        view = views[0]
        subscripts = [[self.value(op, e) if len(e) == 1 else None for e in group.entries] for group in op.groups("[")]
        if op.name == "memref.subview":
            return [view.part(*subscripts) if len(subscripts) == 3 else view.blurred()]
        if short in _RESHAPES:
            result = after(op.items, "to")[-2:]
            dense = short != "view" and "memref" in result and not {"strided", "?"} & {*tokens(result)}
            return [view.reshaped(memref(op, result)) if dense else view.blurred()]
        if short == "assume_alignment":
            return [view]
        if op.name in ("memref.load", "affine.load", "memref.store", "affine.store"):
            return self._load_or_store(op, view.part(subscripts[0]) if subscripts else view.blurred())
        if short == "copy":
            touches = [each.touch(place > 0, op.where, self.certain) for place, each in enumerate(views)]
        elif any(word in short for word in ("load", "read", "store", "write")):
            touches = [each.touch("store" in short or "write" in short, op.where, False) for each in views]
        else:
            touches = [self._kernel_touch(each, op) for each in views]
        for touch in (touch for touch in touches if touch.writes):
            self._forget(touch.buffer)
        self._work(INLINE, self._inline_cycles(), touches, op)
        return []

    def _load_or_store(self, op: Op, cell: View) -> list[object]:
        stores, key = op.name.endswith("store"), (cell.buffer, cell.cells.low)
        exact = cell.certain and cell.cells.low == cell.cells.high
        self._work(INLINE, self._inline_cycles(), [cell.touch(stores, op.where, self.certain)], op)
        if not stores:
            parameter = self.usage.parameter(cell.buffer, cell.cells.low) if exact else None
            return [self.memory.get(key, parameter) if exact and not self.times else parameter]
        value = self.value(op, (op.operand(),))
        if not exact or self.times:
            self._forget(cell.buffer)
        elif isinstance(value, int) and self.usage.is_private(cell.buffer):
            self.memory[key] = value
        else:
            self.memory.pop(key, None)
        return []

    def _inline_cycles(self) -> int:
        return (self.times or 1) * (self.overlay.cycles(INLINE) or 0)

    def _forget(self, buffer: str) -> None:
        self.memory = {key: value for key, value in self.memory.items() if key[0] != buffer}
