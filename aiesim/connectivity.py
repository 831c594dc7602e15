"""Searches in graphs whose nodes are any hashable values."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from fractions import Fraction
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


def spread(ratios: Callable[[T], Iterable[tuple[T, Fraction]]], known: Mapping[T, Fraction]) -> dict[T, Fraction]:
    """The firings of all that is tied to the known nodes, nearest first.

    `ratios` gives a node's neighbours, each with its firings for one of that node's. The first path to a node counts.
    """
    firings, order = dict(known), list(known)
    for node in order:
        for other, ratio in ratios(node):
            if other not in firings:
                firings[other] = firings[node] * ratio
                order.append(other)
    return firings
