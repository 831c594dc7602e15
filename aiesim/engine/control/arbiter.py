"""The process of a switch's arbiter, with one more for each input that tells it when a header has come."""

import math
from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction

from aiesim.engine.control.alarms import Alarm, Events
from aiesim.engine.control.process import Process
from aiesim.engine.counts import NEVER, Counts, counts
from aiesim.engine.events import Span
from aiesim.machine.dma import Channel
from aiesim.machine.packets import Arbiter, Packet


@dataclass(slots=True, eq=False)
class ArbiterProcess(Process):
    actor: Arbiter = counts(Counts.FIXED, kw_only=True)
    watchers: list[Alarm] = field(default_factory=list)  # by input
    coming: list[deque[Packet]] = field(default_factory=list)  # by input: the packets that follow, in order
    # By input: what a PL port or a core sends round and round. Channels and arbiters announce each packet instead.
    rounds: list[tuple[Packet, ...]] = counts(Counts.FIXED, default_factory=list)
    eligible: list[int] = counts(Counts.NOT_BEFORE, default_factory=list)  # by input: from when it can be granted
    last: int = -1  # the input that was granted
    packet: Packet | None = None  # while it holds the grant
    jobs: int = 0  # of that packet, finished
    free: int = counts(Counts.NOT_BEFORE, default=0)
    grants: list[int] = counts(Counts.RECORD, default_factory=list)
    busy: int = counts(Counts.RECORD, default=0)

    def alarms(self) -> list[Alarm]:
        return [self.alarm, *self.watchers]

    def connect(self) -> list[Events]:
        """Returns the processes that watch its inputs."""
        for route in self.actor.inputs:
            source = self.context.layout.machine.end[route.source]
            self.rounds.append(() if isinstance(source, Channel | Arbiter) else source.packets)
            self.coming.append(deque(self.rounds[-1]))
            self.context.packets[route] = self.coming[-1]
            self.watchers.append(Alarm(self.alarm.env))
            self.eligible.append(NEVER)
        return [self._watch(place) for place in range(len(self.watchers))]

    def wanted(self, last: int) -> list[int]:
        """The inputs that it may grant after that one, in the order in which it would."""
        inputs = len(self.coming)
        return [(last + step) % inputs for step in range(1, 2 if self.actor.ordered else inputs + 1)]

    def run(self) -> Events:
        arbiter, context, alarm, ahead, now = self.actor, self.context, self.alarm, self.ahead, 0
        layout, jobs, post = context.layout, context.layout.arbiters[self.name], context.stepper.post
        idle, stream_words = max(1, layout.conditions.timing.packet_cycles), layout.device.stream_words
        orders, eligible = [self.wanted(last) for last in range(len(self.coming))], self.eligible
        onward = [(b, context.packets[b.route]) for b in arbiter.outputs if b.route in context.packets]
        self.in_iteration = arbiter.words
        for job in jobs.watch:
            post(job, 0)
        while True:
            wanted = orders[self.last]
            grant = max(self.free, min(map(eligible.__getitem__, wanted)))
            if grant == NEVER:  # until a watcher has seen a header
                now = yield alarm
                continue
            if grant > now and not ahead:  # another input may be first by then
                now = yield alarm.until(grant)
                continue
            for place in wanted:
                if eligible[place] <= grant:
                    break
            self.last, self.jobs, eligible[place] = place, 0, NEVER
            self.asked = now = grant
            self.packet = packet = self.coming[place].popleft()
            if self.rounds[place]:
                self.coming[place].append(packet)
            for branch, coming in onward:
                if branch.passes(packet):
                    coming.append(packet)
            self.grants.append(place)
            self.first = now if self.first < 0 else self.first
            for job in jobs.forward[place, packet]:
                post(job, now)
                now = yield alarm
                self.jobs += 1
            post(jobs.watch[place], now)
            self.packet, self.free = None, now + idle
            own = 1 + math.ceil((packet.words - 1) / stream_words)  # the header has a cycle to itself
            self.busy += own + idle
            if context.tracing:
                self.trace(Span(place, self.asked, self.asked, self.asked, now, own, 0, packet.words))
            self.steps += packet.words
            while 0 < arbiter.words <= self.steps:
                if ahead and context.counter.ends_by_the_clock(self):
                    yield alarm.until(now)
                # Packets of unlike sizes, in another order, need not end with the iteration.
                first = self.first if self.steps > arbiter.words else -1
                context.counter.iteration_ends(self, now)
                self.first = first

    def note_work(self) -> None:
        self.record.moving = Fraction(self.busy)

    def _watch(self, place: int) -> Events:
        watcher = self.watchers[place]
        while True:
            now = yield watcher
            self.eligible[place] = now + 1
            if self.packet is None and self.alarm.at == NEVER:
                self.alarm.ring(now + 1)
