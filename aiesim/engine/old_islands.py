"""Times every island of a program, and those that are alike only once."""

from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from functools import cache, partial
from typing import Any

from aiesim.device.model import Device
from aiesim.engine.observation import IslandTiming
from aiesim.engine.simulation import Options, Simulation
from aiesim.mapping.program import Actor, Island, Site

PARALLEL_WORDS = 1 << 27  # a few seconds of simulation, which repays starting a process on each core


@cache
def _timed_fields(kind: type) -> tuple[str, ...] | None:
    """None for a plain value. Any field counts unless it is marked, so that a new one cannot be forgotten."""
    if not is_dataclass(kind) or (kind.__hash__ is not object.__hash__ and kind is not Site):
        return None
    return tuple(field.name for field in fields(kind) if not field.metadata.get("untimed"))


def first_column(island: Island) -> int:
    return min((m.site.column for graph in island.graphs for m in graph.memories if m.site), default=0)


def signature(island: Island, logged: Collection[Actor] = ()) -> tuple[object, ...]:
    """Equal for islands that differ only in names, values and how far east they lie."""
    numbers: dict[int, int] = {id(island): 0}
    parts: list[Any] = [island]
    flat: list[object] = []
    west = first_column(island)
    for part in parts:
        for name in _timed_fields(part.__class__) or ():
            value = getattr(part, name)
            if isinstance(value, list):
                flat.append(len(value))
            for item in value if isinstance(value, list) else (value,):
                if _timed_fields(item.__class__) is None:
                    flat.append(item - west if name == "column" else item)
                    continue
                if id(item) not in numbers:
                    numbers[id(item)] = len(parts)
                    parts.append(item)
                flat.append((type(item), numbers[id(item)]))
    flat += [memory.read_only for graph in island.graphs for memory in graph.memories]  # follows from untimed values
    return (*flat, *(actor in logged for graph in island.graphs for actor in graph.actors))


def time_islands(
    islands: list[Island],
    device: Device,
    options: Options,
    logged: Collection[Actor] = (),
    progress: Callable[[float], None] | None = None,
) -> list[IslandTiming]:
    keys = [number if options.full else signature(island, logged) for number, island in enumerate(islands)]
    distinct = dict(zip(reversed(keys), reversed(islands), strict=True))

    if options.full and len(distinct) > 1 and sum(map(_words, islands)) > PARALLEL_WORDS:
        return _in_parallel(islands, device, options, logged, progress)

    def share(done: int, part: float) -> None:
        assert progress
        progress((done + part) / len(distinct))

    timings = {
        key: Simulation(island, device, options, logged, progress and partial(share, done)).run()
        for done, (key, island) in enumerate(distinct.items())
    }
    return [timings[key] for key in keys]


def _words(island: Island) -> int:
    return sum(graph.stream_words * graph.iterations for graph in island.graphs)


def _time(island: Island, device: Device, options: Options, logged: Collection[Actor]) -> IslandTiming:
    return Simulation(island, device, options, logged).run()


def _in_parallel(
    islands: list[Island],
    device: Device,
    options: Options,
    logged: Collection[Actor],
    progress: Callable[[float], None] | None,
) -> list[IslandTiming]:
    from joblib import Parallel, cpu_count, delayed

    own = [{actor for graph in island.graphs for actor in graph.actors if actor in logged} for island in islands]
    jobs = [delayed(_time)(island, device, options, actors) for island, actors in zip(islands, own, strict=True)]
    timings = []
    for timing in Parallel(n_jobs=min(cpu_count(), len(jobs)), return_as="generator", batch_size=1)(jobs):
        timings.append(timing)
        if progress:
            progress(len(timings) / len(jobs))
    return timings
