"""The commands and the API on mlir-aie programs: time, order, reports, fixes and baselines."""

import json
from pathlib import Path

import aiesim
from tests.mlir_aie.programs import (
    ROUND_TRIP,
    bd,
    buffer,
    call,
    changed,
    dma,
    explicit,
    flow,
    forever,
    function,
    memcpy,
    passing,
    pipeline,
    ring,
    sequence,
    split,
    wait,
)

TRANSPOSED = "{%core dimensionsFromStream [<size = 16, stride = 1>, <size = 16, stride = 16>]}"


def test_a_quick_kernel_is_not_the_bottleneck(run):
    quick = run(pipeline(), functions={"work": {"cycles": 50}})
    assert quick.dispatch.cycles - run(pipeline(), functions={"work": {"cycles": 1}}).dispatch.cycles < 4 * 49
    assert quick.bottleneck in ("in.prod", "out.cons")


def test_a_slow_kernel_sets_the_time_and_is_the_bottleneck(run):
    slow, slower = (run(pipeline(), functions={"work": {"cycles": cycles}}) for cycles in (5000, 6000))
    assert slower.dispatch.cycles - slow.dispatch.cycles == 4 * 1000
    assert (slow.bottleneck, slow.kernels["core(0,2).work"].calls) == ("core(0,2).work", 4)
    assert slow.ports["b"].samples == 1024
    assert slow.unchecked == ["order"]
    assert "no such time was compared with an NPU's" in slow.headline
    assert run(pipeline()).dispatch is None


def test_a_function_without_cycles_makes_the_time_a_lower_bound(run):
    result = run(
        pipeline(body=forever(call("other"), passing("in", "out")), parts=[function("other")]),
        functions={"work": {"cycles": 1}},
    )
    assert "It takes at least" in result.headline
    assert "kernel time (no cycles for other)" in result.unchecked


def test_order_from_a_host_buffer_to_a_core_and_to_another(run):
    for text, port in ((pipeline(), "in.cons"), (explicit(), "tile(0,2).S2MM0")):
        assert run(text, expect=[{"at": port, "same_as": "a"}, {"at": "b", "same_as": "a"}]).ok
    turned = changed(pipeline(), "{%core}", TRANSPOSED)
    assert run(turned, expect=[{"at": "in.cons", "same_as": "a", "transposed": [16, 16]}]).ok
    wrong = run(turned, expect=[{"at": "b", "same_as": "a"}])
    assert wrong.verdict == "fail"
    assert "expected a sample 1, got a sample 16" in wrong.checks[0].message


def test_each_sequence_is_judged_and_the_worst_is_shown(run):
    text = changed(
        pipeline(), "aie.runtime_sequence ", sequence(wait("out"), name="@bad") + "\naie.runtime_sequence @good"
    )
    assert run(text).headline.endswith("This is bad. Each on a freshly loaded array: bad deadlock, good pass.")
    assert run(text, host={"sequence": "good"}).ok


def test_the_command_line(saved, cli):
    saved(changed(pipeline(), "(npu1)", "(DEVICE)").replace("%a", "%in").replace("%b", "%out"))
    assert cli("run", "design.mlir").status == 2
    done = cli("run", "design.mlir", "--set", "device=npu2", "--set", "functions.work.cycles=900", "--json")
    assert done.status == 0
    assert json.loads(done.out)["dispatch"]["cycles"] > 3600
    reports = "--html", "page.html", "--trace", "trace.json", "--vcd", "waves.vcd"
    assert "One dispatch takes" in cli("run", "design.mlir", "--set", "device=npu1", *reports).out
    assert all("in.cons" in Path(name).read_text(encoding="utf-8") for name in ("page.html", "trace.json"))
    assert "lock in_cons_prod_lock_0 = 2" in cli("machine", "design.mlir", "--set", "device=npu1").out


def test_reports_number_a_memory_tile_as_the_program_does(saved, cli):
    table = cli("run", saved(split()), "--html", "page.html").out.partition("Memory tile")[2]
    assert table.splitlines()[1].startswith("[0, 1] ")
    assert "<td>[0, 1]</td>" in Path("page.html").read_text(encoding="utf-8")


def test_an_output_never_replaces_the_program(saved, cli):
    assert cli("run", saved(pipeline()), "--trace", "design.mlir", "--force").status == 2
    assert Path("design.mlir").read_text(encoding="utf-8") == pipeline()


def test_a_hang_has_a_page_and_a_fix(saved, cli):
    host = memcpy("%a", "in", 0, 4096, token=True), wait("in"), memcpy("%b", "out", 1, 4096), wait("out")
    done = cli("run", saved(pipeline(*host, a=4096, b=4096)), "--fix", "fix.yaml", "--html", "page.html")
    assert done.status == 1
    assert "is blocked because" in Path("page.html").read_text(encoding="utf-8")
    assert cli("run", "design.mlir", "fix.yaml").status == 0


def test_a_channel_without_a_flow_does_not_stop_a_trace(saved):
    idle = [buffer("m", "%mem"), dma("%mem", ring("S2MM", 0, bd("m", "", "")))]
    assert aiesim.run(saved(pipeline(parts=idle)), trace=True).timeline
    assert aiesim.run(saved(changed(explicit(), flow("%core", 0, "%shim", 0))), trace=True).verdict == "deadlock"


def test_regress_takes_programs_with_their_overlays(saved, cli):
    saved(pipeline())
    saved("functions: {work: {cycles: 1000}}", "design.overlay.yaml")
    assert cli("regress", ".", "--update", "--jobs", "1").status == 0
    assert cli("regress", ".", "--jobs", "1").status == 0
    saved("functions: {work: {cycles: 2000}}", "design.overlay.yaml")
    assert cli("regress", ".", "--jobs", "1").status == 1
    saved("functions: {work: {cycles: 1000}}", "design.overlay.yaml")
    saved(pipeline(*ROUND_TRIP[1:]))
    assert "deadlock" in cli("regress", ".", "--jobs", "1").out


def test_null_leaves_a_key_of_the_overlay_unstated(saved, cli):
    saved(pipeline())
    saved("functions: {work: {cycles: 9, origins: }}\nhost: {dispatches: }", "facts.yaml")
    assert cli("run", "design.mlir", "facts.yaml").status == 0
    misspelt = cli("run", "design.mlir", "facts.yaml", "--set", "functions.work.cycle=null")
    assert "unknown key 'cycle' in functions.work.\nDid you mean 'cycles'?" in misspelt.err
