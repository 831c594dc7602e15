"""Small scenarios for these tests."""

import json

PORT = {"dtype": "int32", "size": 64}
PERIOD = 400  # cycles in which the source below sends one call's samples
OVERHEAD = 44  # of a call with two buffer ports
MOST_OVERHEAD = 24 + 2 * 16  # the same, at the harsh ends of the constants' ranges


def chain(cycles=200, **source):
    """din -> k -> dout"""
    plio = {"dtype": "int32", "width": 32, "clock": "500 MHz"}
    return {
        "sources": {"din": plio | {"sample_rate": "200 MSa/s"} | source},
        "kernels": {"k": {"cycles": cycles, "inputs": [PORT], "outputs": [PORT]}},
        "sinks": {"dout": plio},
        "connections": [{"from": "din", "to": "k"}, {"from": "k", "to": "dout"}],
        "expect": [{"at": "dout", "same_as": "din"}],
    }


def save(path, scenario):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(scenario, indent=1))
    return path


def numbers(path, first=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{first + number}\n" for number in range(128)))
    return path


def with_files(folder):
    """Sends data/in.txt, and expects it back."""
    numbers(folder / "data/in.txt")
    numbers(folder / "data/other.txt", 5)
    numbers(folder / "data/golden.txt")
    scenario = chain(file="data/in.txt")
    scenario["expect"].append({"at": "dout", "file": "data/golden.txt"})
    return save(folder / "design.yaml", scenario)
