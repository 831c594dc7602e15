"""Decides how hard to look at each island: the harshest constants and a bound, a short search, or a long one."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from aiesim.checks.expectations import Expected
from aiesim.diagnose.conditions.limits import timed_limits
from aiesim.diagnose.conditions.sampling import Sampler
from aiesim.diagnose.conditions.trials import Finding, Memo, Trial, Trials
from aiesim.diagnose.conditions.variation import Variation
from aiesim.diagnose.conditions.witness import find_witness
from aiesim.diagnose.design import Design
from aiesim.engine.events import Recording
from aiesim.engine.islands import Likeness, islands, likeness
from aiesim.engine.simulate import renamed
from aiesim.machine.program import Machine


@dataclass(frozen=True)
class _Allowance:
    """For the islands of one family together. It ends with the trials or the stream words, whichever come first."""

    trials: int
    words: int
    fewest: int  # trials of each island, whatever the rest says


_SHORT, _LONG = _Allowance(16, 1 << 24, 2), _Allowance(288, 1 << 27, 12)
_ALONE = _Allowance(9, 1 << 24, 2)  # in place of the short search, where only constants and kernels can vary
_RESTLESS = 0.06  # of a channel's spare time: if its stalls vary by more, much worse ones may be rare and not yet seen
_FRAGILE = 0.3  # likewise: a packing that is better avoided
_TRIALS_A_STRAIN = 500  # the search goes on the longer, the more of that time it has seen taken up
_LEAST_SPARE = 0.02  # of a period
_CLOSE = 0.9  # of a latency's limit

Memos = dict[Hashable, Memo]
StopAt = Literal["failure", "fragility"] | None  # the first sign of this ends the search; fragility includes failure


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


class _Kind:
    """Islands that are alike in their timing and in what is asked of them. The first stands for all."""

    def __init__(self, trials: Trials, sampler: Sampler) -> None:
        self.trials, self.sampler = trials, sampler
        self.alike: list[tuple[Machine, Likeness]] = []
        self.corner_figures = trials.worst
        self.words = 0
        self.got_worse = False  # than in the corners, in a figure where that could matter

    def run(self, variation: Variation) -> Trial:
        trial = self.trials.short(variation)
        self.words += trial.words
        self.got_worse |= self._is_worse(trial)
        return trial

    def trial(self, number: int) -> Variation:
        # A slow oscillator would miss a rate that is expected of it, which is no fault of the design.
        return self.sampler.trial(number, all(limit.ports for limit in self.trials.limits))

    def spare(self, loads: Sequence[float]) -> Iterator[float]:
        """The cycles that each memory-tile channel could lose besides, before its graph is too slow."""
        island, limits = self.trials.island, self.trials.limits
        graphs = (island.graph_of[channel.name].name for channel in island.channels if channel.tile == "memory")
        for graph, load in zip(graphs, loads, strict=True):
            allowed = [limit.most for limit in limits if limit.graph == graph and limit.figure == "period"]
            period = float(min(allowed, default=self.trials.nominal.graphs[graph].period))
            yield max(period - load, _LEAST_SPARE * period)

    def strain(self, trial: Trial, calmest: Sequence[float]) -> float:
        """The largest share of a channel's spare time that its stalls took up."""
        triples = zip(trial.loads, calmest, self.spare(calmest), strict=True)
        return max(((load - least) / spare for load, least, spare in triples), default=0)

    def exposed_strain(self, trial: Trial, calmest: Sequence[float]) -> float:
        """The same, without the stalls that a channel's FIFO hid."""
        moving = [float(seen.moving) for seen in self.trials.banked(self.trials.nominal)]
        return self.strain(trial._replace(loads=tuple(map(max, trial.loads, moving))), list(map(max, calmest, moving)))

    def badness(self, calmest: Sequence[float], trial: Trial) -> tuple[float, float]:
        pairs = list(zip(self.trials.limits, trial.figures, strict=True))
        backlog = max((float(seen) for limit, seen in pairs if limit.figure == "backlog"), default=0)
        return backlog, self.strain(trial, calmest)

    def _is_worse(self, trial: Trial) -> bool:
        return any(
            seen > corner and (limit.figure == "backlog" or (limit.figure == "latency" and seen > _CLOSE * limit.most))
            for limit, seen, corner in zip(self.trials.limits, trial.figures, self.corner_figures, strict=True)
        )


def survey(
    design: Design,
    nominal: Recording,
    expected: Mapping[str, Sequence[Expected]],
    memos: Memos,
    *,
    vary: bool,
    stop_at: StopAt,
    progress: Callable[[float], None] | None = None,
) -> Survey:
    """Without `vary`, it only says which islands fail as they are."""
    kinds, found = _kinds(design, nominal, expected, memos), Survey()
    families: dict[Hashable, list[_Kind]] = {}
    for kind in kinds:
        families.setdefault(_family(kind.trials), []).append(kind)
    for done, family in enumerate(families.values() if vary else ()):
        if progress:
            progress(done / len(families))
        if not (found.fragile or (stop_at and any(kind.trials.fails for kind in kinds))):
            _examine([kind for kind in family if not kind.trials.too_slow], found, stop_at)
    for kind in kinds:
        trials, original = kind.trials, kind.alike[0][1]
        found.tried, found.failed = found.tried + trials.tried, found.failed + trials.failed
        found.fails_as_stated |= trials.breaks(trials.figures(trials.nominal))
        if trials.done and any(
            seen.peak_memory_stall for g in trials.nominal.graphs.values() for seen in g.actors.values()
        ):
            found.contending |= {b.label for island, _ in kind.alike for b in island.buffers if b.tile == "memory"}
        found.failing += [island for island, _ in kind.alike if trials.fails]
        for island, like in kind.alike:
            names = dict(zip(original.names, like.names, strict=True))
            own = [Finding(f.variation.renamed(names), renamed(f.recording, original, like)) for f in trials.findings]
            found.findings |= {graph.name: own for graph in island.graphs}
    found.witness = find_witness([kind.trials for kind in kinds], shorten=not stop_at)
    return found


def _kinds(design: Design, nominal: Recording, expected: Mapping[str, Sequence[Expected]], memos: Memos) -> list[_Kind]:
    stated, kinds = design.compiled.conditions, dict[Hashable, _Kind]()
    for island in islands(design.machine):
        own = Recording({graph.name: nominal.graphs[graph.name] for graph in island.graphs})
        own.grants = {name: takers for name, takers in nominal.grants.items() if name in island.lock}
        limits = list(timed_limits(island, expected))
        if not limits or any(record.outcome not in ("proved", "measured") for record in own.graphs.values()):
            continue
        ports = (replace(port, pace=replace(port.pace, fifo_beats=0)) for port in island.pl_ports)
        like = likeness(replace(island, pl_ports=tuple(ports)), stated)
        places = {name: str(place) for place, name in enumerate(like.names)}
        fixed = tuple(port.name in stated.starts for port in island.pl_ports)
        key = like.signature, fixed, tuple(limit.renamed(places) for limit in limits)
        if key not in kinds:
            memo = memos.setdefault((like.signature, *like.names), {})
            sampler = Sampler(island, design.scenario, stated, own, seed=0)
            kinds[key] = _Kind(Trials(island, stated, limits, own, memo), sampler)
        kinds[key].alike.append((island, like))
    return list(kinds.values())


def _family(trials: Trials) -> Hashable:
    """Equal for islands that do the same work, though their routes may differ. They share their trials out."""
    records = [seen for record in trials.nominal.graphs.values() for seen in record.actors.values()]
    return tuple((seen.moving, seen.accessing) for seen in records), tuple(c.tile for c in trials.island.channels)


def _examine(family: list[_Kind], found: Survey, stop_at: StopAt) -> None:
    unbounded: list[_Kind] = []
    for kind in family:
        corners = list(kind.sampler.corners())
        for corner in corners:
            kind.trials.corner(corner)
            if stop_at and kind.trials.fails:
                return
        kind.corner_figures = kind.trials.worst
        if kind.trials.too_slow:
            continue
        # Where the bound is too coarse for one, it is for its kin too.
        if not unbounded and kind.trials.is_bounded(corners):
            found.bounded = True
        else:
            unbounded.append(kind)
    if not unbounded:
        return
    found.searched = True
    for kind, strain in _search(unbounded):
        last = kind.trials.done[-1]
        if stop_at and kind.trials.breaks(last.figures, last.certain):
            kind.trials.confirm(last.variation)
        if stop_at and kind.trials.fails:
            return
        if stop_at == "fragility" and strain > _FRAGILE:
            found.fragile += [island for island, _ in kind.alike]
            return
    for kind in unbounded:
        kind.trials.confirm_worst()


def _search(family: list[_Kind]) -> Iterator[tuple[_Kind, float]]:
    """Runs trials for as long as they are worth it. After each, it gives whose that was and its exposed strain."""
    calmest, most = family[0].trials.loads(family[0].trials.nominal), 0.0
    for number, kind in _shared_out(family, _SHORT if family[0].sampler.has_phases else _ALONE, 0):
        calmest = tuple(map(min, calmest, kind.run(kind.trial(number)).loads))
        most = max(most, *(kind.strain(trial, calmest) for trial in kind.trials.done))
        yield kind, max(kind.exposed_strain(trial, calmest) for trial in kind.trials.done)
    worst = {kind: max(kind.trials.done, key=partial(kind.badness, calmest)) for kind in family}
    for number, kind in _shared_out(family, _LONG, sum(len(kind.trials.done) for kind in family)):
        warranted = most > _RESTLESS and number < most * _TRIALS_A_STRAIN
        if not (warranted or any(each.got_worse for each in family)):
            return
        # Every third trial stays close to the worst so far.
        trial = kind.run(kind.trial(number) if len(kind.trials.done) % 3 else kind.sampler.near(worst[kind].variation))
        worst[kind] = max(worst[kind], trial, key=partial(kind.badness, calmest))
        most = max(most, kind.strain(trial, calmest))
        yield kind, kind.exposed_strain(trial, calmest)


def _shared_out(family: list[_Kind], allowance: _Allowance, first: int) -> Iterator[tuple[int, _Kind]]:
    """The number of each trial, and whose it is. Each round begins with another, so that each gets every sort."""
    number, rounds, before = first, 0, sum(kind.words for kind in family)
    while rounds < allowance.fewest or (
        number - first < allowance.trials and sum(kind.words for kind in family) - before < allowance.words
    ):
        for place in range(len(family)):
            yield number, family[(place + rounds) % len(family)]
            number += 1
        rounds += 1
