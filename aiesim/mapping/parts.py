"""Parts of a graph that meet only at a read-only buffer. Its ports take no lock, so each part runs at its own rate."""

from dataclasses import replace
from itertools import pairwise

from aiesim.mapping.graphs import connected
from aiesim.mapping.program import Channel, Graph, KernelPort, Memory, StreamEnd


def independent_parts(graph: Graph) -> list[Graph]:
    tables = [m for m in graph.memories if m.read_only and len(m.readers) > 1]
    if not tables:
        return [graph]
    owner = graph.owners()
    joins: list[tuple[StreamEnd, StreamEnd]] = [(link.producer, link.consumer) for link in graph.links]
    joins += [pair for m in graph.memories if m not in tables for pair in pairwise([*m.writers, *m.readers])]
    groups = connected(graph.actors, [(owner[first], owner[second]) for first, second in joins])
    parts = []
    for group in map(set, groups):
        memories: list[Memory] = []
        for memory in graph.memories:
            if ports := [port for port in (*memory.writers, *memory.readers) if owner[port] in group]:
                memories.append(_view(memory, ports) if memory in tables else memory)
        part = Graph(
            pl_ports=[port for port in graph.pl_ports if port in group],
            channels=[channel for channel in graph.channels if channel in group],
            cores=[core for core in graph.cores if core in group],
            memories=memories,
            links=[link for link in graph.links if owner[link.producer] in group],
            endpoints=[endpoint for endpoint in graph.endpoints if endpoint.actors[0] in group],
            iterations=graph.iterations,
        )
        parts.append(part)
    return parts


def _view(table: Memory, readers: list[Channel | KernelPort]) -> Memory:
    view = replace(table, readers=readers)
    for reader in readers:
        reader.memory = view
    return view
