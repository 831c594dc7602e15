"""For stepping through a shared buffer: the cell of each sample that a port moves, and whose sample it is."""

import base64
import zlib
from collections.abc import Iterator
from functools import cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aiesim.access.order import element_order
from aiesim.checks.result import Result
from aiesim.checks.tracks import Arrivals
from aiesim.device.dtypes import DTYPES
from aiesim.engine.values.origins import MAKER_SHIFT
from aiesim.errors import InputError
from aiesim.formats.yaml.write import flow_patterns
from aiesim.phrases import natural
from aiesim.scenario.model import Patterns, Scenario, Source
from aiesim.scenario.ports import PortRef, Wiring, node_of

MAX_CELLS = 1 << 20  # of one buffer, or in one pass of a port
MAX_SAMPLES = 1 << 23  # that the page holds, in all of its different orders
UNKNOWN = -5  # an origin that was not followed; the other negative codes are those of the arrivals
_ROW = 16  # cells, for a buffer that has no rows of its own
Integers = NDArray[np.int64]


class Buffers:
    """`views` name their arrays by place in `arrays`, where like lanes share them."""

    def __init__(self, result: Result, scenario: Scenario, wiring: Wiring) -> None:
        self.scenario, self.wiring = scenario, wiring
        self.arrivals = result.timeline.arrivals if result.timeline else {}
        self.patterns: dict[PortRef, Patterns] = {}
        self.peers: dict[PortRef, list[PortRef]] = {}
        for connection, (tail, head) in zip(scenario.connections, wiring.ends, strict=True):
            self.patterns |= {tail: connection.read or self.patterns.get(tail, ()), head: connection.write}
            self.peers.setdefault(tail, []).append(head)
            self.peers[head] = [tail]
        self.arrays: list[str] = []
        self._places: dict[bytes, int] = {}
        self._samples_left = MAX_SAMPLES
        self._cells = cache(self._order)
        # What a failed check names, or a buffer next to it, comes first, since the page opens on the first.
        failed = [check for check in result.checks if not check.ok]
        self.blamed = {name for check in failed if check.kind == "order" for name in check.nodes}
        failing = set(map(node_of, self.blamed or [check.at for check in failed]))
        near = {port.node for port, peers in self.peers.items() if any(peer.node in failing for peer in peers)}
        names = sorted(scenario.buffers, key=lambda n: (n not in failing, n not in near, not self._fed(n), natural(n)))
        self.views = [self._view(name) for name in names]

    def _fed(self, name: str) -> bool:
        return any(self.peers[port][0].node in self.scenario.sources for port in self.wiring.ports(name, "in"))

    def _view(self, name: str) -> dict[str, Any]:
        buffer = self.scenario.buffers[name]
        view: dict[str, Any] = {"name": name, "shape": buffer.shape, "dtype": buffer.dtype}
        try:
            if prod(buffer.shape) > MAX_CELLS:
                raise InputError(f"it has more than the {MAX_CELLS:,} cells that this view can show.")
            if self._samples_left <= 0:
                raise InputError("the page already holds as many patterns as it can.")
            writers, readers = self.wiring.ports(name, "in"), self.wiring.ports(name, "out")
            view |= {"writers": list(map(self._port, writers)), "readers": list(map(self._port, readers))}
        except InputError as error:
            return view | {"refusal": f"{name} is not shown: {error.cause}"}
        sources: dict[str, int] = {}  # the number of each one's first instance
        for port, entry in zip(writers, view["writers"], strict=True):
            entry["owners"], entry["samples"] = map(self._packed, self._contents(port, entry["length"], sources))
        counted = [(source, first, self._instances(source)) for source, first in sources.items()]
        view["sources"] = [{"name": source, "first": first, "instances": count} for source, first, count in counted]
        view["columns"] = self._columns(name, [*writers, *readers], [count for _, _, count in counted])
        view["filled"] = buffer.initial_value is not None or not writers
        return view

    def _port(self, port: PortRef) -> dict[str, Any]:
        shape = self.scenario.buffers[port.node].shape
        cells, length = self._cells(self.patterns[port], shape, port.direction == "in")
        peers = [self.wiring.name(peer) for peer in self.peers[port]]
        name = self.wiring.name(port)
        patterns = self.patterns[port]
        fault = None
        if name in self.blamed:
            fault = flow_patterns(patterns) if patterns else "no pattern"
        return {"name": name, "peers": peers, "cells": cells, "length": length, "fault": fault}

    def _order(self, patterns: Patterns, shape: tuple[int, ...], write: bool) -> tuple[int, int]:
        order = element_order(patterns, shape, write, MAX_CELLS)
        return self._packed(np.minimum(order, prod(shape))), len(order)  # an illegal pattern may reach far outside

    def _instances(self, name: str) -> int:
        return self.scenario.sources[name].instances if name in self.scenario.sources else 1

    def _arrived(self, port: PortRef, length: int) -> Arrivals | None:
        """What the run saw. Without a run, only a port that a source feeds directly is known."""
        if (seen := self.arrivals.get(self.wiring.name(port))) and len(seen.origins) == length:
            return seen
        if (peer := self.peers[port][0].node) in self.scenario.sources:
            return Arrivals((peer,), np.arange(length) * DTYPES[self.scenario.buffers[port.node].dtype].bytes)
        return None

    def _contents(self, port: PortRef, length: int, sources: dict[str, int]) -> tuple[Integers, Integers]:
        """For each sample that a port writes: its instance among all of `sources`, and its number in that instance."""
        owners, samples = np.full(length, UNKNOWN), np.zeros(length, np.int64)
        if arrived := self._arrived(port, length):
            origins, senders = arrived.origins, arrived.origins >> MAKER_SHIFT
            owners = np.minimum(origins, 0)
            for number in np.flatnonzero(np.bincount(senders[senders >= 0])):
                name, own = arrived.endpoints[number], senders == number
                sender = self.scenario.sources.get(name) or self.scenario.buffers[name]
                first = sources.setdefault(name, sum(map(self._instances, sources)))
                positions = (origins[own] - (number << MAKER_SHIFT)) // DTYPES[sender.dtype].bytes
                group = sender.group if isinstance(sender, Source) else 1
                rounds, instances = np.divmod(positions // group, self._instances(name))
                samples[own] = rounds * group + positions % group
                owners[own] = first + instances
        return owners, samples

    def _columns(self, name: str, ports: list[PortRef], instances: list[int]) -> int:
        """A row is one step of the last dimension. A flat buffer takes its rows from a pattern, or from its source."""

        def widths() -> Iterator[int]:
            yield prod(self.scenario.buffers[name].shape[:-1])
            for pattern in (pattern for port in ports for pattern in self.patterns[port]):
                yield prod((getattr(pattern, "buffer_dimension", None) or ())[:-1])
            yield from instances

        cells = prod(self.scenario.buffers[name].shape)
        return next((width for width in widths() if 1 < width < cells), min(_ROW, cells))

    def _packed(self, numbers: Integers) -> int:
        """Differences of regular patterns deflate to almost nothing."""
        raw = np.diff(numbers, prepend=0).astype("<i4").tobytes()
        if raw not in self._places:
            self._places[raw] = len(self.arrays)
            self.arrays.append(base64.b64encode(zlib.compress(raw, 3)).decode())
            self._samples_left -= len(numbers)
        return self._places[raw]
