"""What the hardware would be loaded with."""

from collections.abc import Sequence
from typing import Any

from aiesim.compile.compiled import Compiled
from aiesim.compile.pipeline import compile_scenario
from aiesim.diagnose.placement import as_placed
from aiesim.phrases import listed
from aiesim.report.machine.data import machine_data
from aiesim.report.machine.text import machine_text
from aiesim.scenario.documents import program_path
from aiesim.scenario.load import Overlay, Settings, load
from aiesim.scenario.model import Scenario


class MachineProgram:
    """`str()` gives the listing. If it is not `ok`, there is no program, and `problems` says why."""

    def __init__(self, compiled: Compiled, remark: str = "") -> None:
        self._compiled, self._remark = compiled, remark
        self.ok = compiled.machine is not None
        self.problems = [str(problem) for problem in (*compiled.problems, *compiled.undecided)]

    def to_dict(self) -> dict[str, Any]:
        compiled = self._compiled
        return {
            "device": compiled.device.name,
            "aie_clock_mhz": float(compiled.clock / 10**6),
            "problems": self.problems,
            **(machine_data(compiled.machine) if compiled.machine else {}),
        }

    def __str__(self) -> str:
        if self._compiled.machine:
            text = machine_text(self._compiled.machine)
        else:
            text = "\n\n".join([f"There is no program for {self._compiled.device.name}.", *self.problems]) + "\n"
        return f"{self._remark}\n\n{text}" if self._remark else text


def machine_program(
    scenario: Overlay | Scenario, overlays: Sequence[Overlay] = (), *, set: Settings = ()
) -> MachineProgram:
    """The tiles, buffers, locks, BDs, core programs and routes of a design. It is placed as `run` places it."""
    if program := program_path(scenario):
        from aiesim.frontends.mlir_aie.lowering import lower_program
        from aiesim.frontends.mlir_aie.source import read_programs

        texts, overlay = read_programs(program, overlays, set)
        first, *others = (text.label for text in texts)
        remark = f"This is {first}. The file also has {listed(others)}: choose with --set host.sequence=NAME."
        return MachineProgram(lower_program(texts[0], overlay).compiled, remark if others else "")
    return MachineProgram(compile_scenario(as_placed(load(scenario, overlays, set))))
