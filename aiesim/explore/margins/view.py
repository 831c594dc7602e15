"""Margins for people. Kernels with the same figures share a row."""

from rich.console import Group, RenderableType
from rich.text import Text

from aiesim.explore.display import Shown, table
from aiesim.explore.figures import first_failure
from aiesim.explore.margins.result import KernelMargin, Margins
from aiesim.phrases import listed, plural
from aiesim.report.alike import gathered
from aiesim.report.terminal import headline


class ShownMargins(Margins, Shown):
    def __rich__(self) -> RenderableType:
        return _render(self)


def _render(margins: Margins) -> RenderableType:
    parts: list[RenderableType] = [headline(margins.result), Text()]
    if margins.min_aie_clock_mhz is None:
        return Group(*parts, Text(f"{first_failure(margins.result)}\n\nOnly a design that passes has margins."))
    if kernels := margins.kernels:
        rows = (_row(names, kernels[names[0]]) for names in gathered(kernels, kernels.__getitem__))
        parts += [table(("Kernel", "Cycles", "Most, alone", "Most, all together"), rows), Text()]
    now, lowest = margins.result.aie_clock_mhz, margins.min_aie_clock_mhz
    clock = f"The array clock may fall from {now:g} MHz to {lowest:g} MHz ({lowest / now - 1:+.1%})."
    return Group(*parts, Text(f"{clock}\nSimulated {plural(margins.simulated, 'design')}."))


def _row(names: list[str], kernel: KernelMargin) -> list[str]:
    now = kernel.cycles
    return [listed(names, 3), f"{now:,}", _most(kernel.max_cycles, now), _most(kernel.max_cycles_together, now)]


def _most(most: int | None, now: int) -> str:
    if most is None:
        return "no limit"
    return f"{most:,} ({most / now - 1:+.1%})" if now else f"{most:,}"
