"""Scenarios with packet switching."""

INT32 = {"dtype": "int32"}
WIDE = INT32 | {"width": 128}


def kernel(size=16, kind="buffer", cycles=20):
    port = INT32 | {"size": size, "kind": kind}
    return {"cycles": cycles, "inputs": [port], "outputs": [port]}


def fan(branches=3, ordered=True, source=None, sink=None, expect=(), **each):
    """A source that is split among kernels, whose results are merged into a sink."""
    order = [{"merge_order": n} if ordered else {} for n in range(branches)]
    return {
        "sources": {"din": WIDE | (source or {})},
        "kernels": {f"k{n}": kernel(**each) for n in range(branches)},
        "sinks": {"dout": WIDE | (sink or {})},
        "connections": [
            *({"from": "din", "to": f"k{n}", "packet_id": n} for n in range(branches)),
            *({"from": f"k{n}", "to": "dout", "packet_id": n} | order[n] for n in range(branches)),
        ],
        "expect": list(expect),
    }


def rows(ids=(0, 1, 2)):
    return [
        {"tiling_dimension": [16, 1], "offset": [0, row], "packet_port_id": branch} for row, branch in enumerate(ids)
    ]


def between_buffers():
    """Each row of one shared buffer goes through a kernel of its own, and into another."""
    design = fan(expect=[{"at": "dout", "same_as": "din"}])
    design["buffers"] = {name: INT32 | {"shape": [16, 3], "num_buffers": 2} for name in "ab"}
    design["connections"] = [
        {"from": "din", "to": "a"},
        *({"from": "a", "to": f"k{n}", "packet_id": n, "read": rows()} for n in range(3)),
        *({"from": f"k{n}", "to": "b", "packet_id": n, "merge_order": n, "write": rows()} for n in range(3)),
        {"from": "b", "to": "dout"},
    ]
    return design


def side_by_side(rates=(None, None), **shared):
    """Two lanes that have nothing in common but a stream."""
    return {
        "sources": {f"din{n}": WIDE | ({"sample_rate": rate} if rate else {}) for n, rate in enumerate(rates)},
        "kernels": {f"k{n}": kernel(64) for n in range(2)},
        "sinks": {f"dout{n}": WIDE for n in range(2)},
        "connections": [
            *({"from": f"din{n}", "to": f"k{n}", "packet_id": n} | shared for n in range(2)),
            *({"from": f"k{n}", "to": f"dout{n}"} for n in range(2)),
        ],
        "expect": [{"at": f"dout{n}", "same_as": f"din{n}"} for n in range(2)],
    }
