"""Small designs for the reports' tests, each run once."""

from functools import cache

import aiesim

PORT = {"dtype": "int32", "size": 64}
COLUMNS = {"tiling_dimension": [1, 16], "tile_traversal": [{"dimension": 0, "stride": 1, "wrap": 4}]}


def chain(*names):
    return [{"from": tail, "to": head} for tail, head in zip(names, names[1:], strict=False)]  # noqa: RUF007


def fold(cycles=100, dtype="int32", function="copy"):
    """Four instances are written in rows and read in columns, and a mirror buffer puts them back."""
    port, buffer = {"dtype": dtype, "size": 64}, {"dtype": dtype, "shape": [4, 16], "num_buffers": 2}
    connections = chain("din", "mem", "work", "mirror", "dout")
    connections[1]["read"] = connections[2]["write"] = COLUMNS
    return {
        "sources": {"din": {"dtype": dtype, "instances": 4, "sample_rate": "50 MSa/s", "clock": "250 MHz"}},
        "buffers": {"mem": buffer, "mirror": buffer},
        "kernels": {"work": {"cycles": cycles, "function": function, "inputs": [port], "outputs": [port]}},
        "sinks": {"dout": {"dtype": dtype}},
        "connections": connections,
        "expect": [{"at": "work", "contiguous": 16}, {"at": "dout", "same_as": "din"}],
    }


LOOP = {
    "sources": {"din": {"dtype": "int32", "sample_rate": "100 MSa/s", "fifo_depth": 16}},
    "kernels": {
        "acc": {"cycles": 50, "inputs": [PORT, PORT], "outputs": [PORT, PORT]},
        "delay": {"cycles": 50, "inputs": [PORT], "outputs": [PORT]},
    },
    "sinks": {"dout": {"dtype": "int32"}},
    "connections": [
        *chain("din", "acc.in[0]"),
        *chain("acc.out[1]", "delay", "acc.in[1]"),
        *chain("acc.out[0]", "dout"),
    ],
}
DESIGNS = {
    "pass": fold(),
    "fail": fold(cycles=600),
    "deadlock": LOOP,
    "illegal": fold(dtype="int16"),
    "flagship": "fft128_4d",
}
VERDICTS = ("pass", "fail", "deadlock", "illegal")


@cache
def traced(name):
    result = aiesim.run(DESIGNS[name], trace=True)
    assert result.verdict == name.replace("flagship", "pass"), result.headline
    return result
