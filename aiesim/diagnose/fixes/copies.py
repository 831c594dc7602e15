"""A second copy in place of a PL FIFO, for a source that has to wait while a single buffer is read."""

from collections.abc import Iterator

from aiesim.checks.buffers import buffer_uses
from aiesim.checks.result import Fix, Result
from aiesim.diagnose.design import Design
from aiesim.diagnose.overlays import more_copies, together


def copy_fixes(design: Design, result: Result) -> Iterator[list[Fix]]:
    """One kind: for the buffers that those sources fill, or else for all of their graphs."""
    machine = design.machine
    failed = {check.at for check in result.checks if check.kind == "budget" and not check.ok}
    waiting = {name for name, budget in result.budgets.items() if name in failed and budget.fifo_depth_needed}
    graphs = [graph for graph in machine.graphs if not waiting.isdisjoint(graph.actors)]
    singles = [use for graph in graphs for use in buffer_uses(machine, graph).values() if use.alternates]
    fed = {route.target for route in machine.routes if route.source in waiting}
    nearest = [use for use in singles if any(writer.actor in fed for writer in use.writers)]
    choices = [singles] if nearest == singles else [nearest, singles]
    yield [together(more_copies(design, use, 2) for use in uses) for uses in choices if uses]
