"""Who acquires and releases each lock of a machine program."""

from dataclasses import dataclass, field

from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import SetLock
from aiesim.machine.program import Machine


@dataclass
class LockUsers:
    takers: dict[str, None] = field(default_factory=dict)
    releasers: dict[str, dict[str, None]] = field(default_factory=dict)  # with the ports through which they do
    counts_up: bool = True  # every acquire subtracts, every release adds, and the host never sets it
    set_by_host: bool = False


def lock_users(machine: Machine) -> dict[str, LockUsers]:
    users = {lock.name: LockUsers() for lock in machine.locks}
    actors: list[Channel | Core] = [*machine.channels, *machine.cores]
    for actor in actors:
        for acquires, operation in actor.lock_operations():
            user = users[operation.lock]
            if acquires:
                user.takers[actor.name] = None
            else:
                user.releasers.setdefault(actor.name, {})[operation.port] = None
            user.counts_up &= (operation.value < 0) == acquires
    for command in machine.host:
        if isinstance(command, SetLock):
            users[command.lock].counts_up, users[command.lock].set_by_host = False, True
    return users
