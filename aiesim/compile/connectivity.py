"""Searches in graphs whose nodes are any hashable values."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

import rustworkx

T = TypeVar("T", bound=Hashable)


def connected(items: Iterable[T], pairs: Iterable[tuple[T, T]]) -> list[list[T]]:
    """Groups of items joined by pairs. Groups and their members keep the order of `items`."""
    graph: rustworkx.PyGraph[T, None] = rustworkx.PyGraph()
    index = {item: graph.add_node(item) for item in dict.fromkeys(items)}
    graph.add_edges_from_no_data([(index[first], index[second]) for first, second in pairs])
    return [[graph[node] for node in group] for group in sorted(map(sorted, rustworkx.connected_components(graph)))]


def descendants(pairs: Iterable[tuple[T, T]], starts: Iterable[T]) -> dict[T, set[T]]:
    """For each start, the other items that it leads to along (from, to) pairs."""
    edges, wanted = list(pairs), list(starts)
    graph: rustworkx.PyDiGraph[T, None] = rustworkx.PyDiGraph()
    items = dict.fromkeys([*wanted, *(item for edge in edges for item in edge)])
    index = {item: graph.add_node(item) for item in items}
    graph.add_edges_from_no_data([(index[first], index[second]) for first, second in edges])
    return {start: {graph[node] for node in rustworkx.descendants(graph, index[start])} for start in wanted}
