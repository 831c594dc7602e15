"""What the connections of one packet-switched port mean together."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from aiesim.access.spellings import Pattern
from aiesim.scenario.model import Connection, Patterns


class BranchPatterns(NamedTuple):
    """The part of a port's pass that one branch gets or gives."""

    branch: int | None  # a split's packet_id, or an ordered merge's merge_order; None is the whole pass
    patterns: Patterns


def port_patterns(connections: Sequence[Connection], key: str) -> list[BranchPatterns]:
    """The `read` or `write` of a port, from all its connections, in the order in which the port plays them."""
    stating = [connection for connection in connections if getattr(connection, key)]
    patterns: Patterns = getattr(stating[0], key) if stating else ()
    if any(packet_port_id(pattern) is not None for pattern in patterns):
        return [BranchPatterns(branch, tuple(own)) for branch, own in groupby(patterns, packet_port_id)]
    own = {branch: getattr(each, key) for each in stating if (branch := each.branch(key)) is not None}
    if len(own) > 1:
        return [BranchPatterns(branch, own[branch]) for branch in sorted(own)]
    return [BranchPatterns(None, patterns)]


def packet_port_id(pattern: Pattern) -> int | None:
    """The branch that a pattern is for, if it names one."""
    number: int = getattr(pattern, "packet_port_id", -1)
    return number if number >= 0 else None
