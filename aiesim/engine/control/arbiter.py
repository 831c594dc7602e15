"""The process of a switch's arbiter, with one more for each input that tells it when a header has come."""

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
    watchers: list[Alarm] = field(default_factory=list)  # by input
    coming: list[deque[Packet]] = field(default_factory=list)  # by input: the packets that follow, in order
    eligible: list[int] = counts(Counts.NOT_BEFORE, default_factory=list)  # by input: from when it can be granted
    last: int = -1  # the input that was granted
    packet: Packet | None = None  # while it holds the grant
    jobs: int = 0  # of that packet, finished
    free: int = counts(Counts.NOT_BEFORE, default=0)
    grants: list[int] = counts(Counts.RECORD, default_factory=list)
    busy: int = counts(Counts.RECORD, default=0)

    @property
    def actor(self) -> Arbiter:
        actor = self.context.layout.machine.actor[self.name]
        assert isinstance(actor, Arbiter)
        return actor

    def alarms(self) -> list[Alarm]:
        return [self.alarm, *self.watchers]

    def connect(self) -> None:
        """Channels and other arbiters say what they send as they go. PL ports and cores have a fixed round."""
        for place, route in enumerate(self.actor.inputs):
            source = self.context.layout.machine.end[route.source]
            self.coming.append(deque(() if isinstance(source, Channel | Arbiter) else source.packets))
            self.context.packets[route] = self.coming[-1]
            self.watchers.append(Alarm(self.alarm.env))
            self.eligible.append(NEVER)
            self.alarm.env.process(self._watch(place))

    def wanted(self) -> list[int]:
        """The inputs that it may grant next, in the order in which it would."""
        inputs = len(self.coming)
        return [(self.last + step) % inputs for step in range(1, 2 if self.actor.ordered else inputs + 1)]

    def run(self) -> Events:
        arbiter, context, alarm, now = self.actor, self.context, self.alarm, 0
        layout, jobs = context.layout, context.layout.arbiters[self.name]
        for job in jobs.watch:
            context.stepper.post(job, 0)
        while True:
            while (grant := max(self.free, min(self.eligible[place] for place in self.wanted()))) > now:
                now = yield alarm if grant == NEVER else alarm.until(grant)
            self.last = next(place for place in self.wanted() if self.eligible[place] <= now)
            self.eligible[self.last], self.jobs, self.asked = NEVER, 0, now
            self.packet = packet = self._next_packet()
            self.first = now if self.first < 0 else self.first
            for job in jobs.forward[self.last, packet]:
                context.stepper.post(job, now)
                now = yield alarm
                self.jobs += 1
            context.stepper.post(jobs.watch[self.last], now)
            idle = max(1, layout.conditions.timing.packet_cycles)
            self.packet, self.free = None, now + idle
            own = 1 - (1 - packet.words) // layout.device.stream_words
            self.busy += own + idle
            if context.tracing:
                self.trace(Span(self.last, self.asked, self.asked, self.asked, now, own, 0, packet.words))
            self.steps += packet.words
            while 0 < arbiter.words <= self.steps:
                # Packets of unlike sizes, in another order, need not end with the iteration.
                over, first = self.steps - arbiter.words, self.first
                if self.iteration < self.next_watched:
                    self.next_iteration()
                else:
                    context.counter.iteration_ends(self, now)
                self.steps, self.first = over, first if over else -1

    def note_work(self) -> None:
        self.record.moving = Fraction(self.busy)

    def _next_packet(self) -> Packet:
        route, coming = self.actor.inputs[self.last], self.coming[self.last]
        packet = coming.popleft()
        if not isinstance(self.context.layout.machine.end[route.source], Channel | Arbiter):
            coming.append(packet)
        for branch in self.actor.outputs:
            if branch.passes(packet) and branch.route in self.context.packets:
                self.context.packets[branch.route].append(packet)
        self.grants.append(self.last)
        return packet

    def _watch(self, place: int) -> Events:
        watcher = self.watchers[place]
        while True:
            now = yield watcher
            self.eligible[place] = now + 1
            if self.packet is None and self.alarm.at == NEVER:
                self.alarm.ring(now + 1)
