"""Budgets, margins, and expected rates and latencies."""

import random
import re

import pytest

import aiesim
from aiesim.report.findings import plio_remark
from tests.designs.graphs import (
    Saved,
    buffer,
    chain,
    changed,
    columns,
    failure,
    gmio,
    graph,
    kernel,
    paced,
    plio,
    port,
    side_by_side,
    tiles,
    wire,
)  # fmt: skip


@pytest.mark.parametrize("iterations", [1, 100])
@pytest.mark.parametrize(("cycles", "ok"), [(2516, True), (2517, False)])
def test_one_cycle_decides(cycles, ok, iterations):
    """1024 samples come every 2560 cycles, and a call has 44 of overhead."""
    result = aiesim.run(chain(din=paced(), k=kernel(cycles, 1024)), iterations=iterations, nominal=True)
    assert (result.ok, result.instances.met) == (ok, ok)


def test_a_missed_rate_gives_the_figures_and_the_limit(tmp_path):
    design = Saved(chain(din=paced(125, instances=4), k=kernel(3156, 1024)), tmp_path)
    result = design.run()
    assert failure(result, "budget").startswith(
        design.at("din")
        + "each of the 4 instances of din gets 100 MSa/s of the 125 MSa/s required, and the first sample"
    )
    assert "The limit is k: it computes for 3,200 cycles an iteration.\nShorten" in failure(result, "budget")
    assert result.headline.startswith(
        "FAIL: the budget is missed: 0 of 4 instances hold 125 MSa/s, and the slowest gets 100"
    )
    assert result.instances.margin == pytest.approx(-0.2)


def test_a_deeper_fifo_only_puts_off_the_first_loss():
    def loss(depth):
        return aiesim.run(chain(din=paced(fifo_depth=depth), k=kernel(3156, 1024))).budgets["din"].first_loss_ns

    assert loss(2_000_000) - loss(1_000_000) == pytest.approx(1e6 * 2 / 100e6 * 1e9, rel=0.01)


def test_a_tiny_shortfall_is_printed_with_enough_digits():
    result = aiesim.run(chain(din=paced("500.0001"), k=kernel(2516, 1024)))
    assert "gets 500 MSa/s of the 500.0001 MSa/s required" in failure(result, "budget")
    assert "holds 500.0001 MSa/s, and the slowest gets 500 MSa/s. The margin, -0.00002%," in result.headline


@pytest.mark.parametrize("source", [paced(501, clock="250 MHz"), gmio(sample_rate="501 MSa/s", bandwidth="2 GB/s")])
def test_a_source_faster_than_its_own_port(source):
    result = aiesim.run(chain(din=source, mem=buffer(512, num_buffers=2)))
    assert (result.verdict, result.bottleneck, result.instances.slowest_msps) == ("fail", "din", 500)


@pytest.mark.parametrize(("port_name", "loss"), [("din", "the first sample is lost"), ("dout", "it first underruns")])
def test_the_fifo_that_is_asked_for_is_the_least_that_passes(port_name, loss, tmp_path):
    scenario = chain(**{port_name: paced(250)}, mem=buffer(1024))
    design = Saved(scenario, tmp_path)
    message = failure(design.run(), "budget")
    assert message.startswith(design.at(port_name) + f"{port_name} holds 250 MSa/s on average, but needs a PL FIFO of")
    assert f"and has none, so {loss} after" in message
    depth = int(re.search(r"fifo_depth: (\d+)", message)[1])
    assert 1024 / 10 - 32 < depth < 1024 / 10  # the other side's 1024 cycles, less what the stream holds
    enough = aiesim.run(changed(scenario, **{port_name: {"fifo_depth": depth}}))
    assert enough.ok
    assert enough.budgets[port_name].fifo_depth_needed == depth
    assert ("dout never underruns" in enough.headline) == (port_name == "dout")
    assert f"has one of {depth - 1}," in failure(
        aiesim.run(changed(scenario, **{port_name: {"fifo_depth": depth - 1}})), "budget"
    )


@pytest.mark.parametrize(("rates", "late", "pace"), [((500, 499), "din", "dout"), ((499, 500), "dout", "din")])
def test_real_time_ports_that_disagree(rates, late, pace):
    result = aiesim.run(chain(din=paced(rates[0]), mem=buffer(64, num_buffers=4), dout=paced(rates[1], fifo_depth=99)))
    assert [check.at for check in result.checks if not check.ok] == [late]
    assert f"The limit is {pace}: its sample_rate sets the pace" in failure(result, "budget")


def test_instances_that_reach_nothing_miss_the_budget_unless_they_are_unused():
    scenario = changed(
        chain(din=paced(10, instances=4), mem=buffer(4, 16, num_buffers=2)), to_dout={"read": tiles([3, 16])}
    )
    result = aiesim.run(scenario)
    assert "only 0% of the samples of din instance 3 reach a kernel or sink." in failure(result, "budget")
    assert (result.instances.met, result.budgets["din"].msps) == (3, (10, 10, 10, 0))
    stated = aiesim.run(changed(scenario, din={"unused": 1}))
    assert stated.headline.startswith("PASS: 3 of 3 instances hold 10 MSa/s") and stated.unchecked == ["order"]


def without_prefix(skipped, **source):
    """Two instances, of which a read leaves out the first so many samples in every 16."""
    design = chain(din=paced(10, instances=2, **source), mem=buffer(2, 16, num_buffers=2))
    return aiesim.run(changed(design, to_dout={"read": tiles([2, 16 - skipped], offset=[0, skipped])}))


def test_a_prefix_that_is_dropped_misses_the_budget_until_it_is_stated():
    assert "state it with `discards` on the source" in failure(without_prefix(4), "budget")
    result = without_prefix(4, discards={"samples": 4, "every": 16})
    assert result.headline.startswith("PASS: 2 of 2 instances hold 10 MSa/s")
    assert result.unchecked == ["order"]


def cropped(*skips):
    """din goes to a buffer for each of these, whose read leaves out the first so many samples in every 16."""
    nodes, wires = {"din": paced(10, discards={"samples": 4, "every": 16})}, []
    for n, skipped in enumerate(skips):
        nodes |= {f"mem{n}": buffer(16, num_buffers=2), f"dout{n}": plio()}
        wires += [f"din > mem{n}", wire(f"mem{n}", f"dout{n}", read=tiles([16 - skipped], offset=[skipped]))]
    return graph(nodes, wires)


@pytest.mark.parametrize(("skips", "listed"), [((4, 4), []), ((2, 0), []), ((4, 6), ["mem1"]), ((6,), ["mem0"])])
def test_a_port_is_listed_only_if_it_drops_more_than_is_stated(skips, listed):
    unread = [f"samples of {name}.in[0] that nothing reads" for name in listed]
    assert aiesim.run(cropped(*skips), nominal=True).unchecked == ["order", *unread]


def test_discards_do_not_cover_what_a_kernel_has_passed_on():
    scenario = chain(
        din=paced(10, discards={"samples": 4, "every": 16}), k=kernel(9, 16), mem=buffer(16, num_buffers=2)
    )
    result = aiesim.run(changed(scenario, to_dout={"read": tiles([12], offset=[4])}))
    assert "samples of mem.in[0] that nothing reads" in result.unchecked


@pytest.mark.parametrize("seed", range(40))
def test_discards_excuse_only_the_samples_that_they_name(seed):
    pick = random.Random(seed)
    skipped, group, every = pick.randint(1, 5), pick.choice([1, 2, 4]), pick.choice([4, 6, 8, 16, 16, 32])
    discards = {"samples": pick.randint(1, every - 1), "every": every, "offset": pick.choice([0, every - 1, 2])}
    arrived = [[], []]
    for place in range(2 * 96):
        turn, within = divmod(place, group)
        sample = turn // 2 * group + within
        if (sample - discards["offset"]) % every >= discards["samples"]:
            arrived[turn % 2].append(place % 32 >= 2 * skipped)
    result = without_prefix(skipped, discards=discards, group=group)
    assert result.budgets["din"].msps == pytest.approx([10 * sum(own) / len(own) for own in arrived])
    assert result.instances.met == sum(map(all, arrived))


@pytest.mark.parametrize(
    ("source", "sink", "fullest", "room"),
    [
        ({"clock": "250 MHz"}, {}, "din", 0.25),
        ({"clock": "500 MHz"}, {"width": 32, "clock": "220 MHz"}, "dout", 0.1),
        ({"clock": "250 MHz", "bursts": {"samples": 64, "period": "1 us"}}, {}, "din", 0.25),
    ],
)
def test_the_plios_margin_is_where_a_faster_source_begins_to_fail(source, sink, fullest, room):
    def at(msps):
        din = plio(sample_rate=f"{msps} MSa/s", width=32, fifo_depth=2, **source)
        return aiesim.run(chain(din=din, mem=buffer(64, num_buffers=2), dout=plio(**sink)), nominal=True)

    budget = at(200).budgets["din"]
    assert (budget.fullest_plio, budget.plio_margin) == (fullest, pytest.approx(room))
    assert budget.margin > 1
    assert plio_remark(at(200)) == f"the PLIO {fullest} can carry only {room:.1%} more"
    assert plio_remark(full := at(round(200 * (1 + room)))) == f"the PLIO {fullest} is already full"
    assert full.ok
    assert not at(round(200 * (1.1 + room))).ok


def test_no_plio_is_named_where_the_array_is_the_first_limit():
    assert plio_remark(aiesim.run(chain(din=paced(100), k=kernel(700, 64)))) == ""


def test_overwritten_samples_miss_the_budget():
    scenario = changed(chain(din=paced(10), mem=buffer(24, num_buffers=2)), to_mem={"write": tiles([16], (0, 8, 2))})
    assert "only 75% of the samples of din instance 0" in failure(aiesim.run(scenario), "budget")


def test_sources_with_different_rates():
    other = graph({"x": paced(3, instances=2), "y": plio()}, ["x > y"])
    result = aiesim.run(side_by_side(chain(din=paced()), other))
    assert result.headline.startswith("PASS: 3 of 3 instances hold their rates (506 MSa/s in all).")


MARGINS = {
    "a kernel": chain(din=paced(fifo_depth=9999), k=kernel(2000, 1024)),
    "a stream": chain(din=paced(1000, clock="500 MHz"), mem=buffer(1024, num_buffers=2), dout=plio(clock="500 MHz")),
    "a single buffer": chain(din=paced(200, clock="300 MHz"), k=kernel(2000, port(1024, single_buffer=True), 1024)),
    "a single buffer, and PLIOs that differ": chain(
        din=paced(200, clock="312.5 MHz", fifo_depth=9999),
        mem=buffer(1024),
        dout=plio(clock="500 MHz"),
    ),
    "a nearly full kernel with a single buffer": chain(
        din=paced(100, clock="62.5 MHz"),
        a=kernel(1500, port(1024, single_buffer=True), 1024),
        b=kernel(3000, 1024),
    ),
    "a shared core": chain(din=paced(), a=kernel(900, 1024, core="c"), b=kernel(1100, 1024, core="c")),
    "bank conflicts": changed(
        chain(din=paced(), mem=buffer(64, 32, num_buffers=2)),
        to_mem={"write": columns(64, 32)},
        to_dout={"read": columns(64, 32)},
    ),
}


@pytest.mark.parametrize("scenario", MARGINS.values(), ids=MARGINS)
def test_the_margin_is_how_much_slower_the_array_could_be(scenario):
    def holds(factor):
        slower = aiesim.run(scenario | {"aie_clock": f"{1250 / factor:.0f} MHz"}, nominal=True, fixes=False)
        return slower.budgets["din"].fifo_depth_needed is not None

    low, high = 1, 8
    while high / low > 1.005:
        middle = (low * high) ** 0.5
        low, high = (middle, high) if holds(middle) else (low, middle)
    assert 1 + aiesim.run(scenario).instances.margin == pytest.approx(low, rel=0.03)


def test_the_margin_does_not_count_on_a_rhythm_that_only_unpaced_channels_fall_into():
    """Flat out, these two channels avoid each other at the banks, and go a tenth faster than paced samples let them."""
    scenario = chain(din=paced(250, fifo_depth=9999), mem=buffer(64, 8, num_buffers=2))
    scenario = changed(scenario, to_mem={"write": columns(64, 8)}, to_dout={"read": columns(64, 8)})
    factor = 1 + aiesim.run(scenario, nominal=True).instances.margin
    clocks = (f"{1250 / (factor * share):.0f} MHz" for share in (0.98, 1.02))
    assert [aiesim.run(scenario | {"aie_clock": each}, nominal=True, fixes=False).ok for each in clocks] == [
        True,
        False,
    ]


@pytest.mark.parametrize(("cycles", "doubtful"), [(2400, False), (2440, True), (2600, True), (2700, False)])
def test_a_margin_within_the_models_error_is_in_the_verdict(cycles, doubtful):
    result = aiesim.run(chain(din=paced(), k=kernel(cycles, 1024)))
    assert ("is smaller than the model's validated error of 4%" in result.headline) == doubtful


def test_an_expected_rate_is_in_doubt_by_name_unless_a_real_time_source_sets_it():
    def headline(source):
        design = chain(din=source, k=kernel(2000, 1024))
        rate = aiesim.run(design).ports["dout"].mb_per_s
        return aiesim.run(design | {"expect": [{"at": "dout", "min_mb_per_s": rate / 1.03}]}).headline

    assert "The margin at dout, 3.0%, is smaller than" in headline(plio(width=128))
    assert "PASS" in headline(paced()) and "margin" not in headline(paced())


def test_an_expected_rate(tmp_path):
    def expecting(least, at="dout"):
        return Saved(chain({"expect": [{"at": at, "min_mb_per_s": least}]}, k=kernel(2516, 1024)), tmp_path)

    assert expecting(1000, "k.in[0]").run().headline.startswith("PASS: the expected rates are reached. By a bound")
    assert "The margin at dout, 0.0%, is smaller than" in expecting(2000).run(nominal=True).headline
    assert "The margin at k.in[0], 1.0%, is smaller" in expecting(1980, "k.in[0]").run(nominal=True).headline
    assert "The margin at k.in[0], -1.0%, is smaller" in expecting(2020, "k.in[0]").run(nominal=True).headline
    design = expecting(2000.0001)
    text = "dout sustains 2000 MB/s, and at least 2000.0001 MB/s is expected. The limit is k: it computes for 2,560"
    assert failure(design.run(), "rate").startswith(design.at("expect[0]") + text)


def test_an_expected_rate_that_the_source_does_not_supply():
    result = aiesim.run(chain({"expect": [{"at": "dout", "min_mb_per_s": 2001}]}, din=paced(), k=kernel(9, 64)))
    assert "The limit is din: its sample_rate sets the pace" in failure(result, "rate")


def test_max_latency_holds_for_every_iteration_however_few_are_run(tmp_path):
    scenario = chain(mem=buffer(256, num_buffers=8), k=kernel(300, 256))
    first, settled = (aiesim.run(scenario, iterations=n).ports["dout"].latency_ns.last for n in (1, 500))
    assert settled > 3 * first

    def limited(ns):
        return Saved(scenario | {"expect": [{"at": "dout", "max_latency": f"{ns} ns"}]}, tmp_path)

    design = limited(settled - 1)
    assert failure(design.run(iterations=1, nominal=True), "latency").startswith(
        design.at("expect[0]") + "the latency at dout reaches"
    )
    assert limited(settled + 5).run(iterations=1, nominal=True).ok


def test_a_latency_that_is_still_growing_fails():
    """The FIFO fills by one word a call, for far longer than the search for a steady state goes on."""
    scenario = chain({"expect": [{"at": "dout", "max_latency": "50 us"}]}, k=kernel(24, 64))
    assert aiesim.run(scenario).ok
    assert "is still growing" in failure(aiesim.run(changed(scenario, to_k={"fifo_depth": 100000})), "latency")


def test_latency_from_a_chosen_source():
    """The weights wait in their buffer for the slow samples."""
    nodes = {"din": plio(sample_rate="10 MSa/s"), "weights": plio(), "k": kernel(9, [8, 8], 8), "dout": plio()}
    scenario = graph(nodes, ["din > k.in[0]", "weights > k.in[1]", "k > dout"])
    limit = {"at": "dout", "max_latency": "1 us"}

    def holds(**start):
        return aiesim.run(scenario | {"expect": [limit | start]}, nominal=True, fixes=False).ok

    assert holds(latency_from="din")
    assert not holds() and not holds(latency_from="weights")


def test_a_sink_that_no_source_feeds_has_no_latency():
    scenario = graph({"k": kernel(9, [], 8), "dout": plio()}, ["k > dout"])
    assert aiesim.run(scenario).ports["dout"].latency_ns is None
    with pytest.raises(aiesim.InputError, match="no source feeds dout, so it has no latency"):
        aiesim.run(scenario | {"expect": [{"at": "dout", "max_latency": "1 us"}]})


def test_a_plio_that_is_too_slow_is_no_matter_of_model_error():
    result = aiesim.run("fft128_4d", set={"sinks.dout0.clock": "499 MHz"})
    assert (result.verdict, result.bottleneck) == ("fail", "dout0") and "validated error" not in result.headline


def test_a_slow_graph_that_also_loses_samples_explains_both_of_its_rates():
    scenario = chain(din=paced(1000), mem=buffer(64, num_buffers=2), k=kernel(1000, 32))
    result = aiesim.run(changed(scenario, to_k={"read": tiles([32])}))
    message, left = failure(result, "budget"), result.headline.split("the slowest gets ")[1].split(" MSa/s")[0]
    assert float(message.split("din gets ")[1].split()[0]) == pytest.approx(2 * float(left), rel=1e-3)
    assert f"only 50% of the samples of din instance 0 reach a kernel or sink, which leaves {left} MSa/s." in message


@pytest.mark.parametrize(
    ("starts", "claim"),
    [
        ((None, None), "any start phase."),
        (("0 ns", None), "the stated starts, and any start of the other sources."),
        (("0 ns", "0 ns"), "the stated starts."),
    ],
)
def test_a_bound_claims_no_phase_that_was_not_left_open(starts, claim):
    sources = {name: paced(10, start=start, fifo_depth=64) for name, start in zip("ab", starts, strict=True)}
    design = graph(sources | {"k": kernel(9, [16, 16], 16), "dout": plio()}, ["a > k.in[0]", "b > k.in[1]", "k > dout"])
    assert f"By a bound, it holds for {claim}" in aiesim.run(design).headline


def test_a_failure_on_a_device_that_is_not_validated_boasts_of_no_margin():
    design = chain({"device": "xcve2302"}, din=paced(10), mem=buffer(16, num_buffers=2))
    assert re.search(r"The margin is [0-9.]+%, but the timing of xcve2302", aiesim.run(design).headline)
    lossy = aiesim.run(changed(design, to_dout={"read": tiles([8])})).headline
    assert "The timing of xcve2302 has not been validated." in lossy and "margin" not in lossy
