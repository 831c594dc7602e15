"""Islands: the parts of a machine program that cannot delay each other, and which of them are alike."""

from collections.abc import Hashable
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from aiesim.connectivity import connected
from aiesim.machine.conditions import Conditions
from aiesim.machine.delays import columns_reached
from aiesim.machine.dma import Channel
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.memory import Site
from aiesim.machine.program import Actor, Machine, uses_external_memory

_KINDS = ("channels", "cores", "pl_ports", "arbiters", "routes")  # of the parts that are dealt out among the islands
_PLACE = ("site", "address", "number")  # the fields that say where a part lies


def islands(machine: Machine) -> list[Machine]:
    """Each is the graphs that meet at the banks of memory tiles, or in external memory."""
    first_at: dict[Site | None, int] = {}
    meetings = [
        (first_at.setdefault(memory, number), number)
        for number, graph in enumerate(machine.graphs)
        for name in graph.actors
        if name != HOST
        for memory in _memories(machine.actor[name], machine)
    ]
    groups = connected(range(len(machine.graphs)), meetings)
    if len(groups) == 1:
        return [machine]
    island_of = {name: place for place, group in enumerate(groups) for n in group for name in machine.graphs[n].actors}
    parts: list[dict[str, list[Any]]] = [{kind: [] for kind in _KINDS} for _ in groups]
    for kind in _KINDS:
        for part in getattr(machine, kind):
            parts[island_of[machine.owner[part.source] if kind == "routes" else part.name]][kind].append(part)
    found = []
    for place, (group, own) in enumerate(zip(groups, parts, strict=True)):
        actors, host = [*own["channels"], *own["cores"]], machine.host if island_of.get(HOST) == place else ()
        locks = [operation.lock for actor in actors for _, operation in actor.lock_operations()]
        locks += [command.lock for command in host if isinstance(command, SetLock)]
        island = replace(
            machine,
            graphs=tuple(machine.graphs[number] for number in group),
            buffers=tuple(machine.buffer[name] for name in dict.fromkeys(b for a in actors for b in a.buffers)),
            locks=tuple(machine.lock[name] for name in dict.fromkeys(locks)),
            host=host,
            **{kind: tuple(listed) for kind, listed in own.items()},  # type: ignore[arg-type]
        )
        found.append(island)
    return found


def _memories(actor: Actor, machine: Machine) -> list[Site | None]:
    """Those that it can meet others at. None stands for external memory."""
    if isinstance(actor, Channel) and actor.tile == "memory" and actor.site:
        return [Site(column, actor.site.row) for column in {actor.site.column, *columns_reached(actor, machine)}]
    return [None] if uses_external_memory(actor) else []


def for_timing(island: Machine) -> Machine:
    """Without the user's functions and samples, which another process may not be able to take."""
    cores = (replace(c, routines=tuple(replace(r, function="copy") for r in c.routines)) for c in island.cores)
    graphs = (replace(g, endpoints=tuple(replace(e, values=None) for e in g.endpoints)) for g in island.graphs)
    return replace(island, cores=tuple(cores), graphs=tuple(graphs))


class Likeness(NamedTuple):
    signature: Hashable  # equal for islands that differ only in names, values and how far east they lie
    names: list[str]  # those of like islands correspond, place by place
    west: int  # the column that the others are counted from


def signature(island: Machine, conditions: Conditions) -> Hashable:
    return likeness(island, conditions).signature


def likeness(island: Machine, conditions: Conditions) -> Likeness:
    """Every field counts unless it is marked, so that a new one cannot make two different islands look alike."""
    numbers: dict[str, int] = {}
    flat: list[object] = [island.device.name, island.clock, conditions.timing, conditions.slowest_banks]
    west = min(
        (channel.site.column for channel in island.channels if channel.tile == "memory" and channel.site), default=0
    )

    def walk(value: Any, named: bool) -> None:
        if isinstance(value, Site):
            flat.append((value.column - west, value.row))
        elif isinstance(value, tuple):
            flat.append(len(value))
            for item in value:
                walk(item, named)
        elif named:
            flat.append(numbers.setdefault(value, len(numbers)))
        elif timed := _timed_fields(value.__class__):
            flat.append(value.__class__)
            # Only a memory tile's banks are modelled, so where anything else lies cannot change its timing.
            placed = getattr(value, "tile", "memory") == "memory"
            for name, names in timed if placed else [each for each in timed if each[0] not in _PLACE]:
                walk(getattr(value, name), names)
        else:
            flat.append(value)

    for name, _ in _timed_fields(Machine):
        if name != "device":
            walk(getattr(island, name), False)
    flat += [(conditions.starts.get(name, 0), conditions.speeds.get(name, 1)) for name in numbers]
    return Likeness(tuple(flat), list(numbers), west)


@cache
def _timed_fields(kind: type) -> list[tuple[str, bool]]:
    """Of a part of the machine program, with whether each holds names. Anything else is a plain value."""
    if not (is_dataclass(kind) and kind.__module__.startswith("aiesim.machine.")):
        return []
    return [(f.name, bool(f.metadata.get("name"))) for f in fields(kind) if not f.metadata.get("untimed")]
