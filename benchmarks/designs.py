"""Scenarios for the speed benchmark, at any size."""

from itertools import pairwise

POINTS, SLOTS = 1024, 8
COLUMN_BY_COLUMN = {"dimension": 0, "stride": 1, "wrap": SLOTS}


def differing_lanes(lanes, kernel_words=2048, function="copy", iterations=8):
    """θ-fold lanes, three to a memory tile. No two are alike, because each kernel has its own cycle count."""
    calls = POINTS * SLOTS // kernel_words
    plio = {"dtype": "cint16", "width": 64, "clock": "500 MHz"}
    port = {"dtype": "cint16", "size": kernel_words}
    columns = {"tiling_dimension": [1, POINTS], "tile_traversal": [COLUMN_BY_COLUMN]}
    design = {key: {} for key in ("sources", "buffers", "kernels", "sinks")}
    design |= {"iterations": iterations, "connections": [], "expect": []}
    for lane in range(lanes):
        din, first, kernel, last, dout = (f"{name}{lane}" for name in ("din", "in", "k", "out", "dout"))
        design["sources"][din] = plio | {"instances": SLOTS, "sample_rate": "125 MSa/s"}
        design["sinks"][dout] = plio
        design["buffers"][first] = design["buffers"][last] = {
            "dtype": "cint16",
            "shape": [SLOTS, POINTS],
            "num_buffers": 2,
        }
        cycles = (9200 // calls - 34) - lane % (4600 // calls)
        design["kernels"][kernel] = {"cycles": cycles, "function": function, "inputs": [port], "outputs": [port]}
        if function == "fft":
            design["kernels"][kernel]["points"] = min(POINTS, kernel_words)
        design["connections"] += [
            {"from": din, "to": first},
            {"from": first, "to": kernel, "read": columns},
            {"from": kernel, "to": last, "write": columns},
            {"from": last, "to": dout},
        ]
        design["expect"] += [{"at": f"{kernel}.in[0]", "contiguous": POINTS}, {"at": dout, "same_as": din}]
    return design


def full_device():
    """All 76 memory tiles of the xcve2802 full, and a kernel on each of its 304 cores. No two lanes are alike."""
    design = differing_lanes(76)
    for buffer in design["buffers"].values():
        buffer["shape"] = [SLOTS, POINTS, 4]
    for connection in design["connections"]:
        for side in connection.keys() & {"read", "write"}:
            frames = {"dimension": 2, "stride": 1, "wrap": 4}
            connection[side] = {"tiling_dimension": [1, POINTS, 1], "tile_traversal": [COLUMN_BY_COLUMN, frames]}
    leaving = {connection["from"]: connection for connection in design["connections"]}
    for name, kernel in list(design["kernels"].items()):
        chain = [name, *(f"{name}_{stage}" for stage in (1, 2, 3))]
        design["kernels"] |= dict.fromkeys(chain, kernel)
        design["connections"] += [{"from": first, "to": second} for first, second in pairwise(chain)]
        leaving[name]["from"] = chain[-1]
    return design


def transpose(side):
    traversal = [{"dimension": 0, "stride": 1, "wrap": side}]
    return {"buffer_dimension": [side, side], "tiling_dimension": [1, side], "tile_traversal": traversal}
