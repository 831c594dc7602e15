"""The worst backlogs, latencies and rates of an unending run, however rare the event that causes them."""

import math
from dataclasses import replace
from fractions import Fraction

from aiesim.checks.endless.bursts import (
    BURSTS,
    at_their_closest,
    burst_length,
    phase_cycle,
    probe_early_rest,
    rest_together,
    without_rests,
)
from aiesim.checks.endless.probes import TooLongError, pace_in, probe, unpaced
from aiesim.checks.endless.rests import Probed, RestSearch, is_rare, misses_phases
from aiesim.engine.events import Backlog, GraphRecord, Recording
from aiesim.engine.options import Options
from aiesim.engine.simulate import by_island, simulate
from aiesim.engine.steady_state import due_period
from aiesim.machine.conditions import Conditions
from aiesim.machine.interface import PlPort
from aiesim.machine.program import Graph, Machine, with_paces

_CLOSE = Fraction(15, 16)  # a source that is faster than this fills the buffers soon enough to be seen


def run_for_ever(machine: Machine, conditions: Conditions, options: Options) -> Recording:
    """As `simulate`, but each graph's period, backlogs and delays hold for ever, or it says why that is undecided."""
    return by_island(_island_for_ever, machine, conditions, options)


def _island_for_ever(island: Machine, conditions: Conditions, options: Options) -> Recording:
    recording = simulate(island, conditions, options)
    if any(record.outcome != "measured" for record in recording.graphs.values()):
        return recording
    rare = [port for port in island.pl_ports if is_rare(port, recording.graphs[island.graph_of[port.name].name])]
    calm = with_paces(island, {port.name: replace(port.pace, rests=None) for port in rare})
    if rare:
        baseline = simulate(calm, conditions, Options(rates_only=True, bound=options.bound))
    else:
        baseline = Recording({name: replace(record) for name, record in recording.graphs.items()})
    searches = [_RareEvents(island, calm, conditions, graph, recording, baseline) for graph in island.graphs]
    for search in searches:
        search.probe_own_ports()
    # Graphs that share banks feel each other's rests, so each is judged on all the probes.
    probes = [probed for search in searches for probed in search.probes]
    for search in searches:
        search.amend(probes)
    return recording


class _RareEvents:
    """Probes the bursts, rests and slow filling of one graph, and amends its record with the worst that they do."""

    def __init__(
        self, island: Machine, calm: Machine, conditions: Conditions, graph: Graph, run: Recording, baseline: Recording
    ) -> None:
        self.calm, self.conditions, self.graph = calm, conditions, graph
        self.record, self.baseline = run.graphs[graph.name], baseline.graphs[graph.name]
        self.ports = [port for port in map(island.actor.get, graph.actors) if isinstance(port, PlPort)]
        self.due, self.period = due_period(island, graph), self.baseline.period
        self.record.jitter = sum(math.ceil(port.pace.period) for port in self.ports if port.pace.period.denominator > 1)
        self.probes: list[Probed] = []
        self.filled: list[GraphRecord] = []

    def probe_own_ports(self) -> None:
        try:
            self._probe_bursts()
            self._probe_rests()
            self._probe_filling()
        except TooLongError:
            names = ", ".join(port.name for port in self.ports if port.pace.rests or port.pace.bursts)
            self.record.undecided = (
                f"the pauses, stalls or bursts of {names} take too many iterations to play out. "
                "Shorten them, or give the graph a larger repetition_count, so that an iteration holds more."
            )

    def amend(self, probes: list[Probed]) -> None:
        record, name = self.record, self.graph.name
        if probes or self.filled:
            record.probes = [*self.filled, self.baseline, *(each.recording.graphs[name] for each in probes)]
        record.period = max(self.period, *(actor.moving for actor in record.actors.values()))
        for port in self.ports:
            seen = record.actors[port.name]
            if seen.backlog and (due := port.pace.due_cycles(port.words)):
                seen.backlog = self._backlog(port, record.period > due, probes)

    def _backlog(self, port: PlPort, grows: bool, probes: list[Probed]) -> Backlog:
        seen, calm = self.record.actors[port.name], self.baseline.actors[port.name].backlog
        assert seen.backlog and seen.later_backlog and calm
        most, losses = max(seen.backlog.beats, calm.beats), []
        for each in probes:
            backlog = each.recording.graphs[self.graph.name].actors[port.name].backlog
            assert backlog
            most = max(most, backlog.beats)
            if backlog.overrun_at is not None and backlog.beats > port.pace.fifo_beats:
                losses.append(backlog.overrun_at + max(0, int(each.early * self.period)))
        if not grows and most <= port.pace.fifo_beats < seen.later_backlog.beats:
            return replace(seen.later_backlog, grows=False)  # a loss that was seen counts, whatever the search found
        if seen.backlog.beats > port.pace.fifo_beats or (grows and seen.backlog.grows and not losses):
            return Backlog(most, grows, seen.backlog.overrun_at)
        return Backlog(most, grows, min(losses, default=None))

    def _probe_bursts(self) -> None:
        if not (length := max(map(burst_length, self.ports), default=0)):
            return
        # Over less than its phase cycle, a graph gets more or less than its share of rests, and not at every place.
        needed = max(BURSTS * length, 2 * phase_cycle(self.ports))
        conditions = at_their_closest(self.calm, self.conditions)
        if needed <= self.record.judged and conditions is self.conditions:
            return
        if rest_together(self.ports) and (steady := without_rests(self.calm, conditions)):
            self._take_as_baseline(steady, self.due or self.period)
            self.probes.append(Probed(probe_early_rest(self.calm, self.conditions, self.ports), Fraction(0)))
            return
        try:
            recording = probe(self.calm, conditions, needed)
        except TooLongError:
            self.period = max(self.due or Fraction(0), self._fastest())
            if self.period == self.due:  # else it is too slow wherever the rests come
                # One cycle proves nothing, but it may show a loss.
                self.probes.append(Probed(probe(self.calm, conditions, phase_cycle(self.ports) + BURSTS), Fraction(0)))
                raise
        else:
            self._take_as_baseline(recording, recording.graphs[self.graph.name].period)

    def _take_as_baseline(self, recording: Recording, period: Fraction) -> None:
        self.baseline, self.period = recording.graphs[self.graph.name], period
        self.probes.append(Probed(recording, Fraction(0)))

    def _fastest(self) -> Fraction:
        return simulate(unpaced(self.calm), self.conditions, Options(rates_only=True)).graphs[self.graph.name].period

    def _probe_rests(self) -> None:
        first, last = self.baseline.span(self.graph.actors, self.baseline.judged - 1)
        in_flight = (last - first) // self.period
        searches = [
            RestSearch(self.calm, self.conditions, self.graph, p, p.pace.rests, in_flight)
            for p in self.ports
            if p.pace.rests
        ]
        if (
            len(searches) == 1
            and not misses_phases(searches[0].port, self.record)
            and not is_rare(searches[0].port, self.record)
        ):
            return
        rare, spare = [search for search in searches if is_rare(search.port, self.record)], None
        if rare:
            fastest = self._fastest()
            spare = self.due - fastest if self.due and self.due > fastest else None
            self.period = max(self.period, fastest + sum(search.lost_cycles() for search in rare))
        for search in searches:
            others = [other for other in searches if other is not search]
            longest = sum(
                (max(n for _, n in o.rests.after) * o.port.pace.period for o in others), Fraction(self.record.jitter)
            )
            self.probes += search.worst_phases(spare, longest)

    def _probe_filling(self) -> None:
        """A source that is slightly faster than the rest fills every buffer in the end. A faster one shows that."""
        actors = self.record.actors
        slowest = max(self.due or 0, *(actor.moving for actor in actors.values()))
        paces = {
            port.name: replace(pace_in(self.calm, port), period=port.pace.period * _CLOSE)
            for port in self.ports
            if port.sends and not port.pace.interval and _CLOSE * slowest < actors[port.name].moving < slowest
        }
        if paces:
            filled = simulate(with_paces(self.calm, paces), self.conditions, Options(rates_only=True))
            self.filled.append(filled.graphs[self.graph.name])
