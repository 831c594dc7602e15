"""Reads a finished simulation's counters into its record."""

from collections import defaultdict
from fractions import Fraction

import numpy as np

from aiesim.engine.counts import NEVER
from aiesim.engine.events import Backlog, GraphRecord, Recording
from aiesim.engine.steady_state import Snapshot, due_period, lag_growth, measured_period
from aiesim.engine.stepper.layout import StepperLayout
from aiesim.engine.stepper.paces import edges_of
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph


def note_stalls(
    record: GraphRecord, layout: StepperLayout, earlier: Snapshot, later: Snapshot, iterations: int
) -> None:
    for name, seen in record.actors.items():
        seen.lock_stall = Fraction(later.lock_cycles[name] - earlier.lock_cycles[name], iterations)
        if (port := layout.port.get(name)) is not None:
            seen.memory_stall = Fraction(int(later.ports["lost"][port] - earlier.ports["lost"][port]), iterations)
        seen.demand = max(seen.moving, seen.accessing + seen.memory_stall)


def note_peak_stalls(record: GraphRecord, number: int, layout: StepperLayout, snapshots: list[Snapshot]) -> None:
    """`number` is the graph's place in its island."""
    lost = np.diff([snapshot.ports["lost"] for snapshot in snapshots], axis=0)
    iterations = np.diff([snapshot.completed[number] for snapshot in snapshots])
    peaks = (lost / np.maximum(iterations, 1)[:, None]).max(axis=0, initial=0).tolist()
    for name in record.actors.keys() & layout.port.keys():
        record.actors[name].peak_memory_stall = peaks[layout.port[name]]


def note_rates(
    graph: Graph, record: GraphRecord, layout: StepperLayout, window: tuple[Snapshot, Snapshot], last: Snapshot
) -> None:
    machine = layout.machine
    if record.repeat:
        record.period = Fraction(record.repeat.cycles, record.repeat.iterations)
    else:
        # No window is too short to show that a stage has more work than time.
        busiest = max(seen.moving for seen in record.actors.values())
        record.period = max(measured_period(record.actors.values(), record.judged, due_period(machine, graph)), busiest)
    for name, seen in record.actors.items():
        port = machine.actor[name]
        if isinstance(port, PlPort) and (due := port.pace.due_cycles(port.words)):
            index, grows = layout.port[name], record.period > due
            # What comes after the judged run is kept apart, so that nothing depends on the iterations.
            seen.backlog = _backlog(index, grows, window)
            seen.later_backlog = _backlog(index, grows, (window[0], last))


def _backlog(port: int, grows: bool, window: tuple[Snapshot, Snapshot]) -> Backlog:
    earlier, later = window
    seen = later.ports[port]
    overrun_at = None if seen["overrun_at"] == NEVER else int(seen["overrun_at"])
    if overrun_at is None and grows and (growth := lag_growth(earlier.ports[port], later.ports[port])) > 0:
        room = edges_of(seen, "lag_limit") - edges_of(seen, "max_lag")
        overrun_at = later.cycle + room * (later.cycle - earlier.cycle) // growth
    return Backlog(edges_of(seen, "max_lag") // edges_of(seen, "interval"), grows, overrun_at)


def note_conflicts(recording: Recording, layout: StepperLayout, earlier: Snapshot, later: Snapshot) -> None:
    device, tiles, scale = layout.device, layout.tiles, 1000 / max(later.cycle - earlier.cycle, 1)
    by_tile = (later.conflicts - earlier.conflicts)[: len(tiles.sites) * device.banks].reshape(-1, device.banks)
    for tile in np.flatnonzero(by_tile.any(axis=1)):
        recording.conflicts[tiles.sites[tile]] = (by_tile[tile] * scale).tolist()
    tagged: dict[int, list[Channel]] = defaultdict(list)
    for channel in tiles.channels:
        tagged[tiles.tag(channel)].append(channel)
    collisions = later.collisions - earlier.collisions
    for port, tag in np.argwhere(collisions).tolist():
        loser = tiles.channels[port]
        winner = next(channel for channel in tagged[tag] if tiles.can_meet(loser, channel))
        recording.collisions[loser.name, winner.name] = float(collisions[port, tag] * scale)
