"""What order checks that have passed entitle the verdict to say, and what they leave unchecked."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from aiesim.checks.buffers import reorders
from aiesim.checks.expectations import Expected
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.order.gaps import GapWatcher, is_stated
from aiesim.checks.order.history import HistoryCheck
from aiesim.checks.order.mixing import Mixing
from aiesim.checks.order.watcher import Watcher
from aiesim.checks.slices import unselected
from aiesim.checks.upstream import Feeding
from aiesim.engine.values.origins import MAKER_SHIFT
from aiesim.engine.values.parts import Place
from aiesim.errors import Problem
from aiesim.machine.program import Machine
from aiesim.phrases import listed


def vacuous(check: OrderCheck) -> Problem | None:
    """The warning for a check that has passed because it could not have failed."""
    path, at = check.path, check.expected.at
    if path.split.cuts or path.join.cuts:
        return None  # packets can go astray without any buffer
    if not path.outputs and all(kind != "buffer" for kind, _ in path.scales):
        start = path.reference.name if path.reference else "the source"
        why, fix = f"no buffer or kernel lies between it and {start}", "Check the port that needs the order."
    elif isinstance(check, Contiguous) and not path.patterned and not path.reordering and _within_groups(check):
        why = f"a source's own runs of {check.expected.stated.contiguous} are contiguous, and no pattern reorders them"
        fix = "State the run that the kernel needs, such as the length of its FFT."
    else:
        return None
    cause = f"the order check at {at} cannot fail, because {why}. It counts for nothing."
    return Problem("order", cause, fix, at, check.expected.where)


def _within_groups(check: Contiguous) -> bool:
    return all(check.run <= source.group for source in check.path.sources)


@dataclass
class OrderClaims:
    """Gathers them graph by graph."""

    places: dict[str, None] = field(default_factory=dict)  # of the checks that count
    sources: set[str] = field(default_factory=set)  # that those have seen
    slices: list[str] = field(default_factory=list)  # of a split or a join, that no check selects
    patterns: list[str] = field(default_factory=list)  # that reorder samples where no check would notice
    kernels: list[str] = field(default_factory=list)  # inputs that take several instances as one, for all that is known
    histories: list[str] = field(default_factory=list)  # inputs whose margin or window spans a gap in the signal

    def add(
        self, checks: list[OrderCheck], expectations: list[Expected], feeding: Feeding, watchers: list[Watcher]
    ) -> None:
        """`checks` leaves out the vacuous ones."""
        if not checks:
            return
        self.places |= {check.expected.at: None for check in checks}
        endpoints = feeding.parts.graph.endpoints
        for check in checks:
            if isinstance(check, Contiguous):
                self.sources |= {endpoints[instance >> MAKER_SHIFT].name for instance in check.runs}
            elif not isinstance(check, HistoryCheck):
                self.sources |= {source.name for source in check.path.sources}
        self.slices += unselected((each.path.reference.name, each.path.split) for each in checks if each.path.reference)
        self.slices += unselected((each.expected.at, each.path.join) for each in checks)
        compared = {place for one in expectations if one.stated.file for place in feeding.of(one.place, "all")}
        self.patterns += _loose_patterns(checks, compared, feeding)
        judged = {check.place for check in checks if isinstance(check, HistoryCheck)}
        found = [each for each in watchers if each.found and each.place not in compared]
        mixed = {each.place.name: None for each in found if isinstance(each, Mixing) and each.place not in judged}
        gaps = [each for each in found if isinstance(each, GapWatcher) and not is_stated(each.place, checks, feeding)]
        self.kernels += mixed
        self.histories += {each.history: None for each in gaps if each.history not in mixed}

    def unchecked(self, machine: Machine) -> list[str]:
        if not self.places:
            return ["order"]
        sources = [end.name for graph in machine.graphs for end in graph.endpoints if end.sends]
        lists = {"of": [name for name in sources if name not in self.sources] + self.slices, "through": self.patterns}
        lists |= {"of the instances in": self.kernels, "from block to block in": self.histories}
        return [f"order {word} {listed(names, 3)}" for word, names in lists.items() if names]

    def claim(self, machine: Machine) -> str:
        if not self.places:
            return ""
        if not self.unchecked(machine):
            return "samples arrive in order"
        places = listed(list(self.places), 3)
        return f"the order checks at {places} hold" if len(self.places) > 1 else f"the order check at {places} holds"


def _loose_patterns(checks: list[OrderCheck], compared: set[Place], feeding: Feeding) -> Iterator[str]:
    covered = {channel.name for check in checks for channel in check.path.channels}
    for channel in feeding.parts.channels:
        place = Place("stream", channel.name)
        if channel.patterned and channel.name not in covered and place not in compared:
            constant = not channel.writes and len(feeding.of(place, "none")) == 2
            if not constant and reorders(channel, feeding.parts.machine):
                yield channel.name
