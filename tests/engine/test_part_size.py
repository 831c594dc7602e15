"""Following whole words through kernels that resize samples gives what following each sample gives."""

import random
from collections import Counter

import pytest

import aiesim
from aiesim.compile.pipeline import compile_scenario
from aiesim.engine.values import part_size
from aiesim.engine.values.parts import GraphParts
from tests.designs.graphs import buffer, chain, changed, kernel, plio, port
from tests.engine.seeds import seeds

SIZES = {"int8": 1, "int16": 2, "int32": 4, "cint32": 8}
AXES = {"a": 2, "b": 3, "c": 4}
ORDERS = ["a b c", "b a c", "c b a", "a c b"]


def resizing(seed):
    """Kernels and buffers in a row. Some buffers reorder, and the check may or may not expect what they do."""
    pick, nodes, changes = random.Random(seed), {}, {}
    dtype = pick.choice(list(SIZES))
    source, start, order = plio(dtype=dtype), "din", ORDERS[0]
    for number in range(pick.randint(1, 4)):
        name = f"n{number}"
        if pick.random() < 0.3:
            nodes[name] = buffer(24, dtype=dtype, num_buffers=2)
            in_words = ORDERS if SIZES[dtype] >= 4 else ORDERS[:2] if order[-1] == "c" else [order]
            before, order = order, pick.choice(in_words)
            changes[f"to_{name}"] = {"write": {"rearrange": f"{before} -> {order}", "axes": AXES}}
            continue
        old, dtype, size, new = dtype, pick.choice(list(SIZES)), pick.choice([4, 12, 24]), pick.random() < 0.15
        taken = port(size, dtype=old, kind=pick.choice(["buffer"] * 5 + ["stream"]))
        nodes[name] = kernel(9, taken, port(size, dtype=dtype, origins="new" if new else "keep"))
        start, order = (f"{name}.out[0]", ORDERS[0]) if new else (start, order)
    wanted = order if pick.random() < 0.6 else pick.choice(ORDERS)
    checks = [{"at": "dout", "same_as": start, "rearrange": f"a b c -> {wanted}", "axes": AXES}]
    checks += [{"at": "dout", "contiguous": 4}] if start == "din" and pick.random() < 0.3 else []
    return changed(chain({"expect": checks}, din=source, **nodes, dout=plio(dtype=dtype)), **changes)


def part_sizes(design):
    machine = compile_scenario(aiesim.load(design)).machine
    parts = machine and GraphParts(machine, machine.graphs[0])
    return parts and (part_size.smallest_part(parts), part_size.part_bytes(parts))


@pytest.mark.parametrize("seed", seeds(0, 60))
def test_the_checks_and_the_fixes_are_the_same(seed, monkeypatch):
    def found():
        result = aiesim.run(resizing(seed), nominal=True)
        return result.headline, [check.message for check in result.checks], result.fixes

    by_words = found()
    monkeypatch.setattr(part_size, "_keeps_words", lambda *_: False)
    assert found() == by_words


def test_those_designs_have_both_kinds():
    kinds = Counter(part_sizes(resizing(seed)) for seed in range(60))
    assert min(kinds[1, 4], kinds[2, 4], kinds[1, 1]) >= 4


def test_a_narrowing_needs_samples_only_behind_a_buffer_that_may_have_parted_them():
    widen, narrow = (
        kernel(9, port(16, dtype=old), port(16, dtype=new, origins="keep"))
        for old, new in (("int8", "int16"), ("int16", "int8"))
    )
    ends = {"din": plio(dtype="int8"), "dout": plio(dtype="int8")}
    assert part_sizes(chain(mem=buffer(16, dtype="int8"), widen=widen, narrow=narrow, **ends)) == (1, 4)
    assert part_sizes(chain(widen=widen, mem=buffer(16, dtype="int16"), narrow=narrow, **ends)) == (1, 1)
