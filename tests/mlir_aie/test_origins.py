"""Order through a kernel, by the `origins` that an overlay gives its function."""

import pytest

from aiesim.errors import InputError
from tests.mlir_aie.programs import (
    ROUND_TRIP,
    acquire,
    buffer,
    call,
    changed,
    core,
    device,
    explicit,
    fifo,
    forever,
    function,
    line_of,
    memcpy,
    passing,
    pipeline,
    release,
    sequence,
    wait,
)

SAME = [{"at": "b", "same_as": "a"}]
TRANSPOSED = [{"at": "b", "same_as": "a", "transposed": [16, 16]}]
TRANSPOSES = {"origins": {"rearrange": "(r c) -> (c r)", "axes": {"r": 16, "c": 16}}}
KEEPS, NEW = {"origins": "keep"}, {"origins": "new"}
TAKE = acquire("%x", "in", "Consume"), acquire("%y", "out", "Produce")
GIVE = release("in", "Consume"), release("out", "Produce")
OTHER = [function("other"), buffer("scratch", "%core")]


@pytest.mark.parametrize("text", [pipeline(), explicit()], ids=["objectFIFOs", "locks"])
def test_a_kernel_that_reorders(run, text):
    assert run(text, functions={"work": TRANSPOSES}, expect=TRANSPOSED).ok
    wrong = run(text, functions={"work": TRANSPOSES}, expect=SAME)
    assert "expected a sample 1, got a sample 16" in wrong.checks[0].message


def test_new_data_can_be_checked_only_from_there_on(run):
    with pytest.raises(InputError, match=r"out\.prod makes new data"):
        run(pipeline(), functions={"work": NEW}, expect=SAME)
    assert run(pipeline(), functions={"work": NEW}, expect=[{"at": "b", "same_as": "out.prod"}]).ok


def test_origins_give_no_time(run):
    assert "kernel time (no cycles for work)" in run(pipeline(), functions={"work": KEEPS}).unchecked
    assert run(pipeline(), functions={"work": KEEPS | {"cycles": 9}}).unchecked == ["order"]


def two_inputs(*calls):
    """It acquires its weights first."""
    body = acquire("%g", "gain", "Consume"), *TAKE, *calls, *GIVE, release("gain", "Consume")
    host = memcpy("%w", "gain", 2), *ROUND_TRIP
    ends = fifo("gain", "%shim", "%core"), fifo("in", "%shim", "%core"), fifo("out", "%core", "%shim")
    return device(
        *ends, function("work"), core("%core", forever(*body)), sequence(*host, more=", %w : memref<1024xi32>")
    )


def test_the_first_input_is_that_of_the_call(run):
    text = two_inputs(call("work", "%x", "%g", "%y"))
    for functions in ({}, {"work": KEEPS}):
        assert run(text, functions=functions, expect=SAME).ok
        with pytest.raises(InputError, match=r"not known to keep that of gain\.cons.\n.*origins_from: 1\."):
            run(text, functions=functions, expect=[{"at": "b", "same_as": "w"}])


def test_an_input_that_is_never_used_is_a_warning_and_passes_no_order_on(run):
    twice = two_inputs(call("work", "%x", "%x", "%y"))
    assert run(twice).warnings == [
        f"{line_of(twice, 'aie.core')}: core(0,2) acquires objects of gain.cons, but never gives one to a function or "
        "loads from one.\nCheck the arguments of its calls."
    ]
    assert not run(two_inputs(call("work", "%x", "%g", "%y"))).warnings
    with pytest.raises(InputError, match=r"out\.prod makes new data"):
        run(pipeline(body=forever(*TAKE, call("work", "%y"), *GIVE)), expect=SAME)


WEIGHTS_FIRST = two_inputs(call("work", "%c1", "%c1", "%g", "%x", "%y"))
COPY = "%v = memref.load %x[%c0] : memref<256xi32>", "memref.store %v, %y[%c0] : memref<256xi32>"


@pytest.mark.parametrize(("chosen", "source", "other"), [(3, "a", "w"), (2, "w", "a"), ("i*.cons", "a", "w")])
def test_the_overlay_names_the_input_whose_order_is_kept(run, chosen, source, other):
    functions = {"work": TRANSPOSES | {"origins_from": chosen}}
    assert run(WEIGHTS_FIRST, functions=functions, expect=[TRANSPOSED[0] | {"same_as": source}]).ok
    assert run(WEIGHTS_FIRST, functions=functions, expect=[{"at": "b", "same_as": source}]).verdict == "fail"
    with pytest.raises(InputError, match=f"the order of {other} cannot be followed to b"):
        run(WEIGHTS_FIRST, functions=functions, expect=[{"at": "b", "same_as": other}])


@pytest.mark.parametrize(
    ("text", "name", "chosen", "assumed"),
    [
        (WEIGHTS_FIRST, "work", 3, False),
        (changed(WEIGHTS_FIRST, "objectfifo<memref<256xi32>>", "objectfifo<memref<64xi32>>"), "work", 3, True),
        (two_inputs(*COPY), "inline", "in.cons", True),
    ],
    ids=["weights of one size", "smaller weights", "no call"],
)
def test_the_refusal_gives_the_input_to_name(run, text, name, chosen, assumed):
    if "<64xi32>" in text:
        text = changed(text, memcpy("%w", "gain", 2), memcpy("%w", "gain", 2, 256))
    assert not assumed or run(text, expect=SAME).ok
    for functions in [{name: KEEPS}] if assumed else [{}, {name: KEEPS}]:
        with pytest.raises(InputError, match=rf"functions\.{name}\.origins_from: {chosen}\."):
            run(text, functions=functions, expect=SAME)
    assert run(text, functions={name: KEEPS | {"origins_from": chosen}}, expect=SAME).ok


def test_an_output_of_another_size(run):
    host = ROUND_TRIP[0], memcpy("%b", "out", 1, 512), wait("out")
    halved = changed(pipeline(*host, b=512), fifo("out", "%core", "%shim"), fifo("out", "%core", "%shim", words=128))
    narrowed = changed(halved, "objectfifo<memref<128xi32>>", "objectfifo<memref<256xi16>>")
    assert run(narrowed, functions={"work": KEEPS}, expect=SAME).ok
    every_other = {"origins": {"order": list(range(0, 256, 2))}}
    assert run(halved, functions={"work": every_other}, expect=[{"at": "b", "same_as": "out.prod"}]).ok
    assert run(halved, functions={"work": every_other}, expect=SAME).verdict == "fail"
    with pytest.raises(InputError, match=r"cover 256 samples \(1024 bytes\) of in.cons, but the port has 128"):
        run(halved, functions={"work": KEEPS})


THROUGH_SCRATCH = pipeline(
    body=forever(*TAKE, call("other", "%x", "%scratch"), call("work", "%scratch", "%y"), *GIVE), parts=OTHER
)


def test_the_last_of_several_functions_speaks_for_all(run):
    assert run(THROUGH_SCRATCH, functions={"work": TRANSPOSES}, expect=TRANSPOSED).ok


def test_stores_in_the_cores_own_body(run):
    assert run(pipeline(body=forever(*TAKE, *COPY, *GIVE)), functions={"inline": TRANSPOSES}, expect=TRANSPOSED).ok


@pytest.mark.parametrize("check", [SAME[0], {"at": "b", "contiguous": 256}])
def test_an_output_that_its_core_never_touches_keeps_no_order(run, check):
    text = pipeline(body=forever(*TAKE, call("work", "%x", "%x"), *GIVE))
    with pytest.raises(InputError, match=r"to b, because the core never gives an object of out\.prod to a function"):
        run(text, expect=[check])
    assert run(text, expect=[{"at": "in.cons", "same_as": "a"}, {"at": "b", "same_as": "out.prod"}]).ok


@pytest.mark.parametrize("check", [{"at": "r", "same_as": "a"}, {"at": "b", "same_as": "r"}])
def test_an_argument_that_no_transfer_moves(run, check):
    with pytest.raises(InputError, match=r"no transfer of the sequence reads or writes r\.\nCheck the buffer of each"):
        run(pipeline(more=", %r : memref<4xi32>"), expect=[check])


WORK = call("work", "%x", "%y")
REFUSED = {
    "this states nothing": (pipeline(), {"work": {}}),
    "other is never given an object that its core produces": (THROUGH_SCRATCH, {"other": NEW}),
    "the core has no input whose origins to keep": (
        pipeline(body=forever(TAKE[1], call("work", "%y"), GIVE[1])),
        {"work": KEEPS},
    ),
    "other writes out.prod too, and has other origins": (
        pipeline(body=forever(*TAKE, call("other", "%y"), WORK, *GIVE), parts=OTHER),
        {"other": NEW, "work": KEEPS},
    ),
    "the core passes on both in.cons and gain.cons": (two_inputs(WORK, call("work", "%g", "%y")), {"work": KEEPS}),
    "the core holds 2 objects of in.cons": (
        pipeline(body=forever(acquire("%x, %next", "in", "Consume", 2), TAKE[1], WORK, *GIVE)),
        {"work": KEEPS},
    ),
    "releases an object of out.prod that work has not made": (
        pipeline(body=forever(passing("in", "out"), passing("in", "out", "other")), parts=OTHER),
        {"work": TRANSPOSES},
    ),
    "has not made from the latest of in.cons": (
        pipeline(body=forever(*TAKE, WORK, GIVE[0], TAKE[0], GIVE[1])),
        {"work": KEEPS},
    ),
    "origins_from applies only to origins that are kept": (pipeline(), {"work": {"origins_from": 0}}),
    "argument 4 of work, counted from 0, is not an object that its core consumes.\nChoose from: 2 (gain.cons), 3 (in": (
        WEIGHTS_FIRST,
        {"work": KEEPS | {"origins_from": 4}},
    ),
    "*.cons names 2 of the inputs": (WEIGHTS_FIRST, {"work": KEEPS | {"origins_from": "*.cons"}}),
    "x names 0 of the inputs": (WEIGHTS_FIRST, {"work": KEEPS | {"origins_from": "x"}}),
    "inline has no argument that its core consumes": (two_inputs(*COPY), {"inline": KEEPS | {"origins_from": 0}}),
    "reach sample 256, but in.cons has 256": (pipeline(), {"work": {"origins": {"order": [256]}}}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_origins_that_cannot_be_followed_are_refused_at_their_line(saved, cli, cause):
    text, functions = REFUSED[cause]
    done = cli("run", saved(text), saved(f"# Kernels\nfunctions: {functions}", "facts.yaml"))
    assert done.status == 2
    assert done.err.startswith("facts.yaml:2: ")
    assert cause in done.err
