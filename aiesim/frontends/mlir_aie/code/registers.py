"""Tells a runtime sequence's trace set-up, which is passed over, from other register writes."""

from aiesim.device.model import TileType
from aiesim.formats.mlir.patterns import Resolve
from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.design import ProgramDesign
from aiesim.frontends.mlir_aie.refusals import not_modelled
from aiesim.frontends.mlir_aie.tiles import rows_of
from aiesim.machine.memory import Site

# Counters, timers, events and trace units, and the choice of the ports that they watch (AM025).
_EVENTS = (range(0x31000, 0x31600), range(0x34000, 0x35000), range(0x3FF00, 0x3FF08))
_REGISTERS: dict[TileType, tuple[range, ...]] = {
    "compute": (*_EVENTS, range(0x11000, 0x11100), range(0x14000, 0x15000)),
    "memory": (range(0x91000, 0x91100), range(0x94000, 0x95000), range(0xA06A0, 0xA06A4), range(0xB0F00, 0xB0F08)),
    "shim": _EVENTS,
}
_SHIM_BDS, _BD_BYTES = 0x1D000, 0x20
_S2MM_CONTROL, _CHANNEL_BYTES = 0x1D200, 8  # each channel's control register, and then its task queue


class Registers:
    def __init__(self, design: ProgramDesign) -> None:
        self.device = design.device
        targets = (target for flow in design.flows if flow.source.bundle == "trace" for target in flow.targets)
        self.trace_channels = {(target.tile.site, target.number) for target in targets if target.bundle == "dma"}
        self.other_configuration: Op | None = None  # the last that was loaded, if it is not the program's own
        self._unexplained: dict[tuple[Site, int], Op] = {}  # BDs that no trace channel has been started on
        self._started: set[tuple[Site, int]] = set()

    def write(self, op: Op, resolve: Resolve) -> None:
        """Refuses any op that is not trace set-up."""

        def stated(key: str, place: int) -> int:
            return op.number(key) if key in op.attributes else resolve(op, op.argument(place))

        name = op.name.rpartition(".")[2]
        if name in ("writebd", "writebd_shimtile"):
            self._unexplained[Site(op.number("column"), op.number("row", 0)), op.number("bd_id")] = op
            return
        if name not in ("write32", "maskwrite32", "address_patch"):
            raise not_modelled(op)
        address = op.number("addr") if name == "address_patch" else stated("address", 0)
        site = Site(op.number("column", address >> 25), op.number("row", address >> 20 & 0x1F))
        register = address & 0xFFFFF
        channel, queue = divmod(register - _S2MM_CONTROL, _CHANNEL_BYTES)
        if name == "address_patch":
            self._unexplained.setdefault((site, (register - _SHIM_BDS) // _BD_BYTES), op)
        elif (site, channel) in self.trace_channels:
            self._started.update([(site, stated("value", 1) & 0xF)] if queue else [])
        elif not any(
            site.row in rows_of(self.device, kind) and register in registers
            for kind, ranges in _REGISTERS.items()
            for registers in ranges
        ):
            raise not_modelled(op)

    def finish(self) -> None:
        refused = [self.other_configuration, *(op for bd, op in self._unexplained.items() if bd not in self._started)]
        if op := next(filter(None, refused), None):
            raise not_modelled(op)
