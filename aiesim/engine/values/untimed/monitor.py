"""What an untimed run tells whoever watches it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.machine.core import Core, CorePort, Step
from aiesim.machine.dma import Channel, Task
from aiesim.machine.host import HostOp
from aiesim.machine.interface import PlPort
from aiesim.machine.memory import LockOp
from aiesim.machine.packets import Arbiter, Branch, Packet


class Transferred(NamedTuple):
    channel: Channel
    place: int
    base: int


class Moved(NamedTuple):
    core: Core
    step: Step
    port: CorePort
    words: int
    buffers: tuple[str, ...]


class Forwarded(NamedTuple):
    arbiter: Arbiter
    source: str
    words: int
    branches: list[Branch]
    begun: Packet | None


@dataclass(eq=False)
class Lap:
    """What some actors do before they and their locks stand as they stood. They do it again and again."""

    events: list[Transferred | Moved | Forwarded] = field(default_factory=list)
    in_parts: bool = False  # a BD was too long to move at once, and is not among the events


class Monitor:
    """Events come in an order that respects every lock, stream and token."""

    def acquired(self, actor: str, op: LockOp) -> None: ...

    def released(self, actor: str, op: LockOp) -> None: ...

    def sent(self, port: PlPort, words: int) -> None: ...

    def transferred(self, channel: Channel, place: int, base: int) -> None:
        """One run of a BD. `base` is its first address, moved on by its iteration counter."""

    def transferred_part(self, channel: Channel, place: int, base: int, words: range) -> None:
        """These words of a long BD. Only a `LapMonitor` gets them, in place of `transferred`."""

    def entered(self, core: Core, step: Step) -> None:
        """A call begins, and has the locks of its first step."""

    def touched(self, core: Core, step: Step) -> None:
        """A step that states what it touches has its locks."""

    def moved(self, core: Core, step: Step, port: CorePort, words: int, buffers: tuple[str, ...]) -> None:
        """One use of a buffer port, with the buffers that it sees, oldest first; or words of a stream."""

    def forwarded(
        self, arbiter: Arbiter, source: str, words: int, branches: list[Branch], begun: Packet | None
    ) -> None:
        """Words of one packet. If they are its first, with the header, it is `begun`."""

    def task_begun(self, channel: Channel, task: Task, pushed_at: int | None) -> None:
        """`pushed_at` is a place in the host's sequence, or None for a task that was queued from the start."""

    def task_ended(self, channel: Channel, task: Task) -> None: ...

    def host_did(self, place: int, op: HostOp) -> None: ...


class LapMonitor(Monitor, ABC):
    """One that follows only the moves, and can take those of many like laps at once."""

    @abstractmethod
    def laps_at_once(self, lap: Lap) -> int:
        """The most that `repeated` may be given; 0 if they must move one by one."""

    @abstractmethod
    def repeated(self, lap: Lap, times: int) -> bool:
        """False, with nothing changed, if they turn out to depend too much on each other."""


class LapRecorder(Monitor):
    """Notes the moves of a lap, and passes them on."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor, self.lap = monitor, Lap()

    def transferred(self, channel: Channel, place: int, base: int) -> None:
        self.lap.events.append(Transferred(channel, place, base))
        self.monitor.transferred(channel, place, base)

    def transferred_part(self, channel: Channel, place: int, base: int, words: range) -> None:
        self.lap.in_parts = True
        self.monitor.transferred_part(channel, place, base, words)

    def entered(self, core: Core, step: Step) -> None:
        self.monitor.entered(core, step)

    def moved(self, core: Core, step: Step, port: CorePort, words: int, buffers: tuple[str, ...]) -> None:
        self.lap.events.append(Moved(core, step, port, words, buffers))
        self.monitor.moved(core, step, port, words, buffers)

    def forwarded(
        self, arbiter: Arbiter, source: str, words: int, branches: list[Branch], begun: Packet | None
    ) -> None:
        self.lap.events.append(Forwarded(arbiter, source, words, branches, begun))
        self.monitor.forwarded(arbiter, source, words, branches, begun)
