"""A plan for people: the winner, what else could be had, and how sure that is."""

from rich.console import Group, RenderableType
from rich.text import Text

from aiesim.explore.display import Shown, status, table
from aiesim.explore.planning.result import Plan, PlannedDesign
from aiesim.phrases import duration, plural
from aiesim.report.terminal import headline
from aiesim.scenario.units import FREQUENCY

_HEADINGS = ("Kernels", "Tiles", "PLIOs", "Bits", "MHz", "Theta", "Batch", "Calls", "Idle", "Latency", "Margin")
_GROUP = (
    "The PL must send {group} successive samples of an instance together, and gets them back so. That takes storage "
    "for each instance, and its wait is not in the latency. State group: 1 to plan without it."
)
_INCOMPLETE = "The search reached its limit, and left some designs untried. State more choices to narrow it."


class ShownPlan(Plan, Shown):
    def __rich__(self) -> RenderableType:
        return _render(self)


def _render(plan: Plan) -> RenderableType:
    parts: list[RenderableType] = []
    if plan.limit:
        parts.append(status("FAIL:", f" nothing fits. The limit is {plan.limit.name}: {plan.limit.message}"))
    if best := plan.best:
        used = best.resources
        cost = f" {plural(used.kernels, 'kernel')}, {plural(used.memory_tiles, 'memory tile')} and "
        cost += f"{used.plio_in} + {used.plio_out} PLIOs, with a margin of {best.margin:.1%}."
        parts += [status("PLAN:", cost), headline(best.result), Text()]
        parts += [Text(f"warning: {warning}\n", "yellow") for warning in best.warnings[:1]]
        grouped = "group" in best.choices
        if grouped:
            parts.append(Text(_GROUP.format(group=best.choices["group"]) + "\n"))
        headings = (*_HEADINGS, "Group") if grouped else _HEADINGS
        parts += [table(headings, (_row(design)[: len(headings)] for design in plan.designs), left=0), Text()]
        note = "The first row is the plan, and each other is better in some way."
        note += " The margin is the array's: faster samples would also need faster PL clocks."
        note += f" Simulated {plural(plan.simulated, 'design')}."
        if any(design.warnings for design in plan.designs):
            note += " A * marks a design with warnings."
        parts.append(Text(note))
    if not plan.complete:
        parts.append(Text(_INCOMPLETE, "yellow"))
    return Group(*parts)


def _row(design: PlannedDesign) -> list[str]:
    chosen = design.choices
    return [
        f"{'*' if design.warnings else ''}{design.cost.kernels}",
        *map(str, design.cost[1:]),
        str(chosen["plio_width"]),
        f"{float(FREQUENCY.parse(chosen['pl_clock'])) / 1e6:.5g}",
        *(str(chosen[key]) for key in ("theta", "batch", "kernel_interleave", "unused")),
        duration(design.latency_ns * 1e-9),
        f"{design.margin:.1%}",
        str(chosen.get("group", 1)),
    ]
