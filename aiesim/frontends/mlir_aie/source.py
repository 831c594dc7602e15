"""Reads a file, and finds the device and the runtime sequences in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aiesim.errors import InputError, suggest
from aiesim.formats.files import read_text
from aiesim.formats.mlir.parse import MAX_BYTES, parse_mlir
from aiesim.formats.mlir.syntax import Op
from aiesim.frontends.mlir_aie.code.structure import parameters
from aiesim.frontends.mlir_aie.overlay import INLINE, ProgramOverlay, load_overlay
from aiesim.frontends.mlir_aie.refusals import check_attributes, not_modelled
from aiesim.scenario.documents import Overlay, Settings

MAX_SEQUENCES = 32
_SEQUENCES = ("aie.runtime_sequence", "aiex.runtime_sequence")


@dataclass(frozen=True)
class ProgramText:
    """One device, and the one of its runtime sequences that is to be checked."""

    device: Op
    sequences: dict[str, Op]
    chosen: str | None  # None if it has none

    @property
    def name(self) -> str:
        return next(iter(self.device.symbols), "main")

    @property
    def sequence(self) -> Op | None:
        return None if self.chosen is None else self.sequences[self.chosen]

    @property
    def label(self) -> str:
        return f"{self.name}.{self.chosen}" if self.device.symbols and self.chosen else self.chosen or self.name


def read_programs(
    path: Path, overlays: Sequence[Overlay], settings: Settings
) -> tuple[list[ProgramText], ProgramOverlay]:
    """One for each runtime sequence that the overlay leaves to check."""
    ops = [op for top in parse_mlir(read_text(path, MAX_BYTES), str(path)).ops for op in top.walk()]
    for op in ops:
        if op.generic and op.name.startswith(("aie.", "aiex.")):
            raise op.error("is in MLIR's generic form.", "Print the module as aie-opt does by default.")
        if op.name == "aiex.configure":
            raise not_modelled(op)
        check_attributes(op)
    devices = {op: _sequences(op) for op in ops if op.name == "aie.device"}
    if not devices:
        raise InputError("the file holds no aie.device.", "Give what `python design.py` prints.", f"{path}:1")
    texts = [ProgramText(device, sequences, name) for device, sequences in devices.items() for name in sequences]
    texts = texts or [ProgramText(device, {}, None) for device in [each for each in devices if each.body] or devices]
    overlay = load_overlay(path, overlays, settings)
    _check_names(overlay, "functions", "function", [INLINE, *(op.symbol() for op in ops if op.name == "func.func")])
    _check_names(overlay, "objectfifos", "objectFIFO", [op.symbol() for op in ops if op.name == "aie.objectfifo"])
    if (name := overlay.host.sequence) is not None:
        labels = [text.label for text in texts]
        if not (texts := [text for text in texts if name in (text.label, text.chosen, text.name)]):
            cause = f"the program has no runtime sequence {name}."
            raise InputError(cause, suggest(name, labels), overlay.where("host", "sequence"))
    if len(texts) > MAX_SEQUENCES:
        cause = f"the file has {len(texts)} sequences or devices to check, and the limit is {MAX_SEQUENCES}."
        raise InputError(cause, "Choose one with --set host.sequence=NAME.", str(path))
    arguments = [name.lstrip("%") for text in texts if text.sequence for name in parameters(text.sequence)]
    for name in sorted({*overlay.host.arguments, *overlay.host.partly_written} - set(arguments)):
        fix = suggest(name, arguments) or "Remove it."
        raise InputError(f"the runtime sequence has no argument {name}.", fix, overlay.where("host"))
    return texts, overlay


def _check_names(overlay: ProgramOverlay, key: str, noun: str, known: list[str]) -> None:
    for name in getattr(overlay, key):
        if name not in known:
            fix = suggest(name, known) or "Remove it."
            raise InputError(f"the program has no {noun} {name}.", fix, overlay.where(key, name))


def _sequences(device: Op) -> dict[str, Op]:
    """Until July 2024 a sequence was a function."""
    found: dict[str, Op] = {}
    for op in device.body:
        older = op.name == "func.func" and any(each.name.startswith(("aiex.npu.", "aiex.ipu.")) for each in op.walk())
        if op.name in _SEQUENCES or older:
            name = next(iter(op.symbols), "sequence")
            found[name if name not in found else f"{name}_{len(found)}"] = op
    return found
