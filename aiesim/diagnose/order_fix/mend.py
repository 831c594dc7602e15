"""Tries the candidates on the compiled design, and gives each failed order check the one that mends it."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from aiesim.access.respell import as_tilings
from aiesim.access.spellings import Order, Rearrange
from aiesim.access.synthesis.search import synthesise
from aiesim.checks.contents import Contents, untimed_failures
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.result import Check, Fix
from aiesim.compile.connectivity import connected
from aiesim.diagnose.design import Design
from aiesim.diagnose.order_fix.candidates import Candidate, Change, Search
from aiesim.diagnose.overlays import together
from aiesim.errors import InputError
from aiesim.formats.cpp.write import tilings_cpp
from aiesim.formats.yaml.write import flow
from aiesim.scenario.ports import node_of

_MOST_TRIES = 6
_MOST_SHOWN = 2  # changes in a message


@dataclass(eq=False)
class _Fault:
    """Order checks that share a buffer or a source."""

    search: Search
    names: set[str]  # at which they, and the hazards of their buffers, can fail
    candidates: Iterator[Candidate]
    mend: Candidate = ()

    def causes(self, check: Check) -> bool:
        names = {check.at, node_of(check.at)} if check.kind == "hazard" else {check.at}
        return not check.ok and check.decided and check.kind in ("order", "hazard") and bool(names & self.names)


def with_order_fixes(design: Design, contents: Contents) -> list[Check]:
    """The checks of `contents`. Those of order that a pattern can mend say which, and propose it."""
    faults = [fault for checks in contents.misordered for fault in _faults(design, checks)]
    faults = [each for each in faults if any(each.causes(check) and check.kind == "order" for check in contents.checks)]
    for _ in range(_MOST_TRIES):
        trying = {fault: found for fault in faults if not fault.mend and (found := next(fault.candidates, None))}
        if not trying:
            break
        _try(design, trying)
    checks = list(contents.checks)
    for fault in faults:
        checks = [_told(check, fault) if check.kind == "order" and fault.causes(check) else check for check in checks]
    return checks


def _faults(design: Design, checks: list[OrderCheck]) -> Iterator[_Fault]:
    def shared(check: OrderCheck) -> list[str]:
        sources = check.path.sources if isinstance(check, Contiguous) else ()
        return [*(name for kind, name in check.path.scales if kind == "buffer"), *(each.name for each in sources)]

    first: dict[str, OrderCheck] = {}
    for group in connected(checks, [(first.setdefault(name, each), each) for each in checks for name in shared(each)]):
        search, names = Search(design, group), {name for each in group for name in (each.expected.at, *shared(each))}
        yield _Fault(search, names, search.candidates())


def _try(design: Design, trying: dict[_Fault, Candidate]) -> None:
    """All at once, since compiling a design takes longer than moving its data."""
    amended = design.amended(together(map(_fix, trying.values())).overlay)
    try:
        failures = untimed_failures(amended.scenario, amended.machine) if amended else None
    except InputError:
        failures = None
    for fault, candidate in trying.items():
        if failures is not None and not any(map(fault.causes, failures)):
            fault.mend = candidate


def _fix(candidate: Candidate) -> Fix:
    return together(Fix(_why(change), change.port.overlay(change.patterns)) for change in candidate)


def _why(change: Change) -> str:
    port = change.port
    if change.edit:
        return f"{change.edit} in the {port.key} pattern of {port.port.name}"
    return f"give {port.port.name} {port.key}: {flow(change.patterns if change.patterns[1:] else change.patterns[0])}"


def _told(check: Check, fault: _Fault) -> Check:
    if not fault.mend:
        impossible = fault.search.impossible[:1]
        return replace(check, message=check.message + "".join(f"\nFor that order, {each}" for each in impossible))
    lines = [check.message.partition("\n")[0]]
    for change in fault.mend[:_MOST_SHOWN]:
        why, where = _why(change), change.port.where
        lines.append(f"{where}{': ' if where else ''}{'to' if where else 'To'} mend it, {why}.{_in_cpp(change)}")
    if more := fault.mend[_MOST_SHOWN:]:
        lines.append(f"The fix changes {len(more)} more of that buffer's ports.")
    ports = [change.port.port.name for change in fault.mend]
    nodes = (*dict.fromkeys(map(node_of, ports)), *ports)
    return replace(check, message="\n".join(lines), nodes=nodes, proposals=(_fix(fault.mend),))


def _in_cpp(change: Change) -> str:
    port = change.port.port
    spelt = [
        synthesise(each, port).tilings if isinstance(each, Order | Rearrange) else as_tilings(each, port.shape)
        for each in change.patterns
    ]
    if not all(spelt):
        return ""
    tilings = tilings_cpp([tiling for each in spelt for tiling in each or ()])
    return " In C++:\n" + textwrap.indent(f"adf::{change.port.key}_access({port.name}) = {tilings};", "  ")
