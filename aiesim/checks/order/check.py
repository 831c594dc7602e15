"""What the order checks share. They keep nothing but an unfinished block."""

import math
from dataclasses import dataclass

import numpy as np

from aiesim.checks.expectations import Expected
from aiesim.checks.order_paths import OrderPath
from aiesim.checks.result import Check
from aiesim.engine.values import origins as codes
from aiesim.engine.values.origins import PAD, POSITION_MASK, Makers, Origins, scale_of, split_origins
from aiesim.engine.values.parts import GraphParts, Place
from aiesim.engine.values.words import Observer, Words
from aiesim.errors import Problem
from aiesim.phrases import listed
from aiesim.scenario.ports import node_of

_NOT_SAMPLES = {
    codes.PAD: "padding",
    codes.MIXED: "a mix of several samples",
    codes.ABSENT: "what a kernel made before its input had come",
    codes.UNWRITTEN: "a cell that nothing wrote",
    codes.HEADER: "a packet's header",
}


@dataclass(frozen=True)
class Numbering:
    """How a run of one graph numbers its origins."""

    parts: GraphParts
    makers: Makers
    part_bytes: int

    def sample_bytes(self, origin: int) -> int:
        return max(1, int(self.makers.of(origin).dtype.bytes * 2.0 ** scale_of(origin)))

    def describe(self, origin: int) -> str:
        if origin < 0:
            return _NOT_SAMPLES[origin]
        maker = self.makers.of(origin)
        position, byte = divmod(origin & POSITION_MASK, self.sample_bytes(origin))
        within = f" (from its byte {byte})" if byte else ""
        if maker.kind == "initial":
            return f"a buffer's initial value, that of cell {position} of {maker.name}{within}"
        if maker.kind == "port":
            return f"sample {position} of {maker.name}{within}"
        if Place("host", maker.name) in self.parts.endpoints:
            return f"{maker.name} sample {position}{within}"
        turn, place = divmod(position, maker.group)
        lap, instance = divmod(turn, maker.instances)
        return f"{maker.name} instance {instance} sample {lap * maker.group + place}{within}"


class OriginStream:
    """A port's origins, one for each `unit` bytes, handed out in whole blocks."""

    def __init__(self, part_bytes: int, unit: int, block: int, ignore_padding: bool) -> None:
        self.part_bytes, self.unit, self.block, self.ignore_padding = part_bytes, unit, block, ignore_padding
        self.received = 0
        self._pieces: list[Origins] = []

    def blocks(self, words: Words) -> Origins:
        origins = split_origins(words.origins, self.part_bytes, self.unit)
        if self.ignore_padding:
            origins = origins[origins != PAD]
        waiting = self.received % self.block + len(origins)
        self.received += len(origins)
        self._pieces.append(origins)
        if waiting < self.block:
            return np.zeros((0, self.block), np.int64)
        origins = np.concatenate(self._pieces) if len(self._pieces) > 1 else origins
        whole = waiting - waiting % self.block
        self._pieces = [origins[whole:]] if whole < waiting else []
        return origins[:whole].reshape(-1, self.block)

    def period(self) -> int:
        """After one iteration: how many it takes for blocks and iterations to end together."""
        return self.block // math.gcd(self.block, self.received)


class OrderCheck:
    def __init__(self, expected: Expected, path: OrderPath, numbering: Numbering) -> None:
        self.expected, self.path, self.numbering = expected, path, numbering
        self.unit = numbering.part_bytes  # bytes for each origin that it compares
        self.checked = 0
        self.failure = ""

    def observers(self) -> dict[Place, Observer]:
        raise NotImplementedError

    def period(self) -> int:
        """After one iteration: the iterations after which the check stands as it stood."""
        raise NotImplementedError

    def result(self) -> Check:
        raise NotImplementedError

    def _fail(self, byte: int, wanted: str, got: str, rule: str) -> None:
        sample = byte // self.expected.dtype.bytes
        self.failure = f"sample {sample} at {self.expected.at} is wrong: expected {wanted}, got {got} ({rule})."

    def _check(self, success: str, advice: str = "") -> Check:
        """`advice` is a line of its own after the cause of a failure."""
        at, path = self.expected.at, self.path
        if not self.failure and not self.checked:
            self.failure = f"no samples arrive at {at}."
        if not self.failure:
            return Check("order", at, True, success)
        patterns = [f"{c.name} ({c.where})" if c.where else c.name for c in path.patterned]
        patterns += [f"the `origins` of {port.name}" for port in path.reordering]
        fix = f"Check the pattern of {listed(patterns, 3)}."
        if not patterns:
            fix = "Every port before it is linear: give one of them a `read` or `write` pattern."
        names = {name for _, name in path.scales}
        if any(route.packet_id is not None and route.target in names for route in self.numbering.parts.routes):
            fix = f"{fix} Check" if patterns else "Check"
            fix += " each connection's packet_id and merge_order, and the sizes of the packets."
        suspects = [*(channel.name for channel in path.patterned), *(port.name for port in path.reordering)]
        nodes = tuple(dict.fromkeys([*map(node_of, suspects), *suspects]))
        cause = "\n".join(filter(None, (self.failure, advice, self._other_type())))
        return Check.failed(Problem("order", cause, fix, at, self.expected.where), nodes)

    def _other_type(self) -> str:
        """A stream carries no type, so a buffer of the wrong one is legal, and shows only as a wrong order."""
        parts, patterned = self.numbering.parts, {channel.name for channel in self.path.patterned}
        for route in parts.routes:
            for own, far in ((route.source, route.target), (route.target, route.source)):
                if own in patterned:
                    counted, sent = (parts.dtype_at(parts.end_place(end)) for end in (own, far))
                    if counted.bytes != sent.bytes:
                        return f"The pattern of {own} counts in {counted.name}, but {far} has {sent.name}."
        return ""
