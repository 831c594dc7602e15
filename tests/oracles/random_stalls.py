"""Small pipelines with stalls and pauses that are too rare for the search for a steady state to meet."""

import random
from itertools import pairwise

INT32 = {"dtype": "int32"}


def random_stalling(seed, folder):
    rng = random.Random(seed)
    size, clock = rng.choice([4, 6, 8, 16]), rng.choice([500, 500, 625, 491.52])
    port, kind = {**INT32, "size": size}, rng.choice(["real-time source"] * 3 + ["real-time sink", "free"])
    source, sink = {**INT32, "clock": f"{clock} MHz"}, {**INT32, "clock": "625 MHz"}
    rate = f"{rng.choice([40, 62.5, 75, 100, 122.88]) * size / 4} MSa/s"

    def stall():
        return {"every": rng.choice([rng.randint(200, 900), rng.randint(3000, 9000)]), "cycles": rng.randint(5, 400)}

    if kind == "real-time source":
        source["sample_rate"] = rate
    elif kind == "real-time sink":
        sink["sample_rate"] = rate
    if kind != "real-time source" and rng.random() < 0.7:
        rows = [
            f"DATA:{size * rng.randint(1, 900) + rng.randint(0, 3)},1\nSTALL:{rng.randint(1, 400)}" for _ in range(2)
        ]
        source["file"] = str(folder / f"{seed}.csv")
        (folder / f"{seed}.csv").write_text("\n".join(["CMD,D", *rows, f"DATA:{size * 3000},1\n"]))
    if "file" not in source or rng.random() < 0.3:
        sink["stall"] = stall()
    scenario = {"aie_clock": "1250 MHz", "sources": {"din": source}, "sinks": {"dout": sink}, "buffers": {}}
    scenario["kernels"] = {"k": {"cycles": rng.choice([0, 3, 10]), "inputs": [port], "outputs": [port]}}
    ends = ["din", "k", "dout"]
    if rng.random() < 0.5:
        scenario["buffers"]["m"] = {**INT32, "shape": [size * rng.choice([1, 2])], "num_buffers": rng.choice([2, 3])}
        ends.insert(rng.choice([1, 2]), "m")
    scenario["connections"] = [{"from": first, "to": second} for first, second in pairwise(ends)]
    if rng.random() < 0.3:
        scenario["sinks"]["copy"] = {**INT32, "clock": "625 MHz", "stall": stall()}
        scenario["connections"].append({"from": ends[-2], "to": "copy"})
    return scenario
