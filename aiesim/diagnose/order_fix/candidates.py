"""The changes of patterns that could mend some order checks, the likeliest first."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from aiesim.access.order import element_order
from aiesim.access.spellings import Order, Pattern, Tiling
from aiesim.access.synthesis.loops import Indices
from aiesim.access.synthesis.search import synthesise
from aiesim.checks.buffers import BufferUse, buffer_uses, reorders
from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.contiguous import Contiguous
from aiesim.checks.upstream import Feeding
from aiesim.diagnose.design import Design
from aiesim.diagnose.order_fix.edits import smallest_edit
from aiesim.diagnose.order_fix.losses import loses_samples
from aiesim.diagnose.order_fix.orders import NeededOrder, Sides
from aiesim.diagnose.order_fix.ports import PatternedPort, patterned_port
from aiesim.diagnose.order_fix.probe import Probe
from aiesim.diagnose.order_fix.wanted import wanted_streams
from aiesim.engine.values.parts import Place
from aiesim.errors import InputError, Problem
from aiesim.machine.dma import Channel
from aiesim.scenario.ports import node_of

_MOST_BUFFERS = 12  # that are suspected of one failure
_MOST_WORDS = 1 << 20  # in one of them


@dataclass(frozen=True)
class Change:
    port: PatternedPort
    patterns: tuple[Pattern, ...]
    edit: str = ""  # where the user's own pattern needs just this

    @cached_property
    def order(self) -> Indices:
        return element_order(self.patterns, self.port.port.shape, self.port.port.write)

    @property
    def is_small(self) -> bool:
        """It edits the user's pattern, or only stops it from reordering."""
        return bool(self.edit) or np.array_equal(self.order, np.arange(math.prod(self.port.port.shape)))


Changes = tuple[Change, ...]


def _loops(patterns: tuple[Pattern, ...]) -> int:
    return sum(1 + len(each.tile_traversal) for each in patterns if isinstance(each, Tiling))


def _unlikeliness(candidate: Changes) -> tuple[int, int, int, int, int]:
    """A slip in a pattern is likelier than a pattern that is wholly wrong, and that than one that is missing.

    A pattern that needs more loops than the user wrote tends to make up for a mistake elsewhere.
    """
    return (
        max(0 if change.edit else 1 if change.port.patterns else 2 for change in candidate),
        any(change.port.port.dma.tile != "memory" for change in candidate),
        any(_loops(change.patterns) > _loops(change.port.patterns) for change in candidate),
        len(candidate),
        sum(_loops(change.patterns) for change in candidate),
    )


def _tells_instances_apart(check: OrderCheck) -> bool:
    """`contiguous` lets the instances come in any order."""
    return not isinstance(check, Contiguous) or sum(source.instances for source in check.path.sources) == 1


def _harms(changes: list[Change], sides: Sides, readers: list[Place]) -> bool:
    """Whether they would satisfy the checks at the cost of data that no check follows."""
    writers = sides.probe.writers
    before = {place: sides.order(place) for place in (*writers, *readers)}
    after = before | {Place("stream", change.port.port.name): change.order for change in changes}
    # A fill of another length deals the stream out anew, also to the readers that no check is behind.
    resized = any(len(before[writer]) != len(after[writer]) for writer in writers)
    if resized and any(reader not in sides.demands for reader in readers):
        return True
    return loses_samples(writers, before, after, sides.probe.cells)


@dataclass
class PatternSearch:
    """For checks of one graph that bear on each other, of which some have failed."""

    design: Design
    checks: list[OrderCheck]
    impossible: list[Problem] = field(default_factory=list)  # why ports cannot give the order that they need

    def candidates(self) -> Iterator[Changes]:
        """Each small change as soon as it is found, so that the search seldom goes further."""
        seen, larger = set(), []
        for candidate in self._all():
            if (key := tuple((change.port.port.name, change.patterns) for change in candidate)) not in seen:
                seen.add(key)
                if all(change.is_small for change in candidate):
                    yield candidate
                else:
                    larger.append(candidate)
        yield from sorted(larger, key=_unlikeliness)

    def taken_as_right(self, changes: Changes) -> list[str]:
        """The ports of other buffers whose mistakes these changes would undo, since no check lies between them."""
        machine, changed = self.checks[0].numbering.parts.machine, {change.port.port.name for change in changes}
        behind: dict[str, list[OrderCheck]] = {}  # the checks that see what each port does
        channels = {channel.name: channel for check in self.checks for channel in check.path.channels}
        strict = any(check.failure and _tells_instances_apart(check) for check in self.checks)
        for check in self.checks:
            if check.failure or not strict or _tells_instances_apart(check):
                for channel in check.path.channels:
                    behind.setdefault(channel.name, []).append(check)
        buffers, seen_by = {node_of(name) for name in changed}, [behind.get(name) for name in changed]
        return [
            name
            for name, channel in channels.items()
            if node_of(name) not in buffers and behind.get(name) in seen_by and reorders(channel, machine)
        ]

    def _suspects(self) -> list[Channel]:
        """First the earliest that reorder, lest a later buffer be made to undo their mistake. Then the nearest."""
        machine = self.checks[0].numbering.parts.machine
        failed = [check for check in self.checks if check.failure] or self.checks
        reordering = [each for check in failed for each in reversed(check.path.channels) if reorders(each, machine)]
        nearest = [each for check in failed for each in check.path.channels]
        return reordering + sorted(nearest, key=lambda each: not each.patterned)

    def _all(self) -> Iterator[Changes]:
        parts = self.checks[0].numbering.parts
        feeding, uses = Feeding(parts), buffer_uses(parts.machine, parts.graph)
        labels = dict.fromkeys(parts.machine.buffer[channel.bds[0].buffer].label for channel in self._suspects())
        for buffer in [uses[label] for label in labels if uses[label].first.words <= _MOST_WORDS][:_MOST_BUFFERS]:
            with suppress(InputError):  # its orders are too long to write out
                yield from self._at(buffer, feeding)

    def _at(self, buffer: BufferUse, feeding: Feeding) -> Iterator[Changes]:
        memory = Place("buffer", buffer.label)
        if not feeding.before(memory, "none"):
            return  # a constant table holds none of the samples that a check wants
        checks = [check for check in self.checks if memory in check.path.scales]
        own = [channel for channel in feeding.parts.channels if channel.bds[0].buffer in buffer.names]
        ports = {Place("stream", channel.name): patterned_port(channel, self.design) for channel in own}
        probe, readers = Probe(buffer, checks, feeding), feeding.after(memory, "none")
        for wanted in wanted_streams(probe):
            sides = Sides(probe, ports, wanted)
            either = [
                [(ports[at], order) for at, order in (needed or {}).items() if not order.allows(ports[at].order)]
                for needed in (sides.reads(), sides.writes())
            ]
            # Where both sides have patterns, the one with fewer ports to change is likelier to be the mistake.
            for wrong in sorted(either, key=lambda side: (not all(port.patterns for port, _ in side), len(side))):
                changes = []
                for port, order in wrong:
                    if not (change := self._change(port, order)):
                        break
                    changes.append(change)
                if changes and len(changes) == len(wrong) and not _harms(changes, sides, readers):
                    yield tuple(changes)

    def _change(self, port: PatternedPort, needed: NeededOrder) -> Change | None:
        if edit := smallest_edit(port, needed):
            return Change(port, edit.patterns, edit.what)
        if (order := needed.completed(port.order)) is None:
            return None
        found = synthesise(Order(order=order), port.port)
        if found.problem and port.patterns and len(order) == len(port.order):
            self.impossible.append(found.problem)
        return Change(port, found.tilings) if found.tilings else None
