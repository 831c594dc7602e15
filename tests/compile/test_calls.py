"""Steps within a call, windows, more copies, and feedback loops."""

import numpy as np
import pytest

import aiesim
from tests.compile.common import CALL, PORT, stream
from tests.designs.graphs import Saved, buffer, chain, changed, graph, kernel, period, plio, port

IN_ORDER = {"expect": [{"at": "dout", "same_as": "din"}]}


def step(*ports, **fields):
    return {"ports": list(ports), **fields}


def asking(steps, words=1):
    nodes = {
        "din": plio(),
        "worker": kernel(None, [64, stream(words)], [64, stream(words)], steps=steps),
        "hub": kernel(20, stream(1)),
        "dout": plio(),
    }
    wires = ["din > worker.in[0]", "worker.out[1] > hub", "hub > worker.in[1]", "worker.out[0] > dout"]
    return graph(nodes, wires, **IN_ORDER)


def test_a_kernel_may_write_and_then_wait_for_the_reply_but_not_the_other_way_round():
    ask, listen = step("out[1]", cycles=100), step("in[1]", cycles=100)
    assert aiesim.run(asking([ask, listen])).ok
    assert aiesim.run(asking([ask, listen, ask, listen], words=2)).ok
    assert aiesim.run(asking([listen, ask])).verdict == "deadlock"


def test_reading_then_computing_then_writing_add_up():
    steps = [step("in[0]", cycles=128), step(cycles=263), step("out[0]", cycles=128)]
    assert period(chain(k=kernel(None, stream(128), steps=steps))) == pytest.approx(519 + CALL, abs=1)


def test_steps_without_cycles_share_what_is_left_of_the_kernels():
    scenario = chain(k=kernel(1001, 8, steps=[step("in"), step(cycles=100), step("out")]))
    (core,) = aiesim.machine_program(scenario).to_dict()["cores"]
    assert [each["cycles"] for each in core["program"]["body"]] == [450, 100, 451]


def test_a_buffer_that_is_released_after_its_step_is_refilled_during_the_rest():
    def with_steps(*steps):
        return period(chain(k=kernel(None, port(400, single_buffer=True), 4, steps=list(steps))))

    assert with_steps(step("in[0]", cycles=100), step(cycles=500)) == 600 + CALL + 2 * PORT
    assert with_steps(step(cycles=100), step(cycles=500)) > 950


def test_an_output_that_is_written_first_cannot_hold_the_inputs_samples():
    scenario = chain(IN_ORDER, k=kernel(None, 8, steps=[step("out[0]", cycles=5), step("in[0]", cycles=5)]))
    with pytest.raises(aiesim.InputError, match=r"because k.out\[0\] makes new data"):
        aiesim.run(scenario)


def test_a_window_shows_the_last_blocks_and_its_first_call_waits_for_them_all():
    windowed = kernel(30, port(100, window=3), 100, function=lambda x: x.reshape(3, 100).sum(axis=0, dtype=np.int32))
    result = aiesim.run(chain(din=plio(data="ramp"), k=windowed), keep_data=True, iterations=5)
    blocks = np.arange(700).reshape(7, 100)
    assert np.array_equal(result.data["dout"], (blocks[:-2] + blocks[1:-1] + blocks[2:]).reshape(-1))
    plain = aiesim.run(chain(k=kernel(30, 100)))
    assert result.ports["dout"].latency_ns.first - plain.ports["dout"].latency_ns.first == pytest.approx(164, abs=4)


@pytest.mark.parametrize("upstream", [{}, {"a": kernel(9, 16)}], ids=["by DMA", "from a neighbour"])
def test_a_window_keeps_the_origins_of_its_oldest_block(upstream):
    assert aiesim.run(chain(IN_ORDER, **upstream, k=kernel(9, port(16, window=4), 16))).ok


def test_a_window_without_a_spare_copy_cannot_overlap_its_refill():
    def with_copies(copies):
        return period(chain(k=kernel(500, port(400, window=3, num_buffers=copies), 4)))

    assert with_copies(4) == 500 + CALL + 2 * PORT
    assert with_copies(3) > 850


def test_more_copies_let_a_kernel_run_ahead_of_one_that_waits_for_a_late_result():
    def diamond(copies):
        nodes = {
            "din": plio(),
            "fork": kernel(9, 8, [port(8, num_buffers=copies), 8]),
            "sum": kernel(9, 8, port(8, every=4, at_call=3)),
            "join": kernel(9, [port(8, num_buffers=copies), port(8, every=4, hold=4)], 8),
            "dout": plio(),
        }
        return graph(
            nodes, ["din > fork", "fork.out[0] > join.in[0]", "fork.out[1] > sum", "sum > join.in[1]", "join > dout"]
        )

    assert [aiesim.run(diamond(copies)).verdict for copies in (3, 4)] == ["deadlock", "pass"]


def accumulator(fills, **fields):
    nodes = {
        "din": plio(data="ramp"),
        "add": kernel(50, [8, 8], [8, 8], function=lambda x, state: (x + state, x + state), **fields),
        "state": buffer(8, num_buffers=3, initial_value=100, initial_fills=fills),
        "dout": plio(),
    }
    return graph(nodes, ["din > add.in[0]", "state > add.in[1]", "add.out[1] > state", "add.out[0] > dout"])


@pytest.mark.parametrize("fills", [1, 2, 3])
def test_initial_fills_are_the_delay_of_a_feedback_loop(fills):
    result = aiesim.run(accumulator(fills), keep_data=True, iterations=7)
    sums = [np.full(8, 100)] * fills
    for block in np.arange(56).reshape(7, 8):
        sums.append(block + sums[-fills])
    assert result.ok
    assert np.array_equal(result.data["dout"], np.concatenate(sums[fills:]))


def test_a_loop_that_starts_empty_deadlocks():
    assert aiesim.run(accumulator(0)).verdict == "deadlock"


def test_a_shared_core_begins_with_the_kernel_that_the_initial_fills_feed():
    nodes = {
        "din": plio(),
        "z": kernel(9, [8, 8], 8, core="c"),
        "a": kernel(9, 8, [8, 8], core="c"),
        "state": buffer(8, initial_value=0, initial_fills=1),
        "dout": plio(),
    }
    wires = ["din > z.in[0]", "state > z.in[1]", "z > a", "a.out[1] > state", "a.out[0] > dout"]
    assert aiesim.run(graph(nodes, wires, **IN_ORDER)).ok


def stepping(steps, cycles=None, inputs=8, outputs=None):
    return chain(k=kernel(cycles, inputs, outputs, steps=steps))


REFUSED = {
    "an empty step": (stepping([{}]), "k", "the step does nothing."),
    "a port that is not there": (stepping([step("in[1]")]), "k", "the kernel has no port 'in[1]' that carries data."),
    "a stream in no step": (stepping([step("in[0]")], inputs=stream(8)), "k", "no step names the stream out[0]."),
    "unequal shares": (
        stepping([step("in[0]"), step("in[0]", "out[0]")], inputs=stream(7)), "k",
        "2 steps cannot share the 7 samples of in[0] equally, in whole words.",
    ),
    "an early release": (stepping([step(cycles=5)], inputs=port(8, hold=0), outputs=8), "k", "in[0] has hold: 0, but"),
    "two totals": (stepping([step(cycles=5)], 9), "k", "it is 9, but the cycles of the steps add up to 5."),
    "too few cycles": (stepping([step(cycles=5), step("in")], 4), "k", "it is 4, but the cycles of the steps add up"),
    "origins from the future": (
        stepping([step("out"), step("in")], outputs=port(8, origins="keep")), "k",
        "k.out[0] is written before k.in[0] is read",
    ),
    "steps without cycles in real time": (
        changed(stepping([step("in"), step("out")]), din={"sample_rate": "1 MSa/s"}), "k", "k has no cycles, but",
    ),
    "a window on an output": (chain(k=kernel(9, 8, port(8, window=2))), "k", "window: this applies only to an input."),
    "a window on a stream": (chain(k=kernel(9, stream(8, window=2), 8)), "k", "this applies only to a buffer port"),
    "a window with a margin": (chain(k=kernel(9, port(8, window=2, margin=4), 8)), "k", "to a port without a window"),
    "single and double": (
        chain(k=kernel(9, port(8, single_buffer=True, num_buffers=2))), "k", "this applies only without single_buffer.",
    ),
    "a window wider than its copies": (
        chain(k=kernel(9, port(8, window=3, num_buffers=2), 8)), "k", "a window of 3 blocks does not fit 2 copies.",
    ),
    "a window fed from its own core": (
        chain(a=kernel(9, 8, core="c"), m=buffer(8), b=kernel(9, port(8, window=2), 8, core="c")), "b",
        "b.in[0] has a window, and its data comes from a on the same core",
    ),
    "fills of nothing": (chain(m=buffer(8, initial_fills=1)), "m", "applies only to a buffer with an initial_value."),
    "more fills than copies": (
        chain(m=buffer(8, initial_value=0, initial_fills=2)), "m", "2 copies cannot start full, since the buffer",
    ),
    "fills of a table": (
        graph({"m": buffer(8, initial_value=0, initial_fills=1), "dout": plio()}, ["m > dout"]), "m",
        "m has initial_fills, which applies only to a buffer that ports both write and read.",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("scenario", "entry", "text"), REFUSED.values(), ids=REFUSED)
def test_calls_that_cannot_be_meant(scenario, entry, text, tmp_path):
    design = Saved(scenario, tmp_path)
    with pytest.raises(aiesim.InputError) as error:
        design.run()
    assert str(error.value).startswith(design.at(entry))
    assert text in error.value.cause
    assert error.value.fix
