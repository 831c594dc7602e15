"""Fixes are overlays with which the design passes, and `run --fix` writes the first."""

import json

import pytest

import aiesim
from tests.designs.graphs import buffer, chain, changed, graph, kernel, lanes, plio, port, tiles, wire
from tests.explore.designs import save


def broadcast():
    """One read port, whose pattern only its second connection states, feeds two kernels that need it at other times."""
    nodes = {"din": plio(), "mem": buffer(1024), "sum": kernel(9, 1024, 4), "dout": plio()}
    nodes["k"] = kernel(9, [128, port(4, every=8)], 128)
    halves = tiles([4], (0, 512, 2), (0, 4, 128))
    return graph(nodes, ["din > mem", "mem > sum", wire("mem", "k.in[0]", read=halves), "sum > k.in[1]", "k > dout"])


def test_every_fix_of_a_deadlock_passes_also_after_a_trip_through_json(cli, tmp_path):
    path = save(tmp_path / "design.yaml", lanes(2, broadcast()))
    fixes = json.loads(cli("run", path, "--json").out)["fixes"]
    assert [fix["why"].split()[0] for fix in fixes] == ["Give", "Give", "Set"]
    for fix in fixes:
        assert aiesim.run(path, [save(tmp_path / "fix.yaml", fix["overlay"])]).ok
    reads = [c.read for c in aiesim.load(path, [fixes[0]["overlay"]]).connections if c.from_.startswith("mem")]
    assert len(reads) == 4 and reads[0] and len(set(reads)) == 1


def test_the_first_fix_is_written_and_passes(cli, tmp_path):
    path, fix = save(tmp_path / "design.yaml", broadcast()), tmp_path / "fix.yaml"
    outcome = cli("run", path, "--fix", fix)
    assert outcome.status == 1 and "Simulated, and passed" in outcome.out and f"Wrote {fix}" in outcome.out
    assert fix.read_text().startswith("# Give each kernel its own read port")
    assert cli("run", path, fix).status == 0
    assert cli("run", path, fix, "--fix", fix).status == 2


def test_without_a_fix_nothing_is_written(cli, tmp_path):
    path = save(tmp_path / "design.yaml", chain(din=plio(sample_rate="500 MSa/s"), k=kernel(9999, 64)))
    fix = tmp_path / "fix.yaml"
    said = f"There is no fix to write to {fix}: no change that aiesim tried makes the whole design pass."
    assert said in cli("run", path, "--fix", fix).out
    assert said in cli("run", path, "--fix", fix, "--json").err
    assert ": the design passes as it is." in cli("run", save(path, chain(mem=buffer(8))), "--fix", fix).out
    assert not fix.exists()


def test_a_change_that_clears_the_deadlock_but_misses_the_budget_is_no_fix():
    result = aiesim.run(changed(broadcast(), din={"sample_rate": "500 MSa/s"}, k={"cycles": 999}))
    assert result.verdict == "deadlock" and "its own read port" in result.checks[0].message and not result.fixes


def test_a_buffer_that_is_the_limit_gets_another_copy():
    scenario = chain(din=plio(sample_rate="1000 MSa/s"), mem=buffer(1024))
    assert [fix.overlay for fix in aiesim.run(scenario).fixes][:1] == [{"buffers": {"mem": {"num_buffers": 2}}}]
    assert aiesim.run(scenario, fixes=False).fixes == []


def test_the_verdict_line_says_what_only_the_compiler_may_refuse():
    result = aiesim.run(chain(mem=buffer(100_000, num_buffers=2)))
    assert result.ok and "AMD's compiler will probably refuse mem: see the warnings." in result.headline


def test_the_work_of_a_slow_fold_is_shared_among_more_kernels():
    eight = {"interleave": {"instances": 8}}
    slow = aiesim.run("fft128_slow_kernel", [eight])
    assert not slow.ok and [fix.overlay for fix in slow.fixes] == [{"interleave": {"kernel_interleave": 2}}]
    mended = aiesim.run("fft128_slow_kernel", [eight, slow.fixes[0].overlay])
    assert mended.ok and mended.resources.kernels == 2 * slow.resources.kernels


@pytest.mark.parametrize(
    ("wrong", "change"),
    [
        ({"theta": 8}, {"theta": 4}),
        ({"plio_width": 128}, {"theta": 2}),
        ({"theta": 8, "kernel_interleave": 8}, {"theta": 4, "kernel_interleave": 4}),
        ({"theta": 8, "instances": 6, "unused": 10}, {"theta": 4, "unused": 2}),
    ],
    ids=["the PLIO is the limit", "the stream is", "a kernel took the whole lane", "idle instances"],
)
def test_the_instances_of_an_overfull_lane_are_spread_over_more_lanes(wrong, change):
    small = {"instances": 16, "points": 64, "kernel": {"cycles_per_instance": 5}}
    (fix,) = aiesim.run("fft128_4d", [{"interleave": small | wrong}], nominal=True).fixes
    assert fix.overlay == {"interleave": change}
    assert fix.why.startswith("Give each lane 8 instances in place of 16 (theta: ")


def test_a_fold_whose_pl_clock_is_too_low_is_told_so_in_its_own_keys():
    small = {"instances": 16, "points": 64, "kernel": {"cycles_per_instance": 5}, "pl_clock": "400 MHz"}
    result = aiesim.run("fft128_4d", [{"interleave": small}], nominal=True)
    advice = "With theta: 4, it must send its beats at 500 MHz. Raise pl_clock to that, or lower theta."
    assert result.checks[0].message.endswith(advice) and result.bottleneck_reason.endswith(advice)
    assert [fix.why for fix in result.fixes] == [
        "Raise the PL clock (pl_clock: 500 MHz).",
        "Give each lane 4 instances in place of 8 (theta: 2, kernel_interleave: 2).",
    ]


def test_a_plio_of_a_fold_that_has_a_clock_of_its_own_is_mended_there():
    small = {"instances": 16, "points": 64, "kernel": {"cycles_per_instance": 5}}
    result = aiesim.run("fft128_4d", [{"interleave": small}], set=["sinks.dout1.clock=240 MHz"], nominal=True)
    assert result.bottleneck_reason.endswith("It needs a clock of 500 MHz, or a greater width.")
    assert result.fixes[0].overlay == {"sinks": {"dout1": {"clock": "500 MHz"}}}


@pytest.mark.parametrize(
    ("first", "doubled"), [(buffer(1024), ["a"]), (buffer(64, num_buffers=2), ["b"]), (buffer(8), ["a", "b"])]
)
def test_a_source_that_waits_for_a_single_buffer_is_offered_a_second_copy_beside_the_fifo(first, doubled):
    fast = {"width": 64, "clock": "500 MHz"}
    design = chain(din=plio(sample_rate="100 MSa/s", **fast), a=first, b=buffer(4096), dout=plio(**fast))
    fifo, copies = aiesim.run(design).fixes[:2]
    assert "fifo_depth" in fifo.overlay["sources"]["din"]
    assert copies.overlay == {"buffers": {name: {"num_buffers": 2} for name in doubled}}


def test_plios_that_are_too_slow_are_given_the_clocks_that_they_need():
    source, sink = plio(clock="250 MHz", width=32, sample_rate="260 MSa/s"), plio(clock="100 MHz", width=64)
    design = chain(din=source, mem=buffer(256, num_buffers=2), dout=sink)
    result = aiesim.run(design)
    advice = "It needs a clock of 130 MHz, or a greater width. The clock of din is too low as well."
    assert result.bottleneck == "dout" and result.checks[0].message.endswith(advice)
    assert [fix.why for fix in result.fixes] == [
        "Give din clock: 260 MHz and give dout clock: 130 MHz.",
        "Give din width: 64 and give dout width: 128.",
    ]
    assert not aiesim.run(design, [result.fixes[0].overlay], set=["sinks.dout.clock=129.99 MHz"]).ok


def test_a_slow_plio_and_a_single_buffer_are_mended_in_one_fix():
    design = chain(din=plio(width=128, clock="200 MHz", sample_rate="1000 MSa/s"), mem=buffer(1024))
    fix = aiesim.run(design).fixes[0]
    assert fix.why == "Give din clock: 250 MHz and give mem num_buffers: 2."
    assert aiesim.run(design, [fix.overlay]).ok


def test_single_buffers_that_each_limit_the_rate_get_their_second_copies_together():
    source = plio(width=64, sample_rate="900 MSa/s")
    design = chain(din=source, a=buffer(1024), b=buffer(1024), dout=plio(width=128))
    (fix, *_) = aiesim.run(design).fixes
    assert fix.overlay == {"buffers": {"a": {"num_buffers": 2}, "b": {"num_buffers": 2}}}
    assert aiesim.run(design, [fix.overlay]).ok


@pytest.mark.parametrize(
    ("overlay", "verdict", "group"),
    [({}, "illegal", 2), ({"interleave": {"group": 2}, "sources": {"din*": {"group": 4}}}, "fail", 4)],
)
def test_a_fold_gets_the_group_that_its_samples_need(overlay, verdict, group):
    block = {"instances": 4, "sample_rate": "50 MSa/s", "dtype": "int16", "points": 256, "plio_width": 64}
    fold = {"interleave": block | {"pl_clock": "250 MHz", "theta": 1, "kernel": {"cycles_per_instance": 100}}}
    result = aiesim.run(fold, [overlay])
    assert (result.verdict, result.fixes[0].overlay) == (verdict, {"interleave": {"group": group}})
    assert aiesim.run(fold, [overlay, result.fixes[0].overlay]).ok
