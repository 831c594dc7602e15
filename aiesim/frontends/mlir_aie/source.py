"""Reads a file, and finds the device and the runtime sequences in it."""

from dataclasses import dataclass
from pathlib import Path

from aiesim.errors import InputError, suggest
from aiesim.formats.files import read_text
from aiesim.formats.mlir.parse import MAX_BYTES, parse_mlir
from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.frontends.mlir_aie.refusals import not_modelled

MAX_OPS = 200_000  # that are written in a device
_SEQUENCES = ("aie.runtime_sequence", "aiex.runtime_sequence")


@dataclass(frozen=True)
class ProgramText:
    device: Op
    sequences: dict[str, Op]

    @property
    def name(self) -> str:
        return next(iter(self.device.symbols), "main")

    def chosen(self, overlay: ProgramOverlay) -> list[str | None]:
        """The sequences to check. None stands for a program without any."""
        if (name := overlay.host.sequence) is None:
            return [*self.sequences] or [None]
        if name not in self.sequences:
            cause = f"the program has no runtime sequence {name}."
            raise InputError(cause, suggest(name, self.sequences) or "Remove it.", overlay.where("host", "sequence"))
        return [name]


def read_program(path: Path) -> ProgramText:
    ops = [op for top in parse_mlir(read_text(path, MAX_BYTES), str(path)).ops for op in top.walk()]
    if len(ops) > MAX_OPS:
        raise InputError(f"the program has over {MAX_OPS:,} ops.", "Write its repetitions as loops.", str(path))
    for op in ops:
        if op.generic and op.name.startswith(("aie.", "aiex.")):
            raise op.error("is in MLIR's generic form.", "Print the module as aie-opt does by default.")
        if op.name == "aiex.configure":
            raise not_modelled(op)
    devices = [ProgramText(op, _sequences(op)) for op in ops if op.name == "aie.device"]
    if not devices:
        raise InputError("the file holds no aie.device.", "Give what `python design.py` prints.", f"{path}:1")
    chosen = [each for each in devices if each.sequences] or [each for each in devices if each.device.body] or devices
    if chosen[1:]:
        raise not_modelled(
            chosen[1].device, "several devices with programs in one file", "Give each a file of its own."
        )
    return chosen[0]


def _sequences(device: Op) -> dict[str, Op]:
    """Until July 2024 a sequence was a function."""
    found: dict[str, Op] = {}
    for op in device.body:
        older = op.name == "func.func" and any(each.name.startswith(("aiex.npu.", "aiex.ipu.")) for each in op.walk())
        if op.name in _SEQUENCES or older:
            name = next(iter(op.symbols), "sequence")
            found[name if name not in found else f"{name}_{len(found)}"] = op
    return found
