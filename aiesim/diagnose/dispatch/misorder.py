"""Says in mlir-aie's terms where a failed order went wrong, and gives the dimensions that were seen to mend it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.same_as import SameAs
from aiesim.checks.result import Check, Fix, Result
from aiesim.diagnose.dispatch.arrivals import arrivals_at
from aiesim.diagnose.dispatch.dimensions import NewDimensions, new_dimensions
from aiesim.diagnose.dispatch.suspects import keyword, located, reorders, suspects
from aiesim.engine.events import Recording
from aiesim.frontends.mlir_aie.design import PatternSite

FifoChanges = dict[str, dict[str, Any]]  # as under an overlay's `objectfifos`


def explain_misorder(
    result: Result,
    orders: list[OrderCheck],
    sites: Mapping[str, PatternSite],
    recording: Recording,
    tried: Callable[[FifoChanges], Result] | None,
) -> None:
    """Rewrites the advice of the result's failed order checks. `tried` runs the program with a change."""
    failed = [order for order in orders if order.failure]
    why = _mend(result, failed, sites, recording, tried) if failed and tried else ""
    for number, order in enumerate(failed):
        # Each look at what arrives is another pass over the data, so only the first check gets one.
        arrivals = arrivals_at(order, recording) if isinstance(order, SameAs) and not (why or number) else None
        advice = list(suspects(order.path, sites, arrivals))
        if why:
            advice = ["The same change mends this too." if number else f"To mend it, {why}. That was simulated."]
            # The change may only make up for a mistake in one of these, which a kernel between the two would see.
            if patterned := [channel for channel in order.path.channels if reorders(channel)]:
                advice.append(f"The patterns on its way are those of {located(patterned)}.")
        if advice and (old := order.result()) in result.checks:
            message = "\n".join([old.message.partition("\n")[0], *advice])
            result.checks[result.checks.index(old)] = replace(old, message=message)


def _mend(
    result: Result,
    failed: list[OrderCheck],
    sites: Mapping[str, PatternSite],
    recording: Recording,
    tried: Callable[[FifoChanges], Result],
) -> str:
    """The change, in words. It becomes one of the result's fixes if the program then passes."""
    for change in new_dimensions(failed, sites, recording):
        fifos: FifoChanges = {}
        for site in (sites[channel.name] for channel in change.channels):
            ends = fifos.setdefault(site.fifo, {"dimensions": {}})["dimensions"]
            ends[site.end] = [list(dimension) for dimension in change.dimensions]
        trial = tried(fifos)
        if trial.dispatch and all(check.ok or _unrelated(check, result) for check in trial.checks):
            if trial.ok:
                result.fixes.append(Fix(_why(change), {"objectfifos": fifos}))
            return _why(change)
    return ""


def _unrelated(failure: Check, before: Result) -> bool:
    """Whether a trial's failure is no reason to doubt its change."""
    known = any((check.kind, check.at) == (failure.kind, failure.at) and not check.ok for check in before.checks)
    return failure.kind in ("rate", "latency", "warning") or (known and failure.kind != "order")


def _why(change: NewDimensions) -> str:
    ends, attribute = located(change.channels), keyword(change.channels[0])
    if not change.dimensions:
        return f"remove the {attribute} of {ends}"
    spelt = ", ".join(f"<size = {size}, stride = {stride}>" for size, stride in change.dimensions)
    return f"give {ends} {attribute} [{spelt}]"
