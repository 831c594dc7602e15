"""The changes that a user can make, each as a sentence's clause and an overlay."""

from collections.abc import Iterable
from typing import Any

from aiesim.checks.buffers import BufferUse
from aiesim.checks.result import Fix
from aiesim.diagnose.design import Design
from aiesim.phrases import listed

_MOST_CLAUSES = 2


def together(fixes: Iterable[Fix]) -> Fix:
    """All of them at once."""
    overlay: dict[str, Any] = {}
    clauses: dict[str, None] = {}
    for fix in fixes:
        overlay = _merged(overlay, fix.overlay)
        clauses[fix.why] = None
    if len(clauses) <= _MOST_CLAUSES:
        return Fix(("; also " if any(", and " in clause for clause in clauses) else " and ").join(clauses), overlay)
    return Fix(f"{next(iter(clauses))}, and make {len(clauses) - 1} more such changes", overlay)


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def more_copies(design: Design, buffer: BufferUse, copies: int) -> Fix:
    if buffer.label in design.scenario.buffers:
        overlay = {"buffers": {buffer.label: {"num_buffers": copies}}}
        return Fix(f"give {buffer.label} num_buffers: {copies}", overlay)
    ports, single = [], False
    for ref in map(design.wiring.port, buffer.ports):
        kernel, side = design.scenario.kernels[ref.node], f"{ref.direction}puts"
        change: dict[str, Any] = {"num_buffers": copies}
        if getattr(kernel, side)[ref.index].single_buffer:
            change, single = {"single_buffer": None} | (change if copies > 2 else {}), True
        ports.append(Fix("", {"kernels": {ref.node: {side: {str(ref.index): change}}}}))
    names = listed(buffer.ports)
    why = f"remove single_buffer from {names}" if single and copies == 2 else f"give {names} num_buffers: {copies}"
    return Fix(why, together(ports).overlay)


def deeper_fifo(design: Design, source: str, target: str, words: int) -> Fix:
    name = design.wiring.name
    place = [(name(start), name(end)) for start, end in design.wiring.ends].index((source, target))
    return Fix(
        f"set fifo_depth: {words} from {source} to {target}", {"connections": {str(place): {"fifo_depth": words}}}
    )


def own_read_ports(design: Design, broadcasts: list[str]) -> Fix:
    """Each consumer of these read ports of shared buffers gets one to itself."""
    wiring, connections = design.wiring, design.scenario.connections
    split = [wiring.port(name) for name in broadcasts]
    ports = {ref.node: len(wiring.ports(ref.node, "out")) for ref in split}
    changes: dict[str, dict[str, Any]] = {}
    seen = set()
    for place, (ref, _) in enumerate(wiring.ends):
        if ref.node not in ports:
            continue
        change = changes[str(place)] = {"from": wiring.name(ref)}  # a bare name would become ambiguous
        if ref in split and ref in seen:
            change |= {"from": f"{ref.node}.out[{ports[ref.node]}]", "read_channel": None}
            ports[ref.node] += 1
        stating = [each for each, ends in zip(connections, wiring.ends, strict=True) if ends[0] == ref and each.read]
        if ref in split and stating and not connections[place].read:
            change["read"] = stating[0].model_dump(mode="json", include={"read"}, exclude_defaults=True)["read"]
        seen.add(ref)
    why = f"give each kernel its own read port of {listed(list(ports))}, not the broadcast from {listed(broadcasts)}"
    return Fix(why, {"connections": changes})
