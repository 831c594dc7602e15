"""Small random scenarios, as plain dicts. Sizes are counted in units: a word, or one sample if that is larger."""

import math
import random
from dataclasses import dataclass, replace

from tests.oracles.patterns import pattern_order
from tests.oracles.random_graphs_patterns import SAMPLE_BYTES, Patterns, divisors

TILE_BYTES = 512 * 1024
LAST_COLUMN = {"xcve2802": 37, "xc2ve3858": 35}
CYCLE_CONSTANTS = (
    "switch", "local_switch", "read", "start", "lock", "chain", "memory_gap", "compute_gap", "neighbour", "crossing",
    "call", "port", "cascade", "external",
)  # fmt: skip
DEPTH_CONSTANTS = ("switch_words", "local_switch_words", "dma_fifo_words", "crossing_beats", "cascade_beats")


@dataclass(frozen=True)
class End:
    """An output that is not yet connected."""

    port: str
    units: int  # in one round of its lane
    read: list | None = None
    block: int = 0  # of a kernel's buffer
    cascade: bool = False


def random_scenario(seed, folder=None, lanes=None, scale=1):
    """Data files, for sources that pause, go into `folder`. Without one there are none."""
    rng = random.Random(seed)
    device = rng.choice(["xcve2802"] * 3 + ["xc2ve3858"])
    scenario = {"device": device, "aie_clock": rng.choice(["1 GHz", "1.25 GHz"]), "iterations": rng.randint(3, 6)}
    scenario |= {"sources": {}, "buffers": {}, "kernels": {}, "sinks": {}, "connections": []}
    scenario["timing"] = {"external_cycles": rng.randint(1, 40)}
    if rng.random() < 0.4:
        zeros = rng.choice([0.2, 0.5, 1])
        scenario["timing"] |= {f"{n}_cycles": 0 if rng.random() < zeros else rng.randint(1, 9) for n in CYCLE_CONSTANTS}
        scenario["timing"] |= {name: rng.randint(1, 12) for name in DEPTH_CONSTANTS if rng.random() < 0.5}
    layout = rng.choice(["free", "pinned", "linear", "borders", "borders"])
    for number in range(lanes or rng.choice([1, 1, 2, 3])):
        _Lane(rng, scenario, "abcdefgh"[number], layout, folder and folder / str(seed)).build(scale)
    return scenario


class _Lane(Patterns):
    def __init__(self, rng, scenario, prefix, layout, files):
        super().__init__(rng)
        self.scenario, self.prefix, self.layout, self.files = scenario, prefix, layout, files
        self.due_ns = rng.choice([50, 80, 125, 200, 250, 400, 625]) if rng.random() < 0.45 else None  # of a round
        self.core_sharing = rng.choice([0, 0.2, 0.9])
        self.ends = []

    def build(self, scale):
        for _ in range(self.rng.choice([1, 1, 2])):
            self.start(scale * self.rng.choice([2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96]))
        for _ in range(self.rng.randint(0, 4)):
            self.rng.choice([self.buffer] * 4 + [self.kernel] * 4 + [self.broadcast, self.detour, self.pair])()
        while self.ends:
            self.finish(self.ends.pop())

    def add(self, section, **fields):
        name = f"{self.prefix}_{section[:-1]}{len(self.scenario[section])}"
        self.scenario[section][name] = fields
        return name, fields

    def connect(self, end, to, write=None):
        connection = {"from": end.port, "to": to}
        connection |= {key: value for key, value in (("read", end.read), ("write", write)) if value}
        if not end.cascade and self.chance(0.12):
            connection["fifo_depth"] = self.rng.choice([1, 7, 40, 150])
        self.scenario["connections"].append(connection)

    def take(self, most):
        plain = [end for end in self.ends if not end.cascade]
        taken = self.rng.sample(plain, min(len(plain), self.rng.randint(1, most)))
        for end in taken:
            self.ends.remove(end)
        return taken

    def external(self):
        rng = self.rng
        options = {"bandwidth": f"{rng.choice([900, 2500, 3700, 7000])} MB/s", "latency": f"{rng.randint(1, 50)} ns"}
        return {key: value for key, value in options.items() if self.chance(0.5)}

    def terminal(self, units, instances, real_time):
        fields = {"dtype": self.dtype}
        if self.chance(0.15):
            fields |= {"interface": "gmio", **self.external()}
        else:
            fields["width"] = self.rng.choice([w for w in (32, 64, 128) if w >= 8 * SAMPLE_BYTES[self.dtype]])
            fields["clock"] = f"{self.rng.choice([250, 312.5, 500, 500, 625, 333, 417.3])} MHz"
        if self.due_ns and self.chance(real_time):
            fields["sample_rate"] = f"{units * self.samples * 1000 / self.due_ns / instances:.10g} MSa/s"
            fields["fifo_depth"] = self.rng.choice([0, 0, 3, 50])
        return fields

    def start(self, units):
        kind = self.rng.choice(["source"] * 8 + ["external", "table", "kernel"])
        if kind == "kernel":
            self.kernel([], units)
        elif kind != "source":
            self.buffer([], units, external=kind == "external")
        else:
            instances = self.rng.choice([1, 1, 2, 4])
            name, source = self.add("sources", instances=instances, **self.terminal(units, instances, 0.85))
            if self.files and "width" in source and "sample_rate" not in source and self.chance(0.2):
                source["file"] = self.pausing_file(name, source["width"])
            self.ends.append(End(name, units))

    def pausing_file(self, name, width):
        count = width // 8 // SAMPLE_BYTES[self.dtype] * (2 if self.dtype == "cint16" else 1)
        rows = ["CMD," + "D," * count + "TLAST,TKEEP"]
        for beat in range(12):
            stall = f"STALL:{self.rng.randint(1, 60)}"
            if self.chance(0.3):
                rows.append(stall)
            values = ",".join(str(self.rng.randint(-99, 99)) for _ in range(count))
            rows.append(f"DATA:{50_000 if beat == 11 else self.rng.randint(1, 9)},{values},0,-1")
        path = self.files.with_suffix(f".{name}.csv")
        path.write_text("\n".join(rows) + "\n")
        return str(path)

    def finish(self, end):
        if end.cascade or self.chance(0.06):
            self.kernel([end], outputs=end.cascade)
        elif self.chance(0.1):
            self.buffer([end, *(self.take(1) if self.chance(0.3) else [])], external=True, readers=0)
        else:
            name, sink = self.add("sinks", **self.terminal(end.units, 1, 0.25))
            if self.chance(0.2):
                sink["stall"] = {"every": self.rng.randint(1, 9), "cycles": self.rng.randint(1, 12)}
            self.connect(end, name)

    def broadcast(self):
        self.ends += self.take(1) * 2

    def pair(self):
        """Two kernels in a row, which often share a buffer or a core."""
        for end in self.take(1):
            self.kernel([end])
            self.kernel([self.ends.pop()])
            if self.chance(0.5):
                for kernel in list(self.scenario["kernels"].values())[-2:]:
                    kernel["core"] = self.prefix

    def detour(self):
        """Two paths that meet again, one of them through a large block: often a deadlock."""
        for end in self.take(1):
            name, _ = self.add("buffers", dtype=self.dtype, shape=[end.units * self.samples * self.rng.randint(1, 5)])
            self.connect(end, name)
            self.kernel([end, End(f"{name}.out[0]", end.units)])

    def buffer(self, ends=None, units=0, external=None, readers=None):
        """Each writer fills some rows. Rows may lie far apart, so that a column stays on one bank."""
        ends = self.take(3) if ends is None else ends
        if not (ends or units):
            return
        external = self.chance(0.08) if external is None else external
        fills = self.divisor(math.gcd(units, *(end.units for end in ends)), 4)
        counts = [end.units // fills for end in ends] or [units // fills]
        columns = self.rng.choice(divisors(math.gcd(*counts)))
        rows = sum(counts) // columns
        pitch = columns if external or self.chance(0.6) else max(columns, self.rng.choice([16, 64, 64, 8192]))
        pitch = pitch if pitch * rows < 30_000 else columns
        place = {"external": True, **self.external()} if external else self.place(columns, rows)
        pitch = place.pop("pitch", pitch)
        name, buffer = self.add("buffers", dtype=self.dtype, shape=[pitch * self.samples, rows])
        buffer |= {"num_buffers": self.rng.randint(1, 3), **place}
        if not (ends or external) or (ends and self.chance(0.2)):
            buffer["initial_value"] = self.rng.randint(0, 99)
        row = 0
        for number, end in enumerate(ends):
            height = end.units // fills // columns
            linear = len(ends) == 1 and pitch == columns and self.chance(0.5)
            self.connect(end, f"{name}.in[{number}]", None if linear else [self.box(pitch, 0, row, columns, height)])
            row += height
        for number in range(self.rng.choice([1, 1, 2, 3]) if readers is None else readers):
            read = None if pitch == columns and self.chance(0.3) else self.reads(pitch, columns, rows, not external)
            moved = len(pattern_order(read, buffer["shape"])) // self.samples if read else columns * rows
            self.ends.append(End(f"{name}.out[{number}]", moved * fills, read))

    def place(self, columns, rows):
        if self.layout == "free":
            return {}
        if self.layout != "borders":
            banks = "linear" if self.layout == "linear" else "interleaved"
            return {"tile": [3, self.rng.choice([0, 0, 0, 1])], "banks": banks}
        # The tile in the middle has its own buffers, and those that spill into it from either side.
        middle, buffers = LAST_COLUMN[self.scenario["device"]] - 1, self.scenario["buffers"].values()
        taken = [buffer.get("tile", [0])[0] for buffer in buffers]
        side = self.rng.choice([-1, 1])
        if middle - 1 not in taken and side < 0:
            return {"tile": [middle - 1, 0], "address": TILE_BYTES - 4 * self.rng.randint(1, 9)}
        if middle + 1 not in taken and rows > 1:
            pitch = max(columns, TILE_BYTES * 3 // 2 // self.unit_bytes // rows // 64 * 64)
            return {"tile": [middle + 1, 0], "pitch": pitch, "num_buffers": 1}
        return {"tile": [middle, 0]}

    def kernel(self, ends=None, units=0, outputs=True):
        rng = self.rng
        if ends is None:
            ends = self.take(3) + [end for end in self.ends if end.cascade][:1]
            self.ends = [end for end in self.ends if not (end.cascade and end in ends)]
        calls = self.divisor(math.gcd(units, *(end.units for end in ends)), 8)
        if ends and ends[0].block and all(end.units * ends[0].block % ends[0].units == 0 for end in ends):
            calls = ends[0].units // ends[0].block if self.chance(0.8) else calls  # so that they may share the buffer
        name, kernel = self.add("kernels", cycles=rng.choice([0, 1, 5, 17, 40, 90]), inputs=[], outputs=[])
        if self.chance(self.core_sharing):
            kernel["core"] = rng.choice([self.prefix] * 4 + ["common"])
        for number, end in enumerate(ends):
            port, block = self.kernel_port(kernel["inputs"], end.units, calls, "cascade" if end.cascade else None)
            if port["kind"] == "buffer" and block * self.unit_bytes % 16 == 0 and self.chance(0.3):
                port["margin"] = 16 // SAMPLE_BYTES[self.dtype]
            self.connect(end, f"{name}.in[{number}]", self.port_pattern(port, block))
        for number in range(rng.choice([1, 1, 1, 2]) if outputs else 0):
            total = units or ends[0].units * rng.choice([1, 1, 1, 1, 2])
            port, block = self.kernel_port(kernel["outputs"], total, calls, "cascade" if self.chance(0.1) else None)
            first = kernel["inputs"][0] if ends else {}
            if (first.get("size"), first.get("kind")) == (port["size"], "buffer") and self.chance(0.25):
                port["origins"] = self.shuffle(port["size"], 1)
            end = End(f"{name}.out[{number}]", total, self.port_pattern(port, block))
            self.ends.append(replace(end, block=block * (port["kind"] == "buffer"), cascade=port["kind"] == "cascade"))
        if not ends or kernel["inputs"][0]["kind"] == "buffer":
            for port in (*kernel["inputs"], *kernel["outputs"]):
                if port["kind"] == "buffer" and self.chance(0.1):
                    port["hold"] = 0

    def kernel_port(self, ports, total, calls, kind):
        kind = kind or self.rng.choice(["buffer"] * 3 + ["stream"])
        kind = "buffer" if any(port["kind"] == kind for port in ports) else kind
        every = self.divisor(calls, 4) if self.chance(0.25) else 1
        block = total // calls * every
        port = {"dtype": self.dtype, "size": block * self.samples, "kind": kind}
        if every > 1:
            port |= {"every": every, "at_call": self.rng.randrange(every)}
        if kind == "buffer":
            port |= {"single_buffer": self.chance(0.25), "hold": self.rng.randint(1, every)}
        ports.append(port)
        return port, block

    def port_pattern(self, port, block):
        return [self.shuffle(block, self.samples)] if port["kind"] == "buffer" and self.chance(0.2) else None
