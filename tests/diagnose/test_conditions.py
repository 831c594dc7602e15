"""A verdict holds for other start phases, kernel times and constants, and a failure comes with a witness."""

import json
import random
from dataclasses import replace

import pytest

import aiesim
from aiesim.api.run import run_for_verdict
from aiesim.compile.pipeline import compile_scenario
from aiesim.device.catalog import device_names, load_device
from aiesim.diagnose.conditions.sampling import Sampler
from aiesim.engine.options import Bound, Options
from aiesim.engine.simulate import simulate
from tests.designs.graphs import buffer, chain, changed, failure, graph, kernel, lanes, paced, plio

OVERHEAD, MOST_OVERHEAD = 44, 56  # of a call with two buffer ports: as stated, and at the harsh ends of the ranges
BRIEF = Options(rates_only=True, bound=Bound(0, 8, 8, patience=1))


def crowded(cycles=123, **top):
    """Three lanes whose strided channels are each busy 80% of the time."""
    block = {"instances": 12, "sample_rate": "250 MSa/s", "dtype": "cint16", "points": 512, "plio_width": 64}
    block |= {"pl_clock": "500 MHz", "theta": 2, "batch": 2, "kernel_interleave": 2}
    return {"interleave": block | {"kernel": {"cycles_per_instance": cycles}}, **top}


PINS = {"buffers": {"*": {"tile": [6, 0]}}}


@pytest.fixture(scope="module")
def pinned():
    return aiesim.run(crowded(), [PINS])


@pytest.mark.parametrize("device", device_names())
def test_every_constant_that_is_not_known_has_a_range_around_its_value(device):
    found = load_device(device)
    for name, value in vars(found.timing).items():
        if found.facts[f"timing.{name}"].status in ("assumed", "fitted"):
            assert min(found.timing_ranges[name]) <= value <= max(found.timing_ranges[name]), name


@pytest.mark.parametrize(("overhead", "ok"), [(MOST_OVERHEAD, True), (MOST_OVERHEAD - 1, False), (OVERHEAD, False)])
def test_a_rate_must_hold_at_the_harsh_ends_of_the_ranges(overhead, ok):
    scenario = chain(din=paced(), k=kernel(2560 - overhead, 1024))
    result, nominal = aiesim.run(scenario), aiesim.run(scenario, nominal=True)
    assert result.ok == ok and nominal.ok
    assert result.kernels == nominal.kernels and result.instances.margin == nominal.instances.margin
    assert "Nominal: one run" in nominal.headline
    assert nominal.to_dict()["conditions"] == {"tried": 1, "failed": 0, "witness": None}
    if ok:
        assert "By a bound" in result.headline and result.conditions.witness is None
    else:
        assert (
            "No FIFO would be deep enough. It holds under the stated values, but not in 1 of 1 other" in result.headline
        )
        assert "needs a FIFO" not in result.headline
        assert {setting.partition("=")[0] for setting in result.conditions.witness} <= {
            "timing.call_cycles", "timing.port_cycles"
        }  # fmt: skip
        assert aiesim.run(scenario, set=result.conditions.witness, nominal=True).verdict == "fail"


def test_what_the_scenario_states_is_fixed():
    scenario = chain({"timing": {"call_cycles": 18, "port_cycles": 13}}, din=paced(), k=kernel(2560 - OVERHEAD, 1024))
    assert aiesim.run(scenario).ok


def test_a_failure_under_the_stated_values_needs_no_settings():
    result = aiesim.run(chain(din=paced(), k=kernel(3000, 1024)))
    assert result.to_dict()["conditions"] == {"tried": 1, "failed": 1, "witness": []}


def test_a_latency_must_hold_too():
    scenario = chain(din=paced(), k=kernel(100, 64))
    nominal = aiesim.run(scenario).ports["dout"].latency_ns.last
    scenario["expect"] = [{"at": "dout", "max_latency": f"{nominal + 4} ns"}]
    result = aiesim.run(scenario)
    assert result.verdict == "fail" and aiesim.run(scenario, nominal=True).ok
    assert "the latency at dout" in failure(
        aiesim.run(scenario, set=result.conditions.witness, nominal=True), "latency"
    )


def test_buffers_that_fill_slowly_are_no_failed_condition():
    din = plio(width=32, clock="312.5 MHz")  # 256 cycles a block, and the kernel takes a few more
    scenario = chain(din=din, mem=buffer(64, num_buffers=4), k=kernel(228, 64))
    result = aiesim.run(scenario | {"expect": [{"at": "dout", "max_latency": "20 us"}]})
    assert (result.verdict, result.conditions.failed) == ("pass", 0)
    assert result.conditions.tried < 20


def test_sources_that_meet_may_start_apart_unless_they_say_when():
    nodes = {"a": paced(), "b": paced(), "k": kernel(2000, [1024, 1024], 1024), "dout": plio()}
    scenario = graph(nodes, ["a > k.in[0]", "b > k.in[1]", "k > dout"])
    result = aiesim.run(scenario)
    # The kernel begins up to an iteration late, and then holds the early source's first block for 2,000 cycles.
    assert result.budgets["a"].fifo_depth_needed == pytest.approx(2000 / 5, rel=0.1)
    assert not aiesim.run(scenario, set=result.conditions.witness, nominal=True).ok
    assert result.fixes[1].overlay == {"sources": {"a": {"start": "0 ns"}, "b": {"start": "0 ns"}}}
    assert not aiesim.run(changed(scenario, a={"start": "0 ns"})).ok
    assert not aiesim.run(changed(scenario, a={"start": "0 ns"}, b={"start": "2 us"})).ok


def test_sources_with_bursts_may_start_a_whole_period_apart():
    source = paced(200, bursts={"samples": 1024, "period": "20 us"}, fifo_depth=100)
    nodes = {"a": source, "b": dict(source), "k": kernel(100, [64, 64], 64), "dout": plio()}
    scenario = graph(nodes, ["a > k.in[0]", "b > k.in[1]", "k > dout"])
    result = aiesim.run(scenario)
    apart = aiesim.run(changed(scenario, a={"start": "0 ns"}, b={"start": "8 us"}))
    assert result.budgets["a"].fifo_depth_needed >= apart.budgets["a"].fifo_depth_needed > 100
    assert not aiesim.run(scenario, set=result.conditions.witness, nominal=True).ok
    assert result.fixes[1].overlay == {"sources": {"a": {"start": "0 ns"}, "b": {"start": "0 ns"}}}


def test_a_design_that_can_never_hold_fails_every_condition_that_is_counted():
    nodes = {"din": paced(100), "mem": buffer(1024, num_buffers=1), "k": kernel(9, [64, 64], 64), "dout": plio()}
    result = aiesim.run(graph(nodes, ["din > mem", "mem > k.in[0]", "mem > k.in[1]", "k > dout"]), fixes=False)
    assert result.conditions.failed == result.conditions.tried > 1


def test_a_knife_edge_fails_with_a_witness_that_reproduces_it(pinned):
    assert aiesim.run(crowded(), [PINS], nominal=True).ok
    depth = max(budget.fifo_depth_needed for budget in pinned.budgets.values())
    assert f"needs a FIFO of {depth} beats" in pinned.headline and "too slow" not in pinned.headline
    assert 0 < pinned.conditions.failed < pinned.conditions.tried
    again = aiesim.run(crowded(), [PINS], set=pinned.conditions.witness, nominal=True, fixes=False)
    assert max(budget.fifo_depth_needed for budget in again.budgets.values()) == depth


def test_a_count_of_instances_from_several_runs_says_so(pinned):
    remark = "Each source is counted in its own worst condition"
    assert pinned.instances.met == 0 and remark in pinned.headline
    again = aiesim.run(crowded(), [PINS], set=pinned.conditions.witness, nominal=True, fixes=False)
    too_slow = aiesim.run(lanes(2, chain(din=paced(), k=kernel(3000, 1024))))
    one_source = aiesim.run(chain(din=paced(instances=4, msps=125), k=kernel(2560 - OVERHEAD, 1024)))
    for result in again, too_slow, one_source:
        assert "instances hold" in result.headline and not result.ok and remark not in result.headline


def test_a_knife_edge_is_offered_fixes_that_pass(pinned):
    overlays = json.loads(json.dumps([fix.overlay for fix in pinned.fixes]))
    depths = {name: {"fifo_depth": b.fifo_depth_needed} for name, b in pinned.budgets.items()}
    assert overlays[0] == {"sources": depths}
    assert overlays[1]["buffers_per_tile"] == 4 and overlays[-1] == {"interleave": {"group": 2}}
    assert all(aiesim.run(crowded(), [PINS, overlay], fixes=False).ok for overlay in (overlays[1], overlays[-1]))


def test_a_fragile_packing_is_spread_and_exported_so(tmp_path):
    result = aiesim.run(crowded())
    assert result.ok and result.resources.memory_tiles == 2
    assert "It held in a search" in result.headline and "at most 4 buffers on a tile" in result.headline
    assert result.to_dict() == aiesim.run(crowded(), iterations=8).to_dict()
    assert aiesim.run(crowded(), iterations=3).ports["din0"].samples == 3 * 4 * 512
    aiesim.export_graph(crowded(), tmp_path / "graph.h")
    (second,) = (tile for tile in result.tiles if "in2" in tile.buffers)
    assert f"(in2) = {{adf::address({second.column}, {second.row}, 0x0)" in (tmp_path / "graph.h").read_text()
    assert str(aiesim.machine_program(crowded())) == str(aiesim.machine_program(crowded(buffers_per_tile=4)))


def test_the_settings_of_any_variation_give_the_same_run():
    stepped = kernel(300, 64, steps=[{"ports": ["in[0]"], "cycles": 101}, {}, {"ports": ["out[0]"]}])
    lane = chain(din=paced(100, clock="450 MHz"), mem=buffer(256, num_buffers=2), a=stepped, b=kernel(333, 64))
    scenario = lanes(2, changed(lane, dout={"clock": None})) | {"aie_clock": "1111 MHz"}
    loaded = aiesim.load(scenario)
    compiled = compile_scenario(loaded)
    machine, stated = compiled.machine, compiled.conditions
    sampler = Sampler(machine, loaded, stated, simulate(machine, stated, BRIEF), seed=1)
    variations = [sampler.trial(number, may_drift=True) for number in range(8)]
    assert any(each.drifting for each in variations) and any(any(each.starts.values()) for each in variations)
    for variation in variations:
        other = compile_scenario(aiesim.load(scenario, set=variation.settings(loaded, machine)))
        expected = simulate(variation.machine(machine), variation.conditions(stated), BRIEF)
        assert simulate(other.machine, other.conditions, BRIEF).graphs == expected.graphs


@pytest.mark.parametrize("seed", range(3))
def test_no_phase_beats_a_bound(seed):
    pick = random.Random(seed)
    lane = chain(din=paced(pick.choice([50, 100, 150])), mem=buffer(256, num_buffers=2), k=kernel(300, 256))
    result = aiesim.run(lanes(3, lane))
    assert "By a bound" in result.headline and result.resources.memory_tiles == 1
    stated = compile_scenario(result.scenario).conditions
    for _ in range(20):
        starts = {f"din_{n}": pick.randrange(pick.choice([4, 4000])) for n in range(3)}
        graphs = simulate(result.machine, replace(stated, starts=starts), BRIEF).graphs.values()
        assert not any(seen.backlog.beats for record in graphs for seen in record.actors.values() if seen.backlog)


def test_stalls_that_a_fifo_mostly_hides_still_prolong_the_search():
    """Each access moves a whole two-word sample, so only the rare worst convoy holds a channel up."""
    wide = {"instances": 6, "dtype": "cint32", "points": 256, "batch": 1}
    assert not run_for_verdict(aiesim.load(crowded(280, buffers_per_tile=6), [{"interleave": wide}])).ok
