"""Limits on the time of a dispatch. The simulated time leaves things out, so by itself it can only miss one."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from aiesim.checks.result import Check, Result
from aiesim.errors import Problem
from aiesim.frontends.mlir_aie.overlay import ProgramOverlay
from aiesim.phrases import apart, duration, listed

_SHORTEN = "See the bottleneck for what to shorten."


class _Limit(NamedTuple):
    kind: str
    at: str
    where: str
    seconds: float  # that the dispatch may take
    comparison: str  # of the simulated figure and the stated one


def time_checks(overlay: ProgramOverlay, result: Result, untimed: Sequence[str]) -> Iterator[Check]:
    """`untimed` are the functions that count as 0 cycles."""
    if not overlay.limits_time:
        return
    if not result.dispatch:
        cause = "the overlay limits the time of a dispatch, but no dispatch could be timed."
        fix = "Give the program a runtime sequence whose transfers have flows, or remove the limit."
        yield Check.undecided(Problem("latency", cause, fix, where=overlay.where("host", "max_time")))
        return
    taken = result.dispatch.ns / 1e9
    for limit in _limits(overlay, result, taken):
        yield _judged(limit, limit.seconds - taken, overlay.host.time_error, untimed)


def _limits(overlay: ProgramOverlay, result: Result, taken: float) -> Iterator[_Limit]:
    if (most := overlay.host.max_time) is not None:
        got, allowed = apart(taken, most, duration, 4)
        comparison = f"the simulated dispatch takes {got} of the {allowed} allowed"
        yield _Limit("latency", "host", overlay.where("host", "max_time"), float(most), comparison)
    for number, stated in enumerate(overlay.expect):
        if least := stated.min_mb_per_s:
            rate = result.ports[stated.at].average_mb_per_s
            got, needed = apart(rate, least, lambda figure, digits: f"{float(figure):.{digits}g} MB/s", 6)
            comparison = f"{stated.at} moves {got} over the simulated dispatch, and needs {needed}"
            yield _Limit("rate", stated.at, overlay.where("expect", number), taken * rate / least, comparison)


def _judged(limit: _Limit, spare: float, error: Fraction | None, untimed: Sequence[str]) -> Check:
    def problem(ending: str, fix: str) -> Problem:
        return Problem(limit.kind, limit.comparison + ending, fix, limit.at, limit.where)

    if spare < 0:
        return Check.failed(problem(".", _SHORTEN))
    but = f". That leaves {duration(spare)}, but"
    if untimed:
        return Check.undecided(problem(f"{but} it counts no time for {listed(untimed, 3)}.", "Give their cycles."))
    if error is None:
        cause = f"{but} the model leaves out the driver and has not been validated."
        return Check.undecided(problem(cause, "State how much longer a real dispatch may take, as host.time_error."))
    if spare < error:
        return Check.undecided(problem(f"{but} host.time_error is {duration(error)}.", _SHORTEN))
    return Check(limit.kind, limit.at, True, f"{limit.comparison}, which leaves room for host.time_error")
