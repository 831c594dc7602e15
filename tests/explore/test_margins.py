import json
from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aiesim import InputError, run
from aiesim.explore.margins.boundary import last_passing
from aiesim.explore.margins.margins import margins
from tests.explore.designs import MOST_OVERHEAD, PERIOD, PORT, chain, save


@given(st.sets(st.integers(1, 60)), st.integers(-5, 70), st.sampled_from([1, -1]))
def test_the_value_found_passes_and_the_next_does_not_whatever_the_verdicts(failing, guess, sign):
    found = sign * last_passing(lambda value: value * sign not in failing, 0, guess * sign, 60 * sign, lambda *_: ())
    assert found not in failing and (found == 60 or found + 1 in failing)


def test_a_hole_on_the_way_becomes_the_limit():
    def passes(value):
        return value <= 100 and not 45 <= value <= 55

    assert last_passing(passes, 0, 100, 1000, lambda start, limit: range(start + 10, limit, 10)) == 44


def test_a_lone_kernel_meets_the_closed_form(cli, tmp_path):
    outcome = cli("margins", save(tmp_path / "a.yaml", chain(200)), "--json")
    found = json.loads(outcome.out)
    most = PERIOD - MOST_OVERHEAD
    assert outcome.status == 0
    assert found["kernels"] == {"k": {"cycles": 200, "max_cycles": most, "max_cycles_together": most}}
    assert found["min_aie_clock_mhz"] == ceil(1250 * (200 + MOST_OVERHEAD) / PERIOD)


def test_kernels_on_one_core_cannot_all_take_their_own_limit():
    design = chain(100)
    design["kernels"]["k"]["core"] = "one"
    design["kernels"]["m"] = {"cycles": 50, "core": "one", "inputs": [PORT], "outputs": [PORT]}
    design["connections"][1:] = [{"from": "k", "to": "m"}, {"from": "m", "to": "dout"}]
    k, m = margins(design).kernels.values()
    assert k.max_cycles - 100 == m.max_cycles - 50
    assert k.max_cycles_together < k.max_cycles and m.max_cycles_together == k.max_cycles_together // 2
    assert run(design, set={"kernels.k.cycles": k.max_cycles_together, "kernels.m.cycles": m.max_cycles_together}).ok


def test_each_limit_holds_for_its_kernel_alone_also_when_lanes_are_probed_as_one():
    small = {"interleave.instances": 28, "interleave.points": 64, "interleave.kernel.cycles_per_instance": 125}
    small |= {"interleave.theta": 2, "interleave.kernel_interleave": 2}
    found = margins("fft128_4d", set=small)
    assert len(found.kernels) == 7
    small["buffers_per_tile"] = max(len(tile.buffers) for tile in found.result.tiles)
    for name in ("fft4", "fft6"):
        most = found.kernels[name].max_cycles
        assert [run("fft128_4d", set=small | {f"kernels.{name}.cycles": c}).ok for c in (most, most + 1)] == [1, 0]
    clocks = (found.min_aie_clock_mhz, found.min_aie_clock_mhz - 1)
    assert [run("fft128_4d", set=small | {"aie_clock": f"{mhz} MHz"}).ok for mhz in clocks] == [1, 0]


def test_an_expected_rate_is_a_budget_and_a_free_kernel_has_no_limit():
    design = chain(sample_rate=None)
    design["expect"].append({"at": "dout", "min_mb_per_s": 800})
    design["sources"]["free"], design["sinks"]["end"] = design["sources"]["din"], design["sinks"]["dout"]
    design["kernels"]["idle"] = design["kernels"]["k"]
    design["connections"] += [{"from": "free", "to": "idle"}, {"from": "idle", "to": "end"}]
    found = margins(design)
    assert found.kernels["k"].max_cycles == PERIOD - MOST_OVERHEAD and found.kernels["idle"].max_cycles is None
    assert "no limit" in repr(found) and "344 (+72.0%)" in found._repr_html_()


def test_a_failing_design_has_no_margins(cli, tmp_path):
    outcome = cli("margins", save(tmp_path / "a.yaml", chain()), "--set", "kernels.k.cycles=500")
    assert outcome.status == 1 and "FAIL" in outcome.out and "Only a design that passes" in outcome.out


def test_a_design_without_a_budget_is_refused():
    with pytest.raises(InputError, match="has no budget"):
        margins(chain(sample_rate=None))
