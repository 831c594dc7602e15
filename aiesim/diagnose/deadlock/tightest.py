"""Deadlocks that only long routes hide. AMD's tools choose their own routes, which may hold fewer words."""

from dataclasses import replace

from aiesim.checks.result import Check
from aiesim.diagnose.deadlock.explain import explain_deadlocks
from aiesim.diagnose.design import Design
from aiesim.engine.options import Options
from aiesim.engine.simulate import simulate

_WHY = (
    "This happens on the shortest routes that the pins allow (--set routes=shortest). The routes that aiesim found "
    "hold enough words to hide it, but AMD's compiler may choose others."
)


def deadlocks_on_short_routes(design: Design) -> list[Check]:
    compiled = design.compiled
    if compiled.tightest is None:
        return []
    recording = simulate(compiled.tightest, compiled.conditions, Options(rates_only=True))
    if not any(record.halt for record in recording.graphs.values()):
        return []
    tightest = design.amended({"routes": "shortest"})
    assert tightest
    return [replace(check, message=f"{check.message}\n{_WHY}") for check in explain_deadlocks(tightest, recording)]
