import json
import random
from fractions import Fraction
from itertools import product

import pytest

from aiesim import InputError, load, run
from aiesim.api.run import run_for_verdict
from aiesim.explore.planning import search
from aiesim.explore.planning.plan import plan
from tests.explore.designs import save


def requirement(instances=8, rate="125 MSa/s", points=64, cycles=100, dtype="cint16", **stated):
    block = {"instances": instances, "sample_rate": rate, "dtype": dtype, "points": points}
    return {"interleave": block | {"kernel": {"cycles_per_instance": cycles}} | stated}


def test_the_flagship_needs_no_more_than_amds_design(cli, tmp_path):
    outcome = cli("plan", "requirements/fft128", "-o", tmp_path / "best.yaml", "--json")
    found = json.loads(outcome.out)
    assert outcome.status == 0 and found["verdict"] == "pass" and found["complete"]
    assert found["best"]["resources"] == {"memory_tiles": 6, "kernels": 16, "plio_in": 16, "plio_out": 16}
    assert found["simulated"] <= 15
    assert load(tmp_path / "best.yaml", set={"description": ""}) == load("fft128_4d", set={"description": ""})
    assert min(design["latency_ns"] for design in found["designs"]) < found["best"]["latency_ns"]


def exhaustive(instances, msps, dtype, points, cycles):
    """The least cost of all that pass, with no bound and no order."""
    costs, bits = [], {"cint16": 32, "cint32": 64}[dtype]
    for lane, width in product(range(1, 2 * instances), (32, 64, 128)):
        theta = Fraction(lane * bits, width)
        for batch, calls, mhz in product(range(1, lane + 1), range(1, lane + 1), {theta * msps, 625}):
            if lane % (batch * calls) == 0:
                chosen = {"plio_width": width, "pl_clock": f"{mhz} MHz", "theta": float(theta), "batch": batch}
                chosen |= {"kernel_interleave": calls, "unused": -instances % lane}
                design = requirement(instances, f"{msps} MSa/s", points, cycles, dtype, **chosen)
                result = run_for_verdict(load(design))
                if result.ok and result.instances.margin >= 0.02:
                    used = result.resources
                    costs.append((used.kernels, used.memory_tiles, used.plio_in + used.plio_out))
    return min(costs, default=None)


@pytest.mark.parametrize("seed", range(4))
def test_a_plan_costs_what_the_best_of_all_designs_costs(seed):
    pick = random.Random(seed)
    instances, msps, points = pick.randint(3, 4), pick.choice([200, 250, 400]), pick.choice([32, 64])
    dtype, cycles = pick.choice(["cint16", "cint32"]), int(points * 1250 / msps * pick.uniform(0.1, 0.5))
    found = plan(requirement(instances, f"{msps} MSa/s", points, cycles, dtype))
    assert (found.best and found.best.cost) == exhaustive(instances, msps, dtype, points, cycles)


@pytest.mark.parametrize("instances", [1, 7, 13])
def test_every_design_offered_passes_and_serves_every_instance(instances):
    wanted = requirement(instances)
    found = plan(wanted, min_margin="10%")
    assert [design.cost for design in found.designs] == sorted(design.cost for design in found.designs)
    for design in found.designs:
        result = run({"interleave": wanted["interleave"] | design.choices}, full=True)
        assert result.ok and result.instances.met == instances and result.instances.margin >= 0.1


def test_a_design_just_under_the_margin_is_passed_over():
    wanted = requirement(4, cycles=145)
    tight = plan(wanted)
    assert tight.best.cost.kernels == 1
    assert plan(wanted, min_margin=tight.best.margin + 0.05).best.cost.kernels == 2


def test_stated_choices_and_settings_are_kept(tmp_path):
    wanted = requirement(batch=2, plio_width=128) | {"speed_grade": "-1L", "timing": {"call_cycles": 50}}
    found = plan(wanted, out=tmp_path / "best.yaml")
    assert all((d.choices["batch"], d.choices["plio_width"]) == (2, 128) for d in found.designs)
    assert load(tmp_path / "best.yaml") == found.scenario
    assert found.scenario.timing == {"call_cycles": 50} and run(found.scenario).aie_clock_mhz == 1000


def test_a_stated_latency_binds_and_is_written(tmp_path):
    free = plan(requirement(2))
    limit = free.best.latency_ns - 100
    found = plan(requirement(2) | {"expect": [{"at": "dout0", "max_latency": f"{limit} ns"}]}, out=tmp_path / "a.yaml")
    assert found.best.latency_ns <= limit
    assert load(tmp_path / "a.yaml") == found.scenario


def test_without_groups_samples_smaller_than_a_word_get_a_lane_each():
    assert plan(requirement(3, dtype="int16", group=1)).best.cost == (3, 1, 6)


@pytest.mark.parametrize(("dtype", "group"), [("int16", 2), ("int8", 4)])
def test_a_group_lets_them_share_a_lane_and_is_shown_as_work_for_the_pl(tmp_path, dtype, group):
    found = plan(requirement(4, dtype=dtype), out=tmp_path / "best.yaml")
    assert (found.best.cost, found.best.choices["group"]) == ((1, 1, 2), group)
    assert [design.cost.plios for design in found.designs if "group" not in design.choices] == [8]
    assert f"The PL must send {group} successive samples" in " ".join(str(found).split())
    assert load(tmp_path / "best.yaml").sources["din0"].group == group
    assert "samples arrive in order" in run(tmp_path / "best.yaml").headline
    assert run(tmp_path / "best.yaml", set={"sources.din0.group": 2 * group}).verdict == "fail"


def test_strict_refuses_a_design_that_spills():
    wanted = requirement(18, "1 MSa/s", 2048, dtype="cint32", theta=18, plio_width=64, batch=2, kernel_interleave=9)
    assert "spills" in plan(wanted).best.warnings[0]
    assert plan(wanted, strict=True).limit.name == "warning"


@pytest.mark.parametrize(
    ("wanted", "limit", "needs", "has"),
    [
        (requirement(cycles=1236), "kernel time", 1280 * 1.02, 640),
        (requirement(rate="2 GSa/s", points=1024), "stream rate", 8160, 5000),
        (requirement(theta=4, pl_clock="300 MHz"), "PL clock", 500, 300),
        (requirement(pl_clock="700 MHz"), "PL clock", 700, 625),
        (requirement(dtype="cint32", plio_width=32), "PLIO width", 64, 32),
        (requirement(dtype="int16", theta=4, group=1), "DMA word", 4, 2),
        (requirement(points=16384), "kernel memory", 131072, 65536),
        (requirement(8, "1 MSa/s", 4096, theta=64, plio_width=32), "buffer size", 2 << 20, 1 << 20),
        (requirement(theta=2, plio_width=128, batch=1, kernel_interleave=1), "DMA channels", 8, 6),
        (requirement(theta=3, plio_width=128, batch=12, cycles=1) | {"device": "xc2ve3858"}, "DMA rate", 1530, 1250),
        (requirement(400, cycles=500, theta=2, plio_width=64), "cores", 400, 304),
        (requirement(2000, "1 MSa/s", 4096), "memory tiles", 250, 76),
        (requirement(160, rate="1 GSa/s", cycles=1), "PLIOs", 160, 120),
    ],
)
def test_when_nothing_fits_the_limit_is_named(wanted, limit, needs, has):
    found = plan(wanted)
    assert not found.ok and (found.limit.name, found.limit.needs, found.limit.has) == (limit, pytest.approx(needs), has)
    assert f"{needs / has - 1:.1%} too much" in found.limit.message


def test_when_nothing_fits_the_choices_that_were_kept_are_named():
    assert "keeps what you state" not in plan(requirement(cycles=1236)).limit.message
    message = plan(requirement(batch=2, kernel_interleave=4)).limit.message
    assert message.endswith("The plan keeps what you state. Leave out batch, kernel_interleave to let it choose.")


def test_the_file_that_was_written_is_named(cli, tmp_path):
    outcome = cli("plan", save(tmp_path / "r.yaml", requirement(1)), "-o", tmp_path / "best.yaml")
    assert outcome.out.endswith(f"Wrote {tmp_path / 'best.yaml'}.\n")


def test_no_fit_exits_1_and_writes_nothing(cli, tmp_path):
    outcome = cli("plan", save(tmp_path / "r.yaml", requirement(cycles=1236)), "-o", tmp_path / "best.yaml")
    assert outcome.status == 1 and "The limit is kernel time" in outcome.out and "104.0% too much" in outcome.out
    assert not (tmp_path / "best.yaml").exists()


def test_limits_that_only_the_mapping_or_a_simulation_shows():
    assert "has no programmable logic" in plan(requirement() | {"device": "npu1"}).limit.message
    assert plan(requirement(1) | {"expect": [{"at": "dout0", "max_latency": "1 ns"}]}).limit.name == "latency"
    assert "fft" in plan(requirement(), set={"interleave.kernel.function": "fft"}).yaml
    stated = requirement(8, points=256, cycles=10, theta=4, plio_width=64, batch=2, kernel_interleave=4)
    margin = plan(stated, min_margin=0).best.margin
    missed = plan(stated, set={"interleave.pl_clock": "500 MHz"}, min_margin=margin + 0.001).limit
    assert (missed.name, missed.has) == ("margin", margin)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_IN_FAMILY", 1)
    found = plan(requirement(2) | {"expect": [{"at": "dout0", "max_latency": "1 ns"}]})
    assert not found.complete and "left some designs untried" in repr(found)


@pytest.mark.parametrize(
    ("wanted", "options", "message"),
    [
        ({"device": "xcve2802"}, {}, "no interleave block"),
        (requirement() | {"kernels": {"copy0": {"cycles": 1}}}, {}, "cannot change kernels"),
        (requirement(theta=4, plio_width=64, batch=3), {}, "no θ-fold agrees"),
        (requirement(bach=3), {}, "Did you mean 'batch'"),
        *((requirement(), {"min_margin": bad}, "is not a margin") for bad in (2, "-1%", "nan", "much", "inf%")),
    ],
)
def test_bad_requirements(wanted, options, message):
    with pytest.raises(InputError, match=message):
        plan(wanted, **options)


def test_a_plan_shows_itself_in_a_notebook():
    found = plan(requirement(2))
    assert repr(found).startswith("PLAN: 1 kernel, 1 memory tile") and "Latency" in found._repr_html_()
