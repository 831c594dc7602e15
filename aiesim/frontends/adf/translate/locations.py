"""Turns location constraints into tiles, addresses, channels and shared cores, and names those that it cannot keep."""

from collections import defaultdict
from dataclasses import dataclass

from aiesim.device.catalog import load_device
from aiesim.errors import InputError
from aiesim.frontends.adf.translate.addresses import StatedAddresses, from_first_tile, keep_addresses
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Entry, Link

Coordinates = tuple[int, int]
Placed = AdfNode | AdfPort | None  # a kernel, a buffer or a kernel's buffer; None is the array's origin

_MEMORY_TILE, _SHIM_TILE = 1, 2  # in adf::tile_type
_NO_BEARING = ("stack", "parameter")  # on how data moves
_NOT_MODELLED = {
    "graph": "aiesim places the graph itself",
    "not_equal": "aiesim places kernels and buffers itself",
    "fifo": "the FIFO's depth is modelled, not its place",
}


@dataclass(frozen=True)
class _Tie:
    """One thing lies `shift` from `other`."""

    other: Placed
    shift: Coordinates
    where: str


def _name(thing: AdfNode | AdfPort) -> str:
    return thing.name if isinstance(thing, AdfNode) else str(thing)


def _in_memory_tile(thing: Placed) -> bool:
    return isinstance(thing, AdfNode) and thing.kind == "shared_buffer"


class Locations:
    def __init__(self, graph: AdfGraph) -> None:
        self.graph = graph
        self.ties: dict[Placed, list[_Tie]] = defaultdict(list)
        self.addresses: dict[AdfNode, StatedAddresses] = {}
        self.columns: dict[AdfNode, dict[int, Entry]] = defaultdict(dict)  # that external buffers' channels are put on
        self.links: dict[AdfPort, list[tuple[Link, str]]] = defaultdict(list)
        for link in graph.links:
            self.links[link.start].append((link, "read_channel"))
            self.links[link.end].append((link, "write_channel"))

    def apply(self) -> None:
        for constraint in sorted(self.graph.locations, key=lambda constraint: constraint["kind"] == "dma"):
            self._read(constraint)
        done: set[Placed] = set()
        for first in [None, *self.ties]:
            if first not in done:
                tiles = self._solve(first)
                done.update(tiles)
                if first is None:
                    self._pin(tiles)
                elif _in_memory_tile(first):
                    self._anchor(tiles)
                else:
                    self._relate(tiles)
        keep_addresses(self.addresses, self.graph)
        for buffer, columns in self.columns.items():
            if len(columns) == 1:
                buffer.entry["column"] = min(columns)
            else:
                self._leave_out(columns[max(columns)], "an external buffer's channels are kept only on one column")

    def _leave_out(self, constraint: Entry, reason: str) -> None:
        kind = constraint["kind"]
        self.graph.leave_out(kind if kind == "not_equal" else f"location<{kind}>", reason, constraint["where"])

    def _placed(self, place: Entry, where: str) -> AdfNode | AdfPort | None:
        """What location<kernel> or location<buffer> stands for, if aiesim places such a thing."""
        if place["kind"] not in ("kernel", "buffer"):
            return None
        thing = self.graph.subject(place["target"], where)
        if isinstance(thing, AdfPort):
            return thing if thing.entry.get("kind") == "buffer" else None
        return thing if isinstance(thing, AdfNode) and thing.kind in ("kernel", "shared_buffer") else None

    def _tie(self, thing: Placed, other: Placed, shift: Coordinates, where: str) -> None:
        self.ties[thing].append(_Tie(other, shift, where))
        self.ties[other].append(_Tie(thing, (-shift[0], -shift[1]), where))

    def _read(self, constraint: Entry) -> None:
        kind, where = constraint["kind"], constraint["where"]
        if kind == "dma":
            self._channel(constraint)
        elif kind in ("PLIO", "GMIO"):
            self._column(constraint)
        elif thing := self._placed(constraint, where):
            self._place(thing, constraint)
        elif kind not in _NO_BEARING:
            self._leave_out(constraint, _NOT_MODELLED.get(kind, "aiesim places kernels and their buffers only"))

    def _place(self, thing: AdfNode | AdfPort, constraint: Entry) -> None:
        places, where = constraint["places"], constraint["where"]
        if _in_memory_tile(thing):
            places = [from_first_tile(place, places[0]) for place in places]
        anchors: set[tuple[Placed, Coordinates] | None] = set()
        for place in places:
            columns, rows = place["shift"]
            other = self._placed(place, where)
            if place["kind"] in ("tile", "bank", "address") and len(place["numbers"]) >= 2:
                column, row = place["numbers"][-2:] if place["kind"] == "tile" else place["numbers"][-3:][:2]
                anchors.add((None, (column + columns, row + rows)))
            elif other and _in_memory_tile(other) == _in_memory_tile(thing):
                anchors.add((other, (columns, rows)))
            else:
                anchors.add(None)
        anchor = anchors.pop() if len(anchors) == 1 else None
        if anchor is None:
            self._leave_out(constraint, "it does not name one tile, so aiesim chooses the place")
            return
        self._tie(thing, *anchor, where)
        kinds = {place["kind"] for place in places}
        if isinstance(thing, AdfNode) and _in_memory_tile(thing) and kinds == {"address"}:
            self.addresses[thing] = StatedAddresses([place["numbers"][-1] for place in places], where)
        elif kinds & {"bank", "address"}:
            self._leave_out(constraint, "the tile is kept, but not the place within it")

    def _column(self, constraint: Entry) -> None:
        places = constraint["places"]
        columns = {place["numbers"][0] if place["kind"] == "shim" and place["numbers"] else None for place in places}
        node = self.graph.subject(constraint["target"], constraint["where"]) if constraint["target"][0] else None
        if len(columns) != 1 or None in columns or not (isinstance(node, AdfNode) and node.is_terminal):
            self._leave_out(constraint, "it does not name one column, so aiesim chooses the place")
            return
        node.entry["column"] = columns.pop()
        if any(len(place["numbers"]) > 1 for place in places):
            self._leave_out(constraint, "the column is kept, but not the channel")

    def _channel(self, constraint: Entry) -> None:
        port, places = self.graph.subject(constraint["target"], constraint["where"]), constraint["places"]
        numbers = places[0]["numbers"] if len(places) == 1 and places[0]["kind"] == "dma_channel" else []
        if isinstance(port, AdfPort) and port.node.kind == "external_buffer" and numbers[:-3] == [_SHIM_TILE]:
            self.columns[port.node][numbers[1]] = constraint  # its channels are alike, so the number does not matter
            return
        if not (isinstance(port, AdfPort) and _in_memory_tile(port.node) and numbers[:-3] == [_MEMORY_TILE]):
            self._leave_out(constraint, "only the channels of memory and interface tiles are modelled")
            return
        _, column, row, channel = numbers
        stated = {tie.shift for tie in self.ties[port.node] if tie.other is None}
        if stated - {(column, row)}:
            cause = f"{port} uses a DMA of another tile than its buffer's, which is not modelled."
            raise InputError(cause, "Put the buffer and all its channels on one tile.", constraint["where"])
        self._tie(port.node, None, (column, row), constraint["where"])
        for link, key in self.links[port]:
            link.entry[key] = channel

    def _solve(self, first: Placed) -> dict[Placed, Coordinates]:
        tiles, order = {first: (0, 0)}, [first]
        for thing in order:
            for tie in self.ties.get(thing, ()):
                tile = tiles[thing][0] - tie.shift[0], tiles[thing][1] - tie.shift[1]
                if tie.other not in tiles:
                    tiles[tie.other] = tile
                    order.append(tie.other)
                elif tiles[tie.other] != tile:
                    twice = tie.other or thing
                    assert twice
                    raise InputError(f"{_name(twice)} is located on two tiles.", "Remove one constraint.", tie.where)
        return tiles

    def _pin(self, tiles: dict[Placed, Coordinates]) -> None:
        for thing, tile in tiles.items():
            if thing:
                thing.entry["tile"] = list(tile)

    def _anchor(self, tiles: dict[Placed, Coordinates]) -> None:
        """Buffers located only by each other still share banks, so they are pinned to free tiles above the PL."""
        device, buffers = load_device(), [thing for thing in tiles if thing]
        taken = {tuple(node.entry.get("tile", ())) for node in self.graph.nodes if _in_memory_tile(node)}
        columns = sorted(range(device.columns), key=lambda column: column < device.first_pl_column)
        everywhere = [(column, row) for row in range(device.memory_rows) for column in columns]
        for column, row in everywhere:
            moved = {thing: (column + tile[0], row + tile[1]) for thing, tile in tiles.items()}
            if set(moved.values()) <= set(everywhere) - taken:
                self._pin(moved)
                for buffer in buffers:
                    self.graph.assumed.add(_name(buffer), "located only by each other, so put on the first free tiles")
                return
        cause = f"the array has no free place for {_name(buffers[0])} and the buffers located by it."
        raise InputError(cause, "Check the relative offsets.", self.ties[buffers[0]][0].where)

    def _relate(self, tiles: dict[Placed, Coordinates]) -> None:
        """Of things located only by each other, a scenario can say which kernels share a core."""
        cores: dict[Coordinates, list[AdfNode]] = defaultdict(list)
        for thing, tile in tiles.items():
            if isinstance(thing, AdfNode) and thing.kind == "kernel":
                cores[tile].append(thing)
            if thing and (not isinstance(thing, AdfNode) or thing.kind != "kernel" or tile != (0, 0)):
                reason = "a location relative to something that has no fixed tile, so aiesim chooses the place"
                self.graph.leave_out(_name(thing), reason, self.ties[thing][0].where, "relative locations")
        for kernels in cores.values():
            for kernel in kernels if len(kernels) > 1 else ():
                kernel.entry["core"] = min(each.name for each in kernels)
