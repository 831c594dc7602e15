"""Who uses each buffer, as far as that tells what a core does with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.code.structure import CALLS
from aiesim.frontends.mlir_aie.design import DeclaredBuffer, DmaChannel, ProgramDesign
from aiesim.machine.core import CorePort
from aiesim.machine.host import WriteWord


class Usage:
    def __init__(
        self,
        design: ProgramDesign,
        cores: Sequence[Op],
        locking: set[Op],
        fifos: Iterable[str],
        parameters: list[WriteWord],
    ) -> None:
        """`parameters` holds those that the host sets; a value of None is one that cannot be relied on."""
        self.design, self.locking, self.fifos = design, locking, list(fifos)
        channels = design.channels.values()
        self.filled = {bd.buffer for channel in channels if channel.writes for bd in channel.bds}
        self.emptied = {bd.buffer for channel in channels if not channel.writes for bd in channel.bds}
        moves = [(bd.buffer, bd.addressing.base) for channel in channels for bd in channel.bds]
        self.moved_in_parts = {buffer for buffer, base in moves if base}
        self._cores: dict[str, set[Op]] = defaultdict(set)
        self._stored: set[str] = set()
        for core in cores:
            self._note_uses(core, core, set())
        self._parameters: dict[tuple[str, int], set[int | None]] = defaultdict(set)
        for write in parameters:
            self._parameters[write.buffer, write.word].add(write.value)
        self.set_by_host = {write.buffer for write in parameters}
        # By lock, and by whether the core acquires it: the port that explicit locks and a BD ring amount to.
        self.ports = {key: port for channel in channels for key, port in self._ring_port(channel).items()}

    def _note_uses(self, core: Op, code: Op, called: set[str]) -> None:
        for op in code.walk():
            for buffer in (*map(self.design.values.get, op.operands), *self.design.declared_in_cores.get(op, ())):
                if isinstance(buffer, DeclaredBuffer):
                    self._cores[buffer.name].add(core)
                    self._stored.update([buffer.name] if op.name.endswith("store") else [])
            if op.name in CALLS and (name := op.symbol()) in self.design.functions and name not in called:
                called.add(name)
                self._note_uses(core, self.design.functions[name], called)

    def is_private(self, name: str) -> bool:
        """Whether one core alone uses it. What is no buffer of the design is on that core's stack."""
        others = name in self.filled or name in self.set_by_host
        return name not in self.design.buffers or (not others and len(self._cores[name]) == 1)

    def private(self, core: Op) -> list[DeclaredBuffer]:
        names = [name for name, cores in self._cores.items() if core in cores and self.is_private(name)]
        return [self.design.buffers[name] for name in names]

    def written_by_kernels(self, buffer: DeclaredBuffer) -> bool | None:
        """The file does not say. A kernel is taken to write what a DMA empties, and to read what another fills."""
        if buffer.name in self.emptied:
            return True
        return False if buffer.name in self.filled or buffer.name in self.set_by_host or buffer.initial else None

    def parameter(self, buffer: str, word: int) -> int | None:
        """Its value, if the host gives it only one and nobody else changes it."""
        values = self._parameters.get((buffer, word), set())
        changed = buffer in self._stored or buffer in self.filled
        words = len(values) == 1 and self.design.buffers[buffer].type.dtype.name.endswith("int32")
        return next(iter(values)) if words and not changed else None

    def _ring_port(self, channel: DmaChannel) -> dict[tuple[str, bool], CorePort]:
        bds = channel.bds
        locks = {(bd.acquire, bd.release) for bd in bds}
        acquire, release = locks.pop() if len(locks) == 1 else (None, None)
        if channel.tile.kind != "compute" or not acquire or not release or (acquire.value, release.value) != (-1, 1):
            return {}
        first = self.design.buffers[bds[0].buffer].type
        if any(bd.addressing.length != first.words or self.design.buffers[bd.buffer].type != first for bd in bds):
            return {}
        buffers = tuple(bd.buffer for bd in bds)
        port = CorePort(
            channel.name, not channel.writes, "buffer", first.words, buffers, dtype=first.dtype, where=channel.where
        )
        return {(release.lock, True): port, (acquire.lock, False): port}
