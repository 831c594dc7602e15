"""How many bytes share one origin. Following whole words is up to four times as quick as following samples."""

from collections.abc import Iterator

from aiesim.device.dtypes import WORD_BYTES
from aiesim.engine.values.functions import resizes
from aiesim.engine.values.parts import GraphParts
from aiesim.machine.core import CorePort
from aiesim.machine.dma import Channel
from aiesim.machine.interface import PlPort


def part_bytes(parts: GraphParts) -> int:
    """A word, unless a kernel may put samples side by side that did not follow each other."""
    whole = all(output.order is None and _keeps_words(first, output, parts) for first, output in _changes(parts))
    return WORD_BYTES if whole else smallest_part(parts)


def smallest_part(parts: GraphParts) -> int:
    """The smallest sample that a kernel reorders or resizes, if that is less than a word."""
    return min([WORD_BYTES, *(port.dtype.bytes for pair in _changes(parts) for port in pair)])


def _changes(parts: GraphParts) -> Iterator[tuple[CorePort, CorePort]]:
    for routine in parts.routines:
        for first in routine.inputs[:1]:
            yield from ((first, port) for port in routine.outputs if port.order is not None or resizes(first, port))


def _keeps_words(first: CorePort, output: CorePort, parts: GraphParts) -> bool:
    return output.dtype.bytes >= WORD_BYTES or _comes_in_runs(first, first.dtype.bytes // output.dtype.bytes, parts)


def _comes_in_runs(port: CorePort, words: int, parts: GraphParts) -> bool:
    """Whether every so many words at this input surely follow each other in their maker's stream."""
    for _ in parts.routines:
        if words <= 1:
            return True
        feeder = _feeder(port, parts) if port.buffers and port.words % words == 0 else None
        if not isinstance(feeder, CorePort):
            return feeder is not None
        if feeder.words % words or feeder.order is not None:
            return False
        if not feeder.keeps_origins:
            return True
        port = parts.routine_of[feeder.name].inputs[0]
        words = words * port.dtype.bytes // feeder.dtype.bytes if resizes(port, feeder) else words
    return False


def _feeder(port: CorePort, parts: GraphParts) -> CorePort | PlPort | None:
    """The kernel's output or the source whose words fill an input buffer as they are, if there is one."""
    machine = parts.machine
    if not isinstance(channel := machine.actor.get(port.name), Channel):
        return next((own for own in parts.ports.values() if own.output and own.buffers[:1] == port.buffers[:1]), None)
    routes = [route for route in parts.routes if route.target == port.name]
    if channel.patterned or len(routes) != 1 or routes[0].packet_id is not None:
        return None
    sender = machine.end[routes[0].source]
    if isinstance(sender, PlPort):
        return sender
    return None if isinstance(sender, Channel) and sender.patterned else parts.ports.get(routes[0].source)
