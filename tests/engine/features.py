"""Names the features of the timing model that a scenario uses."""

from collections import Counter

from aiesim.mapping.program import Channel, KernelPort
from tests.engine.agreement import mapped, simulate


def features(scenario):
    """Whether it has each feature."""
    program = mapped(scenario)
    graphs, timings = list(program.graphs()), [simulate(island, program.device) for island in program.islands]
    memories = [memory for graph in graphs for memory in graph.memories]
    shared = [memory for memory in memories if memory.site]
    links = [link for graph in graphs for link in graph.links]
    channels = [channel for graph in graphs for channel in graph.channels]
    pl_ports = [port for graph in graphs for port in graph.pl_ports]
    kernels = [kernel for graph in graphs for kernel in graph.kernels]
    ports = [port for kernel in kernels for port in kernel.ports]
    patterns = [p for c in scenario["connections"] for p in (*c.get("read", ()), *c.get("write", ()))]
    stalled = [
        actor
        for island, timing in zip(program.islands, timings, strict=True)
        for graph, seen in zip(island.graphs, timing.graphs, strict=True)
        for actor, own in zip(graph.actors, seen.actors, strict=True)
        if any(span.lost for span in own.trace)
    ]
    return {
        **{outcome: any(t.outcome == outcome for t in timings) for outcome in ("proved", "measured", "deadlock")},
        "bank conflicts": bool(stalled),
        "conflicts on linear banks": any(channel.memory.site.linear for channel in stalled),
        "conflicts in a spill to the east": any(c.memory.site.spills and c.memory.site.address > 0 for c in stalled),
        "conflicts in a spill to the west": any(channel.memory.site.address < 0 for channel in stalled),
        "lanes on one tile": any(len(island.graphs) > 1 for island in program.islands),
        "padding": any((channel.transfer.addresses() < 0).any() for channel in channels),
        **{key: any(key in p for p in patterns) for key in ("tiling_dimension", "sizes", "domain_size", "repetition")},
        "several BDs": any(channel.transfer.bd_count > 1 for channel in channels),
        "several writers": any(len(memory.writers) > 1 for memory in shared),
        "several readers": any(len(memory.readers) > 1 for memory in shared),
        **{f"{copies} copies": any(memory.copies == copies for memory in shared) for copies in (1, 2, 3)},
        "several fills": any(memory.fills > 1 for memory in shared),
        "buffer to buffer": any(all(_in_tile(end) for end in (link.producer, link.consumer)) for link in links),
        "broadcast": max(Counter(link.producer for link in links).values(), default=0) > 1,
        "fifo_depth": any(link.fifo_words for link in links),
        "read-only buffer": any(not memory.writers for memory in shared),
        "several ports": any(len(kernel.inputs) > 1 and len(kernel.outputs) > 1 for kernel in kernels),
        "single buffer": any(port.memory and port.locked and port.memory.copies == 1 for port in ports),
        "margin": any(memory.margin_words for memory in memories),
        "kernel-port tiling": any(channel.patterned and channel.memory.tile == "compute" for channel in channels),
        "origins pattern": any(port.order is not None for port in ports),
        "shared memory": any(
            m.writers and all(isinstance(p, KernelPort) for p in m.writers + m.readers) for m in memories
        ),
        "shared memory on one core": any(not port.locked for port in ports),
        "shared core": any(len(core.kernels) > 1 for graph in graphs for core in graph.cores),
        "hold": any(port.hold > 1 for port in ports),
        **{kind: any(port.kind == kind for port in ports) for kind in ("stream", "cascade")},
        "asynchronous stream": any(port.every > 1 and not port.memory for port in ports),
        "gmio": any(port.gmio for port in pl_ports),
        "external buffer": any(memory.tile == "shim" for memory in memories),
        "odd clock": any(port.pace.period.denominator > 100 for port in pl_ports),
        "beat across iterations": any(port.words % port.pace.beat_words for port in pl_ports),
        "real-time source": any(port.pace.interval and port.sends for port in pl_ports),
        "real-time sink": any(port.pace.interval and not port.sends for port in pl_ports),
        "stalling sink": any(port.pace.stall[0] for port in pl_ports),
        "pausing source": any(port.pace.pauses for port in pl_ports),
        "no lock latency": scenario["timing"].get("lock_cycles") == 0,
        "AIE-ML v2": program.device.stream_words == 2,
    }


def _in_tile(end):
    return isinstance(end, Channel) and end.memory.tile == "memory"
