"""Reads a finished simulation's counters into an observation."""

from fractions import Fraction

import numpy as np

from aiesim.device.model import Device
from aiesim.engine.datapath.layout import Layout, call_steps, tag
from aiesim.engine.datapath.records import BLOCKED, NEVER, TAGS
from aiesim.engine.observation import Backlog, GraphTiming, IslandTiming, Stuck
from aiesim.engine.processes import Process
from aiesim.engine.steady import Snapshot, due_period, measured_period
from aiesim.mapping.program import Actor, Channel, Core, Graph, Kernel, KernelPort, PlPort


def kernel_cycles(kernel: Kernel, device: Device) -> int:
    """The cycles of one iteration's calls, with their overhead, if no stream holds them up."""
    timing = device.timing
    locks = sum(port.uses(kernel.calls) for port in kernel.ports if port.memory and port.locked)
    bodies = [max(kernel.cycles, call_steps(kernel.streams_in(call), device)) for call in kernel.stream_round]
    return kernel.calls * timing.call_cycles + locks * timing.port_cycles + sum(bodies) * kernel.calls // len(bodies)


def _moving(actor: Actor, layout: Layout, stalls: Fraction = Fraction(0)) -> Fraction:
    """The cycles that one iteration takes an actor that waits for nothing but so many cycles of memory stall."""
    device = layout.device
    if isinstance(actor, Core):
        return Fraction(sum(kernel_cycles(kernel, device) for kernel in actor.kernels))
    if isinstance(actor, PlPort) or actor.pace:
        assert actor.pace
        return max(actor.pace.cycles(actor.words), Fraction(actor.words, device.stream_words))
    jobs, gap = layout.runs[actor][0], int(layout.state.ports["gap"][layout.port[actor]])
    memory_side = actor.memory.fills * sum(end - first + device.timing.chain_cycles for first, end, _ in jobs)
    return max(memory_side + stalls, Fraction(actor.words + actor.memory.fills * gap * len(jobs), device.stream_words))


def summarise(
    island: IslandTiming, graphs: list[Graph], layout: Layout, window: tuple[Snapshot, Snapshot], latest: Snapshot
) -> None:
    earlier, later = window
    for number, (graph, timing) in enumerate(zip(graphs, island.graphs, strict=True)):
        iterations = later.completed[number] - earlier.completed[number]
        for actor, seen in zip(graph.actors, timing.actors, strict=True):
            port = layout.port[actor]
            seen.moving = _moving(actor, layout)
            seen.lock_stall = Fraction(int(later.lock_cycles[port] - earlier.lock_cycles[port]), iterations)
            seen.memory_stall = Fraction(int(later.lost[port] - earlier.lost[port]), iterations)
            seen.demand = _moving(actor, layout, seen.memory_stall)
        if timing.repeat:
            timing.period = Fraction(timing.repeat.cycles, timing.repeat.iterations)
        else:
            # No window is too short to show that a stage has more work than time.
            busiest = max(seen.moving for seen in timing.actors)
            timing.period = max(measured_period(timing.actors, timing.judged, due_period(graph)), busiest)
        for actor, seen in zip(graph.pl_ports, timing.actors, strict=False):
            if due := actor.pace.due_cycles(actor.words):
                seen.backlog = _backlog(layout, layout.port[actor], timing.period > due, window, latest)
    _conflicts(island, graphs, layout, window)


def _backlog(layout: Layout, port: int, grows: bool, window: tuple[Snapshot, Snapshot], latest: Snapshot) -> Backlog:
    (earlier, later), record = window, layout.state.ports[port]
    overrun_at = None if latest.overrun_at[port] == NEVER else int(latest.overrun_at[port])
    if overrun_at is None and grows and (growth := int(later.lag[port] - earlier.lag[port])) > 0:
        room = int(record["lag_limit"] - latest.max_lag[port])
        overrun_at = latest.cycle + room * (later.cycle - earlier.cycle) // growth
    return Backlog(int(latest.max_lag[port] // max(record["beat_cost"], 1)), grows, overrun_at)


def _conflicts(island: IslandTiming, graphs: list[Graph], layout: Layout, window: tuple[Snapshot, Snapshot]) -> None:
    (earlier, later), device = window, layout.device
    scale = 1000 / (later.cycle - earlier.cycle)
    by_tile = (later.conflicts - earlier.conflicts)[: layout.tiles * device.banks].reshape(layout.tiles, -1)
    for tile in np.flatnonzero(by_tile.any(axis=1)):
        row, column = divmod(int(tile), layout.columns)
        island.conflicts[column - 1, row] = (by_tile[tile] * scale).tolist()
    place = {actor: (g, a) for g, graph in enumerate(graphs) for a, actor in enumerate(graph.actors)}
    tagged = {(c.memory.site.row, c.memory.site.column, tag(c, device)): c for c in layout.banked if c.memory.site}
    collisions, reach = later.collisions - earlier.collisions, TAGS // (2 * device.memory.channels) // 2
    for port, winner_tag in np.argwhere(collisions).tolist():
        loser = layout.banked[port]
        site = loser.memory.site
        assert site
        columns = range(site.column - reach, site.column + reach + 1)
        winner = next(tagged[key] for column in columns if (key := (site.row, column, winner_tag)) in tagged)
        island.collisions[place[loser], place[winner]] = float(collisions[port, winner_tag] * scale)


def where_stuck(graph: Graph, processes: list[Process], timing: GraphTiming, layout: Layout) -> Stuck:
    state = layout.state
    first = layout.links.index(graph.links[0]) if graph.links else 0
    links = state.links[first : first + len(graph.links)]
    blocked = state.ports["state"] == BLOCKED
    starved = (
        blocked[links["consumer"]] & (links["consumer_needs"] != NEVER) & (links["consumer_needs"] > links["sent"])
    )
    full = blocked[links["producer"]] & (links["producer_needs"] != NEVER) & (links["producer_needs"] > links["taken"])
    released: list[int] = []
    waiting: list[int | None] = []
    for process, seen in zip(processes, timing.actors, strict=True):
        actor, port = process.actor, process.waiting
        jobs = len(layout.runs[actor][0]) if isinstance(actor, Channel) else 0
        released.append(
            process.iteration * actor.memory.fills + process.steps // jobs if isinstance(actor, Channel) else 0
        )
        if isinstance(actor, Core) and isinstance(port, KernelPort):
            waiting.append([p for kernel in actor.kernels for p in kernel.ports].index(port))
        else:
            waiting.append(None if port is None else 0)
        if process.log_start >= 0:  # what it moved of the iteration that it will never finish
            process.keep_log(int(state.ports["log"][process.port]) - process.log_start if blocked[process.port] else 0)
            seen.logs.append(np.concatenate(process.log))
    rings = [state.ring[link["ring"] : link["ring"] + link["mask"] + 1] for link in links]
    return Stuck(
        cycle=max((int(ring.max()) for ring in rings), default=0),
        steps=[(process.iteration, process.steps) for process in processes],
        released=released,
        waiting=waiting,
        sent=links["sent"].tolist(),
        taken=links["taken"].tolist(),
        starved=np.flatnonzero(starved).tolist(),
        full=np.flatnonzero(full).tolist(),
    )
