"""Says in mlir-aie's terms where a failed order went wrong, and gives the change that was seen to mend it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain

from aiesim.checks.order.check import OrderCheck
from aiesim.checks.order.same_as import SameAs
from aiesim.checks.result import Check, Fix, Result
from aiesim.diagnose.dispatch.arrivals import arrivals_at
from aiesim.diagnose.dispatch.dimensions import new_dimensions
from aiesim.diagnose.dispatch.link_orders import new_link_orders
from aiesim.diagnose.dispatch.suspects import links_on, located, reorders, suspects
from aiesim.engine.events import Recording
from aiesim.frontends.mlir_aie.design import PatternSite
from aiesim.phrases import listed

Tried = Callable[[Fix], Result]  # runs the program with a change


def explain_misorder(
    result: Result,
    orders: list[OrderCheck],
    sites: Mapping[str, PatternSite],
    recording: Recording,
    tried: Tried | None,
) -> None:
    """Rewrites the advice of the result's failed order checks."""
    if not (failed := [order for order in orders if order.failure]):
        return
    # Each look at what arrives is another pass over the data, so only the first check gets one.
    arrivals = arrivals_at(failed[0], recording) if isinstance(failed[0], SameAs) else None
    changes = chain(new_link_orders(failed, sites, arrivals), new_dimensions(failed, sites, arrivals))
    why = _mend(result, changes, tried) if tried else ""
    for number, order in enumerate(failed):
        if why:
            advice = ["The same change mends this too." if number else f"To mend it, {why}. That was simulated."]
            # The change may only make up for a mistake in one of these, which a kernel between the two would see.
            if patterned := [channel for channel in order.path.channels if reorders(channel)]:
                advice.append(f"The patterns on its way are those of {located(patterned)}.")
            if len(links := links_on(order.path, sites)) > 1:
                advice.append(f"The links on its way are at {listed([link.where for link in links], 4)}.")
        else:
            advice = list(suspects(order.path, sites, None if number else arrivals))
        if advice and (old := order.result()) in result.checks:
            message = "\n".join([old.message.partition("\n")[0], *advice])
            result.checks[result.checks.index(old)] = replace(old, message=message)


def _mend(result: Result, changes: Iterable[Fix], tried: Tried) -> str:
    """The first change that works, in words. It becomes one of the result's fixes if the program then passes."""
    for change in changes:
        trial = tried(change)
        if trial.dispatch and all(check.ok or _unrelated(check, result) for check in trial.checks):
            if trial.ok:
                result.fixes.append(change)
            return change.why
    return ""


def _unrelated(failure: Check, before: Result) -> bool:
    """Whether a trial's failure is no reason to doubt its change."""
    known = any((check.kind, check.at) == (failure.kind, failure.at) and not check.ok for check in before.checks)
    return failure.kind in ("rate", "latency", "warning") or (known and failure.kind != "order")
