import itertools
import json
import math
import random
import re

import pytest

from aiesim.api.run import run
from aiesim.errors import InputError
from aiesim.formats.yaml.validation import validate
from aiesim.scenario.interleave import Requirement
from aiesim.scenario.load import interleave_block, load, read_documents
from tests.scenario.designs import saved

BITS = {"int8": 8, "int16": 16, "cint16": 32, "cfloat": 64}


def changed(**values):
    return load("fft128_4d", set={f"interleave.{key}": value for key, value in values.items()})


def addresses(tiling):
    """ADF's order by nested loops, for tiles that lie inside the buffer."""
    shape, loops = tiling.buffer_dimension, tiling.tile_traversal[::-1]
    for steps in itertools.product(*(range(loop.wrap) for loop in loops)):
        corner = list(tiling.offset or [0] * len(shape))
        for loop, step in zip(loops, steps, strict=True):
            corner[loop.dimension] += step * loop.stride
        for inside in itertools.product(*map(range, tiling.tiling_dimension[::-1])):
            point = [a + b for a, b in zip(corner, inside[::-1], strict=True)]
            assert all(at < size for at, size in zip(point, shape, strict=True))
            yield sum(at * math.prod(shape[:axis]) for axis, at in enumerate(point))


@pytest.mark.parametrize(
    ("name", "shape", "kernels", "last"),
    [("fft128_3d", (2, 4, 1024), 64, "fft15_3"), ("fft128_4d", (2, 1, 4, 1024), 16, "fft15")],
)
def test_the_flagship_has_the_tutorials_shape(name, shape, kernels, last):
    scenario = load(name)
    assert list(scenario.sources) == [f"din{lane}" for lane in range(16)]
    assert {(each.shape, each.num_buffers) for each in scenario.buffers.values()} == {(shape, 2)}
    assert (len(scenario.buffers), len(scenario.kernels), len(scenario.expect)) == (32, kernels, kernels + 16)
    kernel = scenario.kernels[last]
    assert (kernel.cycles, kernel.points, kernel.inputs[0].size) == (2400, 1024, 2048)


@pytest.mark.parametrize(("dtype", "width", "theta"), [*itertools.product(BITS, (32, 64, 128), (0.5, 1, 2, 3))])
def test_kernels_get_whole_instances_and_the_mirror_restores_the_order(dtype, width, theta):
    lane, points = theta * width / BITS[dtype], 4
    block = {"dtype": dtype, "plio_width": width, "theta": theta, "points": points, "kernel.function": "copy"}
    if lane % 1:
        with pytest.raises(InputError, match="a whole number of instances"):
            changed(**block)
        return
    lane = int(lane)
    for batch, calls in itertools.product((1, 2, 3), repeat=2):
        if lane % (batch * calls):
            continue
        scenario = changed(**block, instances=2 * lane, batch=batch, kernel_interleave=calls)
        reads = [list(addresses(each.read[0])) for each in scenario.connections if each.from_.startswith("in1.")]
        writes = [list(addresses(each.write[0])) for each in scenario.connections if each.to.startswith("out1.")]
        assert reads == writes
        assert [len(read) for read in reads] == [batch * calls * points] * (len(scenario.kernels) // 2)
        runs = sorted(read[at : at + points] for read in reads for at in range(0, len(read), points))
        assert runs == [[sample * lane + instance for sample in range(points)] for instance in range(lane)]
        assert {each.at for each in scenario.expect if each.contiguous == points} == {
            f"{k}.in[0]" for k in scenario.kernels
        }
        assert [(each.at, each.same_as) for each in scenario.expect if each.same_as] == [
            ("dout0", "din0"),
            ("dout1", "din1"),
        ]


@pytest.mark.parametrize(("dtype", "group"), [("int8", 4), ("int16", 2), ("int16", 8), ("cint16", 2)])
def test_kernels_get_whole_instances_out_of_groups(dtype, group):
    lane, points = 4 * 64 // BITS[dtype], 16
    scenario = changed(dtype=dtype, group=group, points=points, instances=lane, batch=2, kernel_interleave=2)
    sent = [
        (instance, first + n) for first in range(0, points, group) for instance in range(lane) for n in range(group)
    ]
    got = [sent[at] for each in scenario.connections if each.read for at in addresses(each.read[0])]
    runs = sorted(got[at : at + points] for at in range(0, len(got), points))
    assert runs == [[(instance, sample) for sample in range(points)] for instance in range(lane)]


def test_unused_instances_fill_the_last_lane():
    assert [each.unused for each in changed(instances=20, unused=4).sources.values()] == [0, 0, 4]


def test_names_follow_the_function():
    assert list(changed(instances=8, **{"kernel.function": "copy"}).kernels) == ["copy0"]
    assert list(changed(instances=8, kernel_interleave=2, **{"kernel.function": abs}).kernels) == [
        "kernel0_0",
        "kernel0_1",
    ]


def test_the_block_changes_before_expansion_and_the_graph_after():
    scenario = load("fft128_4d", set=["kernels.fft1*.cycles=5", "interleave.instances=96"])
    assert [name for name, kernel in scenario.kernels.items() if kernel.cycles == 5] == ["fft1", "fft10", "fft11"]
    assert scenario.where("kernels", "fft1", "inputs", 0).endswith("fft128_4d.yaml:5")


def test_a_requirement_stands_alone():
    text = "params: {n: 6}\ninterleave: {instances: $n, sample_rate: 1 MSPS, "
    text += "dtype: int32, points: 8, kernel: {cycles_per_instance: 9}}"
    assert validate(Requirement, interleave_block(read_documents(saved(text)), ["params.n=7"])).instances == 7
    with pytest.raises(InputError, match=r"d.yaml:2: .* also needs plio_width, pl_clock, theta.\n.*`aiesim plan`"):
        load("d.yaml")


def refusal(**values):
    with pytest.raises(InputError) as caught:
        changed(**values)
    return caught.value


def offered(fix):
    """The keys and values of each choice."""
    choices = re.findall(r"[Ss]et (.*?), which gives", fix)
    return [{key: json.loads(value) for key, value in re.findall(r"(\w+): ([\d.]+)", each)} for each in choices]


def test_a_lane_that_is_not_full_is_explained():
    assert str(refusal(instances=100)) == (
        "--set interleave.instances: interleave.instances: 100 instances would leave the last lane part empty. With "
        "theta: 4, each lane (one PLIO) carries 8 instances: 4 beats in a sample period, times 2 samples in a beat.\n"
        "Set unused: 4, which gives 13 lanes of 8 instances, with 4 idle in the last. "
        "Or set theta: 2.5, batch: 1 and kernel_interleave: 5, which gives 20 lanes of 5 instances."
    )


NARROW = {"dtype": "int16", "kernel.function": "copy", "theta": 2, "instances": 16}


@pytest.mark.parametrize(
    ("values", "cause", "choices"),
    [
        ({"instances": 12}, "last lane part empty", [{"unused": 4}, {"theta": 3, "kernel_interleave": 3}]),
        ({"instances": 13}, "last lane part empty", [{"unused": 3}]),
        ({"theta": 5}, "With theta: 5, each lane (one PLIO) carries 10 instances", [{"theta": 4}]),
        ({"theta": 0.3}, "carries 0.6 instances", [{"theta": 4}]),
        ({"theta": 65536}, "at most 65,536 instances", [{"theta": 4}]),
        ({"unused": 8}, "8 unused instances would leave a whole lane idle", [{"unused": 0}]),
        ({"unused": 3}, "128 instances and 3 unused would leave", [{"unused": 0}]),
        ({"batch": 3}, "each would take 12 (batch: 3 times kernel_interleave: 4)", [{"batch": 2}]),
        ({"kernel_interleave": 3}, "each would take 6", [{"kernel_interleave": 2}]),
        ({"group": 3}, "1,024 points is not whole groups of 3", [{"group": 2}]),
        (NARROW | {"group": 3}, "not whole groups of 3", [{"group": 2}]),
        (NARROW | {"batch": 3}, "each would take 12", [{"group": 2, "batch": 2}]),
        (
            {"dtype": "cint32", "plio_width": 32, "theta": 3, "instances": 8},
            "times 0.5 samples in a beat",
            [{"plio_width": 64, "theta": 4, "kernel_interleave": 2}],
        ),
        (
            {"theta": 0.5, "instances": 2, "batch": 1, "kernel_interleave": 1, "points": 1023},
            "with theta: 0.5 it takes 511.5 beats",
            [{"points": 1024}],
        ),
    ],
)
def test_what_does_not_divide_gets_values_that_pass(values, cause, choices):
    error = refusal(**values)
    assert cause in error.cause
    assert offered(error.fix) == choices
    for choice in choices:
        result = run(changed(**values | choice), nominal=True)
        assert result.verdict == "pass", result.headline


def test_any_offered_values_are_accepted_and_hold_the_pl_clock():
    pick, tried = random.Random(0), 0
    for _ in range(150):
        values = {key: pick.randint(1, 6) for key in ("batch", "kernel_interleave", "group")} | {
            "instances": pick.randint(1, 24),
            "dtype": pick.choice(list(BITS)),
            "points": pick.choice([15, 18, 64]),
            "plio_width": pick.choice([32, 64, 128]),
            "theta": pick.choice([0.25, 0.3, 1, 1.5, 3, 7]),
            "unused": pick.choice([0, 0, 5]),
        }
        try:
            changed(**values)
        except InputError as error:
            assert offered(error.fix), values
            for choice in offered(error.fix):
                assert changed(**values | choice).sources and (values | choice)["theta"] <= 500 / 125
                tried += 1
    assert tried > 150


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"theta": 5}, "A PLIO at 500 MHz holds 125 MSa/s only up to theta: 4."),
        ({"instances": 1 << 40}, "The limit is 10,000, which is far more than a device holds.\nSet instances to"),
        ({"instances": (1 << 40) - 1}, "\nLeave out theta, batch, kernel_interleave and unused, and let `aiesim plan`"),
        ({"thet": 2}, "unknown key 'thet' in interleave.\nDid you mean 'theta'?"),
    ],
)
def test_other_messages(values, message):
    assert message in str(refusal(**values))
