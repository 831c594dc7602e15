"""Each buffer as its user knows it: all its copies, with the ports that write and read them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from aiesim.device.model import TileType
from aiesim.engine.values.cells import first_pass, in_order
from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.memory import TileBuffer
from aiesim.machine.program import Graph, Machine


class User(NamedTuple):
    """A channel is its own port."""

    actor: str
    port: str


@dataclass
class BufferUse:
    label: str
    first: TileBuffer  # of its copies
    names: set[str] = field(default_factory=set)  # of all of them
    writers: list[User] = field(default_factory=list)
    readers: list[User] = field(default_factory=list)

    @property
    def tile(self) -> TileType:
        return self.first.tile

    @property
    def copies(self) -> int:
        return len(self.names)

    @property
    def users(self) -> list[User]:
        return [*self.writers, *self.readers]

    @property
    def ports(self) -> list[str]:
        return list(dict.fromkeys(user.port for user in self.users))

    @property
    def locked(self) -> bool:
        """False between two kernels of one core, which cannot run at once."""
        return len({user.actor for user in self.users}) > 1

    @property
    def alternates(self) -> bool:
        """It has one copy, so that its writers and its readers take turns."""
        return self.copies == 1 and self.locked and bool(self.writers and self.readers)


def block_words(channel: Channel) -> int:
    """What it moves from one acquire to the next; 0 if it takes no locks."""
    words, acquires = 0, 0
    if any(bd.acquire for bd in channel.bds):
        for bd in (channel.bds[place] for task in channel.tasks for place in channel.chain(task)):
            if (acquires := acquires + bool(bd.acquire)) > 1:
                break
            words += bd.addressing.length
    return words


def reorders(channel: Channel, machine: Machine) -> bool:
    """Whether its pattern does anything but go through the whole buffer, from the first cell to the last."""
    return channel.patterned and not in_order(first_pass(channel), machine.buffer[channel.bds[0].buffer].words)


def buffer_uses(machine: Machine, graph: Graph) -> dict[str, BufferUse]:
    """By label."""
    uses: dict[str, BufferUse] = {}

    def note(buffers: list[str], user: User, writes: bool) -> None:
        for buffer in map(machine.buffer.__getitem__, buffers):
            label = buffer.label
            use = uses.setdefault(label, BufferUse(label, buffer))
            use.names.add(buffer.name)
            if user not in (side := use.writers if writes else use.readers):
                side.append(user)

    for name in graph.actors:
        actor = machine.actor.get(name)
        if isinstance(actor, Channel):
            note([bd.buffer for bd in actor.bds], User(name, name), actor.writes)
        elif isinstance(actor, Core):
            for port in actor.ports:
                note(list(port.buffers), User(name, port.name), port.output)
    return uses
