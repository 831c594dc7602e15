"""Limits on the time of a dispatch, and on the rate at a host buffer."""

import pytest

from tests.mlir_aie.programs import device, flow, pipeline

TIMED = {"work": {"cycles": 1000}}


@pytest.fixture(params=["latency", "rate"])
def limited(request, run):
    """Runs with a limit of so many times the simulated dispatch, and gives the verdict and that limit's message."""
    ns = run(pipeline(), functions=TIMED).dispatch.ns

    def judge(times, error=None, functions=TIMED):
        host, expect = {} if error is None else {"time_error": f"{error * ns:.3f} ns"}, []
        if request.param == "rate":
            expect = [{"at": "b", "min_mb_per_s": 4096e3 / (times * ns)}]
        else:
            host["max_time"] = f"{times * ns:.3f} ns"
        result = run(pipeline(), functions=functions, host=host, expect=expect)
        return result.verdict, next(check.message for check in result.checks if check.kind == request.param)

    return judge


@pytest.mark.parametrize(
    ("times", "error", "verdict", "words"),
    [
        (0.99, None, "fail", "See the bottleneck"),
        (0.99, 0, "fail", "See the bottleneck"),
        (1.01, None, "unknown", "leaves out the driver and has not been validated.\nState how much longer"),
        (1000, None, "unknown", "as host.time_error"),
        (1.49, 0.5, "unknown", "but host.time_error is"),
        (1.51, 0.5, "pass", "leaves room for host.time_error"),
    ],
)
def test_a_limit_holds_only_with_the_stated_error(limited, times, error, verdict, words):
    found, message = limited(times, error)
    assert found == verdict
    assert words in message


def test_a_function_without_cycles_can_only_miss_a_limit(limited):
    verdict, message = limited(1000, 0, functions={})
    assert verdict == "unknown"
    assert "it counts no time for work.\nGive their cycles." in message
    assert limited(0.01, 0, functions={})[0] == "fail"


def test_a_limit_on_a_program_that_runs_nothing(run):
    routed = device(flow("%shim", 0, "%core", 0))
    assert run(routed).ok
    result = run(routed, host={"max_time": "1 s", "time_error": "0 s"})
    assert result.verdict == "unknown"
    assert "no dispatch could be timed" in result.headline
