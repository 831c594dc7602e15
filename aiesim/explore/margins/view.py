"""Margins for people. Kernels with the same figures share a row."""

from rich.console import Group, RenderableType
from rich.text import Text

from aiesim.explore.display import Shown, status, table
from aiesim.explore.figures import first_failure
from aiesim.explore.margins.result import KernelMargin, Margins
from aiesim.phrases import listed, plural


class ShownMargins(Margins, Shown):
    def __rich__(self) -> RenderableType:
        return _render(self)


def _render(margins: Margins) -> RenderableType:
    word, _, rest = margins.result.headline.partition(" ")
    parts: list[RenderableType] = [status(word, f" {rest}"), Text()]
    if margins.min_aie_clock_mhz is None:
        return Group(*parts, Text(f"{first_failure(margins.result)}\n\nOnly a design that passes has margins."))
    alike: dict[KernelMargin, list[str]] = {}
    for name, kernel in margins.kernels.items():
        alike.setdefault(kernel, []).append(name)
    if alike:
        rows = (
            [listed(names, 3), f"{k.cycles:,}", _most(k.max_cycles, k.cycles), _most(k.max_cycles_together, k.cycles)]
            for k, names in alike.items()
        )
        parts += [table(("Kernel", "Cycles", "Most, alone", "Most, all together"), rows), Text()]
    now, lowest = margins.result.aie_clock_mhz, margins.min_aie_clock_mhz
    clock = f"The array clock may fall from {now:g} MHz to {lowest:g} MHz ({lowest / now - 1:+.1%})."
    return Group(*parts, Text(f"{clock}\nSimulated {plural(margins.simulated, 'design')}."))


def _most(most: int | None, now: int) -> str:
    return "no limit" if most is None else f"{most:,} ({most / now - 1:+.1%})" if now else f"{most:,}"
