"""Runs one graph of a machine program without time.

Locks and tokens order the actors as they do in the hardware, and streams keep their order, so what moves where does not
depend on when. Only a packet merge, or a lock that several actors count down, leaves a choice, and there the recorded
grants are replayed. Streams hold any number of words: the timed run says whether their FIFOs suffice.
"""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence

from aiesim.engine.events import GraphRecord, Halt
from aiesim.engine.values.parts import GraphParts
from aiesim.engine.values.untimed.actors import (
    Receiver,
    Sender,
    Shared,
    Untimed,
    UntimedChannel,
    UntimedHost,
    UntimedSource,
)
from aiesim.engine.values.untimed.arbiters import UntimedArbiter
from aiesim.engine.values.untimed.cores import UntimedCore
from aiesim.engine.values.untimed.laps import TiedActors
from aiesim.engine.values.untimed.monitor import LapMonitor, Monitor
from aiesim.engine.values.untimed.ties import contested_locks, tied_actors
from aiesim.machine.host import HOST, SetLock
from aiesim.machine.interface import PlPort
from aiesim.machine.packets import Arbiter
from aiesim.machine.program import Graph, Machine
from aiesim.machine.routes import Route


class Execution:
    def __init__(
        self,
        machine: Machine,
        graph: Graph,
        monitor: Monitor,
        record: GraphRecord | None = None,
        grants: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """If the `record` is of a halt, nobody sends more than there, so that endless senders end too."""
        self.parts = parts = GraphParts(machine, graph)
        contested = contested_locks(parts)
        replayed = {name: deque(grants[name]) for name in (*contested, *graph.actors) if grants and name in grants}
        self.shared = shared = Shared(monitor, _LockValues(machine), replayed, defaultdict(Sender), {})
        self.actors = self._actors()
        self._producers: dict[Receiver, str] = {}
        self._connect(record.halt if record else None)
        takers = {name for names in contested.values() for name in names}
        self.groups = [
            TiedActors(actors, shared, isinstance(monitor, LapMonitor) and takers.isdisjoint(names))
            for names in tied_actors(parts)
            if (actors := [self.actors[name] for name in names if name in self.actors])
        ]

    def run(self, iterations: int | None = None) -> None:
        """Goes on until no actor can, or each has finished so many iterations in all."""
        self._limit(iterations)
        while self._sweep() or (self._hurry() and self._sweep()):
            pass

    def run_part(self, iterations: int, parts: int) -> bool:
        """A step towards the same, in which nobody sends much more than one of so many parts of an iteration.

        So little is ever on its way. Returns whether anything moved.
        """
        self._limit(iterations)
        machine, before = self.parts.machine, self.shared.progress
        senders = {link.source: self.shared.senders[link.source] for link in self.parts.links}
        totals = {end: sender.sent + sender.left for end, sender in senders.items()}
        for end, sender in senders.items():
            takers = [each for each in sender.receivers if not isinstance(machine.end[each.name], PlPort)]
            piled_up = any(each.words > 4 * self.shared.most_words for each in takers)
            sender.left = 0 if piled_up else min(sender.left, machine.words(end) / parts)
        while self._sweep():
            pass
        for end, sender in senders.items():
            sender.left = totals[end] - sender.sent
        return self.shared.progress != before

    def lap_iterations(self) -> int:
        """After so many, every group's laps end with an iteration."""
        return math.lcm(*(group.share.numerator for group in self.groups if group.share))

    def _limit(self, iterations: int | None) -> None:
        for actor in self.actors.values():
            actor.limit = iterations * actor.in_iteration if iterations and actor.in_iteration else math.inf

    def _sweep(self) -> bool:
        before = self.shared.progress
        for group in self.groups:
            group.advance()
        return self.shared.progress != before

    def _hurry(self) -> bool:
        """Lets a step begin with part of its input, where the rest cannot come before the step has sent something."""
        cores = [actor for actor in self.actors.values() if isinstance(actor, UntimedCore)]
        hurried = [core for core in cores if any(end.words for end in core.starved) and not self._will_go_on(core)]
        for core in hurried:
            core.hurried = True
        return bool(hurried)

    def _will_go_on(self, waiting: Untimed) -> bool:
        """Whether it waits, in the end, for an actor that has only paused at its limit."""
        tied = {actor.name: group.actors for group in self.groups for actor in group.actors}
        seen, stack = {waiting.name}, [waiting]
        while stack:
            actor = stack.pop()
            if actor.done >= actor.limit:
                return True
            producers = [self._producers[end] for end in actor.starved if end in self._producers]
            awaited = [name for name in producers or [other.name for other in tied[actor.name]] if name not in seen]
            seen.update(awaited)
            stack += [self.actors[name] for name in awaited]
        return False

    def _actors(self) -> dict[str, Untimed]:
        parts, machine, shared = self.parts, self.parts.machine, self.shared
        channels = {channel.name: UntimedChannel(channel, shared) for channel in parts.channels}
        actors: list[Untimed] = [*channels.values(), *(UntimedCore(core, shared) for core in parts.cores)]
        actors += [UntimedSource(port, shared) for port in parts.actors if isinstance(port, PlPort) and port.sends]
        actors += [UntimedArbiter(each, machine, shared) for each in parts.actors if isinstance(each, Arbiter)]
        if HOST in parts.graph.actors:
            tiles = {channels[op.channel].channel.tile for op in machine.host if not isinstance(op, SetLock)}
            depth = max((machine.device.dma(tile).queue_depth for tile in tiles), default=0)
            actors.append(UntimedHost(machine.host, channels, depth, shared))
        return {actor.name: actor for actor in actors}

    def _connect(self, halt: Halt | None) -> None:
        shared, arbiters = self.shared, {n: a for n, a in self.actors.items() if isinstance(a, UntimedArbiter)}
        shared.receivers |= {name: Receiver(name) for name in (*self.parts.graph.actors, *self.parts.ports)}

        def receiver(link: Route) -> Receiver:
            return (
                arbiters[link.target].inputs[link.source] if link.target in arbiters else shared.receivers[link.target]
            )

        for link in self.parts.links:
            shared.ends.append(receiver(link))
            self._producers[receiver(link)] = self.parts.machine.owner[link.source]
            shared.senders[link.source].receivers.append(receiver(link))
            if halt:
                shared.senders[link.source].left = halt.moved.get(link.source, 0)
        for arbiter in arbiters.values():
            arbiter.branches = [receiver(branch.route) for branch in arbiter.arbiter.outputs]


class _LockValues(dict[str, int]):
    """Only those of one graph are ever looked up."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def __missing__(self, lock: str) -> int:
        return self.setdefault(lock, self.machine.lock[lock].initial)
