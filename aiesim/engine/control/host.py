"""The process of the host. Each operation of its sequence takes one cycle, once it can be done."""

from dataclasses import dataclass

from aiesim.engine.control.alarms import Events
from aiesim.engine.control.dma import ChannelProcess
from aiesim.engine.control.locks import SharedLock
from aiesim.engine.control.process import Process
from aiesim.engine.counts import Counts, counts
from aiesim.engine.events import Span
from aiesim.machine.delays import channel_wake_cycles
from aiesim.machine.host import Push, SetLock


@dataclass(slots=True, eq=False)
class HostProcess(Process):
    place: int = 0
    channels: dict[str, ChannelProcess] = counts(Counts.FIXED, default_factory=dict)

    def run(self) -> Events:
        context, alarm, now = self.context, self.alarm, 0
        machine, timing = context.layout.machine, context.layout.conditions.timing
        for self.place, command in enumerate(machine.host):
            self.asked = now
            if isinstance(command, SetLock):
                lock = context.locks[command.lock]
                assert isinstance(lock, SharedLock)
                lock.set(command.value, now)
            else:
                channel, pushes = self.channels[command.channel], isinstance(command, Push)
                depth = machine.device.dma(channel.actor.tile).queue_depth
                while len(channel.queue) >= depth if pushes else not channel.tokens:
                    channel.host = alarm
                    now = yield alarm
                if isinstance(command, Push):
                    channel.push(command.task, now + channel_wake_cycles(timing))
                    if channel.task is None and len(channel.queue) == 1:
                        channel.alarm.ring(now)
                else:
                    channel.tokens -= 1
            if context.tracing:
                self.trace(Span(self.place, self.asked, now, now, now + 1, 1, 0, 0))
            now = yield alarm.until(now + 1)
        self.ended, self.record.iterations[0] = True, (0, now)

    def note_halt(self, cycle: int) -> None:
        if not self.ended:
            end = max(cycle, self.asked)
            self.trace(Span(self.place, self.asked, end, end, end, 0, 0, 0, finished=False))
