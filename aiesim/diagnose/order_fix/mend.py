"""Tries the candidates on the compiled design, and gives each failed order check the one that mends it."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from aiesim.access.respell import as_tilings
from aiesim.access.spellings import Order, Rearrange
from aiesim.access.synthesis.search import synthesise
from aiesim.checks.contents import Contents, untimed_failures
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.result import Check, Fix
from aiesim.connectivity import connected
from aiesim.diagnose.design import Design
from aiesim.diagnose.order_fix.candidates import Change, Changes, PatternSearch
from aiesim.diagnose.overlays import together
from aiesim.errors import InputError
from aiesim.formats.cpp.write import tilings_cpp
from aiesim.formats.yaml.write import flow_patterns
from aiesim.phrases import listed
from aiesim.scenario.ports import node_of

_MOST_TRIES = 6
_MOST_COMPILES = 15  # in one try
_MOST_SHOWN = 2  # changes in a message


@dataclass(eq=False)
class _Fault:
    """Order checks that share a buffer or a source."""

    search: PatternSearch
    names: set[str]  # at which they, and the hazards of their buffers, can fail
    candidates: Iterator[Changes]
    mend: Changes = ()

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
    checks, mends = list(contents.checks), [change for fault in faults for change in fault.mend]
    proposals = (_fix(mends),) if mends else ()
    for fault in faults:
        failed = [place for place, check in enumerate(checks) if check.kind == "order" and fault.causes(check)]
        for place in failed:
            checks[place] = _told(checks[place], fault, proposals, checks[failed[0]].at if place != failed[0] else "")
    return checks


def _faults(design: Design, checks: list[OrderCheck]) -> Iterator[_Fault]:
    def shared(check: OrderCheck) -> list[str]:
        sources = check.path.sources if isinstance(check, Contiguous) else ()
        return [*(name for kind, name in check.path.scales if kind == "buffer"), *(each.name for each in sources)]

    first: dict[str, OrderCheck] = {}
    for group in connected(checks, [(first.setdefault(name, each), each) for each in checks for name in shared(each)]):
        search = PatternSearch(design, group)
        names = {name for each in group for name in (each.expected.at, *shared(each))}
        yield _Fault(search, names, search.candidates())


def _try(design: Design, trying: dict[_Fault, Changes]) -> None:
    """All at once, since compiling takes longer than moving data. Then in halves, lest one illegal change hide all."""
    groups = [list(trying)]
    for group in islice(groups, _MOST_COMPILES):
        failures = _failures(design, [change for fault in group for change in trying[fault]])
        if failures is not None:
            for fault in group:
                if not any(map(fault.causes, failures)):
                    fault.mend = trying[fault]
        elif half := len(group) // 2:
            groups += [group[:half], group[half:]]


def _failures(design: Design, changes: Sequence[Change]) -> list[Check] | None:
    """None if the design cannot be run or checked with these changes."""
    amended = design.amended(_fix(changes).overlay)
    try:
        return untimed_failures(amended.scenario, amended.machine) if amended else None
    except InputError:
        return None


def _fix(changes: Sequence[Change]) -> Fix:
    """Like changes of several ports are told once."""
    alike: dict[str, list[Change]] = {}
    for change in changes:
        alike.setdefault(_why(change, ""), []).append(change)
    whys = {key: _why(own[0], listed([each.port.port.name for each in own], 3)) for key, own in alike.items()}
    return together(Fix(whys[key], each.port.overlay(each.patterns)) for key, own in alike.items() for each in own)


def _why(change: Change, ports: str) -> str:
    if change.edit:
        return f"{change.edit} in the {change.port.key} pattern of {ports}"
    return f"give {ports} {change.port.key}: {flow_patterns(change.patterns)}"


def _told(check: Check, fault: _Fault, proposals: tuple[Fix, ...], told_at: str) -> Check:
    """`told_at` is the place of a check whose message has the change already."""
    if not fault.mend:
        impossible = fault.search.impossible[:1]
        return replace(check, message=check.message + "".join(f"\nFor that order, {each}" for each in impossible))
    cause, _, suspects = check.message.rpartition("\n")
    lines = [cause] if all(change.port.patterns for change in fault.mend) else [cause, suspects]
    if told_at:
        lines.append(f"The change that mends the order at {told_at} mends this too.")
    else:
        for change in fault.mend[:_MOST_SHOWN]:
            lead = f"{change.port.where}: to" if change.port.where else "To"
            lines.append(f"{lead} mend it, {_why(change, change.port.port.name)}.{_in_cpp(change)}")
        if more := [change.port.port.name for change in fault.mend[_MOST_SHOWN:]]:
            lines.append(f"Also change {listed(more, 3)}, as the fix does.")
        if others := fault.search.taken_as_right(fault.mend):
            lines.append(
                f"This takes the pattern of {listed(others, 3)} as right. If the mistake is there, this only makes up "
                "for it, and the order between the buffers is wrong. A same_as check between them would tell."
            )
    ports = [change.port.port.name for change in fault.mend]
    nodes = (*dict.fromkeys(map(node_of, ports)), *ports)
    return replace(check, message="\n".join(lines), nodes=nodes, proposals=proposals)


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
