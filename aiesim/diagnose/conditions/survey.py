"""Sorts a design's islands into kinds and families, has each family examined, and gathers what was found."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from aiesim.checks.expectations import Expected
from aiesim.diagnose.conditions.limits import timed_limits
from aiesim.diagnose.conditions.memos import Memos
from aiesim.diagnose.conditions.sampling import Sampler
from aiesim.diagnose.conditions.search import Examined, Kind, StopAt, examine
from aiesim.diagnose.conditions.trials import Finding, Trials
from aiesim.diagnose.conditions.variation import Variation
from aiesim.diagnose.conditions.witness import find_witness
from aiesim.diagnose.design import Design
from aiesim.engine.events import Recording
from aiesim.engine.islands import Likeness, for_timing, islands, likeness
from aiesim.engine.simulate import renamed
from aiesim.machine.program import Machine, with_paces
from aiesim.workers import run_in_order

Alike = list[tuple[Machine, Likeness]]


@dataclass
class Survey:
    """What became of the timed checks under other conditions."""

    findings: dict[str, list[Finding]] = field(default_factory=dict)  # by graph
    tried: int = 0
    failed: int = 0
    bounded: bool = False  # some island was
    searched: bool = False
    failing: list[Machine] = field(default_factory=list)  # islands, also those that fail under the stated conditions
    fragile: list[Machine] = field(default_factory=list)  # islands at which the search stopped before any failure
    fails_as_stated: bool = False
    witness: Variation | None = None
    contending: set[str] = field(default_factory=set)  # the shared buffers of searched islands whose channels collide


class Surveyor:
    def __init__(
        self, design: Design, nominal: Recording, expected: Mapping[str, Sequence[Expected]], memos: Memos
    ) -> None:
        self.design, self.memos, self.found = design, memos, Survey()
        self.kinds: dict[Hashable, Kind] = {}
        self.alike: dict[Hashable, Alike] = {}
        for island in islands(design.machine):
            self._add(island, nominal, expected)

    def vary(self, stop_at: StopAt, verdict_only: bool, progress: Callable[[float], None] | None) -> None:
        if stop_at and any(kind.trials.fails for kind in self.kinds.values()):
            return
        families: dict[Hashable, list[Hashable]] = {}
        for key, kind in self.kinds.items():
            if not kind.trials.too_slow:
                families.setdefault(_family(kind.trials), []).append(key)
        left = []
        for keys in families.values():
            if verdict_only and (held := self.memos.held.get((stop_at, *keys))):
                self._note(held)
            else:
                left.append(keys)
        tasks = [[self.kinds[key] for key in keys] for keys in left]
        with closing(run_in_order(partial(examine, stop_at), tasks, progress)) as outcomes:
            for keys, examined in zip(left, outcomes, strict=True):
                self._note(examined)
                self.kinds.update(zip(keys, examined.family, strict=True))
                if examined.fragile is not None:
                    self.found.fragile = [island for island, _ in self.alike[keys[examined.fragile]]]
                    return
                if not any(kind.trials.fails for kind in examined.family):
                    self.memos.held[stop_at, *keys] = replace(examined, family=[])
                elif stop_at:
                    return

    def gather(self, shorten_witness: bool) -> Survey:
        found = self.found
        for key, kind in self.kinds.items():
            trials, alike = kind.trials, self.alike[key]
            original = alike[0][1]
            self.memos.trials[_memo_key(original)] = trials.memo  # a worker's is a copy
            found.tried, found.failed = found.tried + trials.tried, found.failed + trials.failed
            found.fails_as_stated |= trials.breaks(trials.figures(trials.nominal))
            records = (seen for graph in trials.nominal.graphs.values() for seen in graph.actors.values())
            if trials.done and any(seen.peak_memory_stall for seen in records):
                found.contending |= {b.label for island, _ in alike for b in island.buffers if b.tile == "memory"}
            found.failing += [island for island, _ in alike if trials.fails]
            for island, like in alike:
                names = dict(zip(original.names, like.names, strict=True))
                own = [
                    Finding(f.variation.renamed(names), renamed(f.recording, original, like)) for f in trials.findings
                ]
                found.findings |= {graph.name: own for graph in island.graphs}
        found.witness = find_witness([kind.trials for kind in self.kinds.values()], shorten_witness)
        return found

    def _note(self, examined: Examined) -> None:
        self.found.bounded |= examined.bounded
        self.found.searched |= examined.searched

    def _add(self, island: Machine, nominal: Recording, expected: Mapping[str, Sequence[Expected]]) -> None:
        stated = self.design.compiled.conditions
        own = Recording({graph.name: nominal.graphs[graph.name] for graph in island.graphs})
        own.grants = {name: takers for name, takers in nominal.grants.items() if name in island.lock}
        limits = list(timed_limits(island, expected))
        if not limits or any(not record.runs_for_ever for record in own.graphs.values()):
            return
        paces = {port.name: replace(port.pace, fifo_beats=0) for port in island.pl_ports}
        like = likeness(with_paces(island, paces), stated)
        places = {name: str(place) for place, name in enumerate(like.names)}
        fixed = tuple(port.name in stated.starts for port in island.pl_ports)
        key = like.signature, fixed, frozenset(self.design.scenario.timing), *(each.renamed(places) for each in limits)
        if key not in self.kinds:
            timed, memo = for_timing(island), self.memos.trials.get(_memo_key(like), {})
            sampler = Sampler(timed, self.design.scenario, stated, own, seed=0)
            self.kinds[key] = Kind(Trials(timed, stated, limits, own, memo), sampler)
        self.alike.setdefault(key, []).append((island, like))


def _memo_key(like: Likeness) -> Hashable:
    return like.signature, *like.names


def _family(trials: Trials) -> Hashable:
    """Equal for islands that do the same work, though their routes may differ. They share their trials out."""
    records = [seen for record in trials.nominal.graphs.values() for seen in record.actors.values()]
    return tuple((seen.moving, seen.accessing) for seen in records), tuple(c.tile for c in trials.island.channels)
