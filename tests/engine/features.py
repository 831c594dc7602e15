"""Names the features of the timing model that a scenario uses."""

from collections import Counter

from aiesim.engine.islands import islands
from aiesim.machine.delays import columns_reached
from tests.engine.agreement import compiled, recorded


def features(scenario):
    """Whether it has each feature."""
    program = compiled(scenario)
    machine, records = program.machine, recorded(program.machine, program.conditions).graphs.values()
    stalled = [
        machine.actor[name]
        for record in records
        for name, seen in record.actors.items()
        if any(span.lost for span in seen.trace)
    ]
    spills = {column - channel.site.column for channel in stalled for column in columns_reached(channel, machine)}
    bds = [bd for channel in machine.channels for bd in channel.bds]
    in_tiles = {channel.name for channel in machine.channels if channel.tile == "memory"}
    copies = Counter(buffer.label for buffer in machine.buffers if buffer.tile == "memory")
    sides = Counter(name.partition("[")[0] for name in in_tiles)
    kernels, connections = scenario["kernels"].values(), scenario["connections"]
    ports = [port for kernel in kernels for port in (*kernel["inputs"], *kernel["outputs"])]
    patterns = [p for c in connections for p in (*c.get("read", ()), *c.get("write", ()))]
    holders = [(b, core.name) for core in machine.cores for port in core.ports for b in port.buffers[:1]]
    paces = [(port.pace, port.sends) for port in machine.pl_ports]
    return {
        **{outcome: any(r.outcome == outcome for r in records) for outcome in ("proved", "measured", "halted")},
        "bank conflicts": bool(stalled),
        "conflicts on linear banks": any(machine.buffer[channel.bds[0].buffer].linear for channel in stalled),
        "conflicts in a spill to the east": 1 in spills,
        "conflicts in a spill to the west": -1 in spills,
        "lanes on one tile": any(len(island.graphs) > 1 for island in islands(machine)),
        "padding": any(any(map(any, bd.addressing.pads)) for bd in bds),
        **{key: any(key in p for p in patterns) for key in ("tiling_dimension", "sizes", "domain_size", "repetition")},
        "several BDs": any(not (bd.acquire and bd.release) and (bd.acquire or bd.release) for bd in bds),
        "several writers": any(count > 1 for side, count in sides.items() if side.endswith(".in")),
        "several readers": any(count > 1 for side, count in sides.items() if side.endswith(".out")),
        **{f"{count} copies": count in copies.values() for count in (1, 2, 3)},
        "buffer to buffer": any({route.source, route.target} <= in_tiles for route in machine.routes),
        "broadcast": max(Counter(route.source for route in machine.routes).values(), default=0) > 1,
        "fifo_depth": any(route.fifo_words for route in machine.routes),
        "read-only buffer": any(f"{name}.in" not in sides for name in copies),
        "several ports": any(len(kernel["inputs"]) > 1 and len(kernel["outputs"]) > 1 for kernel in kernels),
        **{key: any(port.get(key) for port in ports) for key in ("single_buffer", "margin", "origins")},
        "kernel-port tiling": any(channel.patterned and channel.tile == "compute" for channel in machine.channels),
        "shared memory": max(Counter(buffer for buffer, _ in holders).values(), default=0) > 1,
        "shared memory on one core": max(Counter(holders).values(), default=0) > 1,
        "shared core": any(len(core.routines) > 1 for core in machine.cores),
        "hold": any(port.get("hold", 1) > 1 for port in ports),
        "early release": any(port.get("hold") == 0 for port in ports),
        **{kind: any(port["kind"] == kind for port in ports) for kind in ("stream", "cascade")},
        "asynchronous stream": any(port.get("every", 1) > 1 and port["kind"] != "buffer" for port in ports),
        "gmio": any(port.gmio for port in machine.pl_ports),
        "external buffer": any(buffer.tile == "shim" for buffer in machine.buffers),
        "odd clock": any(pace.period.denominator > 100 for pace, _ in paces),
        "beat across iterations": any(port.words % port.pace.beat_words for port in machine.pl_ports),
        "real-time source": any(pace.interval and sends for pace, sends in paces),
        "real-time sink": any(pace.interval and not sends for pace, sends in paces),
        "stalling sink": any(pace.rests and not sends for pace, sends in paces),
        "pausing source": any(pace.rests and sends for pace, sends in paces),
        "no lock latency": scenario["timing"].get("lock_cycles") == 0,
        "AIE-ML v2": machine.device.stream_words == 2,
    }
