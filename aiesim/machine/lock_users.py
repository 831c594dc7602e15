"""Who acquires and releases each lock of a machine program."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from aiesim.machine.core import Core
from aiesim.machine.dma import Channel
from aiesim.machine.host import SetLock
from aiesim.machine.program import Machine


@dataclass
class LockUsers:
    """The dictionaries are sets that keep their order."""

    takers: dict[str, None] = field(default_factory=dict)  # all that acquire it
    subtracters: dict[str, None] = field(default_factory=dict)  # those whose acquire counts it down
    releasers: dict[str, dict[str, None]] = field(default_factory=dict)  # with the ports through which they do
    counts_up: bool = True  # every acquire subtracts, every release adds, and the host never sets it
    set_by_host: bool = False


def lock_users(machine: Machine) -> dict[str, LockUsers]:
    users = {lock.name: LockUsers() for lock in machine.locks} | users_among([*machine.channels, *machine.cores])
    for command in machine.host:
        if isinstance(command, SetLock):
            users[command.lock].counts_up, users[command.lock].set_by_host = False, True
    return users


def users_among(actors: Iterable[Channel | Core]) -> dict[str, LockUsers]:
    """Of just the locks that these use."""
    users: dict[str, LockUsers] = defaultdict(LockUsers)
    for actor in actors:
        for acquires, operation in actor.lock_operations():
            own = users[operation.lock]
            if acquires:
                own.takers[actor.name] = None
                if operation.value < 0:
                    own.subtracters[actor.name] = None
            else:
                own.releasers.setdefault(actor.name, {})[operation.port] = None
            own.counts_up &= (operation.value < 0) == acquires
    return dict(users)
