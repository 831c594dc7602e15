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
        # A call costs 44 cycles, and 56 at the harsh end of the constants, which decides for small buffers.
        cycles = min(9200 // calls - 44, 9600 // calls - 56) - lane % (4600 // calls)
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


def block_filters(lanes, iterations):
    """Lanes of 16-bit pixels, which go in blocks of 64 words from a line buffer through two kernels to the PL."""
    plio, port = {"dtype": "int16", "width": 64, "clock": "300 MHz"}, {"dtype": "int16", "size": 128}
    blocks = {"rearrange": "row (block column) -> block row column", "axes": {"row": 8, "column": 16}}
    design = {key: {} for key in ("sources", "buffers", "kernels", "sinks")}
    design |= {"iterations": iterations, "connections": [], "expect": []}
    for lane in range(lanes):
        din, lines, first, second, dout = (f"{name}{lane}" for name in ("din", "lines", "first", "second", "dout"))
        design["sources"][din], design["sinks"][dout] = plio | {"sample_rate": "600 MSa/s"}, plio
        design["buffers"][lines] = {"dtype": "int16", "shape": [1920, 8], "num_buffers": 2}
        for name, cycles in (first, 150 + lane), (second, 110):
            design["kernels"][name] = {"cycles": cycles, "inputs": [port], "outputs": [port]}
        design["connections"] += [{"from": din, "to": lines}, {"from": lines, "to": first, "read": blocks}]
        design["connections"] += [{"from": first, "to": second}, {"from": second, "to": dout}]
        design["expect"].append({"at": dout, "same_as": din} | blocks | {"axes": blocks["axes"] | {"block": 120}})
    return design


def transpose(side):
    traversal = [{"dimension": 0, "stride": 1, "wrap": side}]
    return {"buffer_dimension": [side, side], "tiling_dimension": [1, side], "tile_traversal": traversal}


def _kernel_design(sample_rate):
    """A source, to which kernels of 256 samples and sinks are still to be added."""
    source = {"dtype": "int32", "clock": "500 MHz"} | ({"sample_rate": sample_rate} if sample_rate else {})
    return {"sources": {"din": source}, "kernels": {}, "sinks": {}, "connections": [], "expect": []}


def _add_chain(design, names, first_cycles):
    """From din through these kernels to a sink of their own."""
    port, sink = {"dtype": "int32", "size": 256}, f"out_{names[-1]}"
    for place, name in enumerate(names):
        design["kernels"][name] = {"cycles": first_cycles + place, "inputs": [port], "outputs": [port]}
    design["sinks"][sink] = {"dtype": "int32", "clock": "500 MHz"}
    design["connections"] += [{"from": first, "to": second} for first, second in pairwise(["din", *names, sink])]
    design["expect"].append({"at": sink, "same_as": "din"})


def kernel_chain(kernels, sample_rate="100 MSa/s"):
    """Unlike kernels, one after another."""
    design = _kernel_design(sample_rate)
    _add_chain(design, [f"k{number}" for number in range(kernels)], 2000)
    return design


def fan_out(kernels, sample_rate="100 MSa/s"):
    """One source, broadcast to unlike kernels that each have a sink."""
    design = _kernel_design(sample_rate)
    for number in range(kernels):
        _add_chain(design, [f"k{number}"], 2000 + number)
    return design


def frame(width, height, aie_clock="1250 MHz", sink_clock="500 MHz"):
    """A frame from external memory through a line buffer and a kernel."""
    port = {"dtype": "int32", "size": 64}
    return {
        "aie_clock": aie_clock,
        "buffers": {
            "image": {"dtype": "int32", "shape": [width, height], "external": True},
            "lines": {"dtype": "int32", "shape": [width, 2], "num_buffers": 2},
        },
        "kernels": {"k": {"cycles": 100, "inputs": [port], "outputs": [port]}},
        "sinks": {"dout": {"dtype": "int32", "width": 64, "clock": sink_clock}},
        "connections": [{"from": first, "to": second} for first, second in pairwise(["image", "lines", "k", "dout"])],
        "expect": [{"at": "dout", "min_mb_per_s": 1000, "same_as": "image"}],
    }


def external_transpose(side, block=64):
    """From one external buffer to another, block by block through a memory tile."""
    matrix = {"dtype": "int32", "shape": [side, side], "external": True}

    def blocks(*dimensions):
        traversal = [{"dimension": each, "stride": block, "wrap": side // block} for each in dimensions]
        return {"tiling_dimension": [block, block], "tile_traversal": traversal}

    return {
        "buffers": {"a": matrix, "mem": {"dtype": "int32", "shape": [block, block], "num_buffers": 2}, "b": matrix},
        "connections": [
            {"from": "a", "to": "mem", "read": blocks(0, 1)},
            {"from": "mem", "to": "b", "read": transpose(block), "write": blocks(1, 0)},
        ],
        "expect": [{"at": "b", "same_as": "a", "transposed": [side, side]}],
    }


def gemm(side, block=64):
    """C = A x B in external memory, on one core that adds up the products of square blocks."""
    count, matrix = side // block, {"dtype": "int16", "shape": [side, side], "external": True}
    port = {"dtype": "int16", "size": block * block}
    result = port | {"every": count, "at_call": count - 1, "origins": "new"}
    within = {"r": block, "s": block}
    axes = within | {"i": count, "j": count, "k": count}
    of_b = {"rearrange": "(k r) (j s) -> i j k r s", "axes": axes}
    panel = {"dtype": "int16", "shape": [side, block], "num_buffers": 2}
    replayed = {"rearrange": "r (k s) -> j k r s", "axes": within | {"j": count}}
    return {
        "buffers": {"A": matrix, "B": matrix, "C": matrix, "panel": panel},
        "kernels": {"k": {"cycles": 1100, "inputs": [port, port], "outputs": [result]}},
        "connections": [
            {"from": "A", "to": "panel"},
            {"from": "panel", "to": "k.in[0]", "read": replayed},
            {"from": "B", "to": "k.in[1]", "read": of_b},
            {"from": "k", "to": "C", "write": {"rearrange": "i j r s -> (i r) (j s)", "axes": within}},
        ],
        "expect": [
            {"at": "k.in[0]", "same_as": "A", "rearrange": "(i r) (k s) -> i j k r s", "axes": axes},
            {"at": "k.in[1]", "same_as": "B"} | of_b,
            {
                "at": "C",
                "same_as": "k.out[0]",
                "rearrange": "i j r s -> i r j s",
                "axes": within | {"i": count, "j": count},
            },
        ],
    }


def requirement(instances):
    """The flagship's FFTs, for `plan`."""
    kernel = {"function": "fft", "cycles_per_instance": 1200}
    block = {"instances": instances, "sample_rate": "125 MSa/s", "dtype": "cint16", "points": POINTS, "kernel": kernel}
    return {"interleave": block}
