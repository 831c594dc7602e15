"""Lays a directed graph out in layers (Sugiyama's method), left to right or top to bottom."""

from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

import rustworkx

from aiesim.connectivity import connected

WIDTH, HEIGHT = 152, 76  # of a box, unless its text needs more
_MARGIN = 22
_SWEEPS = 8
Edge = tuple[int, int]
Position = tuple[float, float]


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    corners: list[Position]  # of each box
    paths: list[str]  # of each edge, in SVG's notation


class Layers:
    """A long edge passes through a bend in each layer that it crosses. Bends are numbered after the boxes."""

    def __init__(self, boxes: int, edges: list[Edge]) -> None:
        self.boxes, self.edges = boxes, edges
        self.backward = _closing_loops(boxes, edges)
        forward = [edge[::-1] if edge in self.backward else edge for edge in edges]
        self.rank = _ranks(boxes, [(tail, head) for tail, head in forward if tail != head])
        self.routes = []
        for tail, head in forward:
            crossed = range(self.rank[tail] + 1, self.rank[head])
            self.routes.append([tail, *range(len(self.rank), len(self.rank) + len(crossed)), head])
            self.rank += crossed
        self.before: list[list[int]] = [[] for _ in self.rank]
        self.after: list[list[int]] = [[] for _ in self.rank]
        for tail, head in (step for route in self.routes for step in pairwise(route) if step[0] != step[1]):
            self.after[tail].append(head)
            self.before[head].append(tail)
        self.place = [0.0] * len(self.rank)  # across the flow, in boxes
        self._arrange()

    def _arrange(self) -> None:
        """Each connected part gets a band of its own. Within it, nodes move towards their neighbours in turns."""
        top, steps = 0.0, [(tail, head) for tail, heads in enumerate(self.after) for head in heads]
        for part in connected(range(len(self.rank)), steps):
            layers: dict[int, list[int]] = {}
            for node in sorted(part, key=self.rank.__getitem__):
                layers.setdefault(self.rank[node], []).append(node)
            for sweep in range(_SWEEPS):
                for layer in list(layers.values())[:: -1 if sweep % 2 else 1]:
                    self._settle(layer, self.after if sweep % 2 else self.before)
            shift = top - min(self.place[node] - self._size(node) / 2 for node in part)
            for node in part:
                self.place[node] += shift
            top = max(self.place[node] + self._size(node) / 2 for node in part)

    def _size(self, node: int) -> float:
        return 1 if node < self.boxes else 0.25

    def _settle(self, layer: list[int], neighbours: list[list[int]]) -> None:
        """Nodes that want the same room are packed into a block, which goes where they want to be on average."""
        wanted = {n: fmean(self.place[m] for m in neighbours[n]) if neighbours[n] else self.place[n] for n in layer}
        layer.sort(key=wanted.__getitem__)
        offsets, edge = [], 0.0
        blocks: list[list[float]] = []
        for node in layer:
            offsets.append(edge + self._size(node) / 2)
            edge += self._size(node)
            blocks.append([wanted[node] - offsets[-1]])
            while len(blocks) > 1 and fmean(blocks[-2]) > fmean(blocks[-1]):
                blocks[-2:] = [blocks[-2] + blocks[-1]]
        shifts = [shift for block in blocks for shift in [fmean(block)] * len(block)]
        for node, offset, shift in zip(layer, offsets, shifts, strict=True):
            self.place[node] = offset + shift

    def draw(self, downward: bool, width: float = WIDTH, height: float = HEIGHT) -> Drawing:
        length, breadth = (height, width) if downward else (width, height)
        step, pitch = length + (40 if downward else 56), breadth + (14 if downward else 32)

        def at(along: float, aside: float) -> Position:
            along, aside = round(along + _MARGIN, 1), round(aside + (4 if downward else 8), 1)
            return (aside, along) if downward else (along, aside)

        def through(*points: Position) -> str:
            return " ".join("{},{}".format(*at(*point)) for point in points)

        # Edges fan out along a box's side, in the order of their other ends.
        sides: dict[tuple[int, bool], list[tuple[float, int]]] = {}
        for number, route in enumerate(self.routes):
            for tail, head in pairwise(route if route[0] != route[-1] else ()):
                sides.setdefault((tail, True), []).append((self.place[head], number))
                sides.setdefault((head, False), []).append((self.place[tail], number))
        across = {
            (node, number): self.place[node] * pitch + (slot - (len(ends) - 1) / 2) * min(13, 0.7 * breadth / len(ends))
            for (node, _), ends in sides.items()
            for slot, (_, number) in enumerate(sorted(ends))
        }
        paths = []
        for number, (edge, route) in enumerate(zip(self.edges, self.routes, strict=True)):
            if edge[0] == edge[1]:
                start, middle = self.rank[edge[0]] * step + length, self.place[edge[0]] * pitch + breadth / 4
                loop = (start + 26, middle + 22), (start + 26, middle - 8), (start, middle)
                paths.append(f"M{through((start, middle + 12))}C{through(*loop)}")
                continue
            points: list[Position] = []
            for tail, head in pairwise(route):
                points.append((self.rank[tail] * step + length, across[tail, number]))
                points.append((self.rank[head] * step, across[head, number]))
            points = points[::-1] if edge in self.backward else points
            curves = (through(((a[0] + b[0]) / 2, a[1]), ((a[0] + b[0]) / 2, b[1]), b) for a, b in pairwise(points))
            paths.append(f"M{through(points[0])}C{' '.join(curves)}")
        corners = [at(self.rank[box] * step, self.place[box] * pitch - breadth / 2) for box in range(self.boxes)]
        far = max((self.place[node] + self._size(node) / 2 for node in range(len(self.rank))), default=0)
        size = at(max(self.rank, default=0) * step + length + _MARGIN, far * pitch + 4)
        return Drawing(*size, corners, paths)


def _closing_loops(boxes: int, edges: list[Edge]) -> set[Edge]:
    """The edges that a depth-first search, from the boxes that nothing feeds, finds leading back."""
    graph: rustworkx.PyDiGraph[int, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(boxes))
    graph.add_edges_from_no_data(edges)
    backward: set[Edge] = set()

    class Visitor(rustworkx.visit.DFSVisitor[None]):
        def back_edge(self, edge: tuple[int, int, None]) -> None:
            backward.add(edge[:2])

    rustworkx.dfs_search(graph, sorted(range(boxes), key=lambda box: graph.in_degree(box) > 0), Visitor())
    return backward


def _ranks(boxes: int, edges: list[Edge]) -> list[int]:
    """Each box comes after all that feed it, and one that nothing feeds stands just before its first consumer."""
    tails: dict[int, list[int]] = {box: [] for box in range(boxes)}
    for tail, head in edges:
        tails[head].append(tail)
    rank = [0] * boxes
    for box in TopologicalSorter(tails).static_order():
        rank[box] = max((rank[tail] + 1 for tail in tails[box]), default=0)
    for box in (box for box in tails if not tails[box]):
        rank[box] = min((rank[head] - 1 for tail, head in edges if tail == box), default=0)
    return rank
