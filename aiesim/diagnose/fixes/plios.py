"""The clocks or the widths with which PLIOs that are too slow would carry their graph's rate."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from aiesim.checks.budget import plio_load
from aiesim.checks.result import Bottleneck, Fix
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import together
from aiesim.diagnose.rate_margin import pl_ports
from aiesim.engine.steady_state import due_period
from aiesim.machine.program import Graph
from aiesim.phrases import listed
from aiesim.scenario.interleave import Interleave
from aiesim.scenario.nodes import Terminal


def _clocks_needed(design: Design, graph: Graph) -> dict[str, str]:
    """By PLIO whose own clock is too low. Each is rounded up to whole kHz."""
    machine, clocks = design.machine, {}
    if due := due_period(machine, graph):
        for plio in pl_ports(machine, graph):
            if not plio.gmio and (load := plio_load(plio, due)) > 1:
                kilohertz = math.ceil(machine.clock / plio.pace.period * load / 1000)
                clocks[plio.name] = f"{kilohertz / 1000:.12g} MHz"
    return clocks


def _terminal(design: Design, name: str) -> Terminal:
    return design.scenario.sources.get(name) or design.scenario.sinks[name]


def _clocked_by_fold(design: Design, names: list[str]) -> Interleave | None:
    """The θ-fold, unless an overlay has given one of these PLIOs a clock of its own."""
    block = design.interleave
    return block if block and all(_terminal(design, name).clock == block.pl_clock for name in names) else None


def with_clock_needed(limit: Bottleneck, design: Design, graph: Graph) -> Bottleneck:
    clocks = _clocks_needed(design, graph)
    if limit.name not in clocks:
        return limit
    clock, others = clocks.pop(limit.name), list(clocks)
    if block := _clocked_by_fold(design, [limit.name]):  # where a wider PLIO would only carry more instances
        fix = f"With theta: {block.theta:g}, it must send its beats at {clock}. Raise pl_clock to that, or lower theta."
    else:
        fix = f"It needs a clock of {clock}, or a greater width."
        fix += f" The clock of {listed(others, 3)} is too low as well." if others else ""
    return replace(limit, fix=fix)


def plio_fixes(design: Design) -> Iterator[list[Fix]]:
    """Two kinds: a higher clock for each PLIO that is too slow, and twice the width."""
    by_clock = defaultdict[str, list[str]](list)
    for graph in design.machine.graphs:
        for name, clock in _clocks_needed(design, graph).items():
            by_clock[clock].append(name)
    names = [name for names in by_clock.values() for name in names]
    if _clocked_by_fold(design, names):
        yield [Fix(f"raise the PL clock (pl_clock: {each})", {"interleave": {"pl_clock": each}}) for each in by_clock]
    elif by_clock:
        yield [together(_setting(design, names, "clock", clock) for clock, names in by_clock.items())]
        by_width = defaultdict[int, list[str]](list)
        for name in names:
            by_width[2 * _terminal(design, name).width].append(name)
        yield [together(_setting(design, names, "width", width) for width, names in by_width.items())]


def _setting(design: Design, names: list[str], key: str, value: object) -> Fix:
    overlay = defaultdict[str, dict[str, object]](dict)
    for name in names:
        overlay["sources" if name in design.scenario.sources else "sinks"][name] = {key: value}
    return Fix(f"give {listed(names, 4)} {key}: {value}", dict(overlay))
